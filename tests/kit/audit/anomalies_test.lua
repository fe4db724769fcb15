local planted = require "support.planted"
local tap = require "support.tap"
local toise = require "toise"

local function classes(columns)
  return planted.classes{ rows = 600, columns = columns, classes = 3, spread = 2, seed = columns }
end

local function audit(rows, labels)
  return toise.audit(toise.data(rows, labels), { quick = true })
end

local function moved(row, by)
  local copy = {}
  for j, value in ipairs(row) do
    copy[j] = value + by * math.sin(j * (#row + value))
  end
  return copy
end

tap.test("plain Gaussian classes have no duplicates and hardly an outlier", function()
  for _, columns in ipairs{ 1, 2, 5, 30, 200 } do
    local summary = toise.audit(classes(columns), { quick = true }).summary
    tap.ok(summary.duplicates <= 1 and summary.outliers <= 3,
      ("%d columns: %d, %d"):format(columns, summary.duplicates, summary.outliers))
  end
end)

tap.test("copies name the first of their set, which is in conflict if its labels differ", function()
  for _, columns in ipairs{ 6, 200 } do
    local rows, labels = classes(columns).x:totable(), classes(columns):labels()
    rows[100], rows[400], rows[500] = rows[10], moved(rows[10], 0.02), moved(rows[21], 0.02)
    local findings = audit(rows, labels)
    tap.equal(planted.rows_with(findings.duplicate_of), { 100, 400, 500 })
    tap.equal({ findings[100].duplicate_of, findings[400].duplicate_of,
      findings[500].duplicate_of }, { 10, 10, 21 })
    tap.equal(planted.rows_with(findings.conflict), { 21, 500 })
    tap.contains(tostring(findings), "3 rows repeat", "2 rows are in sets")
  end
end)

tap.test("a file that was appended to itself, and a crowd of copies, are found whole", function()
  local rows, labels = classes(10).x:totable(), classes(10):labels()
  for row = 1, 600 do
    rows[600 + row], labels[600 + row] = moved(rows[row], 0.01), labels[row]
  end
  for row = 1201, 1300 do
    rows[row], labels[row] = moved(rows[1], 1e-6 * (row - 1200)), labels[1]
  end
  local first = audit(rows, labels).duplicate_of
  for row = 1, 1300 do
    tap.equal(first[row], row > 1200 and 1 or row > 600 and row - 600)
  end
end)

tap.test("rows far from all others are outliers, alone or in a pair", function()
  for _, columns in ipairs{ 4, 200 } do
    local rows, labels = classes(columns).x:totable(), classes(columns):labels()
    rows[7], rows[8] = moved(rows[7], 20), moved(rows[8], 20)
    rows[9] = rows[8]
    rows[300][2] = 999
    tap.equal(planted.rows_with(audit(rows, labels).outlier), { 7, 8, 9, 300 })
  end
end)

tap.test("a rare category is no outlier", function()
  local rows, labels = classes(5).x:totable(), classes(5):labels()
  for i, row in ipairs(rows) do
    row[6] = i % 200 == 0 and 1 or 0
  end
  local outlier = audit(rows, labels).outlier
  tap.ok(not (outlier[200] or outlier[400] or outlier[600]))
end)

tap.done()
