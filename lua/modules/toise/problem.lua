-- What toise.minimize and toise.check take: a cost on a manifold, or on a product of several.
local autodiff = require "toise.autodiff"
local options = require "toise.options"

---@class toise.Problem
---@field start toise.Rows|toise.Rows[] A list if `manifold` is one.
---@field manifold? toise.Part|string|(toise.Part|string)[] By default "euclidean".
---@field optimizer? toise.Part|string By default "lbfgs".
---@field value? fun(...: any): any The cost alone; toise differentiates it.
---@field cost? fun(...: toise.Matrix): ... The cost, and its Euclidean gradient in each point.

---The same problem, with a `cost` that gives the gradient.
---@param given toise.Problem
---@param owner string the function that takes it
---@return toise.Problem
local function read_problem(given, owner)
  options.known(given, owner, "manifold optimizer start value cost")
  local value = given.value
  if (value == nil) == (given.cost == nil) then
    options.fail("%s needs either the option value, or cost, which also returns the gradient", owner)
  elseif value == nil then
    return given
  end
  options.expect(type(value) == "function", "value", "a function", value)
  local problem = options.copy(given)
  problem.value = nil
  function problem.cost(...)
    return autodiff.gradient(value, ...)
  end
  return problem
end

return read_problem
