-- The slots of parts, called from Lua on plain matrices.
local tap = require "support.tap"
local toise = require "toise"

local manifold, randn = toise.manifold, toise.randn

local function definite(seed, order)
  local root = randn(order or 4, 8, seed)
  return root * root:t() / 8
end

local function relative(actual, expected, tolerance)
  tap.near((actual - expected):norm() / expected:norm(), 0, tolerance)
end

tap.test("spd's slots have their formulas, at any scale and condition", function()
  local spd = manifold.spd()
  local stretch = toise.matrix{ 1, 10, 100, 1000 }:diag()
  for _, a in ipairs{ definite(1), 1e12 * definite(1), 1e-12 * definite(1),
    stretch * definite(1) * stretch } do
    local g, u, v = randn(4, 4, 2), a * randn(4, 4, 3):sym() * a / a:norm(), a / 10
    local b, half = definite(5) * a:norm(), a:powm(-0.5)
    relative(spd:gradient(a, g), a * g:sym() * a, 1e-10)
    tap.near(spd:inner(a, u, v), (a:solve(u) * a:solve(v)):trace(), 1e-8)
    relative(spd:retract(a, u, 1e-5), a + 1e-5 * u, 1e-8)
    local logarithm = (half * b * half):sym():logm()
    local distance2, at_a = spd:distance2(a, b)
    tap.near(distance2, (logarithm ^ 2):sum(), 1e-8)
    relative(at_a, -2 * a:sqrtm() * logarithm * a:sqrtm(), 1e-7)
    local root, inverse, logdet = spd:factor(a)
    relative(root * root:t(), a, 1e-12)
    tap.near({ (inverse * root):trace(), logdet }, { 4, a:logdet() }, 1e-9)
    relative(spd:whitened_gradient(a, root:t() * g * root), spd:gradient(a, g), 1e-9)
  end
end)

tap.test("on every manifold, the slots agree with each other through plain matrices", function()
  for name, make in pairs(manifold) do
    local m = make(name == "fixed_rank" and { rank = 2 } or nil)
    for seed = 1, 3 do
      local square = m.flags.positive_definite
      local x = m:project(square and definite(seed) or randn(5, 3, seed))
      local g, other = randn(#x, square and 4 or 3, 10 + seed), m:project(x + x ^ 2 / 10)
      local v = m:gradient(x, g:exp() / 10)
      tap.near(m:matrix(x), x, 1e-12)
      tap.near(m:velocity(x, v), v, 1e-9)
      tap.near({ [name] = m:inner(x, m:gradient(x, g), v) }, { [name] = g:dot(v) }, 1e-8)
      tap.near((m:retract(x, v, 1e-5) - m:retract(x, v, -1e-5)) / 2e-5, v, 1e-6)
      local carried = m:transport(x, other, v)
      tap.near(m:velocity(other, carried), carried, 1e-9)
      -- The Hessian of trace(x^T s x) / 2 is symmetric.
      local w, s = m:gradient(x, g:tanh()), definite(seed, #x)
      tap.near({ [name] = m:inner(x, m:hessian(x, v, s * x, s * v), w) },
        { [name] = m:inner(x, m:hessian(x, w, s * x, s * w), v) }, 1e-4)
    end
  end
end)

tap.test("a matrix that is no tangent is projected, and one that is no point is refused", function()
  local x, spd = toise.eye(3, 1), manifold.spd()
  tap.near(manifold.sphere():velocity(x, toise.ones(3, 1)), { { 0 }, { 1 }, { 1 } }, 1e-12)
  tap.near(spd:velocity(toise.eye(2), { { 0, 2 }, { 0, 0 } }), { { 0, 1 }, { 1, 0 } }, 1e-12)
  tap.near(spd:retract(definite(1), toise.zeros(4)), definite(1), 1e-12)
  tap.fails(function() spd:distance2(-toise.eye(2), toise.eye(2)) end, "a point of manifold.spd")
  tap.fails(function() spd:distance2(toise.eye(2), toise.eye(3)) end, "2 x 2 and 3 x 3")
  tap.fails(function() spd:retract(toise.eye(2), toise.eye(3)) end, "the shape of its point")
  tap.fails(function() manifold.stiefel():distance2(x, x) end, "has no `distance2`")
  tap.fails(function() toise.loss.tyler():project(x) end, "manifold")
  tap.equal({ manifold.diagonal():sizes(3, 3) }, { 3, 3 })
end)

tap.test("a manifold's distance is differentiated in both its points", function()
  for _, name in ipairs{ "spd", "spd_bures", "spd_log_euclidean", "spd_frobenius", "euclidean" } do
    local m = manifold[name]()
    for seed = 1, 3 do
      local a, b = definite(seed), definite(10 + seed)
      local u, v = randn(4, 4, seed):sym(), randn(4, 4, 20 + seed):sym()
      local _, in_a, in_b = toise.gradient(function(x, y) return m:distance2(x, y) end, a, b)
      local rise = m:distance2(a + 1e-6 * u, b + 1e-6 * v) - m:distance2(a - 1e-6 * u, b - 1e-6 * v)
      tap.near({ [name] = in_a:dot(u) + in_b:dot(v) }, { [name] = rise / 2e-6 }, 1e-6)
    end
  end
end)

local iris = toise.dataset("iris"):rows{ 1, 2, 3, 4, 51, 52, 53, 54, 101, 102, 103, 104 }

tap.test("an objective gives its value and gradient, and is differentiated through", function()
  local z, nca = iris.x:columns(1, 2), toise.objective.nca()
  local function by_formula(rows)
    local affinity = (-rows:distance2()):exp():times(1 - toise.eye(#rows))
    local same = iris:indicators() * iris:indicators():t()
    return -(affinity:times(same):sum(2) / affinity:sum(2)):sum()
  end
  local value, gradient = nca:evaluate(iris, z)
  local expected, expected_gradient = toise.gradient(by_formula, z)
  tap.near(value - nca:evaluate(iris, 2 * z), expected - by_formula(2 * z), 1e-10)
  tap.near(gradient, expected_gradient, 1e-10)
  local _, in_map =
    toise.gradient(function(map) return nca:evaluate(iris, iris.x * map) end, toise.eye(4, 2))
  tap.near(in_map, iris.x:t() * gradient, 1e-10)
  tap.near(nca:start_scale(iris, z) / nca:start_scale(iris, 2 * z), 2, 1e-6)
  tap.equal(nca:refresh(iris, z), false)
  tap.fails(function() nca:evaluate(iris, z:rows(1, 3)) end, "3 x 2 and 12 x 4")
  tap.fails(function() nca:evaluate(toise.data(iris.x), z) end, "labels")
end)

tap.test("an objective's refresh sees the rows, and it is bound at the option start", function()
  local moved = toise.define.objective{
    name = "moved",
    value = function(_, z) return z:sum() end,
    refresh = function(_, z) return z:sum() > 0 end,
  }()
  tap.equal({ moved:refresh(iris, iris.x), moved:refresh(iris, -iris.x) }, { true, false })
  local lmnn, z = toise.objective.lmnn{ k = 1 }, randn(12, 4, 1)
  tap.ok(lmnn:evaluate(iris, z, { start = iris.x }) > lmnn:evaluate(iris, z))
end)

tap.test("a loss is differentiated through, and a measure scores a model", function()
  local t = toise.range(1, 3)
  local _, slope = toise.gradient(function(x) return toise.loss.tyler():evaluate(x, 4):sum() end, t)
  tap.near(slope, 4 / t, 1e-9)
  local model = toise.learner.knn{ k = 1 }:fit(iris)
  tap.equal(toise.measure.accuracy():score(model, iris), 1)
end)

tap.test("an optimizer takes one step", function()
  local problem = { start = { 3, 4 }, value = function(x) return x:dot(x) end }
  local point, report = toise.optimizer.gradient_descent():step(problem)
  tap.equal(report.iterations, 1)
  tap.ok(point:norm() < 5)
  tap.near(point:dot{ 4, -3 }, 0, 1e-12)
end)

tap.done()
