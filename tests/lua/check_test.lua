local signals = require "support.signals"
local tap = require "support.tap"
local toise = require "toise"

-- Options for the plugins that require some, and for those that are slow without.
local OPTIONS = {
  pipeline = { "scale", "knn" },
  tune = { candidates = { toise.learner.knn{ k = 1 }, toise.learner.knn{ k = 3 } } },
  minimize = { objective = "nca" },
  tangent = { manifold = "euclidean" },
  blend = { "knn", "rml" },
  kmeans = { k = 3 },
  gb_lmnn = { trees = 5 },
}

-- Rows for the plugins that cannot take the check's own.
local DATA = { shrink = signals.data{ count = 40, seed = 1 } }

for _, plugin in ipairs(toise.plugins()) do
  tap.test(("the bundled %s.%s passes"):format(plugin.kind, plugin.name), function()
    local part = toise[plugin.kind][plugin.name](OPTIONS[plugin.name])
    tap.ok(toise.check(part, { data = DATA[plugin.name] }))
  end)
end

local function unit(a)
  return a / a:norm()
end

local function flatten(point, a)
  return a - point * point:dot(a)
end

-- A sound definition of each kind.
local SOUND = {
  loss = {
    evaluate = function(t, p)
      return (p + 1) * (1 + t):log(), (p + 1) / (1 + t)
    end,
  },
  generator = {
    by_label = true,
    points = function(data)
      return data:indicators() * 2
    end,
  },
  manifold = {
    project = unit,
    retract = function(point, tangent)
      return unit(point + tangent)
    end,
    gradient = flatten,
    transport = function(_, to, tangent)
      return flatten(to, tangent)
    end,
  },
  optimizer = {
    step = function(_, gradient)
      return -gradient
    end,
  },
  objective = {
    evaluate = function(_, z)
      return z:dot(z), 2 * z
    end,
  },
  kernel = {
    tile = function(a, b)
      return (-a:distance2(b)):exp()
    end,
  },
}

local function define(kind, changes)
  local definition = { name = "mine" }
  for _, source in ipairs{ SOUND[kind], changes or {} } do
    for key, value in pairs(source) do
      definition[key] = value
    end
  end
  return toise.define[kind](definition)()
end

for _, kind in ipairs{ "loss", "generator", "manifold", "optimizer", "objective", "kernel" } do
  tap.test(("the sound %s in Lua passes"):format(kind), function()
    tap.equal({ toise.check(define(kind)) }, { true })
  end)
end

tap.test("a loss with a kink, a flat end or large values passes", function()
  for _, evaluate in ipairs{
    function(t, p) return t:minimum(p), t:less(p) end,
    function(t) return 1 - (-t):exp(), (-t):exp() end,
    function(t) return 1e9 + t ^ 3, 3 * t ^ 2 end,
    function(t) return t:sqrt(), 0.5 / t:sqrt() end,
  } do
    tap.ok(toise.check(define("loss", { evaluate = evaluate })))
  end
end)

tap.test("a manifold with square matrices only, and its own inner product, passes", function()
  tap.ok(toise.check(toise.define.manifold{
    name = "cone",
    project = function(a) return a:sym() end,
    retract = function(a, v) return a + v + 0.5 * v * a:solve(v) end,
    gradient = function(a, g) return a * g:sym() * a end,
    inner = function(a, u, v) return (a:solve(u) * a:solve(v)):trace() end,
  }()))
end)

tap.test("a manifold that is a single point at some shape passes", function()
  local function basis(a)
    return a * (a:t() * a):powm(-0.5)
  end
  local function across(x, a)
    return a - x * (x:t() * a)
  end
  tap.ok(toise.check(toise.define.manifold{
    name = "subspaces",
    project = basis,
    retract = function(x, v) return basis(x + v) end,
    gradient = across,
    transport = function(_, to, v) return across(to, v) end,
  }()))
end)

-- What is wrong; the kind; what the message says; the changes.
local FAULTS = {
  { "a slope of the wrong sign", "loss", "sign is wrong",
    { evaluate = function(t) return t:log(), -1 / t end } },
  { "a slope that is wrong for large t only", "loss", "gradient",
    { evaluate = function(t, p) return t:minimum(p), 1 end } },
  { "a slope of zero", "loss", "derivative 0 ", { evaluate = function(t) return t, 0 end } },
  { "a forgotten dimension", "loss", "in dimension 4",
    { evaluate = function(t, p) return p * t:log(), 1 / t end } },
  { "a result that mixes the block's items", "loss", "item by item",
    { evaluate = function(t) return t / t:mean(), 1 / t:mean() end } },
  { "a false flag", "loss", "drop the flag linear", { linear = true } },
  { "an error", "loss", "no such luck", { evaluate = function() error("no such luck") end } },
  { "one point for all rows", "generator", "same point",
    { points = function(data) return toise.ones(#data, 2) end } },
  { "points that a new class moves", "generator", "a new class moves",
    { points = function(data) return data:indicators() / #data.classes end } },
  { "a gradient that is no tangent", "manifold", "`gradient` does not agree",
    { gradient = function(_, euclidean) return euclidean end } },
  { "a retraction that leaves", "manifold", "leaves the manifold",
    { retract = function(point, tangent) return point + tangent end } },
  { "a transport that is not linear", "manifold", "not linear",
    { transport = function(_, to, tangent) return unit(flatten(to, tangent)) end } },
  { "a distance that is not squared", "manifold", "first point is wrong",
    { distance2 = function(a, b)
      return (a - b):norm(), flatten(a, 2 * (a - b)), flatten(b, 2 * (b - a))
    end } },
  { "a misspelt name that only some shapes reach", "manifold", "on a 5 x 1 matrix",
    { project = function(a) return select(2, a:shape()) == 1 and a / a:nrom() or unit(a) end } },
  { "a false positive_definite", "manifold", "positive_definite", { positive_definite = true } },
  { "a false axis_aligned", "manifold", "axis_aligned", { axis_aligned = true } },
  { "steps along one axis only", "optimizer", "from the minimum",
    { step = function(_, gradient)
      local direction = gradient * 0
      direction:set(1, 1, -gradient:get(1, 1))
      return direction
    end } },
  { "a gradient without its factor", "objective", "lost factor",
    { evaluate = function(_, z) return z:dot(z), z end } },
  { "a refresh that always changes", "objective", "never converges",
    { refresh = function() return true end } },
  { "a width taken from the tile", "kernel", "`resolve`",
    { tile = function(a, b) return (-a:distance2(b) / a:norm()):exp() end } },
}

for _, fault in ipairs(FAULTS) do
  local what, kind, advice, changes = table.unpack(fault)
  tap.test(("%s is caught in the %s"):format(what, kind), function()
    local passed, failures = toise.check(define(kind, changes))
    tap.equal(passed, false)
    tap.contains(failures, kind .. ".mine fails", advice)
  end)
end

tap.test("what is no part is an error", function()
  tap.fails(function() toise.check(toise.loss.tyler) end, "part")
end)

tap.done()
