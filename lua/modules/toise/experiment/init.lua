-- toise.experiment: every learner on the same splits of every data set.
local core = require "toise.core"
local design = require "toise.experiment.design"
local edits = require "toise.journal.edits"
local job = require "toise.job"
local journal = require "toise.journal"
local options = require "toise.options"
local progress = require "toise.progress"
local resolve = require "toise.experiment.resolve"
local results = require "toise.results"
local spread = require "toise.experiment.spread"
local trials = require "toise.experiment.trials"

---@alias toise.Maker fun(data: toise.Data, name: string): toise.Part|string

---@class toise.Named
---@field name string
---@field data? toise.Data With `queries` and `qrels`, the documents.
---@field train? toise.Data
---@field test? toise.Data
---@field queries? toise.Data
---@field qrels? string|number[][]

---@class toise.ExperimentOptions
---@field datasets (string|toise.Named)[]
---@field learners (string|toise.Part|[string, string|toise.Part|toise.Maker])[]
---@field classifier? toise.Part|string
---@field repeats? integer
---@field train? number
---@field folds? integer
---@field unseen? boolean Tests on other classes, whose rows are searched among each other.
---@field noise? number|number[]
---@field noise_to? "random"|"similar"
---@field measure? toise.Measure
---@field baseline? string
---@field seed? integer
---@field journal? string
---@field retry? boolean
---@field shard? [integer, integer]
---@field progress? boolean

local NAMES = "datasets learners classifier repeats train folds noise measure baseline seed "
  .. "noise_to unseen journal retry shard progress"

-- The options that say how to run the trials, and change none of them.
local function read_manner(given)
  for _, name in ipairs{ "retry", "progress" } do
    options.expect(not given[name] or given[name] == true, name, "true or false", given[name])
  end
  local shard = given.shard or { 1, 1 }
  options.expect(options.is_list(shard) and #shard == 2, "shard", "a pair { i, n }", shard)
  local count = options.integer(shard[2], "the count of shards", 1, design.MOST_TRIALS)
  return {
    shard = { options.integer(shard[1], "the shard's number", 1, count), count },
    journal = given.journal and options.text(given.journal, "journal"),
    retry = given.retry,
    progress = given.progress ~= false,
  }
end

-- Runs the trials that `outcomes` lacks, and passes each to `record` first.
local function run_missing(plan, materials, manner, outcomes, record)
  local numbers = trials.missing(plan, outcomes, manner.shard, manner.retry)
  local total = #trials.missing(plan, {}, manner.shard)
  local done = total - #numbers
  local bar <close> = manner.progress and progress.new("trials", total, done)
  if bar then
    bar:draw() -- The first trial may be long.
  end
  spread.lead(plan, materials, numbers, outcomes, function(number, outcome)
    record(number, outcome)
    outcomes[number], done = outcome, done + 1
    if bar then
      bar:update(done)
    end
  end)
  return outcomes
end

local function tell_what_is_kept(plan, manner, outcomes)
  local total = #trials.missing(plan, {}, manner.shard)
  local done = total - #trials.missing(plan, outcomes, manner.shard)
  core.warn(("interrupted: the journal %s has %d of the %d trials. Run again to go on from there")
    :format(options.show(manner.journal), done, total))
end

local function lead(plan, materials, manner)
  if not manner.journal then
    return run_missing(plan, materials, manner, {}, function() end)
  end
  local log <close> = journal.open(manner.journal, plan)
  local fingerprints = edits.fingerprints(materials)
  local codes = edits.by_trial(plan, fingerprints)
  edits.refuse(plan, log.outcomes, fingerprints, manner.journal, "remove it, or name another file")
  edits.warn(log.outcomes, codes, manner.journal, manner.retry)
  local _ <close> = setmetatable({}, {
    __close = function()
      if core.interrupted() then
        tell_what_is_kept(plan, manner, log.outcomes)
      end
      edits.excuse_running(materials, fingerprints)
    end,
  })
  run_missing(plan, materials, manner, log.outcomes, function(number, outcome)
    outcome.code = codes[number]
    log:append(number, outcome)
  end)
  log:sync()
  return log.outcomes
end

---Runs the trials. One that fails is counted, and the others go on.
---@param given toise.ExperimentOptions
---@return toise.Results
local function experiment(given)
  options.known(given, "experiment", NAMES)
  if given[1] ~= nil then
    options.fail("experiment takes its options by name, as in { datasets = {...}, ... }")
  end
  local manner = read_manner(given)
  local plan, materials = resolve(given)
  return results.new(plan, job.together(function()
    return job.rank == 0 and lead(plan, materials, manner) or spread.follow(plan, materials)
  end))
end

return experiment
