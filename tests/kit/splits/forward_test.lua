local tap = require "support.tap"
local toise = require "toise"

-- Row i holds the number i. `time` and `group` are functions of it.
local function timed(count, time, group)
  local rows, targets, times, groups = {}, {}, {}, group and {}
  for i = 1, count do
    rows[i], targets[i], times[i] = { i }, math.sin(i), time(i)
    if groups then
      groups[i] = "g" .. group(i)
    end
  end
  return toise.data(rows, nil, groups, { targets = targets, times = times })
end

local function same(i)
  return i
end

local function numbers(data)
  local list = {}
  for i, row in ipairs(data.x:totable()) do
    list[i] = row[1]
  end
  return list
end

local function range(first, last)
  local list = {}
  for i = first, last do
    list[#list + 1] = i
  end
  return list
end

local function is_forward(train, test)
  return math.max(table.unpack(train:times())) < math.min(table.unpack(test:times()))
end

local function share_a_group(train, test)
  local seen, shared = {}, false
  for _, group in ipairs(train:groups()) do
    seen[group] = true
  end
  for _, group in ipairs(test:groups()) do
    shared = shared or seen[group] or false
  end
  return shared
end

tap.test("a split trains on the earliest rows, wherever they stand", function()
  local train, test = timed(20, function(i) return -i end):split{ train = 0.75 }
  tap.equal({ numbers(train), numbers(test) }, { range(6, 20), range(1, 5) })
end)

tap.test("folds test the later half block by block, and train on all that came before", function()
  for fold = 1, 5 do
    local train, test = timed(100, same):fold{ folds = 5, fold = fold }
    tap.equal(numbers(train), range(1, 40 + 10 * fold))
    tap.equal(numbers(test), range(41 + 10 * fold, 50 + 10 * fold))
  end
end)

tap.test("with any ties and groups, tests are later, and no row is tested twice", function()
  for seed = 1, 40 do
    math.randomseed(seed)
    local count, moments, groups = math.random(30, 90), math.random(5, 30), math.random(8, 40)
    local data = timed(count, function(i) return i <= 5 and i or math.random(moments) end,
      seed % 2 == 0 and function() return math.random(groups) end or nil)
    local tested = {}
    for fold = 1, 4 do
      local train, test = data:fold{ folds = 4, fold = fold, seed = seed }
      tap.ok(is_forward(train, test))
      for _, row in ipairs(numbers(test)) do
        tap.ok(not tested[row])
        tested[row] = true
      end
    end
  end
end)

tap.test("a cut moves a little to keep a group whole", function()
  local train, test = timed(100, same, function(i) return (i - 1) // 8 end):split{ train = 0.7 }
  tap.equal({ numbers(train), numbers(test) }, { range(1, 72), range(73, 100) })
end)

tap.test("groups that last throughout go to one side, unless there is only one", function()
  local train, test = timed(200, same, function(i) return i % 10 end):split{ train = 0.7 }
  tap.ok(is_forward(train, test) and not share_a_group(train, test))
  tap.equal({ #train, #test }, { 7 * 14, 3 * 6 })
  train, test = timed(200, same, function() return 1 end):split{ train = 0.7 }
  tap.equal({ #train, #test }, { 140, 60 })
end)

tap.test("a later copy of a training row is not tested", function()
  local rows = {}
  for i = 1, 40 do
    rows[i] = { math.sqrt(i == 38 and 2 or i), math.sin(i == 38 and 2 or i) }
  end
  local _, test = toise.data(rows, nil, nil, { times = range(1, 40) }):split{ train = 0.75 }
  tap.equal(test:times(), { 31, 32, 33, 34, 35, 36, 37, 39, 40 })
end)

tap.test("too few times are an error for a fold, and tune uses the folds there are", function()
  local data = timed(40, function(i) return i % 2 end)
  tap.fails(function() data:fold{ folds = 3, fold = 1 } end, "too few different times")
  local scores = toise.learner.tune{ candidates = { "knn" } }:fit(data).report.scores
  local train, test = data:split{ train = 0.5 }
  tap.near(scores[1], toise.learner.knn():fit(train):score(test), 1e-12)
end)

tap.test("times that are all equal change nothing", function()
  local data = timed(30, function() return 7 end)
  tap.equal(numbers((data:split{ seed = 3 })), numbers((toise.data(data.x):split{ seed = 3 })))
end)

tap.test("an experiment runs forward folds once, and its journal resumes", function()
  local data, journal = timed(60, same), tap.file("forward.journal")
  local mean = 0
  for fold = 1, 3 do
    local train, test = data:fold{ folds = 3, fold = fold }
    mean = mean + toise.learner.knn():fit(train):score(test) / 3
  end
  for _ = 1, 2 do
    local row = toise.experiment{ datasets = { { name = "timed", data = data } },
      learners = { "knn" }, folds = 3, repeats = 4, journal = journal }:summary()[1]
    tap.equal(row.trials, 3)
    tap.near(row.error, 1 - mean, 1e-9)
  end
end)

tap.test("an audit ignores times", function()
  local iris = toise.dataset("iris")
  local by = { learner = toise.learner.knn() }
  local dated = toise.data(iris.x, iris:labels(), nil, { times = range(1, 150) })
  tap.equal(toise.audit(dated, by).score, toise.audit(iris, by).score)
end)

tap.done()
