-- toise.plot: a grid of panels above one legend, drawn by gnuplot.
local core = require "toise.core"
local draw = require "toise.plot.draw"
local gnuplot = require "toise.plot.gnuplot"
local job = require "toise.job"
local options = require "toise.options"
local read_panels = require "toise.plot.panels"
local text = require "toise.text"

---@class toise.Series
---@field x? (number|string)[]|toise.Matrix By default 1, 2, 3... Strings are categories.
---@field y? (number|string)[]|toise.Matrix
---@field xerror? number[] Half the length of each point's bar.
---@field yerror? number[]
---@field data? toise.Data|toise.Matrix In place of x and y: its first two columns, by class.
---@field label? string Series with one label have one look, in every panel.
---@field style? "lines"|"points"|"linespoints"|"bars"
---@field color? string Such as "#0072B2".
---@field size? number A factor on the size of its points.

---@class toise.PanelOptions
---@field [integer] toise.Series
---@field series? toise.Series[]
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field logx? boolean
---@field logy? boolean
---@field xrange? number[]
---@field yrange? number[]
---@field xdates? boolean Whether x is in seconds since 1970, and is shown as dates.
---@field equal? boolean Whether a unit is as long on y as on x, so that circles are round.
---@field dodge? boolean Shifts the series a little along x, so that no bar hides another.

---@class toise.PlotOptions: toise.PanelOptions
---@field file? string An .svg, .png or .pdf file.
---@field inline? boolean In place of a file, gives an <svg> element for an HTML page.
---@field panels? toise.PanelOptions[]
---@field columns? integer
---@field width? number In inches.
---@field height? number

-- In inches: a line of text, a character, and a legend's sample with its gaps.
local LINE, CHARACTER, SAMPLE = 0.2, 0.072, 0.55
local MOST_LABELS, LARGEST = 72, 50

-- A panel's size in inches. With categories on its y axis, their count decides its height.
local ALONE, AMONG_OTHERS = { width = 4.5, height = 3 }, { width = 3, height = 2.6 }
local AXES_HEIGHT, CATEGORY_HEIGHT, LEAST_HEIGHT = 1, 1.2 * LINE, 0.8

-- Gives each curve its look, and lists the first curve of each label.
local function assign_looks(panels)
  local looks, by_label, labelled, count = {}, {}, {}, 0
  for _, panel in ipairs(panels) do
    for i, curve in ipairs(panel.curves) do
      local key = curve.label or i
      if not by_label[key] then
        count = count + 1
        by_label[key] = count
        labelled[#labelled + 1] = curve.label and curve
      end
      looks[curve] = by_label[key]
    end
  end
  -- Beyond this many, looks repeat and a legend would mislead.
  return looks, #labelled <= MOST_LABELS and labelled or {}
end

-- The legend is a grid of equal cells, in as few rows as fit.
local function legend_grid(labelled, width)
  local cell = SAMPLE
  for _, curve in ipairs(labelled) do
    cell = math.max(cell, SAMPLE + CHARACTER * text.width(text.plain(curve.label)))
  end
  local rows = math.ceil(#labelled / math.max(1, width // cell))
  return { cell = cell, rows = rows, columns = math.ceil(#labelled / math.max(1, rows)) }
end

local function inches(value, name)
  options.expect(value == nil or (math.type(value) and value >= 1 and value <= LARGEST), name,
    ("from 1 to %d inches"):format(LARGEST), value)
  return value
end

local function lay_out(given, panels, title, labelled)
  local columns = #panels <= 3 and #panels or math.ceil(math.sqrt(#panels))
  local page = { columns = options.integer(given.columns or columns, "columns", 1, 100) }
  page.rows = math.ceil(#panels / page.columns)
  local names, longest = 0, 0
  for _, panel in ipairs(panels) do
    names = math.max(names, #panel.y.names)
    for _, name in ipairs(panel.y.names) do
      longest = math.max(longest, text.width(text.shorten(name, draw.LONGEST_NAME)))
    end
  end
  local panel_width = (page.columns == 1 and ALONE or AMONG_OTHERS).width + CHARACTER * longest
  local panel_height = (#panels == 1 and ALONE or AMONG_OTHERS).height
  if names > 0 then
    panel_height = AXES_HEIGHT + CATEGORY_HEIGHT * names
  end
  page.width = inches(given.width, "width") or math.min(LARGEST, panel_width * page.columns)
  page.legend = legend_grid(labelled, page.width)
  page.top, page.bottom = title and 1.5 * LINE or 0, LINE * (page.legend.rows + 0.3)
  page.height = inches(given.height, "height")
    or math.min(LARGEST, panel_height * page.rows + page.top + page.bottom)
  if page.height < page.top + page.bottom + LEAST_HEIGHT * page.rows then
    options.fail("a height of %g inches leaves no room for the panels", page.height)
  end
  return page
end

local function place_panel(page, index)
  local row, column = (index - 1) // page.columns, (index - 1) % page.columns
  local height = (page.height - page.top - page.bottom) / page.rows / page.height
  local y = page.bottom / page.height + (page.rows - 1 - row) * height
  return ("set origin %s,%s; set size %s,%s"):format(text.exact(column / page.columns),
    text.exact(y), text.exact(1 / page.columns), text.exact(height))
end

local function legend_box(page, index)
  local grid = page.legend
  local row, column = (index - 1) // grid.columns, (index - 1) % grid.columns
  local left = math.max(0, (page.width - grid.columns * grid.cell) / 2)
  return {
    x = (left + column * grid.cell) / page.width,
    y = (page.bottom - (row + 0.7) * LINE) / page.height,
  }
end

---Draws curves, points or bars in a file.
---@param given toise.PlotOptions
---@return string? svg With `inline`.
local function plot(given)
  local panels, title = read_panels(given)
  if given.inline and given.file then
    options.fail("a plot is either inline or in a file, and not both")
  end
  local file = given.inline and "inline.svg" or given.file or ""
  options.expect(given.inline or given.file, "file", "the name of an .svg, .png or .pdf file", nil)
  local looks, labelled = assign_looks(panels)
  local page = lay_out(given, panels, title, labelled)
  local terminal, scale = gnuplot.check_path(file)(page.width, page.height)
  local lines = {
    "set encoding utf8",
    ('set terminal %s noenhanced background "white"'):format(terminal),
    "set multiplot" .. (title and " title " .. gnuplot.quote(title) or ""),
    draw.SETUP,
  }
  for i, panel in ipairs(panels) do
    table.insert(lines, place_panel(page, i))
    draw.panel(lines, panel, looks, scale)
  end
  table.insert(lines, draw.LEGEND_SETUP)
  for i, curve in ipairs(labelled) do
    draw.legend_entry(lines, curve, looks, scale, legend_box(page, i))
  end
  table.insert(lines, "unset multiplot\n")
  if given.inline then
    return gnuplot.element(gnuplot.run(table.concat(lines, "\n"), file))
  elseif job.rank == 0 then
    core.save_bytes(file, gnuplot.run(table.concat(lines, "\n"), file))
  end
end

return plot
