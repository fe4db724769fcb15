local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

local HEADER = "row,id,label,suggested,score,suspect,duplicate_of,outlier\n"

-- The listing has one suspect, whose line starts with these cells.
local function lists_only(listing, cells)
  local score = listing:match("^" .. HEADER .. cells:gsub("%p", "%%%0") .. ",([%d.]+),1,,0\n$")
  tap.ok(score and tonumber(score) > 0.99, listing)
end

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
    lists_only(command.succeeds("toise audit - < gaps.csv --missing " .. missing), "41,41,high,low")
  end
end)

tap.test("it lists toise.audit's suspects, worst first, and finds most wrong labels", function()
  local noisy, moved = toise.dataset("wine"):mislabel{ rate = 0.1 }
  noisy:save(tap.file("noisy.csv"))
  local rows, listed, last = {}, {}, 1
  local output = command.succeeds("toise audit noisy.csv")
  for row, score in output:gmatch("\n(%d+),%d+,%d,%d,([%d.]+)") do
    rows[#rows + 1], listed[tonumber(row)] = tonumber(row), true
    tap.ok(tonumber(score) <= last)
    last = tonumber(score)
  end
  local findings = toise.audit(noisy)
  tap.equal(rows, table.move(findings:ranking(), 1, findings.summary.suspects, 1, {}))
  local found = 0
  for _, row in ipairs(moved) do
    found = found + (listed[row] and 1 or 0)
  end
  tap.ok(found > #moved / 2 and found > #rows / 2)
end)

tap.test("with any learner, the list is the top of --all's, and holds Lua's scores", function()
  local noisy = toise.dataset("wine"):mislabel{ rate = 0.1 }
  noisy:save(tap.file("noisy.csv"))
  for _, name in ipairs{ "scale", "centroid", "clean" } do
    local listing = command.succeeds("toise audit noisy.csv --learner " .. name)
    local all = command.succeeds("toise audit noisy.csv --all --learner " .. name)
    tap.equal(all:sub(1, #listing), listing)
    local findings = toise.audit(toise.load(tap.file("noisy.csv")), { learner = name })
    tap.equal(#command.lines(listing), 1 + findings.summary.suspects)
    local scores = {}
    for row, score in all:gmatch("\n(%d+),%d+,%d,%d,([^,]+)") do
      scores[tonumber(row)] = tonumber(score)
    end
    tap.near(scores, findings.score, 1e-6)
  end
end)

tap.test("a label that looks like a formula stays text", function()
  command.two_classes("formula.csv", function(row, cells)
    spoil(row, cells)
    cells[3] = cells[3] == "high" and "=1+1" or '"a,""b"'
  end)
  lists_only(command.succeeds("toise audit formula.csv --missing drop"), '41,41,\'=1+1,"a,""b"')
end)

tap.test("-o takes the list, but not in place of the data", function()
  command.two_classes("mine.csv", spoil)
  tap.equal(command.succeeds("toise audit mine.csv --missing drop -o list.csv"), "")
  lists_only(tap.read(tap.file("list.csv")), "41,41,high,low")
  command.fails("toise audit mine.csv -o mine.csv", 1, "another name")
end)

tap.test("data without labels is refused", function()
  command.fails("toise audit wine --no-label", 1, "no labels")
end)

tap.test("--all lists every row, worst first, with ids, duplicates and outliers", function()
  local lines = { "name,x,y,class" }
  for row = 1, 60 do
    local like = row == 50 and 20 or row
    local x = row == 3 and "NA" or math.sin(like) + (row % 2 == 0 and 10 or 0)
    lines[row + 1] = ("n%d,%s,%s,%s"):format(row, x, row == 8 and 500 or math.cos(3 * like),
      (row % 2 == 0 and row ~= 50) and "high" or "low")
  end
  tap.file("named.csv", table.concat(lines, "\n") .. "\n")
  local listing, summary = command.run("toise audit named.csv --all --id name --missing drop")
  tap.ok(listing:find("^row,id,label,suggested,score,suspect,duplicate_of,outlier\n"
    .. "50,n50,low,high,[%d.]+,1,20,0\n"), listing)
  tap.ok(listing:find("\n8,n8,high,high,[%d.e-]+,0,,1\n"), listing)
  tap.equal(select(2, listing:gsub("\n", "")), 60)
  tap.contains(summary, "1 of 59 labels looks wrong", "1 row repeats", "labels disagree",
    "1 row is an outlier")
end)

tap.test("where it cannot judge, it does not say that no label is wrong", function()
  command.two_classes("blind.csv", function(row, cells)
    cells[3] = row % 4 < 2 and "a" or "b"
    cells[1], cells[2] = row % 2, 1
  end)
  command.two_classes("tiny.csv", function(row, cells) cells[3] = "c" .. row % 15 end)
  for _, arguments in ipairs{ "blind.csv", "tiny.csv --learner identity" } do
    local listing, summary = command.run("toise audit " .. arguments)
    tap.equal(listing, HEADER)
    tap.contains(summary, "warning", "none of the 60 labels could be judged")
  end
end)

tap.test("compare moves labels to a similar class", function()
  tap.contains(command.succeeds("toise compare iris --learner knn --noise 0.1 --noise-to similar"),
    "10 % of the training labels moved to a similar class")
  command.fails("toise compare iris --noise-to near", 2, "similar")
end)

tap.done()
