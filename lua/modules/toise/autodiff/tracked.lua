-- The forward pass: values that have the operations of matrices, and record each one on a tape.
local core = require "toise.core"
local options = require "toise.options"
local plain_methods = require "toise.autodiff.methods"
local rules = require "toise.autodiff.rules"

---A matrix or a number that depends on the variables.
---@class toise.Tracked
---@field plain toise.Matrix|number
---@field height integer
---@field width integer
---@field tape toise.Tracked[] Every value that was computed from the variables, in order.
---@field call? any[] How it was computed: three arguments, their plain values, and the rule.
---  For one of several results, `whole` is the operation's rule and `part` the result's number.
---@field broadcast boolean Whether an argument may have had another shape than it.
---@field saved? any What the rule needs besides; by default the result.
---@field adjoint? toise.Matrix|number The gradient in it so far. A number stands for all its items.

-- Lua's own functions quote this name when they refuse an argument.
---@type table<string, any>
local Tracked = { __name = "a value that is being differentiated: write x:log() for math.log(x)" }

local shape = plain_methods.shape

local function is_tracked(value)
  return getmetatable(value) == Tracked
end

local SYMBOLS = { __add = "+", __sub = "-", __mul = "*", __div = "/", __pow = "^" }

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

local function is_number(value)
  return type(getmetatable(value) == Tracked and value.plain or value) == "number"
end

-- A snapshot of an untracked operand, so that a later :set on the operand does not change the tape.
local function constant(name, operand)
  if type(operand) ~= "table" and core.type(operand) ~= "matrix" then
    options.fail("%s needs a matrix or a number, not %s", SYMBOLS[name] or name,
      options.show(operand))
  end
  return core.matrix(operand)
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
      others, call[PLAIN + i] = true, constant(name, input)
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
    call = { a, nil, nil, a.plain, nil, nil, rule.results[i], whole = rule, part = i }
    nodes[i] = track(plain, tracked.tape, call, result)
  end
  tracked.tape.decomposes = true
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
  elseif name == "matrix" then
    return first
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
    if not a or not b then
      constant(name, a and b)
    end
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

local function comparable(value)
  local plain = plain_of(value)
  if not math.type(plain) then
    options.fail("<, >, <= and >= compare numbers, not %s: to choose item by item, write "
      .. "x:greater(y):where(a, b)", options.show(plain))
  end
  return plain
end

function Tracked.__lt(a, b)
  return comparable(a) < comparable(b)
end

function Tracked.__le(a, b)
  return comparable(a) <= comparable(b)
end

function Tracked.__eq(a, b)
  return plain_of(a) == plain_of(b)
end

function Tracked.__concat(a, b)
  return tostring(a) .. tostring(b)
end

function Tracked.__newindex()
  refuse_operation("an assignment to an item")
end

function Tracked.__tostring(self)
  return tostring(self.plain)
end

for name, symbol in pairs{ __mod = "%", __idiv = "//" } do
  Tracked[name] = function()
    refuse_operation(symbol)
  end
end

return {
  metatable = Tracked, PLAIN = PLAIN, RULE = RULE, new = track, is_tracked = is_tracked,
  plain_of = plain_of, refuse_other_tape = refuse_other_tape,
}
