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
  -- Rows at the k-th distance share the places that the nearer ones leave.
  local inside, tied, tally, closest = 0, 0, {}, {}
  for _, entry in ipairs(ranked) do
    inside = inside + (entry.squares < ranked[k].squares and 1 or 0)
    tied = tied + (entry.squares == ranked[k].squares and 1 or 0)
  end
  for place = 1, inside + tied do
    local label = labels[ranked[place].row]
    tally[label] = (tally[label] or 0) + (place <= inside and 1 or (k - inside) / tied) / k
    closest[label] = closest[label] or ranked[place].squares
  end
  return nearest, tally, closest
end

tap.test("neighbours and votes are the naive search's, with many ties or none", function()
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
    local votes = model:votes(queries):totable()
    for i, query in ipairs(queries) do
      local nearest, tally, closest = naive(data.x:totable(), labels, query, seed)
      tap.equal(found[i], nearest)
      tap.near(votes[i], map(model.classes, function(name) return tally[name] or 0 end), 1e-14)
      for name, share in pairs(tally) do
        local lead = tally[predicted[i]] - share
        tap.ok(lead > 1e-9 or lead > -1e-9 and closest[predicted[i]] <= closest[name])
      end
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

tap.test("rows tied at the k-th distance share what is left of the vote", function()
  local model = knn{ k = 3 }:fit(line({ 2, 2, -2, -2, 2, 1 }, { "a", "a", "b", "b", "b", "a" }))
  tap.near(model:votes{ { 0 } }, { { (1 + 2 * 2 / 5) / 3, 2 * 3 / 5 / 3 } }, 1e-15)
end)

tap.test("a vote that is tied in every way goes to the larger class", function()
  for _, far in ipairs{ "a", "b" } do
    tap.equal(knn{ k = 2 }:fit(line({ 1, -1, 9 }, { "a", "b", far })):predict{ { 0 } }, { far })
  end
end)

tap.test("a discrete table that is sorted by its label is answered by its majorities", function()
  local positions, labels = {}, {}
  for i = 1, 20000 do
    local agrees = i % 10 > 0
    labels[i] = i <= 10000 and "yes" or "no"
    positions[i] = (labels[i] == "yes") == agrees and 1 or 0
  end
  local data = line(positions, labels)
  tap.near(knn():fit(data):score(data), 0.9, 1e-12)
end)

tap.test("probabilities add a vote by the classes' sizes, and keep the winner first", function()
  local data = line({ 0, 1, 2, 3, 4, 5, 6, 7 }, { "a", "b", "b", "b", "b", "b", "b", "b" })
  tap.near(knn{ k = 3 }:fit(data):probabilities{ { 7 } }, { { 1 / 32, 31 / 32 } }, 1e-11)
  local tied = knn{ k = 2 }:fit(data):probabilities{ { 0 } }:totable()[1]
  tap.ok(tied[1] > tied[2])
  tap.near(tied, { 0.5, 0.5 }, 1e-8)
end)

tap.test("a row whose distances overflow is refused", function()
  local model = knn{ k = 1 }:fit(line({ 1, 2 }, { "a", "b" }))
  tap.fails(function() model:predict{ { 1e200 } } end, "too large")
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

tap.test("more neighbours than rows are refused, with both numbers", function()
  local data = line({ 1, 2, 3 }, { "a", "b", "a" })
  tap.fails(function() knn():fit(data) end, "k is 5", "3 rows")
  tap.fails(function() knn{ k = 3 }:fit(data):neighbors(data, 4) end, "k is 4", "3 rows")
end)

tap.done()
