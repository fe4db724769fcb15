-- Each part written in Lua is held to a bundled one, or to a known minimum.
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local define, learner, matrix = toise.define, toise.learner, toise.matrix

local wine = toise.dataset("wine")
local iris = toise.dataset("iris")
local precise = toise.optimizer.lbfgs{ tolerance = 1e-7, max_iterations = 1000 }

local function student_slots(name)
  return {
    name = name,
    help = "Student's t",
    options = { dof = 3 },
    evaluate = function(t, dimension, options)
      local weight = options.dof + dimension
      return weight * (t / options.dof):log1p(), weight / (options.dof + t)
    end,
  }
end
local student = define.loss(student_slots("heavy"))

tap.test("a Student loss in Lua gives the bundled one's model", function()
  for _, make in ipairs{ learner.rgml, learner.rml } do
    tap.near(make{ loss = student{ dof = 5 } }:fit(wine):metric(),
      make{ loss = toise.loss.student{ dof = 5 } }:fit(wine):metric(), 1e-9)
  end
end)

tap.test("a new name works as a string, and marks whatever holds it", function()
  tap.equal(toise.loss.heavy().options, { dof = 3 })
  tap.ok(learner.pipeline{ learner.rgml{ loss = "heavy" } }.flags.serial)
  tap.ok(not learner.rgml().flags.serial)
end)

tap.test("a bundled name keeps its meaning", function()
  local heard, make = runtime.warnings_of(function() return define.loss(student_slots("tyler")) end)
  tap.equal(make().name, "tyler_lua")
  tap.contains(heard[1], "loss.tyler exists already", "loss.tyler_lua")
  tap.equal(toise.loss.tyler().flags, { scale_invariant = true })
end)

tap.test("options are checked, and a slot gets the defaults", function()
  tap.fails(function() student{ dov = 1 } end, 'did you mean "dof"')
  tap.fails(function() student{ dof = "x" } end, "dof must be a number")
  local seen
  local defaults = { word = "a", on = true, unset = false, list = { 1, 2 } }
  local make = define.loss{
    name = "optional", linear = true, options = defaults,
    validate = function(options) assert(options.word ~= "bad", "no bad words") end,
    evaluate = function(t, _, options)
      seen = options
      return t, 1
    end,
  }
  tap.near(select(2, make():evaluate({ 5, 6 }, 1)), { { 1, 1 } }, 0)
  tap.equal(seen, defaults)
  make{ unset = 2, list = { 3 } }:evaluate({ 5 }, 1)
  tap.equal({ seen.unset, seen.list }, { 2, { 3 } })
  tap.equal(make().flags, { linear = true, serial = true })
  tap.fails(function() make{ word = "bad" } end, "no bad words")
end)

tap.test("a definition that is incomplete or misspelt is refused", function()
  tap.fails(function() define.loss{ evaluate = print } end, "name")
  tap.fails(function() define.loss{ name = "a" } end, "evaluate")
  tap.fails(function() define.loss{ name = "a", evalute = print } end, 'did you mean "evaluate"')
  tap.fails(function() define.loss{ name = "a", evaluate = 1 } end, "must be a function")
  tap.fails(function() define.loss{ name = "a/b", evaluate = print } end, "letters")
  tap.fails(function() define.loss{ name = "a", evaluate = print, linear = 1 } end, "true or false")
  tap.fails(function() define.format{ name = "a" } end, "in C")
end)

tap.test("a generator in Lua gives the bundled one's model, and follows the seed", function()
  local corners = define.generator{
    name = "corners", by_label = true,
    points = function(data) return data:indicators() end,
  }
  tap.near(learner.rml{ generator = corners(), lambda = 1 }:fit(iris):metric(),
    learner.rml{ lambda = 1 }:fit(iris):metric(), 1e-10)
  local noise = define.generator{ name = "noise", points = function(data)
    return toise.randn(#data, 2)
  end }()
  tap.ok(noise:points(iris, { seed = 2 }) == noise:points(iris, { seed = 2 }))
  tap.ok(noise:points(iris, { seed = 2 }) ~= noise:points(iris, { seed = 3 }))
end)

tap.test("a kernel in Lua gives the bundled one's model, which loads only beside it", function()
  local bell = define.kernel{
    name = "rbf", options = { sigma = false },
    resolve = function(x, options) return { sigma = options.sigma or x:max() } end,
    tile = function(a, b, options) return (a:distance2(b) / (-2 * options.sigma ^ 2)):exp() end,
  }
  local bundled = toise.kernel.rbf{ sigma = iris.x:max() }
  local model = learner.rml{ kernel = bell(), lambda = 0.01 }:fit(iris)
  tap.near(model:transform(iris.x),
    learner.rml{ kernel = bundled, lambda = 0.01 }:fit(iris):transform(iris.x), 1e-8)
  local path = tap.file("bell.npz")
  model:save(path)
  tap.ok(toise.load_model(path):transform(iris.x) == model:transform(iris.x))
  local script = tap.file("load.lua", ("require('toise').load_model(%q)"):format(path))
  tap.contains(select(2, tap.shell("toise run " .. script)), "rbf_lua")
end)

-- The affine-invariant geometry, with tangents as plain symmetric matrices.
local function logarithm(a, b)
  local root, inverse = a:sqrtm(), a:powm(-0.5)
  local whitened = (inverse * b * inverse):logm()
  return root * whitened * root, whitened:dot(whitened)
end
local cone = define.manifold{
  name = "cone", positive_definite = true,
  project = function(m) return m:sym() end,
  retract = function(a, v) return (a + v + v * a:solve(v) / 2):sym() end,
  gradient = function(a, g) return a * g:sym() * a end,
  factor = function(a) return a:sqrtm() end,
  inner = function(a, u, v) return (a:solve(u) * a:solve(v)):trace() end,
  transport = function(from, to, v)
    local carry = to:sqrtm() * from:powm(-0.5)
    return carry * v * carry:t()
  end,
  distance2 = function(a, b)
    local towards_b, distance2 = logarithm(a, b)
    return distance2, -2 * towards_b, -2 * logarithm(b, a)
  end,
}

tap.test("a manifold in Lua leads RGML to the bundled one's minimum", function()
  local function metric(manifold)
    return learner.rgml{ loss = "gaussian", manifold = manifold, optimizer = precise }
      :fit(iris):metric()
  end
  tap.near(metric(cone()), metric("spd"), 1e-5)
end)

-- tr(A^-1 S) + log det A is least at A = S.
local scatter = matrix{ { 4, 1 }, { 1, 0.5 } }
local function likelihood(a)
  local inverse = a:inverse()
  return inverse:dot(scatter) + a:logdet(), inverse - inverse * scatter * inverse
end

tap.test("minimize finds a known minimum, and reports as a model does", function()
  local point, report =
    toise.minimize{ manifold = "spd", optimizer = precise, start = toise.eye(2), cost = likelihood }
  tap.near(point, scatter, 1e-5)
  tap.equal({ report.stop, #report.history, report.warnings },
    { "converged", report.iterations + 1, {} })
  tap.near(report.history[1].cost, 4.5, 1e-14)
end)

tap.test("the line search backs off from nil, and from a factorisation that fails", function()
  local refusals = 0
  local flat = define.manifold{
    name = "flat",
    project = function(m) return m end,
    retract = function(a, v)
      refusals = refusals + (v:norm() > 0.3 and 1 or 0)
      return v:norm() <= 0.3 and a + v or nil
    end,
    gradient = function(_, g) return g:sym() end,
  }
  for _, manifold in ipairs{ flat(), "euclidean" } do
    tap.near(toise.minimize{
      manifold = manifold, optimizer = precise, start = 9 * scatter, cost = likelihood,
    }, scatter, 1e-4)
  end
  tap.ok(refusals > 0)
end)

tap.test("a manifold's point can be other than its matrix", function()
  local positive = define.manifold{
    name = "positive",
    project = function(m) return m:log() end,
    matrix = function(point) return point:exp() end,
    retract = function(point, v) return point + v end,
    gradient = function(point, g) return g:times(point:exp()) end,
  }
  tap.near(toise.minimize{ manifold = positive(), optimizer = precise, start = { 1, 9 },
    cost = function(x) return (x - 3 * x:log()):sum(), 1 - 3 / x end }, { { 3, 3 } }, 1e-6)
end)

tap.test("minimize takes a product of manifolds", function()
  local direction = matrix{ { 3 }, { 4 } }
  local points = toise.minimize{
    manifold = { "spd", "stiefel" }, optimizer = precise,
    start = { toise.eye(2), toise.eye(2, 1) },
    cost = function(a, unit)
      local value, gradient = likelihood(a)
      return value - unit:dot(direction), gradient, -direction
    end,
  }
  tap.near(points[1], scatter, 1e-5)
  tap.near(points[2], direction / 5, 1e-6)
end)

tap.test("an optimizer in Lua keeps its state, and finds the minimum", function()
  local kept
  local momentum = define.optimizer{
    name = "momentum", options = { share = 0.3, max_iterations = 2000 },
    start = function(dimension) return { velocity = toise.zeros(dimension, 1) } end,
    step = function(state, gradient, search, options)
      kept = search
      local carried = search.iteration > 0 and search.transport(state.velocity) or 0 * gradient
      state.velocity = options.share * carried - gradient
      if search.inner(state.velocity, gradient) >= 0 then
        state.velocity = -gradient
      end
      return state.velocity, search.last_length and 2 * search.last_length
    end,
  }
  tap.equal(momentum().options, { tolerance = 1e-4, max_iterations = 2000, share = 0.3 })
  tap.near(toise.minimize{ manifold = cone(), optimizer = momentum{ tolerance = 1e-6 },
    start = toise.eye(2), cost = likelihood }, scatter, 1e-4)
  tap.fails(function() kept.inner(kept.last_gradient, kept.last_gradient) end, "only inside")
end)

tap.test("an objective in Lua leads learner.minimize to the least-squares fit", function()
  local centred = iris.x - iris.x:mean(1):expand(iris.x:shape())
  local targets, refreshed = iris:indicators() - 1 / 3, false
  local squares = define.objective{
    name = "squares",
    bind = function(data) return data:indicators() - 1 / 3 end,
    evaluate = function(wanted, z)
      local residual = z - z:mean(1):expand(z:shape()) - wanted
      return residual:dot(residual), 2 * residual
    end,
    start_scale = function(_, z) return 1 / z:norm() end,
    refresh = function(_, _, last) refreshed = refreshed or last end,
  }
  local model = learner.minimize{ objective = squares(), dims = 3, optimizer = precise }:fit(iris)
  tap.near(model:components(), (centred:t() * centred):solve(centred:t() * targets), 1e-4)
  tap.ok(refreshed)
end)

tap.test("a slot's warning stays in the report", function()
  local wary = define.generator{ name = "wary", points = function(data)
    toise.warn("take care")
    return data:indicators()
  end }
  tap.equal(learner.rml{ generator = wary() }:fit(iris).report.warnings, { "take care" })
end)

tap.test("a cost that falls without end is not blamed on the optimizer", function()
  local falling = define.loss{ name = "falling", value = function(t) return -t end }
  local fitted, problem = pcall(function() return learner.rgml{ loss = falling() }:fit(iris) end)
  -- Rounding decides whether the cost, its gradient or its slope overflows first.
  tap.ok(fitted and problem.report.stop ~= "converged" or problem:find("no minimum"), problem)
end)

tap.done()
