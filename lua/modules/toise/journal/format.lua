-- The journal's text, version 1, as docs/experiments.md defines it. Reading only splits and
-- compares strings.
local design = require "toise.experiment.design"
local text = require "toise.text"

local format = {}

local FIRST_LINE = "toise journal 1\n"
local LARGEST_SCORE = 1e150 -- Its square must be finite.

-- FNV-1a, of 32 bits.
local function checksum(bytes)
  local hash = 0x811C9DC5
  for i = 1, #bytes do
    hash = (hash ~ bytes:byte(i)) * 0x01000193
  end
  return ("%08x"):format(hash & 0xFFFFFFFF)
end

---- Writing

local function encode(value)
  if type(value) ~= "string" then
    return value and text.exact(value) or ""
  end
  return (value:gsub("[\0-\31%%]", function(byte)
    return ("%%%02X"):format(byte:byte())
  end))
end

-- In `fields` and then `more`, false stands for an empty field.
local function line(fields, more)
  local encoded = {}
  for _, list in ipairs{ fields, more } do
    for _, value in ipairs(list) do
      encoded[#encoded + 1] = encode(value)
    end
  end
  local body = table.concat(encoded, "\t")
  return body .. "\t" .. checksum(body) .. "\n"
end

---@param plan toise.Design
---@return string
function format.header(plan)
  local lines = {
    FIRST_LINE,
    line{ "experiment", plan.version, plan.seed, plan.repeats, plan.train or false,
      plan.folds or false, plan.measure, plan.classifier, plan.baseline or false },
    line({ "noise" }, plan.noise),
    line({ "learners" }, plan.learners),
  }
  for _, name in ipairs(design.SETTINGS) do
    lines[#lines + 1] = plan[name] and line{ "setting", name, tostring(plan[name]) } or nil
  end
  for _, set in ipairs(plan.datasets) do
    local split = set.test_rows or set.forward and "forward" or false
    local fields = { "dataset", set.name, set.rows, split, set.columns, set.hash }
    lines[#lines + 1] = line(fields, set.learners)
  end
  return table.concat(lines) .. line{ "trials", design.size(plan) }
end

---@param number integer
---@param outcome toise.Outcome
---@return string
function format.record(number, outcome)
  return line{ "trial", number, outcome.score or false,
    text.format("%.9f", outcome.seconds), outcome.message or false, outcome.code }
end

---- Reading. Each function gives nil for what is not valid.

local function decode_byte(digits)
  return string.char(tonumber(digits, 16))
end

local function fields_of(whole_line, trusting)
  local body = whole_line:sub(1, -10)
  if not trusting and whole_line:sub(-9) ~= "\t" .. checksum(body) then
    return {}
  end
  local fields = {}
  for field in (body .. "\t"):gmatch("([^\t]*)\t") do
    fields[#fields + 1] = field:gsub("%%(%x%x)", decode_byte)
  end
  return fields
end

local function number_in(field, least, most)
  local number = field and not field:find("[^%d.e+-]") and tonumber(field)
  return number and number >= least and number <= most and number or nil
end

local function integer_in(field, least, most)
  local number = number_in(field, least, most or math.maxinteger)
  return math.type(number) == "integer" and number or nil
end

local function given(field)
  return field ~= "" and field or nil
end

local function distinct(list)
  local seen = {}
  for _, item in ipairs(list) do
    if seen[item] then
      return nil
    end
    seen[item] = true
  end
  return #list > 0 and seen or nil
end

-- Each takes a line into the design, and returns the kinds of line that may follow.
local readers = {}

function readers.experiment(plan, fields)
  plan.version, plan.seed = fields[2], integer_in(fields[3], math.mininteger)
  plan.repeats = integer_in(fields[4], 1, design.MOST_TRIALS)
  plan.train, plan.folds = number_in(fields[5], 0, 1), integer_in(fields[6], 2, design.MOST_TRIALS)
  plan.measure, plan.classifier, plan.baseline = fields[7], fields[8], given(fields[9])
  local one_way = not plan.train ~= not plan.folds
  return #fields == 9 and plan.seed and plan.repeats and one_way and { noise = true }
end

function readers.noise(plan, fields)
  for i = 2, #fields do
    plan.noise[#plan.noise + 1] = number_in(fields[i], 0, 1)
  end
  return #plan.noise == #fields - 1 and distinct(plan.noise) and { learners = true }
end

function readers.learners(plan, fields)
  local names = distinct(table.move(fields, 2, #fields, 1, plan.learners))
  return names and (not plan.baseline or names[plan.baseline])
    and { setting = true, dataset = true }
end

function readers.setting(plan, fields)
  local name, value = fields[2], fields[3]
  if #fields == 3 and distinct(design.SETTINGS)[name] and not plan[name] then
    plan[name] = value == "true" or value
    return { setting = true, dataset = true }
  end
end

function readers.dataset(plan, fields)
  local set = {
    name = fields[2], rows = integer_in(fields[3], 0), test_rows = integer_in(fields[4], 0),
    columns = integer_in(fields[5], 0), hash = fields[6], forward = fields[4] == "forward" or nil,
    learners = table.move(fields, 7, #fields, 1, {}),
  }
  table.insert(plan.datasets, set)
  return set.rows and set.columns and (set.test_rows or set.forward or fields[4] == "")
    and #set.learners == #plan.learners and { dataset = true, trials = true }
end

function readers.trials(plan, fields)
  local names = {}
  for d, set in ipairs(plan.datasets) do
    names[d] = set.name
  end
  return #fields == 2 and distinct(names)
    and integer_in(fields[2], 1, design.MOST_TRIALS) == design.size(plan) and {}
end

local SHARES = { accuracy = true, balanced = true, map = true }

local function read_record(journal, plan, fields, total)
  local number, share = integer_in(fields[2], 1, total), SHARES[plan.measure]
  local score = number_in(fields[3], share and 0 or -LARGEST_SCORE, share and 1 or LARGEST_SCORE)
  local seconds = number_in(fields[4], 0, 1e12)
  local valid = seconds and (score or fields[3] == "")
  if fields[1] == "trial" and (#fields == 5 or #fields == 6) and number and valid then
    journal.outcomes[number] = {
      ok = score ~= nil, score = score and score + 0.0, seconds = seconds,
      message = given(fields[5]), code = given(fields[6]),
    }
    return true
  end
end

---Why a file that starts with these bytes cannot be read; nil if it may be.
---@param start string
---@return string?
function format.refusal(start)
  local version = start:match("^toise journal (%d%d?%d?%d?)\n")
  if FIRST_LINE:sub(1, #start) == start:sub(1, #FIRST_LINE) then
    return nil
  end
  return version and ("it has version %s of the format, and this toise reads version 1: "
    .. "use a newer toise"):format(version) or "it is not a toise journal"
end

---@class toise.JournalContent
---@field design? toise.Design Nil if the file ends before its header does.
---@field outcomes table<integer, toise.Outcome>
---@field length integer The bytes to keep: all but a torn end.
---@field damaged integer[] The lines that were skipped.

---Never raises.
---@param bytes string
---@param trusting? boolean ignore the checksums, which a fuzzer cannot guess
---@return toise.JournalContent?
---@return string? reason
function format.parse(bytes, trusting)
  if format.refusal(bytes) then
    return nil, format.refusal(bytes)
  end
  local journal = { outcomes = {}, length = 0, damaged = {} }
  local plan, allowed = { noise = {}, learners = {}, datasets = {} }, { experiment = true }
  local start, number, total = #FIRST_LINE + 1, 2, nil
  for stop in bytes:gmatch("()\n", start) do
    local fields = fields_of(bytes:sub(start, stop - 1), trusting)
    if not total then
      allowed = allowed[fields[1]] and readers[fields[1]](plan, fields)
      if not allowed then
        return nil, ("line %d, in its header, is damaged"):format(number)
      end
      total = fields[1] == "trials" and design.size(plan) or nil
    elseif not read_record(journal, plan, fields, total) then
      table.insert(journal.damaged, number)
    end
    start, number = stop + 1, number + 1
  end
  if total then
    journal.design, journal.length = plan, start - 1
  end
  return journal
end

return format
