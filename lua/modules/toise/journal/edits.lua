-- Keeps the scores of edited code out of a table. Each outcome in a journal has the fingerprint of
-- the code that ran it, unless all of that was bundled.
local core = require "toise.core"
local design = require "toise.experiment.design"
local fingerprint = require "toise.journal.fingerprint"
local options = require "toise.options"

local edits = {}

-- A part may count its calls or keep a cache, which changes its fingerprint although its code is
-- the same. This maps a fingerprint from the end of an experiment to the one from its start.
local before_running = {}

---A fingerprint for each data set and learner.
---@alias toise.Fingerprints table<integer, table<integer, string>>

local function as_they_are(materials)
  local all, by_learner = {}, {}
  for d, set in ipairs(materials.sets) do
    all[d] = {}
    for l, learner in ipairs(set.learners) do
      if by_learner[learner] == nil then
        local parts = { learner, materials.classifier, materials.measure }
        by_learner[learner] = fingerprint(parts) or false
      end
      all[d][l] = by_learner[learner] or nil
    end
  end
  return all
end

---@param materials toise.Materials
---@return toise.Fingerprints
function edits.fingerprints(materials)
  local all = as_they_are(materials)
  for _, of_set in ipairs(all) do
    for l, code in pairs(of_set) do
      of_set[l] = before_running[code] or code
    end
  end
  return all
end

---Notes that whatever has changed in the parts since `started` came from running them.
---@param materials toise.Materials
---@param started toise.Fingerprints
function edits.excuse_running(materials, started)
  for d, of_set in ipairs(as_they_are(materials)) do
    for l, code in pairs(of_set) do
      before_running[code] = started[d][l]
    end
  end
end

---@param plan toise.Design
---@param fingerprints toise.Fingerprints
---@return table<integer, string> codes by the trial's number
function edits.by_trial(plan, fingerprints)
  local codes = {}
  for _, cell in ipairs(design.cells(plan)) do
    for number = cell.first, cell.first + cell.count - 1 do
      codes[number] = fingerprints[cell.dataset][cell.learner]
    end
  end
  return codes
end

---Adds the fingerprints of some scores to those known, and raises if one differs.
---@param plan toise.Design
---@param outcomes table<integer, toise.Outcome>
---@param known toise.Fingerprints
---@param path string the journal that has the outcomes
---@param advice string
function edits.refuse(plan, outcomes, known, path, advice)
  for _, cell in ipairs(design.cells(plan)) do
    known[cell.dataset] = known[cell.dataset] or {}
    for number = cell.first, cell.first + cell.count - 1 do
      local code = outcomes[number] and outcomes[number].ok and outcomes[number].code
      local expected = known[cell.dataset][cell.learner] or code
      if code and code ~= expected then
        options.fail("the journal %s is of another experiment (%s): the code of the learner %s, of "
          .. "its classifier or of the measure has changed, or a value that this code reads",
          options.show(path), advice, options.show(plan.learners[cell.learner]))
      end
      known[cell.dataset][cell.learner] = expected or nil
    end
  end
end

---Warns of the outcomes that stay, although the code may have changed since.
---@param outcomes table<integer, toise.Outcome>
---@param codes table<integer, string>
---@param path string
---@param retry? boolean whether the failed trials will run again
function edits.warn(outcomes, codes, path, retry)
  local failed, unknown = 0, 0
  for number, outcome in pairs(outcomes) do
    if outcome.code ~= codes[number] then
      failed = failed + (not outcome.ok and not retry and 1 or 0)
      unknown = unknown + (outcome.ok and 1 or 0)
    end
  end
  if failed > 0 then
    core.warn(("%d trials in the journal %s failed before their code was changed: retry = true "
      .. "runs them again"):format(failed, options.show(path)))
  end
  if unknown > 0 then
    core.warn(("the journal %s does not say which code ran %d of its trials: if that has changed, "
      .. "start a new one"):format(options.show(path), unknown))
  end
end

return edits
