local tap = require "support.tap"
local regression = require "support.regression"
local toise = require "toise"

local learner, centered = toise.learner, regression.centered
local data, queries = regression.clouds(60, 4, 3), toise.randn(9, 4, 2)
local wide = toise.kernel.rbf{ sigma = 2 }

tap.test("new rows go where the centred kernel and its eigenvectors send them", function()
  local gram = regression.rbf(data.x, data.x, 2)
  local centering = toise.eye(60) - 1 / 60
  local values, vectors = (centering * gram * centering):eigh()
  local similar = (regression.rbf(queries, data.x, 2) - gram:mean(1):expand(9, 60)) * centering
  local z = learner.kpca{ dims = 3, kernel = wide }:fit(data):transform(queries)
  for k = 1, 3 do
    local axis = vectors:columns{ 61 - k }
    local sign = axis:max() > -axis:min() and 1 or -1
    tap.near(z:columns{ k }, similar * axis * sign / math.sqrt(values:get(61 - k, 1)), 1e-9)
  end
end)

tap.test("whitened axes are centred, uncorrelated and of variance 1", function()
  for _, landmarks in ipairs{ false, 20 } do
    local z = learner.kpca{ dims = 5, whiten = true, landmarks = landmarks or nil }:fit(data)
      :transform(data.x)
    tap.near(z:mean(1), toise.zeros(1, 5), 1e-9)
    tap.near(z:t() * z / 60, toise.eye(5), 1e-9)
  end
end)

tap.test("a linear kernel keeps distances, and no axis past the rank", function()
  local model = learner.kpca{ kernel = "linear", dims = 30 }:fit(toise.data(data.x + 100))
  local z = model:transform(queries + 100)
  tap.equal(model.outputs, 4)
  tap.near(z:distance2(z), queries:distance2(queries), 1e-7)
end)

tap.test("with every row a landmark, Nystroem finds the same axes", function()
  local exact = learner.kpca{ dims = 4, kernel = wide }:fit(data)
  local nystroem = learner.kpca{ dims = 4, kernel = wide, landmarks = 60 }:fit(data)
  tap.near(nystroem:transform(queries):abs(), exact:transform(queries):abs(), 1e-7)
  tap.near(centered(nystroem:transform(data.x)), nystroem:transform(data.x), 1e-9)
end)

tap.test("a model saves and loads bit for bit", function()
  local model = learner.kpca{ dims = 3 }:fit(data)
  model:save(tap.file("kpca.npz"))
  tap.ok(toise.load_model(tap.file("kpca.npz")):transform(queries) == model:transform(queries))
end)

tap.test("rows that are all alike, and too many rows, are refused with the reason", function()
  tap.fails(function() learner.kpca():fit(toise.data(toise.ones(5, 2))) end, "alike")
  tap.fails(function() learner.kpca():fit(toise.data(toise.randn(400000, 1))) end, "landmarks")
end)

tap.done()
