-- ndcg, mrr, recall and map, by labels, by pairs and by judgements.
local runtime = require "support.runtime"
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

local documents = toise.data(line(5))
local index = toise.model_from_bytes(learner.index():fit(documents):bytes())

tap.test("ndcg gains each grade, and compares with the best order of all that is judged", function()
  -- The query finds the grades 0, 1, 3, none, 2. Of a repeated judgement the highest counts.
  local qrels = { { 1, 1, 0 }, { 1, 2, 1 }, { 1, 3, 1 }, { 1, 3, 3 }, { 1, 5, 2 }, { 1, 4, -1 } }
  local ideal = 3 + 2 * discount(2) + discount(3)
  tap.near(index:score({ { 0 } }, { qrels = qrels }),
    (discount(2) + 3 * discount(3) + 2 * discount(5)) / ideal, 1e-15)
  tap.near(index:score({ { 0 } }, { qrels = qrels, measure = measure.ndcg{ k = 2 } }),
    discount(2) / (3 + 2 * discount(2)), 1e-15)
  local huge = { { 1, 1, 1e308 }, { 1, 2, 1e308 }, { 1, 3, 1e308 } }
  tap.near(index:score({ { 0 } }, { qrels = huge }), 1, 1e-15)
end)

tap.test("queries with no relevant document are counted, and left out", function()
  local options = { qrels = { { 1, 1, 0 }, { 2, 2 } }, measure = "mrr" }
  local warnings, value = runtime.warnings_of(function()
    return index:score({ { 0 }, { 0 }, { 0 } }, options)
  end)
  tap.equal(value, 1 / 2)
  tap.contains(warnings[1], "2 of 3 queries")
end)

-- Each measure of one query, from the grades of all documents in the order of their distances.
local function by_definition(grades, k)
  local best = table.move(grades, 1, #grades, 1, {})
  table.sort(best, function(a, b) return a > b end)
  local relevant, found, first, precisions, gain, ideal = 0, 0, nil, 0, 0, 0
  for rank, grade in ipairs(grades) do
    if grade > 0 then
      relevant, first = relevant + 1, first or rank
    end
    if rank <= k then
      found = relevant
      precisions = precisions + (grade > 0 and found / rank or 0)
      gain, ideal = gain + grade * discount(rank), ideal + best[rank] * discount(rank)
    end
  end
  return { gain / ideal, 1 / first, found / relevant, math.min(found, 1),
    precisions / math.min(relevant, k) }
end

tap.test("on random judgements, each measure is its definition over a full sort", function()
  for seed = 1, 5 do
    math.randomseed(seed)
    local k, rows, queries = math.random(30), toise.randn(300, 3, seed), toise.randn(20, 3, -seed)
    local model, qrels, means = learner.index():fit(toise.data(rows)), {}, { 0, 0, 0, 0, 0 }
    for query, at in ipairs(queries:totable()) do
      local ranked, grades = {}, {}
      for i, row in ipairs(rows:totable()) do
        ranked[i] = { grade = 0,
          distance = (row[1] - at[1]) ^ 2 + (row[2] - at[2]) ^ 2 + (row[3] - at[3]) ^ 2 }
      end
      for document = math.random(300), 300, math.random(100) do
        ranked[document].grade = math.random(3)
        qrels[#qrels + 1] = { query, document, ranked[document].grade }
      end
      table.sort(ranked, function(a, b) return a.distance < b.distance end)
      for rank, entry in ipairs(ranked) do
        grades[rank] = entry.grade
      end
      for i, value in ipairs(by_definition(grades, k)) do
        means[i] = means[i] + value / 20
      end
    end
    for i, part in ipairs{ measure.ndcg{ k = k }, measure.mrr(),
      measure.recall{ k = k, all = true }, measure.recall{ k = k }, measure.map{ k = k } } do
      tap.near(model:score(queries, { qrels = qrels, measure = part }), means[i], 1e-12)
    end
  end
end)

tap.test("documents that were added later can be judged", function()
  tap.equal(index:with_rows(toise.data{ { 1.5 } })
    :score({ { 0 } }, { qrels = { { 1, 6 } }, measure = "mrr" }), 1 / 2)
end)

tap.test("judgements need a relevant document, a search and a measure of one", function()
  local function fails(model, options, ...)
    tap.fails(function() model:score({ { 0 } }, options) end, ...)
  end
  fails(index, { qrels = { { 1, 1, 0 } } }, "no query has a relevant document")
  fails(index, { qrels = { { 1, 6 } } }, "document in item 1", "5")
  fails(index, { qrels = { { 1, 1 } }, measure = "auc" }, "auc", "search_rule")
  fails(index, { qrels = { { 1, 1 } }, similar = { { 1, 1 } } }, "similar")
  fails(learner.scale():fit(documents), { qrels = { { 1, 1 } } }, "no documents")
  tap.fails(function() index:score({ { 0, 0 } }, { qrels = { { 1, 1 } } }) end, "1 col", "2")
end)

tap.done()
