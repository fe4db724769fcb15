local planted = require "support.planted"
local tap = require "support.tap"
local toise = require "toise"

local QUICK = { quick = true }

local function warnings_of(findings)
  return table.concat(findings.summary.warnings, "\n")
end

local function expect_found(data, options, least, most_false)
  local noisy, wrong = data:mislabel(options)
  local findings = toise.audit(noisy, QUICK)
  local found, false_alarms = planted.found(findings, wrong)
  tap.ok(found >= least and false_alarms <= most_false,
    ("found %d of %d, with %d false alarms"):format(found, #wrong, false_alarms))
  return findings, wrong
end

local apart = planted.classes{ rows = 150, columns = 5, classes = 3, spread = 8 }

tap.test("in classes far apart, the suspects are the wrong rows, with their old labels", function()
  local findings, wrong = expect_found(apart, { rate = 0.06 }, 9, 0)
  tap.equal(findings.suggested, apart:labels())
  tap.near(findings.summary.wrong, #wrong, 0.1)
  local worst = table.move(findings:ranking(), 1, #wrong, 1, {})
  table.sort(worst)
  tap.equal(worst, wrong)
  tap.equal(toise.audit(apart).summary.suspects, 0)
end)

tap.test("a row's findings are those in the lists", function()
  local noisy, wrong = apart:mislabel{ rate = 0.02 }
  local findings, row = toise.audit(noisy), wrong[1]
  tap.equal({ #findings, findings[151] }, { 150 })
  tap.equal(findings[row], {
    row = row, id = tostring(row), label = noisy:labels()[row], score = findings.score[row],
    suggested = apart:labels()[row], suspect = true, judged = true, conflict = false,
    outlier = false,
  })
  tap.contains(tostring(findings), "3 of 150 labels look wrong", "about 3 labels (2.0 %)")
end)

tap.test("it finds 20 wrong labels in 200 rows of 768 columns", function()
  for seed, classes in ipairs{ 2, 4, 10 } do
    expect_found(planted.classes{ rows = 200, columns = 768, classes = classes, spread = 0.3,
      seed = seed }, { rate = 0.1, seed = seed }, 15, 3)
  end
end)

tap.test("it finds 20 wrong labels among 300 classes of five rows", function()
  expect_found(planted.classes{ rows = 1500, columns = 64, classes = 300, spread = 1 },
    { rate = 20 / 1500 }, 15, 3)
end)

tap.test("it finds labels that went to a similar class, and names the confusions", function()
  local data = planted.classes{ rows = 2000, columns = 20, classes = 40, spread = 1 }
  local findings, wrong = expect_found(data, { rate = 0.1, to = "similar" }, 170, 30)
  local counts, total = {}, 0
  for _, row in ipairs(wrong) do
    local pair = findings.label[row] .. data:labels()[row]
    counts[pair] = (counts[pair] or 0) + 1
  end
  for rank, entry in ipairs(findings.summary.confusions) do
    total = total + entry.rows
    tap.ok(rank > 10 or math.abs(entry.rows - counts[entry.label .. entry.suggested]) <= 2)
  end
  tap.equal(total, findings.summary.suspects)
end)

tap.test("scores are probabilities: those of a band add up to its wrong labels", function()
  local noisy, wrong = planted.classes{ rows = 4000, columns = 6, classes = 4, spread = 1.2 }
    :mislabel{ rate = 0.15 }
  local score, expected, seen = toise.audit(noisy, QUICK).score, { 0, 0, 0 }, { 0, 0, 0 }
  local function band(row)
    return score[row] < 0.2 and 1 or score[row] < 0.8 and 2 or 3
  end
  for row = 1, #score do
    expected[band(row)] = expected[band(row)] + score[row]
  end
  for _, row in ipairs(wrong) do
    seen[band(row)] = seen[band(row)] + 1
  end
  for b = 1, 3 do
    tap.ok(math.abs(expected[b] - seen[b]) < 0.35 * seen[b], expected[b] .. " for " .. seen[b])
  end
end)

tap.test("a third of one class, all moved to another, is found", function()
  for _, rows in ipairs{ 150, 900 } do
    local data = planted.classes{ rows = rows, columns = 5, classes = 3, spread = 8 }
    local labels, wrong = data:labels(), {}
    for row = 1, rows, 9 do
      labels[row], wrong[#wrong + 1] = "c2", row
    end
    local found, false_alarms = planted.found(toise.audit(toise.data(data.x, labels), QUICK), wrong)
    tap.ok(found > 0.9 * #wrong and false_alarms == 0, found .. " found")
  end
end)

tap.test("a rare class that overlaps a common one is not accused", function()
  local rows, labels = toise.randn(3000, 3, 5):totable(), {}
  for i, row in ipairs(rows) do
    row[1], labels[i] = row[1] + (i % 30 == 0 and 2 or 0), i % 30 == 0 and "rare" or "common"
  end
  local suspects = toise.audit(toise.data(rows, labels), QUICK).summary.suspects
  tap.ok(suspects < 10, suspects .. " suspects, with 100 rare rows")
end)

tap.test("a table's learned distances find the few columns that matter", function()
  local rows, labels = toise.randn(400, 14, 3):totable(), {}
  for i, row in ipairs(rows) do
    labels[i] = math.abs(row[1]) > 0.7 and "outer" or "inner"
    row[2], row[3] = 1000 * row[2], i % 7 == 0 and 0 / 0 or row[3]
  end
  local noisy, wrong = toise.data(rows, labels, nil, { missing = "keep" }):mislabel{ rate = 0.05 }
  local found, false_alarms = planted.found(toise.audit(noisy), wrong)
  tap.ok(found >= 16 and false_alarms <= 5, found .. " found, " .. false_alarms .. " false")
  tap.ok(planted.found(toise.audit(noisy, QUICK), wrong) < found)
end)

tap.test("a learner's probabilities join the evidence, and its errors are raised", function()
  local noisy, wrong = apart:mislabel{ rate = 0.06 }
  local findings = toise.audit(noisy, { learner = "nca" })
  tap.equal(planted.rows_with(findings.suspect), wrong)
  tap.ok(findings.score[1] ~= toise.audit(noisy).score[1])
  tap.fails(function() toise.audit(noisy, { learner = toise.learner.knn{ k = 999 } }) end, "999")
end)

tap.test("rows of one group do not vouch for each other", function()
  local rows, labels, groups = apart.x:totable(), apart:labels(), {}
  for row = 1, #rows do
    groups[row] = "patient " .. row
  end
  for i = 1, 12 do -- Rows of the class c1, moved aside.
    table.insert(rows, { table.unpack(rows[3 * i - 2]) })
    rows[#rows][1] = rows[#rows][1] + 6
    table.insert(labels, "c2")
    table.insert(groups, "mislabelled patient")
  end
  tap.equal(toise.audit(toise.data(rows, labels, groups)).summary.suspects, 12)
  tap.ok(toise.audit(toise.data(rows, labels)).summary.suspects < 6)
end)

tap.test("a wrong label is found in classes of identical rows", function()
  local rows, labels = {}, {}
  for row = 1, 24 do
    rows[row], labels[row] = { row <= 12 and 0 or 5 }, (row > 12 or row == 6) and "b" or "a"
  end
  local findings = toise.audit(toise.data(rows, labels))
  tap.equal({ planted.rows_with(findings.suspect), findings.suggested[6] }, { { 6 }, "a" })
end)

tap.test("labels that the columns do not predict are not judged, and not cleared", function()
  for seed, shape in ipairs{ { 300, 5, 2 }, { 100, 400, 4 }, { 600, 16, 120 }, { 900, 2, 3 } } do
    local findings = toise.audit(planted.classes{ rows = shape[1], columns = shape[2],
      classes = shape[3], spread = 0, seed = seed }, { quick = seed > 1 })
    tap.equal({ findings.summary.judged, findings.summary.wrong }, { 0 })
    tap.contains(warnings_of(findings), "no better than chance")
    tap.contains(tostring(findings), "none of the")
  end
end)

tap.test("a file sorted by label gives identical rows no signal", function()
  local rows, labels = {}, {}
  for row = 1, 400 do
    rows[row], labels[row] = { row % 2 }, row <= 200 and "a" or "b"
  end
  tap.equal(toise.audit(toise.data(rows, labels), QUICK).summary.judged, 0)
end)

tap.test("rows of classes that are too small are not judged, and the classes are named", function()
  local labels, one_group = apart:labels(), {}
  labels[1], labels[2], labels[3] = "single", "pair", "pair"
  local findings = toise.audit(toise.data(apart.x, labels))
  tap.equal({ findings.summary.judged, findings.judged[3], findings.suspect[3] },
    { 147, false, false })
  tap.contains(warnings_of(findings), "3 of the 150", '"single", "pair"')
  tap.contains(tostring(findings), "3 more could not be judged")
  for row = 1, #labels do
    one_group[row] = "one"
  end
  tap.contains(warnings_of(toise.audit(toise.data(apart.x, labels, one_group))), "one group")
  tap.equal(toise.audit(toise.data({ { 1 }, { 2 } }, { "a", "b" })).summary.judged, 0)
end)

tap.test("units, offsets, constant columns and a wild cell change no verdict", function()
  local noisy, wrong = apart:mislabel{ rate = 0.06 }
  for _, unit in ipairs{ 1e-300, 1e-8, 1e8, 1e300 } do
    local rows = noisy.x:totable()
    for _, row in ipairs(rows) do
      row[1], row[2], row[6] = unit * row[1], row[2] + 1e9, 7
    end
    rows[1][3] = 1e300
    tap.equal(planted.rows_with(toise.audit(toise.data(rows, noisy:labels())).suspect), wrong)
  end
end)

tap.test("the same seed gives the same scores", function()
  local noisy = planted.classes{ rows = 400, columns = 8, classes = 20, spread = 1 }
  local function scores(seed)
    return toise.audit(noisy, { quick = true, seed = seed }).score
  end
  tap.equal(scores(3), scores(3))
  tap.ok(scores(3)[1] ~= scores(4)[1])
end)

tap.test("rows that are searched in cells keep their wrong labels and duplicates", function()
  local data = planted.classes{ rows = 16000, columns = 2, classes = 2, spread = 20 }
  local rows = {}
  for row = 1, #data do
    rows[row] = row
  end
  rows[#rows + 1] = 17
  local findings = expect_found(data:rows(rows), { rate = 0.01 }, 150, 0)
  tap.equal(findings.duplicate_of[16001], 17)
end)

tap.test("what cannot be audited is refused", function()
  tap.fails(function() toise.audit(toise.data(apart.x)) end, "needs labels")
  tap.fails(function() toise.audit(apart:rows{ 1, 4 }) end, "two classes")
  tap.fails(function() toise.audit(toise.data({ { 1 } }, nil, nil, { targets = { 1 } })) end,
    "numbers to predict")
  tap.fails(function() toise.audit(apart, { k = 3 }) end, 'unknown option "k"')
  tap.fails(function() toise.audit(apart, { quick = "yes" }) end, "true or false")
  tap.fails(function() toise.audit("wine") end, "data set")
end)

tap.test("a table's learners find wrong labels where only two columns together tell", function()
  local x, labels = toise.randn(600, 12, 1), {}
  for i, row in ipairs(x:totable()) do
    labels[i] = row[1] * row[2] > 0 and "same" or "opposite"
  end
  local noisy, wrong = toise.data(x, labels):mislabel{ rate = 0.05 }
  local found, false_alarms = planted.found(toise.audit(noisy), wrong)
  tap.ok(found >= 20 and false_alarms <= 10, ("%d found, %d false"):format(found, false_alarms))
end)

tap.test("a tiny table with text gets no warning about a learner that nobody asked for", function()
  local lines = { "note,size,class" }
  for row = 1, 12 do
    lines[row + 1] = ("parcel %d is late,%d.5,%s"):format(row, row, row > 6 and "a" or "b")
  end
  local data = toise.load(tap.file("tiny.csv", table.concat(lines, "\n")), { text = "note" })
  tap.ok(not warnings_of(toise.audit(data)):find("knn"))
end)

tap.done()
