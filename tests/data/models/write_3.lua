-- Wrote the models of format version 3 in this folder, and printed expected_3.lua:
--
--     toise run tests/data/models/write_3.lua FOLDER > FOLDER/expected_3.lua
--
-- The files never change, so run it only as the pattern for those of a later release.
local toise = require "toise"
local answers = dofile("tests/data/models/answers.lua")
local learner = toise.learner

local folder = assert(arg[1], "name a folder for the models")
toise.on_warning(function() end)
math.randomseed(1)

local function load(content, options)
  local path = os.tmpname()
  assert(io.open(path, "wb")):write(content):close()
  local data = toise.load(path, options)
  os.remove(path)
  return data
end

local function csv(header, count, line, options)
  local lines = { header }
  for i = 1, count do
    lines[i + 1] = line(i)
  end
  return load(table.concat(lines, "\n"), options)
end

local classes = csv("a,b,kind", 30, function(i)
  local a = i % 3 + math.random()
  return ("%.3f,%.3f,c%d"):format(1 + a, 2 + 2 * a + math.random(), i % 3)
end, { label = "kind" })
local growth = csv("a,b,y", 120, function(i)
  return ("%.2f,%.2f,%.2f"):format(i / 30, 8 * math.random(), i + 4 * math.random())
end, { target = "y" })
local repeated = csv("a,b,kind", 240, function(i)
  local kind = (i % 40) ^ 2 % 7 < 2 == (math.random(9) > 1) and 1 or 2
  return ("%d,%s,c%d"):format(i % 8, i % 5 > 0 and i % 5 or "", kind)
end, { label = "kind", missing = "keep" })
local notes = csv("note,a,kind", 24, function(i)
  return ("my %s is %s,%d,c%d"):format(i % 2 == 0 and "parcel" or "invoice",
    ({ "late", "wrong", "lost" })[i % 3 + 1], i, i % 2)
end, { label = "kind", text = "note" })

local function covariances(count)
  local matrices, labels = {}, {}
  for i = 1, count do
    local signal = toise.randn(6, 2, i):times(toise.matrix{ { 1, 1 + i % 2 } })
    matrices[i], labels[i] = signal:t() * signal, "c" .. i % 2
  end
  return toise.data(matrices, labels)
end

-- Vectors from a .npy file of float32.
local function floats(count, width, seed)
  local header = ("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }\n")
    :format(count, width)
  local cells = toise.randn(1, count * width, seed):tolist()
  return load("\x93NUMPY\1\0" .. ("<s2"):pack(header)
    .. ("<" .. ("f"):rep(#cells)):pack(table.unpack(cells)))
end

local function adapter()
  local documents, qrels = toise.randn(20, 3, 1), {}
  for i = 1, 20 do
    qrels[i] = { i, i }
  end
  local queries = documents * toise.matrix{ { 1, 1, 0 }, { 0, 1, 1 }, { 0, 0, 1 } }
  return learner.pipeline{ "adapter", "index" }:fit(documents, { queries = queries, qrels = qrels })
end

local function directions()
  local labels = {}
  for i = 1, 64 do
    labels[i] = "c" .. i % 2
  end
  return learner.pipeline{ learner.pca{ dims = 1 }, "knn" }
    :fit(toise.data(toise.randn(64, 64, 1), labels))
end

-- The first row has no label, and is dropped. The others repeat, and a far one is added.
local function extended()
  local copies = csv("a,b,kind", 61, function(i)
    local kind = i == 1 and "" or "c" .. i % 2
    return ("%.3f,%.3f,%s"):format(3 + math.sin(i % 30), math.sqrt(i % 30), kind)
  end, { label = "kind" })
  local model = learner.blend{ "knn", "centroid" }:fit(copies)
  return model:with_rows(toise.data({ { 2, 30 } }, { "c2" }))
end

-- The effect of b grows with a, which is the time.
local function growing_swings()
  local rows, targets, times = {}, {}, {}
  for i = 1, 120 do
    rows[i], targets[i], times[i] = { i / 30, i % 7 }, (30 + i) * (3 + i % 7), i
  end
  return toise.data(rows, nil, nil, { features = { "a", "b" }, targets = targets, times = times })
end

-- The level shifts on day 375. The stores get points beside their means.
local function shifted_sales()
  return csv("day,store,y", 150, function(i)
    return os.date("!%Y-%m-%d,S", 3 * 86400 * i) .. i % 45 .. "," .. (i > 125 and 50 or 0) + i % 3
  end, { target = "y" })
end

local function paydays()
  return csv("day,y", 200, function(i)
    return os.date("!%Y-%m-%d,", 86400 * i) .. os.date("!*t", 86400 * i).day // 28 + i % 3 / 9
  end, { target = "y" })
end

local function matched_notes()
  return learner.pipeline{ "encode", "normalize", "index" }
    :fit(notes, { similar = { { 1, 7 }, { 2, 8 } } })
end

local TABLE, MATRICES = "a,b\n2.5,6\n5,3\n", "5,1,1,9\n3,-1,-1,30\n"
local VECTORS = "1,0.5,-1\n-0.25,2,1\n"
local spd = covariances(16)

-- Each has a name, a model, a file of queries, and a pattern of what its state must hold.
local CASES = {
  { "boost", learner.boost{ trees = 4, folds = 2 }:fit(classes), TABLE },
  { "forest", learner.forest{ trees = 4 }:fit(classes), TABLE },
  { "network", learner.network{ hidden = { 4 }, folds = 2, bins = 2 }:fit(classes), TABLE },
  { "ratios", learner.pipeline{ "ratios", "centroid" }:fit(classes), TABLE },
  { "mapped", learner.minimize{ objective = "nca", map = toise.map.network{ hidden = { 3 } } }
    :fit(classes), TABLE },
  { "encode", learner.pipeline{ "encode", "centroid" }:fit(notes),
    "note,a\nmy parcel is here,3\nan invoice,20\n" },
  { "blend_trends", learner.blend{ "knn", trend = true }:fit(growth), TABLE, '"trends"' },
  { "blend_repeats", learner.blend{ learner.pipeline{ "impute", "centroid" }, repeats = true }
    :fit(repeated), TABLE .. "7,\n", '"prior_count"' },
  { "directions", directions(), ("1,-2,"):rep(31) .. "0,1\n" .. ("2,1,"):rep(31) .. "1,0\n",
    '"directions"' },
  { "adapter", adapter(), VECTORS, '"sides"' },
  { "index", learner.index():fit(floats(1400, 3, 1)):with_rows(floats(5, 3, 2)), VECTORS,
    '"added_rows"' },
  { "tangent", learner.pipeline{ "shrink", "tangent", "centroid" }:fit(spd), MATRICES },
  { "knn_spd", learner.knn{ manifold = "spd" }:fit(spd), MATRICES },
  { "index_spd", learner.index{ manifold = "spd_bures" }:fit(spd), MATRICES },
  { "centroid_spd", learner.centroid{ manifold = "spd" }:fit(spd), MATRICES },
  { "kmeans_spd", learner.kmeans{ k = 2, manifold = "spd_log_euclidean" }:fit(spd), MATRICES },
  { "clamp", learner.pipeline{ "clamp", "knn" }:fit(toise.data(growth.x, nil, nil,
    { features = growth.features, targets = growth:targets(), times = growth.x:column(1) })),
    TABLE },
  { "blend_added", extended(), "a,b\n2,30.1\n5,3\n", '"added_labels".*"kept_rows".*"added"' },
  { "kernel_ridge", learner.kernel_ridge():fit(classes), TABLE },
  { "blend_trend_level", learner.blend{ "knn", trend = true }:fit(growing_swings()), TABLE,
    '"trend_level": [1-9]' },
  { "blend_shift", learner.blend{ "knn", trend = true }:fit(shifted_sales()),
    "day,store\n1970-02-28,S3\n1971-03-31,S44\n", '"scatter".*"trends"' },
  { "encode_paydays", learner.pipeline{ "encode", "knn" }:fit(paydays()),
    "day\n1970-02-28\n1971-03-14\n" },
  { "encode_pairs", matched_notes(), "note,a\nmy parcel is here,3\n,0\n",
    '"random_axes".*"directs_zeros"' },
}

local function show(value)
  if type(value) ~= "table" then
    return (type(value) == "number" and "%.7g" or "%q"):format(value):gsub("\\\n", "\\n") .. ""
  end
  local items = {}
  for i, item in ipairs(value) do
    items[i] = show(item)
  end
  return "{ " .. table.concat(items, ", ") .. " }"
end

print("-- What each model of format version 3 in this folder answered when it was saved. Neither")
print("-- the files nor these values ever change.\n-- luacheck: no max line length\nreturn {")
for _, case in ipairs(CASES) do
  local name, model, query, pattern = table.unpack(case)
  assert(model:bytes():find(pattern or ""), name .. " lacks what it is meant to hold")
  model:save(("%s/%s_3.npz"):format(folder, name))
  print(("  {\n    name = %s,\n    query = %s,\n    answers = {"):format(show(name .. "_3"),
    show(query)))
  local rows = load(query, { like = model })
  for _, question in ipairs(answers) do
    local can_answer, answer = pcall(question.ask, model, rows)
    if can_answer then
      print(("      %s = %s,"):format(question.name, show(answer)))
    end
  end
  print("    },\n  },")
end
print("}")
