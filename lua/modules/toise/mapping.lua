-- The slots of a map, from the `start` and `value` that toise.define.map takes.
local autodiff = require "toise.autodiff"
local call_tracked = require "toise.autodiff.equality"
local core = require "toise.core"
local options = require "toise.options"

-- The probe for a map's width has more than one row, so that a result that is turned over shows.
local PROBE_ROWS = 2

---The gradient of the cost in each parameter, given its gradient in the embedded rows.
---@param value function
local function differentiated(value)
  return function(parameters, x, z_gradient, settings)
    local _, gradients = autodiff.named_gradient(function(tracked)
      return call_tracked(value, tracked, x, settings):times(z_gradient):sum()
    end, parameters)
    return gradients
  end
end

local function check_start(parameters, learning)
  if type(parameters) ~= "table" then
    options.fail("start must return a table of named matrices, not %s", options.show(parameters))
  end
  for name, matrix in pairs(parameters) do
    if type(name) ~= "string" or core.type(matrix) ~= "matrix" then
      options.fail("start must return a table of named matrices, but its %s is %s",
        options.show(name), options.show(matrix))
    end
  end
  options.expect(type(learning) == "table", "the second result of start", "a table", learning)
  for name in pairs(learning) do
    if not parameters[name] then
      options.fail("start says how to learn %s, which is no parameter", options.show(name))
    end
  end
end

---Makes `start` give the map's width too, which it finds by a forward pass.
---@param start function
---@param forward function
local function measured(start, forward)
  return function(inputs, dims, settings)
    local parameters, learning = start(inputs, dims, settings)
    learning = learning or {}
    check_start(parameters, learning)
    local z = forward(options.copy(parameters), core.ones(PROBE_ROWS, inputs),
      settings)
    if core.type(z) ~= "matrix" or z:shape() ~= PROBE_ROWS then
      options.fail("value must return a matrix with a row for each row of x, not %s",
        core.type(z) == "matrix" and ("%d x %d for %d rows"):format(z:shape(),
          select(2, z:shape()), PROBE_ROWS) or options.show(z))
    end
    return parameters, learning, select(2, z:shape())
  end
end

---@param specification table
---@return table slots
return function(specification)
  local slots = options.copy(specification)
  local value = slots.value
  if value ~= nil and (slots.forward_doubles or slots.backward_doubles) then
    options.fail("define takes either value or forward_doubles and backward_doubles, not both")
  elseif not slots.forward_doubles then
    options.expect(type(value) == "function", "value", "a function", value)
    slots.forward_doubles, slots.backward_doubles = value, differentiated(value)
  end
  if type(slots.start) == "function" then
    slots.start = measured(slots.start, slots.forward_doubles)
  end
  return slots
end
