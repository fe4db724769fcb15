-- Intervals, and the record of left-out predictions that they come from.
local files = require "support.files"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

-- The noise grows with b, from a deviation of 0.2 to one of 2.
local function draw(count, seed, options)
  math.randomseed(seed)
  local rows, targets = {}, {}
  for i = 1, count do
    local a, b = math.random(), math.random()
    rows[i], targets[i] = { a, b }, 5 * a + (0.2 + 1.8 * b) * normal()
  end
  options = options or {}
  local known = { targets = targets, times = options.times, weights = options.weights }
  return toise.data(rows, nil, options.groups, known), rows, targets
end

local function coverage(model, level, rows, targets)
  local inside = 0
  for i, bounds in ipairs(model:interval(rows, { level = level }):totable()) do
    inside = inside + (bounds[1] <= targets[i] and targets[i] <= bounds[2] and 1 or 0)
  end
  return inside / #targets
end

local quick = learner.auto{ effort = 0.1 }
local _, test_rows, test_targets = draw(4000, 100)

-- Four standard errors, of a quantile of `count` rows and of the test rows.
local function check_coverage(model, level, count)
  tap.near(coverage(model, level, test_rows, test_targets), level,
    4 * math.sqrt(level * (1 - level) * (1 / count + 1 / #test_rows)))
end

tap.test("intervals cover at their level, for every learner that leaves rows out", function()
  local learners = { quick, learner.auto{ effort = 0.1, keep_rows = false }, learner.boost(),
    learner.forest(), learner.kernel_ridge(), learner.network(), learner.blend{ "knn" },
    learner.pipeline{ "scale", "forest" }, learner.tune{ candidates = { "forest" } } }
  for seed, each in ipairs(learners) do
    local model = each:fit((draw(1500, seed)))
    for _, level in ipairs{ 0.5, 0.9, 0.99 } do
      check_coverage(model, level, 1500)
    end
    tap.equal(toise.model_from_bytes(model:bytes()):interval(test_rows):totable(),
      model:interval(test_rows):totable())
  end
end)

tap.test("groups, times and weights keep the coverage", function()
  local groups, times, weights = {}, {}, {}
  for i = 1, 2000 do
    groups[i], times[i], weights[i] = "g" .. i % 50, i, 1 + i % 3
  end
  for _, options in ipairs{ { groups = groups }, { times = times }, { weights = weights } } do
    check_coverage(quick:fit((draw(2000, 1, options))), 0.9, 500)
  end
end)

tap.test("the width follows the noise", function()
  local bounds = quick:fit((draw(5000, 2))):interval{ { 0.5, 0.2 }, { 0.5, 0.8 } }:totable()
  for i, deviation in ipairs{ 0.56, 1.64 } do
    tap.near((bounds[i][2] - bounds[i][1]) / (2 * 1.645 * deviation), 1, 0.3)
  end
end)

tap.test("bounds hold the prediction, keep the targets' sign and follow a skew", function()
  for _, sign in ipairs{ 1, -1 } do
    local _, rows, targets = draw(500, 3)
    for i in ipairs(targets) do
      targets[i] = sign * math.exp(2 * normal())
    end
    local model = quick:fit(toise.data(rows, nil, nil, { targets = targets }))
    local predictions, longer = model:predict(rows), 0
    for i, bounds in ipairs(model:interval(rows, { level = 0.99 }):totable()) do
      tap.ok(bounds[1] <= predictions[i] and predictions[i] <= bounds[2])
      tap.ok(sign * bounds[1] >= 0 and sign * bounds[2] >= 0)
      longer = longer + sign * (bounds[1] + bounds[2] - 2 * predictions[i])
    end
    tap.ok(longer > 0)
  end
end)

local function refuses(message, model, options)
  tap.fails(function() model:interval({ { 0, 0 } }, options) end, message)
end

tap.test("an interval that cannot be had is refused with its cause", function()
  local model = learner.forest():fit((draw(19, 4)))
  model:interval{ { 0, 0 } }
  refuses("needs 19 left-out rows", learner.forest():fit((draw(18, 4))))
  refuses("needs 199 left-out rows", model, { level = 0.99 })
  refuses("between 0 and 1", model, { level = 90 })
  refuses("blend{ LEARNER }", learner.knn():fit((draw(50, 4))))
  refuses("blend{ LEARNER }", learner.pipeline{ "mlkr", "forest" }:fit((draw(50, 4))))
  refuses("does not predict", model:without_classifier())
  refuses("predicts classes", learner.knn{ k = 1 }:fit(toise.data({ { 0, 0 }, { 1, 1 } },
    { "a", "b" })))
  refuses("older release", toise.load_model("tests/data/models/blend_targets_2.npz"))
end)

tap.test("the record finds a wrong label, and names no row unless the model holds rows", function()
  local rows, labels = {}, {}
  for i = 1, 200 do
    rows[i], labels[i] = { i % 2 * 10 + i / 200 }, i % 2 == 0 and "even" or "odd"
  end
  labels[77] = "even"
  local data = toise.data(rows, labels)
  local record = toise.model_from_bytes(quick:fit(data):bytes()).validation
  local worst = record.worst[1]
  tap.equal({ record.count, worst.row, worst.outcome, worst.prediction },
    { 200, 77, "even", "odd" })
  tap.equal(record.confusions[1], { outcome = "even", prediction = "even", weight = 100 })
  local rowless = learner.auto{ effort = 0.1, keep_rows = false }
  for _, each in ipairs{ data, (draw(200, 5)) } do
    record = rowless:fit(each).validation
    tap.ok(record.calibration and not record.worst and not record.sample)
  end
end)

tap.test("an interval holds a prediction of a sign that no target had", function()
  local model, rows = learner.forest{ trees = 10 }:fit((draw(120, 1))), { { 0, 1 }, { 1, 1 } }
  for _, sign in ipairs{ 1, -1 } do
    -- The bundled learners keep the targets' sign by themselves, and a plugin need not.
    local members = files.unzip(model:bytes())
    local json = members["model.json"]
    json[2] = json[2]:gsub('"sign": 0', '"sign": ' .. sign)
    local signed = toise.model_from_bytes(files.zip(members))
    for i, bounds in ipairs(signed:interval(rows):totable()) do
      local prediction = model:predict(rows)[i]
      tap.ok(bounds[1] <= prediction and prediction <= bounds[2])
      tap.equal(sign * bounds[sign > 0 and 1 or 2] >= 0, sign * prediction >= 0)
    end
  end
end)

tap.test("added rows change no prediction of a model with intervals, so those hold", function()
  local data, added = draw(120, 1), toise.data({ { 0.5, 0.5 } }, nil, nil, { targets = { 99 } })
  for _, each in ipairs{ quick, learner.forest{ trees = 10 }, learner.blend{ "knn" } } do
    local model = each:fit(data)
    local extended = model:with_rows(added)
    tap.equal(extended:predict(added), model:predict(added))
    tap.equal(extended:interval(added):totable(), model:interval(added):totable())
    tap.equal(extended.validation.rmse, model.validation.rmse)
  end
end)

tap.test("a drift of the last rows widens an interval on both sides", function()
  math.randomseed(1)
  local rows, targets, times = {}, {}, {}
  for i = 1, 200 do
    rows[i], targets[i], times[i] = { math.random() }, (i > 150 and 110 or 100) + normal(), i
  end
  local data = toise.data(rows, nil, nil, { targets = targets, times = times })
  local model = learner.blend{ "knn" }:fit(data)
  local bounds, predicted = model:interval{ { 0.5 } }:totable()[1], model:predict{ { 0.5 } }[1]
  tap.near({ predicted - bounds[1], bounds[2] - predicted }, { 11, 11 }, 0.15)
end)

tap.done()
