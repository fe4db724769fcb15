-- What toise compare prints.
local design = require "toise.experiment.design"
local output = require "toise.cli.output"
local tables = require "toise.table"

local ranking = {}

---Whether the data are judged by pairs or judgements, and not by labels or targets.
---@param data toise.Data
---@return boolean
function ranking.is_paired(data)
  return #data.classes == 0 and not data.has_targets
end

local function contents(data)
  local documents, features = data.document_count, output.count(#data.features, "feature")
  if documents > 0 then
    return ("%s, %s, %s"):format(output.count(documents, "document"),
      output.count(#data - documents, "query", "queries"), features)
  end
  local similar, dissimilar = data:relations()
  return ("%s, %s, %s"):format(output.count(#data, "row"), features,
    ranking.is_paired(data) and output.count(#similar + #dissimilar, "pair")
      or data.has_targets and "a target" or output.count(#data.classes, "class", "classes"))
end

local function heading(plan, data)
  return ("%s: %s; %d-fold cross-validation%s%s"):format(plan.datasets[1].name, contents(data),
    plan.folds,
    plan.unseen and " on unseen classes" or "",
    plan.datasets[1].forward and ", forward in time"
      or plan.repeats > 1 and (", %d times"):format(plan.repeats) or "")
end

-- A search is known by its score, and a prediction by its error.
local function table_of(plan, group, is_search)
  local rows, unit = {}, design.unit(plan)
  local percent = unit == 100
  local as_score = is_search and percent
  local title = as_score and (plan.measure:gsub("^measure%.", "")) or design.error_name(plan)
  for index, row in ipairs(group) do
    local failures = (" (failed %d of %d times)"):format(row.failed, row.trials)
    rows[index] = {
      error = row.error and unit * (as_score and 1 - row.error or row.error),
      sd = row.sd and unit * row.sd,
      seconds = row.seconds,
      learner = row.learner .. (row.failed > 0 and failures or ""),
    }
  end
  return tables.text({
    { key = "error", title = title .. (percent and " %" or ""),
      format = percent and "%.2f" or "%.4g" },
    { key = "sd", format = percent and "%.2f" or "%.2g" },
    { key = "seconds", format = "%.3f" },
    { key = "learner" },
  }, rows):sub(1, -2)
end

local function require_a_score(results)
  for _, row in ipairs(results:summary()) do
    if row.error then
      return
    end
  end
  for _, problem in ipairs(results:problems()) do
    if problem.failed then
      local hint = problem.message:find("folds$") and ": ask for fewer with --folds" or ""
      error("every trial failed: " .. problem.message .. hint, 0)
    end
  end
end

-- Shows every failure. Of warnings it shows each learner's first, unless the same text has been
-- shown for another.
local function show_problems(results)
  local warned, said = {}, {}
  for _, problem in ipairs(results:problems()) do
    local name, message = problem.learner, problem.message
    if problem.failed then
      output.warn(("%s failed: %s"):format(name, message))
    elseif not warned[name] and not said[message] then
      output.warn(message:find(name, 1, true) == 1 and message or name .. ": " .. message)
    end
    warned[name], said[message] = warned[name] or not problem.failed, true
  end
end

---Prints a table for each rate of noise, and the trials' problems. Raises if every trial failed.
---@param results toise.Results Best first.
---@param data toise.Data
function ranking.show(results, data)
  local plan = results.design
  require_a_score(results)
  output.line(output.printable(heading(plan, data)))
  for _, group in ipairs(results:groups()) do
    local noise = group[1].noise
    output.line()
    if #plan.noise > 1 or noise > 0 then
      output.line(("With %g %% of the training labels %s:"):format(100 * noise,
        plan.noise_to and "moved to a similar class" or "made wrong"))
    end
    output.line(table_of(plan, group, ranking.is_paired(data)))
  end
  show_problems(results)
end

return ranking
