-- A small file that stands for a huge one is refused, in a process with a cap on its memory and on
-- its processor time.
local files = require "support.files"
local tap = require "support.tap"

local function refused(call, content, ...)
  local _, errors, status = files.run("ulimit -t 60; TOISE_MEMORY=" .. (call.memory or "32M"),
    ("toise.%s(%q, %s)"):format(call[1], tap.file("sample", content), call.options))
  tap.equal(status, 1)
  tap.contains(errors, "sample: ", ...)
end

local DATA, ROOMY, MODEL = { "load" }, { "load", memory = "512M" }, { "load_model" }
local STRICT = { "load", options = "{ infer = false }" }

-- About 4 GB from 4 MB: the pieces of a gzip file follow each other.
local function bomb(start, unit)
  return files.gzip(start) .. files.gzip(unit:rep((1 << 20) // #unit)):rep(4096)
end

local function header(descr, shape)
  return files.npy_with(("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }")
    :format(descr, shape), "")
end

tap.test("a gzip bomb of rows stops at the memory limit", function()
  refused(DATA, bomb("a,b,c\n", "0,0,x\n"), "memory limit")
  refused(DATA, bomb("a,b,c\n", "u,0,x\n"), "memory limit")
  refused(DATA, bomb("", "1 1:1 9:1\n"), "memory limit")
end)

tap.test("a gzip bomb without rows stops at the limit on a line", function()
  refused(DATA, bomb("", "\0"), "NUL")
  refused(DATA, bomb("", "a"), "memory limit")
  refused(DATA, bomb('a,b\n1,"', "a,b\n"), "memory limit")
  refused(ROOMY, bomb("", "a"), "128 MB")
  refused(DATA, bomb("a,b\n1,x\n", "\n"), "2000000 lines")
  refused(DATA, bomb("a,b\n1,x\n", "#\n"), "2000000 lines")
  refused(DATA, bomb("a,b\n1,x\n", (" "):rep(1023) .. "\n"), "128 MB")
end)

tap.test("too many columns are refused", function()
  refused(ROOMY, files.gzip(("1,"):rep(5000001) .. "\n"), "columns", "5000000")
  refused(DATA, header("|u1", "1, 5000001"), "columns", "5000000")
  refused(DATA, ("1 1:1\n"):rep(1000) .. "1 4000000:1\n", "memory limit")
end)

tap.test("a header that claims a petabyte is refused", function()
  refused(STRICT, header("<f8", "1000000000, 125000"), "TB")
  refused(DATA, header("<f8", "1000000000, 125000"), "cut short")
  refused(STRICT, header("<f8", "125000000000000, 1"), "rows")
  refused(DATA, header("<f8", "4294967296, 4294967296, 4294967296"), "claims")
  refused(DATA, header("<U99999999999", "1,"), "header")
  refused(DATA, "\x93NUMPY\2\0\xff\xff\xff\xff", "64 kB")
  refused(DATA, files.zip{ { "x.npy", header("<f8", "1000000000, 125000") } }, "claims")
  refused(DATA, files.zip{ { "x.npy", header("<f8", "1, 1"), size = 0xfffffff0 } }, "claims")
end)

tap.test("a zip bomb is refused before it is unpacked", function()
  local zeros = files.gzip(header("<f8", "1000000, 5") .. ("\0"):rep(40000000))
  refused(DATA, files.zip{ { "x.npy", gzipped = zeros } }, "memory limit")
  refused(MODEL, files.zip{ { "model.json", gzipped = zeros } }, "100 times")
  refused(MODEL, files.zip{ { "model.json", '{ "a": { "$array": "x" } }' },
    { "x.npy", gzipped = zeros } }, "100 times")
  refused(MODEL, files.zip{ { "model.json", gzipped = files.gzip("[" .. ("[],"):rep(1000000)) } },
    "memory limit")
end)

tap.test("nesting 10,000 deep is refused", function()
  refused(MODEL, files.zip{ { "model.json", ("["):rep(10000) .. ("]"):rep(10000) } }, "100 deep")
  refused(MODEL, files.zip{ { "model.json", ('{"a":'):rep(150) .. 1 .. ("}"):rep(150) } },
    "100 deep")
  refused(DATA, header("<f8", ("("):rep(10000)), "header")
  local nested = {}
  for _ = 1, 10000 do
    nested = { nested }
  end
  tap.fails(function() files.load("1,2\n", { ignore = nested }) end, "deep")
end)

tap.test("a cell of a megabyte is read, and one of over 16 is refused with its line", function()
  local function file(words)
    return "text,label\na short one,x\n" .. ("abc "):rep(words) .. "end,y\n"
  end
  tap.equal(files.load(file(1 << 18), { infer = true }).column_types, { "text" })
  files.refuses(file(1 << 22), { infer = true }, "line 3", '"text"', "16 MB")
end)

tap.done()
