-- The slots of an objective that has parameters of its own.
local autodiff = require "toise.autodiff"
local call_tracked = require "toise.autodiff.equality"
local core = require "toise.core"
local options = require "toise.options"

local function is_finite(value)
  local size = core.type(value) == "matrix" and #value:tolist() > 0 and value:abs():max()
    or type(value) == "number" and math.abs(value)
  return size and size < math.huge
end

local function checked(parameters)
  if type(parameters) ~= "table" or next(parameters) == nil then
    options.fail("parameters must return a table of named numbers and matrices, not %s",
      options.show(parameters))
  end
  for name, value in pairs(parameters) do
    if type(name) ~= "string" or not is_finite(value) then
      options.fail("parameters must return a table of named, finite numbers and matrices, but its "
        .. "%s is %s", options.show(name), options.show(value))
    end
  end
  return parameters
end

---The slot `evaluate`: the value, its gradient in z, and a table of those in the parameters.
---@param value function
local function differentiated(value)
  return function(state, z, parameters, rows, settings)
    local total, gradients, z_gradient = autodiff.named_gradient(function(tracked, tracked_z)
      return call_tracked(value, state, tracked_z, tracked, rows, settings)
    end, parameters, z)
    return total, z_gradient, gradients
  end
end

---@param specification table
---@return table slots
return function(specification)
  local slots = options.copy(specification)
  local start, bind, value = slots.parameters, slots.bind, slots.value
  options.expect(type(start) == "function", "parameters", "a function", start)
  options.expect(bind == nil or type(bind) == "function", "bind", "a function", bind)
  function slots.bind(data, settings)
    local state = data
    if bind then
      state = bind(data, settings)
    end
    return state, function(z, rows)
      return checked(start(state, z, rows, settings))
    end
  end
  if value ~= nil then
    options.expect(type(value) == "function", "value", "a function", value)
    options.expect(slots.evaluate == nil, "evaluate", "nil beside value", slots.evaluate)
    slots.value, slots.evaluate = nil, differentiated(value)
  end
  -- A batch that is bound alone numbers its classes afresh, which would mix up their parameters.
  slots.binds_once = slots.binds_once ~= false
  return slots
end
