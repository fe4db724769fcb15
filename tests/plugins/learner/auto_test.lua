local awkward = require "support.awkward"
local expression = require "toise.cli.expression"
local outcomes = require "support.outcomes"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner, map = toise.learner, awkward.map

-- One class around another, in the first two of `columns`.
local function rings(count, columns, seed)
  local rows = toise.randn(count, columns, seed):totable()
  return toise.data(rows, map(rows, function(row)
    return row[1] ^ 2 + row[2] ^ 2 < 1.39 and "inner" or "outer"
  end))
end

local function gain(train, test)
  local model = learner.auto():fit(train)
  return model:score(test) - learner.knn():fit(train):score(test)
end

tap.test("it overcomes columns of unequal units", function()
  tap.ok(gain(toise.dataset("wine"):split{ train = 0.5 }) > 0.15)
end)

tap.test("it finds a curved boundary among columns of noise", function()
  tap.ok(gain(rings(200, 8, 1), rings(500, 8, 2)) > 0.1)
end)

tap.test("it withstands wrong labels", function()
  local noisy = toise.data(awkward.clouds(150, 3, 5, 1)):mislabel{ rate = 0.3 }
  tap.ok(gain(noisy, toise.data(awkward.clouds(600, 3, 5, 2))) > 0.03)
end)

tap.test("on five rows it says that plain 5-NN could not run", function()
  local summary = learner.auto():fit(toise.data(awkward.clouds(5, 2, 9, 1))).report.summary
  tap.contains(summary, "plain 5-NN could not run")
  tap.ok(not summary:find("5-NN 0.0%", 1, true))
end)

tap.test("on fewer rows than folds it gives no score", function()
  local rows = { { 1, 2 }, { 3, 5 }, { 1.5, 2 }, { 3, 6 } }
  for _, data in ipairs{ toise.data({ rows[1], rows[2] }, { "p", "q" }),
    toise.data(rows, { "p", "q", "p", "q" }),
    toise.data(rows, nil, nil, { targets = { 1, 2, 1.2, 2.5 } }) } do
    local report = learner.auto():fit(data).report
    local said = report.summary:sub(#"auto chose " + #report.learner + 1)
    tap.contains(said, "too few rows to validate")
    tap.ok(not said:find("%d"), said)
  end
end)

tap.test("the learner that it reports makes the same model", function()
  local train, test = toise.dataset("iris"):mislabel{ rate = 0.1 }:split{ train = 0.5 }
  local model = learner.auto():fit(train, { seed = 7 })
  local report = model.report
  tap.equal(report.learner, report.candidates[report.chosen])
  tap.equal(#report.scores, #report.candidates)
  tap.contains(report.summary, report.learner, ("%.1f%%"):format(100 * report.scores[1]))
  local again = expression.learner("the report", report.learner):fit(train, { seed = 7 })
  tap.near(again:transform(test).x, model:transform(test).x, 1e-12)
  tap.equal(again:predict(test), model:predict(test))
end)

tap.test("it fills a query's gaps, though its training rows had none", function()
  local train = toise.dataset("iris")
  local gap, filled = train.x:rows{ 1, 120 }, train.x:rows{ 1, 120 }
  gap:set(2, 2, 0 / 0)
  filled:set(2, 2, train.x:columns{ 2 }:mean())
  for _, measure in ipairs{ "accuracy", "map" } do -- One blends, and the other selects.
    local model = learner.auto{ measure = measure }:fit(train)
    tap.near(model:probabilities(gap), model:probabilities(filled), 1e-6)
  end
end)

tap.test("it scores by its measure", function()
  local rows = toise.randn(100, 2, 1):totable()
  local data = toise.data(rows,
    map(rows, function(_, i) return i % 10 == 0 and "rare" or "usual" end))
  tap.near(learner.auto():fit(data).report.scores[1], 0.9, 0.05)
  tap.near(learner.auto{ measure = "balanced" }:fit(data).report.scores[1], 0.5, 0.1)
end)

tap.test("its folds keep groups whole", function()
  local members, labels, groups = {}, {}, {}
  for i = 1, 120 do
    local group = (i - 1) // 4 + 1
    members[i], labels[i], groups[i] = group, group % 2, group
  end
  local rows = toise.randn(30, 4, 1):rows(members) + toise.randn(120, 4, 2) / 100
  local function best(data)
    return math.max(table.unpack(learner.auto():fit(data).report.scores))
  end
  tap.ok(best(toise.data(rows, labels)) > 0.95)
  tap.ok(best(toise.data(rows, labels, groups)) < 0.8)
end)

tap.test("it makes no square matrix of very many columns", function()
  local data = toise.data(awkward.clouds(5, 20000, 400, 1))
  collectgarbage()
  -- The fit needs most of this. With more threads its peak depends on which members overlap.
  local _ <close> = runtime.limit{ memory = "100M", threads = 1 }
  local report = learner.auto():fit(data).report
  for _, failure in ipairs(report.failures) do
    tap.ok(not failure.message:find("memory"), failure.message)
  end
  tap.ok(report.scores[report.chosen] >= 0.8)
end)

tap.test("it judges very many classes on a sample of whole ones, and then learns all", function()
  local rows, labels = toise.randn(15000, 2, 1):totable(), {}
  for i, row in ipairs(rows) do
    labels[i] = i % 3000
    row[1], row[2] = labels[i] + row[1] / 100, 1000 * row[2]
  end
  local data = toise.data(rows, labels)
  local model = learner.auto():fit(data)
  tap.equal(#model.classes, 3000)
  tap.ok(model.report.scores[model.report.chosen] > 0.9 and model.report.scores[1] < 0.5)
end)

tap.test("many classes of one row do not crowd the large ones out of the sample", function()
  local rows, labels = awkward.clouds(31500, 2, 6, 1)
  for i = 30001, #rows do
    labels[i], rows[i][2] = "lone" .. i, 1000 + i
  end
  local model = learner.auto():fit(toise.data(rows, labels))
  tap.near(model.report.scores[model.report.chosen], 30000 / 31500, 0.02)
  tap.ok(model:score(toise.data(awkward.clouds(300, 2, 6, 2))) > 0.98)
end)

tap.test("it predicts numbers, and names the columns that matter", function()
  local model = learner.auto():fit(outcomes.targets(150, 6, 1, outcomes.wave))
  local shares = model:importances()
  tap.ok(model:score(outcomes.targets(300, 6, 2, outcomes.wave)) > 0.95)
  tap.ok(shares.x1 + shares.x2 > 0.8)
  tap.contains(model.report.summary, "Its r2 in cross-validation was 0.9")
end)

tap.test("with two classes, its neighbours are close in every column that matters", function()
  local train, test = rings(300, 4, 1), rings(50, 4, 2)
  local nearest = learner.auto():fit(train):neighbors(test, 1):t():totable()[1]
  local gaps = (train.x:rows(nearest) - test.x):t():rows{ 1, 2 }
  tap.ok(gaps:map(math.abs):mean() < 0.25)
end)

local function has_word(model, word)
  return model.report.learner:find(word, 1, true) ~= nil
end

tap.test("a blend's heaviest member gets the full effort, and the lightest a sixth", function()
  local data = outcomes.targets(1600, 3, 1, outcomes.wave)
  local report = learner.auto{ effort = 0.4 }:fit(data).report
  local heaviest, lightest = 1, 1
  for i, weight in ipairs(report.weights) do
    heaviest = weight > report.weights[heaviest] and i or heaviest
    lightest = weight < report.weights[lightest] and i or lightest
  end
  tap.ok(report.efforts[heaviest] >= 0.4)
  tap.near(report.efforts[lightest], 0.4 / 6, 1e-12)
end)

tap.test("without rows, the model is small and holds none, and still predicts", function()
  local train, test = rings(600, 4, 1), rings(500, 4, 2)
  local model = learner.auto{ keep_rows = false }:fit(train)
  tap.ok(not model.holds_rows and not toise.model_from_bytes(model:bytes()).holds_rows)
  tap.ok(has_word(model, "boost") and has_word(model, "network") and not has_word(model, "kernel"))
  tap.ok(model:score(test) > 0.9)
  tap.fails(function() model:neighbors(test, 1) end, "no neighbors")
  tap.ok(not learner.auto{ keep_rows = false, linear = true }:fit(toise.dataset("iris")).holds_rows)
  local also = { learner.forest{ keep_rows = false }, learner.knn{ k = 7 } }
  tap.fails(function() learner.auto{ keep_rows = false, effort = 0.1, also = also }:fit(train) end,
    "knn{ k = 7 } in `also` holds")
  tap.fails(function() learner.auto{ keep_rows = false, measure = "map" }:fit(train) end, "linear")
end)

tap.test("it continues a straight line", function()
  local function line(first, last)
    local rows = toise.randn(200, 2, first + 1):totable()
    return toise.data(rows, nil, nil, { targets = map(rows, function(row, i)
      row[1] = first + (last - first) * (i * 77 % 200) / 200
      return 3 * row[1] + row[2]
    end) })
  end
  tap.ok(learner.auto():fit(line(0, 10)):score(line(10, 15)) > 0.9)
end)

for name, change in pairs{
  ["a constant target"] = function(rows)
    return toise.data(rows, nil, nil, { targets = map(rows, function() return 7 end) })
  end,
  ["a class of one row"] = function(rows)
    return toise.data(rows, map(rows, function(row, i)
      return i == 1 and "c" or row[1] > 0 and "a" or "b"
    end))
  end,
  ["a column with one finite value"] = function(rows)
    return toise.data(rows, nil, nil, { missing = "keep", targets = map(rows, function(row, i)
      row[2] = i == 1 and 5 or 0 / 0
      return row[1]
    end) })
  end,
} do
  tap.test(name .. " gives a finite model, with rows and without", function()
    for _, keep_rows in ipairs{ true, false } do
      local data = change(toise.randn(60, 3, 1):totable())
      local model = learner.auto{ keep_rows = keep_rows }:fit(data)
      local answers = data.has_targets and toise.matrix{ model:predict(data) }
        or model:probabilities(data)
      tap.ok(answers:abs():sum() < math.huge)
    end
  end)
end

tap.test("it finds the one column that counts among far more columns than rows", function()
  local function genes(count, seed)
    local rows = toise.randn(count, 400, seed):totable()
    return toise.data(rows, map(rows, function(row) return row[7] > 0 and "ill" or "well" end))
  end
  tap.ok(learner.auto{ effort = 0.1 }:fit(genes(60, 1)):score(genes(200, 2)) > 0.85)
end)

tap.test("it tells of rows that are alone in their class", function()
  local rows, quick = toise.randn(40, 3, 1):totable(), learner.auto{ effort = 0.1 }
  local prices = map(rows, function(row) return ("$%.6f"):format(row[1]) end)
  tap.contains(table.concat(quick:fit(toise.data(rows, prices)).report.warnings), "40 of the 40")
  local labels = map(rows, function(row) return row[1] > 0 and "yes" or "no" end)
  labels[5] = "maybe"
  local report = quick:fit(toise.data(rows, labels)).report
  tap.contains(report.summary, 'one row, such as "maybe"')
  tap.ok(not table.concat(report.warnings):find("alone in"))
end)

tap.done()
