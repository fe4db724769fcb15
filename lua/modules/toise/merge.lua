-- toise.merge: the results that journals hold, such as those of an experiment's shards.
local core = require "toise.core"
local differences = require "toise.journal.differences"
local edits = require "toise.journal.edits"
local job = require "toise.job"
local journal = require "toise.journal"
local options = require "toise.options"
local results = require "toise.results"

local show = options.show

-- A success replaces a failure. Otherwise the first outcome of a trial stays.
local function is_news(outcome, known)
  return not known or (outcome.ok and not known.ok)
end

local function add(outcomes, content, path)
  local disputed = 0
  for number, outcome in pairs(content.outcomes) do
    if is_news(outcome, outcomes[number]) then
      outcomes[number] = outcome
    elseif outcome.ok and outcome.score ~= outcomes[number].score then
      disputed = disputed + 1
    end
  end
  if disputed > 0 then
    core.warn(("%s has other scores than an earlier journal for %d trials: the earlier are kept")
      :format(show(path), disputed))
  end
end

local function read_all(paths)
  local plan, source, outcomes, codes = nil, nil, {}, {}
  for _, path in ipairs(paths) do
    local content = journal.read(options.text(path, "each journal"))
    if content.design then
      local differing = plan and differences(plan, content.design, "in the first", "in the second")
      plan, source = plan or content.design, source or path
      if differing then
        options.fail("%s and %s are of different experiments: %s", show(source), show(path),
          differing)
      end
      edits.refuse(plan, content.outcomes, codes, path, "merge it apart from those before it")
      add(outcomes, content, path)
    end
  end
  if not plan then
    options.fail("merge needs a journal that is not empty, as in toise.merge{ \"run.journal\" }")
  end
  return plan --[[@as toise.Design]], outcomes, codes
end

local function write_all(path, plan, outcomes, codes)
  local log <close> = journal.open(options.text(path, "journal"), plan)
  edits.refuse(plan, log.outcomes, codes, path, "remove it, or name another file")
  local _, total = results.new(plan, {}):missing()
  for number = 1, total do
    if outcomes[number] and is_news(outcomes[number], log.outcomes[number]) then
      log:append(number, outcomes[number])
    end
  end
  log:sync()
end

---Needs neither the script nor its data, and runs no trial.
---@param given { [integer]: string, journal?: string, baseline?: string }
---@return toise.Results
local function merge(given)
  options.known(given, "merge", "journal baseline")
  local plan, outcomes, codes = read_all(given)
  local known = given.baseline == nil
  for _, name in ipairs(plan.learners) do
    known = known or name == given.baseline
  end
  options.expect(known, "baseline", "the name of a learner", given.baseline)
  if given.journal ~= nil and job.rank == 0 then
    write_all(given.journal, plan, outcomes, codes)
  end
  plan.baseline = given.baseline or plan.baseline
  return results.new(plan, outcomes)
end

return merge
