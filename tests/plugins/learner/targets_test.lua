-- knn and rml on numbers.
local awkward = require "support.awkward"
local regression = require "support.regression"
local tap = require "support.tap"
local toise = require "toise"

local learner, kernel, map = toise.learner, toise.kernel, awkward.map
local centered, rbf, ridge = regression.centered, regression.rbf, regression.ridge

local function column(list)
  return toise.matrix{ list }:t()
end

local function with_targets(x, targets)
  return toise.data(x, nil, nil, { targets = targets })
end

-- A smooth function of the first two columns, far from zero.
local function surface(rows, columns, seed)
  local x = toise.randn(rows, columns, seed)
  return with_targets(x, map(x:totable(), function(row)
    return 1e4 + 3 * row[1] + math.sin(2 * row[2])
  end))
end

tap.test("knn gives the mean of the nearest targets, in which tied rows share a place", function()
  local data = with_targets(column{ 1, 2, 2, -2, 9 }, { 10, 1, 2, 6, 100 })
  tap.near(learner.knn{ k = 2 }:fit(data):predict{ { 0 } }, { (10 + 9 / 3) / 2 }, 1e-15)
  local weighted = learner.knn{ k = 4, weights = "distance" }:fit(data)
  tap.near(weighted:predict{ { 0 }, { 2 } }, { (10 + 9 / 2) / 2.5, 1.5 }, 1e-15)
end)

tap.test("linear rml is ridge regression with an intercept, in both forms", function()
  for form, data in pairs{ primal = surface(200, 5, 1), dual = surface(12, 30, 1) } do
    local model = learner.rml{ lambda = 0.7 }:fit(data)
    local x, y = centered(data.x), column(data:targets())
    local slopes = ridge(x:t() * x, 0.7, x:t() * centered(y))
    tap.equal(model.report.form, form)
    tap.near(column(model:predict(data)), x * slopes + y:mean(), 1e-12)
    local l, b = model:components()
    tap.near(data.x * l + b:sum(), x * slopes + y:mean(), 1e-12)
  end
end)

tap.test("kernel rml is kernel ridge regression about the targets' mean", function()
  local data, queries = surface(150, 3, 1), toise.randn(20, 3, 2)
  local y, width = column(data:targets()), kernel.rbf{ sigma = 2 }
  local exact = learner.rml{ lambda = 0.1, kernel = width }:fit(data)
  local dual = ridge(rbf(data.x, data.x, 2), 0.1, centered(y))
  tap.near(column(exact:predict(queries)), rbf(queries, data.x, 2) * dual + y:mean(), 1e-12)

  local rows = regression.range(1, 150, 10)
  local marks = data.x:rows(rows)
  local k = rbf(data.x, marks, 2)
  local coefficients = (k:t() * k + 0.1 * rbf(marks, marks, 2)):solve(k:t() * centered(y))
  local approximate = learner.rml{ lambda = 0.1, kernel = width, landmarks = rows }:fit(data)
  tap.near(column(approximate:predict(data)), k * coefficients + y:mean(), 1e-10)
end)

local FORMS = {
  learner.knn(),
  learner.rml(),
  learner.pipeline{ "rml", "knn" },
  learner.rml{ kernel = "rbf" },
  learner.rml{ kernel = "rbf", landmarks = 60 },
  learner.rml{ kernel = "rbf", loss = "huber" },
}

tap.test("every form learns with its defaults, and predicts the same from its file", function()
  local train, test = surface(300, 2, 1), surface(100, 2, 2)
  for _, part in ipairs(FORMS) do
    local model = part:fit(train)
    tap.ok(model:score(test) > 0.9, tostring(part))
    model:save(tap.file("model.npz"))
    tap.equal(toise.load_model(tap.file("model.npz")):predict(test), model:predict(test))
  end
end)

tap.test("a constant target is predicted exactly", function()
  local x = toise.randn(80, 3, 1)
  local data = with_targets(x, map(x:totable(), function() return 0.1 end))
  for _, part in ipairs(FORMS) do
    tap.near(part:fit(data):predict{ { 0, 1, 2 } }, { 0.1 }, 1e-16)
  end
end)

tap.test("a robust loss sees past wild targets", function()
  local clean = surface(300, 2, 1)
  local wild = with_targets(clean.x, map(clean:targets(), function(target, i)
    return i % 50 == 0 and target + 1e9 or target
  end))
  tap.ok(learner.rml():fit(wild):score(clean) < 0)
  tap.ok(learner.rml{ loss = "student" }:fit(wild):score(clean) > 0.9)
end)

tap.test("batches and merges of targets equal one fit", function()
  local data = surface(300, 3, 1)
  local first, second = data:rows(regression.range(1, 100)), data:rows(regression.range(101, 300))
  local marks = { kernel = kernel.rbf{ sigma = 2 }, landmarks = regression.range(1, 20) }
  for _, rml in ipairs{ learner.rml(), learner.rml(marks) } do
    local online = rml:online()
    online:update(first)
    local other = online:fork()
    tap.fails(function() other:model() end, "no rows")
    other:update(second)
    online:merge(other)
    tap.near(online:model():predict(data), rml:fit(data):predict(data), 1e-9)
  end
end)

tap.test("what rml cannot do with targets is refused", function()
  local numbers, classes = surface(30, 3, 1), regression.clouds(30, 3, 2)
  tap.fails(function() learner.rml{ generator = "transport" }:fit(numbers) end, "transport")
  tap.fails(function() learner.rml():fit(with_targets(column{ 1, 2 }, { 0, 1e200 })) end, "targets")
  for _, order in ipairs{ { numbers, classes }, { classes, numbers } } do
    local online = learner.rml():online()
    online:update(order[1])
    tap.fails(function() online:update(order[2]) end, "labels", "targets")
  end
end)

tap.done()
