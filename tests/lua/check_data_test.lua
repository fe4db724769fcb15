-- toise.check on the author's own rows.
local command = require "support.command"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local define = toise.define
local wine = toise.dataset("wine")
local signed = toise.randn(40, 5, 1)

local function passes(part, data)
  local passed, failures = toise.check(part, { data = data })
  tap.ok(passed, failures)
end

local function is_caught_only_on(data, part, message)
  tap.equal({ toise.check(part) }, { true })
  local passed, failures = toise.check(part, { data = data })
  tap.equal(passed, false)
  tap.contains(failures, message)
end

-- The intersection of histograms is a kernel only where no cell is negative.
local INTERSECTION = [[toise.define.kernel{ name = "intersection", tile = function(a, b)
  local sum = toise.zeros(#a, #b)
  for j = 1, select(2, a:shape()) do sum = sum + a:column(j):minimum(b:column(j):t()) end
  return sum
end }]]

tap.test("a fault that the built-in rows miss is caught on one's own, for each kind", function()
  is_caught_only_on(signed, load("return " .. INTERSECTION, "", "t",
    { toise = toise, select = select })()(), "positive semidefinite")
  for _, kinked in ipairs{ false, true } do
    is_caught_only_on(signed, define.objective{
      name = "unsigned", kinked = kinked,
      evaluate = function(_, z) return z:abs():sum(), toise.ones(z:shape()) end,
    }(), "the gradient is wrong")
  end
  is_caught_only_on(wine, define.loss{
    name = "overflowing", value = function(t) return (t / 100):exp():log1p() end,
  }(), "not finite")
  is_caught_only_on(signed, define.generator{
    name = "logarithmic", points = function(data) return data.x:log() end,
  }(), "finite")
  is_caught_only_on(signed:beside(toise.ones(#signed, 1)), define.learner{
    name = "dividing",
    fit = function(data) return (1 / (data.x:max(1) - data.x:min(1))):diag() end,
  }(), "finite")
  is_caught_only_on(signed:above(-signed):above(toise.zeros(1, 5)), define.map{
    name = "normalizing",
    start = function(inputs) return { w = toise.eye(inputs) } end,
    value = function(parameters, x)
      local lengths = (x ^ 2):sum(2):sqrt()
      return x * parameters.w / lengths:greater(1e-9):where(lengths, 0)
    end,
  }(), "not finite")
  local numbers = toise.data(signed, nil, nil, { targets = signed:column(1):tolist() })
  is_caught_only_on(numbers, define.measure{
    name = "log_error", of_predictions = true, of_targets = true, lower_is_better = true,
    score = function(given, data)
      return (toise.matrix(given.predicted):log() - toise.matrix(data:targets()):log()):norm()
    end,
  }(), "finite")
end)

tap.test("a manifold's rows are its points", function()
  -- Its gradient is right only where every entry is small, as at the built-in points.
  local clipped = define.manifold{
    name = "clipped",
    project = function(matrix) return matrix end,
    retract = function(point, tangent) return point + tangent end,
    gradient = function(point, slope) return point:less(100):where(slope, 2 * slope) end,
  }
  is_caught_only_on(wine, clipped(), "gradient")
  local unit = signed / (signed ^ 2):sum(2):sqrt()
  passes(toise.manifold.sphere(), unit)
  unit:set(7, 1, 3)
  tap.contains(select(2, toise.check(toise.manifold.sphere(), { data = unit })), "row 7 is not")
end)

tap.test("a sample of large data has the extreme rows, and none with a missing value", function()
  local x = toise.randn(5000, 3, 2):exp()
  x:set(77, 1, 0 / 0)
  local logarithmic = define.generator{
    name = "sampled",
    points = function(data)
      assert(#data < 250)
      return data.x:log()
    end,
  }
  passes(logarithmic(), x)
  x:set(4321, 2, -1)
  tap.equal(toise.check(logarithmic(), { data = x }), false)
end)

tap.test("bundled parts pass on real rows, in any units", function()
  for _, part in ipairs{ toise.loss.student(), toise.kernel.rbf(), toise.objective.proxy(),
    toise.objective.lmnn(), toise.map.linear(), toise.learner.pca(), toise.measure.accuracy(),
    toise.manifold.euclidean(), toise.format.csv() } do
    for _, unit in ipairs{ 1, 1e-6 } do
      passes(part, toise.data(unit * wine.x, wine:labels()))
    end
  end
end)

tap.test("ties in the rows, and points in tiny units, are no fault of the part", function()
  passes(toise.objective.lmnn(), toise.dataset("iris"))
  passes(toise.objective.triplet(), toise.dataset("iris"))
  local covariances = {}
  for seed = 1, 10 do
    local signals = 1e-6 * toise.randn(8, 3, seed)
    covariances[seed] = signals:t() * signals
  end
  passes(toise.manifold.spd(), toise.data(covariances))
end)

tap.test("a law that cannot use the rows says so", function()
  local passed, _, skipped
  local warnings = runtime.warnings_of(function()
    passed, _, skipped = toise.check(toise.learner.pca(), { data = wine })
  end)
  tap.ok(passed)
  tap.contains(skipped, '"repeating the rows does not lower its quality" did not use the data')
  tap.contains(warnings[#warnings], "2 of its laws could not use the data")
  tap.contains(select(3, toise.check(toise.optimizer.lbfgs(), { data = wine })), "takes no rows")
  tap.equal({ toise.check(toise.kernel.rbf(), { data = wine }) }, { true })
end)

tap.test("data that cannot serve are refused with the cause", function()
  local rbf = toise.kernel.rbf()
  tap.contains(select(2, toise.check(rbf, { data = toise.eye(3) })), "needs 6 rows")
  tap.fails(function() toise.check(rbf, { rows = wine }) end, "data")
  tap.fails(function() toise.check({ start = { 1 }, value = print }, { data = wine }) end, "start")
end)

tap.test("the command takes the rows from a file", function()
  tap.file("kernel.lua", INTERSECTION)
  signed:save(tap.file("signed.npy"))
  command.succeeds("toise check kernel.lua --data iris")
  local output, _, status = command.run("toise check kernel.lua --data signed.npy")
  tap.equal(status, 1)
  tap.contains(output, "not ok 7 - it is positive semidefinite")
  tap.contains(command.succeeds("toise check learner.pca --data wine"), "# SKIP on your rows")
end)

-- It predicts the mean target, plus what PLUS stands for. Without targets its fit fails.
local MEAN = [[return toise.define.learner{
  name = "mean", takes_targets = true, takes_weights = true, takes_missing = true,
  fit = function(data)
    local targets, weights, sum, total = data:targets(), data:weights() or {}, 0, 0
    for i = 1, #targets do
      sum, total = sum + (weights[i] or 1) * targets[i], total + (weights[i] or 1)
    end
    return { state = sum / total }
  end,
  predict = function(mean, x) return toise.zeros(#x, 1) + mean + PLUS end,
}]]

tap.test("a learner that only predicts numbers is checked on targets", function()
  local function mean(plus, source)
    return load((source or MEAN):gsub("PLUS", plus), "", "t", { toise = toise })()()
  end
  local passed, failures, skipped = toise.check(mean("0"))
  tap.ok(passed, failures)
  tap.contains(skipped, "largest vote", "targets alone")
  passes(mean("0"), toise.data(signed, nil, nil, { targets = toise.randn(1, 40, 2):totable()[1] }))
  tap.contains(select(2, toise.check(mean("#x"))), "depends on the other rows")
  tap.contains(select(2, toise.check(mean("0", (MEAN:gsub("sum / total", "sum / totl"))))),
    "with targets", "totl", "with labels")
  tap.file("mean.lua", (MEAN:gsub("PLUS", "0")))
  tap.contains(command.succeeds("toise check mean.lua"), "# SKIP its fit fails on labels")
end)

tap.test("each check, and each minimisation, gives a warning once", function()
  local wary = define.loss{ name = "wary", value = function(t)
    toise.warn("take care")
    return t
  end }
  local function cost(x)
    return wary():evaluate(x ^ 2, 1):sum()
  end
  for _ = 1, 2 do
    local warnings = runtime.warnings_of(function()
      toise.check(wary())
      toise.minimize{ start = toise.ones(2, 1), value = cost }
    end)
    tap.equal(warnings, { "take care", "take care" })
  end
  local wide = toise.data(wine.x:beside(1e12 * toise.randn(#wine, 1, 1)), wine:labels())
  local warnings = runtime.warnings_of(function()
    toise.check(toise.learner.nca(), { data = wide })
  end)
  tap.equal(select(2, table.concat(warnings):gsub("a million times as wide", "")), 1)
end)

tap.done()
