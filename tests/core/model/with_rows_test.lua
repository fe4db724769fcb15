-- Adding rows to a fitted model, with model:with_rows.
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

local wine = toise.dataset("wine")
local old, new = wine:split{ by = "class" }

local function ids_of_nearest(model, rows)
  return (select(3, model:neighbors(rows, 1)))
end

tap.test("the model votes as if knn had been fitted on all the rows, new classes too", function()
  local model = learner.pipeline{ "scale", "knn" }:fit(old)
  local extended = toise.model_from_bytes(model:with_rows(new):bytes())
  local embedded = model:transform(wine)
  tap.equal(extended:predict(wine), learner.knn():fit(embedded):predict(embedded))
  tap.equal({ #model.classes, #extended.classes }, { 2, 3 })
end)

tap.test("rows of one file keep their numbers, and others are numbered on", function()
  local model = learner.knn():fit(old):with_rows(new)
  tap.equal(ids_of_nearest(model, wine:rows{ 1, 100, 178 }), { { "1" }, { "100" }, { "178" } })
  local far = toise.data(wine.x:rows{ 1 } * 100, { "giant" })
  tap.equal(ids_of_nearest(model:with_rows(far), far), { { "179" } })
  local named = toise.data(far.x, { "giant" }, nil, { ids = { "magnum" } })
  tap.equal(ids_of_nearest(model:with_rows(named), far), { { "magnum" } })
end)

tap.test("after clean has dropped rows, the new ones still follow all the old", function()
  local model = learner.clean():fit((wine:mislabel{ rate = 0.1 }))
  local far = toise.data(wine.x:rows{ 1 } * 100, { "giant" })
  tap.ok(#model.report.suspects > 0)
  tap.near(model:with_rows(far):neighbors(far, 1), { { 179 } }, 0)
end)

tap.test("an added row of weight 0 is absent, and other weights get a warning", function()
  local warnings = {}
  toise.on_warning(function(message) table.insert(warnings, message) end)
  local model = learner.knn{ k = 1 }
    :fit(toise.data({ { 0 }, { 1 } }, { "a", "b" }, nil, { weights = { 1, 2 } }))
  for weight = 1, 2 do
    local more = toise.data({ { 5 }, { 20 } }, { "c", "d" }, nil, { weights = { 0, weight } })
    tap.equal({ model:with_rows(more):predict{ { 5 }, { 19 } }, #warnings },
      { { "b", "d" }, weight - 1 })
  end
  tap.contains(warnings[1], "weights are not used")
end)

tap.test("targets are added as labels are", function()
  local model = learner.knn{ k = 1 }
    :fit(toise.data({ { 0 }, { 1 } }, nil, nil, { targets = { 5, 6 } }))
    :with_rows(toise.data({ { 9 } }, nil, nil, { targets = { 70 } }))
  tap.equal(model:predict{ { 1.2 }, { 8 } }, { 6.0, 70.0 })
end)

tap.test("a model that only embeds searches the rows it is given, labelled or not", function()
  local model = learner.scale():fit(wine)
  tap.equal(model:with_rows(old):predict(old:rows{ 1 }), { old:labels()[1] })
  local index = model:with_rows(old.x):with_rows(new.x)
  tap.near(index:neighbors(new.x:rows{ 2 }, 1), { { #old + 2 } }, 0)
  tap.fails(function() index:without_classifier():neighbors(new, 1) end, "knn")
end)

tap.test("rows that the model cannot take are refused with the reason", function()
  local model = learner.knn():fit(old)
  tap.fails(function() model:with_rows(new.x) end, "need labels")
  tap.fails(function() model:with_rows(toise.data({ { 1, 2 } }, { "a" })) end, "13 columns")
  tap.fails(function() learner.centroid():fit(old):with_rows(new) end, "centroid", "more rows")
end)

tap.test("rows that come one at a time keep their ids or numbers, also in the file", function()
  local function row(i, id)
    return toise.data(toise.matrix{ { 1000 * i, 0 } }, nil, nil, { ids = id and { id } })
  end
  local model, all, expected = learner.index():fit(row(1)), { { 1000, 0 } }, { { "1" } }
  for i = 2, 60 do
    local id = i > 10 and i % 3 == 0 and "id" .. i or nil
    model, all[i], expected[i] = model:with_rows(row(i, id)), { 1000 * i, 0 }, { id or tostring(i) }
  end
  tap.equal(ids_of_nearest(model, all), expected)
  tap.equal(ids_of_nearest(toise.model_from_bytes(model:bytes()), all), expected)
end)

tap.test("rows added to a manifold's distance do not take its training rows' ids", function()
  local rows, ids, targets = {}, {}, {}
  for i = 1, 20 do
    rows[i], ids[i], targets[i] = { math.cos(i), math.sin(i) }, "old" .. i, i + 0.5
  end
  local model = toise.learner.knn{ k = 1, manifold = "sphere" }
    :fit(toise.data(rows, nil, nil, { ids = ids, targets = targets }))
  local added = toise.data({ { 1, 0 }, { 0, 1 } }, nil, nil, { ids = { "east", "north" } })
  local search = model:without_classifier():with_rows(added)
  tap.equal(select(3, search:neighbors({ { 0, 1 } }, 2)), { { "north", "east" } })
  tap.equal(search:tree().ids, { "east", "north" })
end)

tap.done()
