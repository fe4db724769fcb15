-- Reverse-mode automatic differentiation. The function runs on tracked values, which record each
-- operation on a tape; the tape is then read backwards, with the rules of toise.autodiff.rules.
local core = require "toise.core"
local options = require "toise.options"
local plain_methods = require "toise.autodiff.methods"
local rules = require "toise.autodiff.rules"

local autodiff = {}

---A matrix or a number that depends on the variables.
---@class toise.Tracked
---@field plain toise.Matrix|number
---@field height integer
---@field width integer
---@field tape toise.Tracked[] Every value that was computed from the variables, in order.
---@field call? any[] How it was computed: three arguments, their plain values, and the rule.
---@field broadcast boolean Whether an argument may have had another shape than it.
---@field saved? any What the rule needs besides; by default the result.
---@field adjoint? toise.Matrix|number The gradient in it so far. A number stands for all its items.

-- Lua's own functions quote this name when they refuse an argument.
local Tracked = { __name = "a value that is being differentiated: write x:log() for math.log(x)" }

local shape, sum, expand = plain_methods.shape, plain_methods.sum, plain_methods.expand

local function is_tracked(value)
  return getmetatable(value) == Tracked
end

local PLAIN, RULE = 3, 7 -- Places in a call.

-- `like`, if given, is a tracked value that is known to have the same shape.
local function track(plain, tape, call, saved, like)
  local height, width = 1, 1
  if like then
    height, width = like.height, like.width
  elseif type(plain) ~= "number" then
    height, width = shape(plain)
  end
  local node = setmetatable({
    plain = plain, height = height, width = width, tape = tape, adjoint = false,
    call = call, saved = saved or plain, broadcast = not like,
  }, Tracked)
  tape[#tape + 1] = call and node
  return node
end

local function refuse_other_tape()
  options.fail("a value of another differentiation cannot be used in this one: derivatives do not "
    .. "nest, and a value that is kept for later needs :detach()")
end

---- The forward pass

local function is_number(value)
  return type(getmetatable(value) == Tracked and value.plain or value) == "number"
end

-- Applies an operation to the plain values of its arguments, and records it.
local function apply(name, rule, a, b, c)
  rule = rule.of_number and (is_number(a) or is_number(b)) and rule.of_number or rule
  local call, tracked, others = { a, b, c, a, b, c, rule }, nil, false
  for i = 1, c and 3 or b and 2 or 1 do
    local input = call[i]
    if getmetatable(input) == Tracked then
      if tracked and tracked.tape ~= input.tape then
        refuse_other_tape()
      elseif not (rule.results and rule.results[1] or rule)[i] and not rule.constant then
        options.fail("%s cannot be differentiated in this argument", name)
      end
      tracked, others, call[PLAIN + i] = input, others or tracked, input.plain
    elseif rule[i] and input and type(input) ~= "number" then
      -- A later :set on the constant does not reach this alias.
      others, call[PLAIN + i] = true, core.matrix(input)
    end
  end
  local result, saved = rule.run(call[PLAIN + 1], call[PLAIN + 2], call[PLAIN + 3])
  if rule.constant or not tracked then
    return result
  elseif not rule.results then
    local same_shape = rule.elementwise and not others and name ~= "expand"
    return track(result, tracked.tape, call, saved, same_shape and tracked)
  end
  local nodes = {}
  for i, plain in ipairs(result) do
    call = { a, nil, nil, a.plain, nil, nil, rule.results[i] }
    nodes[i] = track(plain, tracked.tape, call, result)
  end
  return table.unpack(nodes)
end

local function refuse_operation(name)
  options.fail("%s cannot be differentiated: use the matrix operations, or :detach() its argument "
    .. "to hold that constant", name)
end

-- A function of toise.core hands its call over to this one when an argument is tracked.
function Tracked.__differentiate(name, first, ...)
  if name == "type" then
    return nil
  end
  local rule = rules.operators[name] or rules.methods[name]
  if getmetatable(first) == "toise.part" then
    name = first.kind .. "." .. name
    rule = rules.slots[name]
  end
  return apply(name, rule or refuse_operation(name), first, ...)
end

local methods = {}

for name, rule in pairs(rules.methods) do
  methods[name] = function(a, b, c)
    return apply(name, rule, a, b, c)
  end
end

for name, rule in pairs(rules.operators) do
  Tracked[name] = function(a, b)
    return apply(name, rule, a, rule[2] and b)
  end
end

function methods.detach(self)
  return self.plain
end

function methods.shape(self)
  return self.height, self.width
end

function Tracked.__len(self)
  return self.height
end

function Tracked.__index(self, key)
  if math.type(key) then
    return self.plain[key] and methods.get(self, key, 1)
  end
  return methods[key] or plain_methods[key] and function()
    refuse_operation(key)
  end
end

local function plain_of(value)
  return is_tracked(value) and value.plain or value
end

function Tracked.__lt(a, b)
  return plain_of(a) < plain_of(b)
end

function Tracked.__le(a, b)
  return plain_of(a) <= plain_of(b)
end

function Tracked.__tostring(self)
  return tostring(self.plain)
end

for name, symbol in pairs{ __mod = "%", __idiv = "//" } do
  Tracked[name] = function()
    refuse_operation(symbol)
  end
end

---- The backward pass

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
      refuse_other_tape()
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
    local given = variables[i]
    if is_tracked(given) then
      refuse_other_tape()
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
  return finish(result, tape, { variable })
end

return autodiff
