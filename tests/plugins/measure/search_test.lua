-- ndcg, mrr, recall and map, by labels, by pairs and by judgements.
local tap = require "support.tap"
local toise = require "toise"

local learner, measure = toise.learner, toise.measure

local function discount(rank)
  return 1 / math.log(rank + 1, 2)
end

-- Row i lies at i, so a query at 0 finds the rows in their order.
local function line(count)
  local rows = {}
  for i = 1, count do
    rows[i] = { i }
  end
  return rows
end

tap.test("by labels, classmates are relevant, and a class that the model lacks scores 0", function()
  local model = learner.knn{ k = 1 }:fit(toise.data(line(5), { "a", "b", "a", "b", "b" }))
  local test = toise.data({ { 0 }, { 0 } }, { "b", "new" })
  tap.near(model:score(test, { measure = "mrr" }), 1 / 2 / 2, 1e-15)
  tap.near(model:score(test, { measure = measure.recall{ k = 4, all = true } }), 2 / 3 / 2, 1e-15)
  tap.near(model:score(test, { measure = measure.ndcg{ k = 4 } }),
    (discount(2) + discount(4)) / (discount(1) + discount(2) + discount(3)) / 2, 1e-15)
end)

tap.test("mrr counts a hit at any rank, unless it has k", function()
  local labels = {}
  for i = 1, 700 do
    labels[i] = i == 17 and "b" or i == 700 and "c" or "a"
  end
  local model = learner.knn():fit(toise.data(line(700), labels))
  local test = toise.data({ { 0 }, { 0 }, { 0 } }, { "c", "a", "b" })
  tap.near(model:score(test, { measure = "mrr" }), (1 / 700 + 1 + 1 / 17) / 3, 1e-15)
  tap.near(model:score(test, { measure = measure.mrr{ k = 17 } }), (1 + 1 / 17) / 3, 1e-15)
  tap.near(model:score(test, { measure = measure.mrr{ k = 16 } }), 1 / 3, 1e-15)
end)

tap.test("by pairs, a first row searches for its partners, and never finds itself", function()
  local rows = toise.data{ { 0 }, { 1 }, { 3 }, { 7 }, { 12 } }
  local plain = learner.identity():fit(rows)
  local function score(part, similar)
    return plain:score(rows, { measure = part, similar = similar })
  end
  -- Rows 1 and 2 both rank 3, 4, 5.
  local similar = { { 1, 3 }, { 1, 5 }, { 2, 4 } }
  tap.near(score("mrr", similar), (1 + 1 / 2) / 2, 1e-15)
  tap.near(score(measure.recall{ k = 2, all = true }, similar), (1 / 2 + 1) / 2, 1e-15)
  tap.near(score("ndcg", similar),
    ((1 + discount(3)) / (1 + discount(2)) + discount(2)) / 2, 1e-15)
  -- Row 1 ranks 2, 3, 4, 5, and row 3 ranks 2, 4, 5.
  tap.near(score("mrr", { { 1, 3 }, { 3, 5 } }), (1 / 2 + 1 / 3) / 2, 1e-15)
end)

tap.done()
