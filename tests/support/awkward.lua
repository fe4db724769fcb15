-- What the tests that cover every learner share: the learners, and ways to make and change data.
local core = require "toise.core"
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

local function steps(kind)
  return toise.optimizer[kind]{ max_iterations = 10 }
end

-- For each kind, a learner that is made with such a part.
local USERS = {
  loss = function(part) return learner.rgml{ loss = part } end,
  generator = function(part) return learner.rml{ generator = part } end,
  kernel = function(part) return learner.kernel_ridge{ kernel = part, max_iterations = 3 } end,
  optimizer = function(part) return learner.nca{ optimizer = part } end,
  objective = function(part)
    return learner.minimize{ objective = part, optimizer = steps("lbfgs") }
  end,
  map = function(part) return learner.nca{ map = part, optimizer = steps("lbfgs") } end,
  manifold = function(part)
    return learner.pipeline{ "scale", learner.nca{ manifold = part, optimizer = steps("lbfgs") } }
  end,
  measure = function(part)
    return learner.tune{ candidates = { "scale", "pca" }, measure = part, folds = 2 }
  end,
  learner = function(part) return part end,
}

-- The kinds of which no learner is made. Any other that USERS lacks fails here, until it is added.
local APART = { format = true, auditor = true, policy = true }

-- { name, learner } for every registered part that a learner of labels can be made with.
function awkward.users()
  local all = {}
  for _, plugin in ipairs(toise.plugins()) do
    if plugin.kind ~= "learner" and not APART[plugin.kind] then
      local part = toise[plugin.kind][plugin.name]()
      if not part.flags.of_targets then
        all[#all + 1] = { plugin.kind .. "." .. plugin.name, USERS[plugin.kind](part) }
      end
    end
  end
  return all
end

-- The same for a part of each kind that is written in Lua: the one that `toise new --lua` writes.
function awkward.users_in_lua()
  local all = {}
  for _, kind in ipairs(core.kinds) do
    if not APART[kind] then
      local file <close> = assert(io.open(("lua/command/templates/%s.lua"):format(kind)))
      local make = assert(load((file:read("a"):gsub("PLUGIN_NAME", "in_lua"))))()
      all[#all + 1] = { kind .. ".in_lua", USERS[kind](make()) }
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
