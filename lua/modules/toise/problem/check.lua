-- toise.check for a bare cost: its gradient against central differences along the manifold.
local core = require "toise.core"
local options = require "toise.options"
local read_problem = require("toise.problem").read

local DIRECTIONS = 3

-- The relative errors allowed: of a finite difference against the slope, and of a cost by rounding.
local TOLERANCE, ROUNDING = 1e-5, 1e-14

local function is_finite(number)
  return math.abs(number) < math.huge
end

-- The cost and its gradient in one block, with that block's point replaced.
local function restrict(cost, points, block)
  return function(point)
    local moved = table.move(points, 1, #points, 1, {})
    moved[block] = point
    local results = { cost(table.unpack(moved)) }
    local value = core.type(results[1]) == "matrix" and #results[1]:tolist() == 1
      and results[1]:sum() or results[1]
    options.expect(math.type(value), "the value that cost returns", "a scalar", value)
    return value, results[1 + block]
  end
end

-- The cost one step away, or NaN if the step leaves the manifold or the cost's domain.
local function cost_at(cost, manifold, point, step)
  local ok, value = pcall(function()
    return (cost(manifold:retract(point, step)))
  end)
  return ok and value or 0 / 0
end

-- Nil if a step of some length confirms the slope; else the difference that came closest.
local function contradiction(cost, manifold, point, direction, value, slope)
  local closest, last, agreed_slope = 0 / 0, 0 / 0, nil
  for power = 2, 10 do
    local step = 10.0 ^ -power
    local ahead = cost_at(cost, manifold, point, step * direction)
    local behind = cost_at(cost, manifold, point, -step * direction)
    local difference = (ahead - behind) / (2 * step)
    local curvature = (ahead + behind - 2 * value) / step
    local gap, noise = math.abs(difference - slope), ROUNDING * math.abs(value) / step
    -- At a minimum the slope is 0, so the tolerance also scales with the curvature.
    local allowed = TOLERANCE * (math.abs(slope) + math.abs(curvature))
    -- Rounding noise grows as the step shrinks, and could hide any error. So it is allowed for only
    -- until two steps have agreed on a slope.
    if is_finite(gap) and gap <= allowed + (agreed_slope and 0 or noise) then
      return nil
    end
    agreed_slope = agreed_slope or math.abs(difference - last) + noise < gap / 10 and difference
    closest, last = math.abs(closest - slope) < gap and closest or difference, difference
  end
  return agreed_slope or closest
end

-- A random tangent with the norm of the point, or 1 at the origin. The seed is hashed, so that it
-- differs from those that users give their starts. If the tangent space is only 0, scaling would
-- magnify rounding errors, which `velocity` projects away.
local function random_tangent(manifold, point, number)
  local rows, columns = point:shape()
  local tangent = manifold:gradient(point, core.randn(rows, columns, core.mix(number, "check")))
  local length = point:norm() > 0 and point:norm() or 1
  return tangent:norm() > 0 and manifold:velocity(point, tangent * (length / tangent:norm()))
    or tangent
end

local function fault_at(cost, manifold, point, place)
  local value, given = cost(point)
  if not is_finite(value) then
    return ("the cost is %s %s"):format(value, place)
  end
  options.expect(core.type(given) == "matrix" or type(given) == "table",
    "the gradient that cost returns", "a matrix", given)
  local gradient, rows, columns = core.matrix(given), point:shape()
  gradient = columns == 1 and #gradient == 1 and gradient:t() or gradient
  if #gradient ~= rows or select(2, gradient:shape()) ~= columns then
    return ("the gradient is %d x %d, but the point is "):format(gradient:shape())
      .. ("%d x %d"):format(rows, columns)
  end
  for seed = 1, DIRECTIONS do
    local direction = random_tangent(manifold, point, seed)
    local slope = gradient:dot(direction)
    local measured = contradiction(cost, manifold, point, direction, value, slope)
    if measured then
      return ("the gradient is wrong %s: along a tangent it gives the slope %.6g, and differences "
        .. "of the cost give %.6g (a ratio of %.4g)"):format(place, slope, measured,
        slope / measured)
    end
  end
end

-- At a minimum the gradient is 0, which hides a wrong factor. So a second point is tried too.
local function fault_of(cost, manifold, point)
  local fault = fault_at(cost, manifold, point, "at the start")
  for power = 1, fault and 0 or 6 do
    local step = 10.0 ^ -power * random_tangent(manifold, point, DIRECTIONS + 1)
    if is_finite(cost_at(cost, manifold, point, step)) then
      return fault_at(cost, manifold, manifold:retract(point, step), "near the start")
    end
  end
  return fault
end

---@param given toise.Problem
---@return string[] failures one for each point whose gradient is wrong
local function check_gradient(given)
  local problem = read_problem(given, "check")
  if problem.draw then
    problem.draw()
  end
  options.expect(problem.start, "start", "a matrix", problem.start)
  local product = type(problem.manifold) == "table"
  local manifolds = product and options.list(problem.manifold, "manifold")
    or { problem.manifold or "euclidean" }
  local starts = product and problem.start or { problem.start }
  options.expect(options.is_list(starts) and #starts == #manifolds, "start",
    "a list with a matrix for each manifold", starts)
  local parts, points, failures = {}, {}, {}
  for i, manifold in ipairs(manifolds) do
    parts[i] = core.part("manifold", manifold)
    points[i] = parts[i]:project(starts[i])
  end
  for i, point in ipairs(points) do
    local fault = fault_of(restrict(problem.cost, points, i), parts[i], point)
    failures[#failures + 1] = fault and (product and ("point %d: "):format(i) or "") .. fault
  end
  return failures
end

return check_gradient
