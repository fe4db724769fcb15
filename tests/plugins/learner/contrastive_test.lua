-- The learners contrastive and triplet.
local awkward = require "support.awkward"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local vectors = require "support.vectors"

local learner = toise.learner

local data, queries = vectors.sample(), vectors.sample{ seed = 2 }
local bare = toise.data(data.x)
local similar, dissimilar, triplets = vectors.tuples(400, 20)
local cosine = vectors.recall(learner.normalize():fit(data), data, queries)

local function quick(batch)
  return toise.optimizer.adam{ batch = batch or 128, max_iterations = 60 }
end

for _, name in ipairs{ "contrastive", "triplet" } do
  local part = learner[name]{ optimizer = quick() }
  for kind, given in pairs{
    labels = { data }, pairs = { bare, { similar = similar, dissimilar = dissimilar } },
    triplets = { bare, { triplets = triplets } },
  } do
    tap.test(("%s finds the topics under the style, from %s"):format(name, kind), function()
      tap.ok(cosine < 0.7)
      tap.ok(vectors.recall(part:fit(table.unpack(given)), data, queries) > cosine + 0.2)
    end)
  end

  tap.test(name .. " learns the same in any unit, and from any origin", function()
    local moved = awkward.distort(data, function(value) return 1e30 * value + 1e33 end)
    local few = learner[name]{ optimizer = toise.optimizer.adam{ batch = 128, max_iterations = 5 } }
    tap.near(few:fit(moved):transform(moved).x, few:fit(data):transform(data).x, 1e-3)
  end)
end

tap.test("a seed decides the batches", function()
  local part = learner.contrastive{ optimizer = quick() }
  local function bytes(seed) return part:fit(data, { seed = seed }):components():bytes() end
  tap.ok(bytes(3) == bytes(3) and bytes(3) ~= bytes(4))
end)

tap.test("a strong pull keeps the start: the centred cosine, or that after pca", function()
  for _, dims in ipairs{ 24, 5 } do
    local model = learner.contrastive{ dims = dims, pull = 1e6, optimizer = "lbfgs" }:fit(data)
    local start = learner.pipeline{ learner.pca{ dims = dims }, "normalize" }:fit(data)
    local a, b = data.x:totable()[1], data.x:totable()[2]
    tap.near(model:distance(a, b), start:distance(a, b), 1e-4)
  end
end)

tap.test("what is learned on some classes helps to search among others", function()
  local seen, unseen = vectors.sample{ rows = 1200, classes = 60 }:split{ by = "class" }
  local gallery, asked = unseen:split{ train = 0.5 }
  local plain = vectors.recall(learner.normalize():fit(seen), gallery, asked)
  local model = learner.contrastive{ optimizer = quick() }:fit(seen)
  tap.ok(vectors.recall(model, gallery, asked) > plain + 0.2)
end)

tap.test("classes of two rows are learned from batches in which they would seldom meet", function()
  local twins = vectors.sample{ rows = 4000, classes = 2000 }
  local model = learner.contrastive{ optimizer = quick(32) }:fit(twins)
  tap.ok(vectors.recall(model, data, queries) > 0.9)
end)

tap.test("queries find their documents, though the two kinds lie apart", function()
  local function corpus(seed)
    local rows, matches = vectors.sample{ rows = 600, classes = 300, seed = seed }.x:totable(), {}
    for i = 1, 300 do
      rows[i][24], matches[i] = rows[i][24] + 1, { i, 300 + i }
    end
    return toise.data(rows), { similar = matches }
  end
  local test, wanted = corpus(5)
  local function recall(part)
    return part:fit(corpus(1)):score(test, { measure = "recall", similar = wanted.similar })
  end
  tap.ok(recall(learner.contrastive{ optimizer = quick() }) > recall(learner.normalize()) + 0.3)
end)

tap.test("the model is a linear map and then rows of length 1", function()
  local model = learner.contrastive{ dims = 8, optimizer = quick() }:fit(data)
  local L, b, normalize = model:components()
  local row = data.x:rows{ 7 } * L + b
  tap.ok(normalize)
  tap.near(model:transform(data.x:rows{ 7 }), row / row:norm(), 1e-12)
  tap.equal(select(3, learner.triplet{ normalize = false }:fit(data):components()), false)
end)

tap.test("pairs that cannot be meant are refused by their number", function()
  local function refuses(given, ...)
    tap.fails(function() learner.contrastive():fit(bare, given) end, ...)
  end
  refuses({ similar = { { 1, 2 }, { 5, 5 } } }, "similar pair 2", "row 5 with itself")
  refuses({ triplets = { { 1, 2, 1 } } }, "triplet 1", "row 1 with itself")
  refuses({ similar = { { 1, 2 }, { 3, 4 } }, dissimilar = { { 4, 3 } } },
    "dissimilar pair 1 contradicts similar pair 2")
  tap.fails(function() learner.contrastive{ dims = 25 }:fit(data) end, "dims is 25", "24 columns")
end)

tap.test("a zero vector is named", function()
  local holed = awkward.distort(data, function(value, _, row) return row == 17 and 0 or value end)
  local warnings = runtime.warnings_of(function()
    learner.contrastive{ optimizer = quick() }:fit(holed)
  end)
  tap.contains(table.concat(warnings), "row 17 is a zero vector", "1 of 400")
end)

tap.done()
