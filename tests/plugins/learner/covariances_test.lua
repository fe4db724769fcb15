-- Rows that are matrices: their shape, `shrink`, and what `auto` and the commands make of them.
local command = require "support.command"
local expression = require "toise.cli.expression"
local signals = require "support.signals"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner
local quick = learner.auto{ effort = 0.1 }

local train = signals.data{ count = 80, seed = 1 }
local test = signals.data{ count = 300, seed = 2 }
local model = quick:fit(train)

tap.test("a list of matrices is laid out by rows, and subsets and files keep its shape", function()
  local data = toise.data{ toise.matrix{ { 1, 2, 3 }, { 4, 5, 6 } }, { { 7, 8, 9 }, { 0, 1, 2 } } }
  tap.equal(data.x:totable(), { { 1, 2, 3, 4, 5, 6 }, { 7, 8, 9, 0, 1, 2 } })
  tap.equal(data:rows{ 2 }.row_shape, { 2, 3 })
  for _, name in ipairs{ "stack.npy", "stack.npz" } do
    data:save(tap.file(name))
    local loaded = toise.load(tap.file(name))
    tap.equal({ loaded.row_shape, loaded.x:totable() }, { { 2, 3 }, data.x:totable() })
  end
  tap.equal(toise.data(data.x).row_shape, nil)
  tap.equal(learner.pca{ dims = 1 }:fit(data):transform(data).row_shape, nil)
end)

tap.test("a list with an item of another shape or type is refused with its row", function()
  tap.fails(function() toise.data{ toise.eye(2), toise.eye(3) } end, "row 2", "3 x 3", "2 x 2")
  tap.fails(function() toise.data{ toise.eye(2), 1 } end, "row 2", "not a matrix")
  tap.fails(function() model:predict{ toise.eye(3) } end, "matrices of 6 x 6")
end)

tap.test("a model keeps the shape in its file, and takes a list of matrices or one", function()
  local matrices = signals.covariances{ count = 300, seed = 2 }
  model:save(tap.file("model.npz"))
  local loaded = toise.load_model(tap.file("model.npz"))
  tap.equal(loaded.row_shape, { 6, 6 })
  tap.equal(loaded:predict(matrices), model:predict(test))
  tap.equal(loaded:predict(matrices[2]), { model:predict(test)[2] })
end)

tap.test("shrink follows its formula, also for a matrix of zeros", function()
  local data = toise.data{ { { 4, 2 }, { 2, 1 } }, { { 0, 0 }, { 0, 0 } }, { { 1, 0 }, { 0, 2 } } }
  tap.near(learner.shrink{ amount = 0.2 }:fit(data):transform(data).x,
    toise.matrix{ { 3.7, 1.6, 1.6, 1.3 }, { 0.4, 0, 0, 0.4 }, { 1.1, 0, 0, 1.9 } }, 1e-14)
  local mean = toise.matrix{ { 17 / 30, 0.2 / 1.001, 0.2 / 1.001, 13 / 30 } }
  tap.near(learner.shrink{ amount = 1, toward = "mean" }:fit(data):transform(data).x:row(1),
    mean * 5, 1e-14)
end)

tap.test("shrink refuses what is no covariance, by its row", function()
  local function fit(...) return learner.shrink():fit(toise.data{ ... }) end
  tap.fails(function() fit(toise.eye(2), { { 1, 0.5 }, { 0, 1 } }) end, "row 2", "not symmetric")
  tap.fails(function() fit(toise.eye(2), { { 1, 2 }, { 2, 1 } }) end, "row 2", "negative")
  tap.fails(function() fit(toise.ones(1, 4)) end, "square matrix")
  tap.fails(function() fit(toise.zeros(2)) end, "all zero")
end)

tap.test("auto has less error than on the entries, and an honest figure", function()
  local report = model.report
  local flat = quick:fit(toise.data(train.x, train:labels())):score(test)
  tap.contains(report.learner, "pipeline{ tangent, blend")
  tap.ok(1 - model:score(test) < (1 - flat) / 2)
  tap.near(report.scores[#report.scores], model:score(test), 0.06)
  local again = expression.learner("learner", report.learner):fit(train)
  tap.equal(again:predict(test), model:predict(test))
end)

tap.test("auto's answers do not depend on the unit", function()
  local unit = 2 ^ -40
  local tiny = quick:fit(signals.data{ count = 80, seed = 1, unit = unit })
  tap.near(tiny:probabilities(test.x * unit), model:probabilities(test), 1e-3)
end)

tap.test("auto shrinks singular matrices, which tangent alone refuses with that advice", function()
  local singular = signals.data{ count = 40, seed = 3, samples = 4 }
  tap.fails(function() learner.tangent():fit(singular) end, "row 1", "pipeline", "shrink")
  local fitted = quick:fit(singular)
  tap.contains(fitted.report.learner, 'pipeline{ shrink{ toward = "mean" }, tangent, blend')
  tap.near(fitted:contributions(singular:rows{ 1 }):sum(),
    fitted:probabilities(singular:rows{ 1 }):max(), 1e-6)
end)

tap.test("auto warns of a row that is no covariance, but not of images", function()
  local matrices, labels = signals.covariances{ count = 30, seed = 4, channels = 2 }
  matrices[7] = -matrices[7]
  tap.contains(table.concat(quick:fit(toise.data(matrices, labels)).report.warnings), "row 7 ")
  for i = 1, #matrices do
    matrices[i] = toise.randn(2, 2, i)
  end
  local images = toise.data(matrices, labels)
  local fitted = quick:fit(images)
  tap.equal(fitted.report.warnings, {})
  tap.near(fitted:probabilities(images),
    quick:fit(toise.data(images.x, labels)):probabilities(images), 0)
end)

tap.test("the learners in `also` get the matrices, and a linear map their entries", function()
  local also = { learner.centroid{ manifold = "spd" } }
  local report = learner.auto{ effort = 0.1, also = also }:fit(train).report
  tap.ok(report.also[1].score > 0.7)
  tap.contains(report.candidates[2], "pipeline{ tangent, ")
  tap.equal({ learner.auto{ dims = 2 }:fit(train):components():shape() }, { 36, 2 })
end)

tap.test("importances and contributions find the channel that tells the classes apart", function()
  local matrices, labels = {}, {}
  for i = 1, 60 do
    local heard = toise.randn(200, 3, i):times{ 1, 1 + i % 2, 1 }
    matrices[i], labels[i] = heard:t() * heard * 1e-12, i % 2
  end
  local fitted = learner.pipeline{ "tangent", "knn" }:fit(toise.data(matrices, labels))
  tap.ok(fitted:importances().x5 > 0.9)
  local credits = fitted:contributions(matrices[1])
  tap.equal(credits:columns(1, 9):argmax(), 5)
  tap.near(credits:get(1, 10), 0.5, 0.15)
  tap.ok(fitted:novelty(matrices[1] * 100)[1] > 0.99)
end)

tap.test("the commands describe, compare, explain and report on matrices", function()
  train:save(tap.file("train.npz"))
  model:save(tap.file("model.npz"))
  tap.contains(command.succeeds("toise info train.npz"), "a matrix of 6 x 6")
  tap.contains(command.succeeds("toise info model.npz"), "a matrix of 6 x 6", "importances")
  tap.contains(command.succeeds("toise explain model.npz train.npz --row 1"), "What moved")
  command.succeeds("toise report model.npz train.npz -o page.html")
  tap.ok(not tap.read(tap.file("page.html")):find("could not be made"))
  local menu = train:menu()
  tap.equal({ table.unpack(menu, 1, 4) }, { "identity", 'centroid{ manifold = "spd" }',
    'knn{ manifold = "spd" }', "pipeline{ tangent, identity }" })
end)

tap.done()
