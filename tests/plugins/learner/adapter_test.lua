-- Learning from queries, documents and judgements: the learner adapter, and auto's route.
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

local WIDTH = 16

local function unit(x)
  local rows = toise.data(x)
  return learner.normalize():fit(rows):transform(rows).x
end

-- Query i is document `wanted(i)`, turned by `turn` and with noise.
local function ask(documents, count, wanted, turn, noise, seed)
  local rows, qrels = {}, {}
  for i = 1, count do
    rows[i] = wanted(i)
    qrels[i] = { i, rows[i] }
  end
  local queries = documents:rows(rows) * turn + toise.randn(count, WIDTH, seed) * noise
  return { queries = unit(queries), qrels = qrels }
end

local function recall(model, asked)
  local found, hits = model:neighbors(asked.queries, 1):totable(), 0
  for _, pair in ipairs(asked.qrels) do
    hits = hits + (found[pair[1]][1] == pair[2] and 1 or 0)
  end
  return hits / #asked.qrels
end

local documents = unit(toise.randn(600, WIDTH, 1))
local identity = toise.eye(WIDTH)
local skew = identity + toise.randn(WIDTH, WIDTH, 2) * 0.35
local training = ask(documents, 300, function(i) return i end, skew, 0.05, 3)
local new = ask(documents, 300, function(i) return 300 + i end, skew, 0.05, 4)

local function searching(map)
  return learner.pipeline{ map, "index" }:fit(documents, training)
end

local cosine = recall(searching("normalize"), new)

for _, query_only in ipairs{ true, false } do
  local sides = query_only and "the queries alone" or "both sides"

  tap.test(("a map for %s finds documents that were not judged"):format(sides), function()
    local model = searching(learner.adapter{ query_only = query_only })
    tap.ok(cosine < 0.5 and recall(model, new) > 0.8)
    local moved = (model:transform(documents, { documents = true }) - documents):map(math.abs)
    tap.equal(moved:max() < 1e-12, query_only)
  end)

  tap.test(("auto with %s tells what new queries will give"):format(sides), function()
    local model =
      learner.auto{ query_only = query_only, measure = toise.measure.recall{ k = 1 } }:fit(
        documents, training)
    tap.near(model.report.score, recall(model, new), 0.1)
    tap.near(model.report.scores[1], cosine, 0.1)
    tap.ok(model.report.summary:find("auto chose adapter"))
    tap.ok(model.report.summary:find("all 600 documents"))
  end)
end

tap.test("dims narrows both sides, and the queries alone cannot be", function()
  for _, name in ipairs{ "adapter", "auto" } do
    local model = learner[name]{ dims = 12 }:fit(documents, training)
    tap.equal(#model:transform(new.queries):totable()[1], 12)
    tap.equal(#model:transform(documents, { documents = true }):totable()[1], 12)
    tap.fails(function() learner[name]{ dims = 12, query_only = true }:fit(documents, training) end,
      "query_only", "dims")
    tap.fails(function() learner[name]{ dims = 17 }:fit(documents, training) end, "lower dims")
    tap.fails(function() learner[name]{ query_only = true }:fit(toise.dataset("iris")) end,
      "query_only needs queries")
  end
end)

-- Each query is its own document's only match, so the objective is a plain cross-entropy.
tap.test("with fewer judgements than columns, the maps are the minimum of the cost", function()
  local count, width, temperature, pull = 6, 40, 0.5, 0.2
  local few, asked = unit(toise.randn(count, width, 5)), unit(toise.randn(count, width, 6))
  local qrels = {}
  for i = 1, count do
    qrels[i] = { i, i }
  end
  local model = learner.adapter{ temperature = temperature, pull = pull, optimizer = "lbfgs" }
    :fit(few, { queries = asked, qrels = qrels })
  local function cost(of_queries, of_documents)
    local logits, sum = unit(asked * of_queries) * unit(few * of_documents):t() / temperature, 0
    for i = 1, count do
      sum = sum + math.log(logits:row(i):map(math.exp):sum()) - logits:get(i, i)
    end
    local start = toise.eye(width)
    return sum / (2 * count) -- The mean is over the rows of both sides.
      + pull / 2 * ((of_queries - start):norm() ^ 2 + (of_documents - start):norm() ^ 2)
  end
  local A, B = model:components(), model.documents:components()
  tap.near(model.report.history[#model.report.history].cost, cost(A, B), 1e-4)
  for seed = 1, 4 do
    local step = toise.randn(width, width, seed) * 1e-3
    tap.near(cost(A + step, B - step:t()), cost(A - step, B + step:t()), 1e-5)
  end
end)

tap.test("batches of a few rows learn the map too", function()
  local steps = toise.optimizer.adam{ batch = 64, rate = 0.1, max_iterations = 100 }
  tap.ok(recall(searching(learner.adapter{ optimizer = steps }), new) > 0.8)
end)

tap.test("auto keeps the cosine where it is the best there is", function()
  for seed = 1, 3 do
    local asked = ask(documents, 100, function(i) return i end, identity, 0.2, seed)
    local model = learner.auto():fit(documents, asked)
    tap.equal(model.report.learner, "normalize")
    tap.near(model:transform(asked.queries), asked.queries, 1e-12)
  end
end)

-- Ten documents each have 20 queries, which resemble each other but not their document. A map can
-- learn those by heart, and that tells nothing of an eleventh.
local stand_ins = unit(toise.randn(10, WIDTH, 5))
local arbitrary = ask(stand_ins, 200, function(i) return i % 10 + 1 end, identity, 0.15, 6)

tap.test("queries that share a document are held out together, unless unseen is false", function()
  local report = learner.auto():fit(documents, arbitrary).report
  tap.ok(report.scores[2] < 0.1 and report.summary:find("unseen = false"))
  tap.ok(learner.auto{ unseen = false }:fit(documents, arbitrary).report.score > 0.5)
end)

tap.test("near copies of a query are held out together", function()
  local copies = ask(stand_ins, 20, function(i) return i % 10 + 1 end, identity, 0.01, 7)
  tap.ok(learner.auto{ unseen = false }:fit(documents, copies).report.scores[2] < 0.2)
end)

tap.test("auto judges no map by a handful of queries", function()
  local few = ask(documents, 3, function(i) return i end, identity, 0.01, 8)
  local model = learner.auto():fit(documents, few)
  tap.ok(model.report.summary:find("kept the cosine"))
  tap.equal(recall(model, few), 1)
end)

tap.test("a user's map competes, and one that keeps rows is passed over", function()
  local also = { learner.adapter{ pull = 1e3 }, learner.index() }
  local report = learner.auto{ also = also }:fit(documents, training).report
  tap.ok(report.also[1].score < report.score)
  tap.equal(report.also[2].score, nil)
end)

-- Each row has one match, and the matches are as alike in every fold. So the score of folds is that
-- of all the pairs, if both search the same rows.
tap.test("folds of pairs and triplets search all the rows, and not only their own", function()
  local asked = ask(documents, 600, function(i) return i end, identity, 0.25, 9)
  local rows, similar, triplets = documents:totable(), {}, {}
  for i, query in ipairs(asked.queries:totable()) do
    rows[600 + i] = query
    similar[i], triplets[i] = { 600 + i, i }, { 600 + i, i, i % 600 + 1 }
  end
  local data = toise.data(rows)
  for _, given in ipairs{ { similar = similar }, { triplets = triplets } } do
    local folded = learner.auto{ measure = "map" }:fit(data, given).report.scores[1]
    given.measure = "map"
    tap.near(folded, learner.normalize():fit(data):score(data, given), 0.03)
  end
end)

tap.test("where auto samples the pairs, they still search all the rows", function()
  local x = toise.randn(12000, 8, 10)
  local rows, similar = unit(x):totable(), {}
  for i, copy in ipairs(unit(x + toise.randn(12000, 8, 11) * 0.25):totable()) do
    rows[12000 + i], similar[i], similar[12000 + i] = copy, { i, 12000 + i }, { 12000 + i, i }
  end
  local data = toise.data(rows)
  local folded = learner.auto():fit(data, { similar = similar }).report.scores[1]
  local given = { measure = "map", similar = similar }
  tap.near(folded, learner.normalize():fit(data):score(data, given), 0.04)
end)

tap.done()
