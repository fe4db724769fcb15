-- Row weights in fits, measures and experiments. properties_test.lua has the law of copies.
local awkward = require "support.awkward"
local regression = require "support.regression"
local tap = require "support.tap"
local toise = require "toise"

local learner, measure, map, range = toise.learner, toise.measure, awkward.map, regression.range

-- The same rows, with weight(i) for row i.
local function weigh(data, weight)
  return toise.data(data.x, data:labels(), nil,
    { targets = data:targets(), weights = map(range(1, #data), weight) })
end

local function clouds(count, seed)
  return toise.data(awkward.clouds(count, 4, 3, seed))
end

-- The target is the first column, and `change` may replace it.
local function line(count, seed, change)
  local x = toise.randn(count, 3, seed)
  return toise.data(x, nil, nil, { targets = map(x:totable(), function(row, i)
    return change and change(row[1], i) or row[1]
  end) })
end

local PREDICTORS = {
  learner.knn(), learner.rml(), learner.rml{ kernel = "rbf" }, learner.kernel_ridge(),
  learner.tune{ candidates = { "knn", learner.knn{ k = 3 } } }, learner.auto(), learner.boost(),
}

for _, part in ipairs(PREDICTORS) do
  tap.test(tostring(part) .. " learns the same from weights that are all 0.001 or 1000", function()
    local data, test = line(100, 1), line(200, 2)
    local plain = part:fit(data):predict(test)
    for _, weight in ipairs{ 0.001, 1000 } do
      local model = part:fit(weigh(data, function() return weight end))
      tap.near(model:predict(test), plain, 1e-6)
    end
  end)

  tap.test(tostring(part) .. " all but ignores the wrong half of its rows, if light", function()
    local data = line(300, 3, function(value, i) return i % 2 == 0 and -value or value end)
    local test = line(200, 4)
    local model = part:fit(weigh(data, function(i) return i % 2 == 0 and 1e-4 or 0.7 end))
    tap.near(model:score(test), part:fit(data:rows(range(1, 300, 2))):score(test), 0.03)
  end)
end

tap.test("a class whose rows weigh nothing is absent, and neighbours are the given rows", function()
  local data = clouds(90, 1)
  local weighted = weigh(data, function(i) return i % 3 == 1 and 0 or 1 + i % 5 / 2 end)
  for _, part in ipairs{ learner.knn(), learner.kernel_ridge(), learner.auto() } do
    part:fit(weighted):save(tap.file("model.npz"))
    local model = toise.load_model(tap.file("model.npz"))
    tap.equal(model.classes, { "c2", "c3" })
    for i, row in ipairs(model:neighbors(data, 1):totable()) do
      tap.ok(i % 3 == 1 and row[1] % 3 ~= 1 or row[1] == i)
    end
  end
end)

tap.test("merged copies are all neighbours, also after rows are added", function()
  local data = clouds(40, 1)
  local thrice = data:rows(map(range(0, 119), function(i) return i % 40 + 1 end))
  local model = learner.blend{ "knn", "centroid" }:fit(thrice)
  tap.equal(model:neighbors(data:rows{ 7 }, 3):totable(), { { 7, 47, 87 } })
  tap.equal(#model:neighbors(data:rows{ 7 }, 120):totable()[1], 120)
  tap.fails(function() model:neighbors(data, 121) end, "only 120")
  local more = clouds(5, 2)
  tap.equal(model:with_rows(more):neighbors(more:rows{ 2 }, 1):totable(), { { 122 } })
end)

tap.test("left-out predictions are those of the given rows", function()
  local data = line(80, 1)
  local weighted = weigh(data, function(i) return i % 4 end)
  local left_out = learner.kernel_ridge{ left_out = true }:fit(weighted).report.left_out
  tap.near(left_out:t():totable()[1], data:targets(), 0.3)
end)

tap.test("a table of cases with their counts is learned as the rows that it sums up", function()
  local rows, labels, counts = {}, {}, {}
  local shares = { 0.1, 0.8, 0.7, 0.25 }
  for case, share in ipairs(shares) do
    for label, count in pairs{ yes = 61 * share, no = 61 * (1 - share) } do
      rows[#rows + 1] = { case % 2, case // 3 }
      labels[#rows], counts[#rows] = label, math.floor(count + 0.5)
    end
  end
  local model = learner.kernel_ridge():fit(toise.data(rows, labels, nil, { weights = counts }))
  local yes = model.classes[1] == "yes" and 1 or 2
  for case, share in ipairs(shares) do
    tap.near(model:probabilities{ { case % 2, case // 3 } }:get(1, yes), share, 0.08)
  end
  local found = model:neighbors(rows, 8):totable()[1]
  table.sort(found)
  tap.equal(found, range(1, 8))
end)

tap.test("a wild target that weighs next to nothing does not move the others", function()
  local data = line(100, 1, function(value, i) return i % 10 == 0 and 1e6 or value end)
  local model = learner.kernel_ridge():fit(weigh(data, function(i)
    return i % 10 == 0 and 1e-12 or 1
  end))
  tap.ok(model:score(line(100, 2)) > 0.95)
end)

tap.test("auto keeps the members that seek wrong labels, on weights as on copies", function()
  local data = clouds(90, 1)
  local report = learner.auto():fit(weigh(data, function(i) return 0.5 + i % 4 end)).report
  tap.equal(#report.weights, #learner.auto():fit(data).report.weights)
  tap.equal(report.failures or {}, {})
end)

for _, plugin in ipairs(toise.plugins("measure")) do
  tap.test(plugin.name .. " counts a weight as so many copies", function()
    local part = measure[plugin.name]()
    local draw = ({ mae = line, r2 = line, rmse = line })[plugin.name] or function(count, seed)
      return toise.data(awkward.clouds(count, 4, 1, seed))
    end
    local model, test, copies = learner.knn():fit(draw(60, 1)), draw(60, 2), {}
    -- Of labels, the third class weighs nothing.
    local function count(i) return i % 3 == 0 and 0 or i % 5 end
    for i = 1, #test do
      for _ = 1, count(i) do
        copies[#copies + 1] = i
      end
    end
    tap.near(model:score(weigh(test, function(i) return count(i) / 7 end), { measure = part }),
      model:score(test:rows(copies), { measure = part }), 1e-12)
  end)
end

tap.test("what cannot honour weights refuses them, by name", function()
  local data = weigh(clouds(30, 1), function(i) return i end)
  local own = toise.define.measure{ name = "own", score = function() return 1 end }
  tap.fails(function() learner.knn():fit(data):score(data, { measure = own() }) end,
    "own cannot honour")
  tap.fails(function() learner.blend{ "knn", "lmnn" }:fit(data) end, "lmnn cannot")
  tap.fails(function() learner.rml{ loss = "huber" }:fit(data) end, "a robust loss")
  tap.fails(function() learner.auto{ linear = true }:fit(data) end, "linear map")
  tap.fails(function() toise.audit(data) end, "an audit cannot honour")
end)

tap.test("check finds a learner and a measure that declare weights, and ignore them", function()
  local centring = toise.define.learner{ name = "centring", takes_weights = true,
    fit = function(data) return toise.eye(4), data.x:mean(1) end }
  local counting = toise.define.measure{ name = "counting", takes_weights = true,
    of_predictions = true, score = function(found, data)
      local right = 0
      for i, label in ipairs(data:labels()) do
        right = right + (found.predicted[i] == label and 1 or 0)
      end
      return right / #data
    end }
  for _, part in ipairs{ centring(), counting() } do
    tap.contains(select(2, toise.check(part)), "than copies of the rows")
  end
end)

tap.test("copies do not become weights for a measure that takes none", function()
  local own = toise.define.measure{ name = "constant", score = function(_, data)
    assert(not data:weights())
    return 1
  end }
  local data = clouds(30, 1):rows(map(range(1, 50), function(i) return i % 30 + 1 end))
  for _, given in ipairs{ own(), "constant" } do
    local model = learner.tune{ candidates = { "knn", "centroid" }, measure = given }:fit(data)
    tap.equal(model.report.scores, { 1, 1 })
  end
end)

tap.test("an experiment leaves out the rows of weight 0, however many", function()
  local data = toise.data(awkward.clouds(200, 4, 1, 1))
  local function scores(rows)
    local results = toise.experiment{ datasets = { { name = "clouds", data = rows } },
      learners = { learner.knn() }, folds = 5, progress = false }
    return map(results:trials(), function(trial) return assert(trial.error) end)
  end
  tap.equal(scores(weigh(data, function(i) return i <= 20 and 1 or 0 end)),
    scores(data:rows(range(1, 20))))
end)

tap.done()
