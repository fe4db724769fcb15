local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local train = toise.data({ { 0 }, { 1 }, { 3 }, { 7 } }, { "a", "b", "a", "b" })
local model = learner.knn{ k = 1 }:fit(train)

tap.test("accuracy counts rows and balanced counts classes, matching labels by name", function()
  local test = toise.data({ { 7 }, { 0 }, { 3 }, { 1 }, { 0 } }, { "b", "a", "a", "a", "new" })
  tap.near(model:score(test), 3 / 5, 1e-15)
  tap.near(model:score(test, { measure = "balanced" }), (1 + 2 / 3 + 0) / 3, 1e-15)
end)

tap.test("map is the mean precision at the hits", function()
  -- From 0 the ranking is a b a b.
  local test = toise.data({ { 0 }, { 0 } }, { "a", "b" })
  local expected = ((1 + 2 / 3) / 2 + (1 / 2 + 2 / 4) / 2) / 2
  tap.near(model:score(test, { measure = "map" }), expected, 1e-15)
end)

tap.test("map divides by the relevant rows, and by at most k", function()
  -- Of five rows of class a, only the first is among the ten nearest to 0.
  local rows, labels = {}, {}
  for i = 1, 20 do
    rows[i], labels[i] = { i }, (i == 1 or i > 16) and "a" or "b"
  end
  local fitted = learner.knn():fit(toise.data(rows, labels))
  tap.near(fitted:score(toise.data({ { 0 } }, { "a" }), { measure = "map" }), 0.2, 1e-15)
  tap.near(fitted:score(toise.data({ { 9 } }, { "b" }), { measure = "map" }), 1, 1e-15)
  local two = toise.measure.map{ k = 2 }
  tap.near(fitted:score(toise.data({ { 0 } }, { "a" }), { measure = two }), 0.5, 1e-15)
end)

tap.test("map counts the relevant rows of a large training set", function()
  local rows, labels = {}, {}
  for i = 1, 20000 do
    rows[i], labels[i] = { i }, (i == 1 or i > 19997) and "a" or "b"
  end
  local fitted = learner.knn():fit(toise.data(rows, labels))
  tap.near(fitted:score(toise.data({ { 0 } }, { "a" }), { measure = "map" }), 0.25, 1e-15)
end)

tap.test("recall is the share of rows with a classmate among the k nearest", function()
  local test = toise.data({ { 0 }, { 0 }, { 0 } }, { "a", "b", "new" })
  tap.near(model:score(test, { measure = "recall" }), 1 / 3, 1e-15)
  tap.near(model:score(test, { measure = toise.measure.recall{ k = 2 } }), 2 / 3, 1e-15)
  tap.near(model:score(test, { measure = toise.measure.recall{ k = 99 } }), 2 / 3, 1e-15)
end)

tap.test("auc, average_precision and log_loss follow their definitions, ties included", function()
  for _, name in ipairs{ "breast", "vehicle" } do
    local known, test = toise.dataset(name):split{ train = 0.8 }
    local fitted = learner.knn():fit(known)
    local p, labels = fitted:probabilities(test):totable(), test:labels()
    local auc, precision, loss, scored = 0, 0, 0, 0
    for k, class in ipairs(fitted.classes) do
      local ordered, pairs_seen, precisions, positives = 0, 0, 0, 0
      for i in ipairs(p) do
        if labels[i] == class then
          local above, right = 0, 0
          for j in ipairs(p) do
            above = above + (p[j][k] >= p[i][k] and 1 or 0)
            right = right + (p[j][k] >= p[i][k] and labels[j] == class and 1 or 0)
            if labels[j] ~= class then
              ordered = ordered + (p[i][k] > p[j][k] and 1 or p[i][k] == p[j][k] and 0.5 or 0)
              pairs_seen = pairs_seen + 1
            end
          end
          precisions, positives = precisions + right / above, positives + 1
          loss = loss - math.log(p[i][k]) / #p
        end
      end
      if #fitted.classes > 2 or positives < #p / 2 then
        auc, precision = auc + ordered / pairs_seen, precision + precisions / positives
        scored = scored + 1
      end
    end
    tap.near(fitted:score(test, { measure = "auc" }), auc / scored, 1e-12)
    tap.near(fitted:score(test, { measure = "average_precision" }), precision / scored, 1e-12)
    tap.near(fitted:score(test, { measure = "log_loss" }), loss, 1e-12)
  end
end)

local function with_targets(targets)
  return toise.data({ { 0 }, { 1 }, { 3 } }, nil, nil, { targets = targets })
end

tap.test("rmse, mae and r2 score numbers, and r2 is their default", function()
  local fitted = learner.knn{ k = 1 }:fit(with_targets{ 1, 2, 3 })
  local test = with_targets{ 2, 2, 5 }
  tap.near(fitted:score(test, { measure = "rmse" }), math.sqrt(5 / 3), 1e-15)
  tap.near(fitted:score(test, { measure = "mae" }), 1, 1e-15)
  tap.near(fitted:score(test), 1 - 5 / 6, 1e-15)
  tap.equal(fitted:score(with_targets{ 0.1, 0.1, 0.1 }), 0)
  tap.fails(function() fitted:score(test, { measure = "accuracy" }) end, "labels", "r2")
  tap.fails(function() fitted:score(train, { measure = "rmse" }) end, "targets")
end)

tap.test("tune takes the least of a loss, and judges targets by r2", function()
  local x = toise.randn(200, 1)
  local data = toise.data(x, nil, nil, { targets = x })
  local candidates = { learner.knn{ k = 100 }, learner.knn{ k = 2 }, learner.knn{ k = 50 } }
  local by_rmse = learner.tune{ candidates = candidates, measure = "rmse" }:fit(data).report
  local by_r2 = learner.tune{ candidates = candidates }:fit(data).report
  tap.equal({ by_rmse.chosen, by_r2.chosen }, { 2, 2 })
  tap.ok(by_rmse.scores[2] > 0 and by_rmse.scores[2] < 0.3 and by_r2.scores[2] > 0.9)
end)

tap.test("a score needs labels, a known measure and a model that predicts", function()
  tap.fails(function() model:score(toise.data{ { 0 } }) end, "labels")
  tap.fails(function() model:score(train, { measure = "f1" }) end, "balanced", "f1")
  tap.fails(function() learner.tune{ candidates = { "knn" }, measure = "f1" } end, "f1")
  tap.fails(function() learner.scale():fit(train):score(train) end, "scale", "knn")
  tap.fails(function() model:score(toise.data({ { 0, 1 } }, { "a" })) end, "1 col", "2")
end)

tap.done()
