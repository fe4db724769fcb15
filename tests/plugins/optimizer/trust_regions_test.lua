-- Trust regions, on problems whose answers are known in closed form.
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local matrix = toise.matrix

local precise = toise.optimizer.trust_regions{ tolerance = 1e-9 }

local function filled(rows, columns, entry)
  local result = {}
  for i = 1, rows do
    result[i] = {}
    for j = 1, columns do
      result[i][j] = entry(i, j)
    end
  end
  return matrix(result)
end

local function random(rows, columns)
  return filled(rows, columns, normal)
end

local function diagonal(values)
  return filled(#values, #values, function(i, j) return i == j and values[i] or 0 end)
end

local function solve(manifold, start, cost)
  local point, report =
    toise.minimize{ manifold = manifold, optimizer = precise, start = start, cost = cost }
  tap.equal(report.stop, "converged")
  tap.ok(report.iterations < 40, report.iterations .. " steps")
  return point
end

tap.test("it finds a dominant eigenvector and a dominant eigenspace", function()
  math.randomseed(1)
  local a = diagonal{ 9, 7, 3, 2.5, 2, 1 }
  local function cost(x) return -x:times(a * x):sum(), a * x * -2 end
  local v = solve("sphere", random(6, 1), cost)
  tap.near(v * v:t(), diagonal{ 1, 0, 0, 0, 0, 0 }, 1e-8)
  local x = solve("grassmann", random(6, 2), cost)
  tap.near(x * x:t(), diagonal{ 1, 1, 0, 0, 0, 0 }, 1e-8)
end)

tap.test("it completes a matrix of low rank, tall or wide", function()
  math.randomseed(2)
  for _, shape in ipairs{ { 30, 20 }, { 20, 30 } } do
    local whole = random(shape[1], 2) * random(2, shape[2])
    local seen = filled(shape[1], shape[2], function() return math.random() < 0.6 and 1 or 0 end)
    local found = solve(toise.manifold.fixed_rank{ rank = 2 }, whole:times(seen), function(x)
      local miss = (x - whole):times(seen)
      return miss:times(miss):sum(), miss * 2
    end)
    tap.near(found, whole, 1e-7)
  end
end)

tap.test("it finds the same nearest matrix in every geometry of the cone", function()
  math.randomseed(3)
  local root = random(4, 8)
  local target = root * root:t()
  for _, manifold in ipairs{ "spd", "spd_bures", "spd_log_euclidean", "spd_frobenius" } do
    local found = solve(manifold, diagonal{ 1, 1, 1, 1 }, function(x)
      return (x - target):times(x - target):sum(), (x - target) * 2
    end)
    tap.near(found, target, 1e-8)
  end
end)

tap.test("it follows Rosenbrock's valley, and reaches a minimum a million away", function()
  tap.near(solve("euclidean", matrix{ { -1.2, 1 } }, function(point)
    local x, y = point:get(1, 1), point:get(1, 2)
    return (1 - x) ^ 2 + 100 * (y - x * x) ^ 2,
      matrix{ { 2 * (x - 1) - 400 * x * (y - x * x), 200 * (y - x * x) } }
  end), { { 1, 1 } }, 1e-7)
  tap.near(solve("euclidean", matrix{ { 0 } }, function(x)
    return (x:sum() - 1e6) ^ 2, (x - 1e6) * 2
  end), { { 1e6 } }, 1e-12)
end)

tap.test("it stalls on a wrong gradient with advice, and at rounding without", function()
  -- The minimum is at the square root of 2, and no double makes the gradient exactly 0.
  local function stall(sign)
    local _, report = toise.minimize{
      optimizer = toise.optimizer.trust_regions{ tolerance = 0 },
      start = matrix{ { 1, 2 } },
      cost = function(x) return (x ^ 3 / 3 - 2 * x):sum(), (x:times(x) - 2) * sign end,
    }
    tap.equal(report.stop, "stalled")
    tap.ok(report.iterations < 30)
    return report.reason
  end
  tap.contains(stall(-1), "check the gradient")
  tap.equal(stall(1), "no step lowers the cost by more than rounding")
end)

tap.test("it gives rgml the metric that lbfgs does, on spd and on spd_bures", function()
  local wine = toise.dataset("wine")
  for _, manifold in ipairs{ "spd", "spd_bures" } do
    local function metric(optimizer)
      local model = toise.learner.rgml{
        loss = "student", manifold = manifold, optimizer = optimizer,
      }:fit(wine)
      tap.equal(model.report.stop, "converged")
      return model:components() * model:components():t()
    end
    tap.near(metric(toise.optimizer.trust_regions{ tolerance = 1e-7 }),
      metric(toise.optimizer.lbfgs{ tolerance = 1e-7, max_iterations = 2000 }), 1e-4)
  end
end)

tap.done()
