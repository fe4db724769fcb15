-- covariance, pca, discriminant and gmml, against their definitions.
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local iris = toise.dataset("iris")

local function covariance(x)
  local n = x:shape()
  local centred = x - toise.ones(n, n) * x / n
  return centred:t() * centred / n
end

local function diagonal(values)
  local rows = toise.zeros(#values, #values):totable()
  for i, value in ipairs(values) do
    rows[i][i] = value
  end
  return toise.matrix(rows)
end

tap.test("covariance is the Moore-Penrose inverse, for dependent columns or few rows", function()
  local mix = toise.matrix{ { 1, 0, 0, 2, 0 }, { 0, 10, 0, 1, 0 }, { 0, 0, 0.1, 0, 0 } }
  for _, x in ipairs{ toise.randn(30, 3) * mix, toise.randn(4, 9), toise.randn(30, 3) } do
    local c, m = covariance(x), learner.covariance():fit(toise.data(x)):metric()
    tap.near(c * m * c, c, 1e-9)
    tap.near(m * c * m, m, 1e-9)
    tap.near(c * m, m * c, 1e-9)
  end
end)

tap.test("covariance does not take a column in small units for rounding", function()
  local x = iris.x * diagonal{ 1e9, 1, 1e-9, 1 }
  local z = learner.covariance():fit(toise.data(x)):transform(x)
  tap.near(covariance(z), toise.eye(4), 1e-9)
end)

tap.test("pca finds the axes of a known cloud, largest entry positive", function()
  local data = toise.data{ { 13, -4 }, { 7, 4 }, { 10.8, 0.6 }, { 9.2, -0.6 } }
  local model = learner.pca():fit(data)
  tap.near(model:components(), { { -0.6, 0.8 }, { 0.8, 0.6 } }, 1e-12)
  tap.near(model:transform(toise.matrix{ { 10, 0 } }), { { 0, 0 } }, 1e-12)
  tap.near(learner.pca{ dims = 1 }:fit(data).report.explained, 25 / 26, 1e-12)
end)

tap.test("pca whitens, and drops axes without variance", function()
  local x = toise.randn(5, 20)
  local model = learner.pca{ whiten = true, dims = 10 }:fit(toise.data(x))
  tap.near(covariance(model:transform(x)), toise.eye(4), 1e-10)
  tap.contains(model.report.warnings[1], "only 4 axes")
end)

tap.test("identical rows give a finite model", function()
  local data = toise.data({ { 1, 2 }, { 1, 2 }, { 1, 2 }, { 1, 2 } }, { "a", "a", "b", "b" })
  for _, name in ipairs{ "covariance", "pca", "gmml", "discriminant" } do
    tap.equal(learner[name]():fit(data):distance({ 1, 2 }, { 1, 2 }), 0.0)
  end
end)

tap.test("discriminant's metric is weight p B / tr B + (1 - weight) I", function()
  local members = iris:indicators()
  local b = covariance(members * (members:t() * members):solve(members:t() * iris.x))
  tap.near(learner.discriminant{ weight = 0.3 }:fit(iris):metric(),
    0.3 * 4 * b / b:trace() + 0.7 * toise.eye(4), 1e-12)
end)

tap.test("discriminant keeps B's axes first, and then those of largest variance", function()
  local rows, labels = {}, {}
  for i = 0, 7 do
    local a, b, c = i & 1, i >> 1 & 1, i >> 2
    rows[i + 1], labels[i + 1] = { 2 * b, a, 9 * c }, a
  end
  local data = toise.data(rows, labels)
  tap.near(learner.discriminant{ dims = 2 }:fit(data):metric(), diagonal{ 0, 2, 0.5 }, 1e-12)
  local model = learner.discriminant{ dims = 5 }:fit(data)
  tap.near(model:metric(), diagonal{ 0.5, 2, 0.5 }, 1e-12)
  tap.contains(model.report.warnings[1], "only 3 axes")
end)

tap.test("discriminant does nothing when the means are equal, and warns", function()
  local data = toise.data({ { 0.1 }, { 0.7 }, { 0.3 }, { 0.5 } }, { "a", "a", "b", "b" })
  local model = learner.discriminant():fit(data)
  tap.equal(model:metric():totable(), { { 1 } })
  tap.contains(model.report.warnings[1], "same mean")
end)

-- Every pair of rows, and the mean s s^T of each kind.
local function all_pairs(data)
  local rows, labels = data.x:totable(), data:labels()
  local lists, sums = { similar = {}, dissimilar = {} }, { similar = 0, dissimilar = 0 }
  for i = 1, #rows do
    for j = i + 1, #rows do
      local kind = labels[i] == labels[j] and "similar" or "dissimilar"
      local s = toise.matrix{ rows[i] } - toise.matrix{ rows[j] }
      table.insert(lists[kind], { i, j })
      sums[kind] = sums[kind] + s:t() * s
    end
  end
  return lists, sums.similar / #lists.similar, sums.dissimilar / #lists.dissimilar
end

local few = iris:split{ train = 0.2 }
local lists, s, d = all_pairs(few)

tap.test("gmml solves M S M = D, from labels and from listed pairs alike", function()
  local gmml = learner.gmml{ shrinkage = 0 }
  local m = gmml:fit(few):metric()
  tap.near(m * s * m, d, 1e-10)
  tap.near(gmml:fit(toise.data(few.x), lists):metric(), m, 1e-10)
end)

tap.test("gmml runs from S^-1 to D, and shrinks by p / (p + n)", function()
  tap.near(learner.gmml{ t = 0, shrinkage = 0 }:fit(few):metric() * s, toise.eye(4), 1e-10)
  local delta = 4 / (4 + #few)
  tap.near(learner.gmml{ t = 1 }:fit(few):metric(),
    (1 - delta) * d + delta * d:times(toise.eye(4)), 1e-10)
end)

tap.test("gmml's drawn pairs approach all pairs", function()
  local drawn = learner.gmml{ pairs = 200000 }:fit(iris):metric()
  tap.near(drawn, learner.gmml():fit(iris):metric(), 0.05)
end)

tap.test("gmml names shrinkage when the similar pairs are singular", function()
  local twice = toise.data(iris.x * toise.matrix{ { 1, 3 }, { 0, 0 }, { 0, 0 }, { 0, 0 } },
    iris:labels())
  tap.fails(function() learner.gmml{ shrinkage = 0 }:fit(twice) end, "singular", "shrinkage")
  tap.ok(learner.gmml():fit(twice):distance({ 0, 0 }, { 1, 3 }) > 0)
end)

tap.test("pca keeps narrow axes beside columns of any width", function()
  for _, shape in ipairs{ { 200, 40 }, { 25, 40 } } do
    local count, width = table.unpack(shape)
    for _, factor in ipairs{ 1e5, 1e9, 1e18, 1e60 } do
      local units = toise.ones(1, width):set(1, 3, factor):set(1, 30, math.sqrt(factor))
      local data = toise.data(toise.randn(count, width, 1):times(units:expand(count, width)))
      local z = learner.pca{ whiten = true }:fit(data):transform(data).x
      tap.near(z:t() * z / count, toise.eye(math.min(count - 1, width)), 1e-7)
      local l = learner.pca():fit(data):components()
      tap.near(l:t() * l, toise.eye(math.min(count - 1, width)), 1e-7)
    end
  end
end)

tap.test("pca finds no axis in what is only rounding", function()
  local rows = {}
  for i, row in ipairs(toise.randn(50, 2, 1):totable()) do
    rows[i] = { 1e9 * row[1], row[2], 3e9 * row[1], 1e20 * (1 + i % 2 * 2 ^ -52) }
  end
  tap.equal({ learner.pca{ whiten = true }:fit(toise.data(rows)):components():shape() }, { 4, 2 })
end)

tap.test("pca and kpca fit where the leading eigenvalues are all equal", function()
  local rows = {}
  for i = 1, 300 do
    rows[i] = toise.zeros(1, 100):set(1, i % 100 + 1, 1):totable()[1]
  end
  tap.near(learner.pca{ dims = 3 }:fit(toise.data(rows)).report.explained, 3 / 99, 1e-12)
  local narrow = learner.kpca{ dims = 3, kernel = toise.kernel.rbf{ sigma = 0.01 } }
  tap.equal({ narrow:fit(iris):transform(iris).x:shape() }, { 150, 3 })
end)

tap.done()
