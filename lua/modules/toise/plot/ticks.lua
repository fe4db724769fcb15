-- Where an axis has its ticks. gnuplot's own crowd a small panel, and a short logarithmic axis gets
-- none.
local text = require "toise.text"

local MOST_STEPS = 6.5

local RAISED = {
  ["-"] = "⁻", ["0"] = "⁰", ["1"] = "¹", ["2"] = "²", ["3"] = "³", ["4"] = "⁴", ["5"] = "⁵",
  ["6"] = "⁶", ["7"] = "⁷", ["8"] = "⁸", ["9"] = "⁹",
}

-- Multiples of 1, 2 or 5 times a power of ten.
local function linear(low, high)
  local least = high / MOST_STEPS - low / MOST_STEPS
  local unit = 10.0 ^ math.floor(math.log(least, 10))
  local units = least / unit
  local step = unit * (units <= 1 and 1 or units <= 2 and 2 or units <= 5 and 5 or 10)
  local marks, first = {}, -(-low // step)
  for i = 0, MOST_STEPS // 1 do
    local at = (first + i) * step + 0.0
    marks[#marks + 1] = at <= high and { at = at, label = text.format("%.10g", at) } or nil
  end
  return marks
end

local function logarithmic(low, high)
  local first, last = math.ceil(math.log(low, 10)), math.floor(math.log(high, 10))
  if last <= first then
    return linear(low, high)
  end
  local marks = {}
  for power = first, last, math.ceil((last - first) / MOST_STEPS) do
    marks[#marks + 1] = { at = 10.0 ^ power, label = "10" .. tostring(power):gsub(".", RAISED) }
  end
  return marks
end

---@param axis toise.Axis
---@param from number
---@param to number
---@return { at: number, label: string }[]
local function ticks(axis, from, to)
  if #axis.names == 0 then
    return (axis.log and logarithmic or linear)(math.min(from, to) + 0.0, math.max(from, to) + 0.0)
  end
  local marks = {}
  for i, name in ipairs(axis.names) do
    marks[i] = { at = i, label = name }
  end
  return marks
end

return ticks
