local awkward = require "support.awkward"
local tap = require "support.tap"
local toise = require "toise"

local knn, map = toise.learner.knn, awkward.map

-- One column, from a list of positions.
local function line(positions, labels)
  return toise.data(map(positions, function(position) return { position } end), labels)
end

local function naive(rows, labels, query, k)
  local ranked = map(rows, function(row, i)
    local squares = 0
    for j, value in ipairs(row) do
      squares = squares + (query[j] - value) * (query[j] - value)
    end
    return { row = i, squares = squares }
  end)
  table.sort(ranked, function(a, b)
    return a.squares < b.squares or a.squares == b.squares and a.row < b.row
  end)
  local nearest = map(table.move(ranked, 1, k, 1, {}), function(entry) return entry.row end)
  local tally, winner = {}, labels[nearest[1]]
  for _, row in ipairs(nearest) do
    tally[labels[row]] = (tally[labels[row]] or 0) + 1
  end
  for _, row in ipairs(nearest) do
    winner = tally[labels[row]] > tally[winner] and labels[row] or winner
  end
  return nearest, winner
end

tap.test("neighbours and predictions are the naive search's, with many ties or none", function()
  for seed = 1, 12 do
    local rows, labels = awkward.clouds(60 * seed + 15, 1 + seed * 7 % 23, 1, seed)
    if seed % 2 == 0 then
      rows = toise.matrix(rows):map(math.floor):totable()
    end
    local queries = table.move(rows, #rows - 14, #rows, 1, {})
    local data = toise.data(rows, labels):rows(map({ table.unpack(rows, 11) }, function(_, i)
      return i
    end))
    local model = knn{ k = seed }:fit(data)
    local found, predicted = model:neighbors(queries, seed):totable(), model:predict(queries)
    for i, query in ipairs(queries) do
      tap.equal({ found[i], predicted[i] }, { naive(data.x:totable(), labels, query, seed) })
    end
  end
end)

tap.test("distances are not squared, and equal ones come in the order of their rows", function()
  local model = knn{ k = 1 }:fit(line({ 3, -1, 1, 0.5 }, { "a", "b", "a", "b" }))
  local rows, distances = model:neighbors({ { 0 } }, 4)
  tap.equal(rows:totable(), { { 4, 2, 3, 1 } })
  tap.equal(distances:totable(), { { 0.5, 1, 1, 3 } })
end)

tap.test("a tied vote goes to the class with the nearest member", function()
  local model = knn{ k = 4 }:fit(line({ 1, 4, 2, 3 }, { "a", "a", "b", "b" }))
  tap.equal(model:predict{ { 0 }, { 2.2 } }, { "a", "b" })
  tap.near(model:votes{ { 0 } }, { { 0.5, 0.5 } }, 0)
end)

tap.test("weighted votes are the inverses of the distances", function()
  local model = knn{ k = 3, weights = "distance" }:fit(line({ 1, 4, -4 }, { "a", "b", "b" }))
  tap.near(model:votes{ { 0 } }, { { 2 / 3, 1 / 3 } }, 1e-15)
  tap.equal(model:predict{ { 0 } }, { "a" })
end)

tap.test("rows at distance 0 decide a weighted vote", function()
  local data = line({ 0, 0, 0, 1e-9, 1e-9 }, { "a", "b", "b", "a", "a" })
  tap.near(knn{ weights = "distance" }:fit(data):votes{ { 0 } }, { { 1 / 3, 2 / 3 } }, 1e-15)
end)

tap.test("the measures follow their definitions", function()
  local model = knn{ k = 1 }:fit(line({ 0, 1, 3, 7 }, { "a", "b", "a", "b" }))
  local test = line({ 0, 0, 1, 7 }, { "a", "a", "a", "b" })
  tap.near(model:score(test), 3 / 4, 1e-15)
  tap.near(model:score(test, { measure = "balanced" }), (2 / 3 + 1) / 2, 1e-15)
  local first_and_third, second_and_third = (1 + 2 / 3) / 2, (1 / 2 + 2 / 3) / 2
  tap.near(model:score(test, { measure = "map" }), (3 * first_and_third + second_and_third) / 4,
    1e-15)
end)

tap.test("more neighbours than rows are refused, with both numbers", function()
  local data = line({ 1, 2, 3 }, { "a", "b", "a" })
  tap.fails(function() knn():fit(data) end, "k is 5", "3 rows")
  tap.fails(function() knn{ k = 3 }:fit(data):neighbors(data, 4) end, "k is 4", "3 rows")
end)

tap.done()
