-- What toise.minimize and toise.check take: a cost on a manifold, or on a product of several.
local autodiff = require "toise.autodiff"
local core = require "toise.core"
local options = require "toise.options"

local problem = {}

---@class toise.Problem
---@field start toise.Rows|toise.Rows[] A list if `manifold` is one.
---@field manifold? toise.Part|string|(toise.Part|string)[] By default "euclidean".
---@field optimizer? toise.Part|string By default "lbfgs".
---@field value? fun(...: any): any The cost alone; toise differentiates it.
---@field cost? fun(...: toise.Matrix): ... The cost, and its Euclidean gradient in each point.

---A copy of the problem, with a `cost` that gives the gradient.
---@param given toise.Problem
---@param owner string the function that takes it
---@return toise.Problem
function problem.read(given, owner)
  options.known(given, owner, "manifold optimizer start value cost")
  local value, copy = given.value, options.copy(given)
  if value ~= nil and given.cost ~= nil then
    options.fail("%s takes either value or cost, not both", owner)
  elseif value == nil and given.cost == nil then
    options.fail("%s needs the option cost, which returns the gradient too, or value", owner)
  elseif value ~= nil then
    options.expect(type(value) == "function", "value", "a function", value)
    copy.value = nil
    function copy.cost(...)
      return autodiff.gradient(value, ...)
    end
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
  local once, settings = problem.read(given, "step"), optimizer.options
  options.expect(given.optimizer == nil, "the optimizer of step's problem", "nil", given.optimizer)
  settings.max_iterations = 1
  once.optimizer = core.part("optimizer", optimizer, settings)
  return core.minimize(once)
end

return problem
