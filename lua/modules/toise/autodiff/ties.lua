-- Where two eigenvalues or singular values are equal, their vectors have no derivative. A function
-- of them may still be smooth, as V log(w) V^T and U V^T are, but the chain rule gives 0 / 0.
-- Its gradient is then the limit as the values move apart. To find that, the tape is played again
-- with the equal values spread by a small step, and by twice that, and the two are extrapolated.
local backward = require "toise.autodiff.backward"
local core = require "toise.core"
local tracked = require "toise.autodiff.tracked"

local PLAIN, RULE = tracked.PLAIN, tracked.RULE

-- Both are relative to the size of a value. Values closer than TIED count as equal, since dividing
-- by such a gap loses half of the digits. STEP balances the rounding error, 1e-16 / STEP, against
-- the extrapolation's error, STEP^2.
local TIED, STEP = 1e-8, 1e-6
local ZERO = 1e-14 -- A value below this share of the largest is 0 but for rounding.

-- A smooth function's gradient hardly depends on the step. Any other's doubles as the step halves.
local DIVERGING = 1.5

-- The scale of the step for a value: the geometric mean of the value and the largest one, since the
-- function may vary on either scale (a logarithm varies on that of the value).
local function size_of(value, largest)
  if largest == 0 then
    return 1
  end
  local share = math.abs(value) / largest
  return share < ZERO and largest or math.sqrt(share) * largest
end

-- The shift of each value that moves equal values apart: its size, times the count of equal values
-- below it. A singular value of 0 is shifted too, as it is tied with its own negative.
local function spreading(values, falling)
  local shifts, largest = core.zeros(#values, 1), values:abs():max()
  local below, equals = falling and 0 or -math.huge, 0
  for place = 1, #values do
    local i = falling and #values + 1 - place or place
    local size = size_of(values[i], largest)
    equals = values[i] - below < TIED * size and equals + 1 or 0
    below = values[i]
    shifts:set(i, 1, equals * size)
  end
  return shifts
end

-- The shifts of each decomposition that has equal values, and whose vectors the result uses.
local function find_ties(tape)
  local found = {}
  for place, node in ipairs(tape) do
    local rule, part = node.call.whole, node.call.part
    if rule and rule.spectrum and part ~= rule.spectrum and node.adjoint then
      local shifts = spreading(node.saved[rule.spectrum], rule.falling)
      found[tape[place - part + 1]] = shifts:max() > 0 and shifts or nil
    end
  end
  return found
end

-- Computes every value again. Branches and masks stay as they were.
local function replay(tape, ties, step)
  local results
  for _, node in ipairs(tape) do
    local call = node.call
    for i = 1, PLAIN do
      call[PLAIN + i] = tracked.is_tracked(call[i]) and call[i].plain or call[PLAIN + i]
    end
    if not call.whole then
      local plain, saved = call[RULE].run(call[PLAIN + 1], call[PLAIN + 2], call[PLAIN + 3])
      node.plain, node.saved = plain, saved or plain
    else
      results = call.part == 1 and call.whole.run(call[PLAIN + 1]) or results
      if ties[node] then
        results[call.whole.spectrum] = results[call.whole.spectrum] + step * ties[node]
      end
      node.plain, node.saved = results[call.part], results
    end
  end
end

local function length(gradient)
  return type(gradient) == "number" and math.abs(gradient) or gradient:norm()
end

---The gradients, after a backward pass that may have met equal values.
---@param result any
---@param tape toise.Tracked[]
---@param variables toise.Tracked[]
---@return (toise.Matrix|number)[]? gradients nil if it met none, or the function is not smooth
local function across_ties(result, tape, variables)
  local ties = find_ties(tape)
  if not next(ties) then
    return nil
  end
  replay(tape, ties, STEP)
  local near = backward(result, tape, variables)
  replay(tape, ties, 2 * STEP)
  local far = backward(result, tape, variables)
  replay(tape, ties, 0) -- The caller may have kept some of the values.
  local near_length, far_length = 0, 0
  for i = 1, #near do
    near_length, far_length = near_length + length(near[i]), far_length + length(far[i])
    near[i] = 2 * near[i] - far[i]
  end
  return near_length <= DIVERGING * far_length and near or nil
end

return across_ties
