local awkward = require "support.awkward"
local instruction_sets = require "support.instruction_sets"
local tap = require "support.tap"
local toise = require "toise"

local learner, map = toise.learner, awkward.map

-- The numbers from 1 to 200 in one column, labelled by rule(number).
local function counted(rule)
  local rows = map(toise.ones(200, 1):totable(), function(_, i) return { i } end)
  return toise.data(rows, map(rows, function(row) return rule(row[1]) end))
end

local function column(model, values, position)
  return model:transform(toise.data(toise.matrix{ values }:t())).x:t():totable()[position]
end

tap.test("a score follows its formula, and is bounded", function()
  local model = learner.expand{ ranks = false, steps = 0 }
    :fit(counted(function(i) return i % 2 end))
  local deviation = math.sqrt((200 ^ 2 - 1) / 12)
  local scores = column(model, { 100.5, 100.5 + 3 * deviation, 1e300 }, 1)
  tap.equal(model.report.kinds, { "score" })
  tap.near({ scores[1], scores[2] / scores[3] }, { 0, math.sqrt(0.5) }, 1e-12)
end)

tap.test("every instruction set gives the same codes, to a row alone and in a batch", function()
  local rows = map(toise.randn(75, 1, 1):totable(), function(row, i)
    return { row[1], i % 4, i % 9 == 0 and 0 / 0 or math.floor(3 * row[1]) }
  end)
  local labels = map(rows, function(row) return row[1] > 0 end)
  local data = toise.data(rows, map(labels, tostring), nil, { missing = "keep" })
  local model = learner.expand():fit(data)
  table.move({ { 1e300, -1e300, 0.5 }, { -9, 9, 0 / 0 } }, 1, 2, #rows + 1, rows)
  local function codes(some)
    return model:transform(toise.data(some, nil, nil, { missing = "keep" })).x:totable()
  end
  local alone = map(rows, function(row) return codes{ row }[1] end)
  instruction_sets(function() tap.near(codes(rows), alone, 1e-14) end)
end)

tap.test("ranks do not depend on how far apart the values are", function()
  local data = counted(function(i) return i % 2 end)
  local stretched = awkward.distort(data, function(value) return math.exp(value / 20) end)
  local function ranks(rows)
    return learner.expand():fit(rows):transform(rows).x:t():rows{ 2 }
  end
  tap.near(ranks(stretched), ranks(data), 0.002)
end)

tap.test("a rank is the place among the quantiles, and equal values share the middle", function()
  -- Of 33 rows each is a quantile: 0 to 9, then 10 five times, then 15 to 32.
  local rows = map(toise.ones(33, 1):totable(), function(_, i)
    return { i > 10 and i <= 15 and 10 or i - 1 }
  end)
  local model = learner.expand{ steps = 0 }:fit(toise.data(rows, map(rows, function(_, i)
    return i
  end)))
  local ranks = column(model, { 0, 32, -9, 0.25, 10, 12.5, 31, 31.5, 99 }, 2)
  tap.near(map(ranks, function(rank) return 32 * (rank - ranks[1]) / (ranks[2] - ranks[1]) end),
    { 0, 32, -0.5, 0.25, 12, 14.5, 31, 31.5, 32.5 }, 1e-9)
end)

tap.test("steps stand where the label changes, and nowhere else", function()
  local model = learner.expand():fit(counted(function(i) return i > 60 and i <= 170 and 1 or 0 end))
  tap.equal(model.report.kinds, { "score", "rank", "step", "step" })
  for position, cut in pairs{ [3] = 60, [4] = 170 } do
    local step = column(model, { 1, cut, cut + 1, 200 }, position)
    tap.ok(step[1] == step[2] and step[2] < step[3] and step[3] == step[4])
  end
  tap.equal(learner.expand():fit(counted(function(i) return i % 2 end)).report.kinds,
    { "score", "rank" })
end)

tap.test("a category keeps its indicators, a gap gets one, and a constant goes", function()
  tap.file("table.csv", "size,same,colour,class\n1,5,red,a\n,5,blue,b\n3,5,,a\n4,5,green,b\n")
  local data = toise.load(tap.file("table.csv"), { categorical = "colour", missing = "keep" })
  local model = learner.expand():fit(data)
  tap.equal(model.report.kinds, { "score", "rank", "gap", "step", "gap", "step", "step" })
  tap.equal(model.report.columns, { 1, 1, 1, 3, 3, 3, 3 })
  tap.equal(model.report.features, { 1, 1, 1, 3, 3, 4, 5 })
  local codes = model:transform(data).x
  tap.equal({ codes:get(2, 1), codes:get(2, 2) }, { 0, 0 })
  tap.ok(codes:get(2, 3) > 0 and codes:get(1, 3) < 0)
end)

tap.done()
