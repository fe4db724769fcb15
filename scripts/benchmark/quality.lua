-- The figures of docs/classifiers.md: what clean and auto gain over plain 5-NN, and how many wrong
-- labels clean finds.
local toise = require "toise"
local learner = toise.learner

local plain = { "plain", learner.knn() }

print(toise.experiment{
  datasets = { "wine", "iris", "vehicle" },
  learners = { plain, { "clean", learner.clean() } },
  repeats = 200, train = 0.5, noise = 0.15,
})

local noisy, moved = toise.dataset("letter"):mislabel{ rate = 0.1 }
local suspects, is_wrong, found = learner.clean():fit(noisy).report.suspects, {}, 0
for _, row in ipairs(moved) do
  is_wrong[row] = true
end
for _, row in ipairs(suspects) do
  found = found + (is_wrong[row] and 1 or 0)
end
print(("\nLetter, %d labels changed: %d suspects, precision %.1f %%, recall %.1f %%\n")
  :format(#moved, #suspects, 100 * found / #suspects, 100 * found / #moved))

local small = { "breast", "ionosphere", "iris", "scale", "vehicle", "wine" }
for _, name in ipairs{ "pima", "splice", "svmguide1" } do
  small[#small + 1] = pcall(toise.dataset, name) and name or nil
end
for _, job in ipairs{ { small, 20 }, { { "letter" }, 1 } } do
  print(toise.experiment{
    datasets = job[1], learners = { plain, { "auto", learner.auto() } },
    repeats = job[2], noise = { 0, 0.15 },
  })
end
