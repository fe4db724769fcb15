-- From the options of toise.plot to checked panels of series of points.
local core = require "toise.core"
local options = require "toise.options"

local expect, fail = options.expect, options.fail

local PANEL = "series title xlabel ylabel logx logy xrange yrange xdates dodge equal"
local FIGURE = PANEL .. " file panels columns width height inline"
local STYLES = { lines = true, points = true, linespoints = true, bars = true }
local MOST_PANELS = 100

---@class toise.Curve
---@field label? string
---@field style string
---@field color? string
---@field size number
---@field x number[] NaN where a point is left out.
---@field y number[]
---@field xerror? number[]
---@field yerror? number[]

---@class toise.Axis
---@field label? string
---@field log boolean
---@field dates? boolean
---@field range? number[]
---@field names string[] If it has categories; their positions count from 1.
---@field positions table<string, integer>

---@class toise.Panel
---@field equal? boolean
---@field title? string
---@field x toise.Axis
---@field y toise.Axis
---@field curves toise.Curve[]

local function caption(value, name)
  expect(value == nil or type(value) == "string" or math.type(value), name, "a string", value)
  return value and tostring(value)
end

-- Finite, and small enough that adding the margins of an axis cannot overflow.
local function is_finite(value)
  return math.type(value) and math.abs(value + 0.0) < 1e305
end

local function new_axis(letter, setting)
  local range, log = setting(letter .. "range"), setting("log" .. letter) and true or false
  expect(range == nil or (type(range) == "table" and is_finite(range[1]) and is_finite(range[2])
      and range[1] ~= range[2] and not (log and math.min(range[1], range[2]) <= 0)),
    letter .. "range", log and "two different positive numbers" or "two different numbers", range)
  return {
    label = caption(setting(letter .. "label"), letter .. "label"),
    log = log, dates = setting(letter .. "dates"), range = range, names = {}, positions = {},
  }
end

local function to_list(values, name)
  if core.type(values) == "matrix" then
    local rows, columns = values:shape()
    expect(rows == 1 or columns == 1, name, "one row or one column", values)
    return (rows == 1 and values or values:t()):totable()[1]
  end
  expect(options.is_list(values), name, "a list without holes (0/0 leaves a gap)", values)
  return values
end

-- Strings are categories. What cannot be drawn on the axis becomes NaN.
local function coordinates(values, name, axis)
  local numbers = {}
  for i, value in ipairs(to_list(values, name)) do
    if axis and type(value) == "string" and not axis.log then
      if not axis.positions[value] then
        table.insert(axis.names, value)
        axis.positions[value] = #axis.names
      end
      value = axis.positions[value]
    end
    expect(math.type(value), "each of " .. name, "a number", value)
    local on_axis = is_finite(value) and not (axis and axis.log and value < 1e-305)
    numbers[i] = on_axis and value + 0.0 or 0 / 0
  end
  return numbers
end

local function counting(count)
  local numbers = {}
  for i = 1, count do
    numbers[i] = i
  end
  return numbers
end

local function add_curve(panel, series)
  local curve = { label = caption(series.label, "label"), y = coordinates(series.y, "y", panel.y) }
  curve.x = coordinates(series.x or counting(#curve.y), "x", panel.x)
  curve.xerror = series.xerror and coordinates(series.xerror, "xerror")
  curve.yerror = series.yerror and coordinates(series.yerror, "yerror")
  for _, key in ipairs{ "x", "xerror", "yerror" } do
    if curve[key] and #curve[key] ~= #curve.y then
      fail("a series has %d values of %s, but %d of y", #curve[key], key, #curve.y)
    end
  end
  curve.style = series.style or #curve.y > 1 and "lines" or "points"
  expect(STYLES[curve.style], "style", '"lines", "points", "linespoints" or "bars"', curve.style)
  if curve.style == "bars" and (panel.x.log or panel.y.log) then
    fail("bars start at 0, so they cannot have a logarithmic axis")
  end
  curve.color, curve.size = series.color, series.size or 1
  expect(is_finite(curve.size) and curve.size > 0, "size", "a positive number", curve.size)
  expect(curve.color == nil or tostring(curve.color):find("^#%x%x%x%x%x%x$"), "color",
    'a colour such as "#0072B2"', curve.color)
  table.insert(panel.curves, curve)
end

-- The first two columns, as a cloud of points for each class.
local function add_clouds(panel, series)
  local data = core.type(series.data) == "matrix" and core.data(series.data) or series.data
  expect(core.type(data) == "data", "data", "a data set or a matrix", data)
  local x, classes, clouds = data.x, #data.classes > 0 and data:label_numbers() or {}, {}
  local _, columns = x:shape()
  for k = 1, math.max(1, #data.classes) do
    clouds[k] = { label = data.classes[k] or series.label, style = "points", x = {}, y = {} }
  end
  for i = 1, #data do
    local cloud = clouds[classes[i] or 1]
    table.insert(cloud.x, x:get(i, 1))
    table.insert(cloud.y, columns > 1 and x:get(i, 2) or classes[i] or 0)
  end
  for _, cloud in ipairs(clouds) do
    add_curve(panel, cloud)
  end
end

local function add_series(panel, series)
  if core.type(series) == "data" then
    return add_clouds(panel, { data = series })
  end
  expect(type(series) == "table", "a series", "a table such as { x = {...}, y = {...} }", series)
  options.known(series, "a series", "x y xerror yerror label style color size data")
  if series.data ~= nil then
    add_clouds(panel, series)
  elseif series.y ~= nil then
    add_curve(panel, series)
  elseif math.type(series[1]) then
    add_curve(panel, { y = table.move(series, 1, #series, 1, {}), label = series.label })
  else
    for _, inner in ipairs(options.list(series, "a series without y or data")) do
      expect(type(inner) ~= "table" or type(inner[1]) ~= "table", "a series", "flatter", inner)
      add_series(panel, inner)
    end
  end
end

local function can_be_drawn(panel)
  for _, curve in ipairs(panel.curves) do
    for i, y in ipairs(curve.y) do
      if is_finite(y) and is_finite(curve.x[i]) then
        return true
      end
    end
  end
  return false
end

-- Moves each curve a little along x, so that points and bars at one place stand side by side. The
-- curves of a place share a third of the least gap between two places.
local function dodge(panel)
  local places, gap = {}, math.huge
  for _, curve in ipairs(panel.curves) do
    for _, x in ipairs(curve.x) do
      places[#places + 1] = x == x and (panel.x.log and math.log(x) or x) or nil
    end
  end
  table.sort(places)
  for i = 2, #places do
    gap = places[i] > places[i - 1] and math.min(gap, places[i] - places[i - 1]) or gap
  end
  local count = #panel.curves
  local step = gap == math.huge and 0.1
    or math.min(gap / 3 / math.max(1, count - 1), (places[#places] - places[1]) / 22)
  for n, curve in ipairs(panel.curves) do
    local shift = (n - (count + 1) / 2) * step
    for i, x in ipairs(curve.x) do
      curve.x[i] = panel.x.log and x * math.exp(shift) or x + shift
    end
  end
end

-- A panel takes from the figure the settings of its axes that it does not give.
local function read_panel(given, figure)
  local function setting(name)
    if given[name] == nil then
      return figure[name]
    end
    return given[name]
  end
  local panel = { x = new_axis("x", setting), y = new_axis("y", setting), curves = {} }
  panel.title, panel.equal = caption(given.title, "title"), setting("equal")
  if panel.equal and (panel.x.log or panel.y.log) then
    fail("equal axes cannot be logarithmic")
  end
  for _, series in ipairs(given) do
    add_series(panel, series)
  end
  if given.series ~= nil then
    add_series(panel, given.series)
  end
  if not can_be_drawn(panel) then
    fail("there is nothing to plot: give a series such as { x = {...}, y = {...} }, with finite %s",
      (panel.x.log or panel.y.log) and "positive numbers" or "numbers")
  end
  if setting("dodge") then
    dodge(panel)
  end
  return panel
end

---@param given toise.PlotOptions
---@return toise.Panel[]
---@return string? title of the whole figure
local function read_panels(given)
  options.known(given, "plot", FIGURE)
  if given.panels == nil then
    return { read_panel(given, given) }
  elseif given[1] ~= nil or given.series ~= nil then
    fail("with panels, each series belongs in one of them")
  elseif #options.list(given.panels, "panels") > MOST_PANELS then
    fail("a plot has at most %d panels, not %d", MOST_PANELS, #given.panels)
  end
  local panels = {}
  for i, panel in ipairs(given.panels) do
    options.known(panel, "a panel", PANEL)
    panels[i] = read_panel(panel, given)
  end
  return panels, caption(given.title, "title")
end

return read_panels
