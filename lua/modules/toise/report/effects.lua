-- The report's sections on columns: their importances, and the partial dependence (Friedman, 2001)
-- of the predictions on the leading ones. That is averaged over the model's made-up background.
local core = require "toise.core"
local html = require "toise.report.html"
local lists = require "toise.report.lists"
local model_columns = require "toise.columns"
local text = require "toise.text"

local effects = {}

local map = lists.map

local MOST_BARS, MOST_PANELS, MOST_LEVELS, MOST_CLASSES = 15, 6, 8, 4
local GRID, BACKGROUND_ROWS = 12, 48
local LEAST_SHARE = 0.005 -- A column of less importance has no effect worth drawing.
local LEAST_CYCLE = 0.2 -- A date's cycle is drawn if it has this share of the date's widest swing.
local ROUNDING = 1e-5 -- Of sums in float32.
local FEWEST_NAMED_ROWS = 5 -- A rarer level of a large category may be somebody's name.
local LONGEST_TITLE, LONGEST_LEVEL = 36, 18
local MEAN, LEAST, GREATEST = model_columns.MEAN, model_columns.LEAST, model_columns.GREATEST
local HOUR, DAY, WEEK = 3600, 86400, 7 * 86400
local FIRST_MONDAY = 4 * DAY -- Of 1970.
local WEEKDAYS = { "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun" }

---@param subject toise.Subject
---@return toise.Content
function effects.importances(subject)
  local ranked = subject.ranked
  if not ranked then
    return html.lacking("There are no importances: %s.", subject.no_ranks)
  elseif #subject.columns == 1 then
    return html.say('The model has one column, "%s", so all depends on that.', ranked[1].name)
  end
  local shown = table.move(ranked, 1, math.min(#ranked, MOST_BARS), 1, {})
  local shares = map(shown, function(column) return 100 * column.share end)
  local of_effect = subject.model.predicts and subject.tree.background
  local rest = math.max(0, 1 - lists.mean(shares) * #shown / 100)
  return {
    html.say("Each column's share of %s.%s",
      of_effect and "the effect on the predictions" or "the distance between rows",
      #ranked == #shown and ""
        or (" The other %d have %s together."):format(#ranked - #shown, html.percent(rest))),
    html.figure({
      { x = shares, y = map(shown, function(column) return column.name end), style = "bars" },
      xlabel = "importance (%)", xrange = { 0, 1.05 * shares[1] }, height = 0.9 + 0.2 * #shown,
    }, "The importances of the columns"),
  }
end

-- A sweep sets a column to each of its `values` in turn: set(row, value) changes a row's inputs.

local function sweep_levels(column, tree)
  local shares = map(column.levels, function(_, k)
    return tree.columns and tree.columns:get(MEAN, column.first + k - 1) or 0
  end)
  local values = lists.top(shares, MOST_LEVELS)
  return {
    values = values,
    names = map(values, function(k) return column.levels[k] end),
    title = #values < #shares and text.shorten(column.name, LONGEST_LEVEL) .. ", commonest" or nil,
    set = function(row, level)
      for k = 1, #column.levels do
        row[column.first + k - 1] = k == level and 1 or 0
      end
    end,
  }
end

-- A model keeps only the hashes of a large category's levels, so their names come from new rows.
local function sweep_hashes(column, subject)
  local hashes, counts, places = {}, {}, {}
  for _, hash in ipairs(lists.sorted(subject.values_of(column.first))) do
    if not places[hash] then
      places[hash], hashes[#hashes + 1] = #hashes + 1, hash
    end
    counts[places[hash]] = (counts[places[hash]] or 0) + 1
  end
  local values = {}
  for _, k in ipairs(lists.top(counts, MOST_LEVELS)) do
    values[#values + 1] = counts[k] >= FEWEST_NAMED_ROWS and hashes[k] or nil
  end
  return {
    values = values,
    names = map(values, function(hash) return core.cell_text(hash) end),
    title = text.shorten(column.name, LONGEST_LEVEL) .. ", commonest",
    set = function(row, hash) row[column.first] = hash end,
  }
end

local function sweep_numbers(column, tree)
  local sorted, values = lists.sorted(tree.background:column(column.first):tolist()), {}
  -- The background holds means, so even a column of whole numbers has a few fractions there.
  local is_whole = lists.mean(map(sorted, function(x) return x % 1 == 0 and 1 or 0 end)) > 0.75
    and tree.columns and tree.columns:get(GREATEST, column.first) % 1 == 0
  for step = 1, #sorted > 0 and GRID or 0 do
    local value = lists.quantile(sorted, 0.02 + 0.96 * (step - 1) / (GRID - 1))
    value = is_whole and (value + 0.5) // 1 or value
    values[#values + 1] = value ~= values[#values] and value or nil
  end
  if #values == 1 and tree.columns then -- Nearly all rows have one value.
    values = { tree.columns:get(LEAST, column.first), tree.columns:get(GREATEST, column.first) }
  end
  return { values = values, set = function(row, value) row[column.first] = value end }
end

-- Over a long span a row keeps its hour and weekday, whose effects would otherwise look like noise.
-- They get sweeps of their own.
local function sweep_dates(column, tree)
  local dates, at = sweep_numbers(column, tree), column.first
  local span = #dates.values > 0 and dates.values[#dates.values] - dates.values[1] or 0
  dates.dates = true
  if span < GRID * DAY then
    return { dates }
  end
  local kept = span < GRID * WEEK and DAY or WEEK
  function dates.set(row, date)
    row[at] = row[at] == row[at] and date + (row[at] - date + kept / 2) % kept - kept / 2 or date
  end
  local name = text.shorten(column.name, LONGEST_LEVEL)
  local hours = { title = name .. ", hour of the day", values = core.range(0, 23):tolist() }
  function hours.set(row, hour)
    row[at] = row[at] // DAY * DAY + hour * HOUR
  end
  local days = { title = name .. ", weekday", values = core.range(0, 6):tolist(), names = WEEKDAYS }
  function days.set(row, day)
    row[at] = row[at] + (day - (row[at] - FIRST_MONDAY) % WEEK // DAY) * DAY
  end
  return { dates, hours, days }
end

-- Adds `means`, with a row for each value and a column for each answer, and the answers' `swings`.
local function run_sweep(sweep, model, background)
  sweep.means = core.matrix(map(sweep.values, function(value)
    local rows = background:totable()
    for _, row in ipairs(rows) do
      sweep.set(row, value)
    end
    if #model.classes > 0 then
      return (model:probabilities(rows):mean(1) * 100):tolist()
    end
    return { lists.mean(model:predict(rows)) }
  end))
  sweep.swings = sweep.means:max(1) - sweep.means:min(1)
end

local function sweeps_of(column, subject, background)
  local tree, sweeps, widest = subject.tree, {}, 0
  local all = column.role == "D" and sweep_dates(column, tree)
    or column.role == "H" and { sweep_hashes(column, subject) }
    or { (column.levels and sweep_levels or sweep_numbers)(column, tree) }
  if #all[1].values < 2 then
    return {}
  end
  for _, sweep in ipairs(all) do
    run_sweep(sweep, subject.model, background)
    sweep.title = sweep.title or text.shorten(column.name, LONGEST_TITLE)
    widest = math.max(widest, sweep.swings:max())
  end
  for i, sweep in ipairs(all) do
    sweeps[#sweeps + 1] = (i == 1 or sweep.swings:max() > LEAST_CYCLE * widest) and sweep or nil
  end
  return sweeps
end

-- The answers to draw: the number, the less likely of two classes, or the classes that move most.
local function chosen_answers(sweeps, classes)
  if #classes == 2 then
    return { sweeps[1].means:mean(1):argmin() }
  end
  local swings = sweeps[1].swings
  for i = 2, #sweeps do
    swings = swings + sweeps[i].swings
  end
  return lists.top(swings:tolist(), MOST_CLASSES)
end

-- Levels that are cut short must still differ, since a plot knows a category by its name.
local function short_names(names)
  local taken = {}
  return map(names, function(name, k)
    local short = text.shorten(name, LONGEST_LEVEL)
    short = taken[short] and ("%s (%d)"):format(short, k) or short
    taken[short] = true
    return short
  end)
end

local function draw(sweeps, classes, quantity)
  local answers, low, high = chosen_answers(sweeps, classes), math.huge, -math.huge
  local panels = map(sweeps, function(sweep)
    local panel = map(answers, function(k)
      local means = sweep.means:column(k)
      low, high = math.min(low, means:min()), math.max(high, means:max())
      return { x = sweep.names and short_names(sweep.names) or sweep.values, y = means,
        style = sweep.names and "points" or "linespoints", size = sweep.names and 1.6 or 1,
        label = #classes > 2 and text.shorten(classes[k], LONGEST_TITLE) or nil }
    end)
    panel.title, panel.xdates = sweep.title, sweep.dates
    return panel
  end)
  local margin, columns = (high - low) / 15, #panels == 4 and 2 or math.min(3, #panels)
  if #classes > 0 then
    quantity = #classes == 2 and ('probability of "%s", in per cent,'):format(classes[answers[1]])
      or "probability of each class, in per cent,"
  end
  return {
    html.say("The mean %s as one column changes and the others stay as they are. The drawings "
      .. "share one scale. They show what the model does, which need not be a cause.", quantity),
    html.figure({
      panels = panels, columns = columns, height = 2.5 * math.ceil(#panels / columns) + 0.3,
      width = columns == 1 and html.WIDTH / 2 or nil,
      yrange = low - margin < high + margin and { low - margin, high + margin } or nil,
    }, "The effects of the leading columns"),
  }
end

local function has_symmetric_rows(model, background)
  local shape = model.row_shape
  if not shape or shape[1] ~= shape[2] or shape[1] == 1 then
    return false
  end
  local first = background:row(1):reshape(shape[1], shape[2])
  return (first - first:t()):norm() < ROUNDING * first:norm()
end

---@param subject toise.Subject
---@return toise.Content
function effects.curves(subject)
  local background, sweeps, unnamed = subject.tree.background, {}, {}
  if not subject.ranked then
    return html.lacking("There are no leading columns: %s.", subject.no_ranks)
  elseif not background then
    return html.lacking("The model lacks the made-up rows on which effects are measured. If it is "
      .. "from an older release or a stream, fit it again; tiny or very wide data get none.")
  elseif has_symmetric_rows(subject.model, background) then
    return html.say("The rows are symmetric matrices, in which no entry can change alone.")
  end
  background = background:rows(lists.spread((background:shape()), BACKGROUND_ROWS))
  for _, column in ipairs(subject.ranked) do
    if #sweeps >= MOST_PANELS or column.share < LEAST_SHARE and #sweeps > 0 then
      break
    end
    local is_hashed = column.role == "T" or column.role == "H"
    local can_sweep = not is_hashed or column.role == "H" and subject.sample
    local found = can_sweep and sweeps_of(column, subject, background) or {}
    table.move(found, 1, math.min(#found, MOST_PANELS - #sweeps), #sweeps + 1, sweeps)
    unnamed[#unnamed + 1] = is_hashed and #found == 0 and ('"%s"'):format(column.name) or nil
  end
  return {
    #sweeps > 0 and draw(sweeps, subject.model.classes, "prediction"),
    #unnamed > 0 and html.lacking("There is no drawing for %s: of text and of large categories the "
      .. "model keeps no words or names. 'toise explain' shows their effect on a row.%s",
      table.concat(unnamed, ", "),
      subject.sample and "" or " With a data file, the report can draw a large category."),
    #sweeps + #unnamed == 0 and html.say("No column varies."),
  }
end

return effects
