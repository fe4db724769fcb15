local margins = require "support.margins"
local models = require "support.models"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

-- Each class is narrow along two columns of its own, and wide along the rest.
local function sheets(class)
  local row = {}
  for c = 1, 6 do
    row[c] = normal() * ((c + 1) // 2 == class and 0.2 or 1)
  end
  return row
end

math.randomseed(1)
local data = margins.sample(36, 3, sheets)
local labels = data:labels()

-- The rows of z under each class's part of `maps`.
local function under_each_map(z, maps)
  local mapped = {}
  for class = 1, 3 do
    local map = toise.matrix{ table.unpack(maps, 6 * class - 5, 6 * class) }
    mapped[tostring(class)] = (z * map):totable()
  end
  return mapped
end

local function cost_of(z)
  local targets = margins.targets(z:totable(), labels, 3)
  return function(maps)
    local mapped = under_each_map(z, maps)
    local change = toise.matrix(maps) - toise.eye(6):above(toise.eye(6)):above(toise.eye(6))
    return (2 * change:dot(change) + margins.loss(labels, targets, 1, function(i, j)
      return margins.distance2(mapped[labels[j]][i], mapped[labels[j]][j])
    end)) / #labels
  end
end

local function maps_of(model)
  return model:tree().stages[2].state.maps:totable()
end

tap.test("it beats lmnn where each class has its own shape", function()
  local own, linear, wins = margins.against_lmnn(learner.mm_lmnn(), 240, 3, function()
    return sheets
  end)
  tap.ok(own > linear + 0.02 and wins >= 4, ("%.3f against %.3f"):format(own, linear))
end)

tap.test("its cost and gradient are those of the formula", function()
  local optimizer = toise.optimizer.lbfgs{ max_iterations = 3 }
  local model = learner.mm_lmnn{ lambda = 2, optimizer = optimizer }:fit(data)
  local cost, last = cost_of(model:transform(data.x)), model.report.history[4]
  tap.near(last.cost, cost(maps_of(model)), 1e-10)
  tap.near(last.gradient, margins.slope(cost, maps_of(model)), 1e-5)
end)

tap.test("a neighbour's distance is under its own class's metric, and neighbours vote", function()
  local model = models.reloaded(learner.mm_lmnn():fit(data))
  local queries = margins.sample(150, 3, sheets)
  local known = under_each_map(model:transform(data.x), maps_of(model))
  local asked = under_each_map(model:transform(queries.x), maps_of(model))
  margins.check_neighbors(model, data, queries, function(i, j)
    return margins.distance2(asked[labels[j]][i], known[labels[j]][j])
  end)
end)

tap.test("a large lambda leaves every class the shared metric", function()
  local eye = toise.eye(6)
  tap.near(maps_of(learner.mm_lmnn{ lambda = 1e9 }:fit(data)), eye:above(eye):above(eye), 1e-6)
end)

tap.done()
