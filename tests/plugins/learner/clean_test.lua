local awkward = require "support.awkward"
local planted = require "support.planted"
local tap = require "support.tap"
local toise = require "toise"

local learner, map = toise.learner, awkward.map

local function set_of(list)
  local members = {}
  for _, item in ipairs(list) do
    members[item] = true
  end
  return members
end

local function rows_but(data, rows)
  local dropped, kept = set_of(rows), {}
  for row = 1, #data do
    kept[#kept + 1] = not dropped[row] and row or nil
  end
  return kept
end

local apart, moved = toise.data(awkward.clouds(150, 3, 10, 1)):mislabel{ rate = 0.04 }

tap.test("the suspects are the changed rows, and their old labels are suggested", function()
  local report = learner.clean():fit(apart).report
  tap.equal(set_of(report.suspects), set_of(moved))
  tap.equal(report.suggested, map(report.suspects, function(row)
    return "c" .. (row - 1) % 3 + 1
  end))
end)

tap.test("the suspects follow the rule, worst first", function()
  local rows, labels = awkward.clouds(240, 2, 1.5, 2)
  for i = 3, 200, 3 do
    labels[i] = "c1"
  end
  local data, sizes, expected = toise.data(rows, labels), {}, {}
  for _, label in ipairs(labels) do
    sizes[label] = (sizes[label] or 0) + 1
  end
  for row, nearest in ipairs(learner.knn():fit(data):neighbors(data, 9):totable()) do
    local share = { c1 = 0, c2 = 0, c3 = 0 }
    for place = 2, 9 do
      share[labels[nearest[place]]] = share[labels[nearest[place]]] + 1 / 8
    end
    local own, most = share[labels[row]], math.max(share.c1, share.c2, share.c3)
    if most > 0.5 and own <= math.min(0.25, sizes[labels[row]] / #data) then
      table.insert(expected, { row = row, own = own, rank = 1e6 * own - 1e4 * most + row })
    end
  end
  table.sort(expected, function(a, b) return a.rank < b.rank end)
  local report = learner.clean{ learner = "knn", k = 8, agreement = 0.25 }:fit(data).report
  tap.ok(#expected >= 10)
  tap.equal(report.suspects, map(expected, function(entry) return entry.row end))
  tap.equal(report.agreement, map(expected, function(entry) return entry.own end))
end)

tap.test("an agreement that is set holds for many classes, or a warning says why not", function()
  local noisy, wrong = planted.classes{ rows = 900, columns = 10, classes = 30, spread = 3 }
    :mislabel{ rate = 0.1, to = "similar" }
  local function report(agreement)
    return learner.clean{ learner = "knn", agreement = agreement }:fit(noisy).report
  end
  tap.ok(#report(0).suspects < 0.6 * #wrong and #report(0.3).suspects > 0.9 * #wrong)
  tap.contains(report(0.9).warnings[1], "at most 0.9", "no other class holds over half")
  tap.fails(function() learner.clean{ by = "audit", agreement = 0.3 } end, "for its vote")
end)

tap.test("by the audit it drops the suspects, even of tiny classes", function()
  local noisy = planted.classes{ rows = 300, columns = 20, classes = 60, spread = 2 }
    :mislabel{ rate = 0.03 }
  local dropped = set_of(learner.clean{ learner = "knn", by = "audit" }:fit(noisy).report.suspects)
  local suspects = planted.rows_with(toise.audit(noisy).suspect)
  tap.equal(#suspects, 9)
  for _, row in ipairs(suspects) do
    tap.ok(dropped[row])
  end
end)

tap.test("the model is the learner's on the other rows, classifier included", function()
  local inner = learner.pipeline{ "rgml", "discriminant", "knn" }
    :fit(apart:rows(rows_but(apart, moved)))
  local model = learner.clean():fit(apart)
  tap.near(model:transform(apart).x, inner:transform(apart).x, 0)
  tap.near(model:votes(apart), inner:votes(apart), 0)
end)

tap.test("neighbours keep their numbers in the user's data, nested and after a load", function()
  local noisy = toise.data(awkward.clouds(150, 3, 2, 3)):mislabel{ rate = 0.2 }
  local inner = learner.clean{ learner = "knn", k = 3 }
  for _, part in ipairs{ learner.clean(), learner.clean{ learner = inner } } do
    part:fit(noisy):save(tap.file("clean.npz"))
    local model = toise.load_model(tap.file("clean.npz"))
    local rows, distances = model:neighbors(noisy, 1)
    local dropped = set_of(model.report.suspects)
    for i, row in ipairs(rows:t():totable()[1]) do
      tap.ok(not dropped[row])
      tap.near(model:distance(noisy.x:rows{ i }, noisy.x:rows{ row }), distances:get(i, 1), 1e-9)
    end
  end
end)

tap.test("rows of one group do not vouch for each other", function()
  local rows, labels = awkward.clouds(90, 3, 10, 4)
  local groups = map(rows, function(_, i) return "patient " .. i end)
  for i = 1, 12 do
    table.insert(rows, { 14 + math.sin(i), math.sin(2 * i), math.cos(5 * i) })
    table.insert(labels, "c2")
    table.insert(groups, "mislabelled patient")
  end
  local function suspects(data)
    return set_of(learner.clean():fit(data).report.suspects)
  end
  local grouped, ungrouped =
    suspects(toise.data(rows, labels, groups)), suspects(toise.data(rows, labels))
  for row = 91, 102 do
    tap.ok(grouped[row] and not ungrouped[row])
  end
  local alone = toise.data(rows, labels, map(rows, function() return "one" end))
  tap.contains(learner.clean():fit(alone).report.warnings[1], "one group")
end)

tap.test("a class of 5 % of the rows, which overlaps the other, survives", function()
  local rows = toise.randn(1000, 3, 5):totable()
  local labels = map(rows, function(row, i)
    row[1] = row[1] + (i % 20 == 0 and 2 or 0)
    return i % 20 == 0 and "rare" or "common"
  end)
  local lost = 0
  for _, row in ipairs(learner.clean():fit(toise.data(rows, labels)).report.suspects) do
    lost = lost + (labels[row] == "rare" and 1 or 0)
  end
  tap.ok(lost < 25, lost .. " of 50 rare rows were dropped")
end)

tap.test("a class of one row, or one that is all suspect, is kept with a warning", function()
  local rows, labels = awkward.clouds(90, 3, 10, 6)
  labels[1], labels[2], labels[3] = "single", "pair", "pair"
  local model = learner.clean():fit(toise.data(rows, labels))
  tap.equal(model.report.suspects, {})
  tap.equal(#model.classes, 5)
  tap.contains(table.concat(model.report.warnings), '"single"', '"pair"')
end)

tap.test("missing values are imputed by default", function()
  local rows = apart.x:totable()
  rows[moved[1] % 150 + 1][1] = 0 / 0
  local data = toise.data(rows, apart:labels(), nil, { missing = "keep" })
  tap.ok(set_of(learner.clean():fit(data).report.suspects)[moved[1]])
end)

tap.test("a refit that fails says how many rows were dropped", function()
  tap.fails(function() learner.clean{ learner = learner.knn{ k = 150 } }:fit(apart) end,
    "dropped 6 of the 150 rows", "k is 150")
end)

tap.test("with 15 % wrong labels it beats the best errors of the RGML paper", function()
  for name, most in pairs{ wine = 0.04, iris = 0.038, vehicle = 0.232 } do
    local data, errors = toise.dataset(name), 0
    for seed = 1, 200 do
      local train, test = data:split{ train = 0.5, seed = seed }
      local noisy = train:mislabel{ rate = 0.15, seed = seed }
      errors = errors + (1 - learner.clean():fit(noisy, { seed = seed }):score(test)) / 200
    end
    tap.ok(errors <= most, ("%s: %.4f"):format(name, errors))
  end
end)

tap.done()
