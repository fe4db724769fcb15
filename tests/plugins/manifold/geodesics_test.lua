-- Logarithms, exponentials and means: closed forms, the defaults, and the laws that guard them.
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local manifold, matrix = toise.manifold, toise.matrix

local spd, disc = manifold.spd(), manifold.poincare()

local function close(actual, expected, share)
  local error = (actual - expected):norm() / expected:norm()
  tap.ok(error <= share, ("the relative error is %g"):format(error))
end

local function random_spd(order, seed, spread)
  return (toise.randn(order, order, seed):sym() * (spread or 0.5)):expm()
end

local function cloud(count, order, spread, unit)
  local mixing, points = toise.randn(order, order, 99), {}
  for i = 1, count do
    points[i] = (mixing * random_spd(order, i, spread) * mixing:t()):sym() * (unit or 1)
  end
  return points
end

local function whitened(a, b)
  return (a:powm(-0.5) * b * a:powm(-0.5)):sym()
end

-- ---- Positive definite matrices ----

for _, unit in ipairs{ 1, 1e-12, 1e12 } do
  tap.test(("spd follows its formulas in units of %g"):format(unit), function()
    local a, b = random_spd(6, 1) * unit, random_spd(6, 2) * unit
    local root = a:powm(0.5)
    local tangent = root * whitened(a, b):logm() * root
    close(spd:log(a, b), tangent, 1e-11)
    close(spd:exp(a, tangent), b, 1e-11)
    local third = root * whitened(a, b):powm(1 / 3) * root
    close(spd:exp(a, tangent, 1 / 3), third, 1e-11)
    close(spd:mean({ a, b }, { weights = { 4, 2 } }), third, 1e-11)
    close(manifold.spd_frobenius():mean{ a, b }, (a + b) / 2, 1e-14)
    close(manifold.spd_log_euclidean():mean{ a, b }, ((a:logm() + b:logm()) / 2):expm(), 1e-11)
    local map = a:powm(-0.5) * (root * b * root):sym():powm(0.5) * a:powm(-0.5)
    local half = (toise.eye(6) + map) / 2
    close(manifold.spd_bures():mean{ a, b }, half * a * half, 1e-10)
  end)
end

tap.test("the logarithms sum to zero at the mean, however spread out or large", function()
  for _, case in ipairs{ { 70, 5, 1e-6 }, { 70, 5, 0.3 }, { 40, 4, 2 }, { 3, 66, 0.05 } } do
    local points = cloud(table.unpack(case))
    local mean, sum = spd:mean(points), 0
    for _, point in ipairs(points) do
      sum = sum + whitened(mean, point):logm()
    end
    tap.near(sum:norm() / #points, 0, 1e-8)
  end
end)

tap.test("the mean of one point, or of its copies, is that point under any loss", function()
  local a = random_spd(4, 1)
  for _, loss in ipairs{ "gaussian", "huber", "student", "tyler" } do
    close(spd:mean({ a }, { loss = loss }), a, 1e-12)
    close(spd:mean({ a, a, a }, { loss = loss }), a, 1e-12)
  end
end)

for _, loss in ipairs{ "huber", "student", "tyler" } do
  tap.test(("%s keeps the mean near when a tenth of the matrices are wild"):format(loss), function()
    for _, unit in ipairs{ 1, 1e-12 } do
      local points = cloud(100, 6, 0.2, unit)
      local clean = spd:mean(points)
      for i = 1, 10 do
        points[i] = random_spd(6, 500 + i, 1) * 100 * unit
      end
      local robust = spd:distance2(spd:mean(points, { loss = loss }), clean)
      tap.ok(math.sqrt(robust) <= math.sqrt(spd:distance2(spd:mean(points), clean)) / 3)
    end
  end)
end

tap.test("a robust mean has no units, and a weight counts as copies", function()
  local flat, x = manifold.euclidean(), matrix{ { 0, 1 }, { 1, 0 }, { 2, 2 }, { 1, 3 }, { 90, 70 } }
  local robust = flat:mean(x, { loss = "huber" })
  close(flat:mean(x * 1e-12, { loss = "huber" }), robust * 1e-12, 1e-8)
  close(flat:mean(x, { loss = "student", weights = { 2, 1, 0, 1, 1 } }),
    flat:mean({ { 0, 1 }, { 0, 1 }, { 1, 0 }, { 1, 3 }, { 90, 70 } }, { loss = "student" }), 1e-8)
end)

tap.test("a matrix or a data set gives a point in each row", function()
  local rows = matrix{ { 1, 0, 0, 4 }, { 4, 0, 0, 16 } }
  tap.near(spd:mean(rows), { { 2, 0 }, { 0, 8 } }, 1e-12)
  tap.near(spd:mean(toise.data(rows)), { { 2, 0 }, { 0, 8 } }, 1e-12)
end)

tap.test("bad input is refused by its cause", function()
  local eye = toise.eye(2)
  tap.fails(function() spd:mean{} end, "at least one point")
  tap.fails(function() spd:mean{ eye, toise.ones(2) } end, "item 2", "shrink")
  tap.fails(function() spd:mean{ eye, toise.eye(3) } end, "one shape")
  tap.fails(function() spd:mean({ eye }, { weights = { 1, 2 } }) end, "a weight for each")
  tap.fails(function() spd:mean({ eye, eye }, { weights = { 2, -1 } }) end, "not negative")
  tap.fails(function() spd:mean({ eye }, { los = "huber" }) end, "los")
  tap.fails(function() disc:mean(matrix{ { 0, 0 }, { 1, 0 } }) end, "row 2", "project")
  tap.fails(function() disc:exp({ 0, 0 }, { 100, 0 }) end, "rim")
  tap.fails(function() manifold.stiefel():log(eye, eye) end, "distance2")
  tap.fails(function() manifold.stiefel():mean{ eye } end, "distance2")
end)

tap.test("a row may be rounded off a surface, but not lie past a rim", function()
  tap.near(manifold.sphere():mean{ { 0.6000001, 0.8 } }, { { 0.6, 0.8 } }, 1e-6)
  local ball = toise.define.manifold{
    name = "ball",
    project = function(a) return a:norm() < 1 and a or a / a:norm() * (1 - 1e-9) end,
    retract = function(a, v) return a + v end,
    gradient = function(_, g) return g end,
  }()
  tap.fails(function() ball:mean{ { 1, 0 } } end, "item 1 is not a point")
end)

-- ---- The sphere and the ball ----

tap.test("on the sphere, geodesics are great circles, also to the opposite point", function()
  local sphere = manifold.sphere()
  tap.near(sphere:exp({ 1, 0, 0 }, { 0, 2, 0 }), { { math.cos(2), math.sin(2), 0 } }, 1e-14)
  tap.near(sphere:log({ 0.6, 0.8 }, { -0.6, -0.8 }):norm(), math.pi, 1e-14)
  tap.near(sphere:mean({ { 1, 0 }, { 0, 1 } }, { weights = { 2, 1 } }),
    { { math.cos(math.pi / 6), 0.5 } }, 1e-12)
end)

tap.test("the ball is accurate near its rim, in each row by itself", function()
  local near, nearer = 2 ^ -30, 2 ^ -40
  local length = math.log((2 - nearer) / nearer) - math.log((2 - near) / near)
  tap.near(disc:distance2({ 1 - near, 0 }, { 1 - nearer, 0 }), length ^ 2, 1e-12)
  local a, b = matrix{ { 1 - near, 0 }, { 0, 0 } }, matrix{ { 1 - nearer, 0 }, { 0, 0.5 } }
  local tangent = disc:log(a, b)
  tap.near(tangent:get(1, 1) / (near * (2 - near) / 2), length, 1e-12)
  tap.near(disc:exp(a, tangent), b:totable(), 1e-15)
  -- 1 - |x|^2 is 2^-29 - 2^-60 - 2^-62, of which plain arithmetic keeps the first term.
  local depth = 2 ^ -29 - 2 ^ -60 - 2 ^ -62
  local radius = math.log((1 + math.sqrt(1 - depth)) ^ 2 / depth)
  tap.near(math.sqrt(disc:distance2({ 0, 0 }, { 2 ^ -31, 1 - near })), radius, 1e-14)
  tap.near(disc:mean{ { 1 - near, 0 }, { near - 1, 0 } }, { { 0, 0 } }, 1e-9)
end)

tap.test("the ball's transport carries a geodesic's direction along", function()
  local a, b = { 0.5, 0.1, -0.3 }, { -0.2, 0.7, 0.4 }
  close(disc:transport(a, b, disc:log(a, b)), -disc:log(b, a), 1e-12)
end)

-- ---- The defaults, on Lorentz's model: rows (t, x) with t^2 - |x|^2 = 1 ----

local function flip(a)
  local flipped = a * 1
  flipped:set(1, 1, -a:get(1, 1))
  return flipped
end

local function minkowski(a, b)
  return a:dot(b) - 2 * a:get(1, 1) * b:get(1, 1)
end

local function lift(a)
  local point = a * 1
  point:set(1, 1, 0)
  point:set(1, 1, math.sqrt(1 + point:dot(point)))
  return point
end

local function flatten(point, a)
  return a + minkowski(point, a) * point
end

local function true_exp(point, tangent)
  local length = math.sqrt(minkowski(tangent, tangent))
  local up, down = math.exp(length), math.exp(-length)
  return length == 0 and point or lift((up + down) / 2 * point + (up - down) / 2 / length * tangent)
end

local function true_log(a, b)
  local way = flatten(a, b)
  local sinh = math.sqrt(minkowski(way, way))
  return math.log(sinh + math.sqrt(1 + sinh ^ 2)) / sinh * way
end

local function lorentz(changes)
  local definition = {
    name = "lorentz",
    nonpositive_curvature = true,
    project = lift,
    retract = function(point, tangent) return lift(point + tangent) end,
    gradient = function(point, euclidean) return flatten(point, flip(euclidean)) end,
    inner = function(_, u, v) return minkowski(u, v) end,
    transport = function(_, to, tangent) return flatten(to, tangent) end,
    distance2_value = function(a, b)
      return (-a:times(b):times(flip(toise.ones(a:shape()))):sum(1):sum(2)):acosh() ^ 2
    end,
  }
  for key, value in pairs(changes or {}) do
    definition[key] = value or nil
  end
  return toise.define.manifold(definition)()
end

local function in_disc(point)
  return point:columns(2, 3) / (1 + point:get(1, 1))
end

local rows, in_the_disc = {}, {}
for i = 1, 20 do
  rows[i] = lift(toise.randn(1, 3, i) + (i % 2 == 0 and 6 or -6))
  in_the_disc[i] = in_disc(rows[i])
end

tap.test("a distance alone gives the logarithm, the exponential and the mean", function()
  local space = lorentz()
  tap.equal({ toise.check(space) }, { true })
  for _, other in ipairs{ rows[2], rows[3] } do
    close(space:log(rows[1], other), true_log(rows[1], other), 1e-8)
    close(space:exp(rows[1], true_log(rows[1], other)), other, 1e-6)
  end
  tap.near(space:distance2(rows[1], rows[1]), 0, 1e-12)
  for _, loss in ipairs{ "gaussian", "huber" } do
    tap.near(in_disc(space:mean(rows, { loss = loss })),
      disc:mean(in_the_disc, { loss = loss }):totable(), 1e-7)
  end
end)

tap.test("a distance alone lets rows be searched and clustered", function()
  local x = {}
  for i, row in ipairs(rows) do
    x[i] = row:totable()[1]
  end
  local _, distances = toise.learner.index{ manifold = lorentz() }:fit(matrix(x)):neighbors(x, 20)
  local farthest = 0
  for _, other in ipairs(in_the_disc) do
    farthest = math.max(farthest, (disc:distance2(in_the_disc[1], other)))
  end
  tap.near(distances:get(1, 20), math.sqrt(farthest), 1e-9)
  local clusters = toise.learner.kmeans{ k = 2, manifold = lorentz() }:fit(matrix(x)):predict(x)
  for i = 2, #x do
    tap.ok(clusters[i] ~= clusters[i - 1])
  end
end)

tap.test("right slots pass the laws, with a distance or without", function()
  tap.equal({ toise.check(lorentz{ log = true_log, exp = true_exp }) }, { true })
  tap.equal({ toise.check(lorentz{ log = true_log, distance2_value = false }) }, { true })
  tap.equal({ toise.check(lorentz{
    mean = function(points, weights) return lorentz():mean(points, { weights = weights }) end,
  }) }, { true })
end)

local function unit(a)
  return a / a:norm()
end

for _, fault in ipairs{
  { "a logarithm of the wrong length", "log must be", { log = flatten } },
  { "a wrong logarithm without a distance", "log must be",
    { log = flatten, distance2_value = false } },
  { "a retraction for an exponential", "log must undo exp",
    { exp = function(point, tangent) return lift(point + tangent) end } },
  { "an exponential at half speed", "exp must start",
    { exp = function(point, tangent) return true_exp(point, tangent / 2) end } },
  { "a mean that ignores the weights", "sum to zero",
    { mean = function(points) return lorentz():mean(points) end } },
  { "distances that are not squared", "distances2 must",
    { distances2 = function(point, points)
      local lengths = {}
      for i, other in ipairs(points) do
        lengths[i] = math.sqrt(minkowski(true_log(point, other), true_log(point, other)))
      end
      return lengths
    end } },
  { "the length of a chord", "not of a chord",
    { distance2_value = false, distance2 = function(a, b)
      return minkowski(a - b, a - b), flatten(a, 2 * (a - b)), flatten(b, 2 * (b - a))
    end } },
  { "a sphere that claims to be hyperbolic", "drop the flag nonpositive_curvature", {
    project = unit, inner = false,
    retract = function(point, tangent) return unit(point + tangent) end,
    gradient = function(point, a) return a - point:dot(a) * point end,
    transport = function(_, to, a) return a - to:dot(a) * to end,
    distance2_value = false,
    distance2 = function(a, b) return manifold.sphere():distance2(a, b) end,
  } },
} do
  local what, advice, changes = table.unpack(fault)
  tap.test(what .. " is caught", function()
    local passed, failures = toise.check(lorentz(changes))
    tap.equal(passed, false)
    tap.contains(failures, advice)
  end)
end

tap.test("a mean that stalls says so, and one that is found does not", function()
  local points = { { 0.1, 0.2 }, { 0.5, -0.3 }, { -0.4, 0.1 } }
  local warnings = runtime.warnings_of(function()
    disc:mean(points, { loss = "huber" })
    disc:mean{ points[1], points[1], points[1] }
    spd:mean(cloud(10, 3, 1))
  end)
  tap.equal(warnings, {})
  local stuck = toise.define.manifold{
    name = "stuck",
    project = function(x) return x end,
    gradient = function(_, g) return g end,
    retract = function(x) return x end,
    log = function(x, y) return y - x end,
  }()
  warnings = runtime.warnings_of(function() stuck:mean(points) end)
  tap.contains(warnings[1], "manifold.stuck", "did not converge")
end)

tap.done()
