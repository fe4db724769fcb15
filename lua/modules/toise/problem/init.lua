-- What toise.minimize and toise.check take: a cost on a manifold, or on a product of several.
local autodiff = require "toise.autodiff"
local call_tracked = require "toise.autodiff.equality"
local core = require "toise.core"
local options = require "toise.options"
local read_batches = require "toise.problem.batches"

local problem = {}

---@class toise.Problem
---@field start toise.Rows|toise.Rows[] A list if `manifold` is one.
---@field manifold? toise.Part|string|(toise.Part|string)[] By default "euclidean".
---@field optimizer? toise.Part|string By default "lbfgs", or with batches "adam".
---@field value? fun(...: any): any The cost alone; toise differentiates it.
---@field cost? fun(...: toise.Matrix): ... The cost, and its Euclidean gradient in each point.
---@field batches? toise.RowBatches|fun(number: integer): any The cost's last argument is a batch.
---@field callback? fun(step: toise.Step): boolean? Called after each step; true ends the run.

---@class toise.Step
---@field iteration integer
---@field point any
---@field cost number
---@field gradient number Its norm.

-- A function that calls `f` with the current batch as its last argument, and one that draws anew.
local function on_batches(f, batch_of)
  local number, batch = 0, nil
  local function draw()
    number = number + 1
    batch = batch_of(number)
    if batch == nil then
      options.fail("batches returned nothing for batch %d: it must give one at every call", number)
    end
  end
  return function(...)
    local arguments = { ... }
    arguments[#arguments + 1] = batch
    return call_tracked(f, table.unpack(arguments))
  end, draw
end

---A copy of the problem, with a `cost` that gives the gradient, and `draw` in place of `batches`.
---@param given toise.Problem
---@param owner string the function that takes it
---@return table
function problem.read(given, owner)
  options.known(given, owner, "manifold optimizer start value cost batches callback")
  local f, copy = given.value or given.cost, options.copy(given)
  if given.value ~= nil and given.cost ~= nil then
    options.fail("%s takes either value or cost, not both", owner)
  elseif given.value == nil and given.cost == nil then
    options.fail("%s needs the option cost, which returns the gradient too, or value", owner)
  end
  options.expect(type(f) == "function", given.value ~= nil and "value" or "cost", "a function", f)
  options.expect(given.callback == nil or type(given.callback) == "function", "callback",
    "a function", given.callback)
  if given.batches ~= nil then
    copy.optimizer = core.part("optimizer", given.optimizer or "adam")
    f, copy.draw = on_batches(f, read_batches(given.batches, copy.optimizer))
  end
  copy.value, copy.batches = nil, nil
  copy.cost = given.cost and f or function(...)
    return autodiff.gradient(f --[[@as function]], ...)
  end
  return copy
end

---Finds the point at which the cost is least.
---@param given toise.Problem
---@return any point A matrix, or a list of them if `manifold` is a list.
---@return toise.Report
function problem.minimize(given)
  return core.minimize(problem.read(given, "minimize"))
end

---The same for one step of an optimizer: the method `step` of its part.
---@param optimizer toise.Part
---@param given toise.Problem
---@return any point
---@return toise.Report
function problem.step(optimizer, given)
  options.expect(type(given) == "table", "the problem of step", "a table", given)
  options.expect(given.optimizer == nil, "the optimizer of step's problem", "nil", given.optimizer)
  local once, settings = options.copy(given), optimizer.options
  settings.max_iterations = 1
  once.optimizer = core.part("optimizer", optimizer, settings)
  return core.minimize(problem.read(once, "step"))
end

return problem
