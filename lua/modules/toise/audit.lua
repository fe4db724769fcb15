-- toise.audit: wrong labels, near-duplicates and outliers, with a summary in words.
local core = require "toise.core"
local text = require "toise.text"

---@class toise.AuditOptions
---@field learner? toise.Part|string Its cross-validated probabilities join the evidence.
---@field quick? boolean Does without the learners that a table gets by default.
---@field seed? integer

---@class toise.AuditSummary
---@field rows integer
---@field judged integer
---@field suspects integer
---@field wrong? number The expected count of wrong labels, unless no row was judged.
---@field found? number How many of those are expected among the suspects.
---@field duplicates integer
---@field conflicts integer
---@field outliers integer
---@field confusions { label: string, suggested: string, rows: integer }[] Largest first.
---@field warnings string[]

---@class toise.AuditRow
---@field row integer
---@field id string
---@field label string
---@field score number
---@field suggested string
---@field suspect boolean
---@field judged boolean
---@field duplicate_of? integer
---@field conflict boolean
---@field outlier boolean

---Each finding is a list with an item for every row. `findings[i]` gathers those of row i.
---@class toise.Findings
---@field id string[]
---@field label string[]
---@field score number[] The probability that the label is wrong.
---@field suggested string[]
---@field suspect boolean[]
---@field judged boolean[]
---@field duplicate_of (integer|false)[]
---@field conflict boolean[]
---@field outlier boolean[]
---@field summary toise.AuditSummary
---@field [integer] toise.AuditRow
local Findings = {}

-- The summary must fit on a screen.
local MOST_CONFUSIONS, LONGEST_LABEL = 5, 60

---Every row's number, from the label that is most likely wrong to the least.
---@return integer[]
function Findings:ranking()
  local rows, score, suspect = {}, self.score, self.suspect
  for row = 1, #score do
    rows[row] = row
  end
  table.sort(rows, function(a, b)
    if suspect[a] ~= suspect[b] then
      return suspect[a]
    end
    return score[a] > score[b] or score[a] == score[b] and a < b
  end)
  return rows
end

local function counted(count, one, several)
  return ("%d %s"):format(count, count == 1 and one or several)
end

local function describe_labels(summary, lines)
  if summary.judged == 0 then
    lines[1] = ("none of the %d labels could be judged"):format(summary.rows)
    return
  end
  lines[1] = ("%d of %d labels %s wrong"):format(summary.suspects, summary.judged,
    summary.suspects == 1 and "looks" or "look")
  if summary.judged < summary.rows then
    lines[1] = ("%s, and %d more could not be judged"):format(lines[1],
      summary.rows - summary.judged)
  end
  if summary.wrong >= 1.5 then -- It rounds to two or more.
    lines[2] = ("about %.0f labels (%s %%) are wrong in all, and the suspects hold about %.0f")
      :format(summary.wrong, text.format("%.1f", 100 * summary.wrong / summary.rows), summary.found)
  end
  for rank, entry in ipairs(summary.confusions) do
    if rank <= MOST_CONFUSIONS and entry.rows > 1 then
      lines[#lines + 1] = ('%d rows labelled "%s" look like "%s"'):format(entry.rows,
        text.shorten(entry.label, LONGEST_LABEL), text.shorten(entry.suggested, LONGEST_LABEL))
    end
  end
end

---The summary, as sentences.
---@return string[]
function Findings:describe()
  local summary, lines = self.summary, {}
  describe_labels(summary, lines)
  if summary.duplicates > 0 then
    lines[#lines + 1] = counted(summary.duplicates, "row repeats", "rows repeat")
      .. " an earlier row, exactly or nearly"
  end
  if summary.conflicts > 0 then
    lines[#lines + 1] =
      ("%d rows are in sets of duplicates whose labels disagree"):format(summary.conflicts)
  end
  if summary.outliers > 0 then
    lines[#lines + 1] = counted(summary.outliers, "row is an outlier", "rows are outliers")
  end
  return lines
end

local metatable = {}

function metatable.__index(findings, key)
  if math.type(key) ~= "integer" then
    return Findings[key]
  end
  return findings.score[key] and {
    row = key, id = findings.id[key], label = findings.label[key], score = findings.score[key],
    suggested = findings.suggested[key], suspect = findings.suspect[key],
    judged = findings.judged[key], duplicate_of = findings.duplicate_of[key] or nil,
    conflict = findings.conflict[key], outlier = findings.outlier[key],
  }
end

function metatable.__len(findings)
  return #findings.score
end

function metatable.__tostring(findings)
  return table.concat(findings:describe(), "\n")
end

local function ids_of(data)
  local ids = data:ids()
  if not ids then
    ids = {}
    for row, source in ipairs(data:source_rows()) do
      ids[row] = tostring(source)
    end
  end
  return ids
end

---@param data toise.Data
---@param options? toise.AuditOptions
---@return toise.Findings
local function audit(data, options)
  local findings = core.audit(data, options)
  findings.id, findings.label = ids_of(data), data:labels()
  return setmetatable(findings, metatable)
end

return audit
