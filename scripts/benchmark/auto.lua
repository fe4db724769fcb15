-- What auto gains over plain 5-NN, with and without wrong labels.
local toise = require "toise"

local learners = { { "plain", toise.learner.knn() }, { "auto", toise.learner.auto() } }

local small = { "breast", "ionosphere", "iris", "scale", "vehicle", "wine" }
for _, name in ipairs{ "pima", "splice", "svmguide1" } do
  small[#small + 1] = pcall(toise.dataset, name) and name or nil
end
for _, job in ipairs{ { small, 20 }, { { "letter" }, 1 } } do
  print(toise.experiment{
    datasets = job[1], learners = learners, repeats = job[2], noise = { 0, 0.15 },
  })
end

for _, job in ipairs{ { { "wine", "iris" }, 200 }, { { "vehicle" }, 20 } } do
  print(toise.experiment{
    datasets = job[1], learners = learners, repeats = job[2], train = 0.5, noise = 0.15,
  })
end
