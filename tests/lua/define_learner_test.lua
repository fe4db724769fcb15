-- Learners and measures written in Lua, and manifolds whose points have a shape of their own.
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local define, learner = toise.define, toise.learner

local train, test = toise.dataset("wine"):split{ train = 0.5 }

local whiten = define.learner{
  name = "whiten", options = { power = -0.5 },
  fit = function(data, options)
    local center = data.x:mean(1)
    local covariance = (data.x - center):t() * (data.x - center) / #data
    return covariance:powm(options.power), center, { volume = covariance:logdet() }
  end,
}

tap.test("a learner's map and centre make a linear model, with its report", function()
  local model = whiten():fit(train)
  local z = model:transform(train.x)
  tap.near(z:t() * z / #z, toise.eye(13), 1e-7)
  tap.near(z:mean(1), toise.zeros(1, 13), 1e-9)
  tap.near(model.report.volume, -model:metric():logdet(), 1e-7)
  tap.ok(toise.check(whiten()))
end)

tap.test("its model loads where the learner is not defined", function()
  local tuned = learner.tune{ whiten(), whiten{ power = 0 } }:fit(train, { classifier = "knn" })
  tuned:save(tap.file("model.npz"))
  test:save(tap.file("test.csv"))
  local output, errors = tap.shell([[cd "$TMPDIR" && toise run -e \
    'print(toise.load_model("model.npz"):score(toise.load("test.csv")))']])
  tap.near({ tonumber(output), #errors, tuned.report.chosen }, { tuned:score(test), 0, 1 }, 1e-12)
end)

tap.test("a learner may return a model, take pairs, and draw from the fit's seed", function()
  local wrapped = define.learner{
    name = "wrapped", needs_labels = true,
    fit = function(data) return learner.rgml():fit(data, { classifier = "knn" }) end,
  }()
  tap.equal(wrapped:fit(train):predict(test),
    learner.rgml():fit(train, { classifier = "knn" }):predict(test))
  tap.fails(function() wrapped:fit(train.x) end, "labels")
  local seen
  local random = define.learner{
    name = "random", needs_labels = true, takes_pairs = true,
    fit = function(data)
      seen = { data:relations() }
      return toise.randn(13, 2)
    end,
  }()
  local function map(seed)
    return random:fit(train.x, { seed = seed, similar = { { 1, 2 } } }):components()
  end
  tap.ok(map(1) == map(1) and map(1) ~= map(2))
  tap.equal(seen, { { { 1, 2 } }, {}, {} })
end)

tap.test("what fit returns is checked", function()
  local function refused(results, ...)
    local odd = define.learner{
      name = "odd", fit = function() return table.unpack(results, 1, 3) end,
    }
    tap.fails(function() odd():fit(train) end, "learner.odd", ...)
  end
  refused({}, "L as a matrix, not nil")
  refused({ toise.eye(2, 13) }, "each of the 13 features, not 2 x 13")
  refused({ toise.eye(13) / 0 }, "not finite")
  refused({ toise.eye(13), { 1, 2 } }, "a row of 13 numbers")
  refused({ toise.eye(13), nil, { warnings = 1 } }, "toise.warn")
  tap.fails(function() define.learner{ name = "odd", fit = print, affine = print } end, "affine")
end)

local mistakes = define.measure{
  name = "mistakes", lower_is_better = true, options = { price = 1 },
  score = function(model, data, options)
    local count, labels = 0, data:labels()
    for i, label in ipairs(model:predict(data)) do
      count = count + (label == labels[i] and 0 or options.price)
    end
    return count
  end,
}

tap.test("a measure in Lua scores, tunes, and ranks an experiment in its own direction", function()
  local model = learner.knn():fit(train)
  tap.near(model:score(test, { measure = mistakes{ price = 2 } }),
    2 * #test * (1 - model:score(test)), 1e-12)
  local candidates = { "identity", "rgml", measure = mistakes() }
  tap.equal(learner.tune(candidates):fit(train).report.chosen, 2)
  local function run(measure)
    return toise.experiment{
      datasets = { { name = "wine", train = train, test = test } }, measure = measure,
      learners = { "identity", "rgml" }, baseline = "identity", journal = tap.file("journal"),
    }
  end
  local summary = run(mistakes()):ranked():summary()
  tap.equal(summary[1].learner, "rgml")
  tap.near({ summary[2].error, summary[1].gain },
    { #test * (1 - model:score(test)), summary[2].error - summary[1].error }, 1e-12)
  tap.fails(function() run(mistakes{ price = 2 }) end, "price = 1", "price = 2")
  local odd = define.measure{ name = "odd", score = function() return 0 / 0 end }
  tap.fails(function() model:score(test, { measure = odd() }) end, "odd")
end)

tap.test("a measure in Lua that is given by name keeps its learner on this thread", function()
  local _ <close> = runtime.limit{ threads = 2 }
  local tune = learner.tune{ "identity", "rgml", measure = "mistakes" }
  tap.ok(tune.flags.serial)
  tap.equal(tune:fit(train).report.chosen, 2)
  tap.equal(learner.tune{ "knn", measure = "balanced" }.options.measure, "balanced")
end)

tap.test("empty braces in an expression keep a list's default, as journals of 1.1 need", function()
  local listed = define.learner{ name = "listed", options = { widths = { 4 } },
    fit = function() return toise.eye(13) end }
  local parsed = require("toise.core").parse_learner("listed{}")
  tap.equal({ parsed.options.widths, tostring(parsed) }, { { 4 }, tostring(listed()) })
end)

tap.test("a point may be a thin factor of its matrix", function()
  local shapes = {}
  local thin = define.manifold{
    name = "thin",
    project = function(matrix)
      local values, vectors = matrix:sym():eigh()
      return vectors:times(values:maximum(1e-6):sqrt():t()):columns(#values - 1, #values)
    end,
    matrix = function(y) return y * y:t() end,
    retract = function(y, v) return y + v end,
    gradient = function(y, g) return 2 * g:sym() * y end,
    transport = function(...)
      for i = 1, 3 do
        shapes[("%d x %d"):format(select(i, ...):shape())] = true
      end
      return (select(3, ...))
    end,
  }()
  local target = toise.matrix{ 4, 3, 2, 1 }:diag()
  local nearest = toise.minimize{
    manifold = thin, start = (toise.randn(4, 4, 1) / 4):sym() + toise.eye(4),
    value = function(x) return ((x - target) ^ 2):sum() end,
  }
  tap.near(nearest, toise.matrix{ 4, 3, 0, 0 }:diag(), 1e-3)
  tap.equal(shapes, { ["4 x 2"] = true })
  tap.near(thin:gradient(nearest, toise.eye(4)), 4 * nearest, 1e-7)
end)

tap.test("a point may be a column for a diagonal matrix, and serve RGML", function()
  local logs = define.manifold{
    name = "logs", positive_definite = true, axis_aligned = true,
    project = function(m) return m:times(toise.eye(#m)):sum(2):maximum(1e-9):log() end,
    matrix = function(point) return point:exp():diag() end,
    retract = function(point, v) return point + v end,
    gradient = function(point, g) return g:times(toise.eye(#g)):sum(2):times(point:exp()) end,
    distance2_value = function(a, b) return ((a:diag():log() - b:diag():log()) ^ 2):sum() end,
  }()
  tap.equal({ toise.check(logs) }, { true })
  local expected = learner.rgml{ manifold = "diagonal" }:fit(train):metric()
  local metric = learner.rgml{ manifold = logs }:fit(train):metric()
  tap.near(metric:diag() / expected:diag(), toise.ones(13, 1), 1e-3)
end)

tap.test("a start that is not positive definite gets a warning", function()
  local heard, report = runtime.warnings_of(function()
    return select(2, toise.minimize{
      manifold = "spd", start = toise.matrix{ 1, -4 }:diag(),
      value = function(x) return x:trace() - x:logdet() end,
    })
  end)
  tap.contains(report.warnings[1], "the start is not positive definite")
  tap.equal(heard, report.warnings)
end)

tap.done()
