-- Copies of a row flatter no score and spoil no model. Rows that are equal by chance stay evidence.
local awkward = require "support.awkward"
local models = require "support.models"
local outcomes = require "support.outcomes"
local tap = require "support.tap"
local toise = require "toise"

local learner, map = toise.learner, awkward.map

-- The data with count(row) copies of each row, the first included.
local function copied(data, count)
  local rows = {}
  for row = 1, #data do
    for _ = 1, count(row) do
      rows[#rows + 1] = row
    end
  end
  return data:rows(rows)
end

local function twice(data)
  return copied(data, function() return 2 end)
end

local function noisy_wave(count, seed)
  local noise = toise.randn(1, count, 50 + seed):totable()[1]
  return outcomes.targets(count, 4, seed, function(row, i) return outcomes.wave(row) + noise[i] end)
end

local tosses, new_tosses = outcomes.coin_tosses(300, 1), outcomes.coin_tosses(3000, 2)

local PATTERNS = {
  ["each row twice"] = function() return 2 end,
  ["a third of the rows copies"] = function(row) return 1 + row % 2 end,
  ["each row two to four times"] = function(row) return 2 + row % 3 end,
}

for name, count in pairs(PATTERNS) do
  tap.test("auto keeps its quality and its figure with " .. name, function()
    for _, case in ipairs{ { tosses, new_tosses }, { noisy_wave(300, 1), noisy_wave(3000, 2) } } do
      local plain, model = learner.auto():fit(case[1]), learner.auto():fit(copied(case[1], count))
      tap.near(model:score(case[2]), plain:score(case[2]), 0.02)
      tap.near(models.chosen_score(model), models.chosen_score(plain), 0.05)
      tap.contains(model.report.summary, "repeat another")
    end
  end)
end

tap.test("an oversampled class is ranked as well, and the figure says what it is of", function()
  local function rare(count, seed)
    local rows = toise.randn(count, 4, seed):totable()
    return toise.data(rows, map(rows, function(row, i)
      row[1] = row[1] + (i % 10 == 0 and 1.7 or 0)
      return i % 10 == 0 and "rare" or "usual"
    end))
  end
  local data, test, auc = rare(500, 1), rare(3000, 2), { measure = "auc" }
  local plain = learner.auto():fit(data)
  local function oversampled(rows)
    return copied(rows, function(row) return row % 10 == 0 and 8 or 1 end)
  end
  local model = learner.auto():fit(oversampled(data))
  tap.near(model:score(test, auc), plain:score(test, auc), 0.025)
  tap.near(models.chosen_score(model), model:score(oversampled(test)), 0.07)
  tap.contains(model.report.summary, "classes as common as here")
  local summary = plain.report.summary
  local balanced, ranking = summary:match("alone has 90.0%% .* was (.-)%% .*AUC (.*)%.")
  tap.near(tonumber(balanced) / 100, plain:score(test, { measure = "balanced" }), 0.08)
  tap.near(tonumber(ranking), plain:score(test, auc), 0.05)
end)

tap.test("kernel_ridge predicts the same from every row twice, and finds every copy", function()
  local data = noisy_wave(100, 1)
  local model = learner.kernel_ridge():fit(twice(data))
  tap.near(model:predict(data), learner.kernel_ridge():fit(data):predict(data), 1e-4)
  local found = toise.model_from_bytes(model:bytes()):neighbors(data:rows{ 100 }, 2)
  tap.equal(found:totable(), { { 199, 200 } })
end)

tap.test("blocks of rows are cut among the originals", function()
  local data, part = noisy_wave(300, 1), learner.kernel_ridge{ block = 100, landmarks = 40 }
  tap.near(part:fit(twice(data)):predict(data), part:fit(data):predict(data), 1e-3)
end)

tap.test("tune, blend and experiments do not score a row by its copy", function()
  local nearest, data = learner.knn{ k = 1 }, twice(tosses)
  local truth = nearest:fit(tosses):score(new_tosses)
  tap.near(learner.tune{ candidates = { nearest } }:fit(data).report.scores[1], truth, 0.08)
  tap.near(learner.blend{ nearest }:fit(data).report.score, truth, 0.08)
  for _, way in ipairs{ "folds", "train" } do
    local results = toise.experiment{ datasets = { { name = "twice", data = data } },
      learners = { nearest }, [way] = way == "folds" and 5 or 0.7, progress = false }
    tap.near(1 - results:summary()[1].error, truth, 0.08)
  end
end)

tap.test("no split or fold parts a row from its copies, and the sides keep their sizes", function()
  for seed = 1, 20 do
    math.randomseed(seed)
    local data = copied(outcomes.coin_tosses(100, seed), function() return math.random(4) end)
    local sides = { { data:split{ train = 0.8, seed = seed } },
      { data:fold{ folds = 5, fold = seed % 5 + 1, seed = seed } } }
    for _, pair in ipairs(sides) do
      tap.ok(pair[1].x:distance2(pair[2].x):min() > 1e-9)
      tap.ok(#pair[1] + #pair[2] == #data and math.abs(#pair[2] - #data / 5) <= 4)
    end
  end
end)

tap.test("with more folds than distinct rows, every fold still has rows to test", function()
  local data = twice(outcomes.coin_tosses(10, 1))
  local _, test = data:fold{ folds = 20, fold = 17 }
  tap.equal(#test, 2)
end)

-- Rows of `columns(case)` for 16 cases. Half the cases are "yes", which no smooth rule tells, and
-- the share `wrong` of the labels is the other one.
local function lookup(count, seed, wrong, columns)
  math.randomseed(seed)
  local rows, labels = {}, {}
  for i = 1, count do
    local case = math.random(0, 15)
    rows[i] = columns(case)
    labels[i] = (0x6996 >> case & 1 == 1) == (math.random() >= wrong) and "yes" or "no"
  end
  return toise.data(rows, labels)
end

local function flags(case)
  return { case & 1, case >> 1 & 1, case >> 2 & 1, case >> 3 }
end

local function measurements(case)
  return toise.randn(1, 4, case + 1):totable()[1]
end

tap.test("rows that are equal by chance are evidence, in the model and in its figure", function()
  for _, case in ipairs{ { 0.15, flags }, { 0, flags }, { 0.15, measurements } } do
    local model = learner.auto():fit(lookup(600, 1, table.unpack(case)))
    tap.near(model:score(lookup(2000, 2, table.unpack(case))), 1 - case[1], 0.03)
    tap.near(models.chosen_score(model), 1 - case[1], 0.05)
  end
end)

tap.test("a full grid of one column, written twice, is still copies", function()
  local noise, rows = toise.randn(1, 200, 1):totable()[1], {}
  for i = 1, 200 do
    rows[i] = { i }
  end
  local data = twice(toise.data(rows, nil, nil, { targets = noise }))
  tap.ok(models.chosen_score(learner.auto():fit(data)) < 0.1)
end)

tap.done()
