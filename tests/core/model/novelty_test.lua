-- Novelty ranks a row among left-out training rows, and names what is unusual about it.
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local function pick(...)
  return (select(math.random(select("#", ...)), ...))
end

local HEADER = "area,rooms,debt,shade,street,note,price"

-- A house, with some cells replaced. Its rooms follow its area, and its debt has a heavy tail.
local function house(changes)
  local area = 100 + 20 * normal()
  local words = {}
  for index = 1, 8 do
    words[index] = pick("quiet", "garden", "near", "the", "school", "with", "new", "roof", "and")
  end
  local cells = {
    area,
    area / 20 + 0.1 * normal(),
    math.exp(2 * normal()),
    pick("red", "blue"),
    "s" .. math.random(80),
    table.concat(words, " "),
    area + 20 * normal(),
  }
  for position, value in pairs(changes or {}) do
    cells[position] = value
  end
  return table.concat(cells, ",")
end

local function houses(count, changes, like)
  local lines = { HEADER }
  for index = 1, count do
    lines[index + 1] = house(changes)
  end
  local path = tap.file("houses.csv", table.concat(lines, "\n"))
  return toise.load(path, { infer = true, like = like })
end

local function share_above(level, values)
  local count = 0
  for _, value in ipairs(values) do
    count = count + (value > level and 1 or 0)
  end
  return count / #values
end

math.randomseed(1)
local model = toise.model_from_bytes(learner.boost{ trees = 2 }:fit(houses(1500)):bytes())

tap.test("the novelty of ordinary rows is uniform", function()
  local novelty = model:novelty(houses(2000, nil, model))
  tap.ok(share_above(0.99, novelty) < 0.02)
  tap.ok(math.abs(share_above(0.9, novelty) - 0.1) < 0.04)
  tap.ok(math.abs(share_above(0.5, novelty) - 0.5) < 0.06)
end)

for _, case in ipairs{
  { "a value far above a heavy tail", { [3] = 1e6 }, "range", "debt" },
  { "a value far below its range", { [1] = -500 }, "range", "area" },
  { "a gap where training had none", { [2] = "" }, "gap", "rooms" },
  { "a row of gaps", { "", "", "", "", "", "" }, "gap" },
  { "an unseen level of a small category", { [4] = "green" }, "category", "shade" },
  { "an unseen level of a large category", { [5] = "s999" }, "category", "street" },
  { "a text of unfamiliar words", { [6] = "ruhige Lage mit Blick" }, "text", "note" },
  { "a rare combination of ordinary values", { 125, 3.8 }, "combination" },
} do
  tap.test(case[1] .. " is novel", function()
    local novelty, why = model:novelty(houses(20, case[2], model))
    tap.equal(share_above(0.99, novelty), 1)
    tap.equal(why[1].cause, case[3])
    if case[4] then
      tap.equal(why[1].column, case[4])
    end
  end)
end

tap.test("with times, a later row is not novel, but a much earlier one is", function()
  local function days(first, count, options)
    local lines = { "day,size,sales" }
    for index = 1, count do
      local day = os.date("!%Y-%m-%d", (15000 + first + index) * 86400)
      lines[index + 1] = ("%s,%f,%f"):format(day, normal(), normal())
    end
    return toise.load(tap.file("days.csv", table.concat(lines, "\n")), options)
  end
  local timed = learner.boost{ trees = 2 }:fit(days(0, 400, { infer = true, time = "day" }))
  local like = { infer = true, like = timed }
  tap.ok(share_above(0.99, (timed:novelty(days(2000, 200, like)))) < 0.05)
  tap.equal(share_above(0.99, (timed:novelty(days(-2000, 20, like)))), 1)
end)

tap.test("a profile that is made on first use is the saved one, and has few centres", function()
  local wine = toise.dataset("wine")
  local quick = learner.pca():fit(wine)
  local stored = toise.model_from_bytes(learner.pca():fit(wine):bytes())
  tap.equal({ quick:novelty(wine) }, { stored:novelty(wine) })
  tap.ok(#quick:tree().novelty.centers:totable() <= 1 + 178 // 4)
end)

tap.test("a classifier of vectors ranks a query by its cosine to the nearest row", function()
  local function vector()
    local cells = {}
    for index = 1, 70 do cells[index] = normal() end
    return cells
  end
  local rows, labels, queries, cosines = {}, {}, {}, {}
  for index = 1, 300 do
    rows[index], labels[index], queries[index] = vector(), pick("a", "b"), vector()
  end
  for index, query in ipairs(queries) do
    for _, row in ipairs(rows) do
      local product, squares, query_squares = 0, 0, 0
      for column, cell in ipairs(row) do
        product = product + cell * query[column]
        squares, query_squares = squares + cell ^ 2, query_squares + query[column] ^ 2
      end
      cosines[index] = math.max(cosines[index] or -1, product / math.sqrt(squares * query_squares))
    end
  end
  local data = toise.data(rows, labels)
  local fitted = learner.pipeline{ learner.pca{ dims = 2 }, "knn" }:fit(data)
  local novelty = fitted:novelty(queries)
  tap.equal(toise.model_from_bytes(fitted:bytes()):novelty(queries), novelty)
  tap.ok(share_above(0.99, novelty) < 0.06)
  local agreed, compared = 0, 0
  for index = 2, #queries do
    local rise = cosines[index] - cosines[index - 1]
    if math.abs(rise) > 0.01 then
      compared = compared + 1
      agreed = agreed + (rise * (novelty[index] - novelty[index - 1]) <= 0 and 1 or 0)
    end
  end
  tap.ok(agreed > 0.95 * compared)
  tap.equal(learner.pca():fit(data):tree().novelty.directions, nil)
end)

tap.test("rows with gaps can be added to a model that had none", function()
  local full = toise.load(tap.file("full.csv", "a,b,y\n1,10,p\n2,30,q\n3,20,p"), { infer = true })
  local small = learner.knn{ k = 1 }:fit(full)
  local more = toise.load(tap.file("more.csv", "a,b,y\n9,,r"), { infer = true, like = small })
  tap.equal(small:with_rows(more):predict{ 9, 20 }, { "r" })
end)

tap.test("a model without a profile says how to get one, and a wrong width is refused", function()
  local tiny = learner.scale():fit(toise.matrix{ { 1 }, { 2 } })
  tap.fails(function() tiny:novelty{ 1 } end, "lacks", "fit it again")
  tap.fails(function() model:novelty{ 1 } end, "columns, but these have 1")
end)

tap.test("a distance that is given other rows does not store its training vectors", function()
  local rows, labels = {}, {}
  for index = 1, 60 do
    rows[index], labels[index] = {}, index % 2 == 0 and "a" or "b"
    for column = 1, 70 do rows[index][column] = normal() end
  end
  local fitted = learner.pipeline{ learner.pca{ dims = 2 }, "knn" }:fit(toise.data(rows, labels))
  tap.ok(fitted:tree().novelty.directions)
  local search = fitted:without_classifier():with_rows(toise.data{ rows[1], rows[2] })
  tap.equal(search:tree().novelty.directions, nil)
end)

tap.test("a lone row cannot be worked out from the mean and the centre of the others", function()
  for lone = 1, 15 do
    local rows = {}
    for index = 1, 15 do rows[index] = { index % 4, index % 3 } end
    rows[lone] = { 50, 70 }
    local profile = learner.pca():fit(toise.data(rows)):tree().novelty
    local _, means, scales = table.unpack(profile.inputs:totable())
    for _, center in ipairs(profile.centers:totable()) do
      tap.ok(math.abs(means[1] - 14 * center[1] / scales[1] - 50) > 1)
    end
  end
end)

tap.test("added rows and those beside them are no longer novel, but others still are", function()
  local iris = toise.dataset("iris")
  local giant, beside, other = { 20, 10, 15, 8 }, { 20.1, 10, 15, 8 }, { 20, 3, 4, 1 }
  for _, each in ipairs{ learner.knn(), learner.index(), learner.forest{ trees = 5 },
    learner.blend{ "knn" }, learner.pca() } do
    local fitted = each:fit(iris)
    tap.equal(fitted:novelty{ giant, beside, other }, { 1.0, 1.0, 1.0 })
    local extended = fitted:with_rows(toise.data({ giant }, { "giant" }))
      :with_rows(toise.data({ { -9, -9, -9, -9 } }, { "dwarf" }))
    for _, asked in ipairs{ extended, toise.model_from_bytes(extended:bytes()) } do
      local novelty = asked:novelty{ giant, beside, other, { -9, -9, -9, -9 } }
      tap.ok(novelty[1] < 0.5 and novelty[2] < 0.5 and novelty[3] == 1 and novelty[4] < 0.5)
    end
    tap.equal(fitted:novelty{ giant }, { 1.0 })
    tap.equal(extended:without_classifier():tree().novelty.added ~= nil,
      extended:without_classifier().holds_rows)
  end
end)

tap.test("an added row makes its gap, category or text familiar", function()
  local fitted = learner.knn():fit(houses(200))
  for _, changes in ipairs{ { [1] = "" }, { [4] = "green" }, { [6] = "xq zv wk jj pq vx" } } do
    local added = houses(3, changes, fitted)
    tap.equal(share_above(0.98, (fitted:novelty(added))), 1)
    tap.equal(share_above(0.5, (fitted:with_rows(added):novelty(added))), 0)
  end
end)

tap.test("vectors of a class that was added are in scope, and those of another are not", function()
  local function draw(topics, count)
    local rows, labels = {}, {}
    for index = 1, count do
      local topic = topics[index % #topics + 1]
      rows[index], labels[index] = toise.randn(1, 64, topic):tolist(), "t" .. topic
      for column, center in ipairs(rows[index]) do
        rows[index][column] = center + 0.5 * normal()
      end
    end
    return toise.data(rows, labels)
  end
  local fitted = learner.knn():fit(draw({ 1, 2, 3, 4, 5, 6 }, 300))
  local extended = fitted:with_rows(draw({ 7 }, 50))
  tap.equal(share_above(0.99, (fitted:novelty(draw({ 7 }, 100)))), 1)
  tap.ok(share_above(0.99, (extended:novelty(draw({ 7 }, 100)))) < 0.1)
  tap.equal(share_above(0.99, (extended:novelty(draw({ 8 }, 100)))), 1)
end)

tap.test("columns whose sum is past the largest double still have a profile", function()
  local rows = {}
  for index = 1, 20 do
    rows[index] = { 1.7e308 - index * 1e306, index % 5 }
  end
  local fitted = toise.model_from_bytes(learner.identity():fit(toise.data(rows)):bytes())
  local novelty, why = fitted:novelty{ { 1.6e308, 2 }, { 1e307, 2 } }
  tap.ok(novelty[1] < 0.9 and novelty[2] == 1)
  tap.equal(why[2], { column = "x1", cause = "range" })
end)

tap.done()
