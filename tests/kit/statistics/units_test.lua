-- The warning about a wide column is for the user's own units, not for those of a learned map.
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

local function warnings(part, data, options)
  return table.concat(part:fit(data, options).report.warnings, "\n")
end

local noise = toise.randn(100, 3, 1)
local flag = noise:column(3):greater(0)
local labels = (noise:column(3) + noise:column(1)):greater(0):tolist()

tap.test("a column that a learner has stretched is not blamed on its unit", function()
  local data = toise.data(noise:columns(1, 2):beside(flag), labels)
  local stretch = toise.define.learner{
    name = "stretch", fit = function() return toise.matrix{ 1, 1, 1e9 }:diag() end,
  }
  local scaled_first = learner.pipeline{ learner.scale(), stretch() }
  tap.equal(warnings(scaled_first, data, { classifier = "knn" }), "")
  tap.equal(warnings(learner.pipeline{ scaled_first, learner.kmeans() }, data), "")
  tap.ok(not warnings(learner.auto(), data):find("million"))
end)

tap.test("a column that is wide in the data is still named, also after impute", function()
  local wide = noise:times{ 1, 1e9, 1 }
  tap.contains(warnings(learner.knn(), toise.data(wide, labels)), "column 2", "`scale` first")
  local filled = learner.pipeline{ learner.impute(), learner.knn() }
  tap.contains(warnings(filled, toise.data(wide, labels)), "column 2", "`scale` first")
end)

tap.done()
