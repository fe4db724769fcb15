-- identity, scale, normalize, impute and pipeline.
local tap = require "support.tap"
local toise = require "toise"
local under_each_instruction_set = require "support.instruction_sets"
local learner = toise.learner

local wine = toise.dataset("wine")

local function embed(part, rows)
  local data = toise.data(rows)
  return part:fit(data):transform(data).x
end

tap.test("identity keeps the Euclidean distance", function()
  tap.equal(learner.identity():fit(toise.data{ { 1, 2 } }):distance({ 0, 0 }, { 3, 4 }), 5.0)
end)

tap.test("scale divides by the population's deviation, and zeroes a constant column", function()
  local rows = { { 1e8 + 1, 0.1 }, { 1e8 + 5, 0.1 }, { 1e8 + 1, 0.1 }, { 1e8 + 5, 0.1 } }
  local model = learner.scale{ spread = 4 }:fit(toise.data(rows))
  tap.equal(model:transform(toise.matrix{ { 1e8 + 7, 9 } }):totable(), { { 0.5, 0.0 } })
end)

tap.test("a column that varies only by rounding is constant", function()
  local z = embed(learner.scale(), { { 1, 1 }, { 3, 0.9999999999999999 }, { 1, 1 }, { 3, 1 } })
  tap.equal(z:totable(), { { -1.0, 0.0 }, { 1.0, 0.0 }, { -1.0, 0.0 }, { 1.0, 0.0 } })
end)

tap.test("a wild cell or a very wide column is named, and ordinary units are not", function()
  local function warnings(part, change)
    local rows = wine.x:totable()
    for i, row in ipairs(rows) do
      row[2] = change(row[2], i)
    end
    return table.concat(part:fit(toise.data(rows, wine:labels())).report.warnings)
  end
  local function wide(value) return value * 1e10 end
  local function coded(value, i) return i % 40 == 0 and -9999999999 or value end
  local function rare(_, i) return i % 40 == 0 and 1e10 + i * 1e8 or 0 end
  tap.contains(warnings(learner.knn(), wide), "column 2", "`scale`")
  tap.contains(warnings(learner.scale(), coded), "row 40", "column 2", "missing")
  tap.equal(warnings(learner.scale(), wide), "")
  tap.equal(warnings(learner.scale(), rare), "")
  tap.equal(warnings(learner.knn(), function(value) return value end), "")
end)

tap.test("values whose squares leave the range of a double are refused", function()
  tap.fails(function() embed(learner.scale(), { { 0, 1e200 }, { 1, 0 } }) end, "column 2", "large")
  tap.fails(function() embed(learner.scale(), { { 1e-200 }, { 0 } }) end, "column 1", "small")
end)

tap.test("normalize gives length 1 at any magnitude, and leaves a few zeros", function()
  local rows = { { 3, -4 }, { 3e300, -4e300 }, { 3e-300, -4e-300 }, { 0, 0 } }
  local unit = { 0.6, -0.8 }
  tap.near(embed(learner.normalize(), rows), { unit, unit, unit, { 0, 0 } }, 1e-15)
  tap.equal(select(3, learner.normalize():fit(wine):components()), true)
  tap.fails(function() learner.normalize():fit(wine):metric() end, "not linear", "normalize")
end)

tap.test("a wide row of zeros gets a direction, and does not come first in a search", function()
  local documents = toise.randn(50, 256, 1)
  local queries = documents + toise.randn(50, 256, 2) * 2.2 -- Their cosine is about 0.4.
  local model = learner.pipeline{ "normalize", "index" }:fit(toise.data(documents))
    :with_rows(toise.data(toise.zeros(1, 256)))
  tap.near(model:transform(toise.zeros(1, 256)):norm(), 1, 1e-12)
  for i, found in ipairs(model:neighbors(queries, 1):totable()) do
    tap.equal(found[1], i)
  end
end)

tap.test("impute uses the training means, and its file keeps them", function()
  local train = toise.load(tap.file("train.csv", "a,b,c,y\n1,,?,x\n3,8,?,y\n?,4,?,x\n"),
    { missing = "keep" })
  tap.fails(function() learner.scale():fit(train) end, "impute")
  local model = learner.pipeline{ "impute", "identity" }:fit(train)
  tap.contains(model.report.warnings[1], '"c"', "no value")
  model:save(tap.file("impute.npz"))
  tap.equal(toise.load_model(tap.file("impute.npz")):transform(train).x:totable(),
    { { 1, 6, 0 }, { 3, 8, 0 }, { 2, 4, 0 } })
end)

tap.test("a pipeline is its stages fitted one after the other", function()
  local first, second = learner.scale(), learner.pca{ dims = 3 }
  local scaled = first:fit(wine):transform(wine)
  local expected = second:fit(scaled):transform(scaled).x
  local model = learner.pipeline{ learner.pipeline{ first, "identity" }, second, "knn" }:fit(wine)
  tap.near(model:transform(wine).x, expected, 1e-12)
  tap.equal(#model.report.stages, 3)
  local l, b = model:components()
  tap.near(wine.x * l + toise.ones(#wine, 1) * b, expected, 1e-10)
end)

tap.test("a pipeline needs stages, and only its last may predict", function()
  tap.fails(function() learner.pipeline{} end, "pipeline")
  tap.fails(function() learner.pipeline{ "knn", "scale" }:fit(wine) end, "knn", "last")
end)

tap.test("a row alone is mapped as in a batch, under each instruction set", function()
  under_each_instruction_set(function()
    for width = 1, 19 do
      local x = toise.randn(30, width, width)
      local model = learner.pca{ dims = (width + 1) // 2 }:fit(toise.data(x))
      tap.near(model:transform(x:rows{ 7 }), model:transform(x):rows{ 7 }, 1e-13)
    end
  end)
end)

tap.done()
