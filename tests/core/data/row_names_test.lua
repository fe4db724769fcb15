-- Errors and outputs name a row by its place in the user's file, whatever was dropped before it.
local command = require "support.command"
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local matrices, labels = {}, {}
for i = 1, 24 do
  matrices[i] = { 2 + i % 2 * 3 + i / 24, i % 3 / 3, i % 3 / 3, 2 + i / 12 }
  labels[i] = "c" .. i % 2
end
local covariances = toise.data(matrices, labels)

-- Two rows with gaps, `count` sound ones, and then one that is no covariance matrix.
local function queries(model, count)
  return files.load(("2,0,0,,c0\n"):rep(2) .. ("2,0,0,2,c1\n"):rep(count) .. "1,5,5,1,c0\n",
    { like = model, missing = "drop", header = false })
end

tap.test("every question names the file's row that is off the manifold", function()
  local knn = learner.knn{ manifold = "spd" }
  for _, each in ipairs{ knn, learner.pipeline{ "tangent", "knn" },
    learner.pipeline{ "shrink", knn },
    learner.blend{ knn, learner.pipeline{ "tangent", "knn" } } } do
    local model = each:fit(covariances)
    local data = queries(model, 1)
    for _, ask in ipairs{ model.predict, model.probabilities, model.score,
      function() return model:contributions(data:rows{ 2 }) end,
      function() return model:neighbors(data, 1) end,
      function() return model:distance(data:rows{ 1, 1 }, data) end } do
      tap.fails(function() ask(model, data) end, "row 4 ")
    end
  end
end)

tap.test("transform and with_rows name the file's row, also past the first batch", function()
  local model = learner.pipeline{ "shrink", "tangent", "knn" }:fit(covariances)
  local data = queries(model, 5000)
  for _, ask in ipairs{ model.transform, model.predict, model.with_rows } do
    tap.fails(function() ask(model, data) end, "row 5003 ")
  end
  local search = learner.knn{ manifold = "spd" }:fit(covariances)
  tap.fails(function() search:with_rows(data) end, "row 5003 ")
end)

tap.test("a score by judgements names the file's row, though it skips other queries", function()
  local model = learner.index{ manifold = "spd" }:fit(covariances)
  tap.fails(function() model:score(queries(model, 3), { qrels = { { 4, 1 } } }) end, "row 6 ")
end)

tap.test("a fit names the file's row that has a gap, or that is a zero vector", function()
  local data = files.load("a,b,y\n1,2,\n3,4,p\n5,,q\n", { infer = true })
  tap.fails(function() learner.rgml():fit(data) end, "row 3,")
  data = files.load("1,,p\n0,0,p\n" .. ("1,2,p\n3,1,q\n"):rep(4), { missing = "drop" })
  learner.contrastive():fit(data)
  files.warned("row 2 is a zero vector")
end)

tap.test("rows that are read by blocks are named by their place among them all", function()
  local cells = {}
  for i = 1, 4 * 700 do
    cells[i] = i > 4 * 699 and -1 or i % 4 < 2 and 2 or 0
  end
  local data = files.load(files.npy("<f4", "700, 4", "<f", cells), { storage = "original" })
  local model = learner.tangent():fit(covariances)
  tap.fails(function() model:transform(data) end, "row 700 ")
end)

tap.test("a batch with ids counts from the file's start, and its model keeps the ids", function()
  local next_batch = toise.batches(tap.file("named.csv", "id,a\np,1\nq,2\nr,\ns,4\nt,5\nu,6\n"),
    { rows = 3, id = "id", label = false, missing = "drop" })
  next_batch()
  local batch = next_batch()
  tap.equal({ batch:source_rows(), batch:rows{ 3, 1 }:ids() }, { { 4, 5, 6 }, { "u", "s" } })
  local index = learner.index():fit(batch):with_rows(toise.data{ { 9 } })
  tap.equal(select(3, toise.model_from_bytes(index:bytes()):neighbors({ { 5.1 } }, 2)),
    { { "t", "u" } })
end)

tap.test("the commands name the file's row that is off the manifold", function()
  learner.knn{ manifold = "spd" }:fit(covariances):save(tap.file("spd.npz"))
  tap.file("off.csv", "2,0,0,?\n2,0,0,2\n1,5,5,1\n")
  for _, name in ipairs{ "predict", "neighbors" } do
    local _, errors = command.run("toise " .. name .. " spd.npz off.csv --missing drop")
    tap.contains(errors, "row 3 is not a point")
  end
end)

tap.done()
