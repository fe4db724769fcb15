-- toise.define: parts written in Lua. Each function takes the slots, and returns a constructor.
local autodiff = require "toise.autodiff"
local call_tracked = require "toise.autodiff.equality"
local core = require "toise.core"
local distance_slots = require "toise.distance_slots"
local mapping_slots = require "toise.mapping"
local objective_slots = require "toise.objective"
local options = require "toise.options"

-- For some kinds, a function without the derivative may stand in place of a slot: `key` names it,
-- and `differentiated` makes the slot from it.
local BY_VALUE = {
  loss = {
    key = "value", slot = "evaluate",
    differentiated = function(value)
      return function(t, dimension, settings)
        return autodiff.slopes(value, t, dimension, settings)
      end
    end,
  },
  objective = {
    key = "value", slot = "evaluate",
    differentiated = function(value)
      return function(state, z, settings)
        return autodiff.gradient(function(tracked)
          return call_tracked(value, state, tracked, settings)
        end, z)
      end
    end,
  },
  manifold = { key = "distance2_value", slot = "distance2", differentiated = distance_slots },
}

local function with_derivative(specification, form)
  local value = type(specification) == "table" and specification[form.key]
  if not value then
    return specification
  elseif specification[form.slot] ~= nil then
    options.fail("define takes either %s or %s, not both", form.key, form.slot)
  end
  options.expect(type(value) == "function", form.key, "a function", value)
  local slots = options.copy(specification)
  slots[form.slot] = form.differentiated(value, slots)
  return slots
end

---@type toise.Define
local define = {} ---@diagnostic disable-line: missing-fields

for _, kind in ipairs(core.kinds) do
  local form = BY_VALUE[kind]
  define[kind] = function(specification)
    return core.define(kind, form and with_derivative(specification, form) or specification,
      form and form.key)
  end
end

function define.objective(specification)
  local has_parameters = type(specification) == "table" and specification.parameters ~= nil
  return core.define("objective", has_parameters and objective_slots(specification)
    or with_derivative(specification, BY_VALUE.objective), "value parameters")
end

function define.map(specification)
  return core.define("map",
    type(specification) == "table" and mapping_slots(specification) or specification, "value")
end

return define
