local margins = require "support.margins"
local models = require "support.models"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local under_each_instruction_set = require "support.instruction_sets"
local learner = toise.learner

local function normalized(row)
  local sum = 0
  for _, value in ipairs(row) do
    sum = sum + value
  end
  for c, value in ipairs(row) do
    row[c] = value / sum
  end
  return row
end

-- Bags of words: a class has four topics, and a word's noise grows with its frequency.
local function topics(bins)
  local weights = {}
  for i = 1, 12 * bins do
    weights[i] = 1.5 * normal()
  end
  return function(class)
    local first, row = (4 * class - math.random(4)) * bins, {}
    for c = 1, bins do
      row[c] = math.exp(weights[first + c] + normal())
    end
    return normalized(row)
  end
end

local function chi2(a, b)
  local sum = 0
  for c = 1, #a do
    sum = sum + (a[c] - b[c]) ^ 2 / (a[c] + b[c]) / 2
  end
  return sum
end

local function components_of(model)
  return model:tree().stages[1].state.components
end

local function fit_for(steps, rows)
  return learner.chi2_lmnn{ optimizer = toise.optimizer.lbfgs{ max_iterations = steps } }:fit(rows)
end

math.randomseed(1)
local draw = topics(5)
local data = margins.sample(36, 3, draw)
local labels = data:labels()

tap.test("it beats lmnn on histograms", function()
  local own, linear, wins = margins.against_lmnn(learner.chi2_lmnn(), 180, 3, function()
    return topics(16)
  end)
  tap.ok(own > linear + 0.02 and wins >= 4, ("%.3f against %.3f"):format(own, linear))
end)

tap.test("its cost and gradient are those of the formula", function()
  local start = fit_for(0, data)
  local z = start:transform(data.x)
  local targets = margins.targets(z:sqrt():totable(), labels, 3)
  local margin = 0
  for i, mates in ipairs(targets) do
    for _, j in ipairs(mates) do
      margin = margin + chi2(z:row(i):totable()[1], z:row(j):totable()[1]) / (3 * #labels)
    end
  end
  local function cost(roots)
    local mix = (toise.matrix(roots) ^ 2):totable()
    for _, row in ipairs(mix) do
      normalized(row)
    end
    local mixed = (data.x * toise.matrix(mix)):totable()
    return margins.loss(labels, targets, margin, function(i, j)
      return chi2(mixed[i], mixed[j])
    end) / (#labels * margin)
  end
  local slope = margins.slope(cost, components_of(start):sqrt():totable())
  under_each_instruction_set(function()
    local model = fit_for(6, data)
    tap.near(model.report.history[1].gradient, slope, 1e-5)
    tap.near(model.report.history[7].cost, cost(components_of(model):sqrt():totable()), 1e-10)
  end)
end)

tap.test("histograms stay histograms, with fewer bins if dims says so", function()
  local model = learner.chi2_lmnn{ dims = 3 }:fit(data)
  local z = model:transform(data.x)
  tap.equal({ z:shape() }, { 36, 3 })
  tap.near(z:sum(2), toise.ones(36, 1), 1e-12)
  tap.ok(z:min() >= 0)
  tap.equal(model.report.warnings, {})
  tap.fails(function() learner.chi2_lmnn{ dims = 6 }:fit(data) end, "5 bins", "dims")
end)

tap.test("distances and neighbours are chi-squared, and neighbours vote", function()
  local model = models.reloaded(learner.chi2_lmnn():fit(data))
  local queries = margins.sample(150, 3, draw)
  local known, asked = model:transform(data.x):totable(), model:transform(queries.x):totable()
  margins.check_neighbors(model, data, queries, function(i, j)
    return chi2(asked[i], known[j])
  end)
  local rows = data.x:totable()
  tap.near(model:distance(rows[1], rows[2]), math.sqrt(chi2(known[1], known[2])), 1e-12)
end)

tap.test("counts are divided by their sum, and a row of zeros is uniform", function()
  local model = fit_for(5, toise.data((data.x * 50):map(math.floor), labels))
  tap.equal(model.report.warnings, {})
  local z = model:transform(toise.matrix{
    { 1, 2, 3, 0, 4 }, { 0.1, 0.2, 0.3, 0, 0.4 }, { 0, 0, 0, 0, 0 }, { 7, 7, 7, 7, 7 },
  })
  tap.near(z:row(1), z:row(2), 1e-12)
  tap.near(z:row(3), z:row(4), 1e-12)
  tap.fails(function() model:predict(toise.matrix{ { 1, -2, 3, 0, 4 } }) end, "-2", "measurements")
end)

tap.test("rounded shares are histograms, and measurements far from 0 are not", function()
  local percents = (data.x * 100):map(function(v) return math.floor(10 * v + 0.5) / 10 end)
  tap.equal(fit_for(0, toise.data(percents, labels)).outputs, 5)
  local iris = toise.dataset("iris")
  tap.equal(fit_for(0, toise.data(iris.x + 1e8, iris:labels())).outputs, 8)
end)

tap.test("other rows get two bins a column, with a warning unless that was asked for", function()
  local train, test = toise.dataset("iris"):split{ train = 0.5, seed = 1 }
  local model = learner.chi2_lmnn():fit(train)
  tap.contains(model.report.warnings[1], "no histograms", "sums differ", "input")
  tap.equal(model.outputs, 8)
  tap.ok(models.reloaded(model):score(test) > 0.9)
  tap.equal(learner.chi2_lmnn{ input = "measurements" }:fit(train).report.warnings, {})
  tap.equal(learner.chi2_lmnn{ input = "histograms" }:fit(train).outputs, 4)

  local signed = toise.data(train.x - 3, train:labels())
  tap.contains(learner.chi2_lmnn():fit(signed).report.warnings[1], "negative")
  tap.fails(function() learner.chi2_lmnn{ input = "histograms" }:fit(signed) end, "cannot hold")
  tap.near(model:transform(toise.matrix{ { -1e9, 1e9, 0, 99 } }):sum(), 1, 1e-12)
end)

tap.done()
