-- From the options of toise.experiment to its design, with the data sets and parts that it names.
local core = require "toise.core"
local design = require "toise.experiment.design"
local options = require "toise.options"
local text = require "toise.text"

local expect, fail, show = options.expect, options.fail, options.show

-- Whether judgements, pairs or triplets take the place of labels.
local function is_paired(data)
  if #data.classes > 0 or data.has_targets then
    return false
  end
  local similar, _, triplets = data:relations()
  return #similar + #triplets > 0
end

local function labelled(data, name, key)
  expect(core.type(data) == "data", ("%s of %s"):format(key, show(name)), "a data set", data)
  if #data.classes == 0 and not data.has_targets and not is_paired(data) then
    fail("%s of %s has no labels or targets, so no learner can be scored on it", key,
      show(name))
  end
  return data
end

local function read_dataset(entry)
  if type(entry) == "string" then
    entry = { name = entry }
  end
  expect(type(entry) == "table" and entry[1] == nil, "each of datasets",
    "a name, { name =, data = } or { name =, train =, test = }", entry)
  options.known(entry, "a data set", "name data train test queries qrels")
  local name = options.text(entry.name, "a data set's name")
  if entry.data ~= nil and (entry.train ~= nil or entry.test ~= nil) then
    fail("%s takes either data, or train and test", show(name))
  elseif entry.queries ~= nil or entry.qrels ~= nil then
    expect(core.type(entry.data) == "data", "data of " .. show(name), "the documents", entry.data)
    local judged = { queries = entry.queries, qrels = entry.qrels }
    return { name = name, data = assert(core.retrieval(entry.data, judged)) }
  elseif entry.data ~= nil then
    return { name = name, data = labelled(entry.data, name, "data") }
  elseif entry.train == nil and entry.test == nil then
    local data, test = core.dataset(name)
    return { name = name, data = labelled(data, name, "data"), test = test }
  end
  local data, test = labelled(entry.train, name, "train"), labelled(entry.test, name, "test")
  return { name = name, data = data, test = test }
end

local function read_learner(entry)
  if type(entry) == "string" or core.type(entry) == "part" then
    local part = core.part("learner", entry)
    return { name = part.name, make = part }
  end
  expect(options.is_list(entry) and #entry == 2, "each of learners",
    'a pair of a name and a learner, as in { "tyler", learner.rgml() }', entry)
  return { name = options.text(entry[1], "a learner's name"), make = entry[2] }
end

local function read_named(list, option, read)
  local items, names, seen = {}, {}, {}
  for i, entry in ipairs(options.list(list, option)) do
    items[i] = read(entry)
    names[i] = items[i].name
    if seen[names[i]] then
      fail("two of the %s are named %s: give each its own name", option, show(names[i]))
    end
    seen[names[i]] = true
  end
  return items, names, seen
end

local function as_learner(value, name)
  expect(type(value) == "string" or core.type(value) == "part", name, "a learner", value)
  return core.part("learner", value)
end

local function make_learner(learner, set)
  if type(learner.make) ~= "function" then
    return as_learner(learner.make, show(learner.name))
  end
  return as_learner(learner.make(set.data, set.name),
    ("what the function %s returns for %s"):format(show(learner.name), show(set.name)))
end

local function read_noise(given)
  local rates, seen = {}, {}
  for i, rate in ipairs(math.type(given) and { given } or options.list(given, "noise")) do
    expect(math.type(rate) and rate >= 0 and rate <= 1, "noise", "a share from 0 to 1", rate)
    if seen[rate] then
      fail("noise has %s twice", text.exact(rate))
    end
    rates[i], seen[rate] = math.tointeger(rate) or rate, true
  end
  return rates
end

local function read_protocol(given)
  local plan = { version = core.version }
  if given.folds ~= nil and given.train ~= nil then
    fail("give either train, for random splits, or folds")
  elseif given.folds ~= nil then
    plan.folds = options.integer(given.folds, "folds", 2, design.MOST_TRIALS)
  else
    plan.train = given.train or 0.7
    expect(math.type(plan.train) and plan.train > 0 and plan.train < 1, "train",
      "a share above 0 and below 1", plan.train)
  end
  plan.repeats =
    options.integer(given.repeats or plan.folds and 1 or 10, "repeats", 1, design.MOST_TRIALS)
  plan.seed = options.integer(given.seed or 1, "seed", math.mininteger, math.maxinteger)
  expect(not given.unseen or given.unseen == true, "unseen", "true or false", given.unseen)
  plan.unseen = given.unseen or nil
  plan.noise = read_noise(given.noise or 0)
  local noise_to = given.noise_to or "random"
  expect(noise_to == "random" or noise_to == "similar", "noise_to", '"random" or "similar"',
    noise_to)
  plan.noise_to = noise_to == "similar" and noise_to or nil
  return plan
end

-- A bundled measure with its defaults goes by its name, and any other by its expression.
local function measure_text(measure)
  local named = next(measure.options) == nil or not measure.flags.serial
    and tostring(measure) == tostring(core.part("measure", measure.name))
  return named and measure.name or tostring(measure)
end

local function default_measure(data)
  if not is_paired(data) then
    return data.has_targets and "r2" or "accuracy"
  end
  local _, dissimilar = data:relations()
  -- Pairs may name few of a row's matches. The first results are then others, and misses.
  return data.document_count > 0 and "ndcg" or #dissimilar > 0 and "auc"
    or core.part("measure", "ndcg", { k = 1000 })
end

-- Every data set must have what the measure scores: all labels, or all targets.
local function read_measure(given, sets, plan)
  expect(given == nil or type(given) == "string" or core.type(given) == "part", "measure",
    "a measure or its name", given)
  local measure = core.part("measure", given or default_measure(sets[1].data))
  local of_targets = measure.flags.of_targets or false
  for _, set in ipairs(sets) do
    if set.data.has_targets ~= of_targets or (set.test or set.data).has_targets ~= of_targets then
      local held = is_paired(set.data) and "judgements or pairs" or "labels"
      fail("the measure %s needs %s, and %s has %s", measure.name,
        of_targets and "targets" or "labels", show(set.name), of_targets and held or "targets")
    end
  end
  if of_targets and math.max(table.unpack(plan.noise)) > 0 then
    fail("noise makes labels wrong, but %s has targets", show(sets[1].name))
  end
  plan.measure, plan.direction = measure_text(measure), measure.flags.lower_is_better and "lower"
  return measure
end

local function describe(set, plan)
  local _, columns = set.data.x:shape()
  local hash = core.mix(core.hash(set.data), set.test and core.hash(set.test) or 0)
  return {
    name = set.name, rows = #set.data, columns = columns, hash = ("%016x"):format(hash),
    test_rows = set.test and #set.test, learners = {},
    forward = not set.test and not plan.unseen and set.data.runs_forward or nil,
  }
end

---What the names of a design stand for.
---@class toise.Materials
---@field classifier toise.Part
---@field measure toise.Part
---@field sets { data: toise.Data, test: toise.Data?, learners: toise.Part[] }[]

---@param given toise.ExperimentOptions
---@return toise.Design
---@return toise.Materials
local function resolve(given)
  local plan = read_protocol(given)
  local learners, names, known = read_named(given.learners, "learners", read_learner)
  local classifier = as_learner(given.classifier or "knn", "classifier")
  plan.learners, plan.classifier = names, tostring(classifier)
  plan.baseline = given.baseline or nil
  expect(not plan.baseline or known[plan.baseline], "baseline",
    ("the name of a learner (%s)"):format(text.shorten(table.concat(names, ", "), 200)),
    plan.baseline)

  local sets = read_named(given.datasets, "datasets", read_dataset)
  local measure = read_measure(given.measure, sets, plan)
  plan.datasets = {}
  for d, set in ipairs(sets) do
    plan.datasets[d] = describe(set, plan)
  end
  if design.size(plan) > design.MOST_TRIALS then
    fail("this experiment has %.0f trials, and the limit is %d: lower repeats, or make several",
      design.size(plan), design.MOST_TRIALS)
  end
  for d, set in ipairs(sets) do
    set.learners = {}
    for l, learner in ipairs(learners) do
      set.learners[l] = make_learner(learner, set)
      plan.datasets[d].learners[l] = tostring(set.learners[l])
    end
  end
  return plan, { classifier = classifier, measure = measure, sets = sets }
end

return resolve
