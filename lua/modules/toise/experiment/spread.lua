-- An experiment's trials, divided between the ranks of a job. The others send each outcome to rank
-- 0 as they get it, and at the end every rank has them all.
local differences = require "toise.journal.differences"
local format = require "toise.journal.format"
local job = require "toise.job"
local options = require "toise.options"
local trials = require "toise.experiment.trials"

local spread = {}

local OUTCOME = "jBdds"

local function pack(number, outcome)
  return OUTCOME:pack(number, outcome.ok and 1 or 0, outcome.score or 0, outcome.seconds,
    outcome.message or "")
end

local function unpack(bytes, position)
  local number, ok, score, seconds, message, after = OUTCOME:unpack(bytes, position)
  return number, {
    ok = ok == 1, score = ok == 1 and score or nil, seconds = seconds,
    message = message ~= "" and message or nil,
  }, after
end

---The part of rank 0, or of a lone process.
---@param plan toise.Design
---@param materials toise.Materials
---@param numbers integer[] the trials to run
---@param outcomes table<integer, toise.Outcome> all that are known; `finished` adds to it
---@param finished fun(number: integer, outcome: toise.Outcome)
function spread.lead(plan, materials, numbers, outcomes, finished)
  if job.size == 1 then
    return trials.run(plan, materials, numbers, finished)
  end
  job.open(job.EXPERIMENT, ("ss"):pack(format.header(plan), table.concat(numbers, " ")))
  local own = trials.share(numbers, 1, job.size)
  local awaited = #numbers - #own
  local function collect(wait)
    while awaited > 0 do
      local bytes = job.receive(job.EXPERIMENT, nil, wait)
      if not bytes then
        return
      end
      local number, outcome = unpack(bytes, 1)
      awaited = awaited - 1
      finished(number, outcome)
    end
  end
  trials.run(plan, materials, own, function(number, outcome)
    finished(number, outcome)
    collect(false)
  end)
  collect(true)
  local all = {}
  for number, outcome in pairs(outcomes) do
    all[#all + 1] = pack(number, outcome)
  end
  job.open(job.EXPERIMENT, table.concat(all))
end

---The part of every other rank.
---@param plan toise.Design
---@param materials toise.Materials
---@return table<integer, toise.Outcome>
function spread.follow(plan, materials)
  local header, listed = ("ss"):unpack(job.open(job.EXPERIMENT))
  local differing = differences(assert(format.parse(header)).design, plan, "on rank 0", "here")
  if differing then
    options.fail("the ranks must run one experiment, but %s", differing)
  end
  local numbers = {}
  for digits in listed:gmatch("%d+") do
    numbers[#numbers + 1] = tonumber(digits)
  end
  trials.run(plan, materials, trials.share(numbers, job.rank + 1, job.size), function(...)
    job.reply(job.EXPERIMENT, pack(...))
  end)
  local all, outcomes, position = job.open(job.EXPERIMENT), {}, 1
  while position <= #all do
    local number, outcome, after = unpack(all, position)
    outcomes[number], position = outcome, after
  end
  return outcomes
end

return spread
