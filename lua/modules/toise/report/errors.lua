-- The report's sections on how a model errs: calibration, residuals, confusions and suspect labels.
local html = require "toise.report.html"
local lists = require "toise.report.lists"
local text = require "toise.text"

local errors = {}

local tag, map = html.tag, lists.map

local MOST_IN_MATRIX = 12 -- The table of more classes than this does not fit the page.
local LISTED, LONGEST_HEADING = 10, 24
local PALEST, DARKEST = 16, 156 -- A cell's opacity, of 255. Its text stays readable.
local EXPECTED, OBSERVED, WEIGHT, MEAN_ERROR = 1, 2, 3, 4 -- The columns of a record's calibration.
local TOO_FEW = "There are too few rows to show this."

local function guide(x, y)
  return { x = x, y = y, color = html.GREY }
end

local function series_of(record, x, y, style)
  return { x = x, y = y, label = record.title, color = record.color,
    style = style or "linespoints" }
end

-- The accuracy on the surest bin of rows, on the surest two, and so on.
local function accuracy_by_coverage(record)
  local bins, total = record.calibration:totable(), record.calibration:column(WEIGHT):sum()
  local x, y, right, weight = {}, {}, 0, 0
  for bin = #bins, 1, -1 do
    right, weight = right + bins[bin][WEIGHT] * bins[bin][OBSERVED], weight + bins[bin][WEIGHT]
    x[#x + 1], y[#y + 1] = 100 * weight / total, 100 * right / weight
  end
  return series_of(record, x, y)
end

---@param subject toise.Subject
---@return toise.Content
function errors.calibration(subject)
  local honesty = { xlabel = "probability of the predicted class", ylabel = "share that is right" }
  local coverage = { xlabel = "rows answered, surest first (%)", ylabel = "accuracy (%)" }
  local least = 1
  for _, record in ipairs(subject.records) do
    local bins = record.calibration
    if bins then
      local shares = bins:column(OBSERVED)
      local series = series_of(record, bins:column(EXPECTED), shares)
      series.yerror = (shares:times(1 - shares):abs() * (#shares / record.count)):sqrt()
      table.insert(honesty, series)
      table.insert(coverage, accuracy_by_coverage(record))
      least = math.min(least, series.x:min())
    end
  end
  if #honesty == 0 then
    return html.lacking(TOO_FEW)
  end
  table.insert(honesty, 1, guide({ least, 1 }, { least, 1 }))
  return {
    html.say("On the left, points on the grey line mean that the probabilities can be taken at "
      .. "their word; below it, the model is too sure. Bars are standard errors. On the right is "
      .. "what you gain by leaving the least sure rows to a person."),
    html.figure({ panels = { honesty, coverage }, height = 3.3 }, "Calibration"),
  }
end

local function interval_coverage(subject)
  local bounds = html.attempt(function()
    return subject.model:interval(subject.sample, { level = 0.9 })
  end)
  if not bounds then
    return false
  end
  local lower, upper = bounds:column(1), bounds:column(2)
  local targets = subject.sample:targets()
  local inside = map(targets, function(y, i) return lower[i] <= y and y <= upper[i] and 1 or 0 end)
  local widths = map(targets, function(_, i) return upper[i] - lower[i] end)
  local share = lists.mean(inside, subject.sample:weights()) -- NaN if the sample has no weight.
  return share == share and html.say("The 90 %% intervals hold %s of the new rows' outcomes, and "
    .. "are %s wide on average.", html.percent(share), html.number(lists.mean(widths)))
end

---@param subject toise.Subject
---@return toise.Content
function errors.residuals(subject)
  local scatter = { xlabel = "predicted", ylabel = "actual" }
  local bias = { xlabel = "predicted", ylabel = "mean of actual − predicted" }
  local size = { xlabel = "predicted", ylabel = "mean absolute error" }
  for _, record in ipairs(subject.records) do
    local bins, sample = record.calibration, record.sample
    scatter[#scatter + 1] = sample
      and series_of(record, sample:column(1), sample:column(2), "points")
    if bins then
      local x = bins:column(EXPECTED)
      table.insert(bias, series_of(record, x, bins:column(OBSERVED) - x))
      table.insert(size, series_of(record, x, bins:column(MEAN_ERROR)))
    end
  end
  local panels = {}
  if #scatter > 0 then
    local ends = { scatter[1].x:min(), scatter[1].x:max() }
    table.insert(scatter, guide(ends, ends))
    table.insert(panels, scatter)
  end
  if #bias > 0 then
    table.insert(bias, 1, guide({ bias[1].x:min(), bias[1].x:max() }, { 0, 0 }))
    table.move({ bias, size }, 1, 2, #panels + 1, panels)
  end
  return #panels == 0 and html.lacking(TOO_FEW) or {
    html.say("A perfect model would stay on the grey lines. The means show where this one aims too "
      .. "low (above 0) or too high, and where its errors are large."),
    subject.new and interval_coverage(subject) or false,
    html.figure({ panels = panels, height = 3.3 }, "Residuals"),
  }
end

-- The classes that occur in a record, in order; and by name, the size and the recall of each.
local function classes_of(record, model)
  local names, occurs, sizes, recalls = {}, {}, {}, {}
  for _, entry in ipairs(record.confusions) do
    occurs[entry.prediction] = true
  end
  local all = record.names or model.classes
  for k, class in ipairs(record.classes:totable()) do
    names[#names + 1] = (class[1] > 0 or occurs[all[k]]) and all[k] or nil
    sizes[all[k]], recalls[all[k]] = class[1], class[2] / class[1]
  end
  table.sort(names)
  return { names = names, sizes = sizes, recalls = recalls }
end

-- A cell is as dark as its share of its line: blue if right, and orange if wrong.
local function confusion_matrix(record, classes)
  local function heading(class)
    return tag("th", text.shorten(class, LONGEST_HEADING))
  end
  local lines = map(classes.names, function(actual)
    local counts = {}
    for _, entry in ipairs(record.confusions) do
      if entry.outcome == actual then
        counts[entry.prediction] = entry.weight
      end
    end
    local cells = map(classes.names, function(predicted)
      local count, color = counts[predicted], actual == predicted and html.BLUE or html.ORANGE
      local opacity = count
        and math.floor(PALEST + (DARKEST - PALEST) * count / classes.sizes[actual])
      return tag("td", count and html.number(count) or "·",
        { style = count and ("background: %s%02X"):format(color, opacity) })
    end)
    return tag("tr", { heading(actual), cells,
      tag("td", html.percent(classes.recalls[actual]), { class = "number" }) })
  end)
  local head = { tag("td", ""), map(classes.names, heading), tag("th", "Recall") }
  return tag("table", { tag("thead", tag("tr", head)), lines }, { class = "matrix" })
end

local function confusion_list(record, classes)
  local mistakes = map(record.confusions, function(entry)
    return entry.outcome ~= entry.prediction and entry.weight or 0 / 0
  end)
  local rows = map(lists.top(mistakes, LISTED), function(i)
    local entry = record.confusions[i]
    return { entry.outcome, entry.prediction, html.number(entry.weight),
      html.percent(entry.weight / classes.sizes[entry.outcome]) }
  end)
  return #rows == 0 and html.say("No mistake is common.")
    or html.table({ "Actual class", "Taken for", "Rows", "Share of the class" }, rows, "llr")
end

local function hardest_classes(record, classes)
  local misses = map(classes.names, function(class) return 1 - classes.recalls[class] end)
  local names = map(lists.top(misses, LISTED), function(k) return classes.names[k] end)
  local recalls = map(names, function(class) return 100 * classes.recalls[class] end)
  return html.figure({
    { x = recalls, y = names, style = "bars", color = record.color },
    xrange = { 0, 100 }, xlabel = "recall of the hardest classes (%)", height = 2.7,
  }, "The classes with the lowest recall")
end

---@param subject toise.Subject
---@return toise.Content
function errors.confusions(subject)
  local any_listed = false
  local blocks = map(subject.records, function(record)
    local classes = classes_of(record, subject.model)
    if #classes.names <= MOST_IN_MATRIX then
      return tag("div", { tag("h3", record.title), confusion_matrix(record, classes) })
    end
    any_listed = true
    return tag("div", { tag("h3", record.title), confusion_list(record, classes),
      hardest_classes(record, classes) })
  end)
  return {
    html.say("%s Recall is the share of a class's rows that the model finds.",
      any_listed and "There are many classes, so only the commonest mistakes are listed."
        or "Each line is an actual class, and each column a predicted one."),
    tag("div", blocks, { class = "beside" }),
  }
end

local function suspect_table(worst)
  local doubts = map(worst, function(entry)
    return entry.confidence or math.abs(entry.outcome - entry.prediction)
  end)
  local rows = map(lists.top(doubts, LISTED), function(i)
    local entry = worst[i]
    local name = entry.id or ("%.0f"):format(entry.row)
    if entry.confidence then
      return { name, entry.outcome, entry.prediction, html.percent(entry.confidence) }
    end
    return { name, html.number(entry.outcome), html.number(entry.prediction),
      html.number(entry.outcome - entry.prediction) }
  end)
  if #rows == 0 then
    return html.say("The model agrees with every row.")
  end
  local name = worst[1].id and "Id" or "Row"
  return worst[1].confidence
    and html.table({ name, "Label", "Predicted", "Probability" }, rows, "lllr")
    or html.table({ name, "Actual", "Predicted", "Difference" }, rows, "lr")
end

---@param subject toise.Subject
---@return toise.Content
function errors.suspects(subject)
  local blocks = map(subject.records, function(record)
    return tag("div", { tag("h3", record.title), record.worst and suspect_table(record.worst)
      or html.lacking("The model holds no training rows, so it names none. For that, fit it again "
        .. "and let it keep them.") })
  end)
  return {
    html.say("The model disagrees most with these rows. Either it or the file is wrong, so check "
      .. "them first. Rows count from 1, without the header.%s",
      #subject.model.classes > 0 and " 'toise audit' examines labels more closely." or ""),
    tag("div", blocks, { class = "beside" }),
  }
end

return errors
