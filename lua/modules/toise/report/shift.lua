-- The report's section on how new rows differ from the training rows: by novelty, and by column.
local html = require "toise.report.html"
local lists = require "toise.report.lists"
local model_columns = require "toise.columns"
local text = require "toise.text"

local map = lists.map

local LISTED, LISTED_CAUSES = 10, 5
local NOVEL = 0.99 -- Above this novelty, an answer is not to be trusted.
local LEVELS = { 0.9, 0.95, NOVEL }
local MEAN, DEVIATION = model_columns.MEAN, model_columns.DEVIATION
local LEAST, GREATEST = model_columns.LEAST, model_columns.GREATEST

local function share_of(values, holds)
  return lists.mean(map(values, function(value) return holds(value) and 1 or 0 end))
end

local CAUSES = {
  range = "far outside its range", gap = "a gap", category = "an unseen category",
  text = "unfamiliar words", combination = "unusual beside the other columns",
}

-- The commonest reasons why rows are novel.
local function list_causes(novelty, reasons)
  local places, rows, counts = {}, {}, {}
  for i, reason in ipairs(reasons) do
    if novelty[i] > NOVEL then
      local key = ("%s %s"):format(reason.cause, reason.column)
      if not places[key] then
        places[key] = #rows + 1
        table.insert(rows, { reason.column or "", CAUSES[reason.cause] or reason.cause or "" })
      end
      counts[places[key]] = (counts[places[key]] or 0) + 1
    end
  end
  return #rows > 0 and html.table({ "Column", "Why rows are novel", "Rows" },
    map(lists.top(counts, LISTED_CAUSES), function(k)
      return { rows[k][1], rows[k][2], html.number(counts[k]) }
    end), "llr")
end

local function by_novelty(subject)
  local novelty, reasons
  local _, reason = html.attempt(function()
    novelty, reasons = subject.model:novelty(subject.sample)
  end)
  if not novelty then
    return html.lacking("There is no novelty: %s.", reason)
  end
  return {
    html.say("A row's novelty is the share of training rows that are less unusual. Above %s, do "
      .. "not trust its answer.", html.number(NOVEL)),
    html.cards(map(LEVELS, function(level)
      return { "Novelty above " .. html.number(level),
        html.percent(share_of(novelty, function(value) return value > level end)),
        html.percent(1 - level) .. " of ordinary rows" }
    end)),
    list_causes(novelty, reasons),
  }
end

local function show_date(seconds)
  local shown, date = pcall(os.date, "!%Y-%m-%d", math.floor(seconds))
  return shown and date or html.number(seconds)
end

-- Each comparison gives the shift in standard deviations, what is typical before and now, and the
-- share of values that the training rows never had.

local function compare_numbers(column, summaries, values_of)
  local function summary(row)
    return summaries:get(row, column.first)
  end
  local values, show = lists.sorted(values_of(column.first)), html.number
  show = column.role == "D" and show_date or show
  if #values == 0 then
    return 0, "mean " .. show(summary(MEAN)), "only gaps", 0
  end
  local least, greatest, mean = summary(LEAST), summary(GREATEST), lists.mean(values)
  return summary(DEVIATION) > 0 and math.abs(mean - summary(MEAN)) / summary(DEVIATION) or 0,
    "mean " .. show(summary(MEAN)), "mean " .. show(mean),
    share_of(values, function(value) return value < least or value > greatest end)
end

-- A category is judged by the level whose share has changed most. A new level has no indicator.
local function compare_levels(column, summaries, values_of)
  local known, changes, before, now = 0, {}, {}, {}
  for k = 1, #column.levels do
    before[k] = summaries:get(MEAN, column.first + k - 1)
    now[k] = lists.mean(lists.sorted(values_of(column.first + k - 1)))
    known, changes[k] = known + now[k], math.abs(now[k] - before[k])
  end
  local k = lists.top(changes, 1)[1]
  if not k then
    return 0, "", "only gaps", 0
  end
  -- The deviation is that of both samples pooled, so that a rare level does not get a huge shift.
  local pooled = (before[k] + now[k]) / 2
  local deviation = (pooled * (1 - pooled)) ^ 0.5
  return changes[k] > 0 and changes[k] / deviation or 0,
    ("%s %s"):format(html.percent(before[k]), column.levels[k]),
    ("%s %s"):format(html.percent(now[k]), column.levels[k]), math.max(0, 1 - known)
end

local function is_gap(value)
  return value ~= value
end

local function by_column(subject)
  local summaries, background = subject.tree.columns, subject.tree.background
  if not summaries then
    return html.lacking("The model does not know how its columns vary, since it is from a stream "
      .. "or from toise 1.0: fit it again.")
  end
  local values_of, rows, sizes, skipped = subject.values_of, {}, {}, 0
  for _, column in ipairs(subject.columns) do
    if column.role == "T" or column.role == "H" then
      skipped = skipped + 1
    else
      local compare = column.levels and compare_levels or compare_numbers
      local shift, before, now, unseen = compare(column, summaries, values_of)
      local gaps = share_of(values_of(column.first), is_gap)
      local old_gaps = background and share_of(background:column(column.first):tolist(), is_gap)
      table.insert(sizes, shift + unseen + math.abs(gaps - (old_gaps or 0)))
      table.insert(rows, { column.name, before, now, text.format("%.2f", shift),
        html.percent(unseen), html.percent(gaps), html.percent(column.share or (0 / 0)) })
    end
  end
  return {
    #rows > 0 and {
      html.say("These columns differ most. The shift is in standard deviations: below 0.1 it "
        .. "seldom matters. Unseen values are beyond the training range, or new categories."),
      html.table({ "Column", "Training rows", "New rows", "Shift", "Unseen", "Gaps", "Importance" },
        map(lists.top(sizes, LISTED), function(i) return rows[i] end), "lllr"),
    },
    skipped > 0 and html.lacking("Text and large categories are compared only through novelty, "
      .. "since the model keeps none of their words or names."),
  }
end

---@param subject toise.Subject
---@return toise.Content
local function section(subject)
  return {
    #subject.sample < #subject.data and html.say("This is measured on %s of the %s new rows.",
      html.number(#subject.sample), html.number(#subject.data)),
    by_novelty(subject),
    by_column(subject),
  }
end

return section
