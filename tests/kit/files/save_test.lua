-- Data files read back the same, and a failed save leaves the old file whole.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local holds = files.holds

local EXTENSIONS = { "csv", "tsv", "npz" }
local AWKWARD = { "=1+1", 'a"b', "50%_x", "<b>", "`ls`", "a,b", "a;b", "a\tb", "two\nlines",
  "a\r\nb",
  " pad ", "#1", "# note", "NA", "?", "+1", "1", "1.0", "01", "1,5", "1:2", "@data", "%", "猫",
  "caf\xe9", '"', "'", "true", "label", "x1", "0", "\xef\xbb\xbfmark", "PK\3\4" }

local function again(data, extension, options)
  local path = tap.file("saved." .. extension)
  data:save(path)
  files.warnings = {}
  options = options or {}
  options.infer = false
  return toise.load(path, options)
end

local function quoted(text)
  return '"' .. text:gsub('"', '""') .. '"'
end

tap.test("every double reads back exactly", function()
  math.randomseed(1)
  local rows = { { 0, -0.0, 0.1 }, { 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308 },
    { 1e15, 1e22, 1e23 }, { 2 ^ 53, 1e-5, 1 / 3 } }
  for i = 5, 3000 do
    local bits = math.random(0) & ~(1 << 52 + i % 11)
    rows[i] = { ("d"):unpack(("i8"):pack(bits)), math.random() * 10 ^ math.random(-20, 20),
      math.random(-1e6, 1e6) / 1000 }
  end
  for _, extension in ipairs{ "csv", "npy", "npz" } do
    local x = again(toise.matrix(rows), extension, { label = false }).x
    tap.equal(x:totable(), rows)
    tap.equal(1 / x:get(1, 2), -math.huge)
  end
end)

tap.test("numbers are written as people write them", function()
  toise.matrix{ { 1, -0.1, 1234.5678, 1e-7, 1e20, 100000 } }:save(tap.file("numbers.csv"))
  tap.equal(tap.read(tap.file("numbers.csv")), "1,-0.1,1234.5678,1e-07,1e+20,100000\n")
end)

tap.test("awkward labels read back, together and alone", function()
  for _, extension in ipairs(EXTENSIONS) do
    local rows = {}
    for i, label in ipairs(AWKWARD) do
      rows[i] = { i, 0.5 }
      holds(again(toise.data({ rows[i] }, { label }), extension), { rows[i] }, { label })
    end
    holds(again(toise.data(rows, AWKWARD), extension, { label = 3 }), rows, AWKWARD)
  end
end)

tap.test("awkward names read back", function()
  for _, name in ipairs(AWKWARD) do
    local data = files.load(("%s,%s,kind\n1.5,2,x\n3,4,y\n")
      :format(quoted(name), quoted(name .. 2)),
      { header = true })
    for _, extension in ipairs(EXTENSIONS) do
      holds(again(data, extension), { { 1.5, 2 }, { 3, 4 } }, { "x", "y" }, { name, name .. 2 })
    end
  end
end)

tap.test("names that are mostly numbers read back", function()
  local data = files.load("first,1,2\n2,3,1\n4,5,7\n", { header = true })
  holds(again(data, "csv"), { { 2, 3 }, { 4, 5 } }, { "1", "7" }, { "first", "1" })
end)

tap.test("a label that holds a table of its own reads back", function()
  local rows, labels = { { 1, 2 } }, { "t\t1\t2\n3\t4\t5\n6\t7\t8" }
  holds(again(toise.data(rows, labels), "csv"), rows, labels)
end)

tap.test("a first feature without a name does not turn into row names", function()
  local data = files.load("id,,b,kind\n7,0,2,x\n8,1,4,y\n", { ignore = "id" })
  holds(again(data, "csv"), { { 0, 2 }, { 1, 4 } }, { "x", "y" }, { "x1", "b" })
end)

tap.test("a file that toise read is written with the same header", function()
  local text = "age,dose,patient,outcome\n30,0.5,p1,good\n40,nan,p2,bad\n"
  local data = files.load(text, { group = "patient", missing = "keep" })
  data:save(tap.file("visits.CSV"))
  tap.equal(tap.read(tap.file("visits.CSV")), text)
  tap.equal(again(data, "npz", { missing = "keep" }):groups(), { "p1", "p2" })
end)

tap.test("a .npy is NumPy's layout, and says that it loses the labels", function()
  files.warnings = {}
  toise.data({ { 1, 2 } }, { "a" }):save(tap.file("saved.npy"))
  files.warned("no labels", ".npz")
  local header = "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 2), }"
  tap.equal(tap.read(tap.file("saved.npy")),
    files.npy_with(header .. (" "):rep(117 - #header), ("<dd"):pack(1, 2)))
end)

tap.test("an extension without a writer is refused", function()
  for _, name in ipairs{ "a.xlsx", "a.csv.gz", "a.arff" } do
    tap.fails(function() toise.dataset("iris"):save(tap.file(name)) end, name, ".csv", ".npz")
  end
  tap.fails(function() toise.dataset("iris"):save(tap.file("absent/a.csv")) end, "No such file")
end)

tap.test("a save that runs out of room leaves the old file, and nothing else", function()
  local folder = tap.file("full")
  for name, saved in pairs{ ["data.csv"] = "data", ["data.npz"] = "data", ["data.npy"] = "data.x",
    ["model.npz"] = "toise.learner.knn():fit(data)" } do
    tap.shell(("rm -rf '%s'; mkdir '%s'"):format(folder, folder))
    local path = tap.file("full/" .. name, "old")
    local _, errors = files.run("trap '' XFSZ; ulimit -f 8;",
      ("local data = toise.dataset('vehicle'); %s:save(%q)"):format(saved, path))
    tap.contains(errors, name, "cannot write", "too large")
    tap.equal({ tap.read(path), (tap.shell(("ls -A '%s'"):format(folder))) },
      { "old", name .. "\n" })
  end
end)

tap.test("a link stays a link, and the permissions stay", function()
  local target, link = tap.file("target", "old"), tap.file("link")
  tap.shell(("chmod 640 '%s'; ln -s target '%s'"):format(target, link))
  require("toise.core").save_bytes(link, "new\0bytes")
  tap.equal(tap.read(target), "new\0bytes")
  tap.equal(tap.shell(("stat -c %%a '%s'; readlink '%s'"):format(target, link)), "640\ntarget\n")
end)

tap.test("a link to a file that is not there yet stays a link", function()
  local link = tap.file("dangling")
  tap.shell(("ln -s new '%s'; ln -s loop '%s'"):format(link, tap.file("loop")))
  require("toise.core").save_bytes(link, "bytes")
  tap.equal({ tap.read(tap.file("new")), (tap.shell(("readlink '%s'"):format(link))) },
    { "bytes", "new\n" })
  tap.fails(function() require("toise.core").save_bytes(tap.file("loop"), "") end, "symbolic links")
end)

tap.test("a save that is killed leaves the old file, and nothing else", function()
  tap.shell(("mkdir '%s'"):format(tap.file("killed")))
  local path = tap.file("killed/data.csv", "old")
  -- Past the limit on a file's size, the system kills the process in the middle of its save.
  local _, _, status = files.run("ulimit -c 0; ulimit -f 8;",
    ("toise.dataset('vehicle'):save(%q)"):format(path))
  tap.equal(tap.shell("kill -l " .. status), "XFSZ\n")
  tap.equal({ tap.read(path), (tap.shell(("ls -A '%s'"):format(tap.file("killed")))) },
    { "old", "data.csv\n" })
end)

tap.test("a model's bytes are its file's, and open as the same model", function()
  local iris = toise.dataset("iris")
  local model = toise.learner.knn():fit(iris)
  model:save(tap.file("model.npz"))
  tap.equal(model:bytes(), tap.read(tap.file("model.npz")))
  tap.equal(toise.model_from_bytes(model:bytes()):predict(iris), model:predict(iris))
  tap.fails(function() toise.model_from_bytes(model:bytes():sub(1, 900)) end, "bytes", "damaged")
  tap.fails(function() toise.model_from_bytes("") end, "not a model")
end)

tap.test("a model goes through pipes", function()
  local save = tap.file("save.lua",
    'local toise = require "toise"; toise.learner.knn{ k = 1 }:fit(toise.dataset "iris"):save "-"')
  tap.equal(files.run(("toise run '%s' |"):format(save),
    'print(toise.load_model("-"):score(toise.dataset "iris"))'), "1.0\n")
end)

tap.done()
