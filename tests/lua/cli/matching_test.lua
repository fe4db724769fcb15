-- toise distance, same, calibrate and with_rows.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

local function numbers(text)
  local found = {}
  for i, line in ipairs(command.lines(command.succeeds(text))) do
    found[i] = tonumber(line) or false
  end
  return found
end

-- Of the pairs at distance 1, two in three match; of those at distance 12, one in three.
tap.file("line.csv", "name,x,y\na,0,0\nb,1,0\nc,20,0\nd,21,0\ne,40,0\nf,41,0\n"
  .. "g,12,0\nh,32,0\ni,52,0\n")
tap.file("known.csv", "a,b,1\nc,d,1\ne,f,0\na,g,1\nc,h,0\ne,i,0\n")
tap.file("first.csv", "x,y\n0,0\n1,NA\n5,5\n")
tap.file("second.csv", "y,x\n4,3\n1,1\n17,10\n")
command.succeeds("toise fit line.csv --id name --no-label --learner identity -o plain.npz")

tap.test("distance pairs two files by row and column name, and a dropped row is a blank", function()
  tap.equal(numbers("toise distance plain.npz first.csv second.csv --missing drop"),
    { 5, false, 13 })
end)

tap.test("--pairs gives a line for each of its lines, in their order", function()
  tap.equal(numbers("toise distance plain.npz line.csv --pairs known.csv"), { 1, 1, 1, 12, 12, 12 })
  tap.file("one.csv", "i,a\n")
  tap.equal(numbers("toise distance plain.npz line.csv --pairs one.csv"), { 52 })
end)

tap.test("after calibrate, same rises as the distance falls, as in Lua", function()
  command.fails("toise same plain.npz line.csv --pairs known.csv", 1, "pairs")
  tap.contains(command.succeeds("toise calibrate plain.npz line.csv --pairs known.csv -o m.npz"),
    "6 pairs")
  local found = numbers("toise same m.npz line.csv --pairs known.csv")
  tap.ok(found[1] > 0.5)
  tap.near(found[4], 1 - found[1], 1e-5) -- The known pairs are symmetric.
  tap.equal(found[1], toise.load_model(tap.file("m.npz")):same({ 0, 0 }, { 1, 0 }))
end)

tap.test("pairs that are missing, given twice or uneven are refused", function()
  command.fails("toise same m.npz line.csv", 1, "second file", "--pairs")
  command.fails("toise same m.npz line.csv line.csv --pairs known.csv", 1, "either")
  tap.file("short.csv", "x,y\n1,2\n3,4\n")
  command.fails("toise distance m.npz second.csv short.csv", 1, "3 rows", "short.csv has 2")
  tap.file("unknown.csv", "a,b\na,z\n")
  command.fails("toise same m.npz line.csv --pairs unknown.csv", 1, "line 2", '"z"')
  command.fails("toise calibrate m.npz line.csv --pairs known.csv -o known.csv", 1, "another name")
end)

tap.test("with_rows makes new rows neighbours under their ids, with a new class", function()
  tap.file("old.csv", "name,x,class\na,0,low\nb,1,low\nc,10,high\nd,11,high\n")
  tap.file("new.csv", "name,x,class\ne,100,far\nf,103,far\n")
  command.succeeds("toise fit old.csv --id name --learner 'knn{ k = 1 }' -o old.npz")
  tap.contains(command.succeeds("toise with_rows old.npz new.csv -o new.npz"), "2 more rows")
  tap.equal(command.succeeds("printf 'x\\n102\\n2\\n' | toise neighbors new.npz - -k 1"),
    "row,rank,neighbor,distance,label\n1,1,f,1,far\n2,1,b,1,low\n")
  command.fails("toise with_rows old.npz new.csv --no-label -o none.npz", 1, "need labels")
end)

tap.test("a header may put the columns of pairs and triplets in another order", function()
  local tuples = require "toise.cli.tuples"
  local data = toise.load(tap.file("line.csv"), { label = false })
  tap.equal(tuples.triplets(tap.file("order.csv", "Negative,anchor,positive\n3,1,2\n"), data),
    { { 1, 2, 3 } })
  tap.equal({ tuples.pairs(tap.file("order.csv", ",same,x,y\n0,1,2,3\n1,0,4,5\n"), data) },
    { { { 2, 3 } }, { { 4, 5 } } })
end)

tap.done()
