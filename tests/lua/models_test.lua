local tap = require "support.tap"
local toise = require "toise"
local core = require "toise.core"
local learner = toise.learner

local line = toise.data({ { 0, 0 }, { 1, 0 }, { 2, 0 }, { 10, 0 } }, { "a", "a", "b", "b" })
local train, test = toise.dataset("wine"):split{ train = 0.5 }

tap.test("a model predicts, votes and lists neighbours from 1", function()
  local model = learner.knn{ k = 3 }:fit(line)
  local query = { { 0.25, 0 }, { 9, 0 } }
  for _, form in ipairs{ query, toise.matrix(query), toise.data(query) } do
    tap.equal(model:predict(form), { "a", "b" })
  end
  tap.near(model:votes(query), { { 2 / 3, 1 / 3 }, { 1 / 3, 2 / 3 } }, 1e-15)
  local rows, distances = model:neighbors(query, 2)
  tap.near(rows, { { 1, 2 }, { 4, 3 } }, 0)
  tap.near(distances, { { 0.25, 0.75 }, { 1, 7 } }, 1e-14)
  tap.equal({ model.inputs, model.outputs, model.predicts }, { 2, 2, true })
  tap.equal(model.classes, { "a", "b" })
  tap.equal(model:score(toise.data(query, { "a", "a" })), 0.5)
  tap.fails(function() model:neighbors(query, 5) end, "k is 5", "only 4 rows")
  tap.fails(function() model:predict{ 1, 2, 3 } end, "rows of 2 columns, but these have 3")
  tap.fails(function() model:score(line, { measure = "f1" }) end, "f1")
end)

tap.test("transform gives the kind of thing that it is given", function()
  local model = learner.scale():fit(train)
  local z = model:transform(test.x)
  tap.ok(model:transform(test).x == z)
  tap.equal(model:transform(test):labels(), test:labels())
  tap.equal(model:transform(test.x:totable()), z:totable())
  tap.equal(model:transform(test.x:totable()[1]), z:totable()[1])
  tap.fails(function() model:predict(test) end, "predict")
  tap.fails(function() model:votes(test) end, "predict")
end)

tap.test("components, metric and distance agree with transform", function()
  local model = learner.pipeline{ "scale", "rgml" }:fit(train)
  local z = model:transform(test.x)
  local l, b = model:components()
  tap.near(test.x * l + b:expand(z:shape()), z, 1e-11)
  tap.near(model:metric(), l * l:t(), 1e-11)
  local rows = test.x:totable()
  tap.near(model:distance(rows[1], rows[2]), (z:row(1) - z:row(2)):norm(), 1e-11)
  tap.near(model:distance({ rows[1], rows[2] }, { rows[2], rows[2] }),
    { (z:row(1) - z:row(2)):norm(), 0 }, 1e-11)
  tap.fails(function() model:distance(rows, rows[1]) end, "rows")
end)

tap.test("a report has whole numbers as integers, and the start in its history", function()
  local report = learner.rgml():fit(train).report
  tap.equal({ math.type(report.iterations), report.stop }, { "integer", "converged" })
  tap.equal({ #report.history, report.warnings }, { report.iterations + 1, {} })
end)

tap.test("a saved model predicts the same, and shows its stages", function()
  local model = learner.rgml():fit(train, { classifier = "knn" })
  model:save(tap.file("model.npz"))
  local loaded = toise.load_model(tap.file("model.npz"))
  tap.equal(loaded:predict(test), model:predict(test))
  tap.equal(loaded.features, train.features)
  local stages = loaded:tree().stages
  tap.equal(stages[#stages].learner, "knn")
end)

tap.test("pairs count rows from 1, and stand in for labels", function()
  local x = toise.matrix{ { 0, 0 }, { 1, 0 }, { 0, 2 } }
  local gmml = learner.gmml{ shrinkage = 0 }
  local both = { { 1, 2 }, { 1, 3 } }
  tap.near(gmml:fit(x, { similar = both, dissimilar = both }):metric(), toise.eye(2), 1e-9)
  tap.fails(function() gmml:fit(x, { similar = { { 1, 4 } } }) end, "similar", "1 to 3")
  tap.fails(function() gmml:fit(x, { similar = { 1, 2 } }) end, "pair of rows")
  tap.fails(function() gmml:fit(x, { dissimilar = both }) end, "similar")
end)

tap.test("an online fit can be forked, sent as a string and merged", function()
  local rml = learner.rml{ lambda = 1 }
  local first, second = train:split{ train = 0.5 }
  local online = rml:online():update(first)
  local sent = online:fork():update(second):export()
  local merged = online:merge(rml:import(sent)):model()
  local whole = rml:fit(train)
  tap.near(merged:metric(), whole:metric(), 1e-8)
  for length = 0, #sent - 1, 97 do
    tap.fails(function() rml:import(sent:sub(1, length)) end, "damaged")
  end
end)

tap.test("trials report each outcome, and a failure does not stop the others", function()
  local trials = {
    { learner = learner.knn{ k = 1 }, data = line, test = line },
    { learner = learner.knn{ k = 50 }, data = line, test = line },
    { learner = "scale", classifier = "knn", data = train, folds = 3, fold = 3, seed = 9 },
  }
  local outcomes = {}
  core.run_trials(trials, function(index, outcome) outcomes[index] = outcome end)
  tap.equal({ outcomes[1].ok, outcomes[1].score, outcomes[2].ok }, { true, 1, false })
  tap.contains(outcomes[2].message, "k is 50")
  tap.ok(outcomes[3].score > 0.8)

  local own = {}
  tap.ok(select(2, pcall(core.run_trials, trials, function() error(own) end)) == own)
end)

tap.test("hooks hear warnings and progress, and one that raises stops the work", function()
  local heard, steps = {}, 0
  local before = toise.on_warning(function(message) heard[#heard + 1] = message end)
  toise.load(tap.file("cases.csv", "x,y\n1,a\n2,A\n3,a\n4,A\n"))
  toise.on_warning(before)
  tap.contains(heard[1], "case")

  toise.on_progress(function(_, done)
    steps = steps + 1
    assert(toise.eye(2):trace() == 2 and done < 2, "enough")
  end)
  tap.fails(function() learner.rgml():fit(train) end, "enough")
  toise.on_progress(nil)
  tap.ok(steps >= 2)
  tap.equal(learner.rgml():fit(train).report.stop, "converged")
end)

tap.test("without its classifier a model embeds as before, and keeps its names", function()
  local data = toise.dataset("iris")
  for _, whole in ipairs{ learner.pipeline{ "scale", "knn" }, learner.knn(), learner.scale() } do
    local model = whole:fit(data)
    local bare = model:without_classifier()
    tap.near(bare:transform(data.x), model:transform(data.x), 0)
    tap.equal({ bare.predicts, bare.features, #bare:tree().stages }, { false, data.features, 1 })
  end
end)

tap.done()
