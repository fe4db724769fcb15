-- Experiments on data with targets.
local experiments = require "support.experiments"
local tap = require "support.tap"
local toise = require "toise"

local function numbers(x, targets)
  return toise.data(x, nil, nil, { targets = targets })
end

-- One neighbour predicts 0 and 100, and two predict 50 and 50, for the truths 30 and 60.
local line = {
  name = "line",
  train = numbers({ { 0 }, { 10 } }, { 0, 100 }), test = numbers({ { 1 }, { 8 } }, { 30, 60 }),
}

local function run(changes)
  return toise.experiment(experiments.with({
    datasets = { line }, baseline = "one",
    learners = { { "one", toise.learner.knn{ k = 1 } }, { "two", toise.learner.knn{ k = 2 } } },
  }, changes))
end

local function errors_and_gain(results)
  local summary = results:summary()
  return { summary[1].error, summary[2].error, summary[2].gain }
end

tap.test("the error is 1 - r2 by default, and the value itself for a loss", function()
  tap.near(errors_and_gain(run{}), { 2500 / 450, 500 / 450, 2000 / 450 }, 1e-12)
  tap.near(errors_and_gain(run{ measure = "mae" }), { 35, 15, 20 }, 1e-12)
  tap.near(errors_and_gain(run{ measure = toise.measure.rmse() }),
    { 1250 ^ 0.5, 250 ^ 0.5, 1250 ^ 0.5 - 250 ^ 0.5 }, 1e-12)
  tap.equal(run{ measure = "rmse" }:ranked():summary()[1].learner, "two")
  tap.contains(tostring(run{}), "unexplained variance %", "555.56")
  tap.contains(tostring(run{ measure = "mae" }), " mae ", "35.00")
end)

tap.test("a journal keeps a negative r2 and a large loss, and merges by itself", function()
  for _, measure in ipairs{ "r2", "rmse" } do
    local changes = { measure = measure, journal = tap.file(measure .. ".journal") }
    local expected, bytes = run(changes):summary(), tap.read(changes.journal)
    tap.equal(errors_and_gain(run(changes)), errors_and_gain(toise.merge{ changes.journal }))
    tap.equal({ toise.merge{ changes.journal }:summary()[1].error, tap.read(changes.journal) },
      { expected[1].error, bytes })
  end
end)

tap.test("splits and folds of targets rank a better learner first, and plot", function()
  local x = toise.randn(120, 3, 1)
  local set = { name = "cubic", data = numbers(x, (x:column(1) ^ 3):tolist()) }
  local first = toise.define.learner{ name = "first", fit = function() return toise.eye(3, 1) end }
  local results = run{
    datasets = { set }, folds = 4, repeats = 3, measure = "mae", baseline = "identity",
    learners = { "identity", first() },
  }
  local row = results:ranked():summary()[1]
  tap.ok(row.learner == "first" and row.failed == 0 and row.p < 0.05, tostring(results))
  results:plot(tap.file("plot.svg"))
  tap.contains(tap.read(tap.file("plot.svg")), "mae ± sd")
end)

tap.test("a measure, a data set or noise that does not fit is refused before any trial", function()
  tap.fails(function() run{ measure = "accuracy" } end, 'accuracy needs labels, and "line" has')
  tap.fails(function() run{ datasets = { line, "iris" } } end, 'r2 needs targets, and "iris" has')
  tap.fails(function() run{ noise = 0.1 } end, "noise makes labels wrong")
end)

tap.done()
