-- Contributions are the Shapley values of a file's columns, followed by the baseline.
local outcomes = require "support.outcomes"
local tap = require "support.tap"
local toise = require "toise"
local learner, table_of = toise.learner, outcomes.table_of

local function sum(numbers)
  local total = 0
  for _, number in ipairs(numbers) do
    total = total + number
  end
  return total
end

tap.test("a category, a date or a text is one column, and a row's batch changes nothing", function()
  local colors, words = { "red", "green", "blue" }, { "very good", "quite bad", "hard to say" }
  for _, outcome in ipairs{ "class", "target" } do
    local data = table_of("size,color,day,note," .. outcome, 150, 1, function(index)
      local size, color = math.random(), math.random(3)
      local y = size + 2 * color
      return index % 10 == 0 and "" or size, colors[color],
        ("2020-%02d-%02d"):format(math.random(12), math.random(28)),
        ("it was %s for visitor %d"):format(words[math.random(3)], math.random(999)),
        outcome == "class" and (y > 4.5 and "high" or "low") or y
    end)
    local model = toise.model_from_bytes(learner.auto{ effort = 0.1 }:fit(data):bytes())
    local rows = data:rows{ 9, 10, 11 }
    local found, names = model:contributions(rows)
    tap.equal(names, { "size", "color", "day", "note" })
    for index, values in ipairs(found:totable()) do
      local row = rows:rows{ index }
      local answer = outcome == "class" and model:probabilities(row):max() or model:predict(row)[1]
      tap.near(sum(values), answer, 1e-12)
      tap.equal(model:contributions(row):tolist(), values)
    end
  end
end)

tap.test("a model that cannot give contributions says what it lacks", function()
  local iris = toise.dataset("iris")
  local old = toise.load_model("tests/data/models/blend_2.npz")
  tap.fails(function() old:contributions(toise.zeros(1, old.inputs)) end,
    "background", "fit it again")
  local distance, classifier = learner.rgml():fit(iris), learner.knn():fit(iris)
  tap.fails(function() distance:contributions(iris) end, "does not predict")
  tap.fails(function() classifier:contributions{ { 1, 2 } } end, "4 columns, but these have 2")
end)

tap.done()
