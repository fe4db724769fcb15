-- Copies and near-copies do not vouch for each other, in the audit and in clean.
local command = require "support.command"
local planted = require "support.planted"
local tap = require "support.tap"
local toise = require "toise"

local QUICK = { quick = true }

local CLEANERS = {
  toise.learner.clean(), toise.learner.clean{ by = "vote" }, toise.learner.clean{ learner = "knn" },
}

---The rows, and then their copies: row i is there `times(i)` times in all.
---@param data toise.Data
---@param times fun(row: integer): integer
---@param change? fun(value: number, noise: number): number Applied to each cell of a copy.
---@return toise.Data
---@return integer[] originals The original of each row.
local function with_copies(data, times, change)
  local originals = {}
  for row = 1, #data do
    originals[row] = row
  end
  for row = 1, #data do
    for _ = 2, times(row) do
      originals[#originals + 1] = row
    end
  end
  local copied = data:rows(originals)
  if not change then
    return copied, originals
  end
  local rows = copied.x:totable()
  local noise = toise.randn(#rows, #rows[1], 7):totable()
  for i = #data + 1, #rows do
    for j, value in ipairs(rows[i]) do
      rows[i][j] = change(value, noise[i][j])
    end
  end
  return toise.data(rows, copied:labels()), originals
end

local function pick(list, rows)
  local picked = {}
  for i, row in ipairs(rows) do
    picked[i] = list[row]
  end
  return picked
end

local function flags_of(rows, count)
  local flags = {}
  for row = 1, count do
    flags[row] = false
  end
  for _, row in ipairs(rows) do
    flags[row] = true
  end
  return flags
end

local function dropped_by(cleaner, data)
  return flags_of(cleaner:fit(data).report.suspects, #data)
end

local function twice()
  return 2
end

local function patterns(data, wrong)
  local labels = data:labels()
  return {
    ["every row twice"] = twice,
    ["a third of the rows"] = function(row) return row % 3 == 1 and 2 or 1 end,
    ["one class eight times"] = function(row) return labels[row] == "c1" and 8 or 1 end,
    ["one wrong row 300 times"] = function(row) return row == wrong[1] and 300 or 1 end,
  }
end

local CHANGES = {
  jitter = function(value, noise) return value + 0.005 * noise end,
  rounding = function(value) return math.floor(50 * value + 0.5) / 50 end,
}

local function noisy_classes(columns, spread, seed)
  return planted.classes{ rows = 150, columns = columns, classes = 3, spread = spread, seed = seed }
    :mislabel{ rate = 0.06, seed = seed }
end

tap.test("the command lists both copies of each wrong row", function()
  local noisy, wrong = noisy_classes(5, 8, 1)
  with_copies(noisy, twice):save(tap.file("twice.csv"))
  for _, flags in ipairs{ "", " --all", " --learner scale", " --all --learner nca" } do
    local _, summary = command.run("toise audit twice.csv" .. flags)
    tap.contains(summary, ("%d of 300 labels look wrong"):format(2 * #wrong))
  end
end)

tap.test("copies and near-copies change no finding, in a table or in vectors", function()
  for seed, shape in ipairs{ { 5, 2 }, { 12, 1 }, { 100, 0.4 } } do
    local noisy, wrong = noisy_classes(shape[1], shape[2], seed)
    local once = toise.audit(noisy, QUICK)
    tap.ok(planted.found(once, wrong) > #wrong / 2)
    for name, times in pairs(patterns(noisy, wrong)) do
      for _, change in ipairs{ "none", "jitter", "rounding" } do
        local copied, originals = with_copies(noisy, times, CHANGES[change])
        local findings = toise.audit(copied, QUICK)
        tap.ok(findings.summary.duplicates == #copied - #noisy,
          ("%d columns, %s, %s"):format(shape[1], name, change))
        for _, key in ipairs{ "score", "suspect", "suggested", "outlier" } do
          tap.equal(findings[key], pick(once[key], originals))
        end
      end
    end
  end
end)

tap.test("the learned distances of a table, and a given learner, see no copy", function()
  local noisy = toise.dataset("vehicle"):split{ train = 0.3 }:mislabel{ rate = 0.1 }
  local copied, originals = with_copies(noisy, twice)
  for _, options in ipairs{ {}, { learner = toise.learner.knn{ k = 1 } } } do
    local once = toise.audit(noisy, options)
    tap.equal(toise.audit(copied, options).score, pick(once.score, originals))
  end
end)

tap.test("a copy in another group is a copy", function()
  local noisy, wrong = noisy_classes(5, 8, 1)
  local copied, originals = with_copies(noisy, twice)
  local groups = {}
  for row = 1, #copied do
    groups[row] = "patient " .. row
  end
  tap.equal(toise.audit(toise.data(copied.x, copied:labels(), groups)).suspect,
    pick(flags_of(wrong, #noisy), originals))
end)

tap.test("of copies whose labels disagree, the wrong one is suspect", function()
  local data = planted.classes{ rows = 150, columns = 5, classes = 3, spread = 8 }
  for _, change in ipairs{ "none", "jitter" } do
    local noisy, wrong = with_copies(data, twice, CHANGES[change]):mislabel{ rate = 0.06 }
    local findings = toise.audit(noisy)
    tap.equal(planted.rows_with(findings.suspect), wrong)
    tap.ok(findings.summary.conflicts > #wrong)
    for _, cleaner in ipairs(CLEANERS) do
      tap.equal(dropped_by(cleaner, noisy), findings.suspect)
    end
  end
end)

tap.test("the more copies of a row have another label, the higher its score", function()
  local data = planted.classes{ rows = 300, columns = 5, classes = 2, spread = 0.8 }
  local rows, labels = data.x:totable(), data:labels()
  local middle = {}
  for j = 1, 5 do
    middle[j] = 0
    for _, row in ipairs(rows) do
      middle[j] = middle[j] + row[j] / #rows
    end
  end
  local function score_beside(rivals)
    local more_rows, more_labels = { middle, table.unpack(rows) }, { "c1", table.unpack(labels) }
    for _ = 1, rivals do
      table.insert(more_rows, middle)
      table.insert(more_labels, "c2")
    end
    return toise.audit(toise.data(more_rows, more_labels), QUICK).score[1]
  end
  tap.ok(score_beside(0) < score_beside(1) and score_beside(1) < score_beside(5))
end)

tap.test("rows that are equal by chance are separate observations", function()
  -- Three flags, whose parity is the class. No row tells of another, unless they are equal.
  local rows, labels = {}, {}
  for i, row in ipairs(toise.randn(400, 3, 1):totable()) do
    rows[i] = { row[1] > 0 and 1 or 0, row[2] > 0 and 1 or 0, row[3] > 0 and 1 or 0 }
    labels[i] = (rows[i][1] + rows[i][2] + rows[i][3]) % 2 == 0 and "even" or "odd"
  end
  local noisy, wrong = toise.data(rows, labels):mislabel{ rate = 0.05 }
  local findings = toise.audit(noisy, QUICK)
  tap.equal(planted.rows_with(findings.suspect), wrong)
  tap.equal(findings.summary.duplicates, 400 - 8)
  tap.equal(dropped_by(CLEANERS[3], noisy), findings.suspect)
end)

tap.test("a repeated table has the same scores, even if some rows are equal by chance", function()
  local rows, labels = toise.randn(400, 8, 1):totable(), {}
  for i, row in ipairs(rows) do
    labels[i] = row[1] + row[2] + row[3] > 0 and "high" or "low"
    for j, value in ipairs(row) do
      row[j] = value > 0 and 1 or 0
    end
  end
  local all_cases = toise.dataset("scale"):mislabel{ rate = 0.1 }
  for _, data in ipairs{ toise.data(rows, labels), all_cases } do
    for _, times in ipairs{ 2, 8 } do
      local originals = {}
      for row = 1, times * #data do
        originals[row] = (row - 1) % #data + 1
      end
      local copied = data:rows(originals)
      tap.equal(toise.audit(copied, QUICK).score, pick(toise.audit(data, QUICK).score, originals))
    end
  end
end)

tap.test("the rows of a tight class, or of its few clusters, are no copies", function()
  for _, shape in ipairs{ { 200, 40, 40 }, { 240, 12, 3 }, { 900, 6, 6 } } do
    local data = planted.classes{ rows = shape[1], columns = 10, classes = shape[2], spread = 100 }
    local labels = {}
    for row = 1, #data do
      labels[row] = "c" .. (row - 1) % shape[3]
    end
    local noisy, wrong = toise.data(data.x, labels):mislabel{ rate = 0.01 }
    local findings = toise.audit(noisy, QUICK)
    tap.equal({ findings.summary.duplicates, planted.rows_with(findings.suspect) }, { 0, wrong })
  end
end)

tap.test("a class of one row and its copies is not judged", function()
  local data = planted.classes{ rows = 150, columns = 5, classes = 3, spread = 8 }
  local labels = data:labels()
  labels[1] = "single"
  local findings = toise.audit((with_copies(toise.data(data.x, labels), function(row)
    return row == 1 and 5 or 1
  end)))
  tap.equal(findings.summary.judged, 149)
  tap.contains(findings.summary.warnings[1], "5 of the 154", "copies do not count", '"single"')
end)

tap.test("clean drops the same rows with copies as without", function()
  local noisy, wrong = noisy_classes(5, 2, 1)
  for _, cleaner in ipairs(CLEANERS) do
    local once = dropped_by(cleaner, noisy)
    for _, times in pairs(patterns(noisy, wrong)) do
      for _, change in ipairs{ "none", "jitter" } do
        local copied, originals = with_copies(noisy, times, CHANGES[change])
        tap.equal(dropped_by(cleaner, copied), pick(once, originals))
      end
    end
  end
end)

tap.test("clean learns the same model from doubled rows", function()
  local train, test = toise.dataset("wine"):split{ train = 0.5 }
  local noisy = train:mislabel{ rate = 0.15 }
  for _, cleaner in ipairs(CLEANERS) do
    local once, doubled = cleaner:fit(noisy), cleaner:fit((with_copies(noisy, twice)))
    tap.near(doubled:votes(test), once:votes(test), 0)
    tap.equal(doubled.report.judged, 2 * #noisy)
  end
end)

tap.done()
