-- knn, index, centroid, kmeans and tangent, on rows that are points of a manifold.
local command = require "support.command"
local models = require "support.models"
local regression = require "support.regression"
local tap = require "support.tap"
local toise = require "toise"

local learner, range, reloaded = toise.learner, regression.range, models.reloaded

local ORDER = 3

local function square(x, i)
  return x:row(i):reshape(ORDER, ORDER)
end

-- Positive definite matrices in three classes, which differ in the variance along one axis.
local function covariances(count, seed, gap)
  local rows, labels = {}, {}
  for i = 1, count do
    local class = (i - 1) % 3 + 1
    local logarithm = 0.3 * toise.randn(ORDER, ORDER, 1000 * seed + i):sym()
    logarithm:set(class, class, logarithm:get(class, class) + (gap or 2))
    rows[i], labels[i] = logarithm:expm():reshape(1, ORDER * ORDER):tolist(), "c" .. class
  end
  return toise.data(rows, labels)
end

local function whitened_log(center, a)
  local root = center:powm(-0.5)
  return (root * a * root):sym():logm()
end

local DISTANCES = {
  spd = function(a, b) return whitened_log(a, b):norm() end,
  spd_log_euclidean = function(a, b) return (a:logm() - b:logm()):norm() end,
  spd_bures = function(a, b)
    return math.sqrt((a + b - 2 * (a:sqrtm() * b * a:sqrtm()):sym():sqrtm()):trace())
  end,
}

local train, test = covariances(90, 1), covariances(12, 2)

-- The model's four neighbours of each query, against measure(query, row) for every row.
local function finds_nearest(model, queries, count, measure)
  local rows, distances = model:neighbors(queries, 4)
  for i = 1, #queries do
    local all = {}
    for j = 1, count do
      all[j] = { row = j, distance = measure(i, j) }
    end
    table.sort(all, function(a, b) return a.distance < b.distance end)
    for k = 1, 4 do
      tap.equal(rows:get(i, k), all[k].row)
      tap.near(distances:get(i, k), all[k].distance, 1e-9)
    end
  end
end

for name, distance in pairs(DISTANCES) do
  tap.test(name .. ": neighbours are exact, also when loaded and with added rows", function()
    local function measure(i, j) return distance(square(test.x, i), square(train.x, j)) end
    for _, part in ipairs{ learner.knn{ manifold = name }, learner.index{ manifold = name } } do
      local grown = part:fit(train:rows(range(1, 9))):with_rows(train:rows(range(10, 40)))
        :with_rows(train:rows(range(41, 90)))
      local emptied = reloaded(grown:without_classifier())
      tap.ok(not emptied.holds_rows)
      for _, model in ipairs{ part:fit(train), grown, reloaded(grown), emptied:with_rows(train) } do
        finds_nearest(model, test, 90, measure)
      end
      for _, model in ipairs{ grown, emptied } do
        tap.near(model:distance(test.x:row(2), train.x:row(7)), measure(2, 7), 1e-9)
      end
    end
  end)
end

tap.test("no neighbour is ruled out wrongly among widely scattered matrices", function()
  for seed = 3, 5 do
    local rows = {}
    for i = 1, 70 do
      rows[i] = (1.5 * toise.randn(3, 3, 1000 * seed + i):sym()):expm():reshape(1, 9):tolist()
    end
    local all = toise.data(rows)
    local model = learner.index{ manifold = "spd" }:fit(all:rows(range(1, 60)))
    finds_nearest(model, all:rows(range(61, 70)), 60, function(i, j)
      return DISTANCES.spd(square(all.x, 60 + i), square(all.x, j))
    end)
  end
end)

tap.test("the logarithms of a class sum to zero at its mean, in any units", function()
  for _, unit in ipairs{ 1, 1e-12 } do
    local data = toise.data(train.x * unit, train:labels())
    local model = reloaded(learner.centroid{ manifold = "spd" }:fit(data))
    for class = 1, 3 do
      local sum = toise.zeros(ORDER, ORDER)
      for i = class, #data, 3 do
        sum = sum + whitened_log(square(model.report.centers, class), square(data.x, i))
      end
      tap.near(sum:norm(), 0, 1e-8)
    end
    tap.equal(model:predict(test.x * unit), test:labels())
    tap.fails(function() model:components() end, "not linear")
  end
end)

tap.test("tangent gives the weighted upper triangle of the whitened logarithm", function()
  local model = reloaded(learner.tangent():fit(train))
  tap.near(model:transform(train.x):mean(1):norm(), 0, 1e-10)
  local s, root2 = whitened_log(model.report.mean, square(test.x, 1)), math.sqrt(2)
  tap.near(model:transform(test.x):row(1), toise.matrix{ { s:get(1, 1), root2 * s:get(1, 2),
    root2 * s:get(1, 3), s:get(2, 2), root2 * s:get(2, 3), s:get(3, 3) } }, 1e-10)
end)

tap.test("kmeans finds the classes, and its centres are their means", function()
  local data = covariances(45, 6, 4)
  local model = learner.kmeans{ manifold = "spd" }:fit(data)
  tap.equal(reloaded(model):predict(data), data:labels())
  local means = learner.centroid{ manifold = "spd" }:fit(data)
  tap.near(select(2, means:neighbors(model.report.centers, 1)):norm(), 0, 1e-8)
end)

tap.test("kmeans leaves every row with its nearest centre where clusters overlap", function()
  for seed = 7, 9 do
    local data = toise.data(covariances(40, seed, 0).x)
    local model = learner.kmeans{ manifold = "spd", k = 5, restarts = 1 }:fit(data, { seed = seed })
    tap.near(select(2, model:neighbors(data, 1)):norm() ^ 2, model.report.inertia, 1e-9)
  end
end)

tap.test("kmeans keeps apart far groups of matrices, and makes no more than there are", function()
  local data = covariances(30, 11, 15)
  tap.equal(learner.kmeans{ manifold = "spd" }:fit(data):predict(data), data:labels())
  local twice = toise.data(data.x:rows{ 1, 2, 1, 2 })
  local report = learner.kmeans{ manifold = "spd", k = 3 }:fit(twice).report
  tap.equal(#report.centers, 2)
  tap.near(report.inertia, 0, 1e-9)
end)

tap.test("under a robust loss, wild rows neither move a mean far nor take a cluster", function()
  local clean = covariances(60, 10, 4)
  local rows = clean.x:totable()
  for i = 1, 6 do
    rows[i] = (square(clean.x, i) * 1e4 ^ (i + 2)):reshape(1, 9):tolist()
  end
  local wild = toise.data(rows, clean:labels())
  for _, manifold in ipairs{ "spd", false } do
    local truth = learner.centroid{ manifold = manifold or nil }:fit(clean)
    local function miss(name, loss)
      local model = learner[name]{ manifold = manifold or nil, loss = loss }:fit(wild)
      local centers = model:tree().stages[1].state.centers
      return select(2, truth:neighbors(centers, 1)):max()
    end
    tap.ok(miss("centroid", "student") < miss("centroid") / 3)
    tap.ok(miss("kmeans", "student") < miss("kmeans") / 3)
  end
  local clusters = learner.kmeans{ manifold = "spd", loss = "student" }:fit(wild)
  tap.equal(clusters:predict(clean), clean:labels())
end)

-- The Lorentz model, on columns (t, x) with t^2 - |x|^2 = 1.
local function flip(a)
  local signs = toise.ones(#a, 1)
  signs:set(1, 1, -1)
  return a:times(signs)
end

local function lift(a)
  local point = a:copy()
  point:set(1, 1, 0)
  point:set(1, 1, math.sqrt(1 + point:norm() ^ 2))
  return point
end

local function keep_tangent(point, a)
  return a + point * flip(point):dot(a)
end

local lorentz = toise.define.manifold{
  name = "lorentz",
  project = lift,
  retract = function(point, tangent) return lift(point + tangent) end,
  gradient = function(point, euclidean) return keep_tangent(point, flip(euclidean)) end,
  inner = function(_, a, b) return flip(a):dot(b) end,
  transport = function(_, to, tangent) return keep_tangent(to, tangent) end,
  distance2 = function(a, b)
    local cosh = math.max(1, -flip(a):dot(b))
    local distance = math.log(cosh + math.sqrt(cosh ^ 2 - 1))
    local factor = cosh > 1 and -2 * distance / math.sqrt(cosh ^ 2 - 1) or -2
    return distance ^ 2, factor * keep_tangent(a, b), factor * keep_tangent(b, a)
  end,
}

tap.test("a manifold of columns in Lua is searched, clustered and flattened", function()
  local rows, balls, labels = {}, {}, {}
  for i = 1, 24 do
    local shift = toise.matrix{ 0, i % 2 == 0 and 3 or -1, 0 }:t()
    local point = lift(0.2 * toise.randn(3, 1, i) + shift)
    rows[i], labels[i] = point:tolist(), i % 2 == 0 and "far" or "near"
    balls[i] = { rows[i][2] / (1 + rows[i][1]), rows[i][3] / (1 + rows[i][1]) }
  end
  local data, disc = toise.data(rows, labels), toise.data(balls, labels)
  local model = reloaded(learner.knn{ manifold = lorentz() }:fit(data))
  tap.ok(model.is_serial)
  -- The Poincare disc is the same space.
  tap.near(select(2, model:neighbors(data, 5)),
    select(2, learner.index{ manifold = "poincare" }:fit(disc):neighbors(disc, 5)), 1e-9)
  tap.equal(learner.kmeans{ manifold = "lorentz", restarts = 2 }:fit(data):predict(data), labels)
  local z = learner.tangent{ manifold = "lorentz" }:fit(data):transform(data.x)
  local other = learner.tangent{ manifold = "poincare" }:fit(disc):transform(disc.x)
  tap.equal({ z:shape() }, { 24, 2 })
  tap.near(z * z:t(), other * other:t(), 1e-8)
end)

tap.test("a classifier after an index searches by the index's manifold", function()
  local voter = learner.index{ manifold = "spd" }:fit(train, { classifier = "knn" })
  local _, expected = learner.knn{ manifold = "spd" }:fit(train):neighbors(test, 3)
  tap.near(select(2, reloaded(voter):neighbors(test, 3)), expected, 1e-9)
end)

tap.test("a distance's formula may call the methods of a sum", function()
  local line = toise.define.manifold{
    name = "line",
    project = function(a) return a end,
    retract = function(point, step) return point + step end,
    gradient = function(_, euclidean) return euclidean end,
    distance2_value = function(a, b) return (a - b):sum():abs() ^ 2 end,
  }
  local model = learner.index{ manifold = line() }:fit(toise.data{ { 0 }, { 3 } })
  tap.near(select(2, model:neighbors({ { 1 } }, 2)), toise.matrix{ { 1, 2 } }, 1e-12)
end)

tap.test("a row off the manifold is named, in a fit, a query and added rows", function()
  local rows = train.x:totable()
  rows[7], rows[30] = { 1, 1, 0, 1, 1, 0, 0, 0, 1 }, { 1, 0.5, 0, 0, 1, 0, 0, 0, 1 }
  local bad = toise.data(rows, train:labels())
  for _, name in ipairs{ "knn", "index", "centroid", "kmeans", "tangent" } do
    local part = learner[name]{ manifold = "spd" }
    tap.fails(function() part:fit(bad) end, "row 7 is not a point of manifold.spd", "shrink")
    tap.fails(function() part:fit(bad:rows(range(21, 60))) end, "row 30 ")
    tap.fails(function() part:fit(train):distance(train.x, bad.x) end, "row 7 ")
  end
  local model = learner.knn{ manifold = "spd" }:fit(train)
  tap.fails(function() model:predict(bad) end, "row 7 ")
  tap.fails(function() model:with_rows(bad) end, "row 7 ")
  local many = train.x:row(1):expand(5000, 9):copy()
  many:set(4500, 1, -1)
  tap.fails(function() learner.tangent():fit(train):transform(many) end, "row 4500 ")
end)

tap.test("a width or a manifold that cannot serve is refused", function()
  local narrow = toise.data(train.x:columns(1, 6))
  tap.fails(function() learner.tangent():fit(narrow) end, "6 numbers", "square")
  tap.fails(function() learner.index{ manifold = "stiefel" }:fit(narrow) end, "distance2")
  local outside = toise.data{ { 0.8, 0.8 }, { 0.9, -0.7 } }
  tap.fails(function() learner.index{ manifold = "poincare" }:fit(outside) end, "row 1 ")
end)

tap.test("knn, index, centroid and kmeans keep the laws of a learner on a manifold", function()
  for _, name in ipairs{ "knn", "index", "centroid", "kmeans" } do
    tap.ok(toise.check(learner[name]{ manifold = "euclidean" }))
  end
end)

tap.test("the command fits and predicts on a manifold", function()
  local lines = { "a,b,c,d,e,f,g,h,i,label" }
  for i, row in ipairs(train.x:totable()) do
    lines[i + 1] = table.concat(row, ",") .. "," .. train:labels()[i]
  end
  local rows, path = tap.file("rows.csv", table.concat(lines, "\n")), tap.file("means.npz")
  command.succeeds(("toise fit %s --learner 'centroid{ manifold = \"spd\" }' -o %s")
    :format(rows, path))
  tap.near(toise.load_model(path).report.centers,
    learner.centroid{ manifold = "spd" }:fit(train).report.centers, 1e-9)
  tap.contains(command.succeeds(("toise predict %s %s"):format(path, rows)), "c3")
end)

tap.test("importances and contributions say why they cannot mix points", function()
  local x, labels = toise.randn(40, 3, 1), {}
  x = learner.normalize():fit(x):transform(x)
  for i = 1, #x do
    labels[i] = x:get(i, 1) > 0 and "east" or "west"
  end
  for _, name in ipairs{ "knn", "centroid" } do
    local model = learner[name]{ manifold = "sphere" }:fit(toise.data(x, labels))
    tap.fails(function() model:importances() end, "mix the columns", "manifold.sphere")
    tap.fails(function() model:contributions(x:row(1)) end, "mix the columns")
    tap.fails(function() model:contributions{ { 1, 1, 1 } } end, "row 1 is not a point")
  end
end)

tap.done()
