local awkward = require "support.awkward"
local tap = require "support.tap"
local toise = require "toise"

local forest, map = toise.learner.forest, awkward.map

---@param count integer
---@param columns integer
---@param seed integer
---@return number[][]
local function normal_rows(count, columns, seed)
  return toise.randn(count, columns, seed):totable()
end

---@param rows number[][]
---@param outcome fun(row: number[], i: integer): string
---@return toise.Data
local function labelled(rows, outcome)
  return toise.data(rows, map(rows, outcome), nil, { missing = "keep" })
end

---@param rows number[][]
---@param outcome fun(row: number[], i: integer): number
---@return toise.Data
local function with_targets(rows, outcome)
  return toise.data(rows, nil, nil, { targets = map(rows, outcome) })
end

---@param model toise.Model
---@param data toise.Data
---@return number
local function accuracy(model, data)
  local right, labels = 0, data:labels()
  for i, label in ipairs(model:predict(data)) do
    right = right + (label == labels[i] and 1 or 0)
  end
  return right / #data
end

---The model's error, as a share of the variance of the truth.
---@param model toise.Model
---@param rows number[][]
---@param truth fun(row: number[]): number
---@return number
local function unexplained(model, rows, truth)
  local errors, sum, squares = 0, 0, 0
  for i, value in ipairs(model:predict(toise.data(rows))) do
    local wanted = truth(rows[i])
    errors, sum, squares = errors + (value - wanted) ^ 2, sum + wanted, squares + wanted ^ 2
  end
  return errors / (squares - sum ^ 2 / #rows)
end

local function quadrant(row)
  return (row[1] > 0 and "east" or "west") .. (row[2] > 0 and " up" or " down")
end

local function exclusive_or(row)
  return row[1] * row[2] > 0 and "same" or "opposite"
end

local function wave(row)
  return math.sin(2 * row[1]) + math.abs(row[2])
end

tap.test("it learns classes that no line parts, among few columns or many", function()
  for _, case in ipairs{ { exclusive_or, 4 }, { quadrant, 4 }, { quadrant, 150 } } do
    local model = forest():fit(labelled(normal_rows(400, case[2], 1), case[1]))
    tap.ok(accuracy(model, labelled(normal_rows(400, case[2], 2), case[1])) > 0.9)
  end
end)

tap.test("it learns a curved function, in any unit", function()
  for _, unit in ipairs{ 1e-100, 1, 1e100 } do
    local function truth(row) return unit * (1000 + wave(row)) end
    local model = forest():fit(with_targets(normal_rows(600, 3, 1), truth))
    tap.ok(unexplained(model, normal_rows(400, 3, 2), truth) < 0.1)
  end
end)

tap.test("a gap can carry the label", function()
  local function draw(seed)
    local rows = normal_rows(200, 3, seed)
    for i = 2, #rows, 2 do
      rows[i][2] = 0 / 0
    end
    return labelled(rows, function(_, i) return i % 2 == 0 and "gap" or "number" end)
  end
  tap.ok(accuracy(forest():fit(draw(1)), draw(2)) > 0.97)
end)

tap.test("leaves are large on noise, and small on exact targets", function()
  local rows, noise = normal_rows(1000, 3, 1), normal_rows(1000, 1, 2)
  local noisy = with_targets(rows, function(row, i) return row[1] + 3 * noise[i][1] end)
  tap.equal(forest():fit(noisy).report.leaf_rows, 25)
  tap.equal(forest():fit(with_targets(rows, wave)).report.leaf_rows, 1)
end)

tap.test("a node that is not cut gives its rows' weighted mean", function()
  local rows = normal_rows(900, 2, 1)
  local weights = map(rows, function(_, i) return i % 3 == 0 and 2.5 or 0.5 end)
  local targets = map(rows, function(_, i) return i % 3 == 0 and 7 or 0 end)
  local data = toise.data(rows, nil, nil, { targets = targets, weights = weights })
  tap.near(forest{ leaf_rows = 1e6 }:fit(data):predict(data)[1], 7 * 2.5 / 3.5, 0.01)
end)

tap.test("probabilities are above 0, and as sure as the labels are", function()
  local function flipped(row, i)
    return (row[1] > 0) ~= (i % 5 == 0) and "a" or "b"
  end
  local model = forest():fit(labelled(normal_rows(2000, 2, 1), flipped))
  local sureness = 0
  for _, row in ipairs(model:probabilities(toise.randn(500, 2, 2)):totable()) do
    sureness = sureness + math.max(row[1], row[2]) / 500
  end
  tap.near(sureness, 0.8, 0.05)
  model = forest():fit(labelled(normal_rows(300, 2, 1), quadrant))
  tap.ok(model:probabilities(toise.randn(100, 2, 2)):min() > 0)
end)

tap.test("copies of a row are left out together", function()
  local rows, labels = normal_rows(200, 5, 1), {}
  for i, draw in ipairs(normal_rows(200, 1, 2)) do
    labels[i] = draw[1] > 0 and "a" or "b"
    rows[200 + i], labels[200 + i] = rows[i], labels[i]
  end
  local model = forest{ leaf_rows = 1 }:fit(toise.data(rows, labels))
  -- Calibration on rows whose copies had been drawn would make it sure of random labels.
  tap.ok(model:probabilities(toise.randn(100, 5, 3)):max() < 0.8)
end)

tap.test("neighbors are the rows that the fewest trees part from the query", function()
  for seed, leaf_rows in ipairs{ 1, 4, 30 } do
    local rows = normal_rows(50, 2 + 5 * seed, seed)
    rows[3][1] = 0 / 0
    local model = forest{ trees = 10, leaf_rows = leaf_rows }:fit(labelled(rows, quadrant))
    for _, query in ipairs{ rows[3], table.unpack(normal_rows(3, #rows[1], 9)) } do
      local all = map(rows, function(row, i) return { i, model:distance(query, row) } end)
      table.sort(all, function(a, b) return a[2] < b[2] or a[2] == b[2] and a[1] < b[1] end)
      local found, distances = model:neighbors(labelled({ query }, quadrant), 40)
      for k = 1, 40 do
        tap.equal({ found:get(1, k), distances:get(1, k) }, all[k])
        tap.near(10 * all[k][2], math.floor(10 * all[k][2] + 0.5), 1e-9)
      end
    end
  end
end)

tap.test("added rows are found, and change no prediction", function()
  local data = labelled(normal_rows(100, 8, 1), quadrant)
  local added = labelled(normal_rows(2, 8, 2), function() return "new" end)
  local model = forest():fit(data)
  model:neighbors(added, 1)
  local larger = model:with_rows(added)
  local found, distances = larger:neighbors(added, 1)
  tap.equal({ found:totable(), distances:max() }, { { { 101 }, { 102 } }, 0 })
  tap.equal(larger:predict(data), model:predict(data))
end)

tap.test("without its rows it predicts the same, and has no neighbors", function()
  local data = labelled(normal_rows(100, 3, 1), quadrant)
  local model = forest{ keep_rows = false }:fit(data)
  tap.near(model:probabilities(data), forest():fit(data):probabilities(data), 0)
  tap.ok(not model.holds_rows)
  tap.fails(function() model:neighbors(data, 1) end, "neighbors")
end)

tap.test("odd tables give a finite model", function()
  local constant = with_targets(normal_rows(20, 2, 1), function() return 3.3 end)
  tap.equal(forest():fit(constant):predict(constant)[1], 3.3)
  local sparse = map(normal_rows(20, 2, 1), function(row, i)
    return { row[1], i == 1 and 1 or 0 / 0 }
  end)
  local few = forest{ trees = 6 }
  for _, data in ipairs{
    labelled(normal_rows(2, 2, 1), function(_, i) return "c" .. i end),
    labelled(normal_rows(3, 1, 1), function(_, i) return "c" .. i end),
    labelled({ { 1 }, { 1 }, { 1 } }, function(_, i) return "c" .. i % 2 end),
    labelled(sparse, function(_, i) return i == 5 and "alone" or "c" .. i % 2 end),
    toise.data(toise.randn(6, 20000, 1), { "a", "b", "a", "b", "a", "b" }),
    labelled(normal_rows(5000, 2, 1), function(_, i) return "c" .. i end),
  } do
    local shares = few:fit(data):probabilities(data:rows{ 1 })
    tap.near(shares:sum(), 1, 1e-9)
  end
end)

tap.test("a forest past the memory limit is refused before any work", function()
  local data = labelled(normal_rows(100, 3, 1), quadrant)
  tap.fails(function() forest{ trees = 2e9 }:fit(data) end, "lower trees")
end)

tap.done()
