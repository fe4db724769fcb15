-- toise.report: one HTML page about a model, which needs no other file, no network and no script.
local core = require "toise.core"
local effects = require "toise.report.effects"
local errors = require "toise.report.errors"
local html = require "toise.report.html"
local job = require "toise.job"
local lists = require "toise.report.lists"
local model_columns = require "toise.columns"
local options = require "toise.options"
local validate = require "toise.report.validation"

local tag = html.tag

---@class toise.ReportOptions
---@field data? toise.Data New rows, to compare with the training rows and to score.
---@field file? string Where to save the page. A new file is no more readable than model and data.
---@field title? string

---What the sections are about.
---@class toise.Subject
---@field model toise.Model
---@field tree table
---@field columns table[] Each is a toise.ModelColumn, with its `share` of the importance if known.
---@field ranked? table[] The same, most important first.
---@field no_ranks? string Why there are none.
---@field data toise.Data Only with new rows.
---@field sample toise.Data Some of them.
---@field values_of fun(input: integer): number[] Their values of one of the model's inputs.
---@field left_out? table The model's `validation`, with a `title` and a `color`.
---@field new? table The same for the new rows.
---@field records table[] Those of these two that there are.
---@field no_record string Why there is none of left-out rows.
---@field seen_warning? string

-- New rows are all scored, but compared and drawn from a sample of this size.
local SAMPLE_ROWS, SAMPLE_CELLS = 2000, 1000000
local MOST_RANKED_INPUTS = 1000 -- The importances of wider vectors take long, and tell nothing.
local CHECKED_ROWS = 100 -- So many are looked for among the training rows.

local function rank_columns(subject)
  local model = subject.model
  if model.inputs > MOST_RANKED_INPUTS and not model.features then
    subject.no_ranks = "the rows are long vectors; model:importances() gives them all the same"
    return
  end
  local shares, reason = html.attempt(model.importances, model)
  if not shares then
    subject.no_ranks = reason
    return
  end
  local order = lists.top(lists.map(subject.columns, function(column)
    column.share = shares[column.name] or 0
    return column.share
  end))
  subject.ranked = lists.map(order, function(j) return subject.columns[j] end)
end

-- A model knows the rows that it has learned from, so a score on those is not honest.
local function warn_of_seen_rows(model, data)
  local rows = data:rows(lists.spread(#data, CHECKED_ROWS))
  local distances = html.attempt(function() return (select(2, model:neighbors(rows, 1))) end)
  if not distances then
    return "The model has no neighbours, so this page cannot tell whether it was fitted on the new "
      .. "rows. If it was, their score flatters it."
  end
  local typical = html.attempt(function()
    local others = {} -- For each row, the one that is half of the rows away.
    for i = 1, #rows do
      others[i] = (i - 1 + #rows // 2) % #rows + 1
    end
    return lists.mean(model:distance(rows, rows:rows(others)))
  end)
  -- Some distances are in single precision, so that of a copy is not quite 0.
  local share = typical and distances:less(1e-3 * typical):mean() or 0
  return share > 0.5 and ("About %.0f %% of the new rows equal a training row. If the model was "
    .. "fitted on them, their score flatters it."):format(100 * share) or nil
end

-- Gives the new rows' values of one of the model's inputs, which is matched by name if it has one.
local function reader(model, sample)
  local x, inputs, places = sample.x, model.features or {}, {}
  local names = sample.features
  for j, name in ipairs(names) do
    places[name] = j
  end
  return function(input)
    local name = inputs[input]
    return x:column(names[input] ~= name and places[name] or input):tolist()
  end
end

local function add_record(subject, record, title, color)
  if record then
    record.title, record.color = title, color
    table.insert(subject.records, record)
  end
  return record
end

---@return toise.Subject
local function examine(model, data)
  local tree = model:tree()
  local subject = { model = model, tree = tree, data = data, records = {} }
  subject.columns = model_columns.of(tree.schema, tree.inputs, tree.features)
  rank_columns(subject)
  subject.left_out = add_record(subject, model.validation, "Left-out rows", html.BLUE)
  if data then
    local most = math.min(SAMPLE_ROWS, math.max(CHECKED_ROWS, SAMPLE_CELLS // model.inputs))
    subject.sample = data:rows(lists.spread(#data, most))
    subject.values_of = reader(model, subject.sample)
    model:transform(data:rows{ 1 }) -- It raises if the columns are not the model's.
    subject.new = add_record(subject, validate(model, data), "New rows", html.ORANGE)
    subject.seen_warning = subject.new and warn_of_seen_rows(model, data)
  end
  subject.no_record = not model.predicts and "The model is a distance, and predicts nothing. For "
    .. "this section, fit it with a classifier; 'toise compare' scores a search."
    or "The model keeps no left-out predictions. For those, fit it again with this release's "
    .. "default learner."
    .. (subject.new and "" or " Or give the report a data file with outcomes.")
  return subject
end

local function introduce(subject)
  local model, schema = subject.model, subject.tree.schema or {}
  local outcome = (schema.names or {})[(schema.roles or ""):find("[lt]") or 0]
  local columns = ("%s column%s"):format(html.number(#subject.columns),
    #subject.columns == 1 and "" or "s")
  if not model.predicts then
    return html.say("The model measures the distance between rows of %s.", columns)
  end
  return html.say("The model predicts %s%s from %s.", outcome and ('"%s", '):format(outcome) or "",
    (#model.classes > 0 and ("one of %d classes"):format(#model.classes) or "a number")
      .. (outcome and "," or ""), columns)
end

-- Each is an id, a title, a function that gives its content, and whether it has what it needs.
local function sections_of(subject)
  local predicts, judged = subject.model.predicts, #subject.records > 0
  local for_classes = #subject.model.classes > 0
  local sections = {
    { "score", "Score", require "toise.report.score", true },
    for_classes and { "calibration", "Calibration", errors.calibration, judged }
      or { "residuals", "Residuals", errors.residuals, judged },
    { "importances", "Importances", effects.importances, true },
    { "effects", "Effects", effects.curves, predicts },
    { "space", "Learned space", require "toise.report.space", true },
    { "suspects", for_classes and "Suspect labels" or "Suspect outcomes", errors.suspects, judged },
  }
  if for_classes then
    table.insert(sections, 3, { "confusions", "Confusions", errors.confusions, judged })
  end
  if subject.data then
    table.insert(sections,
      { "shift", "How the new rows differ", require "toise.report.shift", true })
  end
  return sections
end

---Makes the page, and saves it if there is a `file`.
---@param model toise.Model
---@param given? toise.ReportOptions
---@return string html
local function report(model, given)
  given = given or {}
  options.expect(core.type(model) == "model", "the first argument", "a model", model)
  options.known(given, "report", "data file title")
  options.expect(given.data == nil or core.type(given.data) == "data" and #given.data > 0, "data",
    "a data set with rows", given.data)
  local title = options.text(given.title or "Model report", "title")
  local subject, links = examine(model, given.data), {}
  local sections = lists.map(sections_of(subject), function(section, i)
    local id, heading, write, is_possible = table.unpack(section)
    links[i] = tag("a", heading, { href = "#" .. id })
    -- What a model's file holds may be damaged, and the other sections are still worth having.
    local content, reason = html.lacking("%s", subject.no_record), nil
    if is_possible then
      content, reason = html.attempt(write, subject)
    end
    content = content or html.lacking("This section could not be made: %s.", reason)
    return tag("section", { tag("h2", heading), content }, { id = id })
  end)
  local warnings = lists.map(model.report.warnings or {}, function(warning)
    return tag("p", { "The fit warned: ", tostring(warning) }, { class = "warning" })
  end)
  local page = html.page(title, { tag("h1", title), introduce(subject), tag("nav", links), warnings,
    sections, tag("footer", "Made by toise " .. core.version) })
  if given.file and job.rank == 0 then
    core.save_bytes(options.text(given.file, "file"), page, model, given.data)
  end
  return page
end

return report
