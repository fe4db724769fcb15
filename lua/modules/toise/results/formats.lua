-- Results as text for a terminal, and as the content of each kind of file.
local core = require "toise.core"
local design = require "toise.experiment.design"
local paper = require "toise.results.paper"
local tables = require "toise.table"
local text = require "toise.text"

local formats = {}

local MOST_PROBLEMS = 20

-- The test against the baseline needs a data set with several splits.
local function has_test(plan)
  return plan.baseline and design.size(plan) > #plan.datasets * #plan.learners * #plan.noise
end

local function summary_keys(plan)
  local keys = { "dataset", "learner", "noise", "error", "sd", "trials", "failed", "seconds" }
  table.move({ "gain", "gain_sd", "p" }, 1, has_test(plan) and 3 or plan.baseline and 2 or 0,
    #keys + 1, keys)
  return keys
end

-- Percentages get two decimals, and a loss four digits.
local function error_format(plan, sign)
  return "%" .. (sign or "") .. (design.unit(plan) == 1 and "#.4g" or ".2f")
end

-- The summary in the unit shown, with the learners that compete side by side and the best in bold.
local function shown_rows(results)
  local shown, unit, format = {}, design.unit(results.design), error_format(results.design)
  local function scaled(value)
    return value and unit * value
  end
  for _, group in ipairs(results:groups()) do
    local best = math.huge
    for _, row in ipairs(group) do
      best = math.min(best, row.error or best)
    end
    for i, row in ipairs(group) do
      local spread, compared = row.trials - row.failed > 1, row.learner ~= results.design.baseline
      local tied = row.error and format:format(unit * row.error) == format:format(unit * best)
      shown[#shown + 1] = {
        dataset = row.dataset, learner = row.learner, noise = 100 * row.noise,
        error = scaled(row.error), sd = spread and scaled(row.sd) or nil,
        gain = compared and scaled(row.gain) or nil,
        gain_sd = compared and spread and scaled(row.gain_sd) or nil,
        p = compared and row.p and (row.p < 1e-4 and "<0.0001" or row.p) or nil,
        trials = row.trials, failed = row.failed, seconds = row.seconds,
        rule = i == 1, bold = { error = tied },
      }
    end
  end
  return shown
end

local function shown_table(results)
  local plan, rows, failures = results.design, shown_rows(results), false
  for _, row in ipairs(rows) do
    failures = failures or row.failed > 0
  end
  local columns = {}
  local function add(wanted, key, title, format)
    columns[#columns + 1] = wanted and {
      key = key, title = title, format = format, names = key == "dataset" or key == "learner",
    } or nil
  end
  add(true, "dataset")
  add(#plan.noise > 1 or plan.noise[1] > 0, "noise", "noise %", "%g")
  add(true, "learner")
  add(true, "error", design.error_name(plan) .. (design.unit(plan) == 100 and " %" or ""),
    error_format(plan))
  add(true, "sd", "sd", error_format(plan))
  add(plan.baseline, "gain", "gain", error_format(plan, "+"))
  add(plan.baseline, "gain_sd", "gain sd", error_format(plan))
  add(has_test(plan), "p", "p", "%.4f")
  add(true, "trials", "trials", "%d")
  add(failures, "failed", "failed", "%d")
  add(true, "seconds", "seconds", "%.4f")
  return columns, rows
end

local function trials_text(count)
  return count == 1 and "1 trial" or count .. " trials"
end

-- What a reader of the table must also know. Failures come before warnings.
local function notes(results)
  local lines, problems = {}, results:problems()
  for _, failed in ipairs{ true, false } do
    for _, row in ipairs(problems) do
      if row.failed == failed and #lines < MOST_PROBLEMS then
        lines[#lines + 1] = ("%s on %s: %s %s: %s"):format(row.learner, row.dataset,
          trials_text(row.count), failed and "failed" or "warned", row.message)
      end
    end
  end
  if #problems > #lines then
    lines[#lines + 1] = ("... and %d more messages"):format(#problems - #lines)
  end
  local missing, total = results:missing()
  if missing > 0 then
    lines[#lines + 1] = ("Incomplete: %d of %d trials have run"):format(total - missing, total)
  end
  return lines
end

-- All that is needed to run it again.
local function provenance(plan)
  local lines = {
    ("toise %s, seed = %d, repeats = %d, %s = %s, measure = %s%s"):format(plan.version, plan.seed,
      plan.repeats, plan.folds and "folds" or "train", text.exact(plan.folds or plan.train),
      plan.measure, plan.baseline and ", baseline = " .. plan.baseline or ""),
    "classifier = " .. plan.classifier,
  }
  for _, name in ipairs(design.SETTINGS) do
    lines[1] = lines[1] .. (plan[name] and (", %s = %s"):format(name, plan[name]) or "")
  end
  for _, set in ipairs(plan.datasets) do
    lines[#lines + 1] = ("%s: %d rows%s, %d columns, hash %s"):format(set.name, set.rows,
      set.test_rows and (" and %d test rows"):format(set.test_rows)
        or set.forward and ", split once and forward in time" or "", set.columns, set.hash)
  end
  for l, name in ipairs(plan.learners) do
    local alike = true
    for _, set in ipairs(plan.datasets) do
      alike = alike and set.learners[l] == plan.datasets[1].learners[l]
    end
    for _, set in ipairs(alike and { plan.datasets[1] } or plan.datasets) do
      lines[#lines + 1] =
        ("%s%s = %s"):format(name, alike and "" or " on " .. set.name, set.learners[l])
    end
  end
  return lines
end

local function paragraph(lines, before, escape)
  local escaped = {}
  for i, line in ipairs(lines) do
    escaped[i] = before .. escape(line) .. "\n"
  end
  return #lines > 0 and "\n" .. table.concat(escaped) or ""
end

---@param results toise.Results
---@return string
function formats.text(results)
  return tables.text(shown_table(results)) .. paragraph(notes(results), "", text.plain)
end

-- The summary's keys and rows. A search is known by its score, so that stands beside its error.
local function saved_summary(results)
  local plan = results.design
  local keys, rows = summary_keys(plan), results:summary()
  if results.is_search and plan.direction ~= "lower" then
    table.move({ "measure", "score" }, 1, 2, #keys + 1, keys)
    for _, row in ipairs(rows) do
      row.measure, row.score = plan.measure:gsub("^measure%.", ""), row.error and 1 - row.error
    end
  end
  return keys, rows
end

local function csv(results)
  local columns, keys, rows = {}, saved_summary(results)
  for j, key in ipairs(keys) do
    columns[j] = { key = key, format = key == "seconds" and "%.6g" or nil }
  end
  return tables.csv(columns, rows)
end

-- Indented lines are a block of code, where Markdown reads nothing as markup.
local function markdown_file(results, tabular)
  return tabular .. paragraph(notes(results), "    ", text.plain)
    .. paragraph(provenance(results.design), "    ", text.plain)
end

local function markdown(results)
  return markdown_file(results, tables.markdown(shown_table(results)))
end

local function markdown_paper(results, settings)
  return markdown_file(results, tables.markdown(paper.table(results, "md", settings.digits))
    .. paragraph(paper.caption(results), "", tables.markdown_text))
end

local function latex_file(results, tabular)
  return "% Needs \\usepackage{booktabs}."
    .. paragraph(provenance(results.design), "% ", text.plain)
    .. tabular .. paragraph(notes(results), "% ", text.plain):sub(2)
end

local function latex(results, settings)
  local columns, rows = shown_table(results)
  return latex_file(results, tables.latex(columns, rows, settings.latex))
end

local function latex_paper(results, settings)
  local columns, rows = paper.table(results, "tex", settings.digits)
  return latex_file(results, tables.latex(columns, rows, settings.latex)
    .. paragraph(paper.caption(results), "% ", text.plain):sub(2))
end

-- What core.json writes as an object with these keys, in this order.
local function object(keys, values)
  return { keys = keys, values = values }
end

local function objects(keys, rows)
  local list = {}
  for i, row in ipairs(rows) do
    list[i] = object(keys, row)
  end
  return list
end

local function json_options(plan)
  local datasets = {}
  for d, set in ipairs(plan.datasets) do
    local learners = {}
    for l, name in ipairs(plan.learners) do
      learners[l] = object({ "name", "learner" }, { name = name, learner = set.learners[l] })
    end
    datasets[d] = object({ "name", "rows", "test_rows", "forward", "columns", "hash", "learners" },
      setmetatable({ learners = learners }, { __index = set }))
  end
  local keys = { "repeats", "train", "folds", "noise", "measure", "baseline", "classifier" }
  for _, name in ipairs(design.SETTINGS) do
    keys[#keys + 1] = plan[name] and name
  end
  keys[#keys + 1] = "datasets"
  return object(keys, setmetatable({ datasets = datasets }, { __index = plan }))
end

local function json_file(results)
  local plan = results.design
  local keys = { "version", "seed", "options", "missing", "summary", "ranks", "trials" }
  return core.json(object(keys, {
    version = plan.version,
    seed = plan.seed,
    options = json_options(plan),
    missing = results:missing(),
    summary = objects(saved_summary(results)),
    ranks = objects({ "learner", "noise", "rank", "datasets" }, results:ranks()),
    trials = objects({ "dataset", "learner", "noise", "trial", "repetition", "fold", "failed",
      "error", "gain", "seconds", "message" }, results:trials()),
  })) .. "\n"
end

---@alias toise.Writers table<string, fun(results: toise.Results, given: toise.SaveOptions): string>

---@type toise.Writers
formats.files = { csv = csv, md = markdown, tex = latex, json = json_file }

---@type toise.Writers
formats.papers = { md = markdown_paper, tex = latex_paper }

return formats
