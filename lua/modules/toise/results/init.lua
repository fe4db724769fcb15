-- What toise.experiment and toise.merge return.
local core = require "toise.core"
local design = require "toise.experiment.design"
local formats = require "toise.results.formats"
local options = require "toise.options"
local rows = require "toise.results.rows"

local results = {}

---@class toise.Results
---@field design toise.Design
---@field is_search? boolean Set by `toise compare`: its files then give the score too.
---@field package outcomes table<integer, toise.Outcome>
---@field package best_first? boolean
local Results = { __name = "toise.results" }
Results.__index = Results

local function check(self, method)
  if getmetatable(self) ~= Results then
    options.fail("%s needs results: call it with a colon, as in results:%s(...)", method, method)
  end
end

local function sort_by_error(group)
  local position = {}
  for i, row in ipairs(group) do
    position[row] = i
  end
  table.sort(group, function(a, b)
    if a.error == b.error then
      return position[a] < position[b]
    end
    return (a.error or math.huge) < (b.error or math.huge)
  end)
end

---The summary's rows that compete: a list for each data set and rate of noise.
---@return toise.SummaryRow[][]
function Results:groups()
  check(self, "groups")
  local rates, learners, groups = #self.design.noise, #self.design.learners, {}
  for i, row in ipairs(rows.summary(self.design, self.outcomes)) do
    local g = (i - 1) // (rates * learners) * rates + (i - 1) % rates + 1
    groups[g] = groups[g] or {}
    table.insert(groups[g], row)
  end
  for _, group in ipairs(self.best_first and groups or {}) do
    sort_by_error(group)
  end
  return groups
end

---A row for each data set, learner and rate of noise.
---@return toise.SummaryRow[]
function Results:summary()
  check(self, "summary")
  if not self.best_first then
    return core.printable(rows.summary(self.design, self.outcomes))
  end
  local summary = {}
  for _, group in ipairs(self:groups()) do
    table.move(group, 1, #group, #summary + 1, summary)
  end
  return core.printable(summary)
end

---Each learner's mean rank over the data sets, at each rate of noise.
---@return toise.RankRow[]
function Results:ranks()
  check(self, "ranks")
  return core.printable(rows.ranks(self.design, rows.summary(self.design, self.outcomes)))
end

---A row for each trial that has run.
---@return toise.TrialRow[]
function Results:trials()
  check(self, "trials")
  return core.printable(rows.trials(self.design, self.outcomes))
end

---The trials' failures and warnings, with those that are alike counted together.
---@return toise.ProblemRow[]
function Results:problems()
  check(self, "problems")
  return core.printable(rows.problems(self.design, self.outcomes))
end

---@return integer missing the trials that have not run, such as those of other shards
---@return integer total
function Results:missing()
  check(self, "missing")
  local total = design.size(self.design) // 1 | 0
  local missing = total
  for _ in pairs(self.outcomes) do
    missing = missing - 1
  end
  return missing, total
end

---The same results, with the best learner first for each data set and rate of noise.
---@return toise.Results
function Results:ranked()
  check(self, "ranked")
  local ranked = results.new(self.design, self.outcomes)
  ranked.best_first = true
  return ranked
end

---@class toise.SaveOptions
---@field layout? "long"|"paper" A row for each cell; or for each data set, in .tex or .md.
---@field digits? integer The decimals of the layout "paper".
---@field latex? table<string, string> For a .tex file: LaTeX to write in place of these names.

local function check_latex(plan, latex)
  options.expect(type(latex) == "table", "latex", "a table from names to LaTeX", latex)
  local known = {}
  for _, name in ipairs(plan.learners) do
    known[name] = true
  end
  for _, set in ipairs(plan.datasets) do
    known[set.name] = true
  end
  for name, source in pairs(latex) do
    options.expect(known[name], "each key of latex", "the name of a learner or a data set", name)
    options.text(source, "each value of latex")
  end
end

---Writes a .csv, .md, .tex or .json file. If that fails, the old file stays whole.
---@param path string
---@param settings? toise.SaveOptions
function Results:save(path, settings)
  check(self, "save")
  local format = results.check_path(path, settings)
  settings = settings or {}
  check_latex(self.design, settings.latex or {})
  local paper = settings.layout == "paper"
  core.save_bytes(path, format(paper and results.new(self.design, self.outcomes) or self, settings))
end

---Draws the errors in an .svg, .png or .pdf file.
---@param path string
---@param settings? toise.PlotOptions such as a title or a size
function Results:plot(path, settings)
  check(self, "plot")
  require("toise.plot")(require("toise.results.figure")(self, path, settings))
end

function Results:__tostring()
  return formats.text(self):sub(1, -2)
end

---Raises unless results can be saved under this name, with these options.
---@param path string
---@param settings? toise.SaveOptions
---@return fun(results: toise.Results, settings: toise.SaveOptions): string format
function results.check_path(path, settings)
  if settings == nil then
    settings = {}
  end
  options.known(settings, "save", "layout digits latex")
  if settings[1] ~= nil then
    options.fail('save takes its options by name, as in { layout = "paper" }')
  end
  local layout = settings.layout == nil and "long" or settings.layout
  options.expect(layout == "long" or layout == "paper", "layout", '"long" or "paper"', layout)
  if settings.digits ~= nil then
    options.integer(settings.digits, "digits", 0, 12)
    options.expect(layout == "paper", "with digits, layout", '"paper"', layout)
  end
  if layout == "paper" then
    return options.by_extension(path, formats.papers, 'the layout "paper"')
  end
  return options.by_extension(path, formats.files, "results")
end

---@param plan toise.Design
---@param outcomes table<integer, toise.Outcome> by the trials' numbers
---@return toise.Results
function results.new(plan, outcomes)
  return setmetatable({ design = plan, outcomes = outcomes }, Results)
end

return results
