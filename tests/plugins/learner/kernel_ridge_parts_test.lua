-- kernel_ridge with other parts than its own.
local awkward = require "support.awkward"
local models = require "support.models"
local outcomes = require "support.outcomes"
local tap = require "support.tap"
local toise = require "toise"

local learner, map, targets, wave = toise.learner, awkward.map, outcomes.targets, outcomes.wave

local train, test = targets(90, 4, 1, wave), targets(200, 4, 2, wave)

-- Three rings about the origin, which no class's mean tells apart.
local function rings(count, seed)
  local rows, labels = toise.randn(count, 2, seed):totable(), {}
  for i, row in ipairs(rows) do
    labels[i] = i % 3
    local factor = (1 + labels[i]) / math.sqrt(row[1] ^ 2 + row[2] ^ 2)
    row[1], row[2] = factor * row[1], factor * row[2]
  end
  return toise.data(rows, labels)
end

local function kernel_of(tile)
  return toise.define.kernel{ name = "mine", tile = tile }()
end

tap.test("a kernel that has only `tile` learns what its tuned twin does, at any size", function()
  local tuned = learner.kernel_ridge():fit(train):predict(test)
  for _, size in ipairs{ 1, 1e-4, 1e4 } do
    local twin = kernel_of(function(a, b)
      local d = a:distance2(b):sqrt()
      return size * (1 + d):times((-d):exp())
    end)
    tap.near(learner.kernel_ridge{ kernel = twin }:fit(train):predict(test), tuned, 0.02)
  end
end)

tap.test("with a polynomial kernel, predictions follow the formula of ridge regression", function()
  local model = learner.kernel_ridge{ kernel = "polynomial" }:fit(train)
  local z, y = model:transform(train).x, toise.matrix{ train:targets() }:t()
  local ridged = (z * z:t() + 1) ^ 2 + model.report.ridge * toise.eye(90)
  local expected = (model:transform(test).x * z:t() + 1) ^ 2 * ridged:solve(y - y:mean()) + y:mean()
  tap.near(model:predict(test), expected:t():totable()[1], 1e-3)
end)

tap.test("a kernel's width changes nothing, and a saved model keeps its options", function()
  local usual = learner.kernel_ridge():fit(train):predict(test)
  for _, sigma in ipairs{ 1e-9, 64, 1e9 } do
    local model = learner.kernel_ridge{ kernel = toise.kernel.matern{ sigma = sigma } }:fit(train)
    tap.near(model:predict(test), usual, 0.02)
    tap.equal(models.reloaded(model):predict(test), model:predict(test))
  end
end)

tap.test("a kernel in Lua serves several blocks and threads", function()
  local mine = kernel_of(function(a, b) return (1 + a:distance2(b)) ^ -1 end)
  local model = learner.kernel_ridge{ kernel = mine, map = "scalar", block = 64, batch = 64 }
    :fit(targets(300, 2, 1, wave))
  tap.ok(model:score(targets(3000, 2, 2, wave)) > 0.9)
end)

for name, options in pairs{
  ["a network"] = { map = toise.map.network{ hidden = { 16 } } },
  ["a linear map"] = { map = "linear" },
  ["L-BFGS"] = { optimizer = "lbfgs" },
  ["another Adam"] = { optimizer = toise.optimizer.adam{ rate = 0.05 }, batch = 48 },
} do
  tap.test(name .. " learns a model of its own, which can be saved", function()
    local model = learner.kernel_ridge(options):fit(train)
    tap.ok(model:score(test) > 0.7, model:score(test))
    tap.ok(model:score(test) ~= learner.kernel_ridge():fit(train):score(test))
    tap.equal(models.reloaded(model):predict(test), model:predict(test))
    tap.equal(model.report.warnings, {})
  end)
end

local on_a_line = toise.define.generator{
  name = "on_a_line",
  points = function(data) return 1e30 * toise.matrix{ data:label_numbers() }:t() end,
}
local own_place = toise.define.generator{
  name = "own_place",
  points = function(data) return data.x end,
}

for _, generator in ipairs{ on_a_line(), own_place(), toise.generator.transport() } do
  tap.test("classes are decoded from the points of " .. generator.name, function()
    local known, unknown = rings(240, 1), rings(300, 2)
    local model = learner.kernel_ridge{ generator = generator }:fit(known)
    local shares = model:probabilities(unknown)
    tap.ok(model:score(unknown) > 0.9, model:score(unknown))
    tap.ok((shares - learner.kernel_ridge():fit(known):probabilities(unknown)):norm() > 1e-3)
    tap.equal(models.reloaded(model):probabilities(unknown):totable(), shares:totable())
  end)
end

tap.test("a generator that is equivalent to unit vectors learns the same map", function()
  local known, unknown = toise.dataset("wine"):split{ train = 0.7, seed = 1 }
  local usual = learner.kernel_ridge():fit(known)
  local function change(model)
    local z = usual:transform(unknown).x
    return (model:transform(unknown).x - z):norm() / z:norm()
  end
  local code = toise.matrix{ { 1, -1, 1 }, { -1, 1, 1 }, { -1, -1, -1 } }
  for _, points in ipairs{
    function(data) return 7 * data:indicators() - 2 end,
    function(data) return data:indicators() * code end,
  } do
    local generator = toise.define.generator{ name = "equivalent", points = points }()
    local model = learner.kernel_ridge{ generator = generator }:fit(known)
    tap.near(change(model), 0, 1e-3) -- The rounding of floats, over 60 steps.
    tap.equal(model:predict(unknown), usual:predict(unknown))
  end
  tap.ok(change(learner.kernel_ridge{ generator = on_a_line() }:fit(known)) > 1e-2)
end)

tap.test("a robust loss withstands a tenth of wrong targets", function()
  local spoiled = targets(200, 2, 1, function(row, i)
    return wave(row) + (i % 10 == 0 and 8 or 0)
  end)
  local function score(loss)
    return learner.kernel_ridge{ loss = loss }:fit(spoiled):score(targets(300, 2, 2, wave))
  end
  tap.ok(score("gaussian") < 0.6 and score("student") > 0.85, score("student"))
end)

tap.test("a robust loss does not take the borders of clean classes for outliers", function()
  local known, unknown = toise.dataset("wine"):split{ train = 0.5, seed = 1 }
  tap.ok(learner.kernel_ridge{ loss = "student" }:fit(known):score(unknown) > 0.93)
end)

for name, options in pairs{
  ["a robust loss"] = { loss = toise.loss.student{ dof = 0.1 }, map = "scalar" },
  ["a row's own point"] = { generator = own_place(), map = "scalar" },
  ["a network"] = { map = toise.map.network{ hidden = { 16 } }, batch = 96 },
} do
  tap.test("left-out predictions of noise are not flattered by " .. name, function()
    local rows = toise.randn(400, 5, 1):totable()
    local data = toise.data(rows, map(rows, function(_, i) return i % 2 end))
    options.left_out = true
    local right = 0
    for i, shares in ipairs(learner.kernel_ridge(options):fit(data).report.left_out:totable()) do
      right = right + (shares[2 - i % 2] > 0.5 and 1 or 0)
    end
    -- Chance gives 200, with a deviation of 10.
    tap.ok(right < 230, right .. " of 400 are right")
  end)
end

tap.test("the codes of a number are one axis, through any pipeline that keeps them", function()
  local expand, scale = learner.expand(), learner.scale()
  local function width(pipeline)
    return select(2, pipeline:fit(train):transform(train).x:shape())
  end
  tap.ok(width(expand) > 4)
  tap.equal(width(learner.kernel_ridge{ codes = learner.pipeline{ scale, expand, scale } }), 4)
  tap.equal(width(learner.pipeline{ expand, learner.kernel_ridge{ codes = "identity" } }), 4)
  local mixed = learner.pipeline{ expand, learner.pca{ dims = 6 } }
  tap.equal(width(learner.kernel_ridge{ codes = mixed }), 6)
end)

tap.test("a part that cannot serve is refused by name", function()
  local distance = kernel_of(function(a, b) return 1 + a:distance2(b) ^ 3 end)
  local falling = toise.define.loss{ name = "falling", value = function(t) return -t end }
  tap.fails(function() learner.kernel_ridge{ kernel = distance }:fit(train) end, "mine",
    "positive semidefinite")
  tap.fails(function() learner.kernel_ridge{ loss = falling() }:fit(train) end, "falling")
  tap.fails(function() learner.kernel_ridge{ loss = "tyler" } end, "tyler", "scale-invariant")
  tap.fails(function() learner.kernel_ridge{ generator = "transport" }:fit(train) end, "transport",
    "labels")
  tap.fails(function() learner.kernel_ridge{ kernel = toise.loss.huber() } end, "kernel")
end)

tap.test("the learner leave_one_out works under L-BFGS, with any kernel", function()
  local model = learner.leave_one_out{ optimizer = "lbfgs", kernel = "rbf" }:fit(train)
  local shares = model:importances()
  tap.ok(shares.x1 + shares.x2 > 0.8)
  tap.equal(model.report.warnings, {})
end)

tap.test("on wide rows, a linear kernel does not read an outcome back from the others", function()
  local rows = toise.randn(60, 90, 1)
  local noise = toise.data(rows, nil, nil, { targets = toise.randn(60, 1, 2) })
  for _, block in ipairs{ 60, 30 } do
    local ridge = learner.kernel_ridge{ kernel = "linear", map = "scalar", codes = "scale",
      block = block, landmarks = 25 }
    tap.ok(learner.blend{ ridge }:fit(noise).report.score < 0.2)
  end
end)

tap.test("with a linear kernel, the residuals of the training rows sum to zero", function()
  local rows, wanted = (toise.randn(40, 3, 1) + 2):totable(), toise.ones(40, 1)
  for i, row in ipairs(rows) do
    wanted:set(i, 1, 5 + row[1] + row[2] * row[3])
  end
  local model = learner.kernel_ridge{ kernel = "linear", map = "scalar", codes = "normalize" }
    :fit(toise.data(rows, nil, nil, { targets = wanted }))
  tap.near(toise.matrix{ model:predict(rows) }:sum(), wanted:sum(), 1e-3)
end)

tap.done()
