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

tap.test("a score needs labels, a known measure and a model that predicts", function()
  tap.fails(function() model:score(toise.data{ { 0 } }) end, "labels")
  tap.fails(function() model:score(train, { measure = "f1" }) end, "balanced", "f1")
  tap.fails(function() learner.scale():fit(train):score(train) end, "scale", "knn")
  tap.fails(function() model:score(toise.data({ { 0, 1 } }, { "a" })) end, "1 col", "2")
end)

tap.done()
