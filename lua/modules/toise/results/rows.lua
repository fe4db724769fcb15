-- The outcomes of an experiment as rows: one a cell, one a trial, or one a message.
local design = require "toise.experiment.design"
local statistics = require "toise.results.statistics"

local rows = {}

local function mean_and_sd(values)
  if #values == 0 then
    return nil, nil
  end
  local sum, squares = 0, 0
  for _, value in ipairs(values) do
    sum = sum + value
  end
  for _, value in ipairs(values) do
    squares = squares + (value - sum / #values) ^ 2
  end
  return sum / #values, math.sqrt(squares / math.max(1, #values - 1))
end

local function new_row(plan, cell)
  return {
    dataset = plan.datasets[cell.dataset].name,
    learner = plan.learners[cell.learner],
    noise = cell.noise,
  }
end

-- What to add to the number of a cell's trial, to get the baseline's trial on the same split.
local function baseline_offset(plan, cell)
  for l, name in ipairs(plan.learners) do
    if name == plan.baseline then
      return (l - cell.learner) * #plan.noise * cell.count
    end
  end
end

local function error_of(plan, outcome)
  return outcome.ok and (plan.direction == "lower" and outcome.score or 1 - outcome.score) or nil
end

local function gain_of(plan, outcomes, number, offset)
  local own, other = outcomes[number], offset and outcomes[number + offset]
  if own.ok and other and other.ok then
    return plan.direction == "lower" and other.score - own.score or own.score - other.score
  end
end

local function test_ratio(plan)
  return plan.folds and 1 / (plan.folds - 1) or (1 - plan.train) / plan.train
end

-- Visits the trials of a cell that have run. Sums in this order are the same however they ran.
local function finished(cell, outcomes)
  local number = cell.first - 1
  return function()
    repeat
      number = number + 1
    until outcomes[number] or number >= cell.first + cell.count
    return number < cell.first + cell.count and number or nil, outcomes[number]
  end
end

---@class toise.SummaryRow
---@field dataset string
---@field learner string
---@field noise number
---@field error? number The mean over the trials that succeeded; nil if none did.
---@field sd? number
---@field trials integer Those that have run, with the failed.
---@field failed integer
---@field seconds? number The mean of a trial.
---@field gain? number The baseline's error less this one, over the splits where both succeeded.
---@field gain_sd? number
---@field p? number Of the gain, in the corrected resampled t-test. It needs two splits.

---@param plan toise.Design
---@param outcomes table<integer, toise.Outcome>
---@return toise.SummaryRow[]
function rows.summary(plan, outcomes)
  local summary = {}
  for i, cell in ipairs(design.cells(plan)) do
    local errors, gains, seconds, offset = {}, {}, {}, baseline_offset(plan, cell)
    for number, outcome in finished(cell, outcomes) do
      errors[#errors + 1] = error_of(plan, outcome)
      gains[#gains + 1] = gain_of(plan, outcomes, number, offset)
      seconds[#seconds + 1] = outcome.seconds
    end
    local row = new_row(plan, cell)
    row.error, row.sd = mean_and_sd(errors)
    row.gain, row.gain_sd = mean_and_sd(gains)
    row.p = #gains > 1
      and statistics.corrected_t_test(row.gain, row.gain_sd, #gains, test_ratio(plan)) or nil
    row.trials, row.failed, row.seconds = #seconds, #seconds - #errors, mean_and_sd(seconds)
    summary[i] = row
  end
  return summary
end

---@class toise.RankRow
---@field learner string
---@field noise number
---@field rank? number The mean over the data sets; 1 is the least error. Nil without any.
---@field datasets integer Those on which every learner has run, and one has succeeded.

---A learner whose trials all failed ranks last on that data set.
---@param plan toise.Design
---@param summary toise.SummaryRow[] in the design's order
---@return toise.RankRow[]
function rows.ranks(plan, summary)
  local ranked = {}
  for n, noise in ipairs(plan.noise) do
    local totals, count = {}, 0
    for d = 1, #plan.datasets do
      local errors, complete, scored = {}, true, false
      for l = 1, #plan.learners do
        local row = summary[((d - 1) * #plan.learners + l - 1) * #plan.noise + n]
        errors[l], complete = row.error or math.huge, complete and row.trials > 0
        scored = scored or row.error ~= nil
      end
      for l, rank in ipairs(complete and scored and statistics.ranks(errors) or {}) do
        totals[l] = (totals[l] or 0) + rank
      end
      count = count + (complete and scored and 1 or 0)
    end
    for l, name in ipairs(plan.learners) do
      ranked[#ranked + 1] =
        { learner = name, noise = noise, rank = totals[l] and totals[l] / count, datasets = count }
    end
  end
  return ranked
end

---@class toise.TrialRow
---@field dataset string
---@field learner string
---@field noise number
---@field trial integer Its place in the cell. Trials with equal places have the same split.
---@field repetition integer
---@field fold? integer
---@field failed boolean
---@field error? number
---@field gain? number
---@field seconds number
---@field message? string Why it failed, or else its first warning.

---@param plan toise.Design
---@param outcomes table<integer, toise.Outcome>
---@return toise.TrialRow[]
function rows.trials(plan, outcomes)
  local trials = {}
  for _, cell in ipairs(design.cells(plan)) do
    local offset = baseline_offset(plan, cell)
    for number, outcome in finished(cell, outcomes) do
      local row = new_row(plan, cell)
      row.trial = number - cell.first + 1
      row.repetition, row.fold = design.place(plan, cell, number)
      row.failed, row.error = not outcome.ok, error_of(plan, outcome)
      row.gain = gain_of(plan, outcomes, number, offset)
      row.seconds, row.message = outcome.seconds, outcome.message
      trials[#trials + 1] = row
    end
  end
  return trials
end

---@class toise.ProblemRow
---@field dataset string
---@field learner string
---@field failed boolean Or else they only warned.
---@field count integer Of trials.
---@field message string The first; the others differ from it only in their numbers.

---@param plan toise.Design
---@param outcomes table<integer, toise.Outcome>
---@return toise.ProblemRow[]
function rows.problems(plan, outcomes)
  local problems, by_key = {}, {}
  for _, cell in ipairs(design.cells(plan)) do
    for _, outcome in finished(cell, outcomes) do
      if outcome.message or not outcome.ok then
        local message = outcome.message or "no reason was given"
        local key = ("%d %d %s %s"):format(cell.dataset, cell.learner, outcome.ok,
          message:gsub("%d[%d.e+-]*", "0"))
        if not by_key[key] then
          local row = new_row(plan, cell)
          row.noise, row.failed, row.count, row.message = nil, not outcome.ok, 0, message
          by_key[key], problems[#problems + 1] = row, row
        end
        by_key[key].count = by_key[key].count + 1
      end
    end
  end
  return problems
end

return rows
