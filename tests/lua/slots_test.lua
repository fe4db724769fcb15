-- Each slot of each kind goes wrong in each way, early and late in a fit.
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local iris = toise.dataset("iris")
local brief = toise.optimizer.lbfgs{ max_iterations = 3 }

local function same(value)
  return value
end

-- For each kind, slots that work, and a learner that calls the one under test.
local KINDS = {
  loss = {
    { evaluate = function(t) return t:log1p(), 1 / (1 + t) end },
    function(loss) return learner.rml{ loss = loss, lambda = 1 } end,
  },
  generator = {
    { points = function(data) return data:indicators() end },
    function(generator) return learner.rml{ generator = generator } end,
  },
  kernel = {
    { resolve = function() return {} end, tile = function(a, b) return a * b:t() end },
    function(kernel) return learner.rml{ kernel = kernel, landmarks = 10, lambda = 1 } end,
  },
  optimizer = {
    { start = same, step = function(_, gradient) return -gradient end },
    function(optimizer) return learner.rgml{ optimizer = optimizer } end,
    options = { max_iterations = 3 },
  },
  objective = {
    {
      bind = same,
      evaluate = function(_, z) return z:dot(z), 2 * z end,
      start_scale = function() return 1 end,
      refresh = function() return false end,
    },
    function(objective) return learner.minimize{ objective = objective, optimizer = brief } end,
  },
  manifold = {
    {
      project = same,
      matrix = same,
      retract = function(a, v) return a + v end,
      gradient = function(_, g) return g:sym() end,
      factor = function(a) return a:cholesky() end,
      inner = function(_, u, v) return u:dot(v) end,
      transport = function(_, _, v) return v end,
      distance2 = function(a, b) return (a - b):dot(a - b), 2 * (a - b), 2 * (b - a) end,
    },
    function(manifold, slot)
      if slot == "matrix" then
        return learner.nca{ manifold = manifold, optimizer = brief }
      end
      return learner.rgml{ loss = "gaussian", manifold = manifold, optimizer = brief }
    end,
    positive_definite = true,
  },
}

local FAULTS = {
  raises = function() error("boom") end,
  yields = coroutine.yield,
  ["returns text"] = function() return "text", "text", "text" end,
  ["returns another shape"] = function() return toise.eye(7, 9), toise.eye(7, 9) end,
}

-- These may return anything.
local FREE = { start = true, bind = true, refresh = true }

-- Fits with a slot that does `fault` at this call. Returns the outcome, and the slot's calls.
local function fit(kind, slot, fault, failing_call)
  local given, calls = KINDS[kind], 0
  local definition =
    { name = "odd", options = given.options, positive_definite = given.positive_definite }
  for name, body in pairs(given[1]) do
    definition[name] = name ~= slot and body or function(...)
      calls = calls + 1
      return (calls == failing_call and fault or body)(...)
    end
  end
  local made = given[2](toise.define[kind](definition)(), slot)
  local ok, message = coroutine.resume(coroutine.create(made.fit), made, iris)
  return ok, tostring(message), calls
end

for _, kind in ipairs{ "loss", "generator", "kernel", "optimizer", "objective", "manifold" } do
  tap.test(("a fault in any slot of a %s names it, and leaks nothing"):format(kind), function()
    local before = runtime.memory_used()
    for slot in pairs(KINDS[kind][1]) do
      local works, problem, calls = fit(kind, slot)
      tap.ok(works and calls > 0, ("%s is called %d times: %s"):format(slot, calls, problem))
      for way, fault in pairs(FAULTS) do
        for _, call in ipairs(FREE[slot] and way:find("^returns") and {} or { 1, calls }) do
          local ok, message = fit(kind, slot, fault, call)
          tap.ok(not ok and message:find(kind .. ".odd", 1, true),
            ("%s %s at call %d: %s"):format(slot, way, call, message))
        end
      end
    end
    tap.equal(runtime.memory_used(), before)
  end)
end

tap.test("a part in Lua stays on its thread, however deep it is held and after loading", function()
  local _ <close> = runtime.limit{ threads = 4 }
  local kernel = toise.define.kernel{ name = "plain", tile = KINDS.kernel[1].tile }()
  local letter = toise.dataset("letter"):split{ train = 0.1 }
  local function fit_tuned(part)
    local rml = learner.rml{ kernel = part, landmarks = 10, lambda = 1 }
    return learner.tune{ learner.pipeline{ "scale", rml }, folds = 2 }:fit(letter)
  end
  fit_tuned(kernel):save(tap.file("plain.npz"))
  local rows = toise.dataset("letter").x
  local difference = toise.load_model(tap.file("plain.npz")):transform(rows)
    - fit_tuned("linear"):transform(rows)
  tap.near(difference:abs():max(), 0, 1e-8)
end)

tap.test("a finalizer may use toise in the middle of a fit", function()
  local finalized = 0
  local loss = toise.define.loss{ name = "littering", evaluate = function(t)
    setmetatable({}, { __gc = function()
      finalized = finalized + learner.scale():fit(iris).inputs
    end })
    collectgarbage()
    return KINDS.loss[1].evaluate(t)
  end }
  local plain = toise.define.loss{ name = "tidy", evaluate = KINDS.loss[1].evaluate }
  tap.near(learner.rgml{ loss = loss() }:fit(iris):metric(),
    learner.rgml{ loss = plain() }:fit(iris):metric(), 0)
  tap.ok(finalized > 0)
end)

tap.done()
