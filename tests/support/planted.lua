-- Data with known wrong labels, and how well an audit finds them.
local toise = require "toise"

local planted = {}

---Gaussian classes of equal size and unit variance, about random means of deviation `spread`.
---@param shape table<string, number> `rows`, `columns`, `classes`, `spread` and perhaps `seed`
---@return toise.Data
function planted.classes(shape)
  local seed, members, labels = shape.seed or 1, {}, {}
  for row = 1, shape.rows do
    members[row] = (row - 1) % shape.classes + 1
    labels[row] = "c" .. members[row]
  end
  local means = toise.randn(shape.classes, shape.columns, 2 * seed) * shape.spread
  return toise.data(means:rows(members) + toise.randn(shape.rows, shape.columns, 2 * seed + 1),
    labels)
end

---How many of the wrong rows are suspects, and how many other rows are.
---@param findings toise.Findings
---@param wrong integer[]
---@return integer found
---@return integer false_alarms
function planted.found(findings, wrong)
  local found = 0
  for _, row in ipairs(wrong) do
    found = found + (findings.suspect[row] and 1 or 0)
  end
  return found, findings.summary.suspects - found
end

---The rows at which a list of findings is true.
---@param flags any[]
---@return integer[]
function planted.rows_with(flags)
  local rows = {}
  for row, flag in ipairs(flags) do
    rows[#rows + 1] = flag and row or nil
  end
  return rows
end

return planted
