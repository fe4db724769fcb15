-- auto on targets that are huge for a few rows, mostly zero, or heavy in the tail.
local awkward = require "support.awkward"
local outcomes = require "support.outcomes"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

local function row_of(list)
  return toise.matrix{ list }
end

local function drawn(count, seed, rule)
  math.randomseed(seed)
  return outcomes.targets(count, 3, seed, rule)
end

tap.test("large targets that a column explains are learned, and the others still are", function()
  local function firms(count, seed)
    return drawn(count, seed, function(row, i)
      return 100 + 10 * row[1] + (i % 100 == 0 and 5000 or 0)
    end)
  end
  local function flagged(data)
    local rows = awkward.map(data.x:totable(), function(row, i)
      return { row[1], row[2], i % 100 == 0 and 1 or 0 }
    end)
    return toise.data(rows, nil, nil, { targets = data:targets() })
  end
  local model, test = learner.auto():fit(flagged(firms(400, 1))), flagged(firms(400, 2))
  tap.ok(model:score(test) > 0.99 and model:score(test, { measure = "mae" }) < 3)
  tap.equal(model.report.warnings, {})
end)

tap.test("a mistyped target that nothing explains spoils no other, and is named", function()
  local model = learner.auto():fit(drawn(200, 1, function(row, i)
    return i == 7 and 999999 or outcomes.wave(row)
  end))
  tap.ok(model:score(drawn(200, 2, outcomes.wave)) > 0.95)
  tap.contains(model.report.warnings[1], "1 of the targets")
end)

-- Most policies claim nothing, and those with a low first column never do.
local function claim(row)
  return math.random() < row[1] / 4 and 1000 * -math.log(math.random()) or 0
end

tap.test("targets of one sign get no prediction of the other, and the total stays", function()
  for _, sign in ipairs{ 1, -1 } do
    local data = drawn(800, 1, function(row) return sign * claim(row) end)
    for _, part in ipairs{ learner.auto(), learner.kernel_ridge(), learner.blend{ "rml" } } do
      local model = toise.model_from_bytes(part:fit(data):bytes())
      tap.ok((sign * row_of(model:predict(3 * toise.randn(500, 3, 9)))):min() >= 0)
      tap.near(row_of(model:predict(data)):sum() / row_of(data:targets()):sum(), 1, 0.05)
    end
  end
end)

tap.test("large claims that no column explains still count in the total", function()
  for seed = 1, 3 do
    local data = drawn(800, seed, function(row, i)
      return i % 150 == 0 and 1e6 * (1 + math.random()) or claim(row)
    end)
    local predicted = learner.auto():fit(data):predict(toise.randn(2000, 3, 9))
    tap.near(row_of(predicted):mean() / row_of(data:targets()):mean(), 1, 0.15)
  end
end)

tap.test("under mae it predicts the median, and under rmse the mean", function()
  -- An exponential variable's median is log 2 times its mean.
  local data = drawn(1200, 1, function(row)
    return math.exp(row[1] / 2) * -math.log(math.random())
  end)
  local queries = toise.randn(500, 3, 9)
  local means = (queries:columns{ 1 } / 2):exp():sum()
  for measure, share in pairs{ mae = math.log(2), rmse = 1 } do
    local model = toise.model_from_bytes(learner.auto{ measure = measure }:fit(data):bytes())
    tap.near(row_of(model:predict(queries)):sum() / means, share, 0.08)
  end
end)

tap.test("a blend aims at a measure written in Lua", function()
  local pinball = toise.define.measure{
    name = "upper_decile", of_targets = true, lower_is_better = true,
    score = function(model, data)
      local misses = row_of(data:targets()) - row_of(model:predict(data))
      return misses:map(function(miss) return math.max(0.9 * miss, -0.1 * miss) end):mean()
    end,
  }
  local function uniform(count, seed)
    return drawn(count, seed, function(row) return row[1] + 4 * math.random() end)
  end
  local test = uniform(2000, 2)
  local model = learner.auto{ measure = pinball() }:fit(uniform(400, 1))
  local below = (row_of(model:predict(test)) - row_of(test:targets()))
    :map(function(gap) return gap > 0 and 1 or 0 end)
  tap.near(below:mean(), 0.9, 0.05)
end)

tap.test("auto keeps no blend that clearly loses to plain 5-NN", function()
  -- Sites so far apart that a kernel cannot see the slope that each has inside it.
  local function sites(count, seed)
    math.randomseed(seed)
    local rows, targets = toise.randn(count, 2, seed):totable(), {}
    for i, row in ipairs(rows) do
      local site = math.random(60)
      targets[i] = site % 2 == 0 and row[1] or -row[1]
      rows[i] = { row[1] + 1e7 * math.sin(site), row[2] + 1e7 * math.cos(site * site) }
    end
    return toise.data(rows, nil, nil, { targets = targets })
  end
  local data, test = sites(1200, 1), sites(500, 2)
  tap.ok(learner.auto():fit(data):score(test) > learner.knn():fit(data):score(test) - 0.03)
end)

tap.done()
