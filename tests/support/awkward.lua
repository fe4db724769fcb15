-- What the tests that cover every learner share: the learners, and ways to make and change data.
local toise = require "toise"

local learner = toise.learner

local awkward = {}

-- A value for each required option. A learner with another one fails here, until it is added.
local REQUIRED = {
  pipeline = { learner.scale(), learner.rgml() },
  tune = { candidates = { learner.scale(), learner.rgml() } },
  blend = { learner.rgml(), learner.kernel_ridge{ map = "scalar" } },
  minimize = { objective = "nca" },
  tangent = { manifold = "euclidean" },
}

-- Every registered learner that takes a table, with its defaults.
function awkward.learners()
  local all = {}
  for _, plugin in ipairs(toise.plugins("learner")) do
    if plugin.name ~= "shrink" then
      all[#all + 1] = learner[plugin.name](REQUIRED[plugin.name])
    end
  end
  return all
end

-- Rows and labels: row i is in class (i - 1) % 3 + 1, whose centre is `gap` along an axis.
function awkward.clouds(count, columns, gap, seed)
  local rows, labels = toise.randn(count, columns, seed):totable(), {}
  for i, row in ipairs(rows) do
    local class = (i - 1) % 3 + 1
    local axis = (class - 1) % columns + 1
    row[axis] = row[axis] + gap * ((class - 1) // columns + 1)
    labels[i] = "c" .. class
  end
  return rows, labels
end

function awkward.map(list, change)
  local changed = {}
  for i, item in ipairs(list) do
    changed[i] = change(item, i)
  end
  return changed
end

-- The same labels, with change(value, column, row) in each cell.
function awkward.distort(data, change)
  return toise.data(awkward.map(data.x:totable(), function(row, i)
    return awkward.map(row, function(value, j) return change(value, j, i) end)
  end), data:labels())
end

-- The learner's model, with knn after it unless it predicts.
function awkward.fit(part, data, seed)
  return part:fit(data, { seed = seed, classifier = "knn" })
end

return awkward
