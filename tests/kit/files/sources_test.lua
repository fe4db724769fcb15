-- Where the bytes come from: pipes, gzip, data sets by name, and batches.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local load, holds, refuses = files.load, files.holds, files.refuses

local lines, ROWS, LABELS = {}, {}, {}
for i = 1, 25 do
  ROWS[i], LABELS[i] = { i % 7, i / 4 }, i < 20 and "early" or "late"
  lines[i] = ("%d,%g,%s\n"):format(i % 7, i / 4, LABELS[i])
end
local TEXT = "a,b,kind\n" .. table.concat(lines)

local function saved(name)
  load(TEXT):save(tap.file(name))
  return tap.read(tap.file(name))
end

local contents = {
  csv = TEXT,
  gzip = files.gzip(TEXT),
  npz = saved("data.npz"),
  libsvm = table.concat(lines):gsub("(%d+),([%d.]+),(%a+)", "%3 1:%1 2:%2"),
  arff = "@attribute a real\n@attribute b real\n@attribute c {early,late}\n@data\n"
    .. table.concat(lines),
}

tap.test("every format comes through a pipe or a redirection", function()
  for name, content in pairs(contents) do
    for _, before in ipairs{ "cat '%s' |", "<'%s'" } do
      local output, errors = files.run(before:format(tap.file(name, content)),
        'toise.load("-"):save("-")')
      tap.equal({ output:match("\n.*"), errors }, { TEXT:match("\n.*"), "" })
    end
  end
end)

tap.test("a pipe is read twice for the categories, past the first buffer", function()
  local output = files.run("{ echo a,b,c; yes 1,u,x | head -n 400000; echo 2,v,y; } |",
    'local data = toise.load("-", { categorical = "b" }); print(#data, data.x:get(#data, 3))')
  tap.equal(output, "400001\t1.0\n")
end)

tap.test("standard input is named in a message", function()
  tap.contains(select(2, files.run("printf '' |", 'toise.load("-")')), "standard input", "empty")
end)

tap.test("a path that is no file is named", function()
  tap.fails(function() toise.load(tap.file("absent.csv")) end, "absent.csv", "No such file")
  tap.fails(function() toise.load(tap.file("")) end, "folder")
  tap.fails(function() toise.load("a\0b") end, "path")
end)

tap.test("gzip may have several pieces, and is checked to its end", function()
  holds(load(files.gzip(TEXT:sub(1, 40)) .. files.gzip(TEXT:sub(41))), ROWS, LABELS)
  holds(load(contents.gzip .. ("\0"):rep(500)), ROWS, LABELS)
  refuses(contents.gzip .. "\0\0more", nil, "gzip", "damaged")
  refuses(contents.gzip:sub(1, -2), nil, "gzip", "cut short")
  refuses(contents.gzip:sub(1, -9) .. "\0\0\0\0" .. contents.gzip:sub(-4), nil, "gzip", "damaged")
  refuses(files.gzip(contents.gzip), nil, "twice")
  refuses(files.gzip(contents.npz), nil, "unpack")
end)

tap.test("the batches of every format add up to the file", function()
  for _, content in pairs(contents) do
    local rows, labels, firsts = {}, {}, {}
    for batch in toise.batches(tap.file("sample", content), { rows = 10 }) do
      table.move(batch.x:totable(), 1, #batch, #rows + 1, rows)
      table.move(batch:labels(), 1, #batch, #labels + 1, labels)
      firsts[#firsts + 1] = batch.report.first_row
    end
    tap.equal({ rows, labels, firsts }, { ROWS, LABELS, { 1, 11, 21 } })
  end
end)

tap.test("every batch has the columns of the whole file", function()
  local next_batch = toise.batches(tap.file("sample", "a,b\nu,x\nu,x\nv,y\n"),
    { rows = 2, categorical = "a" })
  holds(next_batch(), { { 1, 0 }, { 1, 0 } }, { "x", "x" })
  holds(next_batch(), { { 0, 1 } }, { "y" })
  tap.equal({ next_batch(), (next_batch()) }, {})
  holds(toise.batches(tap.file("sample", "x 1:1\ny 3:1\n"), { rows = 1 })(),
    { { 1, 0, 0 } }, { "x" })
end)

tap.test("batches take a file of labels, and pass over rows that are dropped", function()
  local next_batch = toise.batches(tap.file("sample", "1\n2\n?\n?\n5\n"),
    { rows = 2, missing = "drop", labels = tap.file("labels", "a\nb\nc\nd\ne\n") })
  holds(next_batch(), { { 1 }, { 2 } }, { "a", "b" })
  local last = next_batch()
  holds(last, { { 5 } }, { "e" })
  tap.equal(last.report.dropped_rows, { 3, 4 })
end)

tap.test("batches stop for good at a fault", function()
  local next_batch = toise.batches(tap.file("sample", TEXT .. "1,oops,late\n"), { rows = 25 })
  tap.equal(#next_batch(), 25)
  tap.fails(next_batch, "line 27")
  tap.fails(next_batch, "stopped")
  tap.fails(function() toise.batches(tap.file("sample"), { rows = 0 }) end, "rows")
end)

tap.test("batches read a file that the memory limit does not hold", function()
  local before = "yes 1,2,3,4,5,6,7,8,9,x | head -n 400000 | TOISE_MEMORY=12M"
  tap.contains(select(2, files.run(before, 'toise.load("-")')), "memory limit", "batches")
  tap.equal(files.run(before, [[
    local rows = 0
    for batch in toise.batches("-", { rows = 5000 }) do
      rows = rows + #batch
    end
    print(rows)]]), "400000\n")
end)

tap.test("batches of numbers come from a pipe that never ends", function()
  local endless = "ulimit -f 99999; yes 1,2.5,x |"
  tap.equal(files.run(endless, 'print(#toise.batches("-", { rows = 7 })())'), "7\n")
end)

tap.test("a file reads the same in a script, in batches, by name and in a command", function()
  local path = tap.file("people.csv", "id,plan,age,churn\n731,basic,34,no\n502,pro,29,yes\n"
    .. "218,basic,51,no\n940,pro,27,yes\n")
  local rows = { { 1, 0, 34 }, { 0, 1, 29 }, { 1, 0, 51 }, { 0, 1, 27 } }
  local labels, features = { "no", "yes", "no", "yes" }, { "plan=basic", "plan=pro", "age" }
  holds(toise.load(path), rows, labels, features)
  holds(toise.batches(path)(), rows, labels, features)
  tap.equal(files.run(("TOISE_DATA='%s'"):format(tap.file("")),
    'print(table.unpack(toise.dataset("people").features))'), table.concat(features, "\t") .. "\n")
  tap.contains(tap.shell(("toise info '%s'"):format(path)), table.concat(features, ", "))
  tap.fails(function() toise.load(path, { infer = false }) end, "basic")
end)

tap.test("the bundled sets have their published sizes", function()
  for name, size in pairs{ breast = { 683, 10, 2 }, ionosphere = { 351, 34, 2 },
    iris = { 150, 4, 3 }, letter = { 20000, 16, 26 }, scale = { 625, 4, 3 },
    vehicle = { 846, 18, 4 }, wine = { 178, 13, 3 } } do
    local data, test = toise.dataset(name)
    tap.equal({ #data, #data.features, #data.classes, test, data.report.warnings[1] }, size)
  end
  tap.equal(toise.dataset("iris").x:totable()[1], { 5.1, 3.5, 1.4, 0.2 })
end)

tap.test("TOISE_DATA lists folders, and NAME.t holds a set's own test rows", function()
  tap.file("mine.csv.gz", contents.gzip)
  tap.file("diabetes", "1 1:1\n")
  tap.file("splice", "1 1:1 3:1\n-1 1:2\n")
  tap.file("splice.t", "1 2:1\n")
  local output, errors = files.run(("XDG_DATA_HOME=/absent TOISE_DATA='/absent::%s'")
    :format(tap.file("")), [[
    local _, test = toise.dataset("splice")
    print(#toise.dataset("mine"), #toise.dataset("pima"), #test, #test.features)
    toise.dataset("svmguide1")]])
  tap.equal(output, "25\t1\t1\t3\n")
  tap.contains(errors, "svmguide1", "fetch-data", "TOISE_DATA")
end)

tap.test("an unknown name lists the bundled sets, and a name is no path", function()
  tap.fails(function() toise.dataset("whine") end, '"whine"', "wine", "TOISE_DATA")
  tap.fails(function() toise.dataset("../data/wine") end, "no data set")
end)

tap.done()
