local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local itml = toise.learner.itml

local iris, wine = toise.dataset("iris"), toise.dataset("wine")

local function difference(x, pair)
  return x:rows{ pair[1] } - x:rows{ pair[2] }
end

local function percentiles(x, length)
  local lengths = {}
  for i = 1, x:shape() do
    for j = 1, i - 1 do
      local s = difference(x, { i, j })
      lengths[#lengths + 1] = s:norm() > 0 and length(s) or nil
    end
  end
  table.sort(lengths)
  local function at(share)
    local place, part = math.modf(1 + share * (#lengths - 1))
    return lengths[place] * (1 - part) + lengths[place + 1] * part
  end
  return at(0.05), at(0.95)
end

-- At the minimum of the paper's problem, M^-1 is the prior's inverse plus a pull from each pair
-- whose squared distance t is on the wrong side of its bound.
local function pull_of(x, metric, list, sign, bound)
  local pull = metric * 0
  for _, pair in ipairs(list) do
    local s = difference(x, pair)
    local t = (s * metric):dot(s)
    pull = pull + s:t() * s * (sign * (t - bound) > 0 and 1 / bound - 1 / t or 0)
  end
  return pull
end

tap.test("it solves the paper's problem on the user's pairs, for each prior and bounds", function()
  local rows, given = {}, { similar = {}, dissimilar = {} }
  for i = 1, 50 do
    rows[i] = 3 * i
  end
  for i = 1, 23 do
    given.similar[i], given.dissimilar[i] = { i, i + 2 }, { i, i + 25 }
  end
  local data = toise.data(iris.x:rows(rows))
  for _, prior in ipairs{ "identity", "covariance" } do
    local start = toise.learner[prior]():fit(data):metric()
    for bounds, length in pairs{
      prior = function(s) return (s * start):dot(s) end,
      euclidean = function(s) return s:norm() end,
    } do
      local options = { prior = prior, bounds = bounds, gamma = 2, tolerance = 1e-12 }
      local metric = itml(options):fit(data, given):metric()
      local upper, lower = percentiles(data.x, length)
      local pull = pull_of(data.x, metric, given.similar, 1, upper)
        + pull_of(data.x, metric, given.dissimilar, -1, lower)
      tap.near(metric:inverse(), start:inverse() + pull * 2, 1e-8)
    end
  end
end)

tap.test("on Wine's raw features it converges in few sweeps, and cuts the error of 5-NN", function()
  local train, test = wine:split{ train = 0.5 }
  for _, prior in ipairs{ "identity", "covariance" } do
    local model = toise.learner.pipeline{ itml{ prior = prior }, toise.learner.knn() }:fit(train)
    tap.equal(model.report.stages[1].stop, "converged")
    tap.ok(model.report.stages[1].iterations < 30)
    tap.ok(model:score(test) > toise.learner.knn():fit(train):score(test) + 0.15)
  end
end)

tap.test("the data's unit does not change the metric", function()
  local expected = itml():fit(iris):metric()
  for _, unit in ipairs{ 1e-6, 1e6 } do
    tap.near(itml():fit(toise.data(iris.x * unit, iris:labels())):metric(), expected, 1e-6)
  end
end)

tap.test("a pair of identical rows is passed over", function()
  local function metric(dissimilar)
    return itml{ tolerance = 1e-12 }:fit(iris, { similar = { { 1, 2 } }, dissimilar = dissimilar })
      :metric()
  end
  tap.near(metric{ { 1, 60 }, { 102, 143 } }, metric{ { 1, 60 } }, 1e-9)
end)

tap.test("data with nothing to learn from are refused", function()
  tap.fails(function() itml():fit(toise.data(toise.ones(4, 2), { 1, 1, 2, 2 })) end, "identical")
  tap.fails(function() itml():fit(toise.data(iris.x), { similar = { { 1, 2 } } }) end, "dissimilar")
end)

tap.test("awkward columns and classes give a finite metric", function()
  local rows, labels = iris.x:totable(), iris:labels()
  for i, row in ipairs(rows) do
    row[5], row[6], row[7], row[8] = 7, row[1], row[1] - row[2], i == 9 and 1 or 0
  end
  labels[1], labels[102], labels[143] = "alone", "twins", "twins"
  local wide = toise.data(toise.randn(6, 70, 1), { 1, 1, 1, 2, 2, 2 })
  for _, data in ipairs{ toise.data(rows, labels), wide,
    toise.data(iris.x:columns{ 3 }, labels) } do
    for _, prior in ipairs{ "identity", "covariance" } do
      local model = itml{ prior = prior }:fit(data)
      tap.equal(model.report.stop, "converged")
      tap.ok(model:metric():trace() > 0 and model:metric():trace() < math.huge)
    end
  end
end)

tap.test("a fit that runs out of sweeps says so", function()
  local report = itml{ max_iterations = 2 }:fit(iris).report
  tap.equal({ report.iterations, report.stop }, { 2, "max_iterations" })
  tap.contains(report.warnings[1], "max_iterations")
end)

tap.test("too many features or pairs for the memory limit are refused with the way out", function()
  local wide = toise.data(toise.randn(4, 5000, 1), { 1, 1, 2, 2 })
  local _ <close> = runtime.limit{ memory = "100M" }
  tap.fails(function() itml():fit(wide) end, "MB", "pca")
  tap.fails(function() itml{ pairs = 1e7 }:fit(iris) end, "MB", "pairs")
end)

tap.done()
