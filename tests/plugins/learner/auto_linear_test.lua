-- The route of auto that chooses a linear map.
local tap = require "support.tap"
local toise = require "toise"
local vectors = require "support.vectors"

local auto = toise.learner.auto

local data, queries = vectors.sample{ rows = 200 }, vectors.sample{ seed = 2 }

tap.test("on vectors it finds a narrower map that beats the cosine, on new classes too", function()
  local model = auto{ measure = "map", dims = 10 }:fit(data)
  local report, L = model.report, model:components()
  tap.equal({ L:shape() }, { 24, 10 })
  tap.ok(model:score(queries, { measure = "recall" }) > 0.9)
  tap.ok(report.unseen_scores[report.chosen] > report.unseen_scores[1])
  tap.contains(report.summary, "the cosine", "unseen classes")
end)

-- Each class differs from the others along two axes of its own, among noise in all of them.
tap.test("a map that would harm the search for new classes is not chosen, unless told", function()
  local rows, labels = (toise.randn(160, 40, 1) * 0.45):totable(), {}
  for i, row in ipairs(rows) do
    labels[i] = i % 8 + 1
    row[labels[i]], row[labels[i] + 8] = row[labels[i]] + 1, row[labels[i] + 8] + 1
  end
  local axes = toise.data(rows, labels)
  local careful = auto{ linear = true }:fit(axes).report
  local bold = auto{ linear = true, unseen = false }:fit(axes).report
  tap.ok(careful.unseen_scores[careful.chosen] >= careful.unseen_scores[1] - 0.005)
  tap.ok(careful.unseen_scores[bold.chosen] < careful.unseen_scores[1] - 0.05)
  tap.contains(careful.summary, "unseen = false")
end)

tap.test("many small classes get a pull of their own, and the best map is chosen", function()
  local few = vectors.sample{ rows = 250, classes = 50 }
  local report = auto{ linear = true }:fit(few).report
  tap.contains(table.concat(report.candidates), "pull = 0.0126") -- 1.4 / 50 / sqrt(5)
  tap.ok(report.scores[report.chosen] > math.max(table.unpack(report.scores)) - 0.01)
end)

tap.test("the summary says that rows without a classmate lower its figures", function()
  local sparse = vectors.sample{ rows = 100, classes = 70 } -- 30 classes have two rows.
  tap.contains(auto{ linear = true }:fit(sparse).report.summary, "40% are alone in their class")
end)

tap.test("many unit vectors are classified by two members", function()
  local rows, labels = toise.randn(5000, 256, 1):totable(), {}
  for i, row in ipairs(rows) do
    labels[i] = i % 3 + 1
    row[labels[i]] = row[labels[i]] + 6
    local squares = 0
    for _, cell in ipairs(row) do squares = squares + cell ^ 2 end
    for j, cell in ipairs(row) do row[j] = cell / math.sqrt(squares) end
  end
  local report = auto():fit(toise.data(rows, labels)).report
  tap.equal(#report.weights, 2)
  tap.ok(report.scores[report.chosen] > 0.98)
end)

tap.test("from pairs alone the model searches, and says whether rows match", function()
  local model = auto():fit(toise.data(data.x), { similar = (vectors.tuples(200, 20)) })
  local labels, right = data:labels(), 0
  for i, row in ipairs(model:neighbors(queries, 1):totable()) do
    right = right + (labels[row[1]] == queries:labels()[i] and 1 or 0)
  end
  tap.ok(right > 0.8 * #queries)
  tap.ok(model:same(queries:rows{ 1 }, queries:rows{ 21 }) > 0.5)
  tap.ok(model:same(queries:rows{ 1 }, queries:rows{ 2 }) < 0.5)
end)

tap.test("a few pairs from large classes show a map's gain, though most matches are unpaired",
  function()
    local gallery = vectors.sample{ rows = 7500, classes = 10 }
    local asked = vectors.sample{ rows = 300, classes = 10, seed = 2 }
    local cosine = vectors.recall(toise.learner.normalize():fit(gallery), gallery, asked)
    for seed = 1, 5 do
      math.randomseed(seed)
      local similar = {}
      for i = 1, 100 do
        local row = math.random(#gallery)
        similar[i] = { row, (row - 1 + 10 * math.random(749)) % #gallery + 1 }
      end
      local model = auto():fit(toise.data(gallery.x), { similar = similar })
      tap.ok(vectors.recall(model, gallery, asked) > cosine)
      tap.contains(model.report.summary, "Its ndcg", "1000 results")
    end
  end)

-- Random pairs of classmates.
local function draw_pairs(labels, count)
  local similar = {}
  while #similar < count do
    local a, b = math.random(#labels), math.random(#labels)
    if a ~= b and labels[a] == labels[b] then similar[#similar + 1] = { a, b } end
  end
  return similar
end

tap.test("from a few pairs of a table, the map is on average as good as scaling", function()
  for _, name in ipairs{ "letter", "wine" } do
    local all = toise.dataset(name)
    local gallery, asked = all:split{ train = name == "letter" and 0.06 or 0.6 }
    asked = name == "letter" and asked:split{ train = 0.05 } or asked
    local scaled = vectors.recall(toise.learner.scale():fit(gallery), gallery, asked)
    local draws, sum = 8, 0
    for seed = 1, draws do
      math.randomseed(seed)
      local similar = draw_pairs(gallery:labels(), 20)
      local model = auto():fit(toise.data(gallery.x), { similar = similar })
      sum = sum + vectors.recall(model, gallery, asked)
    end
    tap.ok(sum / draws > scaled - 0.03)
  end
end)

tap.test("a few pairs do not spoil vectors whose cosine is already right", function()
  local function sample(count, seed)
    local topics, rows, labels = toise.randn(8, 32, 99):totable(), toise.randn(count, 32, seed), {}
    rows = rows:totable()
    for i, row in ipairs(rows) do
      labels[i] = i % 8 + 1
      for j, topic in ipairs(topics[labels[i]]) do row[j] = 1.3 * row[j] + topic end
    end
    local loose = toise.data(rows, labels)
    return toise.learner.normalize():fit(loose):transform(loose)
  end
  local gallery, asked = sample(1200, 1), sample(500, 2)
  local cosine = vectors.recall(toise.learner.normalize():fit(gallery), gallery, asked)
  for seed = 1, 12 do
    math.randomseed(seed)
    local model = auto():fit(toise.data(gallery.x), { similar = draw_pairs(gallery:labels(), 30) })
    tap.ok(vectors.recall(model, gallery, asked) > cosine - 0.03)
  end
end)

tap.test("triplets that the cosine already orders still teach it to find duplicates", function()
  -- Rows i and count + i are copies, which differ most in the first four columns.
  local function copies(count, seed)
    local rows, labels = toise.randn(2 * count, 48, seed):totable(), {}
    local originals = toise.randn(count, 48, seed + 1):totable()
    for i, row in ipairs(rows) do
      labels[i] = (i - 1) % count + 1
      for j, cell in ipairs(originals[labels[i]]) do
        row[j] = cell + row[j] * (j > 4 and 0.5 or 2.5)
      end
    end
    local loose = toise.data(rows, labels)
    return toise.learner.normalize():fit(loose):transform(loose)
  end
  local triplets, firsts, seconds = {}, {}, {}
  for i = 1, 600 do firsts[i], seconds[i] = i, 600 + i end
  for i = 1, 60 do triplets[i] = { i, 600 + i, 700 + i } end
  local model = auto():fit(toise.data(copies(600, 1).x), { triplets = triplets })
  local fresh = copies(600, 3)
  local gallery, asked = fresh:rows(firsts), fresh:rows(seconds)
  local cosine = vectors.recall(toise.learner.normalize():fit(gallery), gallery, asked)
  tap.ok(vectors.recall(model, gallery, asked) > cosine + 0.1)
  tap.contains(model.report.summary, "Its map")
end)

local wine = toise.dataset("wine")

tap.test("no figure is given for two pairs", function()
  local model = auto():fit(toise.data(wine.x), { similar = { { 1, 2 }, { 70, 80 } } })
  tap.contains(model.report.summary, "too few matches to validate")
end)

tap.test("a table gets a map too, from labels, from a target or from triplets", function()
  local train, test = wine:split{ train = 0.5 }
  local model = auto{ linear = true }:fit(train)
  local L, b, normalize = model:components()
  local row = test.x:rows{ 1 } * L + b
  tap.near(model:transform(test.x:rows{ 1 }), normalize and row / row:norm() or row, 1e-9)
  tap.ok(model:score(test) > 0.9)

  local function with_target(side)
    return toise.data(side.x, nil, nil, { targets = side:label_numbers() })
  end
  tap.ok(auto{ dims = 2 }:fit(with_target(train)):score(with_target(test)) > 0.8)

  local triplets = {}
  for i = 1, 58 do
    triplets[i], triplets[58 + i] = { i, i + 1, 60 + i }, { 60 + i, 61 + i, 131 + i % 47 }
  end
  local report = auto():fit(toise.data(wine.x), { triplets = triplets }).report
  tap.ok(report.scores[report.chosen] > report.scores[1] + 0.1)
end)

tap.done()
