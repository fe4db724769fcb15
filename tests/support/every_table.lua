-- A script that prints every digit of the trials of every registered part, on each sort of data.
local awkward = require "support.awkward"
local core = require "toise.core"
local experiments = require "support.experiments"
local outcomes = require "support.outcomes"
local signals = require "support.signals"
local toise = require "toise"
local typed = require "support.typed"

local learner = toise.learner
toise.on_warning(function() end)

local function run(set, learners, options)
  local usual = { datasets = { set }, learners = learners, repeats = 2 }
  print(experiments.digits(toise.experiment(experiments.with(usual, options or {}))))
end

local function those(holds)
  local chosen = {}
  for _, part in ipairs(awkward.learners()) do
    chosen[#chosen + 1] = holds(part) and part or nil
  end
  return chosen
end

local rows, labels = awkward.clouds(72, 3, 2, 1)
local classes = { name = "labels", data = toise.data(rows, labels) }
local numbers = { name = "targets", data = outcomes.targets(60, 3, 1, outcomes.wave) }
local counting = awkward.map(labels, function(_, i) return i end)

for _, learners in ipairs{ awkward.learners(), awkward.users(), awkward.users_in_lua() } do
  run(classes, learners, { measure = "log_loss", noise = { 0.1 }, noise_to = "similar" })
end
run(numbers, those(function(part) return part.flags.takes_targets end))
for _, plugin in ipairs(toise.plugins("measure")) do
  local set = toise.measure[plugin.name]().flags.of_targets and numbers or classes
  run({ name = plugin.name, data = set.data }, { "knn" }, { measure = plugin.name })
end

local weights = awkward.map(counting, function(i) return 1 + i % 3 / 2 end)
run({ name = "weights", data = toise.data(rows, labels, nil, { weights = weights }) },
  those(function(part) return part.abilities.takes_weights end), { measure = "log_loss" })

local quick = learner.auto{ effort = 0.1 }
run({ name = "times", data = toise.data(rows, labels, nil, { times = counting }) },
  { quick, "clamp" }, { measure = "log_loss" })
run({ name = "typed", data = typed.tickets(150, 1) }, { quick, "encode", "forest" },
  { measure = "log_loss" })
run({ name = "matrices", data = signals.data{ count = 30, seed = 1, channels = 3 } },
  { quick, "shrink", "tangent", learner.knn{ manifold = "spd" } }, { measure = "log_loss" })
local six = awkward.map(counting, function(i) return i % 6 end)
run({ name = "unseen", data = toise.data(rows, six) },
  { "contrastive", "triplet", "lfda" }, { measure = "map", unseen = true })

local documents = toise.randn(40, 4, 1)
run({ name = "queries", data = toise.data(documents),
  queries = toise.data(documents + toise.randn(40, 4, 2)),
  qrels = awkward.map(documents:totable(), function(_, i) return { i, i } end) },
  { quick, "adapter" }, { folds = 2, repeats = 1 })

-- A trial has one thread, but a single fit has them all, if its rows are as many as these.
local many = outcomes.targets(1500, 8, 1, outcomes.wave)
local model = quick:fit(many)
print("answers", core.hash{ model:predict(many), model:interval(many), (model:novelty(many)),
  (model:contributions(many:rows{ 1, 2, 3 })), model:importances(), (model:neighbors(many, 3)) })
print("audit", core.hash(toise.audit(toise.data(awkward.clouds(1500, 8, 2, 1))).score))
