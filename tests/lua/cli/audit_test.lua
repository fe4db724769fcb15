local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

local HEADER = "row,label,suggested,agreement\n"

local function spoil(row, cells)
  cells[3] = row == 41 and "high" or cells[3]
  cells[2] = (row == 2 or row == 30 or row == 50) and "NA" or cells[2]
end

tap.test("clean labels give only the header", function()
  command.two_classes("clean.csv")
  tap.equal({ command.run("toise audit clean.csv") }, { HEADER, "0 of 60 labels look wrong\n", 0 })
end)

tap.test("row counts the file's data rows, with the dropped ones", function()
  command.two_classes("gaps.csv", spoil)
  for _, missing in ipairs{ "drop", "keep" } do
    tap.equal(command.succeeds("toise audit - < gaps.csv --missing " .. missing),
      HEADER .. "41,high,low,0\n")
  end
end)

tap.test("it lists clean's suspects, worst first, and finds most wrong labels", function()
  local noisy, moved = toise.dataset("wine"):mislabel{ rate = 0.1 }
  noisy:save(tap.file("noisy.csv"))
  local rows, listed, last = {}, {}, 0
  local output = command.succeeds("toise audit noisy.csv")
  for row, agreement in output:gmatch("\n(%d+),%d,%d,([%d.]+)") do
    rows[#rows + 1], listed[tonumber(row)] = tonumber(row), true
    tap.ok(tonumber(agreement) >= last)
    last = tonumber(agreement)
  end
  tap.equal(rows, toise.learner.clean():fit(noisy).report.suspects)
  local found = 0
  for _, row in ipairs(moved) do
    found = found + (listed[row] and 1 or 0)
  end
  tap.ok(found > #moved / 2 and found > #rows / 2)
end)

tap.test("--learner is clean's learner, or clean itself", function()
  local function audit(text)
    return (command.succeeds(("toise audit wine --learner '%s'"):format(text)))
  end
  tap.equal(audit("identity"), audit("clean{ learner = identity }"))
  tap.ok(#audit("identity") > #audit("scale"))
end)

tap.test("a label that looks like a formula stays text", function()
  command.two_classes("formula.csv", function(row, cells)
    spoil(row, cells)
    cells[3] = cells[3] == "high" and "=1+1" or '"a,""b"'
  end)
  tap.equal(command.succeeds("toise audit formula.csv --missing drop"),
    HEADER .. '41,\'=1+1,"a,""b",0\n')
end)

tap.test("-o takes the list, but not in place of the data", function()
  command.two_classes("mine.csv", spoil)
  tap.equal(command.succeeds("toise audit mine.csv --missing drop -o list.csv"), "")
  tap.equal(tap.read(tap.file("list.csv")), HEADER .. "41,high,low,0\n")
  command.fails("toise audit mine.csv -o mine.csv", 1, "another name")
end)

tap.test("data without labels is refused", function()
  command.fails("toise audit wine --no-label", 1, "no labels")
end)

tap.done()
