-- lfda, rca, mlkr, lsml, mmc, sdml and scml, each against the formula that defines it.
local margins = require "support.margins"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local learner, eye = toise.learner, toise.eye

local iris = toise.dataset("iris")
local x, labels, n = iris.x, iris:labels(), #iris
local rows = toise.data(x)

math.randomseed(1)
local similar, dissimilar, triplets = {}, {}, {}
while #triplets < 120 do
  local a, b, c = math.random(n), math.random(n), math.random(n)
  if a ~= b and labels[a] == labels[b] and labels[a] ~= labels[c] then
    table.insert(similar, { a, b })
    table.insert(dissimilar, { a, c })
    table.insert(triplets, { a, b, c })
  end
end
local pairs_given = { similar = similar, dissimilar = dissimilar }

local function differences(list)
  local first, second = {}, {}
  for i, pair in ipairs(list) do
    first[i], second[i] = pair[1], pair[2]
  end
  return x:rows(first) - x:rows(second)
end
local near, far = differences(similar), differences(dissimilar)

local function metric(model)
  return model:components() * model:components():t()
end

-- The squared length of each row after the map.
local function lengths2(a, map)
  local z = a * map
  return z:times(z) * toise.ones(select(2, z:shape()), 1)
end

-- No small random change of the map lowers the cost.
local function expect_minimum(cost, map)
  local height, width = map:shape()
  for seed = 1, 20 do
    local change = toise.randn(height, width, seed) * (0.01 * map:norm())
    tap.ok(cost(map + change) > cost(map) and cost(map - change) > cost(map))
  end
end

-- The sum over all pairs of weight(i, j) times the outer product of their difference.
local function pair_scatter(weight)
  local laplacian = {}
  for i = 1, n do
    laplacian[i] = {}
    local total = 0
    for j = 1, n do
      laplacian[i][j] = i ~= j and -weight(i, j) or 0
      total = total - laplacian[i][j]
    end
    laplacian[i][i] = total
  end
  return x:t() * toise.matrix(laplacian) * x
end

tap.test("lfda solves the eigenproblem of Sugiyama's two scatters", function()
  local distances2, reaches = x:distance2():totable(), {}
  for i = 1, n do
    local own = {}
    for j = 1, n do
      own[#own + 1] = labels[i] == labels[j] and distances2[i][j] or nil
    end
    table.sort(own)
    reaches[i] = math.sqrt(own[1 + 7])
  end
  local function affinity(i, j)
    return math.exp(-distances2[i][j] / (reaches[i] * reaches[j]))
  end
  local within = pair_scatter(function(i, j)
    return labels[i] == labels[j] and affinity(i, j) / 50 or 0
  end)
  local between = pair_scatter(function(i, j)
    return labels[i] == labels[j] and affinity(i, j) * (1 / n - 1 / 50) or 1 / n
  end)

  local plain = learner.lfda{ embedding = "plain" }:fit(iris):components()
  local values = plain:t() * between * plain
  tap.near(plain:t() * within * plain, eye(4), 1e-9)
  tap.near(values, values:times(eye(4)), 1e-8)
  tap.ok(values:get(1, 1) > values:get(2, 2) and values:get(2, 2) > values:get(3, 3))
  tap.near(metric(learner.lfda():fit(iris)), plain * values * plain:t(), 1e-8)

  local plane = learner.lfda{ embedding = "orthonormalized", dims = 2 }:fit(iris):components()
  local leading = plain * toise.matrix{ { 1, 0 }, { 0, 1 }, { 0, 0 }, { 0, 0 } }
  tap.near(plane:t() * plane, eye(2), 1e-12)
  tap.near(plane * plane:t() * leading, leading, 1e-9)
end)

tap.test("lfda finds the direction of a class that lies on both sides of another", function()
  local function sandwich()
    return margins.sample(200, 2, function(class)
      local side = class == 1 and 0 or math.random(0, 1) * 4 - 2
      return { normal(), side + 0.2 * normal(), normal() }
    end)
  end
  tap.ok(learner.lfda{ dims = 1 }:fit(sandwich(), { classifier = "knn" }):score(sandwich()) > 0.97)
end)

tap.test("rca inverts the covariance inside the classes, or inside chains of pairs", function()
  local within = pair_scatter(function(i, j) return labels[i] == labels[j] and 1 / 50 or 0 end) / n
  tap.near(metric(learner.rca():fit(iris)) * within, eye(4), 1e-9)

  local chains = {}
  for i = n, 2, -1 do
    chains[#chains + 1] = labels[i] == labels[i - 1] and { i - 1, i } or nil
  end
  local with_stranger = toise.data((x:t():beside(toise.ones(4, 1) * 99)):t())
  for _, dims in ipairs{ 4, 2 } do
    tap.near(metric(learner.rca{ dims = dims }:fit(with_stranger, { similar = chains })),
      metric(learner.rca{ dims = dims }:fit(iris)), 1e-9)
  end
end)

tap.test("lsml reaches the minimum of its cost, from pairs or from the same triplets", function()
  local function cost(map)
    local excess = (lengths2(near, map):sqrt() - lengths2(far, map):sqrt())
      :map(function(gap) return math.max(gap, 0) end)
    return 50 * excess:dot(excess) / #triplets + map:dot(map) - (map * map:t()):eigh():log():sum()
  end
  local model = learner.lsml{ weight = 50 }:fit(rows, pairs_given)
  tap.near(model.report.history[#model.report.history].cost, cost(model:components()), 1e-9)
  tap.ok(cost(model:components()) < cost(eye(4)) - 0.1)
  expect_minimum(cost, model:components())
  tap.near(metric(learner.lsml{ weight = 50 }:fit(rows, { triplets = triplets })), metric(model), 0)
end)

tap.test("mmc keeps similar pairs 1 apart, and dissimilar ones as far as they can be", function()
  local function cost(map)
    return -lengths2(far, map):sqrt():mean() / math.sqrt(lengths2(near, map):mean())
  end
  local full = learner.mmc():fit(rows, pairs_given):components()
  local diagonal = learner.mmc{ diagonal = true }:fit(rows, pairs_given):components()
  tap.near({ lengths2(near, full):mean(), lengths2(near, diagonal):mean() }, { 1, 1 }, 1e-9)
  expect_minimum(cost, full)
  tap.near(diagonal, diagonal:times(eye(4)), 0)
  expect_minimum(function(map) return cost(map:times(eye(4))) end, diagonal)
end)

tap.test("sdml meets the graphical lasso's conditions, and is sparser when asked", function()
  local zeros = {}
  for i, sparsity in ipairs{ 0, 0.2, 0.9 } do
    local model = learner.sdml{ sparsity = sparsity }:fit(rows, pairs_given)
    local s = eye(4) + (near:t() * near - far:t() * far) * model.report.balance
    tap.near(s:eigh():min(), 0.1, 1e-9)
    local m = metric(model)
    local slack = m:solve(eye(4)) - s
    zeros[i] = 0
    for r = 1, 4 do
      for c = 1, 4 do
        local entry = m:get(r, c)
        if math.abs(entry) < 1e-9 then
          zeros[i] = zeros[i] + 1
          tap.ok(math.abs(slack:get(r, c)) <= sparsity + 1e-5)
        else
          tap.near(slack:get(r, c), r == c and 0 or entry > 0 and sparsity or -sparsity, 1e-5)
        end
      end
    end
  end
  tap.ok(zeros[1] == 0 and zeros[2] > 0 and zeros[3] > zeros[2], table.concat(zeros, " "))
end)

tap.test("sdml refuses a balance that has no solution, and says which would", function()
  tap.fails(function() learner.sdml{ balance = 0.5 }:fit(iris) end, "balance of 0.5", "below")
end)

tap.test("scml orders triplets better than any multiple of the plain distance", function()
  local function hinge(map)
    return (1 + lengths2(near, map) - lengths2(far, map))
      :map(function(gap) return math.max(gap, 0) end):mean()
  end
  local model = learner.scml():fit(rows, { triplets = triplets })
  for power = -3, 6 do
    tap.ok(hinge(model:components()) < hinge(eye(4) * 2 ^ power) / 2)
  end
  local sparse = learner.scml{ sparsity = 0.1 }:fit(rows, { triplets = triplets })
  tap.ok(sparse.report.bases < model.report.bases / 2)
end)

tap.test("mlkr's cost is the left-out error of kernel regression on the model's rows", function()
  local targets = x:t():totable()[4]
  local data = toise.data(x * toise.matrix{ { 1, 0 }, { 0, 1 }, { 1, 1 }, { 0, 0 } }, nil, nil,
    { targets = targets })
  local model = learner.mlkr{ optimizer = toise.optimizer.lbfgs{ max_iterations = 3 } }:fit(data)
  local y = toise.matrix{ targets }:t()
  local weights = (-model:transform(data.x):distance2()):exp():times(1 - eye(n))
  local errors = (weights * y):totable()
  local totals = (weights * toise.ones(n, 1)):totable()
  local sum = 0
  for i = 1, n do
    sum = sum + (errors[i][1] / totals[i][1] - targets[i]) ^ 2
  end
  local history = model.report.history
  tap.near(history[#history].cost, sum / (y - y:mean()):norm() ^ 2, 1e-8)
  tap.ok(history[#history].cost < history[1].cost)
end)

tap.test("mlkr finds the one column that a target follows, whole or on batches", function()
  local function wave(count, seed)
    local columns = toise.randn(count, 6, seed)
    local targets = columns:t():map(function(value) return math.sin(2 * value) end):totable()[3]
    return toise.data(columns, nil, nil, { targets = targets })
  end
  local train, test = wave(300, 1), wave(300, 2)
  tap.ok(learner.knn():fit(train):score(test) < 0.6)
  for _, optimizer in ipairs{
    toise.optimizer.lbfgs{ max_iterations = 20 }, toise.optimizer.adam{ batch = 64 },
  } do
    local model = learner.pipeline{ learner.mlkr{ optimizer = optimizer }, "knn" }:fit(train)
    tap.ok(model:score(test) > 0.98)
  end
end)

tap.test("mlkr takes a constant target, and names a target that it cannot square", function()
  local targets = toise.ones(1, n):totable()[1]
  local function fit()
    return learner.mlkr():fit(toise.data(x, nil, nil, { targets = targets }))
  end
  tap.equal(fit().report.stop, "converged")
  targets[1] = 1e300
  tap.fails(fit, "targets", "too large")
end)

tap.test("those that need both kinds of pair say so", function()
  for _, name in ipairs{ "lsml", "mmc", "sdml" } do
    tap.fails(function() learner[name]():fit(rows, { similar = similar }) end, "dissimilar")
  end
end)

tap.done()
