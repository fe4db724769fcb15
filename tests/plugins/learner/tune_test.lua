local runtime = require "support.runtime"
local tap = require "support.tap"
local regression = require "support.regression"
local toise = require "toise"

local learner = toise.learner
local wine = toise.dataset("wine")

local function mean_score(candidate, data, folds, options)
  local total = 0
  for fold = 1, folds do
    local train, test = data:fold{ folds = folds, fold = fold, seed = options.seed }
    total = total + candidate:fit(train, { seed = options.seed })
      :score(test, { measure = options.measure })
  end
  return total / folds
end

tap.test("scores are means over the same folds, and the first of the best is refitted", function()
  local candidates = { learner.identity(), learner.rml(), learner.rml(), learner.pca{ dims = 1 } }
  local model = learner.tune{ candidates = candidates, folds = 4 }:fit(wine, { seed = 3 })
  for i, candidate in ipairs(candidates) do
    local expected = mean_score(learner.pipeline{ candidate, learner.knn() }, wine, 4, { seed = 3 })
    tap.near(model.report.scores[i], expected, 1e-12)
  end
  tap.equal(model.report.chosen, 2)
  tap.equal(model.report.form, "primal")
  tap.equal(model.predicts, false)
  tap.ok(model:components() == learner.rml():fit(wine):components())
end)

tap.test("a candidate that predicts is scored as it is, by the measure", function()
  local model = learner.tune{ candidates = { "centroid" }, measure = "balanced" }:fit(wine)
  local expected = mean_score(learner.centroid(), wine, 5, { seed = 1, measure = "balanced" })
  tap.near(model.report.scores, { expected }, 1e-12)
  tap.equal(model.predicts, true)
end)

tap.test("shared work changes no score, in any form of rml or on any number of threads", function()
  local data, wide = regression.clouds(90, 3, 3), regression.clouds(30, 40, 3)
  local forms = { {}, { kernel = "rbf" }, { kernel = "rbf", landmarks = 15 } }
  local candidates = toise.grid(function(choice)
    return learner.rml{
      kernel = choice.form.kernel, landmarks = choice.form.landmarks, lambda = choice.lambda,
      generator = toise.generator.transport{ landmarks = choice.share },
    }
  end, { form = forms, lambda = { 1e-3, 10, "auto" }, share = { 0.1, 0.3 } })
  for threads, set in ipairs{ wide, data } do
    local _ <close> = runtime.limit{ threads = threads }
    local scores = learner.tune{ candidates = candidates, folds = 2, measure = "map" }:fit(set)
      .report.scores
    for i, candidate in ipairs(candidates) do
      local alone = learner.tune{ candidates = { candidate }, folds = 2, measure = "map" }:fit(set)
      tap.equal(scores[i], alone.report.scores[1])
    end
  end
end)

tap.test("a search over lambda makes each fold's points and Gram matrix once", function()
  local calls = { points = 0, gram = 0 }
  local generator = toise.define.generator{
    name = "counted",
    points = function(data)
      calls.points = calls.points + 1
      return data:indicators()
    end,
  }()
  local kernel = toise.define.kernel{
    name = "counted",
    tile = function(a, b)
      calls.gram = calls.gram + (a == b and 1 or 0)
      return a * b:t()
    end,
  }()
  local candidates = toise.grid(function(choice)
    local rml = learner.rml{ generator = generator, kernel = kernel, lambda = choice.lambda }
    return learner.pipeline{ learner.scale(), rml }
  end, { lambda = { 0.1, 1, 10, 100 } })
  local _ <close> = runtime.limit{ threads = 8 }
  learner.tune{ candidates = candidates, folds = 3 }:fit(regression.clouds(60, 3, 2))
  -- Each of the twelve fits also embeds its own training rows, for the classifier.
  tap.equal(calls, { points = 3 + 1, gram = 3 + 1 + 12 })
end)

tap.test("a candidate that fails is reported and passed over; all failing is an error", function()
  local failing = learner.knn{ k = 1000 }
  local report = learner.tune{ candidates = { failing, learner.knn() } }:fit(wine).report
  tap.equal({ report.chosen, report.failures[1].candidate }, { 2, 1 })
  tap.ok(report.scores[1] == nil and report.scores[2] > 0.5)
  tap.contains(report.warnings[1], "candidate 1", "1000")
  tap.fails(function() learner.tune{ candidates = { failing } }:fit(wine) end, "every", "1000")
end)

tap.test("a group is never on both sides of a fold", function()
  -- Each group is four rows close together, with a random label: only a leak could predict them.
  local rows, labels, groups = {}, {}, {}
  for i = 1, 400 do
    rows[i] = (i + 3) // 4
    labels[i], groups[i] = tostring(rows[i] % 2), tostring(rows[i])
  end
  local x = toise.randn(100, 3, 1):rows(rows) + toise.randn(400, 3, 2) / 100
  local tune = learner.tune{ candidates = { learner.knn{ k = 1 } } }
  tap.ok(tune:fit(toise.data(x, labels)).report.scores[1] > 0.95)
  tap.ok(tune:fit(toise.data(x, labels, groups)).report.scores[1] < 0.7)
end)

tap.test("a class of one row, and fewer rows than folds, still give a model", function()
  local data = toise.data({ { 0 }, { 1 }, { 2 }, { 9 } }, { "a", "a", "a", "b" })
  local model = learner.tune{ candidates = { learner.rml() }, classifier = learner.knn{ k = 1 } }
    :fit(data)
  tap.equal(model.report.scores, { 1 })
  tap.contains(model.report.warnings[1], "4 folds")
end)

tap.test("a search that cannot be made is refused", function()
  tap.fails(function() learner.tune{} end, "candidates")
  tap.fails(function() learner.tune{ candidates = {} } end, "candidates")
  tap.fails(function() learner.tune{ candidates = { "rml" }, folds = 1 } end, "folds")
  tap.fails(function()
    learner.tune{ candidates = { "rml" } }
      :fit(toise.data({ { 0 }, { 1 } }, { "a", "b" }, { "g", "g" }))
  end, "one group")
end)

tap.done()
