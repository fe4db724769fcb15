-- Laws that hold for every registered learner, on seeded random data. A learner is exempt from one
-- only where it is listed here, with the reason.
local awkward = require "support.awkward"
local tap = require "support.tap"
local toise = require "toise"

local distort, fit, map = awkward.distort, awkward.fit, awkward.map

local function set_of(text)
  local names = {}
  for name in text:gmatch("%S+") do
    names[name] = true
  end
  return names
end

-- These draw rows, pairs or folds by their position.
local DRAWS_ROWS =
  set_of [[adapter auto blend boost contrastive forest itml kernel_ridge kmeans lsml mmc network
    scml sdml triplet tune]]
-- Its cost weighs squared distances against a prior that has no unit.
local NEEDS_UNIT = set_of "lsml"
-- These measure from the origin, or may choose a learner that does.
local NEEDS_ORIGIN = set_of "auto chi2_lmnn normalize ratios"
-- These promise the same neighbours when each column has a unit of its own.
local FREE_OF_COLUMN_UNITS = set_of "clean covariance pipeline rca rgml scale"

-- Its model finds no neighbours.
local KEEPS_NO_ROWS = set_of "boost"
-- Their neighbours are no training rows, if they have any.
local NO_ROW_AS_NEIGHBOR = set_of "boost centroid kmeans"

local SEEDS = { 1, 2, 3 }

-- Overlapping classes, so that a changed metric changes the neighbours; and rows to query.
local function draw(seed)
  local columns = 2 + seed
  return toise.data(awkward.clouds(40 + 7 * seed, columns, 2, seed)),
    toise.data(awkward.clouds(30, columns, 2, 100 + seed))
end

-- The learned distances between queries, as shares of their mean.
local function shape(model, queries)
  local distances = model:transform(queries).x:distance2():sqrt()
  return distances / distances:mean()
end

-- An iterative learner stops within a tolerance of its minimum, and rounding moves that point.
local function expect_alike(model, queries, other, other_queries)
  local gap = (shape(model, queries) - shape(other, other_queries)):map(math.abs):max()
  tap.ok(gap < 1e-3, ("the distances differ by %.2g of their mean"):format(gap))
  tap.equal(other:predict(other_queries), model:predict(queries))
end

local function outputs(name, model, queries)
  local matrices = { model:transform(queries).x, model:votes(queries) }
  if not KEEPS_NO_ROWS[name] then
    matrices[3], matrices[4] = model:neighbors(queries, 2)
  end
  return map(matrices, function(matrix) return matrix:bytes() end)
end

local function shuffled(data, seed)
  local keys = toise.randn(1, #data, seed):totable()[1]
  local order = map(keys, function(_, i) return i end)
  table.sort(order, function(a, b) return keys[a] < keys[b] end)
  return toise.data(data.x:rows(order), map(order, function(i) return data:labels()[i] end))
end

local NEW_NAMES = { c1 = "zèbre", c2 = "-1", c3 = "A b" }

local function renamed(labels)
  return map(labels, function(label) return NEW_NAMES[label] end)
end

local function under(change)
  return function(part, case)
    expect_alike(case.model, case.queries, fit(part, distort(case.data, change), case.seed),
      distort(case.queries, change))
  end
end

local LAWS = {
  { "the same seed gives the same bits", function(part, case)
    tap.ok(table.concat(outputs(part.name, fit(part, case.data, case.seed), case.queries))
      == table.concat(outputs(part.name, case.model, case.queries)))
  end },
  { "saving and loading changes no bit", function(part, case)
    case.model:save(tap.file("model.npz"))
    local loaded = toise.load_model(tap.file("model.npz"))
    tap.ok(table.concat(outputs(part.name, loaded, case.queries))
      == table.concat(outputs(part.name, case.model, case.queries)))
    tap.equal(loaded:predict(case.queries), case.model:predict(case.queries))
    tap.equal(loaded.report.warnings, case.model.report.warnings)
  end },
  { "neighbors and distance agree", function(_, case)
    local rows, distances = case.model:neighbors(case.queries, 1)
    local nearest, queries = case.data.x:rows(rows:t():totable()[1]), case.queries.x:totable()
    for i, row in ipairs(nearest:totable()) do
      tap.near(case.model:distance(queries[i], row), distances:get(i, 1), 1e-5)
    end
  end, except = NO_ROW_AS_NEIGHBOR },
  { "a row alone is treated as in a batch", function(_, case)
    local row = case.queries:rows{ 17 }
    tap.near(case.model:transform(row).x, case.model:transform(case.queries).x:rows{ 17 }, 1e-7)
    tap.equal(case.model:predict(row)[1], case.model:predict(case.queries)[17])
  end },
  { "the names of the classes change nothing", function(part, case)
    local model = fit(part, toise.data(case.data.x, renamed(case.data:labels())), case.seed)
    tap.equal(model:predict(case.queries), renamed(case.model:predict(case.queries)))
  end },
  { "the order of the rows changes nothing", function(part, case)
    local model = fit(part, shuffled(case.data, case.seed), case.seed)
    expect_alike(case.model, case.queries, model, case.queries)
  end, except = DRAWS_ROWS },
  { "a shift changes nothing", under(function(value, j) return value + 1e4 * j end),
    except = NEEDS_ORIGIN },
  { "a small unit changes nothing", under(function(value) return value * 1e6 end),
    except = NEEDS_UNIT },
  { "a large unit changes nothing", under(function(value) return value * 1e-6 end),
    except = NEEDS_UNIT },
  { "the columns' units change nothing", under(function(value, j) return value * 30 ^ (j - 3) end),
    only = FREE_OF_COLUMN_UNITS },
}

for _, part in ipairs(awkward.learners()) do
  local cases = map(SEEDS, function(seed)
    local data, queries = draw(seed)
    return { seed = seed, data = data, queries = queries, model = fit(part, data, seed) }
  end)
  for _, law in ipairs(LAWS) do
    if not (law.except or {})[part.name] and (not law.only or law.only[part.name]) then
      tap.test(("%s: %s"):format(part.name, law[1]), function()
        for _, case in ipairs(cases) do
          law[2](part, case)
        end
      end)
    end
  end
end

-- Overlapping classes beside wider columns of noise, so that a learner can overfit.
local function noisy_clouds(count, seed)
  return distort(toise.data(awkward.clouds(count, 6, 2, seed)), function(value, j)
    return j > 3 and 2 * value or value
  end)
end

local function repeated(data, times)
  local rows = {}
  for i = 1, times * #data do
    rows[i] = (i - 1) % #data + 1
  end
  return data:rows(rows)
end

local parts = awkward.learners()
parts[#parts + 1] = toise.learner.rml{ kernel = "rbf" }
parts[#parts + 1] = toise.learner.rml{ kernel = "rbf", landmarks = 60 }

local titles = map(parts, function(part) return part.name end)
titles[#parts - 1], titles[#parts] = "rml with a kernel", "rml with landmarks"

for index, part in ipairs(parts) do
  tap.test(titles[index] .. ": repeating all the rows keeps the quality", function()
    local change = 0
    for _, seed in ipairs(SEEDS) do
      local data, test = noisy_clouds(90, seed), noisy_clouds(600, 100 + seed)
      change = change + fit(part, repeated(data, 1 + seed), seed):score(test)
        - fit(part, data, seed):score(test)
    end
    tap.near(change / #SEEDS, 0, 0.03)
  end)
end

-- Row i has the weight i % 4, or as many copies. The weighted rows are in the reverse order.
local function weighted_and_copied(data)
  local reversed, weights, copies = {}, {}, {}
  for i = 1, #data do
    reversed[#data + 1 - i], weights[i] = i, i % 4
    for _ = 1, i % 4 do
      copies[#copies + 1] = i
    end
  end
  local weighted = toise.data(data.x, data:labels(), nil, { weights = weights })
  return weighted:rows(reversed), data:rows(copies)
end

for index, part in ipairs(parts) do
  tap.test(titles[index] .. ": a weight of 2 gives what two copies give, or is refused", function()
    for _, seed in ipairs(SEEDS) do
      local data, queries = draw(seed)
      local weighted, copied = weighted_and_copied(data)
      if not part.abilities.takes_weights then
        return tap.fails(function() part:fit(weighted) end, "the rows have weights")
      end
      local model, other = fit(part, weighted, seed), fit(part, copied, seed)
      tap.near(model:transform(queries).x, other:transform(queries).x, 1e-9)
      tap.near(model:probabilities(queries), other:probabilities(queries), 1e-9)
    end
  end)
end

for _, name in ipairs{ "knn", "rgml", "rml" } do
  tap.test(name .. " finds the same neighbours 1e8 from the origin", function()
    for _, seed in ipairs(SEEDS) do
      local data, queries = draw(seed)
      local part = toise.learner[name]()
      local far = fit(part, toise.data(data.x + 1e8, data:labels()))
      tap.equal(far:neighbors(queries.x + 1e8, 5):totable(),
        fit(part, data):neighbors(queries, 5):totable())
    end
  end)
end

tap.done()
