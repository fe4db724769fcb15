-- blend and auto on categories that are coded by their outcomes.
local models = require "support.models"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

local function load(count, cells, options)
  local lines = { "store,a,y" }
  for i = 1, count do
    lines[i + 1] = ("%s,%g,%s"):format(cells(i))
  end
  return toise.load(tap.file("stores.csv", table.concat(lines, "\n")), options)
end

-- Each of 60 stores has its own level, of variance 1/2. The noise has variance 1/12.
local function sales()
  local store, a = math.random(60), math.random()
  return "S" .. store, a, math.sin(store * store) + math.random()
end

tap.test("the figure is near the score on new rows, on few rows and on many", function()
  for _, count in ipairs{ 300, 1200 } do
    math.randomseed(count)
    local model = learner.auto():fit(load(count, sales, { target = "y" }))
    local score = model:score(load(2000, sales, { like = model }))
    tap.ok(score > 0.7)
    tap.ok(math.abs(models.chosen_score(model) - score) < 0.08)
  end
end)

tap.test("an outcome is not read back from the codes of its level", function()
  for _, name in ipairs{ "S%d", "the store on the corner of street %d" } do
    for _, count in ipairs{ 600, 3000 } do
      math.randomseed(count)
      local data = load(count, function()
        return name:format(math.random(60)), 0, math.random() < 0.5 and "yes" or "no"
      end, { label = "y" })
      local report = learner.blend{ learner.kernel_ridge{ kernel = "product" },
        learner.knn{ k = 1 }, measure = "auc" }:fit(data).report
      -- The standard error of an AUC by chance is 1 / sqrt(3 n).
      tap.ok(math.abs(report.score - 0.5) < 3 / math.sqrt(3 * report.judged))
    end
  end
end)

tap.test("folds that stand in for reserved rows share the effort with the fit", function()
  for count, effort in pairs{ [999] = 0.5, [1000] = 1 } do
    math.randomseed(count)
    local data = load(count, function()
      return "S" .. math.random(60), 0, math.random()
    end, { target = "y" })
    tap.equal(learner.blend{ "knn" }:fit(data).report.efforts[1], effort)
  end
end)

tap.test("the few rows of a level are no copies of each other, if their outcomes differ", function()
  math.randomseed(1)
  local model = learner.blend{ "knn" }:fit(load(1500, function()
    local store = math.random(300)
    return "S" .. store, 0, math.sin(store * store) + math.random() / 10
  end, { target = "y" }))
  tap.ok(model.report.score > 0.8)
end)

tap.test("the model has one encode, and an added learner gets its codes", function()
  math.randomseed(1)
  local model = learner.auto{ also = { "rml" } }:fit(load(300, sales, { target = "y" }))
  tap.ok(model.report.also[1].score > 0.6)
  tap.ok(not model.report.learner:find("encode"))
  model:save(tap.file("stores.npz"))
  local test = load(20, sales, { like = model })
  tap.equal(toise.load_model(tap.file("stores.npz")):predict(test), model:predict(test))
end)

tap.test("auto selects a distance, or a map, on the codes", function()
  math.randomseed(1)
  local function kinds()
    local store = math.random(60)
    return "S" .. store, math.random(), store % 3 == 0 and "yes" or "no"
  end
  for _, options in ipairs{ { measure = "recall" }, { dims = 2 } } do
    local model = learner.auto(options):fit(load(400, kinds, { label = "y" }))
    tap.ok(model:score(load(200, kinds, { like = model })) > 0.9)
  end
end)

tap.test("true copies stay together, though many of them disagree on the outcome", function()
  math.randomseed(1)
  local lines = { "store,a,y" }
  for row = 1, 600 do
    local cells, y = ("S%d,%.12f,"):format(math.random(100), math.random()), math.random(2)
    lines[#lines + 1] = cells .. "c" .. y
    lines[#lines + 1] = row % 5 > 0 and cells .. "c" .. (row % 3 == 0 and 3 - y or y) or nil
  end
  local data = toise.load(tap.file("copies.csv", table.concat(lines, "\n")), { label = "y" })
  local training, test = data:fold{ folds = 5, fold = 1 }
  tap.equal(#data.features, 2)
  local is_trained_on = {}
  for _, a in ipairs(training.x:column(2):tolist()) do
    is_trained_on[a] = true
  end
  for _, a in ipairs(test.x:column(2):tolist()) do
    tap.ok(not is_trained_on[a])
  end
end)

tap.test("a map's figure owes nothing to the codes of the rows that test it", function()
  math.randomseed(1)
  local count = 2000
  local data = load(count, function()
    return "S" .. math.random(60), 0, math.random() < 0.5 and "yes" or "no"
  end, { label = "y" })
  -- The standard error of an accuracy by chance is 1 / (2 sqrt(n)).
  tap.near(models.chosen_score(learner.auto{ linear = true }:fit(data)), 0.5, 2 / math.sqrt(count))
end)

tap.test("the labels of a pair's rows are not read back from each other's codes", function()
  -- Each store has two rows, which match if their labels agree. Nothing foretells that.
  math.randomseed(1)
  local count, labels, relations = 1200, {}, { similar = {}, dissimilar = {} }
  local data = load(count, function(i)
    labels[i] = math.random(2)
    return "S" .. (i + 1) // 2, math.random(), "c" .. labels[i]
  end, { label = "y", categorical = "store" })
  for i = 1, count, 2 do
    table.insert(relations[labels[i] == labels[i + 1] and "similar" or "dissimilar"], { i, i + 1 })
  end
  -- The standard error of an AUC by chance is 1 / sqrt(3 n).
  tap.near(models.chosen_score(learner.auto():fit(data, relations)), 0.5,
    4 / math.sqrt(3 * count / 2))
end)

tap.done()
