local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local learner, optimizer = toise.learner, toise.optimizer

local iris, wine = toise.dataset("iris"), toise.dataset("wine")
local tight = optimizer.lbfgs{ tolerance = 1e-8, max_iterations = 2000 }
local losses = { "gaussian", "tyler", "student", "huber" }
local manifolds = { "spd", "spd_unit", "spd_log_euclidean", "spd_frobenius", "diagonal" }

local function fit(data, options, fitting)
  options.optimizer = options.optimizer or tight
  return learner.rgml(options):fit(data, fitting)
end

local function distances(model, data)
  local rows, found = data.x:totable(), {}
  for i = 1, 10 do
    found[i] = model:distance(rows[i], rows[#rows - 7 * i])
  end
  return found
end

-- Every pair of the rows from `first` to `last` that differ, and the matrix of their differences.
local function pairs_of(data, first, last)
  local list, differences = {}, {}
  for i = first, last do
    for j = i + 1, last do
      local s = data.x:rows{ i } - data.x:rows{ j }
      if s:norm() > 0 then
        table.insert(list, { i, j })
        table.insert(differences, s:totable()[1])
      end
    end
  end
  return list, toise.matrix(differences)
end

local function diagonal_of(a)
  return a:times(toise.eye((a:shape())))
end

-- Iris, after `change(row, i)` has altered each row.
local function altered(change, labels)
  local rows = iris.x:totable()
  for i, row in ipairs(rows) do
    change(row, i)
  end
  return toise.data(rows, labels or iris:labels())
end

tap.test("the golden fits converge at a tight tolerance, and their distances hold", function()
  local names = setmetatable({ optimizer = optimizer }, { __index = learner })
  for _, case in ipairs(dofile("tests/data/golden.lua")) do
    if case.learner:find("^rgml") then
      local data = toise.dataset(case.data)
      local model = load("return " .. case.learner, "golden", "t", names)():fit(data)
      tap.equal(model.report.stop, "converged")
      local rows = data.x:totable()
      for _, cell in ipairs(case.distances) do
        tap.near(model:distance(rows[cell[1]], rows[cell[2]]) / cell[3], 1, 1e-5)
      end
    end
  end
end)

tap.test("the gradient gives the cost's slope, for every loss on every manifold", function()
  local promised
  local probe = toise.define.optimizer{
    name = "probe",
    step = function(_, gradient, search)
      local direction = -gradient:times(toise.randn(#gradient, 1, 5):exp())
      promised = 1e-7 * search.inner(gradient, direction)
      return direction, 1e-7
    end,
  }
  for _, loss in ipairs(losses) do
    for _, manifold in ipairs(manifolds) do
      if loss ~= "tyler" or manifold ~= "spd_frobenius" then
        local history = fit(iris, {
          loss = loss, manifold = manifold, lambda = 0.5, optimizer = probe{ max_iterations = 1 },
        }).report.history
        -- A direction with a trace is not tangent to spd_unit, but the trace changes neither side.
        tap.near((history[2].cost - history[1].cost) / promised, 1, 1e-3)
      end
    end
  end
end)

tap.test("all three optimizers reach the same minimum, and the cost never rises", function()
  for _, loss in ipairs(losses) do
    local expected = distances(fit(wine, { loss = loss }), wine)
    for _, name in ipairs{ "gradient_descent", "conjugate_gradient", "lbfgs" } do
      local model = fit(wine, { loss = loss, optimizer = optimizer[name]{ tolerance = 1e-7 } })
      local history = model.report.history
      tap.equal({ model.report.stop, #history }, { "converged", model.report.iterations + 1 })
      tap.near(distances(model, wine), expected, 1e-5)
      for i = 2, #history do
        tap.ok(history[i].cost <= history[i - 1].cost)
      end
    end
  end
end)

tap.test("without shrinkage, an affine map of the rows changes no distance", function()
  local map = toise.randn(13, 13, 3)
  local mapped = toise.data(wine.x * map / math.abs(map:det()) ^ (1 / 13) + 50, wine:labels())
  for _, loss in ipairs(losses) do
    local options = { loss = loss, shrinkage = 0, pairs = 600 }
    tap.near(distances(fit(mapped, options), mapped), distances(fit(wine, options), wine), 1e-5)
  end
end)

tap.test("shifts and units change no distance, but for the unit of a scale-free loss", function()
  for _, loss in ipairs{ "tyler", "student" } do
    local expected = toise.matrix(distances(fit(iris, { loss = loss }), iris))
    for _, change in ipairs{ { 1, 1e8 }, { 1e-6, 0 }, { 1e6, 0 } } do
      local data = toise.data(iris.x * change[1] + change[2], iris:labels())
      local found = toise.matrix(distances(fit(data, { loss = loss }), data))
      tap.near(found / (loss == "tyler" and change[1] or 1), expected, 1e-5)
    end
  end
end)

tap.test("as lambda falls, the centre becomes the manifold's mean of the scatters", function()
  local scatters = {}
  for k = 1, 3 do
    local list, s = pairs_of(iris, 50 * k - 49, 50 * k)
    scatters[k] = s:t() * s / #list
  end
  local function mean(map)
    return (map(scatters[1]) + map(scatters[2]) + map(scatters[3])) / 3
  end
  local function center(manifold)
    local options = { loss = "gaussian", manifold = manifold, pairs = "all", shrinkage = 0 }
    options.lambda = 1e-4
    return fit(iris, options):metric():inverse()
  end
  local pooled = mean(function(a) return a end)
  local root = pooled:sqrtm()
  local white = root:inverse()
  tap.near(center("spd_frobenius"), pooled, 1e-3)
  tap.near(center("diagonal"), mean(function(a) return diagonal_of(a):logm() end):expm(), 1e-3)
  tap.near(center("spd_log_euclidean"),
    root * mean(function(a) return (white * a * white):logm() end):expm() * root, 1e-3)
end)

tap.test("the user's pairs form one class, shrunk by the number of their rows", function()
  local list, s = pairs_of(iris, 101, 120)
  local scatter, delta = s:t() * s / #list, 4 / (4 + 20)
  table.insert(list, { 101, 101 })
  local model = fit(toise.data(iris.x), { loss = "gaussian" }, { similar = list })
  tap.near(model:metric():inverse(), scatter * (1 - delta) + diagonal_of(scatter) * delta, 1e-6)
  tap.fails(function() fit(iris, {}, { similar = { { 102, 143 } } }) end, "identical")
end)

tap.test("one class under huber meets the fixed-point equation of its M-estimator", function()
  local list, s = pairs_of(iris, 51, 80)
  local metric = fit(iris, { loss = "huber", shrinkage = 0 }, { similar = list }):metric()
  local slopes = (4 / (s * metric):times(s):sum(2)):sqrt():minimum(1)
  tap.near(s:t() * s:times(slopes:expand(s:shape())) / #list, metric:inverse(), 1e-6)
end)

tap.test("pairs are counted by the rules, and identical rows are never one", function()
  local function count(data, pairs)
    return fit(data, { pairs = pairs }).report.pairs
  end
  tap.equal(count(iris, "all"), 3 * 1225 - 1)
  tap.equal(count(iris, "auto"), 3 * 500)
  tap.equal(count(iris, 100), 99)
  tap.equal(count(iris:rows{ 1, 2, 3, 3, 51, 52 }, "auto"), 5 + 1)
  tap.equal(count(toise.dataset("vehicle"), "auto"), 5 * 846)
end)

tap.test("many drawn pairs come close to all of them, with duplicates among the rows", function()
  local rows = {}
  for i = 1, 300 do
    rows[i] = i <= 150 and i or 1 + i % 3 * 50
  end
  local data = iris:rows(rows)
  tap.near(distances(fit(data, { loss = "gaussian", pairs = 600000 }), iris),
    distances(fit(data, { loss = "gaussian", pairs = "all" }), iris), 0.01)
end)

tap.test("a constant column gets a zero row, and the determinant is 1 without it", function()
  local model = fit(altered(function(row) table.insert(row, 2, 7) end), {})
  tap.equal(model:components():totable()[2], { 0, 0, 0, 0 })
  tap.near(model:metric():rows{ 1, 3, 4, 5 }:columns{ 1, 3, 4, 5 }, fit(iris, {}):metric(), 1e-9)
  tap.near(fit(iris, {}):metric():det(), 1, 1e-12)
end)

tap.test("awkward columns converge with the defaults", function()
  for _, change in ipairs{
    function(row) row[5] = row[1] end,
    function(row) row[5] = row[1] - 3 * row[2] end,
    function(row, i) row[5] = i == 9 and 1 or 0 end,
    function(row, i) row[5], row[6] = i % 2, 1 - i % 2 end,
    function(row, i) row[5] = (i - 1) // 50 end,
    function(row) row[2], row[3], row[4] = nil, nil, nil end,
  } do
    for _, loss in ipairs(losses) do
      local model = learner.rgml{ loss = loss }:fit(altered(change))
      tap.equal({ model.report.stop, model.report.warnings }, { "converged", {} })
    end
  end
  local wide = toise.data(toise.randn(6, 70, 1), { 1, 1, 1, 2, 2, 2 })
  tap.equal(learner.rgml():fit(wide).report.stop, "converged")
end)

tap.test("rows that differ only by rounding do not upset tyler", function()
  local data = altered(function(row, i) row[1] = row[1] * (i == 143 and 1 + 2 ^ -52 or 1) end)
  local model = learner.rgml{ pairs = "all", shrinkage = 0 }:fit(data)
  tap.equal(model.report.stop, "converged")
  tap.near(distances(model, iris),
    distances(fit(iris, { pairs = "all", shrinkage = 0 }), iris), 0.01)
end)

tap.test("a singular scatter without shrinkage is an error that names the option", function()
  local data = altered(function(row) row[5] = row[1] - 3 * row[2] end)
  tap.fails(function() fit(data, { shrinkage = 0 }) end, "singular", "shrinkage")
end)

tap.test("classes too small for their columns name shrinkage, if it is off", function()
  local labels = {}
  for i = 1, 100 do
    labels[i] = i % 50
  end
  local data = toise.data(toise.randn(100, 12, 1), labels)
  for _, loss in ipairs{ "gaussian", "student", "tyler" } do
    local report = learner.rgml{ shrinkage = 0, loss = loss }:fit(data).report
    tap.contains(report.warnings[#report.warnings], "shrinkage")
  end
end)

tap.test("under tyler a wild cell's pull is bounded, and under gaussian it is not", function()
  local function weight(loss, size)
    local data = altered(function(row, i) row[2] = row[2] + (i == 60 and size or 0) end)
    return fit(data, { loss = loss, pairs = "all", shrinkage = 0 }):metric():get(2, 2)
  end
  tap.near(weight("tyler", 1e5) / weight("tyler", 1e3), 1, 0.01)
  tap.ok(weight("gaussian", 1e5) / weight("gaussian", 1e3) < 0.5)
end)

tap.test("a class with no two rows that differ is left out, with a warning", function()
  local rows, labels = iris.x:totable(), iris:labels()
  rows[151], rows[152], labels[151], labels[152] = rows[1], rows[1], "twins", "twins"
  local model = fit(toise.data(rows, labels), {})
  tap.contains(model.report.warnings[1], "twins")
  tap.near(model:metric(), fit(iris, {}):metric(), 1e-9)
  tap.fails(function() fit(iris:rows{ 1, 51, 101 }, {}) end, "no class has two rows")
end)

tap.test("a misfit of parts is refused with the reason", function()
  tap.fails(function() learner.rgml{ manifold = "stiefel" } end, "positive definite", "stiefel")
  tap.fails(function() learner.rgml{ manifold = "spd_frobenius" } end, "tyler", "collapses")
  tap.fails(function() learner.rgml{ lambda = 0 } end, "lambda")
end)

tap.test("a faulty loss ends the fit with the reason", function()
  local function with(evaluate)
    return fit(wine, { loss = toise.define.loss{ name = "faulty", evaluate = evaluate }() })
  end
  tap.fails(function() with(function(t) return t * (0 / 0), 1 end) end, "faulty", "NaN")
  local report = with(function(t) return t, -1 end).report
  tap.equal(report.stop, "stalled")
  tap.contains(report.warnings[1], "gradient")
end)

tap.test("a fit that runs out of iterations says so", function()
  local report = fit(wine, { optimizer = optimizer.lbfgs{ max_iterations = 1 } }).report
  tap.contains(report.warnings[1], "max_iterations")
end)

tap.test("on wide rows, columns that a class leaves empty do not take the metric over", function()
  -- Nine rows of ten are zero in the last 60 columns, as images are in their margins. Those columns
  -- have a tenth of the others' variance, and shrinkage by delta should hold their weight to
  -- about 10 / delta times the others'.
  local rows, labels = require("support.awkward").clouds(1500, 110, 5, 1)
  for i, row in ipairs(rows) do
    for j = 51, i // 3 % 10 > 0 and 110 or 0 do
      row[j] = 0
    end
  end
  local function learn(shrinkage)
    local model = learner.rgml{ shrinkage = shrinkage }:fit(toise.data(rows, labels))
    local metric = model:metric():totable()
    return metric[110][110] / metric[10][10], model.report.iterations
  end
  local delta = 110 / (110 + 500)
  local weight, steps = learn("auto")
  tap.ok(weight > 10 and weight < 10 / delta, tostring(weight))
  -- The same shrinkage, given as a number, keeps the low floor.
  local collapsed_weight, collapsed_steps = learn(delta)
  tap.ok(collapsed_weight > 100 * weight, tostring(collapsed_weight))
  tap.ok(collapsed_steps > steps)
end)

tap.test("dissimilar pairs get a warning that they are ignored", function()
  local rows = toise.data(toise.randn(20, 2, 1))
  local model = learner.rgml():fit(rows,
    { similar = { { 1, 2 }, { 3, 4 }, { 5, 6 } }, dissimilar = { { 1, 7 } } })
  tap.contains(table.concat(model.report.warnings), "ignores `dissimilar`")
end)

tap.test("pairs of duplicates that agree in most categories find new duplicates", function()
  math.randomseed(1)
  -- Each record twice, with 12 categories of 4 levels, of which one in ten is drawn anew.
  local function duplicates(count)
    local rows = {}
    for i = 1, count do
      rows[i], rows[count + i] = {}, {}
      for _ = 1, 12 do
        local level = math.random(4)
        for _, row in ipairs{ rows[i], rows[count + i] } do
          local seen = math.random(10) == 1 and math.random(4) or level
          for j = 1, 4 do row[#row + 1] = j == seen and 1 or 0 end
        end
      end
      for _, row in ipairs{ rows[i], rows[count + i] } do row[#row + 1] = math.random() end
    end
    return rows
  end
  local similar, ids, new = {}, {}, duplicates(150)
  for i = 1, 150 do similar[i], ids[i] = { i, 150 + i }, i end
  local model = learner.rgml():fit(toise.data(duplicates(150)), { similar = similar })
  local firsts = toise.data(table.move(new, 1, 150, 1, {}), ids)
  local seconds = toise.data(table.move(new, 151, 300, 1, {}), ids)
  tap.ok(learner.knn{ k = 1 }:fit(model:transform(firsts)):score(model:transform(seconds)) > 0.9)
end)

tap.test("rounding in the cost of one-hot columns is not blamed on the gradient", function()
  for seed = 1, 6 do
    math.randomseed(seed)
    local rows, labels = {}, {}
    for i = 1, 1000 do
      local row = toise.zeros(1, 15)
      for column = 0, 2 do
        row:set(1, 5 * column + i % 3 + math.random(3), 1)
      end
      rows[i], labels[i] = row:totable()[1], tostring(i % 3)
    end
    local report = learner.rgml():fit(toise.data(rows, labels)).report
    tap.equal(report.warnings, {})
    tap.ok(report.history[#report.history].gradient < 1e-3)
  end
end)

tap.test("a tight memory limit shortens the optimizer's memory, and then refuses", function()
  local labels = {}
  for i = 1, 400 do
    labels[i] = i % 40
  end
  local data = toise.data(toise.randn(400, 60, 1), labels)
  local rgml = learner.rgml{ optimizer = optimizer.lbfgs{ memory = 100 } }
  collectgarbage()
  local _ <close> = runtime.limit{ memory = "24M" }
  tap.equal(rgml:fit(data).report.stop, "converged")
  toise.configure{ memory = "8M" }
  tap.fails(function() rgml:fit(data) end, "40 classes of 60 features", "MB", "pca")
end)

tap.done()
