-- Reverse-mode automatic differentiation. The function runs on tracked values, which record each
-- operation on a tape; the tape is then read backwards, with the rules of toise.autodiff.rules.
local core = require "toise.core"
local options = require "toise.options"
local plain_methods = require "toise.autodiff.methods"
local tracked = require "toise.autodiff.tracked"

local autodiff = {}

local Tracked, PLAIN, RULE = tracked.metatable, tracked.PLAIN, tracked.RULE
local track, is_tracked, plain_of = tracked.new, tracked.is_tracked, tracked.plain_of
local shape, sum, expand = plain_methods.shape, plain_methods.sum, plain_methods.expand

-- Sums the gradient in a result over the sides along which an operand was broadcast.
local function unbroadcast(gradient, result, operand)
  if type(gradient) == "number" then
    return gradient * (result.height * result.width / math.max(1, operand.height * operand.width))
  end
  local height, width = shape(gradient)
  if height ~= result.height or width ~= result.width then
    gradient = expand(gradient, result.height, result.width)
  end
  if type(operand.plain) == "number" then
    return sum(gradient)
  end
  gradient = operand.height ~= result.height and sum(gradient, 1) or gradient
  return operand.width ~= result.width and sum(gradient, 2) or gradient
end

---@return any
local function full_adjoint(node)
  local adjoint = node.adjoint or 0
  if type(adjoint) == "number" and type(node.plain) ~= "number" then
    return core.filled(node.plain, adjoint)
  end
  return adjoint
end

local function pass_back(node)
  local call = node.call
  local rule = call[RULE]
  local adjoint = rule.elementwise and node.adjoint or full_adjoint(node)
  for i = 1, #rule do
    local input = call[i]
    if getmetatable(input) == Tracked then
      local gradient =
        rule[i](adjoint, node.saved, call[PLAIN + 1], call[PLAIN + 2], call[PLAIN + 3])
      if rule.elementwise then
        gradient = node.broadcast and unbroadcast(gradient, node, input) or gradient
      elseif type(input.plain) == "number" and type(gradient) ~= "number" then
        gradient = sum(gradient)
      end
      input.adjoint = input.adjoint and input.adjoint + gradient or gradient
    end
  end
end

-- The plain result, and the gradient of the sum of its items in each variable.
local function finish(result, tape, variables)
  if is_tracked(result) then
    if result.tape ~= tape then
      tracked.refuse_other_tape()
    end
    result.adjoint = 1
    for i = #tape, 1, -1 do
      if tape[i].adjoint and tape[i].height > 0 then
        pass_back(tape[i])
      end
    end
  end
  local gradients = {}
  for i, variable in ipairs(variables) do
    local gradient = full_adjoint(variable)
    -- Two variables may have got the same matrix, and :set on one must not reach the other.
    gradients[i] = i > 1 and type(gradient) ~= "number" and gradient:copy() or gradient
  end
  return plain_of(result), table.unpack(gradients)
end

local function describe(result)
  local plain = plain_of(result)
  return core.type(plain) == "matrix" and ("a %d x %d matrix"):format(plain:shape())
    or options.show(plain)
end

---The value of a scalar function, and its gradient in each argument.
---@param f fun(...: any): any It returns a number, or a 1 x 1 matrix.
---@param ... toise.Rows|number
---@return number value
---@return any ... The gradients, shaped as the arguments.
function autodiff.gradient(f, ...)
  options.expect(type(f) == "function", "the first argument of gradient", "a function", f)
  local tape, variables = {}, { ... }
  for i = 1, select("#", ...) do
    local given = variables[i] ---@type any
    if is_tracked(given) then
      tracked.refuse_other_tape()
    end
    variables[i] = track(type(given) == "number" and given or core.matrix(given), tape)
  end
  local result = f(table.unpack(variables))
  local plain = plain_of(result)
  if core.type(plain) == "matrix" and #plain == 1 and select(2, plain:shape()) == 1 then
    result = result:sum()
  elseif type(plain) ~= "number" then
    options.fail("the value must be a scalar, not %s%s", describe(result),
      core.type(plain) == "matrix" and ": :sum() makes one" or "")
  end
  return finish(result, tape, variables)
end

---The values and the slopes of a function that maps each item of a column on its own.
---@param f fun(t: any, ...: any): any
---@param t toise.Matrix
---@param ... any Constant arguments.
---@return toise.Matrix values
---@return toise.Matrix slopes
function autodiff.slopes(f, t, ...)
  local tape = {}
  local variable = track(t, tape)
  local result = f(variable, ...)
  if not is_tracked(result) or result.height ~= variable.height or result.width ~= 1 then
    options.fail("value must return rho(t), computed from t and shaped as it (%d x 1), not %s",
      variable.height, describe(result))
  end
  local values, slopes = finish(result, tape, { variable })
  return values, slopes
end

return autodiff
