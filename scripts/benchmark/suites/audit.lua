-- The audit against cleanlab, and the figures of docs/audit.md.
--
-- TOISE_AUDIT_DATA names a folder with tables/classes/*.csv.gz, large/classes/mammography.csv.gz
-- and vectors/banking77_train.npz. docs/audit.md says where they come from.
local bench = require "bench"
local toise = require "toise"

---The F1 of the suspects, and the average precision of the ranking.
---@param findings toise.Findings
---@param wrong integer[]
---@return number f1
---@return number average_precision
local function judge(findings, wrong)
  local is_wrong, flagged, seen, precisions = {}, 0, 0, 0.0
  for _, row in ipairs(wrong) do
    is_wrong[row], flagged = true, flagged + (findings.suspect[row] and 1 or 0)
  end
  for rank, row in ipairs(findings:ranking()) do
    if is_wrong[row] then
      seen = seen + 1
      precisions = precisions + seen / rank
    end
  end
  return 2 * flagged / (#wrong + findings.summary.suspects), precisions / #wrong
end

local function timed_audit(data, options)
  local start = toise.clock()
  local findings = toise.audit(data, options)
  return findings, toise.clock() - start
end

---The numbers that audit_peers.py wrote for a case.
local function peer_figures(name)
  local file <close> = assert(io.open(("%s/audit/%s.txt"):format(bench.inputs, name)))
  local numbers = {}
  for word in file:read("a"):gmatch("%S+") do
    numbers[#numbers + 1] = tonumber(word)
  end
  return numbers
end

---The figures of a case: each of toise's, and then cleanlab's.
local function compare_on(name, extension, options)
  local peer = peer_figures(name)
  local path = ("%s/audit/%s.%s"):format(bench.inputs, name, extension)
  local findings, seconds = timed_audit(toise.load(path), options)
  local f1, precision = judge(findings, table.move(peer, 4, #peer, 1, {}))
  return { name, f1, peer[1], precision, peer[2], seconds, peer[3] }
end

local function compare_on_tables(names, title, options)
  local means = { title, 0, 0, 0, 0, 0, 0 }
  for _, name in ipairs(names) do
    local cells = compare_on(name, "csv", options)
    if not options then
      bench.print_row(cells)
    end
    for j = 2, #cells do
      means[j] = means[j] + cells[j] / #names
    end
  end
  bench.print_row(means)
end

local function compare_with_cleanlab()
  local folder = os.getenv("TOISE_AUDIT_DATA")
  if not folder then
    print("\nSet TOISE_AUDIT_DATA to a folder of data, to compare the audit with cleanlab on them.")
    return
  end
  local tables = {}
  local cases = bench.run("python", bench.scripts .. "/audit_peers.py", bench.inputs, folder)
  for name in cases:gmatch("table%-%S+") do
    tables[#tables + 1] = name
  end
  bench.print_header{ "Data", "F1", "cleanlab", "Average precision", "cleanlab", "Seconds",
    "cleanlab" }
  bench.print_row(compare_on("banking77", "npz"))
  bench.print_row(compare_on("fashion-10k", "npz"))
  compare_on_tables(tables, "mean of the tables")
  compare_on_tables(tables, "the same, quick", { quick = true })

  local findings = toise.audit(toise.load(folder .. "/large/classes/mammography.csv.gz"))
  local rare, flagged = peer_figures("mammography"), 0
  for _, entry in ipairs(findings.summary.confusions) do
    flagged = flagged + (entry.label == "calcification" and entry.rows or 0)
  end
  print(("\nOf mammography's %d rare rows, toise flags %d, and cleanlab %d with LightGBM and %d "
    .. "with logistic regression."):format(rare[1], flagged, rare[2], rare[3]))
end

---Gaussian classes of equal size and unit variance, about random means of deviation `spread`.
local function gaussian_classes(rows, columns, classes, spread)
  local members, labels = {}, {}
  for row = 1, rows do
    members[row] = (row - 1) % classes + 1
    labels[row] = "c" .. members[row]
  end
  local means = toise.randn(classes, columns, 1) * spread
  return toise.data(means:rows(members) + toise.randn(rows, columns, 2), labels)
end

local function report_shapes(shapes)
  bench.print_header{ "Rows", "Columns", "Classes", "Spread", "Wrong labels", "F1",
    "Average precision", "Seconds" }
  for _, shape in ipairs(shapes) do
    local rows, columns, classes, spread, count = table.unpack(shape)
    local noisy, wrong = gaussian_classes(rows, columns, classes, spread)
      :mislabel{ rate = count / rows }
    local findings, seconds = timed_audit(noisy, { quick = true })
    local f1, precision = judge(findings, wrong)
    bench.print_row{ tostring(rows), columns, classes, spread, tostring(#wrong), f1, precision,
      seconds }
  end
end

local function report_clean()
  print()
  print(toise.experiment{
    datasets = { "wine", "iris", "vehicle" },
    learners = { "knn", "clean", { "vote", toise.learner.clean{ by = "vote" } } },
    repeats = 200, train = 0.5, noise = 0.15, progress = false,
  })
end

return {
  { name = "audit-cleanlab", report = compare_with_cleanlab },
  {
    name = "audit-shapes",
    report = function()
      report_shapes{
        { 200, 768, 4, 0.3, 20 }, { 1500, 768, 300, 0.5, 20 }, { 1500, 32, 300, 1, 20 },
      }
    end,
  },
  {
    name = "audit-million",
    report = function()
      report_shapes{ { 100000, 16, 10, 1, 5000 }, { 1000000, 16, 10, 1, 50000 } }
    end,
  },
  { name = "audit-clean", report = report_clean },
}
