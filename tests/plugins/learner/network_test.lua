-- learner.network. The laws that every learner obeys are in properties_test.lua.
local awkward = require "support.awkward"
local each_instruction_set = require "support.instruction_sets"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner, map = toise.learner, awkward.map

-- Normal rows, with the target or the label that `outcome(row, noise, i)` gives.
local function drawn(count, columns, seed, outcome)
  local x, noise = toise.randn(count, columns, seed), toise.randn(count, 1, 1000 + seed)
  local outcomes = map(x:totable(), function(row, i) return outcome(row, noise:get(i, 1), i) end)
  if type(outcomes[1]) == "string" then
    return toise.data(x, outcomes)
  end
  return toise.data(x, nil, nil, { targets = outcomes })
end

local function wave(row, noise)
  return math.sin(2 * row[1]) + row[2] * row[3] + 0.1 * noise
end

local function quadrant(row)
  return row[1] * row[2] > 0 and "same" or "other"
end

-- The same labels, with a gap in the first column of the rows that `has_gap(i)` picks.
local function with_gaps(data, has_gap)
  local rows = map(data.x:totable(), function(row, i)
    return { has_gap(i) and 0 / 0 or row[1], row[2] }
  end)
  return toise.data(rows, data:labels(), nil, { missing = "keep" })
end

local function parity(_, _, i)
  return "c" .. i % 2
end

local function rmse(predicted, targets)
  return (toise.matrix{ predicted } - toise.matrix{ targets }):norm() / math.sqrt(#targets)
end

tap.test("it learns a product and a wave beside noise, on every instruction set", function()
  local train, test = drawn(800, 6, 1, wave), drawn(300, 6, 2, wave)
  each_instruction_set(function()
    local model = learner.network{ folds = 4, epochs = 40 }:fit(train)
    tap.ok(rmse(model:predict(test), test:targets()) < 0.4) -- A line has 1.2.
  end)
end)

tap.test("its left-out error is no more flattering than its error on new rows", function()
  local function noisy(row, noise) return row[1] + noise end
  local left_out, new = 0, 0
  for seed = 1, 4 do
    local train, test = drawn(300, 10, seed, noisy), drawn(2000, 10, 10 + seed, noisy)
    local model = learner.network{ left_out = true }:fit(train)
    left_out = left_out + rmse(model.report.left_out:t():totable()[1], train:targets())
    new = new + rmse(model:predict(test), test:targets())
  end
  tap.ok(left_out > 0.95 * new) -- The rows' own noise moves the ratio by 0.02.
  tap.ok(new / 4 < 1.1)
end)

tap.test("it withstands a quarter of wrong labels", function()
  local train = drawn(1500, 4, 1, function(row, _, i)
    return quadrant{ i % 4 == 0 and -row[1] or row[1], row[2] }
  end)
  tap.ok(learner.network():fit(train):score(drawn(500, 4, 2, quadrant)) > 0.85)
end)

tap.test("a wild target is tamed, and a robust loss ignores many outliers", function()
  local test = drawn(200, 2, 2, function(row) return row[1] end)
  local wild = learner.network():fit(drawn(300, 2, 1, function(row, _, i)
    return i == 7 and 1e9 or row[1]
  end))
  tap.contains(wild.report.warnings[1], "1 of the targets")
  tap.ok(rmse(wild:predict(test), test:targets()) < 0.3)
  local shifted = drawn(600, 2, 1, function(row, _, i)
    return row[1] + (i % 10 == 0 and 10 or 0)
  end)
  local function error_under(loss)
    return rmse(learner.network{ loss = loss }:fit(shifted):predict(test), test:targets())
  end
  tap.ok(error_under("gaussian") > 0.7) -- The mean of the shifts is 1.
  tap.ok(error_under("student") < 0.3)
end)

tap.test("a trend goes on past the training rows, and then levels off", function()
  local rows = {}
  for i = 1, 400 do
    rows[i] = { i / 400 }
  end
  local targets = map(rows, function(row) return 10 * row[1] end)
  local predicted = learner.network():fit(toise.data(rows, nil, nil, { targets = targets }))
    :predict(toise.matrix{ { 1.2 }, { 1e300 } })
  tap.ok(predicted[1] > 11 and predicted[1] < 13)
  tap.ok(predicted[2] > 11 and predicted[2] < 30)
end)

tap.test("a gap can tell the class", function()
  local function holed(seed)
    return with_gaps(drawn(200, 2, seed, parity), function(i) return i % 2 == 0 end)
  end
  tap.equal(learner.network():fit(holed(1)):score(holed(2)), 1)
end)

tap.test("it tells a hundred classes apart", function()
  local centers = toise.randn(100, 20, 9):totable()
  local function clusters(count, seed)
    local data = drawn(count, 20, seed, function(_, _, i) return "c" .. i % 100 end)
    return awkward.distort(data, function(value, j, i)
      return centers[i % 100 + 1][j] + 0.4 * value
    end)
  end
  local model = learner.network{ folds = 4, epochs = 12, bins = 0 }:fit(clusters(1000, 1))
  tap.ok(model:score(clusters(500, 2)) > 0.95)
end)

tap.test("without its rows a model predicts the same, and finds no neighbours", function()
  local data = drawn(200, 3, 1, quadrant)
  local part = learner.network{ keep_rows = false }
  local bare, whole = toise.model_from_bytes(part:fit(data):bytes()), learner.network():fit(data)
  tap.equal(bare:probabilities(data):bytes(), whole:probabilities(data):bytes())
  tap.equal(whole:neighbors(data:rows{ 5 }, 1):totable(), { { 5 } })
  tap.ok(whole:tree().stages[1].state.rows and not bare:tree().stages[1].state.rows)
  tap.fails(function() bare:neighbors(data, 1) end, "keep_rows")
end)

tap.test("one thread and two give the same bits", function()
  local data = drawn(500, 4, 1, wave)
  local results = map({ 1, 2 }, function(threads)
    local _ <close> = runtime.limit{ threads = threads }
    return learner.network{ dropout = 0.1, epochs = 10 }:fit(data):predict(data)
  end)
  tap.equal(results[1], results[2])
end)

tap.test("more effort gives less error", function()
  local train, test = drawn(600, 4, 1, wave), drawn(500, 4, 2, wave)
  local errors = map({ 0.01, 0.1, 1 }, function(effort)
    local model = learner.blend{ learners = { "network" }, effort = effort }:fit(train)
    return rmse(model:predict(test), test:targets())
  end)
  tap.ok(errors[1] > errors[2] and errors[2] > errors[3])
end)

tap.test("degenerate data give a finite model", function()
  local brief = learner.network{ epochs = 2, folds = 2 }
  local constant = drawn(20, 2, 1, function() return 7 end)
  tap.equal(brief:fit(constant):predict(constant)[1], 7)
  for _, data in ipairs{
    drawn(2, 2, 1, parity), drawn(3, 1, 1, parity), drawn(12, 20000, 1, parity),
    drawn(30, 2, 1, function(_, _, i) return i == 1 and "lone" or "many" end),
    drawn(300, 2, 1, function(_, _, i) return "c" .. i end),
    with_gaps(drawn(20, 2, 1, parity), function(i) return i > 1 end),
    awkward.distort(drawn(20, 2, 1, parity), function() return 1 end),
    awkward.distort(drawn(20, 2, 1, parity), function(value) return value * 5e307 end),
  } do
    tap.near(brief:fit(data):probabilities(data):sum(), #data, 1e-6)
  end
end)

tap.test("options that cannot serve are refused", function()
  tap.fails(function() learner.network{ hidden = { 0 } } end, "hidden must list")
  tap.fails(function() learner.network{ loss = "tyler" } end, "scale-invariant")
  tap.fails(function() learner.network{ loss = "student" }:fit(drawn(20, 2, 1, quadrant)) end,
    "leave it out for labels")
end)

tap.done()
