local tap = require "support.tap"
local toise = require "toise"
local itml = toise.learner.itml

local iris, wine = toise.dataset("iris"), toise.dataset("wine")

local function difference(x, pair)
  return x:rows{ pair[1] } - x:rows{ pair[2] }
end

local function percentiles(x, metric)
  local lengths = {}
  for i = 1, x:shape() do
    for j = 1, i - 1 do
      local s = difference(x, { i, j })
      lengths[#lengths + 1] = s:norm() > 0 and (s * metric):dot(s) or nil
    end
  end
  table.sort(lengths)
  local function at(share)
    local place, part = math.modf(1 + share * (#lengths - 1))
    return lengths[place] * (1 - part) + lengths[place + 1] * part
  end
  return at(0.05), at(0.95)
end

-- Algorithm 1 of the paper, one projection at a time.
local function transcription(x, metric, given, gamma, sweeps)
  local upper, lower = percentiles(x, metric)
  local constraints = {}
  for _, kind in ipairs{ { given.similar, 1, upper }, { given.dissimilar, -1, lower } } do
    for _, pair in ipairs(kind[1]) do
      table.insert(constraints, { s = difference(x, pair), sign = kind[2], xi = kind[3], dual = 0 })
    end
  end
  for _ = 1, sweeps do
    for _, c in ipairs(constraints) do
      local image = c.s * metric
      local t = image:dot(c.s)
      local alpha = math.min(c.dual, c.sign * gamma / (gamma + 1) * (1 / t - 1 / c.xi))
      c.xi, c.dual = gamma * c.xi / (gamma + c.sign * alpha * c.xi), c.dual - alpha
      metric = metric + image:t() * image * (c.sign * alpha / (1 - c.sign * alpha * t))
    end
  end
  return metric
end

tap.test("it follows the paper's algorithm on the user's pairs, from either prior", function()
  local rows, given = {}, { similar = {}, dissimilar = {} }
  for i = 1, 50 do
    rows[i] = 3 * i
  end
  for i = 1, 23 do
    given.similar[i], given.dissimilar[i] = { i, i + 2 }, { i, i + 25 }
  end
  local data = toise.data(iris.x:rows(rows))
  for _, prior in ipairs{ "identity", "covariance" } do
    local model = itml{ prior = prior, gamma = 2, max_iterations = 6 }:fit(data, given)
    local start = toise.learner[prior]():fit(data):metric()
    tap.near(model:metric(), transcription(data.x, start, given, 2, 6), 1e-9)
    tap.equal({ model.report.iterations, model.report.stop }, { 6, "max_iterations" })
  end
end)

tap.test("on Wine's raw features it converges, and cuts the error of 5-NN", function()
  local train, test = wine:split{ train = 0.5 }
  for _, prior in ipairs{ "identity", "covariance" } do
    local model = toise.learner.pipeline{ itml{ prior = prior }, toise.learner.knn() }:fit(train)
    tap.equal(model.report.stages[1].stop, "converged")
    tap.ok(model:score(test) > 0.9)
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
    return itml():fit(iris, { similar = { { 1, 2 } }, dissimilar = dissimilar }):metric()
  end
  tap.near(metric{ { 1, 60 }, { 102, 143 } }, metric{ { 1, 60 } }, 1e-12)
end)

tap.test("data with nothing to learn from are refused", function()
  tap.fails(function() itml():fit(toise.data(toise.ones(4, 2), { 1, 1, 2, 2 })) end, "identical")
  tap.fails(function() itml():fit(toise.data(iris.x), { similar = { { 1, 2 } } }) end, "dissimilar")
end)

tap.done()
