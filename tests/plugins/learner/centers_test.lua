-- centroid and kmeans.
local awkward = require "support.awkward"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

tap.test("centroid takes the nearest class mean, not the nearest row", function()
  local data = toise.data({ { -4, 0 }, { 4, 0 }, { 6, 1 }, { 6, -1 } }, { "a", "a", "b", "b" })
  local model = learner.centroid():fit(data)
  tap.equal(model:predict{ { 2.9, 0 }, { 4, 0 } }, { "a", "b" })
  tap.near(model:votes{ { 4, 0 } }, { { 0, 1 } }, 0)
  local classes, distances = model:neighbors({ { 6, 8 } }, 2)
  tap.near(classes, { { 2, 1 } }, 0)
  tap.near(distances, { { 8, 10 } }, 1e-15)
end)

tap.test("kmeans finds the known optimum of Iris, near the origin or far from it", function()
  for _, shift in ipairs{ 0, 1e8 } do
    local report = learner.kmeans{ k = 3 }:fit(toise.data(toise.dataset("iris").x + shift)).report
    tap.near(report.inertia, 78.8514, 1e-6)
    tap.equal(report.stop, "converged")
  end
end)

tap.test("each centre of kmeans is the mean of the rows nearest to it", function()
  local x = toise.randn(700, 4, 1)
  local model = learner.kmeans{ k = 9, restarts = 2 }:fit(toise.data(x))
  local members = {}
  for row, cluster in ipairs(model:predict(x)) do
    members[cluster] = members[cluster] or {}
    table.insert(members[cluster], row)
  end
  for cluster = 1, 9 do
    tap.near(model.report.centers:rows{ cluster }, x:rows(members[tostring(cluster)]):mean(1), 1e-9)
  end
end)

tap.test("with labels, a cluster votes as its rows do", function()
  local data = toise.data({ { 0 }, { 1 }, { 2 }, { 50 }, { 51 } }, { "a", "b", "b", "a", "a" })
  local model = learner.kmeans():fit(data)
  tap.equal(model:predict{ { 0 }, { 40 } }, { "b", "a" })
  tap.near(model:votes{ { 0 } }, { { 1 / 3, 2 / 3 } }, 1e-15)
end)

tap.test("kmeans says when it has too few distinct rows, or too few steps", function()
  local model = learner.kmeans{ k = 3 }:fit(toise.data{ { 1 }, { 1 }, { 2 }, { 2 } })
  tap.contains(model.report.warnings[1], "2 clusters, not 3")
  local data = toise.data((awkward.clouds(300, 2, 0, 1)))
  tap.equal(learner.kmeans{ max_iterations = 1 }:fit(data).report.stop, "max_iterations")
  tap.fails(function() learner.kmeans{ k = 301 }:fit(data) end, "k is 301", "300 rows")
end)

tap.done()
