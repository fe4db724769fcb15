-- The figures of docs/classifiers.md: what clean gains over plain 5-NN, and how many wrong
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
