-- The bundled maps, maps written in Lua, and the objectives proxy and virtual_points.
local each_instruction_set = require "support.instruction_sets"
local tap = require "support.tap"
local toise = require "toise"

local learner, map, objective = toise.learner, toise.map, toise.objective
local adam = toise.optimizer.adam

-- The class is the sign of x1 x2, which no linear map brings together. Six columns are noise.
local function checkerboard(count, seed)
  local x, labels = toise.randn(count, 8, seed), {}
  for i = 1, count do
    labels[i] = x:get(i, 1) * x:get(i, 2) > 0 and "same" or "other"
  end
  return toise.data(x, labels)
end

local wine = learner.scale():fit(toise.dataset("wine")):transform(toise.dataset("wine"))

local function distance(a, b)
  return (a - b):norm() / b:norm()
end

local bent = toise.define.map{
  name = "bent",
  start = function(inputs, dims) return { w = toise.randn(inputs, dims, 1) } end,
  value = function(parameters, x) return (x * parameters.w):tanh() end,
}

for name, make in pairs(map) do
  tap.test(("map.%s obeys the laws of a map"):format(name), function()
    tap.equal({ toise.check(make()) }, { true })
  end)
end

tap.test("a smooth network with scales obeys them too, on every instruction set", function()
  each_instruction_set(function()
    tap.equal({ toise.check(map.network{ hidden = { 20, 9 }, smooth = true, scales = true }) },
      { true })
  end)
end)

tap.test("dropout changes a network's training, and leaves its model free of chance", function()
  local train, test = checkerboard(1500, 1), checkerboard(500, 2)
  for _, smooth in ipairs{ false, true } do
    local function fit(dropout)
      return learner.minimize{
        objective = "proxy", optimizer = adam{ batch = 128, max_iterations = 400 },
        map = map.network{ hidden = { 64 }, smooth = smooth, dropout = dropout },
      }:fit(train, { classifier = "centroid" })
    end
    local model = fit(0.3)
    tap.ok(model:score(test) > 0.85)
    tap.ok(distance(model:transform(test.x), fit(0):transform(test.x)) > 0.01)
    tap.equal(distance(model:transform(test.x), model:transform(test.x)), 0)
  end
end)

tap.test("a network finds what no linear map can, under each kind of learner", function()
  local train, test = checkerboard(1500, 1), checkerboard(500, 2)
  local network, steps = map.network{ hidden = { 32 } }, adam{ batch = 128, max_iterations = 400 }
  local function score(part)
    return part:fit(train, { classifier = "centroid" }):score(test)
  end
  tap.ok(score(learner.minimize{ objective = "proxy" }) < 0.65)
  for _, part in ipairs{
    learner.minimize{ objective = "proxy", map = network, optimizer = steps },
    learner.minimize{ objective = "virtual_points", map = network, optimizer = steps },
    learner.minimize{ objective = "proxy", map = network },
    learner.contrastive{ map = network, optimizer = steps, uniform = 1 },
    learner.mcml{ map = network, optimizer = steps },
  } do
    tap.ok(score(part) > 0.85, tostring(part))
  end
end)

tap.test("scalar keeps the shape, and diagonal weighs the columns that matter", function()
  local data = checkerboard(400, 3)
  local scalar = learner.nca{ map = "scalar" }:fit(data):components()
  tap.ok(distance(scalar, scalar:get(1, 1) * toise.eye(8)) < 1e-12)
  local diagonal = learner.nca{ map = "diagonal" }:fit(data):components()
  local weights = diagonal:sum(1)
  tap.ok(distance(diagonal, weights:diag()) < 1e-12)
  tap.ok(weights:columns(1, 2):min() > 3 * weights:columns(3, 8):max())
end)

tap.test("a network's stage is its formula, and survives a file", function()
  local model = learner.nca{ map = map.network{ hidden = { 7 } }, dims = 3 }:fit(wine)
  local path = tap.file("network.npz", "")
  model:save(path)
  local state = model:tree().stages[1].state
  local blocks = state.blocks
  local hidden = ((wine.x - state.center) * state.unit * blocks.weights1 + blocks.bias1):maximum(0)
  tap.ok(distance(model:transform(wine.x), state.gain * (hidden * blocks.weights2 + blocks.bias2))
    < 1e-5)
  tap.equal(distance(toise.load_model(path):transform(wine.x), model:transform(wine.x)), 0)
  tap.fails(function() model:components() end, "not linear")
end)

tap.test("a network's model does not depend on the data's shift or unit", function()
  local part = learner.contrastive{ map = "network", optimizer = adam{ max_iterations = 3 } }
  local moved = toise.data(wine.x * 2 ^ 100 + 2 ^ 110, wine:labels())
  tap.ok(distance(part:fit(moved):transform(moved.x), part:fit(wine):transform(wine.x)) < 1e-3)
end)

tap.test("a network of odd widths takes the same steps on every instruction set", function()
  local data = toise.data(toise.randn(101, 37, 7), checkerboard(101, 8):labels())
  local part = learner.minimize{
    objective = "proxy", map = map.network{ hidden = { 70, 64, 33 } }, dims = 5,
    optimizer = toise.optimizer.sgd{ max_iterations = 4 },
  }
  local first
  each_instruction_set(function()
    local z = part:fit(data):transform(data.x)
    first = first or z
    tap.ok(distance(z, first) < 1e-4)
  end)
end)

tap.test("a linear map lies on its own manifold", function()
  local part = learner.contrastive{ map = map.linear{ manifold = "stiefel" }, dims = 2 }
  local l = part:fit(wine):tree().stages[1].state.components
  local gram = l:t() * l
  tap.ok(distance(gram, gram:get(1, 1) * toise.eye(2)) < 1e-9)
end)

tap.test("a map that cannot serve is refused, with the reason", function()
  for _, case in ipairs{
    { learner.nca{ map = "network", manifold = "spd" }, "cannot lie on manifold.spd" },
    { learner.nca{ map = "diagonal", dims = 2 }, "dims is 2, but map.diagonal gives 13" },
    { learner.mm_lmnn{ map = map.network{ hidden = { 2 } } }, 'lacks the slot "affine"' },
  } do
    tap.fails(function() case[1]:fit(wine) end, case[2])
  end
  tap.fails(function() return map.network{ hidden = { 8, 0.5 } } end, "whole numbers")
end)

tap.test("a map in Lua passes the laws, learns, and is named when its model lacks it", function()
  tap.equal({ toise.check(bent()) }, { true })
  local model = learner.nca{ map = bent(), dims = 2 }:fit(wine, { classifier = "knn" })
  tap.ok(model:score(wine) > 0.97)
  local path = tap.file("bent.npz", "")
  model:save(path)
  tap.equal(distance(toise.load_model(path):transform(wine.x), model:transform(wine.x)), 0)
  local _, errors, status = tap.shell("toise info " .. path)
  tap.ok(status ~= 0 and errors:find("map") and errors:find("bent"), errors)
end)

tap.test("a Lua map's blocks may lie on a manifold, or stay as they start", function()
  local turned = toise.define.map{
    name = "turned",
    start = function(inputs)
      return { axes = toise.randn(inputs, 2, 1), sizes = toise.matrix{ 5, 7 } },
        { axes = { manifold = "stiefel" }, sizes = { rate = 0 } }
    end,
    value = function(parameters, x) return (x * parameters.axes):times(parameters.sizes) end,
  }
  local blocks = learner.nca{ map = turned() }:fit(wine):tree().stages[1].state.blocks
  tap.ok(distance(blocks.axes:t() * blocks.axes, toise.eye(2)) < 1e-9)
  tap.equal(distance(blocks.sizes, toise.matrix{ 5, 7 }), 0)
end)

tap.test("the laws find a wrong gradient, and a map that reads other rows", function()
  local function start(inputs, dims) return { w = toise.randn(inputs, dims, 1) } end
  local function fault(slots)
    slots.name, slots.start = "faulty", slots.start or start
    return select(2, toise.check(toise.define.map(slots)())) or "none"
  end
  tap.ok(fault{
    forward_doubles = function(p, x) return x * p.w end,
    backward_doubles = function(_, x, by_z) return { w = 2 * x:t() * by_z } end,
  }:find("block `w` is wrong"))
  tap.ok(fault{ value = function(p, x) return (x - x:mean(1)) * p.w end }:find("a row alone"))
  tap.ok(fault{ value = function(p, x) return (x * p.w):t() end }:find("a row for each row"))
  tap.ok(fault{ start = function() return { w = 3 } end, value = print }:find("named matrices"))
end)

-- The least-squares fit of the points, centred.
local function least_squares(x, points)
  x = x - x:mean(1)
  return x * (x:t() * x):solve(x:t() * points)
end

local closely = toise.optimizer.lbfgs{ tolerance = 1e-9 }

tap.test("virtual_points under a linear map is least squares, on labels and on targets", function()
  local part = learner.minimize{ objective = "virtual_points", optimizer = closely }
  for _, columns in ipairs{ 13, 2 } do -- Two are fewer than the classes.
    local data = toise.data(wine.x:columns(1, columns), wine:labels())
    tap.ok(distance(part:fit(data):transform(data.x), least_squares(data.x, data:indicators()))
      < 1e-6)
  end
  local targets = 1e6 * (wine.x:column(1) - wine.x:column(2)) + 1e5 * toise.randn(#wine, 1, 4)
  local model = part:fit(toise.data(wine.x, nil, nil, { targets = targets }))
  tap.ok(distance(model:transform(wine.x), least_squares(wine.x, targets)) < 1e-6)
end)

tap.test("virtual_points with a robust loss withstands wild targets, on batches too", function()
  local x, slopes = toise.randn(600, 3, 5), toise.matrix{ 1, -2, 3 }:t()
  local targets = x * slopes + 0.01 * toise.randn(600, 1, 6) + 30 * x:column(1):greater(1.5)
  local data = toise.data(x, nil, nil, { targets = targets })
  local function miss(loss, optimizer)
    return distance(learner.minimize{
      objective = objective.virtual_points{ loss = loss }, optimizer = optimizer,
    }:fit(data):components(), slopes)
  end
  tap.ok(miss("gaussian") > 0.5)
  tap.ok(miss("student") < 0.01)
  tap.ok(miss("student", adam{ batch = 100, max_iterations = 500 }) < 0.02)
end)

tap.test("virtual_points takes any generator, and a narrower map", function()
  for _, options in ipairs{ { generator = "transport" }, { dims = 2 } } do
    local part = learner.minimize{
      objective = objective.virtual_points{ generator = options.generator }, dims = options.dims,
    }
    tap.ok(part:fit(wine, { classifier = "knn" }):score(wine) > 0.95)
  end
end)

tap.test("proxy starts as the log-loss of a soft-max over the classes' means", function()
  local z, indicators = wine.x:columns(1, 3), wine:indicators()
  local means = (indicators:t() * z):times(1 / indicators:sum(1):t())
  local distances = (z ^ 2):sum(2) - 2 * z * means:t() + (means ^ 2):sum(2):t()
  local expected = distances:times(indicators):sum() + (-distances):exp():sum(2):log():sum()
  tap.ok(math.abs(objective.proxy():evaluate(wine, z) / expected - 1) < 1e-12)
end)

tap.done()
