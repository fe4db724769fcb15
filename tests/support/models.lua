-- What the tests of many learners ask of a model.
local tap = require "support.tap"
local toise = require "toise"

local models = {}

-- The model after a save to a file and a load.
function models.reloaded(model)
  local path = tap.file("reloaded.npz")
  model:save(path)
  return toise.load_model(path)
end

-- The score that auto reports for the candidate that it chose.
function models.chosen_score(model)
  return model.report.scores[model.report.chosen]
end

return models
