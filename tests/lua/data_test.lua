local tap = require "support.tap"
local toise = require "toise"

local rows = { { 1, 10 }, { 2, 20 }, { 3, 30 }, { 4, 40 } }
local iris = toise.dataset("iris")

tap.test("a data set gives back its rows, labels and groups", function()
  local data = toise.data(rows, { "b", "a", "b", "b" }, { 7, 7, 8, 9 })
  tap.equal(#data, 4)
  tap.equal(data.x:totable(), rows)
  tap.equal(data.classes, { "b", "a" })
  tap.equal(data.class_sizes, { 3, 1 })
  tap.equal(data:labels(), { "b", "a", "b", "b" })
  tap.equal(data:label_numbers(), { 1, 2, 1, 1 })
  tap.equal(data:indicators():totable(), { { 1, 0 }, { 0, 1 }, { 1, 0 }, { 1, 0 } })
  tap.equal(data:groups(), { "7", "7", "8", "9" })
  tap.equal(data.group_names, { "7", "8", "9" })
  tap.contains(tostring(data), "4 x 2")
end)

tap.test("labels are strings, and equal numbers are one class", function()
  tap.equal(toise.data(rows, { 1, 1.0, 2.5, true }):labels(), { "1", "1", "2.5", "true" })
  tap.equal(toise.data(rows, toise.matrix{ -1, 1, -1, 1 }:t()).classes, { "-1", "1" })
end)

tap.test("labels and the columns' names are optional", function()
  local data = toise.data(toise.matrix(rows))
  tap.equal({ data.classes, data.features, data:labels() }, { {}, { "x1", "x2" } })
  tap.fails(function() data:indicators() end, "labels")
  tap.equal(toise.data(rows, nil, nil, { features = { "u", "v" } }).features, { "u", "v" })
end)

tap.test("bad labels and numbers are refused with their row", function()
  tap.fails(function() toise.data(rows, { 1, 2 }) end, "4 rows, but 2 labels")
  tap.fails(function() toise.data(rows, { 1, 2, {}, 1 }) end, "row 3", "a table")
  tap.fails(function() toise.data(rows, { 1, "", 2, 1 }) end, "row 2", "missing")
  tap.fails(function() toise.data(rows, { 1, 0 / 0, 2, 1 }) end, "row 2", "missing")
  tap.fails(function() toise.data(rows, { "a\0b", "a\0c", "a", "a" }) end, "zero byte")
  tap.fails(function() toise.data{ { 1, 2 }, { 0 / 0, 1 } } end, "row 2, column 1", "missing")
  tap.fails(function() toise.data{ { 1, 2 }, { 1 / 0, 1 } } end, "row 2", "finite")
  tap.fails(function() toise.data(rows, nil, nil, { features = { "u" } }) end, "2 strings")
end)

tap.test("NaN is kept on request, for impute", function()
  local data = toise.data({ { 1 }, { 0 / 0 }, { 3 } }, nil, nil, { missing = "keep" })
  tap.near(toise.learner.impute():fit(data):transform(data).x, { { 1 }, { 2 }, { 3 } }, 1e-15)
end)

tap.test("a subset counts rows from 1", function()
  local data = toise.data(rows, { "a", "b", "c", "d" })
  tap.equal(data:rows{ 4, 1 }:labels(), { "d", "a" })
  tap.fails(function() data:rows{ 0 } end, "1 to 4", "not 0")
  tap.fails(function() data:rows{ 1.5 } end, "not 1.5")
end)

tap.test("a split takes 0.7 and seed 1 unless told, and every bit of a seed counts", function()
  local train, test = iris:split()
  tap.equal({ #train, #test }, { 105, 45 })
  tap.ok(train.x == iris:split{ train = 0.7, seed = 1 }.x)
  tap.ok(iris:split{ seed = 1 << 60 }.x ~= iris:split{ seed = (1 << 60) + 1 }.x)
  tap.fails(function() iris:split{ trian = 0.5 } end, "trian", 'did you mean "train"')
  tap.fails(function() iris:split(0.5) end, "table of options")
  tap.fails(function() iris:split{ seed = 0.5 } end, "seed must be an integer")
end)

tap.test("the folds share out the rows", function()
  local total = 0
  for fold = 1, 3 do
    local train, test = iris:fold{ folds = 3, fold = fold }
    tap.equal(#train + #test, 150)
    total = total + test.x:sum()
  end
  tap.near(total, iris.x:sum(), 1e-12)
  tap.fails(function() iris:fold{ folds = 3, fold = 4 } end, "1 to 3")
end)

tap.test("mislabel lists the rows that moved", function()
  local noisy, moved = iris:mislabel{ rate = 0.1 }
  local before, changed = iris:labels(), {}
  for row, label in ipairs(noisy:labels()) do
    changed[#changed + 1] = label ~= before[row] and row or nil
  end
  tap.equal(#moved, 15)
  tap.equal(moved, changed)
  tap.fails(function() iris:mislabel{} end, "rate")
end)

tap.test("a file is loaded like a data set or a model", function()
  local first = toise.load(tap.file("first.csv", "u,v,y\n1,2,a\n3,4,a\n5,7,b\n6,8,b\n"))
  local query = tap.file("query.csv", "v,u\n20,10\n")
  tap.equal(first.report.rows, 4)
  for _, like in ipairs{ first, toise.learner.identity():fit(first) } do
    tap.equal(toise.load(query, { like = like }).x:totable(), { { 10, 20 } })
  end
  tap.fails(function() toise.load(query, { like = 3 }) end, "like", "a data set or a model")
  tap.fails(function() toise.load(query, { lable = 1 }) end, 'did you mean "label"')
  tap.fails(function() toise.load(query .. "\0.gz") end, "zero byte")
end)

tap.test("batches cover a file, and leaving the loop closes it", function()
  local path, sizes = tap.file("iris.csv"), {}
  iris:save(path)
  for batch in toise.batches(path, { rows = 60 }) do
    sizes[#sizes + 1] = #batch
  end
  tap.equal(sizes, { 60, 60, 30 })
  local next_batch, _, _, closer = toise.batches(path, { rows = 10 })
  for _ in next_batch, nil, nil, closer do -- luacheck: ignore 512
    break
  end
  tap.fails(next_batch, "closed")
end)

tap.done()
