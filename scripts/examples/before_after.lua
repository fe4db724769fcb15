-- Draws rows that no learner has seen, before and after learning a map to the plane.
--
--   toise run scripts/examples/before_after.lua [PICTURE [DATASET]]
local toise = require "toise"
local learner = toise.learner

local file, name = arg[1] or "before_after.svg", arg[2] or "wine"
local train, test = toise.dataset(name):split{ train = 0.5, seed = 1 }

local function panel(title, ...)
  local model = learner.pipeline{ ... }:fit(train, { classifier = learner.knn() })
  return {
    { data = model:transform(test) },
    title = ("%s (5-NN accuracy %.0f %%)"):format(title, 100 * model:score(test)),
  }
end

toise.plot{
  panels = {
    panel("Before: PCA", learner.pca{ dims = 2 }),
    panel("After: LMNN", learner.lmnn{ dims = 2 }),
  },
  width = 7.5,
  height = 3.4,
  file = file,
}
print("wrote " .. file)
