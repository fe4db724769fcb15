-- Every registered learner, with its defaults, on awkward data. A new learner is covered unasked.
local awkward = require "support.awkward"
local tap = require "support.tap"
local toise = require "toise"
local typed = require "support.typed"

local clouds, fit, map = awkward.clouds, awkward.fit, awkward.map

-- 45 rows of classes far enough apart for any sound learner, after change(row, i, labels).
local function sample(change, columns, gap)
  local rows, labels = clouds(45, columns or 3, gap or 8, 1)
  for i, row in ipairs(rows) do
    rows[i] = change and change(row, i, labels) or row
  end
  return toise.data(rows, labels)
end

local function with_columns(extra)
  return sample(function(row, i)
    table.move(extra(row, i), 1, 3, #row + 1, row)
  end)
end

local function flag(holds)
  return holds and 1 or 0
end

local function with_class_of(size)
  return sample(function(row, i, labels)
    if i <= size then
      labels[i] = "small"
      return { row[1] - 20, row[2] - 20, row[3] }
    end
  end)
end

local function in_units(factor, shift)
  return awkward.distort(sample(), function(value) return value * factor + shift end)
end

-- `least` is the accuracy on the training rows that every learner reaches, 0.8 unless given.
-- `lost` names the learners and the other parts that cannot.
local SETS = {
  { "constant columns", with_columns(function() return { 0, 7.1 } end) },
  { "duplicated columns", with_columns(function(row) return { row[1], row[1] } end) },
  { "dependent columns", with_columns(function(row) return { row[1] - 3 * row[2] } end) },
  { "one-hot columns", with_columns(function(_, i)
    return { flag(i % 5 == 0), flag(i % 5 == 1), flag(i % 5 > 1) }
  end) },
  { "a rare binary column", with_columns(function(_, i) return { flag(i == 7) } end) },
  { "a column that gives the class", with_columns(function(_, i) return { i % 3 } end) },
  -- Whitening puts all rows at one distance from each other.
  { "more columns than rows", sample(nil, 60, 30), least = 0.6, lost = { covariance = true } },
  { "one column", sample(nil, 1),
    lost = { adapter = true, normalize = true, contrastive = true, triplet = true,
      ["kernel.linear"] = true } },
  { "a class of one row", with_class_of(1), least = 0.6 },
  { "a class of two rows", with_class_of(2), least = 0.6 },
  { "a class of identical rows", sample(function(_, i) return i % 3 == 0 and { 0, 0, 8 } end) },
  { "classes without impostors", sample(nil, 3, 1e4), least = 1 },
  { "rows shifted by 1e8", in_units(1, 1e8) },
  { "rows multiplied by 1e-6", in_units(1e-6, 0) },
  { "rows multiplied by 1e6", in_units(1e6, 0) },
}

-- Too little for some methods, which must then say so.
local BARE = {
  sample(function() return { 1, 2, 3 } end),
  sample(function(_, i) return { i % 3, i % 3 % 2, 1 } end),
  sample():rows{ 1, 2 },
  sample():rows{ 1, 2, 3, 4 },
}

local function is_finite(matrix)
  return matrix:times(matrix):sum() < math.huge
end

local function check_set(part, set, title)
  local name, data = set[1], set[2]
  local ok, model = pcall(fit, part, data)
  tap.ok(ok, ("%s: %s"):format(name, model))
  tap.ok(is_finite(model:transform(data).x), name .. ": the embedding is not finite")
  tap.near(model:votes(data):sum(), #data, 1e-9)
  local accuracy = model:score(data)
  local least = (set.lost or {})[title or part.name] and 0 or set.least or 0.8
  tap.ok(accuracy >= least, ("%s: the accuracy is %.2f"):format(name, accuracy))
end

local plain = sample()
local one_class = toise.data(plain.x, map(plain:labels(), function() return "only" end))
local with_gap = toise.data(plain.x:rows(map(plain:labels(), function(_, i) return i end))
  :set(5, 2, 0 / 0), plain:labels(), nil, { missing = "keep" })

local tickets = typed.tickets(150, 1)

for _, part in ipairs(awkward.learners()) do
  tap.test(part.name .. " learns from text, a large category and dates", function()
    local model = toise.model_from_bytes(fit(part, tickets):bytes())
    local accuracy = model:score(typed.tickets(90, 2, { like = model }))
    tap.ok(accuracy >= 0.6, ("the accuracy is %.2f"):format(accuracy))
  end)

  for _, set in ipairs(SETS) do
    tap.test(("%s learns from %s"):format(part.name, set[1]), function()
      check_set(part, set)
    end)
  end

  tap.test(part.name .. " refuses what it cannot learn from, with the reason", function()
    tap.fails(function() part:fit(plain:rows{}) end, "no rows")
    tap.fails(function() fit(part, one_class) end, "one class")
    if part.flags.needs_labels then
      tap.fails(function() part:fit(toise.data(plain.x)) end, "labels")
    end
    local ok, result = pcall(fit, part, with_gap)
    if ok then
      tap.ok(result:score(with_gap) >= 0.8)
    else
      tap.contains(tostring(result), "impute")
    end
    if part.options.k and part.flags.needs_labels then
      local options = part.options
      options.k = #plain + 1
      tap.fails(function() toise.learner[part.name](options):fit(plain) end,
        ("k is %d, but there are only %d rows"):format(#plain + 1, #plain))
    end
  end)

  tap.test(part.name .. " fits a few rows, or rows all alike, or says why not", function()
    for _, data in ipairs(BARE) do
      local ok, result = pcall(part.fit, part, data)
      tap.ok(not ok or is_finite(result:transform(data).x))
      tap.ok(ok or result:find("rows?%f[%A]") or result:find("pairs"), tostring(result))
    end
  end)
end

-- shrink takes no table, so each row r becomes the singular matrix r^T r.
for _, toward in ipairs{ "identity", "mean" } do
  tap.test(("shrink toward the %s makes awkward matrices definite"):format(toward), function()
    for _, data in ipairs(table.move(BARE, 1, #BARE, #SETS + 1, map(SETS, function(set)
      return set[2]
    end))) do
      local matrices = toise.data(map(data.x:totable(), function(row)
        return toise.matrix{ row }:t() * toise.matrix{ row }
      end))
      local shrunk = toise.learner.shrink{ toward = toward }:fit(matrices):transform(matrices)
      tap.ok(is_finite(shrunk.x))
      toise.learner.index{ manifold = "spd" }:fit(shrunk) -- It refuses a singular matrix.
    end
  end)
end

-- Every registered map, under objectives that read the rows in different ways.
for _, plugin in ipairs(toise.plugins("map")) do
  local steps = toise.optimizer.adam{ batch = 16, max_iterations = 60 }
  for _, objective in ipairs{ "nca", "proxy", "virtual_points" } do
    local part =
      toise.learner.minimize{ objective = objective, map = plugin.name, optimizer = steps }
    tap.test(("map.%s under %s learns from awkward data"):format(plugin.name, objective), function()
      for _, set in ipairs(SETS) do
        check_set(part, set)
      end
      for _, data in ipairs(BARE) do
        local ok, result = pcall(part.fit, part, data)
        tap.ok(ok and is_finite(result:transform(data).x) or result:find("rows?%f[%A]"), result)
      end
    end)
  end
end

-- Every other registered part, and one of each kind in Lua, in a learner that is made with it.
for _, users in ipairs{ awkward.users(), awkward.users_in_lua() } do
  for _, user in ipairs(users) do
    tap.test(user[1] .. " serves on awkward data", function()
      for _, set in ipairs(SETS) do
        check_set(user[2], set, user[1])
      end
    end)
  end
end

tap.done()
