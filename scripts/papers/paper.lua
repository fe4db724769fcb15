-- What the papers' scripts share: their flags, and each result beside the published one.
local argparse = require "argparse"
local tables = require "toise.table"

local paper = {}

local folder = debug.getinfo(1, "S").source:match("^@(.-)[^/]*$")

local function refuse(parser, message)
  io.stderr:write(parser:get_usage(), "\n\nError: ", message, "\n")
  os.exit(2, true)
end

--- Makes a parser of the running script's arguments. A wrong call ends with status 2.
---@param description string
---@return table parser an argparse parser
function paper.parser(description)
  local parser = argparse(arg[0]:match("[^/]*$"), description)
  parser.error = refuse
  return parser
end

local function count(text)
  local number = math.tointeger(tonumber(text))
  if not number or number < 1 then
    return nil, ("--repeats takes a whole number from 1, not '%s'"):format(text)
  end
  return number
end

---@class paper.Protocol
---@field description string
---@field repeats integer as in the paper
---@field learners table[] pairs { name, learner }, as toise.experiment takes them

--- Reads --repeats, --only and -o.
---@param protocol paper.Protocol
---@return { repeats: integer, learners: table[], output: string? }
function paper.arguments(protocol)
  local names, by_name = {}, {}
  for i, entry in ipairs(protocol.learners) do
    names[i], by_name[entry[1]] = entry[1], entry
  end
  local known = table.concat(names, ", ")

  local parser = paper.parser(protocol.description)
  parser:option("--repeats", "Random splits of each data set.", tostring(protocol.repeats), count)
    :argname("N")
  parser:option("--only", "Run only these of " .. known .. "."):argname("LEARNER,...")
  parser:option("-o --output", "Also save the results."):argname("FILE.csv")
  local arguments = parser:parse()

  arguments.learners = {}
  for name in (arguments.only or known):gmatch("[^,%s]+") do
    if not by_name[name] then
      refuse(parser, ("--only takes %s, each once; not '%s'"):format(known, name))
    end
    table.insert(arguments.learners, by_name[name])
    by_name[name] = nil
  end
  if #arguments.learners == 0 then
    refuse(parser, "--only needs some of " .. known)
  end
  return arguments
end

local function key_of(row)
  return ("%s %s %g"):format(row.dataset, row.learner, tonumber(row.noise) or 0)
end

-- The papers' tables hold only words and numbers, with no quotes.
local function read_published(name)
  local columns, published = nil, {}
  for line in io.lines(folder .. name) do
    local row = {}
    for field in line:gmatch("[^,]+") do
      table.insert(row, field)
      if columns then
        row[columns[#row]] = field
      end
    end
    if columns then
      published[key_of(row)] = row
    end
    columns = columns or row
  end
  return published
end

--- Prints each result, in percent, beside the paper's. `behind` is how many points worse it is.
---@param summary table[] the rows of results:summary()
---@param name string the paper's table: a file beside this one
---@param measure "error"|"accuracy" the column that the paper gives
function paper.compare(summary, name, measure)
  local published = read_published(name)
  local sign = measure == "error" and 1 or -1
  local rows, noisy, failures = {}, false, false
  for i, result in ipairs(summary) do
    local row = { dataset = result.dataset, learner = result.learner, failed = result.failed }
    row.noise = 100 * result.noise
    row.paper = tonumber((published[key_of(result)] or {})[measure])
    row.sd = result.sd and 100 * result.sd
    row.toise = result.error and 100 * (measure == "error" and result.error or 1 - result.error)
    row.behind = row.toise and row.paper and sign * (row.toise - row.paper)
    rows[i], noisy, failures = row, noisy or row.noise > 0, failures or row.failed > 0
  end

  local columns = {
    { key = "dataset", title = "dataset" },
    { key = "learner", title = "learner" },
    { key = "toise", title = measure .. " %", format = "%.2f" },
    { key = "sd", title = "sd", format = "%.2f" },
    { key = "paper", title = "paper %", format = "%.2f" },
    { key = "behind", title = "behind", format = "%+.2f" },
  }
  if noisy then
    table.insert(columns, 3, { key = "noise", title = "wrong labels %", format = "%g" })
  end
  if failures then
    table.insert(columns, { key = "failed", title = "failed trials", format = "%d" })
  end
  print((tables.text(columns, rows):gsub("\n$", "")))
end

return paper
