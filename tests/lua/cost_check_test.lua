-- toise.check for a bare cost.
local tap = require "support.tap"
local toise = require "toise"

local a = toise.randn(6, 6, 1):sym()

local function quadratic(factor, scale, shift)
  return function(x)
    return scale * (x:dot(a * x) + (shift or 0)), scale * factor * a * x
  end
end

tap.test("a right gradient passes, and a slightly wrong one fails, at any scale", function()
  for _, manifold in ipairs{ "euclidean", "stiefel", "sphere", "grassmann" } do
    for seed, scale in ipairs{ 1, 1e-12, 1e12 } do
      for _, size in ipairs{ 1, 1e-6, 1e6 } do
        local problem = { manifold = manifold, start = size * toise.randn(6, 2, seed) }
        problem.cost = quadratic(2, scale)
        tap.equal({ toise.check(problem) }, { true })
        problem.cost = quadratic(2.001, scale)
        tap.equal({ manifold, size, (toise.check(problem)) }, { manifold, size, false })
      end
    end
  end
end)

tap.test("a large constant in the cost hides no lost factor", function()
  local start = toise.ones(6, 1)
  tap.ok(toise.check{ start = start, cost = quadratic(2, 1, 1e9) })
  tap.contains(select(2, toise.check{ start = start, cost = quadratic(1, 1, 1e9) }), "ratio of 0.5")
end)

tap.test("a start at the minimum hides no lost factor", function()
  local start = toise.zeros(6, 1)
  tap.ok(toise.check{ start = start, cost = quadratic(2, 1) })
  tap.contains(select(2, toise.check{ start = start, cost = quadratic(1, 1) }), "near the start")
end)

tap.test("on a product, the failure names the point, and a value passes", function()
  local problem = { manifold = { "spd", "euclidean" }, start = { toise.eye(2) + 0.5, { 1, 2 } } }
  function problem.cost(x, y)
    return x:logdet() + y:dot(y), x:inverse(), y
  end
  tap.ok(select(2, toise.check(problem)):find("^point 2: the gradient is wrong[^\n]*$"))
  problem.cost, problem.value = nil, function(x, y) return x:logdet() * y:norm() end
  tap.ok(toise.check(problem))
end)

tap.test("a gradient of the wrong shape, or a cost that is not finite, fails with that", function()
  local function failure(cost)
    return select(2, toise.check{ start = toise.eye(2), cost = cost })
  end
  tap.contains(failure(function(x) return x:sum(), toise.eye(3) end), "3 x 3", "2 x 2")
  tap.contains(failure(function(x) return math.huge, x end), "the cost is inf")
  tap.contains(failure(function(x) return x:sum(), x / 0 end), "the gradient is wrong")
  tap.fails(function() failure(function(x) return x, x end) end, "must be a scalar")
  tap.fails(function() failure(function(x) return x:sum() end) end, "gradient", "not nil")
  tap.fails(function() toise.check{ cost = print } end, "start")
end)

tap.done()
