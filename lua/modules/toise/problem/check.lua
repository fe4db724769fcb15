-- toise.check for a bare cost: its gradient against central differences along the manifold.
local core = require "toise.core"
local options = require "toise.options"
local read_problem = require("toise.problem").read

local DIRECTIONS = 3

-- A difference is trusted to this share of the slope, and a value to this share of itself.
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
  local closest, last, settled = 0 / 0, 0 / 0, nil
  for power = 2, 10 do
    local step = 10.0 ^ -power
    local ahead = cost_at(cost, manifold, point, step * direction)
    local behind = cost_at(cost, manifold, point, -step * direction)
    local difference, bend = (ahead - behind) / (2 * step), (ahead + behind - 2 * value) / step
    local gap, noise = math.abs(difference - slope), ROUNDING * math.abs(value) / step
    -- Where the slope is 0, as at a minimum, the bend is all that there is to compare with.
    local allowed = TOLERANCE * (math.abs(slope) + math.abs(bend))
    -- A short step's noise excuses any gap, unless longer steps have agreed on another slope.
    if is_finite(gap) and gap <= allowed + (settled and 0 or noise) then
      return nil
    end
    settled = settled or math.abs(difference - last) + noise < gap / 10 and difference
    closest, last = math.abs(closest - slope) < gap and closest or difference, difference
  end
  return settled or closest
end

-- A tangent that is as long as the point, or of length 1 at the origin. Its seed is unlike any that
-- made a start. Where there is no tangent, rounding would be scaled up, and `velocity` removes it.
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

-- Any multiple of the gradient is right at a minimum, so a second point is tried too.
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
  options.expect(type(problem.cost) == "function", "cost", "a function", problem.cost)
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
