-- Learners whose transform, predict or distance is written in Lua.
local command = require "support.command"
local experiments = require "support.experiments"
local tap = require "support.tap"
local toise = require "toise"
local define, learner = toise.define, toise.learner

local train, test = toise.dataset("iris"):split{ train = 0.5 }

local function reloaded(model)
  return toise.model_from_bytes(model:bytes())
end

local squares = define.learner{
  name = "squares", options = { power = 2 },
  fit = function(data)
    return { state = { center = data.x:mean(1) }, holds_rows = false, report = { rows = #data } }
  end,
  transform = function(state, x, options) return (x - state.center) ^ options.power end,
}

local NEAREST_MEAN = [[
  return require("toise").define.learner{
    name = "nearest_mean", needs_labels = true,
    fit = function(data)
      local members = data:indicators()
      return { state = members:t() * data.x / members:sum(1):t() }
    end,
    predict = function(means, x) return x:distance2(means):argmin(2) end,
  }]]
local nearest_mean = assert(load(NEAREST_MEAN))()

local manhattan = define.learner{
  name = "manhattan",
  fit = function() return {} end,
  distance = function(_, a, b) return (a - b):abs():sum(2) end,
}

tap.test("transform gets the state and the options, after the fit and after a load", function()
  local model = squares{ power = 3 }:fit(train)
  local expected = (test.x - train.x:mean(1)) ^ 3
  tap.near(model:transform(test.x), expected, 1e-14)
  tap.near(reloaded(model):transform(test.x), expected, 1e-14)
  tap.equal({ model.report.rows, model.holds_rows }, { #train, false })
end)

tap.test("a default of any type is among the options, and is saved with the model", function()
  tap.file("defaults.lua", [[
    local toise = require "toise"
    local n = tonumber(arg[1])
    local part = toise.define.learner{
      name = "defaults",
      options = { list = { n }, matrix = toise.matrix{ n }, loss = toise.loss.student{ dof = n } },
      fit = function() return {} end,
      transform = function(_, x, o) return x * o.list[1] * o.matrix[1] * o.loss.options.dof end,
    }
    if n == 2 then
      toise.learner.pipeline{ "defaults" }:fit(toise.eye(2)):save("defaults.npz")
    end
    print(part().options.list[1], toise.load_model("defaults.npz"):transform(toise.eye(2)):sum())]])
  tap.equal(command.succeeds("toise run defaults.lua 2"), "2\t16.0\n")
  tap.equal(command.succeeds("toise run defaults.lua 3"), "3\t16.0\n")
end)

tap.test("a state keeps every type, and no call changes it", function()
  local seen
  local model = define.learner{
    name = "keeper", options = { inner = learner.pca() },
    fit = function(data)
      return { state = { count = 3, far = math.huge, text = "é", off = false, empty = {},
        layers = { { w = toise.eye(2) }, { rows = data.x } },
        loss = toise.loss.student{ dof = 7 } } }
    end,
    transform = function(state, x, options)
      state.count = state.count + 1
      state.layers[1].w:set(1, 1, state.layers[1].w:get(1, 1) + 1)
      seen = { state.count, state.far, state.text, state.off, state.empty,
        state.layers[1].w:tolist(), state.loss.options.dof, tostring(options.inner) }
      return x
    end,
  }{ inner = learner.scale() }:fit(train)
  for _, each in ipairs{ model, model, reloaded(model) } do
    each:transform(test.x)
    tap.equal(seen, { 4, math.huge, "é", false, {}, { 2, 0, 0, 1 }, 7, tostring(learner.scale()) })
    tap.ok(each.holds_rows)
  end
end)

tap.test("a state counts as training rows, whatever its shape, unless fit denies it", function()
  local function keeping(holds_rows, state_of)
    return define.learner{
      name = "landmarks",
      fit = function(data) return { state = state_of(data), holds_rows = holds_rows } end,
      predict = function(_, x) return toise.ones(#x, 3) / 3 end,
    }()
  end
  local function some_rows(data) return data.x:rows(1, 5):t() end
  local function rowless(part)
    return learner.auto{ also = { part }, keep_rows = false, effort = 0.1 }:fit(train)
  end
  tap.ok(reloaded(keeping(nil, some_rows):fit(train)).holds_rows)
  tap.ok(not keeping(nil, function() end):fit(train).holds_rows)
  tap.ok(not rowless(keeping(false, function() return 3 end)).holds_rows)
  tap.fails(function() keeping("no", some_rows):fit(train) end, "holds_rows as true or false")
  tap.fails(function() rowless(keeping(nil, some_rows)) end, "holds training rows")
end)

tap.test("a map for search may hold rows, if auto may keep them", function()
  local same = define.learner{ name = "same", fit = function() return { state = 1 } end,
    transform = function(_, x) return x end }
  local documents, qrels = toise.randn(60, 4, 1), {}
  for i = 1, #documents do
    qrels[i] = { i, i }
  end
  for _, keep_rows in ipairs{ true, false } do
    local model = learner.auto{ also = { same() }, effort = 0.1, keep_rows = keep_rows }
      :fit(documents, { queries = documents + toise.randn(60, 4, 2) / 3, qrels = qrels })
    tap.equal(table.concat(model.report.warnings):find("passed over same") == nil, keep_rows)
  end
end)

tap.test("a blend takes its neighbours from a member that has some", function()
  local model = learner.blend{ nearest_mean(), learner.knn{ k = 50 } }:fit(train)
  tap.equal(model:neighbors(train.x:row(7), 1)[1], 7)
end)

local function predictor(predict, fitted)
  return define.learner{
    name = "odd", fit = function() return fitted or {} end,
    predict = function(_, x) return predict(x) end,
  }()
end

tap.test("predict gives positions, names, probabilities or numbers", function()
  local expected = learner.centroid():fit(train):predict(test)
  tap.equal(reloaded(nearest_mean():fit(train)):predict(test), expected)
  tap.equal(predictor(function() return expected end):fit(train):predict(test), expected)

  local shares = toise.matrix{ { 0.2, 0.7, 0.1 }, { 0.5, 0.25, 0.25 } }
  local model = predictor(function() return shares end):fit(train)
  tap.near(model:probabilities(test.x:rows(1, 2)), shares, 1e-11)
  tap.equal(model:predict(test.x:rows(1, 2)), { train.classes[2], train.classes[1] })

  local numbers = toise.data(train.x, nil, nil, { targets = train.x:sum(2):tolist() })
  for _, sum in ipairs{
    function(x) return x:sum(2) end, function(x) return x:sum(2):tolist() end,
  } do
    tap.near(reloaded(predictor(sum):fit(numbers)):predict(test.x), test.x:sum(2):tolist(), 1e-14)
  end

  local clusters = predictor(function() return { 2, "low" } end, { classes = { "low", "high" } })
  tap.equal(reloaded(clusters:fit(train.x)):predict(test.x:rows(1, 2)), { "high", "low" })
end)

-- It fits a learner on the rows in reverse, so that its model has the classes in reverse.
local function reversed(inner, leaves_out)
  return define.learner{
    name = "reversed", needs_labels = true, leaves_out = leaves_out,
    fit = function(data)
      local rows, labels = toise.range(#data, 1, -1):tolist(), data:labels()
      local turned = {}
      for i, row in ipairs(rows) do
        turned[i] = labels[row]
      end
      return inner:fit(toise.data(data.x:rows(rows), turned)), nil, nil, data:indicators()
    end,
  }()
end

tap.test("a blend matches its members' classes by name", function()
  local backwards = define.learner{
    name = "backwards", needs_labels = true,
    fit = function(data)
      local members, names = data:indicators(), data.classes
      local means = members:t() * data.x / members:sum(1):t()
      return { state = means:rows{ 3, 2, 1 }, classes = { names[3], names[2], names[1] } }
    end,
    predict = function(means, x) return x:distance2(means):argmin(2) end,
  }()
  for own, plain in pairs{
    [backwards] = nearest_mean(), [reversed(learner.centroid())] = learner.centroid(),
  } do
    local model, expected = learner.blend{ own }:fit(train), learner.blend{ plain }:fit(train)
    tap.near(reloaded(model):probabilities(test), expected:probabilities(test), 1e-6)
    tap.equal(model.report.scores, expected.report.scores)
    tap.near(toise.audit(train, { learner = own }).score,
      toise.audit(train, { learner = plain }).score, 1e-6)
  end
  local searching = learner.blend{ reversed(learner.knn()) }:fit(train)
  local same = learner.blend{ "knn" }:fit(train)
  local by_map = { measure = "map" } -- The order of the rows decides ties.
  tap.near(searching:score(test, by_map), same:score(test, by_map), 1e-3)
end)

tap.test("a blend refuses classes that it cannot match", function()
  local clusters = predictor(function(x) return x:columns(1, 3):argmax(2) end,
    { classes = { "a", "b", "c" } })
  tap.fails(function() learner.blend{ clusters }:fit(train) end, "not one of the data's")
  tap.fails(function() learner.blend{ reversed(learner.knn(), true) }:fit(train) end,
    "data.classes, in that order")
end)

tap.test("any other answer of predict is refused", function()
  local function refused(answer, ...)
    local model = predictor(function() return answer end):fit(train)
    tap.fails(function() model:predict(test.x:rows(1, 2)) end, "learner.odd", ...)
  end
  refused(nil, "a list of classes or a matrix of probabilities, not nil")
  refused({ 1 }, "1 classes for 2 rows")
  refused({ 1, 0 }, "returned 0 for row 2", "from 1 to 3")
  refused({ 1.5, 1 }, "returned 1.5 for row 1")
  refused({ "rose", 1 }, "returned rose")
  refused({ 1, true }, "a boolean")
  refused(toise.ones(2, 1), "a column for each class", "2 x 1, where 2 x 3")
  refused(toise.ones(2, 3), "sum of 1", "argmax")
  refused({ { 1, 0, 0 }, { 2, -1, 0 } }, "row 2")
  refused(toise.zeros(2, 3) / 0, "sum of 1")
end)

tap.test("what fit, transform and distance return is checked", function()
  local function refused(slots, ...)
    slots.name, slots.fit = "odd", slots.fit or function() return {} end
    tap.fails(function() define.learner(slots)():fit(train):distance(test.x, test.x) end,
      "odd", ...)
  end
  local function returning(value) return function() return value end end
  local function same(_, x) return x end
  local cycle = {}
  cycle.again = cycle
  refused({ fit = returning{ state = 1 } }, "define transform, predict or distance")
  refused({ fit = returning(toise.eye(4)), transform = same }, "{ state = ... }, not a matrix")
  refused({ fit = returning{ center = 1 }, transform = same }, "the key center")
  refused({ fit = returning{ state = { f = print } }, transform = same }, "f cannot be a function")
  refused({ fit = returning{ state = cycle }, transform = same }, "hold itself")
  refused({ fit = returning{ classes = { "a", "a" } }, predict = same }, "different strings")
  refused({ transform = returning(nil) }, "a matrix, not nil")
  refused({ transform = function(_, x) return x:t() end }, "a row for each row of x")
  refused({ transform = function(_, x) return x * x:t() end }, "wrong shape")
  refused({ transform = function(_, x) return x / 0 end }, "not finite")
  refused({ transform = function() error("my own mistake") end }, "my own mistake")
  refused({ distance = function(_, a, b) return a:distance2(b) end }, "the same row of b")
  refused({ distance = function(_, a) return -a:sum(2) end }, "not negative")
end)

tap.test("knn and index search by the distance of the stage before", function()
  for seed = 1, 3 do
    -- So wide that the rows are measured in several pieces.
    local x, queries = toise.randn(40, 600, seed), toise.randn(6, 600, 10 + seed)
    local labels = {}
    for i = 1, #x do
      labels[i] = "row " .. i
    end
    local voter = manhattan():fit(toise.data(x, labels),
      { classifier = learner.knn{ k = 1 } })
    for _, model in ipairs{
      voter, reloaded(voter), reloaded(learner.pipeline{ manhattan(), "index" }:fit(x)),
      manhattan():fit(x):with_rows(x:rows(1, 30)):with_rows(x:rows(31, 40)),
      voter:without_classifier():with_rows(x),
    } do
      local rows, distances = model:neighbors(queries, 2)
      for i = 1, #queries do
        local apart = (x - queries:row(i)):abs():sum(2)
        local order = apart:argsort()
        tap.equal(rows:totable()[i], { order[1], order[2] })
        tap.near(distances:get(i, 2), apart[order[2]], 1e-10)
        tap.near(model:distance(queries:row(i), x:row(order[2])), apart[order[2]], 1e-10)
        tap.equal(voter:predict(queries:row(i)), { labels[order[1]] })
      end
    end
  end
end)

tap.test("a stage that would ignore the distance is refused", function()
  for _, name in ipairs{ "centroid", "pca", "forest" } do
    tap.fails(function() learner.pipeline{ manhattan(), name }:fit(train) end,
      name .. " cannot follow manhattan", "knn or index")
  end
  local both = define.learner{
    name = "both", fit = function() return {} end,
    transform = function(_, x) return x:columns(1, 2) end,
    distance = function(_, a, b) return (a - b):abs():sum(2) end,
  }()
  tap.near(both:fit(train):distance({ 0, 0, 0, 0 }, { 1, 2, 3, 4 }), 10, 0)
  tap.fails(function() both:fit(train, { classifier = "knn" }) end, "knn cannot follow both")
end)

tap.test("tune, a blend and auto judge a distance, and not the rows as they came", function()
  local function column(name, j)
    return define.learner{
      name = name, fit = function() return {} end,
      distance = function(_, a, b) return (a - b):column(j):abs() end,
    }()
  end
  local signal = train.x:column(4)
  local noisy = toise.data(signal:beside(100 * toise.randn(#train, 3, 1)), train:labels())
  local bad, good = column("second", 2), column("first", 1)
  tap.equal(learner.tune{ bad, good }:fit(noisy).report.chosen, 2)
  local blend = learner.blend{ bad, good }:fit(noisy)
  tap.ok(blend.report.scores[1] < 0.5 and blend.report.scores[2] > 0.9) -- Chance is a third.
  tap.near(reloaded(blend):distance({ 0, 0, 0, 0 }, { 1, 2, 3, 4 }), 1, 0)
  tap.fails(function() blend:with_rows(noisy) end, "cannot take more rows")
  local chosen = learner.auto{ effort = 0.1, also = { good, squares(), nearest_mean() } }:fit(train)
  tap.equal(reloaded(chosen):predict(test), chosen:predict(test))
end)

tap.test("a score on unseen classes searches by the distance too", function()
  local x, labels = 100 * toise.randn(60, 2, 1), {}
  for i = 1, #x do
    labels[i] = i % 6
    x:set(i, 1, i % 6 + i / 1000)
  end
  local first = define.learner{
    name = "first", fit = function() return {} end,
    distance = function(_, a, b) return (a - b):column(1):abs() end,
  }
  local results = toise.experiment{
    datasets = { { name = "made", data = toise.data(x, labels) } }, learners = { first() },
    unseen = true, repeats = 2,
  }
  tap.near(results:summary()[1].error, 0, 1e-12)
end)

tap.test("each kind of stage keeps the laws of a learner", function()
  for _, part in ipairs{ squares(), nearest_mean(), manhattan(),
    learner.pipeline{ manhattan(), "knn" } } do
    tap.equal({ toise.check(part) }, { true })
  end
  local leaky = define.learner{
    name = "leaky", fit = function() return {} end,
    transform = function(_, x) return x - x:mean(1) end,
  }
  tap.contains(select(2, toise.check(leaky())), "depends on the other rows")
end)

tap.test("a network that is trained in Lua becomes a model", function()
  local function logits(w, x) return (x * w[1] + w[2]):tanh() * w[3] end
  local network = define.learner{
    name = "small_network", needs_labels = true,
    fit = function(data)
      local weights = toise.minimize{
        manifold = { "euclidean", "euclidean", "euclidean" },
        start = { toise.randn(2, 8), toise.randn(1, 8), toise.randn(8, 2) },
        optimizer = toise.optimizer.lbfgs{ max_iterations = 50 },
        value = function(...)
          local z = logits({ ... }, data.x)
          return (z:logsumexp(2):sum() - z:times(data:indicators()):sum()) / #data
        end,
      }
      return { state = weights }
    end,
    predict = function(weights, x)
      local z = logits(weights, x)
      return (z - z:logsumexp(2)):exp()
    end,
  }
  local function checkers(seed) -- No linear model is right for much more than half of these.
    local x, labels = toise.randn(300, 2, seed), {}
    for i = 1, #x do
      labels[i] = x:get(i, 1) * x:get(i, 2) > 0 and "even" or "odd"
    end
    return toise.data(x, labels)
  end
  local model = learner.pipeline{ "scale", network() }:fit(checkers(1))
  tap.ok(reloaded(model):score(checkers(2)) > 0.9)
end)

tap.test("a journal notices an edit of predict", function()
  local function run(source)
    return toise.experiment{
      datasets = { "iris" }, learners = { assert(load(source))()(), manhattan() }, repeats = 2,
      journal = tap.file("journal"),
    }
  end
  for _, row in ipairs(run(NEAREST_MEAN):summary()) do
    tap.ok(row.error < 0.2 and row.failed == 0)
  end
  run(NEAREST_MEAN)
  tap.fails(function() run((NEAREST_MEAN:gsub("argmin", "argmax"))) end, "has changed")
end)

local function gauss(width)
  return learner.rml{ kernel = define.kernel{
    name = "gauss", tile = function(a, b) return (-a:distance2(b) / width):exp() end,
  }() }
end

local function constant(class)
  return predictor(function(x) return (x:sum(2) * 0 + class):tolist() end)
end

tap.test("a later part of the same name never takes the place of a model's own", function()
  for _, make in ipairs{ gauss, constant } do
    local first = make(1)
    local model, blend = first:fit(train, { classifier = "knn" }), learner.blend{ first }:fit(train)
    local saved, expected = model:bytes(), blend:predict(test)
    local last = make(2)
    for _, reopen in ipairs{
      function() toise.model_from_bytes(saved) end,
      function() reloaded(model) end,
      function() reloaded(blend) end,
      function() learner.blend{ first }:fit(train) end,
    } do
      tap.fails(reopen, "is defined more than once")
    end
    tap.equal(blend:predict(test), expected)
    blend = learner.blend{ last }:fit(train)
    tap.near(reloaded(blend):probabilities(test), blend:probabilities(test), 0)
  end
end)

local PATH = "export TOISE_PLUGIN_PATH=$PWD/parts; "
command.succeeds("mkdir -p parts/learner")
tap.file("parts/learner/nearest_mean.lua", NEAREST_MEAN)

tap.test("the commands find its file, and say what a model needs without it", function()
  command.succeeds(PATH .. "toise check learner.nearest_mean")
  for _, name in ipairs{ "nearest_mean", "blend{ nearest_mean{} }" } do
    command.succeeds(PATH .. ("toise fit iris --learner '%s' -o mean.npz"):format(name))
    tap.contains(command.succeeds(PATH .. "toise predict mean.npz iris"), "setosa", "virginica")
    command.succeeds(PATH .. "toise info mean.npz")
    command.fails("toise predict mean.npz iris", 1, "learner.nearest_mean, which is written in Lua",
      "learner/nearest_mean.lua", "TOISE_PLUGIN_PATH", "toise.define.learner")
  end
end)

tap.test("threads and ranks give the table of one thread", function()
  tap.file("script.lua", [[
    local toise = require "toise"
    toise.configure{ threads = tonumber(arg[1]) }
    local results = toise.experiment{
      datasets = { "iris" }, learners = { "nearest_mean", "centroid" }, repeats = 4,
    }
    local rows = results:summary()
    assert(rows[1].error == rows[2].error)
    print(("%.17g"):format(rows[1].error))]])
  local expected = command.succeeds(PATH .. "toise run script.lua 1")
  tap.equal(command.succeeds(PATH .. "toise run script.lua 2"), expected)
  tap.equal(command.succeeds(PATH .. experiments.mpirun(2) .. " run script.lua 1"), expected)
end)

tap.done()
