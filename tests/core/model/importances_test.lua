-- Importances are each column's share of the effect on the predictions.
local normal = require "support.normal"
local outcomes = require "support.outcomes"
local tap = require "support.tap"
local toise = require "toise"
local learner, table_of = toise.learner, outcomes.table_of

local function reloaded(model)
  return toise.model_from_bytes(model:bytes())
end

local function total(shares)
  local sum = 0
  for _, share in pairs(shares) do
    sum = sum + share
  end
  return sum
end

tap.test("a column that wiggles does not outrank the one that moves the prediction", function()
  local data = table_of("size,season,price", 400, 1, function()
    local size, season = math.random(), math.random()
    return size, season, 100 * size + 5.8 * math.sin(25 * season) + 0.1 * normal()
  end)
  local model = learner.auto():fit(data)
  -- The variances are 100^2 / 12 and 5.8^2 / 2.
  tap.near(model:importances(), { size = 0.98, season = 0.02 }, 0.015)
  tap.equal(reloaded(model):importances(), model:importances())
end)

tap.test("the shares of a sum are those of its terms' variances, in any units", function()
  for seed = 1, 5 do
    local weights, unit = { seed, 2, 3 }, 10.0 ^ (seed - 3)
    local data = table_of("a,b,c,unused,y", 1000, seed, function()
      local a, b, c = normal(), normal(), normal()
      return a * unit, b, c + 100, normal(), weights[1] * a + weights[2] * b + weights[3] * c
    end)
    local sum = seed ^ 2 + 13
    tap.near(learner.pipeline{ "scale", "rml" }:fit(data):importances(),
      { a = seed ^ 2 / sum, b = 4 / sum, c = 9 / sum, unused = 0 }, 0.07)
  end
end)

tap.test("columns that act only together have their shares", function()
  local data = table_of("a,b,noise,y", 500, 2, function()
    local a, b = normal(), normal()
    return a, b, 0.1 * normal(), a * b > 0 and "same" or "other"
  end)
  tap.near(learner.knn():fit(data):importances(), { a = 0.5, b = 0.5, noise = 0 }, 0.1)
end)

tap.test("a category of random words takes little, from a prediction or a distance", function()
  local data = table_of("shop,noise,signal,y", 120, 3, function()
    local class = math.random(3)
    return ({ "p", "q", "r" })[math.random(3)], normal(), class + 0.1 * normal(), "c" .. class
  end)
  for _, model in ipairs{ learner.auto():fit(data), learner.rgml():fit(data),
    learner.rgml():fit(data, { classifier = "centroid" }),
    learner.rgml():fit(data):with_rows(data) } do
    local shares = reloaded(model):importances()
    tap.ok(shares.signal > 0.9, "signal has " .. shares.signal)
    tap.near(total(shares), 1, 1e-12)
  end
end)

tap.test("a column whose gaps decide the label has the share", function()
  for _, filled in ipairs{ function() return "yes" end, normal } do
    local data = table_of("a,b,ticked,y", 120, 4, function()
      local ticked = math.random(2) == 1
      return normal(), normal(), ticked and filled() or "", ticked and "p" or "q"
    end)
    tap.ok(reloaded(learner.auto():fit(data)):importances().ticked > 0.9)
  end
end)

tap.test("columns that repeat each other share the effect, though none decides alone", function()
  local data = table_of("a,b,c,d,e,noise,y", 200, 5, function(index)
    local side = 10 * (index % 2)
    return side + normal(), side + normal(), side + normal(), side + normal(), side + normal(),
      normal(), "c" .. side
  end)
  tap.near(learner.centroid():fit(data):importances(),
    { a = 0.2, b = 0.2, c = 0.2, d = 0.2, e = 0.2, noise = 0 }, 0.07)
end)

tap.test("the background of a model without rows holds no training value", function()
  local data = table_of("a,b,y", 100, 6, function(index)
    return normal(), normal(), "c" .. index % 2
  end)
  local model, seen = learner.centroid():fit(data), {}
  for _, value in ipairs(data.x:tolist()) do
    seen[value] = true
  end
  for _, value in ipairs(model:tree().background:tolist()) do
    tap.ok(not seen[value])
  end
  tap.equal(learner.rgml():fit(data):tree().background, nil)
end)

tap.test("a model of release 1.1 says that its importances are of its distance", function()
  local heard
  local before = toise.on_warning(function(message) heard = message end)
  local shares = toise.load_model("tests/data/models/blend_2.npz"):importances()
  toise.on_warning(before)
  tap.near(total(shares), 1, 1e-12)
  tap.contains(heard, "distance", "1.1")
end)

tap.done()
