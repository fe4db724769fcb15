local tap = require "support.tap"
local regression = require "support.regression"
local toise = require "toise"

local kernel = toise.kernel

local function tabulate(a, b, formula)
  local values, others = {}, b:totable()
  for i, row in ipairs(a:totable()) do
    values[i] = {}
    for j, other in ipairs(others) do
      local dot, squares, sizes = 0, 0, 0
      for k, value in ipairs(row) do
        dot, squares = dot + value * other[k], squares + (value - other[k]) ^ 2
        sizes = sizes + math.abs(value - other[k])
      end
      values[i][j] = formula(dot, math.sqrt(squares), sizes)
    end
  end
  return values
end

tap.test("each kernel follows its formula, across tiles and for equal rows", function()
  local b = toise.randn(270, 5, 1)
  local a = b:rows(regression.range(1, 270, 2))
  for part, formula in pairs{
    [kernel.rbf{ sigma = 1.5 }] = function(_, d) return math.exp(-d ^ 2 / 4.5) end,
    [kernel.laplacian{ sigma = 1.5 }] = function(_, d) return math.exp(-d / 1.5) end,
    [kernel.matern{ sigma = 2 }] = function(_, d) return (1 + d / 2) * math.exp(-d / 2) end,
    [kernel.product{ sigma = 3 }] = function(_, _, sizes) return math.exp(-sizes / 3) end,
    [kernel.polynomial()] = function(dot) return (dot + 1) ^ 2 end,
    [kernel.polynomial{ degree = 5, offset = 0.5 }] = function(dot) return (dot + 0.5) ^ 5 end,
    [kernel.linear()] = function(dot) return dot end,
  } do
    tap.near(part:tile(a, b), tabulate(a, b, formula), 1e-11)
  end
end)

tap.test("sigma is by default the mean distance between rows", function()
  local x = toise.randn(300, 3, 1) + 1e6
  tap.near(kernel.rbf():resolve(x).options.sigma, regression.mean_distance(x), 1e-10)
  tap.equal(kernel.laplacian{ sigma = 7 }:resolve(x).options.sigma, 7)
  tap.equal(kernel.rbf():resolve(toise.ones(4, 2)).options.sigma, 1)
  tap.near(kernel.product():resolve(toise.matrix{ { 0, 0 }, { 1, 2 }, { 3, 3 } }).options.sigma, 4,
    1e-12)
end)

tap.test("past 2000 rows sigma comes from rows that the seed draws", function()
  local x = toise.randn(5000, 1, 1)
  local first, second = kernel.rbf():resolve(x).options.sigma,
    kernel.rbf():resolve(x, { seed = 2 }).options.sigma
  tap.near({ first, second }, { 2 / math.sqrt(math.pi), 2 / math.sqrt(math.pi) }, 0.05)
  tap.ok(first ~= second)
end)

tap.test("a kernel that is unresolved, overflows or gets two widths says so", function()
  local x = toise.ones(2, 3)
  tap.fails(function() kernel.rbf():tile(x, x) end, "sigma")
  tap.fails(function() kernel.polynomial{ degree = 900 }:tile(x, x) end, "polynomial", "finite")
  tap.fails(function() kernel.linear():tile(x, x:t()) end, "not 2 x 3 and 3 x 2")
  tap.fails(function() kernel.rbf{ sigma = 0 } end, "sigma")
end)

tap.done()
