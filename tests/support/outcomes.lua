-- Data whose target or label is a known function of the row.
local awkward = require "support.awkward"
local tap = require "support.tap"
local toise = require "toise"

local outcomes = {}

---Normal rows, with the target that `rule(row, i)` gives.
---@param count integer
---@param columns integer
---@param seed integer
---@param rule fun(row: number[], i: integer): number
---@return toise.Data
function outcomes.targets(count, columns, seed, rule)
  local rows = toise.randn(count, columns, seed):totable()
  return toise.data(rows, nil, nil, { targets = awkward.map(rows, rule) })
end

---A smooth function of the first two columns.
---@param row number[]
---@return number
function outcomes.wave(row)
  return math.sin(2 * row[1]) + row[2]
end

---Two classes that overlap: a row is "yes" with the chance 1 / (1 + exp(-2 x1)).
---@param count integer
---@param seed integer
---@return toise.Data data
---@return number[] chances
function outcomes.coin_tosses(count, seed)
  local rows = toise.randn(count, 3, seed):totable()
  local chances = awkward.map(rows, function(row) return 1 / (1 + math.exp(-2 * row[1])) end)
  math.randomseed(seed)
  return toise.data(rows, awkward.map(chances, function(chance)
    return math.random() < chance and "yes" or "no"
  end)), chances
end

---The mean gap between a model's probability of "yes" and the true one, on new rows.
---@param model toise.Model
---@return number
function outcomes.miscalibration(model)
  local test, chances = outcomes.coin_tosses(500, 99)
  local column, gap = model.classes[1] == "yes" and 1 or 2, 0
  for i, row in ipairs(model:probabilities(test):totable()) do
    gap = gap + math.abs(row[column] - chances[i]) / #chances
  end
  return gap
end

---A table as the command reads it. `row` gives the cells of each line.
function outcomes.table_of(header, count, seed, row)
  math.randomseed(seed)
  local lines = { header }
  for index = 1, count do
    lines[index + 1] = table.concat({ row(index) }, ",")
  end
  return toise.load(tap.file("table.csv", table.concat(lines, "\n")), { infer = true })
end

return outcomes
