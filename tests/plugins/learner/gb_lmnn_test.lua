local margins = require "support.margins"
local models = require "support.models"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

-- The classes lie inside and outside a sphere in the first three columns.
local function shells(width)
  return function(class)
    local row = {}
    repeat
      for c = 1, width do
        row[c] = normal()
      end
      local radius2 = row[1] ^ 2 + row[2] ^ 2 + row[3] ^ 2
    until class == 1 and radius2 < 2 or class == 2 and radius2 > 2.8
    return row
  end
end

math.randomseed(1)
local data = margins.sample(80, 2, shells(4))

tap.test("it beats lmnn where one class surrounds the other", function()
  local own, linear, wins = margins.against_lmnn(learner.gb_lmnn(), 200, 2, function()
    return shells(6)
  end)
  tap.ok(own > linear + 0.02 and wins >= 4, ("%.3f against %.3f"):format(own, linear))
end)

tap.test("without trees it is lmnn", function()
  local model = learner.gb_lmnn{ trees = 0, k = 2 }:fit(data)
  tap.near(model:components(), (learner.lmnn{ k = 2 }:fit(data):components()), 0)
end)

tap.test("each tree lowers LMNN's loss of the rows that the model gives", function()
  for _, case in ipairs{ { 4, 1 }, { 4, 5 }, { 20, 3 } } do
    local rows = margins.sample(60, 2, shells(case[1]))
    local model = learner.gb_lmnn{ trees = 15, depth = case[2] }:fit(rows)
    local costs = model.report.tree_costs
    tap.ok(model.report.trees > 0 and #costs == model.report.trees + 1)
    for i = 2, #costs do
      tap.ok(costs[i] < costs[i - 1])
    end
    local linear = learner.lmnn():fit(rows):transform(rows.x):totable()
    local z = model:transform(rows.x):totable()
    local targets = margins.targets(linear, rows:labels(), 3)
    tap.near(costs[#costs], margins.loss(rows:labels(), targets, 1, function(i, j)
      return margins.distance2(z[i], z[j])
    end) / 60, 1e-9)
  end
end)

tap.test("a saved model gives the same rows, and is not linear", function()
  local model = learner.gb_lmnn{ trees = 5, dims = 2 }:fit(data)
  tap.near(models.reloaded(model):transform(data.x), model:transform(data.x), 0)
  tap.equal(model.outputs, 2)
  tap.fails(function() model:components() end, "not linear")
end)

tap.test("a forest past the memory limit is refused before any work", function()
  tap.fails(function() learner.gb_lmnn{ trees = 2e9, depth = 12 }:fit(data) end, "lower trees")
end)

tap.done()
