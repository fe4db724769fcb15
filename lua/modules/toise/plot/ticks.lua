-- Where an axis has its ticks. gnuplot's own crowd a small panel, and a short logarithmic axis gets
-- none.
local text = require "toise.text"

local MOST_STEPS = 6.5

local RAISED = {
  ["-"] = "⁻", ["0"] = "⁰", ["1"] = "¹", ["2"] = "²", ["3"] = "³", ["4"] = "⁴", ["5"] = "⁵",
  ["6"] = "⁶", ["7"] = "⁷", ["8"] = "⁸", ["9"] = "⁹",
}

-- Large round numbers are written as 250k or 2M, since their digits would crowd an axis.
local function label_of(at, step)
  if at == 0 or step < 5e4 or math.abs(at) >= 1e10 then
    return text.format("%.10g", at)
  end
  return math.abs(at) < 1e6 and text.format("%.10gk", at / 1e3) or text.format("%.10gM", at / 1e6)
end

-- Multiples of 1, 2 or 5 times a power of ten.
local function linear(low, high)
  local least = high / MOST_STEPS - low / MOST_STEPS
  local unit = 10.0 ^ math.floor(math.log(least, 10))
  local units = least / unit
  local step = unit * (units <= 1 and 1 or units <= 2 and 2 or units <= 5 and 5 or 10)
  local marks, first = {}, -(-low // step)
  for i = 0, MOST_STEPS // 1 do
    local at = (first + i) * step + 0.0
    marks[#marks + 1] = at <= high and { at = at, label = label_of(at, step) } or nil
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

local MINUTE, HOUR, DAY = 60, 3600, 86400
local MONTH = 365.25 * DAY / 12
local MOST_DATES = 4 -- Their labels are long.
local LATEST = 1e11 -- In seconds from 1970. The calendar is not asked about times beyond this.

local DATE_STEPS = {
  { MINUTE, "%H:%M" }, { 5 * MINUTE, "%H:%M" }, { 15 * MINUTE, "%H:%M" }, { HOUR, "%H:%M" },
  { 6 * HOUR, "%m-%d %H:%M" }, { DAY, "%Y-%m-%d" }, { 3 * DAY, "%Y-%m-%d" },
  { 7 * DAY, "%Y-%m-%d" }, { 14 * DAY, "%Y-%m-%d" },
}
local MONTH_STEPS = { 1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24000 }

-- The first second of a month, which is counted from January 1970.
local function month_start(month)
  local middle = math.floor((month + 0.5) * MONTH / DAY) * DAY
  return middle - (os.date("!*t", middle).day - 1) * DAY
end

-- Round dates, for seconds since 1970 in UTC.
local function dates(low, high)
  local least, marks = (high - low) / MOST_DATES, {}
  local function mark(at, format)
    if at >= low and at <= high then
      marks[#marks + 1] = { at = at, label = os.date("!" .. format, at) }
    end
  end
  if low < -LATEST or high > LATEST or high - low < MINUTE then
    return linear(low, high)
  end
  for _, step in ipairs(DATE_STEPS) do
    if step[1] >= least then
      for count = math.floor(low / step[1]), math.floor(high / step[1]) do
        mark(count * step[1], step[2])
      end
      return marks
    end
  end
  for _, months in ipairs(MONTH_STEPS) do
    if months * MONTH >= least then
      for count = math.floor(low / MONTH / months), math.ceil(high / MONTH / months) do
        mark(month_start(count * months), months < 12 and "%Y-%m" or "%Y")
      end
      break
    end
  end
  return marks
end

---@param axis toise.Axis
---@param from number
---@param to number
---@return { at: number, label: string }[]
local function ticks(axis, from, to)
  if #axis.names == 0 then
    local place = axis.dates and dates or axis.log and logarithmic or linear
    return place(math.min(from, to) + 0.0, math.max(from, to) + 0.0)
  end
  local marks = {}
  for i, name in ipairs(axis.names) do
    marks[i] = { at = i, label = name }
  end
  return marks
end

return ticks
