-- Every output guards just what a spreadsheet would run, and toise reads it back as it was.
local command = require "support.command"
local tables = require "toise.table"
local tap = require "support.tap"
local toise = require "toise"

local WRITTEN = {
  ["+"] = "+", ["-"] = "-", ["+/-"] = "+/-", ["-1.5"] = "-1.5", ["'tis"] = "'tis",
  ["=1+1"] = "'=1+1", ["@home"] = "'@home", ["-2+3"] = "'-2+3", ["'=A1"] = "''=A1",
}

tap.test("predict, its probabilities, neighbors and transform write a label alike", function()
  local lines, labels = { "x,label" }, {}
  for label in pairs(WRITTEN) do
    labels[#labels + 1] = label
    lines[#lines + 1] = ("%d.5,%s"):format(#labels, label == "'=A1" and "''=A1" or label)
  end
  tap.file("signs.csv", table.concat(lines, "\n"))
  command.succeeds("toise fit signs.csv --learner 'knn{ k = 1 }' -o signs.npz")
  local function run(words)
    return command.lines((command.succeeds("toise " .. words:gsub("@", "signs.npz signs.csv"))))
  end
  local predicted, near, embedded = run("predict @"), run("neighbors @ -k 1"), run("transform @")
  local header = "," .. run("predict @ --probabilities")[1] .. ","
  for row, label in ipairs(labels) do
    local written = WRITTEN[label]
    local transformed = embedded[row + 1]:match('([^,"]*)"?$')
    tap.equal({ predicted[row], near[row + 1]:match("[^,]*$"), transformed },
      { written, written, written })
    tap.contains(header, "," .. written .. ",")
  end
  command.succeeds("toise predict signs.npz signs.csv > predicted.txt")
  tap.equal(toise.load(tap.file("signs.csv"),
    { labels = tap.file("predicted.txt"), ignore = "label" }):labels(), labels)
end)

tap.test("a label cannot start a formula in a second cell", function()
  tap.file("split.csv", 'x,label\n0.5,"a,=1+1"\n9.5,b\n')
  command.succeeds("toise fit split.csv --learner 'knn{ k = 1 }' -o split.npz")
  tap.equal(command.succeeds("toise predict split.npz split.csv"), '"a,=1+1"\nb\n')
end)

tap.test("random labels, ids and names read back unchanged, and none starts a formula", function()
  local PIECES = { "'", "=", "+", "-", "@", "A", "1", " ", '"', "," }
  math.randomseed(1)
  for _ = 1, 300 do
    local text = ""
    for _ = 1, math.random(4) do
      text = text .. PIECES[math.random(#PIECES)]
    end
    text = text .. "x"
    local data = toise.data({ { 0.5 }, { 1.5 } }, { text, "other" }, nil, { ids = { text, "b" } })
    data:save(tap.file("saved.csv"))
    local back = toise.load(tap.file("saved.csv"), { id = 1 })
    tap.equal({ back:labels()[1], back:ids()[1] }, { text, text })
    local saved = command.lines(tap.read(tap.file("saved.csv")))[2]
    tap.ok(not saved:find('^"? *[=+@-]'), saved)
    local listed = tables.csv({ { key = 1, title = text }, { key = 2, title = "label" } },
      { { 0.5, text }, { 1.5, "other" } })
    back = toise.load(tap.file("listed.csv", listed), { header = true, delimiter = "," })
    tap.equal({ back.features[1], back:labels()[1] }, { text, text })
  end
end)

tap.done()
