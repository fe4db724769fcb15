-- Reverse-mode automatic differentiation. The function runs on tracked values, which record each
-- operation on a tape; the tape is then read backwards, with the rules of toise.autodiff.rules.
local across_ties = require "toise.autodiff.ties"
local backward = require "toise.autodiff.backward"
local call_tracked = require "toise.autodiff.equality"
local core = require "toise.core"
local options = require "toise.options"
local tracked = require "toise.autodiff.tracked"

local autodiff = {}

local track, is_tracked, plain_of = tracked.new, tracked.is_tracked, tracked.plain_of

-- The plain result, and the gradient of the sum of its items in each variable.
local function finish(result, tape, variables)
  if is_tracked(result) and result.tape ~= tape then
    tracked.refuse_other_tape()
  end
  local plain = plain_of(result)
  local gradients = backward(result, tape, variables)
  if tape.decomposes then
    gradients = across_ties(result, tape, variables) or gradients
  end
  return plain, table.unpack(gradients)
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
  local result = call_tracked(f, table.unpack(variables))
  local plain = plain_of(result)
  if core.type(plain) == "matrix" and #plain == 1 and select(2, plain:shape()) == 1 then
    result = result:sum()
  elseif type(plain) ~= "number" then
    options.fail("the value must be a scalar, not %s%s", describe(result),
      core.type(plain) == "matrix" and ": :sum() makes one" or "")
  end
  return finish(result, tape, variables)
end

---As `gradient`, for a function whose first argument is a table of named values.
---@param f fun(named: table, ...: any): any
---@param named table<string, toise.Matrix|number>
---@param ... toise.Rows|number
---@return number value
---@return table<string, any> gradients Under the same names.
---@return any ... The gradients in the other arguments.
function autodiff.named_gradient(f, named, ...)
  local names, arguments, others = {}, { ... }, select("#", ...)
  for name, value in pairs(named) do
    names[#names + 1], arguments[#arguments + 1] = name, value
  end
  local function by_name(list, offset)
    local found = {}
    for i, name in ipairs(names) do
      found[name] = list[offset + i]
    end
    return found
  end
  local results = { autodiff.gradient(function(...)
    local tracked_values = { ... }
    return f(by_name(tracked_values, others), table.unpack(tracked_values, 1, others))
  end, table.unpack(arguments)) }
  return results[1], by_name(results, 1 + others), table.unpack(results, 2, 1 + others)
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
  local result = call_tracked(f, variable, ...)
  if not is_tracked(result) or result.height ~= variable.height or result.width ~= 1 then
    options.fail("value must return rho(t), computed from t and shaped as it (%d x 1), not %s",
      variable.height, describe(result))
  end
  local values, slopes = finish(result, tape, { variable })
  return values, slopes --[[@as toise.Matrix]]
end

return autodiff
