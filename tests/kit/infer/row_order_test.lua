-- What `infer` decides about a column depends on its cells, and not on their order.
local command = require "support.command"
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"

local INFER = { infer = true }

local function shuffled(lines)
  local copy = table.move(lines, 1, #lines, 1, {})
  for i = #copy, 2, -1 do
    local j = math.random(i)
    copy[i], copy[j] = copy[j], copy[i]
  end
  return copy
end

local function text_of(header, lines)
  return header .. "\n" .. table.concat(lines, "\n") .. "\n"
end

local function lines_of(count, line)
  local lines = {}
  for row = 1, count do
    lines[row] = line(row)
  end
  return lines
end

-- All that is decided. A refusal counts by the column that it names, as its line must differ.
local function decisions(header, lines)
  local ok, data = pcall(files.load, text_of(header, lines), INFER)
  if not ok then
    return { refused = tostring(data):match("column %d+") }
  end
  return { roles = data.schema.roles, features = data.features, told = data.report.decisions }
end

local function fault(name)
  local lines = command.lines(tap.read("tests/data/faults/" .. name))
  return table.remove(lines, 1), lines
end

local function pick(...)
  return (select(math.random(select("#", ...)), ...))
end

-- Each gives a cell for a row of so many. Most have one kind of cell in their first rows.
local KINDS = {
  function(row) return row end,
  function(row) return 5000 + 3 * row // 2 end,
  function(row) return row // 3 end,
  function() return ("%.2f"):format(math.random()) end,
  function() return pick("red", "green", "blue", "") end,
  function(row, rows) return row < rows * 0.7 and math.random(4) or "5more" end,
  function(row, rows) return row < rows * 0.4 and math.random(40) or "PC " .. math.random(25) end,
  function(row, rows) return row < rows / 3 and math.random(9) or "K" .. row end,
  function(row) return row == 1 and "a note of words" or "N" .. row end,
  function(row, rows) return row < rows / 2 and "" or "2024-01-" .. 10 + row % 18 end,
}

local OUTCOMES = {
  function() return pick("yes", "no") end,
  function(row, rows) return row < rows / 2 and "yes" or "no" end,
  function(row) return row % 15 end,
  function(row) return row // 4 + math.random(3) end,
  function(row, rows) return row < rows / 2 and row % 2 or math.random(99) / 4 end,
}

tap.test("in random tables, shuffling the rows changes no decision", function()
  local read = 0
  for seed = 1, 200 do
    math.randomseed(seed)
    local rows, outcome = math.random(30, 300), pick(table.unpack(OUTCOMES))
    local a, b = pick(table.unpack(KINDS)), pick(table.unpack(KINDS))
    local header = pick("a", "a", "user_id", "OrderNumber") .. ",b,x,y"
    local lines = lines_of(rows, function(row)
      return ("%s,%s,%.3f,%s"):format(a(row, rows), b(row, rows), math.random(), outcome(row, rows))
    end)
    local expected = decisions(header, lines)
    local found = decisions(header, shuffled(lines))
    tap.equal({ seed, found.refused and true or found },
      { seed, expected.refused and true or expected })
    read = read + (expected.roles and 1 or 0)
  end
  tap.ok(read > 100, "too few tables were read")
end)

tap.test("a policy number is the id in any order, and in a sample of the rows", function()
  local header, lines = fault("shuffled_id.csv")
  tap.equal(decisions(header, lines).roles, "dnl")
  tap.equal(decisions(header, table.move(lines, 1, 100, 1, {})).roles, "dnl")
  tap.equal(decisions("claim,x,label", lines), { refused = "column 1" })
end)

tap.test("a counter that the outcome follows is a question, and either flag answers it", function()
  local header, lines = fault("counter_feature.csv")
  math.randomseed(1)
  tap.file("steps.csv", text_of(header, shuffled(lines)))
  local fit = "toise fit steps.csv --learner knn -o steps.npz"
  command.fails(fit, 1, '"temperature"', "--id", "--ignore")
  tap.contains(command.succeeds(fit .. " --id temperature"), "of 1 feature")
  command.succeeds(fit .. " --id false")
  tap.ok(toise.load_model(tap.file("steps.npz"))
    :score(files.load(text_of(header, lines), { target = "y" })) > 0.98)

  local text = text_of(header, lines)
  files.refuses(text:gsub(",[^,]*\n", "\n"),
    { infer = true, labels = tap.file("y", (text:gsub("[^\n]*,", ""))) }, '"temperature"', "`id`")
end)

tap.test("a counter that says nothing of the outcome is the id", function()
  math.randomseed(1)
  local lines = lines_of(200, function(row)
    return ("%d,%.3f,%s"):format(row, math.random(), pick("yes", "no"))
  end)
  tap.equal(decisions("n,x,y", shuffled(lines)).roles, "dnl")
  files.load(text_of("n,x,y", shuffled(lines)))
  files.warned('"n"', "`id`")
end)

tap.test("ids stay ids when every row is written twice", function()
  math.randomseed(1)
  local lines = lines_of(60, function(row)
    return ("%d,%d,u%d@example.org,%.3f,%s"):format(row, 7 * row, row, math.random(), pick(0, 1))
  end)
  local header = "n,user_id,email,x,y"
  tap.equal(decisions(header, lines).roles, "idinl")
  tap.equal(decisions(header, shuffled(table.move(lines, 1, 60, 61))).roles, "idinl")
end)

tap.test("no cell of an id or of a column that is left out reaches a model", function()
  local header, lines = fault("people.csv")
  for _, people in ipairs{ 300, 15 } do
    tap.file("people.csv", text_of(header, lines_of(300, function(row)
      return (lines[row]:gsub("^user%d+", "user" .. row % people))
    end)))
    for _, flags in ipairs{ "", "--ignore email", "--group email" } do
      command.succeeds("toise fit people.csv --learner knn -o people.npz " .. flags)
      local bytes = tap.read(tap.file("people.npz")):gsub("%z", "")
      tap.ok(not bytes:find("example.org", 1, true) and not bytes:find("000%-%d%d%-"), flags)
    end
  end
end)

tap.test("words and fractions count though they come after a million cells", function()
  local wide = ("0,"):rep(997)
  local header = ("a,"):rep(997) .. "x,doors,y"
  local lines = lines_of(1700, function(row)
    local late = row > 1400
    return ("%s%.3f,%s,%s"):format(wide, math.sin(row), late and "5more" or row % 3 + 2,
      late and row / 8 or row % 2)
  end)
  tap.equal(decisions(header, lines).roles:sub(-3), "nct")
  tap.file("late.csv", text_of(header, lines))
  tap.contains(table.concat{ command.succeeds("cat late.csv | toise info -") }, '"doors"; --ignore')
end)

tap.test("grouped thousands count though they come after many measurements", function()
  local lines = lines_of(6000, function(row)
    local cell = (row > 3000 and '"1,0%05.2f"' or "%.2f"):format(row % 20 / 8)
    return ("%.5f,%s,%d"):format(math.sin(row), cell, row % 2)
  end)
  tap.equal(decisions("x,dose,y", lines).roles, "nQl")
  tap.equal(decisions("x,dose,y", shuffled(lines)).roles, "nQl")
end)

tap.done()
