-- The slots `distance2` and `distances2` of a manifold, from its function `distance2_value`.
local autodiff = require "toise.autodiff"
local call_tracked = require "toise.autodiff.equality"
local tracked = require "toise.autodiff.tracked"

-- A formula such as acosh(-<a, b>) cannot tell apart matrices that differ by less than this share.
local RESOLUTION = 1e-7

-- Between a point and itself, such a formula or its slope is NaN, where the answer is 0.
local function is_lost(result, a, b)
  local finite = math.abs(result) < math.huge
  return not finite and (a - b):norm() <= RESOLUTION * a:norm()
end

---Adds the slots to a manifold's definition, and returns `distance2`.
---@param value fun(a: any, b: any, options: table): any
---@param slots table
---@return function
return function(value, slots)
  local function matrix_of(point, settings)
    return slots.matrix and slots.matrix(point, settings) or point
  end

  -- Distances alone need no derivatives. The values are still tracked, as `value` may rely on that.
  slots.distances2 = slots.distances2 or function(point, points, settings)
    local a, distances2 = matrix_of(point, settings), {}
    for i, other in ipairs(points) do
      local b, tape = matrix_of(other, settings), {}
      local distance2 = tracked.plain_of(
        call_tracked(value, tracked.new(a, tape), tracked.new(b, tape), settings))
      distance2 = type(distance2) == "userdata" and distance2:sum() or distance2
      distances2[i] = math.type(distance2) and is_lost(distance2, a, b) and 0 or distance2
    end
    return distances2
  end

  return function(point, other, settings)
    local a, b = matrix_of(point, settings), matrix_of(other, settings)
    local distance2, in_a, in_b = autodiff.gradient(function(tracked_a, tracked_b)
      return call_tracked(value, tracked_a, tracked_b, settings)
    end, a, b)
    if is_lost(distance2 + in_a:norm(), a, b) then
      distance2, in_a, in_b = 0, 0 * a, 0 * b
    end
    return distance2, slots.gradient(point, in_a, settings), slots.gradient(other, in_b, settings)
  end
end
