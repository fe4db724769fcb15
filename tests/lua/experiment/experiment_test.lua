local experiments = require "support.experiments"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner, timeless = toise.learner, experiments.timeless
local wine = toise.dataset("wine")

local function run(changes)
  return toise.experiment(experiments.with(
    { datasets = { "wine" }, learners = { "identity", "scale" }, repeats = 4 }, changes))
end

-- 1-NN gets the three "a" right and the "b" wrong.
local fixed = {
  name = "fixed",
  train = toise.data({ { 0 }, { 10 } }, { "a", "b" }),
  test = toise.data({ { 1 }, { 2 }, { 3 }, { 4 } }, { "a", "a", "a", "b" }),
}
local function on_fixed(changes)
  local own = { datasets = { fixed }, learners = { "identity" }, classifier = learner.knn{ k = 1 } }
  return run(experiments.with(own, changes))
end

tap.test("a set with its own split runs once, and its error is 1 minus the measure", function()
  tap.equal(timeless(on_fixed{ repeats = 50 }:summary()), {
    { dataset = "fixed", learner = "identity", noise = 0, error = 0.25, sd = 0, trials = 1,
      failed = 0 },
  })
  tap.equal(on_fixed{ folds = 3, measure = "balanced" }:summary()[1].error, 0.5)
end)

tap.test("noise changes the training labels only", function()
  tap.equal(on_fixed{ noise = 1 }:summary()[1].error, 0.75)
end)

tap.test("a named set with a file of test rows runs once, on those rows", function()
  tap.file("fixed.csv", "x,class\n0,a\n10,b\n")
  tap.file("fixed.csv.t", "x,class\n1,a\n2,a\n3,a\n4,b\n")
  local script = tap.file("named.lua", [[
    local toise = require "toise"
    local row = toise.experiment{
      datasets = { "fixed" }, learners = { toise.learner.knn{ k = 1 } }, repeats = 4,
    }:summary()[1]
    print(row.trials, row.error)]])
  tap.equal(experiments.output('TOISE_DATA="$TMPDIR" toise run ' .. script), "1\t0.25\n")
end)

tap.test("the summary is the mean and the sample sd of the trials, and gains are paired", function()
  local results = run{ baseline = "identity" }
  local trials, row = results:trials(), results:summary()[2]
  local sums = { 0, 0, 0, 0 }
  for i = 1, 4 do
    local own, gain = trials[4 + i].error, trials[i].error - trials[4 + i].error
    tap.equal({ trials[4 + i].learner, trials[4 + i].trial }, { "scale", i })
    sums = { sums[1] + own, sums[2] + own ^ 2, sums[3] + gain, sums[4] + gain ^ 2 }
  end
  local function sd(sum, squares)
    return math.sqrt((squares - sum ^ 2 / 4) / 3)
  end
  tap.near({ row.error, row.sd, row.gain, row.gain_sd },
    { sums[1] / 4, sd(sums[1], sums[2]), sums[3] / 4, sd(sums[3], sums[4]) }, 1e-12)
  tap.ok(row.sd > 0 and row.gain > 0.1, "the splits differ, and scaling helps on wine")
end)

tap.test("every learner sees the same splits and wrong labels, and the seed sets them", function()
  local options = { learners = { { "a", "identity" }, { "b", "identity" } }, noise = 0.3,
    baseline = "a" }
  local row = run(options):summary()[2]
  tap.equal({ row.gain, row.gain_sd }, { 0, 0 })
  tap.ok(run(experiments.with(options, { seed = 2 })):summary()[2].error ~= row.error)
end)

tap.test("more learners, data sets or repeats change no trial", function()
  local few = timeless(run{ learners = { "rgml" }, repeats = 2, noise = 0.1 }:trials())
  local many = timeless(run{ datasets = { "iris", "wine" }, learners = { "scale", "rgml" },
    repeats = 3, noise = 0.1 }:trials())
  tap.equal({ many[10], many[11] }, few)
end)

tap.test("folds test each row once a repeat", function()
  -- One fold a row: only 6 has a nearest neighbour of the other class.
  local data = toise.data({ { 0 }, { 1 }, { 6 }, { 9 }, { 10 } }, { "a", "a", "a", "b", "b" })
  local results = on_fixed{ datasets = { { name = "line", data = data } }, folds = 5, repeats = 2 }
  local row, last = results:summary()[1], results:trials()[10]
  tap.equal({ row.trials, row.error, last.repetition, last.fold }, { 10, 0.2, 2, 5 })
end)

tap.test("a function makes the learner of each data set, from its training rows", function()
  local calls = {}
  local function make(data, name)
    calls[#calls + 1] = { #data, name }
    return learner.knn{ k = #data.classes - 1 }
  end
  local results = run{ datasets = { "wine", fixed }, learners = { { "made", make } } }
  tap.equal(calls, { { 178, "wine" }, { 2, "fixed" } })
  tap.equal(results:summary()[2].error, 0.25)
end)

tap.test("a trial that fails is counted and shown, and the others go on", function()
  local fits = 0
  local moody = toise.define.generator{
    name = "moody",
    points = function(data)
      fits = fits + 1
      return fits == 2 and error("not today") or data:indicators()
    end,
  }
  local results = run{
    learners = { { "moody", learner.rml{ generator = moody() } },
      { "big", learner.knn{ k = 1000 } }, "scale" },
  }
  local rows = results:summary()
  tap.equal({ rows[1].failed, rows[2].failed, rows[3].failed, rows[2].trials }, { 1, 4, 0, 4 })
  tap.ok(rows[1].error < 0.2 and rows[2].error == nil and results:trials()[2].failed)
  tap.contains(tostring(results), "moody on wine: 1 trial failed", "not today",
    "big on wine: 4 trials failed", "k is 1000")
end)

tap.test("a trial's warning is shown", function()
  local anxious = toise.define.generator{
    name = "anxious",
    points = function(data)
      toise.warn("mind the gap")
      return data:indicators()
    end,
  }
  local results = run{ learners = { learner.rml{ generator = anxious() } } }
  tap.contains(tostring(results), "rml on wine: 4 trials warned", "mind the gap")
end)

tap.test("trials that do not fit in memory together run one after the other", function()
  local options = {
    datasets = { { name = "vehicle", data = toise.dataset("vehicle") } },
    learners = { learner.rml{ kernel = "rbf", lambda = 1 } }, repeats = 6,
  }
  local expected = experiments.digits(run(options))
  local _ <close> = runtime.limit{ threads = 1 }
  -- The least limit, to within a fifth, at which one trial runs.
  local memory = 1 << 20
  repeat
    memory = memory * 6 // 5
    collectgarbage()
    toise.configure{ memory = toise.configure().used + memory }
  until run(experiments.with(options, { repeats = 1 })):summary()[1].failed == 0
  toise.configure{ threads = 3, memory = toise.configure().used + memory * 3 // 2 }
  tap.equal(experiments.digits(run(options)), expected)
end)

tap.test("ranked puts the best first, and a learner without a result last", function()
  local rows = run{ learners = { { "big", learner.knn{ k = 999 } }, "identity", "scale" } }
    :ranked():summary()
  tap.equal({ rows[1].learner, rows[2].learner, rows[3].learner }, { "scale", "identity", "big" })
end)

tap.test("wrong options are refused, at the caller's line", function()
  local unlabelled = toise.data(wine.x)
  for message, changes in pairs{
    ["repeats"] = { repeat_ = 3 },
    ["repeats must be a whole number"] = { repeats = 2.5 },
    ["the limit is 1000000"] = { repeats = 1000000 },
    ["train must be a share"] = { train = 70 },
    ["either train"] = { train = 0.5, folds = 3 },
    ["folds must be"] = { folds = 1 },
    ["noise must be a share"] = { noise = { 0 / 0 } },
    ["noise has 0.1 twice"] = { noise = { 0.1, 0.1 } },
    ['unknown measure "f1"'] = { measure = "f1" },
    ["(identity, scale)"] = { baseline = "euclid" },
    ["seed must be"] = { seed = "1" },
    ["learners must be a list"] = { learners = {} },
    ["datasets must be a list"] = { datasets = "wine" },
    ["a pair of a name and a learner"] = { learners = { { "x" } } },
    ["named \"scale\""] = { learners = { "scale", "scale" } },
    ['"f" returns for "wine"'] = { learners = { { "f", function() end } } },
    ["classifier must be a learner"] = { classifier = 5 },
    ["has no labels"] = { datasets = { { name = "x", data = unlabelled } } },
    ['test of "x" must be a data set'] = { datasets = { { name = "x", train = wine } } },
    ["{ name =, data = }"] = { datasets = { wine } },
    ["from 1 to 3, not 0"] = { shard = { 0, 3 } },
    ["journal must be a string"] = { journal = true },
  } do
    tap.fails(function()
      local _ = run(changes)
    end, message, "experiment_test.lua:")
  end
  tap.fails(function()
    run{}.summary()
  end, "colon")
end)

tap.done()
