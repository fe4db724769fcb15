local awkward = require "support.awkward"
local outcomes = require "support.outcomes"
local tap = require "support.tap"
local toise = require "toise"

local learner, map, targets, wave = toise.learner, awkward.map, outcomes.targets, outcomes.wave

tap.test("it predicts the weighted mean of its members, and favours the better", function()
  local data, test = targets(150, 3, 1, wave), targets(20, 3, 2, wave)
  local members = { learner.knn{ k = 3 }, learner.knn{ k = 8 }, learner.knn{ k = 100 } }
  local model = learner.blend(members):fit(data)
  local weights = model.report.weights
  local each = toise.matrix(map(members, function(part) return part:fit(data):predict(test) end))
  tap.near(model:predict(test), (toise.matrix{ weights } * each):totable()[1], 1e-12)
  tap.near(weights[1] + weights[2] + weights[3], 1, 1e-12)
  tap.ok(weights[1] > 0.5 and weights[3] < 0.05)
end)

tap.test("its distance and neighbours are those of its best learned distance", function()
  local data = toise.dataset("wine")
  local model = learner.blend{ "identity", "rgml" }:fit(data)
  local best = learner.pipeline{ "rgml", "knn" }:fit(data)
  tap.equal(model.report.chosen, 2)
  tap.equal(model:transform(data).x:bytes(), best:transform(data).x:bytes())
  tap.equal(model:neighbors(data, 3):bytes(), best:neighbors(data, 3):bytes())
  tap.equal(model:without_classifier():components():bytes(), best:components():bytes())
  local plain = learner.kernel_ridge{ map = "scalar" }
  tap.equal(learner.blend{ plain, "identity" }:fit(data).report.chosen, 2)
end)

tap.test("added rows are searched with the others, and change no prediction", function()
  local rows, labels = awkward.clouds(50, 3, 4, 1)
  labels[45] = "new"
  local function some(first, last)
    return toise.data(table.move(rows, first, last, 1, {}), table.move(labels, first, last, 1, {}))
  end
  local all, model = some(1, 50), learner.blend{ "rgml" }:fit(some(1, 30))
  local grown = model:with_rows(some(31, 40)):with_rows(some(41, 50))
  grown = toise.model_from_bytes(grown:bytes())
  local found, distances, _, their_labels = grown:neighbors(all, 40)
  local expected, expected_distances = learner.knn():fit(model:transform(all))
    :neighbors(model:transform(all), 40)
  tap.equal(found:totable(), expected:totable())
  tap.near(distances, expected_distances, 1e-7)
  tap.equal(their_labels[45][1], "new")
  tap.equal(grown:predict(all), model:predict(all))
  tap.near(grown:probabilities(all):sum(), 50, 1e-9)
  tap.fails(function() grown:neighbors(all, 51) end, "50 rows")
end)

tap.test("it turns votes into probabilities close to the true ones", function()
  local data = outcomes.coin_tosses(1500, 1)
  local voter = learner.knn{ k = 1 }
  local alone = learner.blend{ voter }:fit(data)
  -- One neighbour can only be as sure as it is often right.
  tap.near(alone:probabilities(data):max(), alone.report.score, 0.01)
  tap.ok(outcomes.miscalibration(learner.blend{ voter, learner.knn{ k = 60 } }:fit(data)) < 0.06)
end)

tap.test("its score is the measure of the left-out predictions that it reports", function()
  local data = toise.dataset("iris")
  local report = learner.blend{ learners = { "scale", "rgml" }, measure = "log_loss",
    left_out = true }:fit(data).report
  local loss = 0
  for i, shares in ipairs(report.left_out:totable()) do
    loss = loss - math.log(shares[(i - 1) // 50 + 1]) / 150
  end
  tap.near(report.score, loss, 1e-9)
end)

tap.test("for balanced accuracy the rare class gets its due; probabilities stay", function()
  local rows = toise.randn(600, 1, 1):totable()
  local data = toise.data(rows, map(rows, function(row, i)
    row[1] = row[1] + (i % 15 == 0 and 1.5 or 0)
    return i % 15 == 0 and "rare" or "usual"
  end))
  local function fit(measure)
    return learner.blend{ learners = { learner.knn{ k = 60 } }, measure = measure }:fit(data)
  end
  local plain, balanced = fit("accuracy"), fit("balanced")
  tap.ok(plain:score(data, { measure = "balanced" }) < 0.65)
  tap.ok(balanced:score(data, { measure = "balanced" }) > 0.7)
  tap.equal(balanced:probabilities(data):bytes(), plain:probabilities(data):bytes())
end)

tap.test("a member that fails is reported; if all fail it is an error", function()
  local data, greedy = toise.dataset("iris"), learner.knn{ k = 999 }
  local report = learner.blend{ greedy, "knn" }:fit(data).report
  tap.equal({ report.weights, report.failures[1].candidate }, { { 0, 1 }, 1 })
  tap.fails(function() learner.blend{ greedy }:fit(data) end, "every learner", "999")
  tap.fails(function() learner.blend{ learners = {} } end, "learners")
  tap.fails(function() learner.blend{ learners = { "knn" }, measure = "map" }:fit(data) end, "tune")
end)

tap.test("a class that a fold lacks does not shift the others", function()
  local rows, labels = awkward.clouds(60, 3, 50, 1)
  labels[1] = "lone"
  local report = learner.blend{ "knn" }:fit(toise.data(rows, labels)).report
  tap.near(report.score, 59 / 60, 1e-12)
end)

tap.test("a wild target does not decide the weights", function()
  local data = targets(200, 2, 1, function(row, i) return i == 7 and 1e12 or wave(row) end)
  local weights = learner.blend{ learner.kernel_ridge{ map = "scalar" }, learner.knn{ k = 150 } }
    :fit(data).report.weights
  tap.ok(weights[1] > 0.95)
  tap.fails(function()
    learner.blend{ "knn" }:fit(targets(20, 2, 1, function(_, i) return i == 7 and 1e300 or i end))
  end, "row 7", "too large")
end)

tap.test("a long tail of targets sways the weights far less than it does least squares", function()
  local function column(j)
    return toise.define.learner{
      name = "column" .. j,
      fit = function() return { state = {} } end,
      predict = function(_, x) return x:column(j) end,
    }()
  end
  -- The two columns are equally good guesses, so the right weights are even.
  local blend, blended, least_squares = learner.blend{ column(1), column(2) }, 0, 0
  for seed = 1, 20 do
    local rows, values, product, square = {}, {}, 0, 0
    for i, z in ipairs(toise.randn(1000, 4, seed):totable()) do
      local size = math.exp(1.5 * z[1])
      local a, b, y = size * (1 + z[2] / 10), size * (1 + z[3] / 10), size * (1 + z[4] / 4)
      rows[i], values[i] = { a, b }, y
      product, square = product + (y - b) * (a - b), square + (a - b) ^ 2
    end
    local weights = blend:fit(toise.data(rows, nil, nil, { targets = values })).report.weights
    blended = blended + math.abs(weights[1] - 0.5)
    least_squares = least_squares + math.min(0.5, math.abs(product / square - 0.5))
  end
  tap.ok(blended < least_squares * 2 / 3, blended .. " against " .. least_squares)
end)

tap.test("for classes it pools the logarithms of its members' probabilities", function()
  local data = outcomes.coin_tosses(300, 1)
  local members = { learner.kernel_ridge(), learner.kernel_ridge{ map = "scalar" } }
  local model = learner.blend(members):fit(data)
  local function log_odds(fitted)
    return map(fitted:probabilities(data):totable(), function(p) return math.log(p[1] / p[2]) end)
  end
  local each = map(members, function(part) return log_odds(part:fit(data)) end)
  local mean = toise.matrix{ model.report.weights } * toise.matrix(each)
  tap.near(toise.matrix{ log_odds(model) }, mean * model:tree().stages[1].state.sharpness, 0.01)
end)

tap.test("a query that repeats training rows uses their outcomes, if those agree", function()
  local function fit(agree)
    local rows, labels = {}, {}
    math.randomseed(1)
    for i = 1, 200 do
      local row, label = { math.random(), math.random() }, math.random(2)
      for _ = 1, 1 + i % 3 do
        rows[#rows + 1], labels[#labels + 1] = row, tostring(agree and label or math.random(2))
      end
    end
    local data, members = toise.data(rows, labels), { learner.knn{ k = 100 } }
    return learner.blend{ learners = members, repeats = true }:fit(data),
      learner.blend(members):fit(data), data
  end
  local model, plain, data = fit(true)
  tap.equal(toise.model_from_bytes(model:bytes()):score(data), 1)
  tap.ok(plain:score(data) < 0.7)
  local new = toise.randn(5, 2, 1)
  tap.equal(model:probabilities(new):bytes(), plain:probabilities(new):bytes())
  model, plain, data = fit(false)
  tap.equal(model:probabilities(data):bytes(), plain:probabilities(data):bytes())
end)

local function predict_at(model, x)
  return model:predict(toise.matrix{ { x, 0 } })[1]
end

local function with_trend(shape)
  local rows = {}
  math.randomseed(1)
  for i = 1, 300 do
    rows[i] = { math.random(), math.random() }
  end
  local data = toise.data(rows, nil, nil, { targets = map(rows, function(row)
    return shape(row[1]) + math.sin(6 * row[2]) / 4
  end) })
  return learner.blend{ learners = { "kernel_ridge" }, trend = true }:fit(data), data
end

tap.test("a straight line goes on, for as far again as the training rows reach", function()
  local model, data = with_trend(function(x) return 6 - 2 * x end)
  tap.ok(model:tree().stages[1].state.trends)
  tap.near(predict_at(model, 1.8), 2.4, 0.1)
  tap.near(predict_at(model, -0.5), 7, 0.1)
  tap.near(predict_at(model, 300), 2, 0.1)
  tap.near(model:predict(data), learner.blend{ "kernel_ridge" }:fit(data):predict(data), 1e-12)
  tap.equal(predict_at(toise.model_from_bytes(model:bytes()), 1.8), predict_at(model, 1.8))
end)

tap.test("a curve that has levelled off, or a step, does not go on", function()
  for _, shape in ipairs{ function(x) return math.min(3 * x, 2) end,
    function(x) return x > 0.5 and 2 or 0 end } do
    tap.equal(with_trend(shape):tree().stages[1].state.trends, nil)
  end
end)

tap.done()
