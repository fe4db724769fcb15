-- What learners say of themselves, and how a user's learners and measures enter blend and auto.
local outcomes = require "support.outcomes"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner
local iris = toise.dataset("iris"):split{ train = 0.4, seed = 1 }

-- The model, and all that its fit warned of.
local function fit(part, data)
  local warnings, model = runtime.warnings_of(function() return part:fit(data) end)
  return model, table.concat(warnings, "\n")
end

local function share_right(predicted, data)
  local right = 0
  for i, label in ipairs(data:labels()) do
    right = right + (predicted[i] == label and 1 or 0)
  end
  return right / #data
end

local broken = toise.define.learner{ name = "broken", fit = function() error("out of order") end }
local petals = toise.define.learner{
  name = "petals",
  fit = function() return { { 0, 0 }, { 0, 0 }, { 1, 0 }, { 0, 2 } } end,
}

local function last_candidate(report, pattern)
  for i = #report.candidates, 1, -1 do
    if report.candidates[i]:find(pattern) then
      return i
    end
  end
end

tap.test("a composite's abilities are those that its fit then shows", function()
  local rows = iris.x:totable()
  rows[3][2] = 0 / 0
  local gappy = toise.data(rows, iris:labels(), nil, { missing = "keep" })
  local parts = { learner.knn(), learner.centroid(), learner.scale(), learner.clean(),
    learner.pipeline{ "impute", "scale" }, learner.pipeline{ "scale", "index" },
    learner.tune{ "knn", "centroid" }, learner.tune{ learner.pipeline{ "impute", "knn" } },
    learner.clean{ learner = "scale" }, learner.blend{ "knn" },
    learner.blend{ learner.pipeline{ "impute", "knn" } } }
  for _, part in ipairs(parts) do
    local can, model = part.abilities, part:fit(iris)
    tap.equal(can.predicts, model.predicts)
    tap.ok(model.holds_rows or not can.keeps_rows)
    tap.equal(can.takes_gaps, (pcall(part.fit, part, gappy)))
    tap.equal(tostring(part:prepared_for(iris)), tostring(part))
    tap.equal(tostring(part:prepared_for(gappy)) == tostring(part), can.takes_gaps)
    tap.equal(part:prepared_for(gappy):fit(gappy).inputs, 4)
  end
end)

tap.test("left-out predictions pass through a pipeline, unless a stage has seen the labels",
  function()
    local function left_out(member, data)
      local blend = learner.blend{ learners = { member }, left_out = true }
      return blend:fit(data or iris).report.left_out
    end
    local scaled = learner.scale():fit(iris):transform(iris)
    tap.near(left_out(learner.pipeline{ "scale", "kernel_ridge" }),
      left_out("kernel_ridge", scaled), 1e-12)
    tap.ok(learner.blend{ "knn" }.abilities.leaves_out)
    tap.ok(not learner.pipeline{ "rgml", "kernel_ridge" }.abilities.leaves_out)
    tap.ok(not learner.pipeline{ petals(), "kernel_ridge" }.abilities.leaves_out)
  end)

tap.test("a learner that leaves rows out is fitted once, and must give its predictions", function()
  local fits = 0
  local function oracle(gives)
    return toise.define.learner{ name = gives and "oracle" or "mute", leaves_out = true,
      fit = function(data)
        fits = fits + 1
        return learner.knn():fit(data), nil, nil, gives and data:indicators() or nil
      end }()
  end
  tap.equal(learner.blend{ oracle(true) }:fit(iris).report.score, 1)
  tap.equal(fits, 1)
  tap.fails(function() assert(toise.check(oracle(true))) end, "label leaks")
  tap.fails(function() learner.blend{ oracle(false) }:fit(iris) end, "left-out predictions")
end)

tap.test("a member of centres does not give a blend's neighbours", function()
  tap.equal(learner.blend{ "centroid", learner.knn{ k = 45 } }:fit(iris).report.chosen, 2)
  local centres = learner.blend{ "centroid" }:fit(iris)
  tap.fails(function() centres:neighbors(iris, 1) end, "keeps training rows")
end)

tap.test("a user's measure of predictions gets the same blend as the bundled one", function()
  local asks_model = toise.define.measure{ name = "asks_model", score = function(model, data)
    tap.equal(select(2, data.x:shape()), 4) -- The columns are the real ones.
    return share_right(model:predict(data), data)
  end }
  local flagged = toise.define.measure{ name = "flagged", of_predictions = true,
    score = function(given, data) return share_right(given.predicted, data) end }
  local expected = learner.auto():fit(iris).report
  for _, measure in ipairs{ asks_model(), flagged() } do
    local report = learner.auto{ measure = measure }:fit(iris).report
    tap.equal(report.learner, expected.learner)
    tap.near(report.scores, expected.scores, 1e-12)
  end
end)

tap.test("a measure may ask for any of the rows, in any order, and keep its model", function()
  local kept
  local keeps = toise.define.measure{ name = "keeps", score = function(model)
    kept = model
    return 1
  end }
  local left_out = learner.blend{ "knn", measure = keeps(), left_out = true }:fit(iris)
    .report.left_out
  collectgarbage()
  local rows = left_out:totable()
  tap.near(kept:probabilities(iris:rows{ 50, 2, 31 }),
    toise.matrix{ rows[50], rows[2], rows[31] }, 1e-9)
  local new = toise.data(iris.x + 1, iris:labels())
  tap.fails(function() kept:predict(new) end, "none for new rows")
  tap.fails(function() kept:transform(new) end, "no distances")
  tap.fails(function() kept:with_rows(new) end, "cannot take more rows")
  tap.fails(function() kept:importances() end, "how its columns vary")
end)

tap.test("a measure of neighbours is refused by blend, and makes auto select", function()
  local nearest = toise.define.measure{ name = "nearest", score = function(model, data)
    return 1 / (1 + select(2, model:neighbors(data, 1)):sum())
  end }
  tap.fails(function() learner.blend{ learners = { "knn" }, measure = nearest() }:fit(iris) end,
    "use tune")
  tap.ok(not learner.auto{ measure = nearest() }:fit(iris).report.learner:find("blend"))
end)

tap.test("an explicit accuracy means accuracy", function()
  local data = outcomes.targets(40, 3, 1, outcomes.wave)
  for _, part in ipairs{ learner.auto{ measure = "accuracy" },
    learner.tune{ "knn", measure = "accuracy" }, learner.blend{ "knn", measure = "accuracy" } } do
    tap.fails(function() part:fit(data) end, "no labels to score by accuracy")
  end
end)

tap.test("also adds members on every route, and one that fails is a warning", function()
  for _, options in ipairs{ {}, { measure = "map" }, { linear = true } } do
    options.also = { broken(), petals() }
    local model, said = fit(learner.auto(options), iris)
    tap.ok(said:find("auto passed over broken: [^\n]*out of order"))
    tap.ok(model.report.scores[last_candidate(model.report, "^[%a{ ]*petals")] > 0.8)
    tap.ok(toise.model_from_bytes(model:bytes()):score(iris) > 0.8)
  end
end)

tap.test("for a linear map, also passes over what could not be exported", function()
  local _, said = fit(learner.auto{ dims = 2, also = { "knn", "scale", learner.kpca{ dims = 2 } } },
    iris)
  tap.ok(said:find("passed over knn: it predicts"))
  tap.ok(said:find("passed over scale: it gives 4 columns"))
  tap.ok(said:find("passed over kpca"))
end)

tap.done()
