-- The gnuplot commands of one panel, and of the legend.
local gnuplot = require "toise.plot.gnuplot"
local text = require "toise.text"
local ticks = require "toise.plot.ticks"

local draw = { LONGEST_NAME = 60 }

local exact, quote = text.exact, gnuplot.quote

-- Okabe and Ito's palette, which the colour-blind can tell apart, with a shape for each colour so
-- that it also prints in grey. The counts are coprime, so pairs repeat only after 72.
local COLOURS =
  { "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999" }
local SHAPES = { 7, 5, 9, 13, 11, 6, 4, 8, 12 }

-- Values that are closer than this, for their size, are drawn as one.
local RESOLUTION = 1e-9

-- At each end of an axis: a share of its range, or of the step between two categories.
local MARGIN, CATEGORY_MARGIN = 0.04, 0.6

-- A bar's share of the step to the next.
local BAR = 0.75

-- gnuplot erases a disc of size pointintervalbox behind each error bar's point. It takes 0 to mean
-- its default, so a tiny size is given.
draw.SETUP = [[
set border 3 linewidth 0.8 linecolor "#333333"
set tics out nomirror scale 0.6,0.3
set grid back linetype 1 linecolor "#E4E4E4" linewidth 0.6
set xtics offset 0,0.3; set ytics offset 0.4,0
set xlabel offset 0,0.5; set ylabel offset 0.6,0
set errorbars 0.5; set pointintervalbox 1e-4
unset key]]

local function colour_of(n, curve)
  return curve.color or COLOURS[(n - 1) % #COLOURS + 1]
end

-- Bars lie down if y has categories, and otherwise stand.
local function bar_axis(panel)
  return #panel.y.names > 0 and "x" or "y"
end

local function bar_width(curve)
  local step = math.huge
  for i = 2, #curve.x do
    local gap = math.abs(curve.x[i] - curve.x[i - 1])
    step = gap > 0 and math.min(step, gap) or step
  end
  return BAR * (step < math.huge and step or 1)
end

-- The columns of a curve's data that gnuplot draws. A bar is a box from 0 to its value.
local function columns_of(panel, curve)
  if curve.style ~= "bars" then
    return "1:2"
  elseif bar_axis(panel) == "x" then
    return ("1:2:(0):1:($2-%s):($2+%s)"):format(exact(BAR / 2), exact(BAR / 2))
  end
  local half = exact(bar_width(curve) / 2)
  return ("1:2:($1-%s):($1+%s):(0):2"):format(half, half)
end

-- The gnuplot style of the nth label's curves. The more points there are, the smaller they get.
local function appearance(n, curve, points, scale)
  local size = curve.size * scale * math.max(0.15, math.min(0.6, 3 / points ^ 0.36))
  local style = curve.style
  local line = ('linecolor "%s" linewidth 1.5'):format(colour_of(n, curve))
  if style == "bars" then
    return ("with boxxyerror %s fillstyle solid noborder"):format(line)
  elseif style == "lines" then
    return ("with lines %s dashtype %d"):format(line, (n - 1) // #COLOURS % 5 + 1)
  end
  return ("with %s %s pointtype %d pointsize %s"):format(style, line,
    SHAPES[(n - 1) % #SHAPES + 1], text.format("%.3f", size))
end

local function set_ticks(letter, marks)
  local items, width = {}, 0
  for i, mark in ipairs(marks) do
    local label = text.shorten(mark.label, draw.LONGEST_NAME)
    -- gnuplot takes a tick's label as a format.
    items[i] = ("%s %s"):format(quote((label:gsub("%%", "%%%%"))), text.format("%.17e", mark.at))
    width = width + text.width(label)
  end
  local slanted = letter == "x" and width > 32
  return ("set %stics %s (%s)"):format(letter,
    slanted and "rotate by 35 right" or letter == "x" and "norotate center" or "norotate right",
    table.concat(items, ", "))
end

local function extent(panel, letter)
  local low, high = math.huge, -math.huge
  for _, curve in ipairs(panel.curves) do
    local errors, half_bar = curve[letter .. "error"] or {}, 0
    if curve.style == "bars" and letter == bar_axis(panel) then
      low, high = math.min(low, 0), math.max(high, 0)
    elseif curve.style == "bars" and #panel[letter].names == 0 then
      half_bar = bar_width(curve) / 2
    end
    for i, value in ipairs(curve[letter]) do
      local reach = errors[i] and errors[i] > 0 and errors[i] or half_bar
      if value == value then
        -- On a logarithmic axis, a bar that reaches 0 runs off the panel.
        local foot = panel[letter].log and reach >= value and value / 2 or value - reach
        low, high = math.min(low, foot), math.max(high, value + reach)
      end
    end
  end
  return low, high
end

-- A margin keeps points off the axes. Categories read from the left, or from the top.
local function range(panel, letter)
  local axis, low, high = panel[letter], extent(panel, letter)
  if axis.range then
    return axis.range[1], axis.range[2]
  elseif #axis.names > 0 then
    local first = math.min(1, low) - CATEGORY_MARGIN
    local last = math.max(#axis.names, high) + CATEGORY_MARGIN
    return letter == "x" and first or last, letter == "x" and last or first
  elseif axis.log then
    local margin = high > low * (1 + RESOLUTION) and math.min(10, (high / low) ^ MARGIN) or 2
    return low / margin, high * margin
  end
  local flat = high - low <= math.max(1e-300, RESOLUTION * math.abs(high))
  local margin = flat and math.max(1, math.abs(high) / 10) or MARGIN * (high - low)
  return low - margin, high + margin
end

local function set_axis(lines, panel, letter)
  local axis, from, to = panel[letter], range(panel, letter)
  table.insert(lines, ("unset logscale %s; set %srange [%s:%s]"):format(letter, letter,
    text.format("%.17e", from), text.format("%.17e", to)))
  if axis.log then
    table.insert(lines, "set logscale " .. letter)
  end
  table.insert(lines, ("set %slabel %s"):format(letter, quote(axis.label or "")))
  table.insert(lines, set_ticks(letter, ticks(axis, from, to)))
end

local function add_data(lines, name, curve)
  table.insert(lines, name .. " << END")
  for i, y in ipairs(curve.y) do
    local x, dx, dy = curve.x[i], (curve.xerror or {})[i] or 0, (curve.yerror or {})[i] or 0
    table.insert(lines, x == x and y == y and ("%s %s %s %s"):format(exact(x), exact(y),
      exact(dx == dx and dx or 0), exact(dy == dy and dy or 0)) or "NaN NaN 0 0")
  end
  table.insert(lines, "END")
end

---@alias toise.Looks table<toise.Curve, integer> Which colour and shape each curve has.

---@param lines string[] the script, which grows
---@param panel toise.Panel
---@param looks toise.Looks
---@param scale number of points
function draw.panel(lines, panel, looks, scale)
  set_axis(lines, panel, "x")
  set_axis(lines, panel, "y")
  table.insert(lines, panel.equal and "set size ratio -1" or "set size noratio")
  table.insert(lines, ("set title %s offset 0,-0.7; set tmargin %s"):format(
    quote(panel.title or ""), panel.title and "1.8" or "0.8"))
  local bars, plots, points = {}, {}, 0
  for _, curve in ipairs(panel.curves) do
    points = points + #curve.y
  end
  for i, curve in ipairs(panel.curves) do
    local name, colour = "$curve" .. i, colour_of(looks[curve], curve)
    add_data(lines, name, curve)
    for column, letter in ipairs{ "x", "y" } do
      if curve[letter .. "error"] then
        table.insert(bars, ('%s using 1:2:%d with %serrorbars linecolor "%s" pointtype -1')
          :format(name, column + 2, letter, colour))
      end
    end
    table.insert(plots, ("%s using %s %s"):format(name, columns_of(panel, curve),
      appearance(looks[curve], curve, points, scale)))
  end
  -- The bars come first, so that none covers another curve's point.
  table.insert(lines, "plot " .. table.concat(table.move(plots, 1, #plots, #bars + 1, bars), ", "))
end

---Draws one curve's sample and label in a box of the page, given in shares of it.
---@param lines string[]
---@param curve toise.Curve
---@param looks toise.Looks
---@param scale number
---@param box { x: number, y: number }
function draw.legend_entry(lines, curve, looks, scale, box)
  table.insert(lines, ("set key at screen %s,%s left center Left reverse samplen 2"):format(
    exact(box.x), exact(box.y)))
  -- What is drawn here is out of range, so only its key shows.
  table.insert(lines, ("plot %s %s title %s"):format(
    curve.style == "bars" and "'+' using (2):(2):(0):(0)" or "2",
    appearance(looks[curve], curve, 1, scale), quote(curve.label)))
end

draw.LEGEND_SETUP = [=[
unset border; unset tics; unset grid; unset title; unset xlabel; unset ylabel; unset logscale
set origin 0,0; set size noratio 1,1; set xrange [0:1]; set yrange [0:1]]=]

return draw
