-- Classes of one row.
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner, x = toise.learner, toise.randn(30, 4, 1)

local function labelled(label_of)
  local labels = {}
  for row = 1, #x do
    labels[row] = label_of(row)
  end
  return toise.data(x, labels)
end

local all_alone = labelled(function(row) return row end)

tap.test("a learner that needs classmates refuses data without any", function()
  for name in ([[chi2_lmnn contrastive gb_lmnn gmml itml leave_one_out lfda lmnn lsml mcml mlkr
      mm_lmnn mmc nca rca rgml scml sdml triplet]]):gmatch("%S+") do
    tap.fails(function() learner[name]():fit(all_alone) end, "two rows", "class")
  end
  for _, objective in pairs(toise.objective) do
    for _, optimizer in ipairs{ "lbfgs", toise.optimizer.adam{ batch = 8 } } do
      tap.fails(function()
        learner.minimize{ objective = objective(), optimizer = optimizer }:fit(all_alone)
      end, "no class has two rows")
    end
  end
end)

tap.test("one row of each class can classify, and triplets stand in for classmates", function()
  for _, classifier in ipairs{ learner.knn{ k = 1 }, learner.centroid() } do
    tap.equal(classifier:fit(all_alone):score(all_alone), 1)
  end
  local model = learner.triplet():fit(all_alone, { triplets = { { 1, 2, 3 }, { 4, 5, 6 } } })
  tap.ok(model.report.iterations > 0)
end)

tap.test("an objective that is evaluated in a loop gives each warning once", function()
  local data = labelled(function(row) return row == 1 and "lone" or "c" .. row % 2 end)
  local heard = runtime.warnings_of(function()
    for _ = 1, 3 do
      toise.objective.nca():evaluate(data, x)
      toise.objective.lmnn():evaluate(data, x)
    end
  end)
  tap.equal(#heard, 2)
  tap.contains(heard[1], '"lone" has only 1 row')
end)

tap.done()
