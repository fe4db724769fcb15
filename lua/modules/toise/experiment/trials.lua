-- Which trials a process runs, in what order, and running them on its threads.
local core = require "toise.core"
local design = require "toise.experiment.design"

-- How many trials are handed to the library in one call.
local BATCH = 10000

local trials = {}

---Every `count`th item from the `index`th. Neighbouring trials take about the same time, so shares
---that are dealt this way are balanced.
---@param numbers integer[]
---@param index integer
---@param count integer
---@return integer[]
function trials.share(numbers, index, count)
  local share = {}
  for i = index, #numbers, count do
    share[#share + 1] = numbers[i]
  end
  return share
end

---The trials of a shard that are still to run, in order.
---@param plan toise.Design
---@param outcomes table<integer, toise.Outcome>
---@param shard integer[] its index and the count of shards
---@param retry? boolean whether those that failed are among them
---@return integer[]
function trials.missing(plan, outcomes, shard, retry)
  local numbers = {}
  for number = shard[1], design.size(plan) // 1 | 0, shard[2] do
    if not outcomes[number] or (retry and not outcomes[number].ok) then
      numbers[#numbers + 1] = number
    end
  end
  return numbers
end

-- Takes a trial from each cell in turn, so that the time so far predicts the time that is left.
local function interleave(plan, numbers)
  local cells, cell_of, rounds, depth, c = design.cells(plan), {}, {}, 0, 1
  for _, number in ipairs(numbers) do
    while number >= cells[c].first + cells[c].count do
      c, depth = c + 1, 0
    end
    cell_of[number], depth = cells[c], depth + 1
    rounds[depth] = rounds[depth] or {}
    table.insert(rounds[depth], number)
  end
  local order = {}
  for _, round in ipairs(rounds) do
    table.move(round, 1, #round, #order + 1, order)
  end
  return order, cell_of
end

-- The seed depends on the repeat alone, so learners share their splits and wrong labels, and
-- adding a learner, a data set or a repeat changes no other trial.
local function describe(plan, materials, cell, number)
  local set = materials.sets[cell.dataset]
  local repetition, fold = design.place(plan, cell, number)
  return {
    learner = set.learners[cell.learner], classifier = materials.classifier,
    data = set.data, test = set.test, train = plan.train, folds = fold and plan.folds, fold = fold,
    noise = cell.noise, noise_to = plan.noise_to,
    measure = materials.measure, seed = core.mix(plan.seed, repetition),
    unseen = plan.unseen,
  }
end

---@param plan toise.Design
---@param materials toise.Materials
---@param numbers integer[] in increasing order
---@param finished fun(number: integer, outcome: toise.Outcome)
function trials.run(plan, materials, numbers, finished)
  local order, cell_of = interleave(plan, numbers)
  for before = 0, #order - 1, BATCH do
    local batch = {}
    for i = 1, math.min(BATCH, #order - before) do
      batch[i] = describe(plan, materials, cell_of[order[before + i]], order[before + i])
    end
    core.run_trials(batch, function(i, outcome)
      finished(order[before + i], outcome)
    end)
  end
end

return trials
