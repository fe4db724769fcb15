local runtime = require "support.runtime"
local tap = require "support.tap"
local regression = require "support.regression"
local toise = require "toise"

local learner, kernel = toise.learner, toise.kernel
local clouds, centered, rbf, ridge =
  regression.clouds, regression.centered, regression.rbf, regression.ridge

local function linear_solution(x, v, lambda)
  return ridge(centered(x):t() * centered(x), lambda, centered(x):t() * centered(v))
end

-- The lambda of the trace times 1e-14 ... 1 with the least score.
local function best_lambda(gram, score)
  local best, least = nil, math.huge
  for exponent = -14, 0 do
    local lambda = gram:trace() * 10.0 ^ exponent
    if score(lambda) < least then
      best, least = lambda, score(lambda)
    end
  end
  return best
end

local function cross_validation(features, v, freedom)
  local gram = features:t() * features
  return best_lambda(gram, function(lambda)
    local hat = features * ridge(gram, lambda, features:t())
    return ((hat * v - v):norm() / (freedom - hat:trace())) ^ 2
  end)
end

local function neighbors(model, data)
  return (model:neighbors(data, 3)):totable()
end

tap.test("the primal and dual forms solve the centred ridge regression", function()
  for form, data in pairs{ primal = clouds(700, 40, 3), dual = clouds(20, 300, 3) } do
    local model = learner.rml{ lambda = 0.7 }:fit(data)
    tap.equal(model.report.form, form)
    tap.near(model:components(), linear_solution(data.x, data:indicators(), 0.7), 1e-10)
  end
end)

tap.test("the kernel form embeds new rows as k(x) (K + lambda I)^-1 V", function()
  local data, queries = clouds(600, 5, 3), toise.randn(140, 5, 2)
  local model = learner.rml{ lambda = 0.1, kernel = kernel.rbf{ sigma = 2 } }:fit(data)
  local dual = ridge(rbf(data.x, data.x, 2), 0.1, data:indicators())
  tap.near(model:transform(queries), rbf(queries, data.x, 2) * dual, 1e-9)
end)

tap.test("a kernel of many rows descends to the lambda with the least left-out error", function()
  local data = clouds(2050, 30, 3)
  local x = data.x:times(toise.matrix{ regression.range(0, 29) }:map(function(j)
    return 0.8 ^ j
  end):expand(#data, 30))
  local v = data:indicators()
  local expected = best_lambda(x:t() * x, function(lambda)
    local inverse = ridge(x:t() * x, lambda, x:t())
    local kept = x:times(inverse:t()):sum(2):map(function(leverage) return 1 / (1 - leverage) end)
    return (x * (inverse * v) - v):times(kept:expand(v:shape())):norm()
  end)
  local model = learner.rml{ kernel = "linear" }:fit(toise.data(x, data:labels()))
  tap.near(model.report.lambda / expected, 1, 1e-9)
  tap.near(model:transform(x), x * ridge(x:t() * x, expected, x:t() * v), 1e-7)
end)

tap.test("a large Nystroem fit in single precision is within a thousandth of the exact", function()
  local data, queries = clouds(20000, 50, 3), toise.randn(200, 50, 2)
  local rml = learner.rml{ lambda = 0.01, kernel = "rbf", landmarks = 1350 }
  -- An online fit keeps to double precision.
  local online = rml:online()
  online:update(data)
  local exact = online:model():transform(queries)
  local error = (rml:fit(data):transform(queries) - exact):norm() / exact:norm()
  tap.ok(error < 1e-3, tostring(error))
  tap.ok(error > 1e-9 or require("toise.core").limits().isa == "reference", "no precision is lost")
  -- The squares of these rows would vanish in single precision.
  local tiny = rml:fit(toise.data(data.x * 1e-25, data:labels())):transform(queries * 1e-25)
  tap.ok((tiny - exact):norm() / exact:norm() < 1e-3)
end)

tap.test("the Nystroem form solves its normal equations", function()
  local data, rows = clouds(900, 6, 3), regression.range(1, 900, 23)
  local model = learner.rml{ lambda = 0.1, kernel = kernel.rbf{ sigma = 2 }, landmarks = rows }
    :fit(data)
  local marks = data.x:rows(rows)
  local k = rbf(data.x, marks, 2)
  local coefficients = (k:t() * k + 0.1 * rbf(marks, marks, 2)):solve(k:t() * data:indicators())
  tap.near(model:transform(data.x), k * coefficients, 1e-8)
end)

tap.test("a Nystroem fit large enough to whiten its sums equals an online fit", function()
  local data, rows = clouds(14000, 40, 3), regression.range(1, 950)
  local options = { lambda = 0.1, kernel = kernel.rbf{ sigma = 8 }, landmarks = rows }
  local first, rest = data:rows(regression.range(1, 7000)), data:rows(regression.range(7001, 14000))
  local online = learner.rml(options):online()
  online:update(first)
  online:update(rest)
  local queries = data.x:rows(regression.range(1, 14000, 140))
  tap.near(learner.rml(options):fit(data):transform(queries), online:model():transform(queries),
    1e-8)
end)

tap.test("with every row a landmark, some twice, Nystroem is the exact kernel", function()
  local data = toise.dataset("iris")
  local rows = regression.range(1, 150)
  table.move(rows, 1, 10, 151)
  tap.near(learner.rml{ lambda = 0.01, kernel = "rbf", landmarks = rows }:fit(data)
    :transform(data.x),
    learner.rml{ lambda = 0.01, kernel = "rbf" }:fit(data):transform(data.x), 1e-6)
end)

tap.test("landmarks may be a share or a count, and the seed draws them", function()
  local data = clouds(200, 4, 2)
  local function landmarks(option, seed)
    local model = learner.rml{ kernel = "rbf", landmarks = option }:fit(data, { seed = seed })
    return model:tree().stages[1].state.landmarks, model.report.warnings
  end
  tap.equal(landmarks(0.1, 1):shape(), 20)
  tap.ok(landmarks(0.1, 1) == landmarks(20, 1))
  tap.ok(landmarks(20, 1) ~= landmarks(20, 2))
  local all, warnings = landmarks(500, 1)
  tap.equal(all:shape(), 200)
  tap.contains(warnings[1], "500", "200")
end)

tap.test("an automatic lambda is the best by generalised cross-validation", function()
  for _, data in ipairs{ clouds(60, 25, 3), clouds(45, 30, 2, 5), toise.dataset("wine") } do
    local expected = cross_validation(centered(data.x), centered(data:indicators()), #data - 1)
    tap.near(learner.rml():fit(data).report.lambda / expected, 1, 1e-9)
  end
  local data, rows = clouds(90, 3, 3), regression.range(1, 30)
  local marks = data.x:rows(rows)
  local features = rbf(data.x, marks, 1) * rbf(marks, marks, 1):powm(-0.5)
  local model = learner.rml{ kernel = kernel.rbf{ sigma = 1 }, landmarks = rows }:fit(data)
  tap.near(model.report.lambda / cross_validation(features, data:indicators(), 90), 1, 1e-6)
end)

tap.test("on wide rows, an automatic lambda does not fit labels that are noise", function()
  local data = toise.data(toise.randn(30, 45, 3), clouds(30, 1, 2):labels())
  local trace = centered(data.x):norm() ^ 2
  tap.ok(learner.rml():fit(data).report.lambda > 1e-3 * trace)
end)

tap.test("an exact kernel's automatic lambda has the least leave-one-out error", function()
  local data = clouds(30, 2, 3)
  local gram, v = rbf(data.x, data.x, 1), data:indicators()
  local expected = best_lambda(gram, function(lambda)
    local error = 0
    for i = 1, 30 do
      local others = regression.range(1, 30)
      table.remove(others, i)
      local dual = ridge(gram:rows(others):columns(others), lambda, v:rows(others))
      error = error + (gram:rows{ i }:columns(others) * dual - v:rows{ i }):norm() ^ 2
    end
    return error
  end)
  local model = learner.rml{ kernel = kernel.rbf{ sigma = 1 } }:fit(data)
  tap.near(model.report.lambda / expected, 1, 1e-9)
end)

-- The weights of Student's loss with 3 degrees of freedom, for these residuals.
local function student_weights(residuals, plain_residuals)
  local rows, width = residuals:shape()
  local sorted = plain_residuals:times(plain_residuals):sum(2):t():totable()[1]
  table.sort(sorted)
  local tau = (sorted[(rows + 1) // 2] + sorted[rows // 2 + 1]) / 2 / width
  return (3 + width) / (3 + residuals:times(residuals):sum(2) / tau)
end

tap.test("another loss reaches a stationary point of its cost, in the linear forms", function()
  for _, data in ipairs{ clouds(120, 4, 3), clouds(24, 30, 3) } do
    local x, v = data.x, data:indicators()
    local model = learner.rml{ loss = "student", lambda = 20 }:fit(data)
    local components = model:components()
    local residuals = model:transform(x) - v
    -- The intercept is not in the model: it is what makes the weighted residuals sum to zero.
    local plain, weights = centered(x * linear_solution(x, v, 20) - v), toise.ones(#data, 1)
    for _ = 1, 200 do
      residuals = residuals - (weights:t() * residuals / weights:sum()):expand(v:shape())
      weights = student_weights(residuals, plain)
    end
    tap.near(x:t() * residuals:times(weights:expand(v:shape())), -20 * components, 1e-4)
    tap.equal(model.report.stop, "converged")
    tap.equal(#model.report.history, model.report.iterations + 1)
    for i = 2, #model.report.history do
      tap.ok(model.report.history[i].cost <= model.report.history[i - 1].cost)
    end
  end
end)

tap.test("another loss reaches a stationary point of its cost, in the kernel forms", function()
  local data = clouds(60, 3, 3)
  local gram, v = rbf(data.x, data.x, 2), data:indicators()
  for _, landmarks in ipairs{ false, 60 } do
    local residuals = learner.rml{
      loss = "student", lambda = 1, kernel = kernel.rbf{ sigma = 2 }, landmarks = landmarks or nil,
    }:fit(data):transform(data.x) - v
    local weights = student_weights(residuals, gram * ridge(gram, 1, v) - v)
    tap.near(-gram * residuals:times(weights:expand(60, 3)), residuals + v, 1e-4)
  end
end)

tap.test("a perfect plain fit is kept under another loss", function()
  local data = toise.data({ { 0 }, { 0 }, { 1 }, { 1 } }, { "a", "a", "b", "b" })
  local model = learner.rml{ loss = "huber", lambda = 1e-12 }:fit(data)
  tap.near(model:components(), { { -1, 1 } }, 1e-9)
  tap.equal(model.report.iterations, 0)
end)

tap.test("a faulty loss ends the fit with the reason", function()
  local function fit(evaluate)
    local loss = toise.define.loss{ name = "faulty", evaluate = evaluate }
    return learner.rml{ loss = loss() }:fit(clouds(50, 3, 2))
  end
  tap.fails(function() fit(function(t) return t * (0 / 0), t end) end, "faulty")
  tap.fails(function() fit(function(t) return t, -1 + 0 * t end) end, "faulty", "sign")
  local report = fit(function(t) return t, 1 / (0.01 + t) end).report
  tap.equal(report.stop, "stalled")
  tap.contains(report.warnings[1], "faulty")
end)

tap.test("Theorem 2: the pairwise cost is at most RML's, at any L", function()
  for seed = 1, 40 do
    local rows, columns, classes = 5 + seed, 1 + seed % 6, 2 + seed % 4
    local data = clouds(rows, columns, classes, seed)
    local v = toise.generator.classes():points(data)
    local signs = 2 * v * v:t() - 1
    local fitted = learner.rml{ lambda = 0.1 * seed }:fit(data):components()
    for _, l in ipairs{ fitted, toise.randn(columns, classes, seed) * 2.0 ^ (seed % 7 - 4) } do
      local z = centered(data.x) * l
      -- The matrix holds each pair i < j twice.
      local pairwise = signs:times(z:distance2(z)):sum() / 2 / (2 * (rows - 1))
      tap.ok(pairwise <= (z - centered(v)):norm() ^ 2)
    end
  end
end)

tap.test("shifts and units change no neighbour", function()
  for _, data in ipairs{ clouds(150, 6, 4), clouds(30, 50, 4) } do
    local queries = toise.randn(20, select(2, data.x:shape()), 7)
    for _, options in ipairs{ {}, { kernel = "rbf" }, { generator = "transport" } } do
      local pipeline = learner.pipeline{ learner.rml(options), learner.knn() }
      local expected = neighbors(pipeline:fit(data), queries)
      for _, change in ipairs{ { 1, 1e8 }, { 1e-6, 0 }, { 1e6, 0 } } do
        local moved = toise.data(data.x * change[1] + change[2], data:labels())
        tap.equal(neighbors(pipeline:fit(moved), queries * change[1] + change[2]), expected)
      end
    end
  end
end)

tap.test("degenerate columns and classes give a finite model in every form", function()
  local x = clouds(40, 2, 2).x
  local labels = clouds(40, 2, 2):labels()
  labels[40] = "alone"
  local sets = {
    x:beside(x):beside(toise.ones(40, 1)):beside(x:sum(2)), x:columns{ 1 }, toise.ones(40, 3),
    toise.eye(40):beside(toise.eye(40)), x:rows(regression.range(1, 20)):above(toise.zeros(20, 2)),
  }
  for _, rows in ipairs(sets) do
    for _, options in ipairs{
      {}, { loss = "student" }, { kernel = "rbf" }, { kernel = "linear", landmarks = 0.5 },
      { kernel = "polynomial" }, { generator = "transport", loss = "huber" },
    } do
      local size = learner.rml(options):fit(toise.data(rows, labels)):transform(rows):norm()
      tap.ok(size < 1e3)
    end
  end
end)

tap.test("a lambda that rounding outweighs gives a warning, and none at all an error", function()
  local data = clouds(40, 2, 2)
  local model = learner.rml{ kernel = "linear", lambda = 1e-300 }:fit(data)
  tap.contains(model.report.warnings[1], "lambda", "rounding")
  tap.fails(function()
    learner.rml{ lambda = 0 }:fit(toise.data(data.x:beside(toise.ones(40, 1)), data:labels()))
  end, "raise lambda")
end)

tap.test("options that do not fit are refused with the way out", function()
  tap.fails(function() learner.rml{ loss = "tyler" } end, "tyler", "scale-invariant", "student")
  tap.fails(function() learner.rml{ landmarks = 10 } end, "landmarks", "kernel")
  tap.fails(function() learner.rml{ lambda = -1 } end, "lambda")
  for _, landmarks in ipairs{ 2.5, 0, {}, { 1, 0 }, { "a" } } do
    tap.fails(function() learner.rml{ kernel = "rbf", landmarks = landmarks } end, "landmarks")
  end
  tap.fails(function() learner.rml{ kernel = "rbf", landmarks = { 11 } }:fit(clouds(10, 2, 2)) end,
    "row 11", "10 rows")
end)

tap.test("a kernel model saves and loads bit for bit", function()
  local data = clouds(50, 3, 3)
  local model = learner.rml{ kernel = "laplacian", generator = "transport" }:fit(data)
  model:save(tap.file("model.npz"))
  tap.ok(toise.load_model(tap.file("model.npz")):transform(data.x) == model:transform(data.x))
end)

tap.test("an exact kernel past the memory limit is refused, and landmarks fit", function()
  local data = clouds(200000, 2, 2)
  local _ <close> = runtime.limit{ memory = "64M" }
  tap.fails(function() learner.rml{ kernel = "rbf", generator = "transport" }:fit(data) end,
    "GB", "landmarks")
  tap.fails(function() learner.rml{ kernel = "rbf", landmarks = 0.5 }:fit(data) end,
    "GB", "fewer landmarks")
  tap.equal(learner.rml{ kernel = "rbf", landmarks = 60 }:fit(data).report.form, "nystroem")
end)

tap.test("dims keeps the leading axes of the fitted points, in every form", function()
  local width = kernel.rbf{ sigma = 3 }
  for _, case in ipairs{
    { clouds(200, 9, 6), {} },
    { clouds(18, 40, 6), {} },
    { clouds(200, 4, 12), {} },
    { clouds(90, 5, 6), { kernel = width } },
    { clouds(90, 5, 6), { kernel = width, landmarks = regression.range(1, 30) } },
  } do
    local data, options = case[1], case[2]
    options.lambda = 0.5
    local whole = learner.rml(options):fit(data):transform(data.x)
    local moments = whole:t() * data:indicators()
    local _, axes = ((moments + moments:t()) / -2):eigh()
    local expected = whole * axes:t():rows{ 1, 2 }:t()
    options.dims = 2
    tap.near(learner.rml(options):fit(data):transform(data.x):distance2(), expected:distance2(),
      1e-8)
  end
end)

tap.test("very many classes get a warning that names dims, which keeps the distances", function()
  local data = clouds(1200, 6, 600)
  local whole, narrow = learner.rml():fit(data), learner.rml{ dims = 6 }:fit(data)
  tap.contains(whole.report.warnings[1], "600 columns", "dims = 6")
  tap.equal({ #narrow.report.warnings, narrow:components():shape() }, { 0, 6, 6 })
  tap.near(narrow:metric(), whole:metric(), 1e-12)
end)

tap.test("on wide centred noise, a linear kernel does not choose to interpolate", function()
  local x = toise.randn(40, 60, 1)
  local noise = toise.data(x - x:mean(1), nil, nil, { targets = toise.randn(40, 1, 2) })
  -- The kernel matrix's eigenvalues are above 1, but for the one that centring makes 0.
  tap.ok(toise.learner.rml{ kernel = "linear" }:fit(noise).report.lambda > 1)
end)

tap.done()
