-- What data sets and models know of where their rows came from, and of how their columns vary.
local models = require "support.models"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local x = { { 0 }, { 10 }, { 20 }, { 30 } }

tap.test("subsets keep each row's target, id and number", function()
  local data = toise.data(x, nil, nil, { targets = { 1, 2, 3, 4 }, ids = { "a", "b", 7, "d" } })
  local subset = data:rows{ 4, 3, 1 }:rows{ 2, 1 }
  tap.equal({ subset:targets(), subset:ids(), subset:source_rows() },
    { { 3, 4 }, { "7", "d" }, { 3, 4 } })
  tap.equal(learner.scale():fit(data):transform(subset):ids(), { "7", "d" })
  tap.equal({ toise.data(x):targets(), toise.data(x):ids() }, {})
end)

tap.test("targets are finite, one a row, and stand in place of labels", function()
  tap.fails(function() toise.data(x, nil, nil, { targets = { 1, 2 } }) end, "4 numbers")
  tap.fails(function() toise.data(x, nil, nil, { targets = { 1, 0 / 0, 3, 4 } }) end, "row 2")
  tap.fails(function() toise.data(x, { 1, 1, 2, 2 }, nil, { targets = { 1, 2, 3, 4 } }) end, "both")
  local data = toise.data(x, nil, nil, { targets = { 1, 2, 3, 4 } })
  tap.fails(function() learner.lmnn():fit(data) end, "lmnn", "labels", "target")
end)

tap.test("neighbours come with their ids, or their numbers in the source, and labels", function()
  local labels = { "p", "q", "p", "q" }
  for ids, expected in pairs{ [{ "a", "b", "c", "d" }] = { "d", "b" }, [false] = { "4", "2" } } do
    local data = toise.data(x, labels, nil, { ids = ids or nil }):rows{ 1, 2, 4 }
    local model = learner.scale():fit(data, { classifier = learner.knn{ k = 1 } })
    for _, same in ipairs{ model, models.reloaded(model) } do
      local rows, _, found, classes = same:neighbors({ { 29 } }, 2)
      tap.equal({ rows:totable(), found, classes },
        { { { 3, 2 } }, { expected }, { { "q", "q" } } })
    end
  end
end)

tap.test("the neighbours of a model of targets come with their targets", function()
  local model = learner.knn{ k = 1 }:fit(toise.data(x, nil, nil, { targets = { 5, 6, 7, 8 } }))
  tap.equal(select(4, models.reloaded(model):neighbors({ { 29 } }, 2)), { { 8, 7 } })
end)

tap.test("a learner that cannot use triplets says so", function()
  local report = learner.nca():fit(toise.dataset("iris"), { triplets = { { 1, 2, 51 } } }).report
  tap.contains(report.warnings[1], "nca", "triplets")
  tap.fails(function() learner.nca():fit(x, { triplets = { { 1, 2 } } }) end, "a triplet")
end)

tap.test("a linear model's importances are each column's variance times its weight", function()
  local wine = toise.dataset("wine")
  local model = models.reloaded(learner.rgml():fit(wine))
  local metric, rows, expected, total = model:metric(), wine.x:totable(), {}, 0
  for j, name in ipairs(wine.features) do
    local sum, squares = 0, 0
    for _, row in ipairs(rows) do
      sum, squares = sum + row[j], squares + row[j] ^ 2
    end
    expected[name] = (squares / #rows - (sum / #rows) ^ 2) * metric:get(j, j)
    total = total + expected[name]
  end
  for name, share in pairs(model:importances()) do
    tap.near(share, expected[name] / total, 1e-9)
    expected[name] = nil
  end
  tap.equal(expected, {})
end)

tap.test("the indicators of a category share one importance, and a constant has none", function()
  local path = tap.file("shades.csv",
    "shade,one,size,y\nred,1,1,a\nblue,1,1,b\nred,1,0,a\nblue,1,0,b")
  local model = learner.identity():fit(toise.load(path, { categorical = "shade" }))
  local shares = model:importances()
  tap.near({ shares.shade, shares.one, shares.size }, { 2 / 3, 0, 1 / 3 }, 1e-12)
end)

tap.test("a model of a table fills a gap in any query with the training mean", function()
  local path = tap.file("full.csv", "a,b,y\n1,10,p\n2,30,q\n3,20,p\n6,60,q")
  local model = models.reloaded(learner.knn{ k = 1 }:fit(toise.load(path, { infer = true })))
  tap.near(model:transform{ { 0 / 0, 5 }, { 1, 0 / 0 } }, { { 3, 5 }, { 1, 30 } }, 1e-12)
  tap.equal(model:predict{ 2, 0 / 0 }, { "q" })
  tap.fails(function() model:predict{ 2, 1 / 0 } end, "infinite")
  tap.fails(function() learner.scale():fit(x):transform{ 0 / 0 } end, "missing")
end)

tap.test("probabilities sum to 1, and none is 0", function()
  local iris = toise.dataset("iris")
  for _, row in ipairs(learner.centroid():fit(iris):probabilities(iris):totable()) do
    tap.near(row[1] + row[2] + row[3], 1, 1e-12)
    tap.ok(math.min(table.unpack(row)) > 0)
  end
end)

tap.done()
