local tap = require "support.tap"
local toise = require "toise"

-- Classes at 0, 1, 10 and 12, beside a column of large numbers that tells nothing.
local NEAREST = { a = "b", b = "a", c = "d", d = "c" }
local rows, labels = {}, {}
for i = 0, 199 do
  local class = i % 4 + 1
  rows[i + 1] = { ({ 0, 1, 10, 12 })[class] + math.sin(i) / 10, 1e6 * math.cos(i * i) }
  labels[i + 1] = ("abcd"):sub(class, class)
end
rows[5][2] = 0 / 0
local data = toise.data(rows, labels, nil, { missing = "keep" })

tap.test("the rows of random noise go to the nearest class, whatever the units", function()
  for seed = 1, 5 do
    local noisy, moved = data:mislabel{ rate = 0.2, to = "similar", seed = seed }
    tap.equal(moved, select(2, data:mislabel{ rate = 0.2, seed = seed }))
    local expected = data:labels()
    for _, row in ipairs(moved) do
      expected[row] = NEAREST[labels[row]]
    end
    tap.equal(noisy:labels(), expected)
  end
end)

tap.test("an experiment moves labels to the nearest class, and its journal records that", function()
  local function run(noise_to, journal)
    return toise.experiment{
      datasets = { { name = "line", data = toise.data(data.x:columns{ 1 }, labels) } },
      learners = { toise.learner.knn{ k = 25 } }, noise = 0.6, noise_to = noise_to, repeats = 3,
      journal = journal, progress = false,
    }:summary()[1].error
  end
  -- At 60 %, the right label still has most votes unless the wrong ones agree.
  tap.ok(run("similar", tap.file("similar.journal")) > 0.6 and run("random") < 0.4)
  tap.fails(function() run("random", tap.file("similar.journal")) end, "noise_to")
end)

tap.test("an unknown kind of noise, or a rate above 1, is refused", function()
  tap.fails(function() data:mislabel{ rate = 0.1, to = "near" } end, '"similar"', '"near"')
  tap.fails(function()
    toise.experiment{ datasets = { "iris" }, learners = { "knn" }, noise_to = "near" }
  end, "noise_to", '"similar"')
  tap.fails(function() data:mislabel{ rate = 2, to = "similar" } end, "rate")
end)

tap.done()
