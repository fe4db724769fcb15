-- Singular matrices are refused, and positive definite ones are taken, whatever their units.
local tap = require "support.tap"
local toise = require "toise"

local ORDER = 6
local I = toise.eye(ORDER)
local NAMES = { "spd", "spd_unit", "spd_log_euclidean", "spd_bures", "spd_frobenius", "diagonal" }

local function covariance(x)
  return x:t() * x / #x
end

local function definite(seed)
  return covariance(toise.randn(50, ORDER, seed))
end

-- Each row has lost its mean, as under a common average reference.
local function singular(seed)
  return covariance(toise.randn(50, ORDER, seed) * (I - 1 / ORDER))
end

-- The same covariance, after each column was multiplied by its unit.
local function in_units(a, units)
  return a:times(units:t() * units)
end

local MIXED = toise.matrix{ 1e-7, 1e6, 1, 1e9, 1e-3, 1e2 }
local ONES = toise.ones(1, ORDER)
local UNITS = { ONES, 1e-90 * ONES, 1e90 * ONES, MIXED }

local OPERATIONS = {
  function(m, a) return m:distance2(I, a) end,
  function(m, a) return m:distance2(a, I) end,
  function(m, a) return m:gradient(a, I) end,
  function(m, a) return m:whitened_gradient(a, I) end,
  function(m, a) return m:retract(a, I) end,
  function(m, a) return m:inner(a, I, I) end,
  function(m, a) return m:transport(I, a, I) end,
  function(m, a) return m:velocity(a, I) end,
  function(m, a) return m:hessian(a, I, I, I) end,
  function(m, a) return m:factor(a) end,
  function(m, a) return m:matrix(a) end,
  function(m, a) return toise.gradient(function(x) return m:distance2(x, a) end, I) end,
}

tap.test("every operation of every manifold refuses a singular matrix, in any units", function()
  for _, name in ipairs(NAMES) do
    local manifold = toise.manifold[name]()
    for seed = 1, 24 do
      local a = in_units(singular(seed), UNITS[seed % #UNITS + 1])
      for _, operation in ipairs(OPERATIONS) do
        tap.fails(function() operation(manifold, a) end, "manifold." .. name, "singular", "shrink")
      end
    end
  end
end)

tap.test("logm, logdet and the inverse root refuse a singular matrix, in any units", function()
  for seed = 1, 40 do
    local a = in_units(singular(seed), UNITS[seed % #UNITS + 1])
    for _, f in ipairs{
      function(x) return x:logm():sum() end,
      function(x) return x:logdet() end,
      function(x) return x:powm(-0.5):sum() end,
    } do
      tap.fails(function() f(a) end, "singular", "shrink")
      tap.fails(function() toise.gradient(f, a) end, "singular", "shrink")
    end
  end
end)

tap.test("a step that ends at a singular matrix is refused", function()
  for seed = 1, 20 do
    tap.fails(function() toise.manifold.spd_frobenius():retract(I, singular(seed) - I) end,
      "positive definite")
  end
end)

tap.test("a singular matrix is taken once it is shrunk, or projected", function()
  local spd = toise.manifold.spd()
  for seed = 1, 20 do
    local a = singular(seed)
    tap.near(spd:distance2(I, a + 1e-6 * I), ((a:eigh() + 1e-6):log() ^ 2):sum(), 1e-8)
    for _, name in ipairs(NAMES) do
      local manifold = toise.manifold[name]()
      local point = manifold:project(a)
      tap.ok((manifold:matrix(point) - point):norm() <= 1e-6 * point:norm(), name)
    end
  end
end)

tap.test("the affine-invariant distance and its gradients follow a change of units", function()
  local spd, a, b = toise.manifold.spd(), definite(1), definite(2)
  local expected, at_a, at_b = spd:distance2(a, b)
  for _, units in ipairs(UNITS) do
    local found, first, second = spd:distance2(in_units(a, units), in_units(b, units))
    tap.near(found, expected, 1e-10)
    tap.near(in_units(first, 1 / units), at_a, 1e-8)
    tap.near(in_units(second, 1 / units), at_b, 1e-8)
  end
end)

tap.test("eigenvalues far below the largest keep their digits", function()
  for _, name in ipairs{ "spd", "spd_log_euclidean", "diagonal" } do
    for _, least in ipairs{ 1e-9, 1e-12, 1e-14, 1e-40 } do
      tap.near(toise.manifold[name]():distance2(toise.eye(2), toise.matrix{ 1, least }:diag()),
        math.log(least) ^ 2, 1e-12)
    end
  end
  -- With units this far apart, the eigenvalues are the Cholesky pivots from the widest column on.
  local units = toise.matrix{ 1e-6, 1e12, 1, 1e18, 1e-12, 1e6 }
  local order = (-units):argsort()
  for seed = 1, 10 do
    local a = in_units(definite(seed), units)
    local logs = 2 * a:rows(order):columns(order):cholesky():diag():log()
    tap.near(a:logm():eigh(), logs:sort(), 1e-9)
    for _, name in ipairs{ "spd", "spd_log_euclidean" } do
      tap.near(toise.manifold[name]():distance2(I, a), logs:dot(logs), 1e-9)
      tap.near(toise.manifold[name]():distance2(a, I), logs:dot(logs), 1e-9)
    end
  end
end)

tap.test("in tiny and huge units, each distance scales as its formula says", function()
  local a, b = definite(3), definite(4)
  for name, power in pairs{ spd = 0, spd_log_euclidean = 0, spd_bures = 1, spd_frobenius = 2 } do
    local manifold = toise.manifold[name]()
    local expected, gradient = manifold:distance2(a, b)
    for _, scale in ipairs{ 1e-140, 1e-20, 1e20, 1e140 } do
      local found, at_a = manifold:distance2(scale * a, scale * b)
      tap.near(found / scale ^ power, expected, 1e-9)
      tap.near(at_a / scale, gradient, 1e-7)
      local _, slope =
        toise.gradient(function(x) return manifold:distance2(scale * x, scale * b) end, a)
      tap.near(slope / scale ^ power,
        select(2, toise.gradient(function(x) return manifold:distance2(x, b) end, a)), 1e-6)
    end
  end
end)

tap.test("a run from a singular start reaches the minimum", function()
  local goal = definite(5)
  for seed = 1, 5 do
    local found, report = toise.minimize{
      manifold = "spd", start = singular(seed),
      value = function(x) return ((x - goal) ^ 2):sum() end,
    }
    tap.near(found, goal, 1e-2)
    tap.contains(report.warnings[1], "not positive definite", "shrink")
  end
end)

tap.done()
