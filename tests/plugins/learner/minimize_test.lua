-- minimize, and the learners that are minimize with one objective.
local margins = require "support.margins"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local names = { "lmnn", "nca", "mcml" }
local knn = learner.knn{ k = 3 }
local train, test = toise.dataset("iris"):split{ train = 0.5, seed = 1 }

local function steps(count)
  return toise.optimizer.lbfgs{ max_iterations = count }
end

local function moved(data, factor, shift)
  return toise.data(data.x * factor + shift, data:labels())
end

local function costs(model)
  local list = {}
  for i, entry in ipairs(model.report.history) do
    list[i] = entry.cost
  end
  return list
end

local function final_cost(model)
  return model.report.history[#model.report.history].cost
end

local function lmnn_cost(model, data, targets)
  local z = model:transform(data.x):totable()
  return margins.loss(data:labels(), targets, 1, function(i, j)
    return margins.distance2(z[i], z[j])
  end) / #data
end

local function assert_never_rises(model)
  for i = 2, #model.report.history do
    tap.ok(model.report.history[i].cost <= model.report.history[i - 1].cost)
  end
end

local function needle(count)
  return margins.needle(count, 5)
end

for _, name in ipairs(names) do
  tap.test(name .. " is minimize with that objective", function()
    local direct = learner.minimize{ objective = name, dims = 2 }:fit(train)
    tap.near(learner[name]{ dims = 2 }:fit(train):components(), (direct:components()), 0)
    tap.equal({ direct:components():shape() }, { 4, 2 })
  end)

  tap.test(name .. " finds the one column that matters, and its cost never rises", function()
    math.randomseed(1)
    local known, unknown = needle(100), needle(300)
    tap.ok(knn:fit(known):score(unknown) < 0.7)
    local model = learner[name]():fit(known, { classifier = knn })
    tap.ok(model:score(unknown) > 0.99)
    assert_never_rises(model)
  end)

  tap.test(name .. " takes the same steps in any units and from any origin", function()
    math.randomseed(2)
    local data = needle(60)
    for _, manifold in ipairs{ "euclidean", "spd", "stiefel" } do
      local brief = learner[name]{
        manifold = manifold, dims = manifold == "stiefel" and 2 or nil, optimizer = steps(5),
      }
      local expected = costs(brief:fit(data))
      for _, change in ipairs{ { 1e-6, 0 }, { 1e6, 0 }, { 1, 1e8 } } do
        tap.near(costs(brief:fit(moved(data, change[1], change[2]))), expected, 1e-4)
      end
    end
  end)

  tap.test(name .. " tells two classes apart although a third is far away", function()
    math.randomseed(5)
    local function rows()
      return margins.sample(60, 3, function(class)
        return { (class == 3 and 1e7 or class) + 0.1 * normal(), normal() }
      end)
    end
    tap.ok(learner[name]():fit(rows(), { classifier = knn }):score(rows()) > 0.98)
  end)

  tap.test(name .. " fits a class of one row, with a warning that names it", function()
    local labels = train:labels()
    labels[1] = "alone"
    local model = learner[name]():fit(toise.data(train.x, labels), { classifier = knn })
    tap.contains(model.report.warnings[1], '"alone"', "1 row")
    tap.ok(model:score(test) > 0.85)
  end)
end

tap.test("the reported cost is the objective's at the model's rows, for each row", function()
  math.randomseed(3)
  local data = needle(40)
  local targets = margins.targets(data.x:totable(), data:labels(), 2)
  for _, dims in ipairs{ 4, 2 } do
    local model = learner.lmnn{ k = 2, dims = dims }:fit(data)
    tap.near(final_cost(model) / lmnn_cost(model, data, targets), 1, 1e-8)
  end
end)

tap.test("a second pass of lmnn takes its targets from the map of the first", function()
  math.randomseed(3)
  local data = needle(40)
  local first = learner.lmnn{ passes = 1 }:fit(data)
  local second = learner.lmnn{ passes = 2 }:fit(data)
  local targets = margins.targets(first:transform(data.x):totable(), data:labels(), 3)
  tap.near(final_cost(second) / lmnn_cost(second, data, targets), 1, 1e-8)
  tap.ok(final_cost(second) < 0.9 * final_cost(first))
  assert_never_rises(second)
end)

tap.test("lmnn makes a second pass unasked from ten rows for each entry of the map", function()
  math.randomseed(3)
  for _, case in ipairs{ { 159, 4, 1 }, { 160, 4, 2 }, { 80, 2, 2 } } do
    local data, dims = needle(case[1]), case[2]
    tap.equal(final_cost(learner.lmnn{ dims = dims }:fit(data)),
      final_cost(learner.lmnn{ dims = dims, passes = case[3] }:fit(data)))
  end
end)

tap.test("lmnn stops when its cost levels off, which is near the minimum", function()
  for _, name in ipairs{ "iris", "wine", "vehicle" } do
    local data = toise.dataset(name):split{ train = 0.3, seed = 1 }
    local model = learner.lmnn():fit(data)
    local optimizer = toise.optimizer.lbfgs{ tolerance = 0, max_iterations = 500 }
    local patient = learner.lmnn{ optimizer = optimizer }:fit(data)
    tap.equal({ model.report.stop, patient.report.warnings }, { "converged", {} })
    tap.ok(model.report.iterations < 120)
    tap.near(final_cost(model) / final_cost(patient), 1, 5e-3)
  end
end)

tap.test("an objective in Lua that is kinked converges although its gradient stays", function()
  local wanted = toise.randn(#train, 1, 1)
  local function fit(kinked)
    local deviations = toise.define.objective{
      name = "deviations",
      kinked = kinked,
      evaluate = function(_, z)
        local signs = (z - wanted):map(function(v) return v < 0 and -1 or 1 end)
        return signs:dot(z - wanted), signs
      end,
    }
    return learner.minimize{ objective = deviations(), dims = 1 }:fit(train)
  end
  local kinked, plain = fit(true), fit(false)
  tap.equal(kinked.report.stop, "converged")
  tap.ok(kinked.report.iterations < plain.report.iterations)
  tap.near(final_cost(kinked), final_cost(plain), 1e-3)
end)

tap.test("lmnn passes k and push to its objective", function()
  local objective = toise.objective.lmnn{ k = 6, push = 0.8 }
  local cost = final_cost(learner.minimize{ objective = objective }:fit(train))
  tap.equal(final_cost(learner.lmnn{ k = 6, push = 0.8 }:fit(train)), cost)
  tap.ok(final_cost(learner.lmnn():fit(train)) ~= cost)
end)

tap.test("the start is a multiple of the identity, or of the principal axes", function()
  local start = learner.nca{ optimizer = steps(0) }:fit(train):components()
  tap.near(start / start:get(1, 1), toise.eye(4), 1e-12)
  start = learner.nca{ optimizer = steps(0), dims = 2 }:fit(train):components()
  local axes = learner.pca{ dims = 2 }:fit(train):components()
  tap.near(start / start:get(1, 1), axes / axes:get(1, 1), 1e-9)
end)

tap.test("the map lies on the manifold, and is better than the start", function()
  local function fitted(manifold, dims)
    local model = learner.mcml{ manifold = manifold, dims = dims }:fit(train)
    tap.ok(final_cost(model) < model.report.history[1].cost - 0.01, manifold)
    return (model:components())
  end
  local frame = fitted("stiefel", 2)
  tap.near(frame:t() * frame, toise.eye(2), 1e-9)
  local weights = fitted("diagonal")
  tap.near(weights, weights:times(toise.eye(4)), 0)
  tap.near(fitted("spd_unit"):det(), 1, 1e-6)
  for _, manifold in ipairs{ "spd", "spd_log_euclidean", "spd_frobenius" } do
    local map = fitted(manifold)
    tap.near(map, map:t(), 1e-9)
    tap.ok(map:eigh():min() > -1e-9)
  end
end)

tap.test("every objective learns on every manifold of maps, as do the variants of lmnn", function()
  math.randomseed(6)
  local function rows(count)
    local data = needle(count)
    local noise = toise.randn(count, 12, count)
    data = toise.data(data.x:beside(noise), data:labels())
    return learner.scale():fit(data):transform(data)
  end
  local DIMS = { stiefel = 1, grassmann = 1 }
  local known, unknown = rows(80), rows(200)
  local plain_error = 1 - knn:fit(known):score(unknown)
  for _, plugin in ipairs(toise.plugins()) do
    -- The ball bounds each row of a map, so no column can be stretched far.
    if plugin.kind == "manifold" and plugin.name ~= "poincare" then
      for _, name in ipairs{ "lmnn", "nca", "mcml", "gb_lmnn", "mm_lmnn" } do
        local options = { manifold = plugin.name, dims = DIMS[plugin.name] }
        if plugin.name == "fixed_rank" then
          options.manifold = toise.manifold.fixed_rank{ rank = 8 }
        end
        local model = learner[name](options):fit(known, { classifier = knn })
        tap.ok(1 - model:score(unknown) < plain_error / 2, name .. " on " .. plugin.name)
        tap.ok(final_cost(model) <= model.report.history[1].cost)
      end
    end
  end
  local inside = learner.lmnn{ manifold = "poincare" }:fit(known)
  tap.ok(final_cost(inside) < inside.report.history[1].cost / 2)
end)

tap.test("every optimizer reaches the minimum of mcml, which is convex in the metric", function()
  local data = learner.scale():fit(train):transform(train)
  local best = learner.mcml():fit(data)
  tap.equal(best.report.stop, "converged")
  for _, name in ipairs{ "gradient_descent", "conjugate_gradient" } do
    local optimizer = toise.optimizer[name]{ max_iterations = 2000 }
    tap.near(final_cost(learner.mcml{ optimizer = optimizer }:fit(data)), final_cost(best), 1e-3)
  end
end)

tap.test("an objective written in Lua reaches its least-squares solution", function()
  local wanted = train.x * toise.matrix{ { 1, 0 }, { -2, 1 }, { 0, 3 }, { 4, 0 } }
  wanted = wanted - wanted:mean(1):expand(wanted:shape())
  local squares = toise.define.objective{
    name = "squares",
    evaluate = function(_, z)
      return (z - wanted):dot(z - wanted), 2 * (z - wanted)
    end,
  }
  local optimizer = toise.optimizer.lbfgs{ tolerance = 1e-9 }
  local fitter = learner.minimize{ objective = squares(), dims = 2, optimizer = optimizer }
  tap.near(fitter:fit(train):transform(train.x), wanted, 1e-6)
end)

tap.test("lmnn still separates classes that start with no impostors", function()
  for _, gap in ipairs{ 1e2, 1e6, 1e10 } do
    math.randomseed(4)
    local function apart(count)
      return margins.sample(count, 3, function(class)
        return { gap * class + normal(), normal() }
      end)
    end
    local model = learner.lmnn():fit(apart(60), { classifier = knn })
    tap.equal(model:score(apart(60)), 1)
    tap.ok(model:distance({ gap, 0 }, { 2 * gap, 0 }) > 0.9)
  end
end)

tap.test("a constant column gets no weight, and wide data no more columns than rows", function()
  local padded = toise.data(train.x:beside(toise.ones(#train, 1)), train:labels())
  tap.near(learner.lmnn():fit(padded):components():row(5), toise.zeros(1, 5), 0)
  local wide = toise.data(toise.randn(6, 40, 1), { "a", "b", "a", "b", "a", "b" })
  tap.equal({ learner.nca():fit(wide):components():shape() }, { 40, 6 })
end)

tap.test("shapes that do not fit are refused, with the option to change", function()
  tap.fails(function() learner.minimize():fit(train) end, "objective")
  tap.fails(function() learner.nca{ dims = 5 }:fit(train) end, "dims is 5", "4 columns")
  tap.fails(function() learner.nca{ manifold = "spd", dims = 2 }:fit(train) end, "spd", "square")
  tap.fails(function() learner.lmnn{ k = 100 }:fit(train) end, "k is 100", "75 rows")
  tap.fails(function() learner.lmnn{ push = 0 } end, "push")
  local wide = toise.data(toise.randn(4, 300000, 1), { "a", "b", "a", "b" })
  tap.fails(function() learner.nca{ dims = 300000 }:fit(wide) end, "memory limit", "dims", "pca")
end)

tap.done()
