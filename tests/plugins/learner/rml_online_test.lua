local tap = require "support.tap"
local regression = require "support.regression"
local toise = require "toise"

local learner, range = toise.learner, regression.range

-- Rows sorted by class, so that classes arrive late and batches lie apart.
local function sorted_clouds(rows, columns, shift)
  local data, order = regression.clouds(rows, columns, 4), {}
  for class = 1, 4 do
    table.move(range(class, rows, 4), 1, rows // 4, #order + 1, order)
  end
  data = data:rows(order)
  return toise.data(data.x + shift, data:labels())
end

-- The order of the classes only permutes the outputs, so models are compared by their distances.
local function same_distances(model, expected, data)
  local rows = data.x:rows(range(1, #data, #data // 20))
  local a, b = model:transform(rows), expected:transform(rows)
  tap.near(a:distance2(a), b:distance2(b), 1e-8)
end

local function fed(online, data, ...)
  for _, bounds in ipairs{ ... } do
    online:update(data:rows(range(bounds[1], bounds[2])))
  end
  return online
end

tap.test("batches equal one fit, with shifted data and late classes", function()
  for _, shift in ipairs{ 0, 1e8 } do
    for _, lambda in ipairs{ 0.5, "auto" } do
      local data, rml = sorted_clouds(400, 7, shift), learner.rml{ lambda = lambda }
      local model = fed(rml:online(), data, { 1, 1 }, { 2, 90 }, { 91, 250 }, { 251, 400 }):model()
      tap.near(model:components(), rml:fit(data):components(), 1e-11)
      tap.near(model:transform(data.x), rml:fit(data):transform(data.x), 1e-8)
    end
  end
end)

tap.test("batches equal one fit, with more columns than rows", function()
  local data = sorted_clouds(40, 90, 1e3)
  for _, lambda in ipairs{ 0.5, "auto" } do
    local rml = learner.rml{ lambda = lambda }
    same_distances(fed(rml:online(), data, { 1, 15 }, { 16, 40 }):model(), rml:fit(data), data)
  end
end)

tap.test("merges equal one fit in any order, and an empty fit adds nothing", function()
  local data, rml = sorted_clouds(400, 7, 1e8), learner.rml()
  local total = rml:online()
  for _, bounds in ipairs{ { 301, 400 }, { 1, 130 }, { 131, 300 } } do
    total:merge(fed(rml:online(), data, bounds))
    total:merge(rml:online())
  end
  same_distances(total:model(), rml:fit(data), data)
end)

tap.test("a fit goes on after a model is taken, which does not change", function()
  local data, rml = sorted_clouds(400, 3, 0), learner.rml{ lambda = 1 }
  local online = fed(rml:online(), data, { 1, 200 })
  local early = online:model()
  same_distances(fed(online, data, { 201, 400 }):model(), rml:fit(data), data)
  same_distances(early, rml:fit(data:rows(range(1, 200))), data)
end)

tap.test("with a kernel, the first batch decides the landmarks and sigma", function()
  local data, rows = sorted_clouds(400, 4, 1e3), range(1, 150, 5)
  local sigma = regression.mean_distance(data.x:rows(range(1, 150)))
  local rml = learner.rml{ kernel = "rbf", landmarks = rows, lambda = 0.01 }
  local online = fed(rml:online(), data, { 1, 150 })
  local fork = fed(online:fork(), data, { 151, 290 })
  fed(online, data, { 291, 400 }):merge(rml:import(fork:export()))
  local whole = learner.rml{
    kernel = toise.kernel.rbf{ sigma = sigma }, landmarks = rows, lambda = 0.01,
  }
  same_distances(online:model(), whole:fit(data), data)
end)

tap.test("one batch draws the landmarks of one fit", function()
  local data, rml = sorted_clouds(200, 4, 0), learner.rml{ kernel = "rbf", landmarks = 25 }
  same_distances(fed(rml:online{ seed = 5 }, data, { 1, 200 }):model(),
    rml:fit(data, { seed = 5 }), data)
end)

tap.test("fits with different landmarks refuse to merge, and lose nothing", function()
  local data, rml = sorted_clouds(400, 4, 0), learner.rml{ kernel = "rbf", landmarks = 20 }
  local a, b = fed(rml:online(), data, { 1, 200 }), fed(rml:online(), data, { 201, 400 })
  tap.fails(function() a:merge(b) end, "landmarks", "fork")
  same_distances(a:model(), rml:fit(data:rows(range(1, 200))), data)
end)

tap.test("any generator that goes by label learns online", function()
  local doubled = toise.define.generator{
    name = "doubled", by_label = true,
    points = function(data) return 2 * data:indicators() end,
  }
  local data, rml = sorted_clouds(200, 4, 0), learner.rml{ generator = doubled() }
  same_distances(fed(rml:online(), data, { 1, 70 }, { 71, 200 }):model(), rml:fit(data), data)
end)

tap.test("a batch's columns are matched by name", function()
  local data, rml = sorted_clouds(80, 2, 0), learner.rml{ lambda = 1 }
  local online = rml:online()
  online:update(toise.data(data.x, data:labels(), nil, { features = { "a", "b" } }))
  online:update(toise.data(data.x:columns{ 2, 1 }, data:labels(), nil, { features = { "b", "a" } }))
  tap.near(online:model():components(), learner.rml{ lambda = 0.5 }:fit(data):components(), 1e-12)
end)

tap.test("what cannot learn online says why", function()
  tap.fails(function() learner.pca():online() end, "pca", "online")
  tap.fails(function() learner.rml{ generator = "transport" }:online() end, "transport", "classes")
  tap.fails(function() learner.rml{ loss = "huber" }:online() end, "huber", "gaussian")
  tap.fails(function() learner.rml{ kernel = "rbf" }:online() end, "landmarks")
end)

tap.test("a bad batch or merge is refused, and the fit stays as it was", function()
  local data, rml = sorted_clouds(80, 3, 0), learner.rml{ lambda = 1 }
  local online = rml:online()
  tap.fails(function() online:model() end, "no rows")
  tap.fails(function() fed(online, data, { 1, 20 }):model() end, "two classes")
  tap.fails(function() online:update(sorted_clouds(80, 5, 0)) end, "3 columns, but these have 5")
  tap.fails(function() online:update(toise.data(data.x)) end, "labels")
  tap.fails(function() online:update(toise.data(data.x * 1e200, data:labels())) end, "overflow")
  tap.fails(function() online:merge(learner.rml{ lambda = 2 }:online()) end, "lambda = 2")
  tap.fails(function() online:merge(fed(rml:online(), sorted_clouds(8, 5, 0), { 1, 8 })) end,
    "3 and 5 columns")
  tap.fails(function() learner.rml():import(online:export()) end, "same learner")
  same_distances(fed(online, data, { 21, 80 }):model(), rml:fit(data), data)
end)

tap.done()
