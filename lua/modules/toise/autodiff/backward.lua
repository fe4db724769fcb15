-- The backward pass: reads a tape from its end, and gives each value the gradient in it.
local core = require "toise.core"
local plain_methods = require "toise.autodiff.methods"
local tracked = require "toise.autodiff.tracked"

local Tracked, PLAIN, RULE = tracked.metatable, tracked.PLAIN, tracked.RULE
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

---- An item that the result does not use, as on the side that `where` does not take, has the
---- gradient 0. Times a slope that is NaN or infinite, that would be NaN. A `careful` pass, made
---- only if a plain one gave such a gradient, keeps it 0.

local function total(value)
  return type(value) == "number" and value or sum(value)
end

local function is_finite(value)
  return math.abs(total(value)) < math.huge
end

local function is_zero(value)
  return (type(value) == "number" and value or value:norm()) == 0
end

local function zero_where_unused(gradient, adjoint)
  if type(adjoint) == "number" then
    return gradient
  end
  return adjoint:where(gradient, 0)
end

local LARGE = 1e150 -- It stands for infinity, and its square is finite.

-- Replaces NaN by 0 and infinity by LARGE. The final result is finite, so such an item had no
-- effect on it, and its gradient is 0; multiplying that by NaN or infinity would give NaN.
local function made_finite(value)
  if core.type(value) ~= "matrix" or is_finite(value) then
    return value
  end
  return value:equal(value):where(value, 0):minimum(LARGE):maximum(-LARGE)
end

local function pass_back(node, careful)
  local call = node.call
  local rule = call[RULE]
  local adjoint = rule.elementwise and node.adjoint or full_adjoint(node)
  local saved, a, b, c = node.saved, call[PLAIN + 1], call[PLAIN + 2], call[PLAIN + 3]
  if careful and is_zero(adjoint) then
    return
  elseif careful and not rule.elementwise then
    saved = rawequal(saved, node.plain) and made_finite(saved) or saved
    a, b = made_finite(a), made_finite(b)
  end
  for i = 1, #rule do
    local input = call[i]
    if getmetatable(input) == Tracked then
      local gradient = rule[i](adjoint, saved, a, b, c)
      if rule.elementwise then
        gradient = careful and zero_where_unused(gradient, adjoint) or gradient
        gradient = node.broadcast and unbroadcast(gradient, node, input) or gradient
      elseif type(input.plain) == "number" and type(gradient) ~= "number" then
        gradient = sum(gradient)
      end
      input.adjoint = input.adjoint and input.adjoint + gradient or gradient
    end
  end
end

local function forget_adjoints(nodes)
  for i = 1, #nodes do
    nodes[i].adjoint = false
  end
end

local function sweep(result, tape, variables, careful)
  forget_adjoints(tape)
  forget_adjoints(variables)
  if getmetatable(result) == Tracked then
    result.adjoint = 1
    for i = #tape, 1, -1 do
      if tape[i].adjoint and tape[i].height > 0 then
        pass_back(tape[i], careful)
      end
    end
  end
  local gradients = {}
  for i, variable in ipairs(variables) do
    local gradient = full_adjoint(variable)
    -- Two variables may have got the same matrix, and :set on one must not reach the other.
    gradients[i] = i > 1 and type(gradient) ~= "number" and gradient:copy() or gradient
  end
  return gradients
end

---The gradient of the sum of the result's items, in each variable.
---@param result any
---@param tape toise.Tracked[]
---@param variables toise.Tracked[]
---@return (toise.Matrix|number)[]
local function backward(result, tape, variables)
  local gradients = sweep(result, tape, variables, false)
  for _, gradient in ipairs(gradients) do
    if not is_finite(gradient) and is_finite(result.plain) then
      return sweep(result, tape, variables, true)
    end
  end
  return gradients
end

return backward
