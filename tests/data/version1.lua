-- The experiment that wrote version1.journal.
local toise = require "toise"

local line = {
  name = "line",
  train = toise.data({ { 0 }, { 10 } }, { "a", "b" }),
  test = toise.data({ { 1 }, { 2 }, { 3 }, { 4 } }, { "a", "a", "a", "b" }),
}

return {
  datasets = { "wine", line },
  learners = { "identity", { "too\tmany, 100%", toise.learner.knn{ k = 1000 } } },
  classifier = toise.learner.knn{ k = 1 },
  folds = 2, repeats = 2, noise = { 0, 0.1 }, baseline = "identity", seed = -7,
}
