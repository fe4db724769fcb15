-- boost: what it learns, its parts and options, and awkward data.
local awkward = require "support.awkward"
local outcomes = require "support.outcomes"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

local function numbers(rows, targets)
  return toise.data(rows, nil, nil, { targets = targets, missing = "keep" })
end

local function wave(count, seed)
  return outcomes.targets(count, 3, seed, outcomes.wave)
end

local function labelled(count, columns, seed, rule)
  local rows = toise.randn(count, columns, seed):totable()
  return toise.data(rows, awkward.map(rows, rule))
end

local function quadrant(row)
  return (row[1] > 0 and "e" or "w") .. (row[2] > 0 and "n" or "s")
end

tap.test("it learns a smooth function, and a stored model predicts the same, row by row too",
  function()
    local model, test = learner.boost():fit(wave(1000, 1)), wave(1100, 2)
    tap.ok(model:score(test) > 0.97)
    local loaded, predicted = toise.model_from_bytes(model:bytes()), model:predict(test)
    tap.equal(loaded:predict(test), predicted)
    tap.equal(loaded:predict(test:rows{ 1100 }), { predicted[1100] })
  end)

tap.test("stumps at the rate 1 take Newton's steps to the means of a step", function()
  local data = outcomes.targets(200, 1, 1, function(row) return row[1] > 0 and 7 or 3 end)
  local rows = awkward.map(data.x:totable(), function(row) return { row[1] > 0 and 1 or 0 } end)
  local function predict(rate, trees)
    local part = learner.boost{ rate = rate, trees = trees, leaves = 2, ridge = 0, row_share = 1 }
    local predicted = part:fit(numbers(rows, data:targets())):predict{ { 0 }, { 1 } }
    return predicted[2] - predicted[1]
  end
  tap.near(predict(1, 1), 4, 1e-5)
  tap.near(predict(0.5, 3), 4 * (1 - 0.5 ^ 3), 1e-5)
end)

tap.test("it learns an interaction that no column shows alone", function()
  local function parity(row) return (row[1] > 0) == (row[2] > 0) and "same" or "other" end
  tap.ok(learner.boost():fit(labelled(600, 4, 1, parity)):score(labelled(500, 4, 2, parity)) > 0.9)
end)

tap.test("its probabilities are the true ones", function()
  tap.ok(outcomes.miscalibration(learner.boost():fit((outcomes.coin_tosses(2000, 1)))) < 0.05)
end)

tap.test("it parts several classes, under any generator", function()
  local train, test = labelled(300, 3, 1, quadrant), labelled(300, 3, 2, quadrant)
  for _, generator in ipairs{ "classes", "transport" } do
    local model = learner.boost{ generator = generator }:fit(train)
    tap.ok(toise.model_from_bytes(model:bytes()):score(test) > 0.9, generator)
  end
  local transport = learner.boost{ generator = "transport" }
  tap.fails(function() transport:fit(wave(50, 1)) end, "needs labels")
end)

tap.test("a gap is a value of its own", function()
  local rows = toise.randn(300, 2, 1):totable()
  local targets = awkward.map(rows, function(row, i)
    row[1] = i % 3 == 0 and 0 / 0 or row[1]
    return i % 3 == 0 and 10 or row[1]
  end)
  local model = learner.boost():fit(numbers(rows, targets))
  tap.near(model:predict{ { 0 / 0, 0 }, { 1, 0 / 0 }, { -1, 0 } }, { 10, 1, -1 }, 0.3)
end)

tap.test("left-out predictions of noise explain nothing, even with copies or groups", function()
  local noise = toise.randn(200, 1, 5):t():totable()[1]
  local rows, targets, groups = toise.randn(200, 5, 1):totable(), { table.unpack(noise) }, {}
  local near = { table.unpack(rows) }
  for i = 1, 200 do
    rows[200 + i], targets[200 + i], groups[i], groups[200 + i] = rows[i], noise[i], i, i
    near[200 + i] = awkward.map(rows[i], function(cell) return cell + 1e-6 end)
  end
  local grouped = toise.data(near, nil, awkward.map(groups, tostring), { targets = targets })
  for _, data in ipairs{ numbers(rows, targets), grouped } do
    local left_out = learner.boost{ left_out = true }:fit(data).report.left_out
    local truth = toise.matrix{ targets }:t()
    tap.ok((left_out - truth):norm() > 0.97 * truth:norm())
  end
end)

tap.test("a robust loss withstands wild targets", function()
  local data = outcomes.targets(500, 3, 1, function(row, i)
    return outcomes.wave(row) + (i % 8 == 0 and 10 ^ (i % 7 + 1) or 0)
  end)
  tap.ok(learner.boost():fit(data):score(wave(300, 2)) < 0)
  for _, loss in ipairs{ "huber", "student" } do
    tap.ok(learner.boost{ loss = loss }:fit(data):score(wave(300, 2)) > 0.9, loss)
  end
  tap.fails(function() learner.boost{ loss = "tyler" } end, "scale-invariant")
end)

tap.test("a quarter of wrong labels costs little", function()
  local train = labelled(800, 3, 1, function(row, i)
    return i % 4 == 0 and ({ "en", "es", "wn", "ws" })[i // 4 % 4 + 1] or quadrant(row)
  end)
  for _, loss in ipairs{ "gaussian", "student" } do
    local model = learner.boost{ loss = loss }:fit(train)
    tap.ok(model:score(labelled(500, 3, 2, quadrant)) > 0.95, loss)
  end
end)

tap.test("a mistyped target spoils no other, and is named", function()
  local model = learner.boost():fit(outcomes.targets(400, 3, 1, function(row, i)
    return i == 7 and 999999 or outcomes.wave(row)
  end))
  tap.ok(model:score(wave(200, 2)) > 0.9)
  tap.contains(model.report.warnings[1], "1 of the targets")
end)

tap.test("the model is the same on any number of threads", function()
  local data = labelled(1500, 6, 1, quadrant)
  local models = awkward.map({ 1, 2, 3 }, function(count)
    local _ <close> = runtime.limit{ threads = count }
    return learner.boost{ trees = 60 }:fit(data):probabilities(data):totable()
  end)
  tap.equal(models[2], models[1])
  tap.equal(models[3], models[1])
end)

tap.test("more effort predicts a clean target better", function()
  local function error_at(effort)
    local model = learner.blend{ learners = { "boost" }, effort = effort }:fit(wave(600, 1))
    return 1 - model:score(wave(500, 2))
  end
  local least, low = error_at(0.01), error_at(0.1)
  tap.ok(error_at(1) < low and low < least and least < 0.3)
end)

tap.test("awkward data give a finite model, or a clear refusal", function()
  local rows = toise.randn(30, 2, 1):totable()
  local constant = learner.boost():fit(numbers(rows, awkward.map(rows, function() return 4 end)))
  tap.equal(constant:predict{ { 0, 0 } }, { 4 })
  tap.contains(constant.report.warnings[1], "constant")
  local lone = awkward.map(rows, function(_, i) return { i == 1 and 1 or 0 / 0, 0 / 0, i } end)
  local labels = awkward.map(rows, function(_, i) return i == 1 and "one" or "c" .. i % 2 end)
  for _, data in ipairs{
    toise.data(lone, labels, nil, { missing = "keep" }),
    toise.data({ { 1 }, { 2 } }, { "a", "b" }),
    toise.data({ { 1 }, { 1 }, { 1 } }, { "a", "b", "c" }),
    labelled(12, 20000, 1, function(_, i) return "c" .. i % 2 end),
  } do
    local model = learner.boost{ trees = 10 }:fit(data)
    tap.near(model:probabilities(data):sum(), #data:labels(), 1e-9)
  end
  local huge = numbers({ { 1 }, { 2 }, { 3 } }, { -1e308, 0, 1e308 })
  tap.ok(math.abs(learner.boost():fit(huge):predict(huge)[1]) < math.huge)
  local ids = labelled(5000, 1, 1, function(_, i) return "c" .. i end)
  tap.fails(function() learner.boost():fit(ids) end, "at most 500 classes")
  tap.fails(function() learner.boost{ trees = 2e9 }:fit(wave(50, 1)) end, "lower `trees`")
end)

tap.done()
