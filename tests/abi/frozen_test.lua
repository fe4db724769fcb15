-- Holds the library to the headers of each release, of which tests/abi/RELEASE is a copy. Those
-- copies stand for the plugins and hosts that others have built, and must never be edited.
local build = require "support.build"
local tap = require "support.tap"
local toise = require "toise"

local FROZEN, TODAY = "$root/tests/abi/1.0", ("'%s/include'"):format(build.folder)

-- The headers that a release had, as they are in `folder`.
local function preprocess(release, folder, flags)
  return build.run(([[(cd %s && find toise -name '*.h') | sort | sed 's|.*|#include <&>|' |
    cc -E %s -I%s $(pkg-config --cflags lua5.4) -]]):format(release, flags, folder))
end

-- The declarations of toise's own headers, without comments or layout. A function that a header
-- defines is compiled into its user, so it is left out.
local function declarations(release, folder)
  local lines, own = {}, false
  for line in preprocess(release, folder, ""):gmatch("[^\n]+") do
    local file = line:match('^# %d+ "(.*)"')
    if file then
      own = file:match("/toise/[%w_]+%.h$") or file:match("/toise/kit/[%w_]+%.h$")
    elseif own then
      lines[#lines + 1] = line
    end
  end
  local text = table.concat(lines, " "):gsub("%s+", " "):gsub(" ?([^%w_ ]) ?", "%1")
    :gsub("static inline[^{]*%b{}", "")
    :gsub("%b{}", function(body) return (body:gsub(";", "\n")) end)
  return text:gmatch("[^;]+")
end

-- An enumeration may gain constants at its end, and a struct that starts with `size` fields.
local function keeps(new, old)
  local start, finish = old:match("^(.*[^,]),?(}[%w_]*)$")
  local may_grow = start and (start:find("enum{", 1, true) or start:find("{size_t size\n", 1, true))
  return new == old or may_grow and new:sub(1, #start) == start and new:sub(-#finish) == finish
end

local symbols = build.run(("nm -D --defined-only '%s/lib/libtoise.so.1'"):format(build.folder))

for _, release in ipairs{ "1.0", "1.1" } do
  local frozen = "$root/tests/abi/" .. release

  tap.test(release .. ": every declaration stands, and types grow only at their end", function()
    local today = {}
    for declaration in declarations(frozen, TODAY) do
      today[#today + 1] = declaration
    end
    for old in declarations(frozen, frozen) do
      local kept = false
      for _, new in ipairs(today) do
        kept = kept or keeps(new, old)
      end
      tap.ok(kept, "this has changed, or is gone: " .. old)
    end
  end)

  tap.test(release .. ": every macro stands, and constants keep their values", function()
    local may_change = { TOISE_VERSION = true, TOISE_ABI_MINOR = true }
    local today = preprocess(frozen, TODAY, "-dM")
    local old = preprocess(frozen, frozen, "-dM")
    for name, rest in old:gmatch("#define (TOISE_[%w_]+)([^\n]*\n)") do
      local kept = (may_change[name] or rest:match("^%(")) and rest:sub(1, 1) or rest
      tap.ok(today:find("#define " .. name .. kept, 1, true), name .. " has changed, or is gone")
    end
  end)

  tap.test(release .. ": the library exports every function", function()
    for declaration in declarations(frozen, frozen) do
      local name = declaration:match("^extern.-(toise_[%w_]+)%(")
      tap.ok(not name or symbols:find(" T " .. name .. "\n", 1, true), declaration)
    end
  end)
end

-- The programs in tests/abi/programs were written for 1.0, and stay as they are.
local function compile(name, headers, flags)
  build.run(("cc -I%s $root/tests/abi/programs/%s.c '%s/lib/libtoise.so.1' -lm %s")
    :format(headers, name, build.folder, flags))
end

local function run_host(name, headers)
  compile(name, headers, ("%s -Wl,-rpath,'%s/lib'"):format(build.flags, build.folder))
  return build.run("./a.out")
end

tap.test("structs have grown since 1.0, so the next tests cross a change", function()
  local today = run_host("sizes", TODAY)
  for name, size in run_host("sizes", FROZEN):gmatch("(%a+) (%d+)") do
    tap.ok(tonumber(today:match(name .. " (%d+)")) > tonumber(size), name .. " has not grown")
  end
end)

for kind in ("loss generator manifold optimizer objective kernel learner format"):gmatch("%a+") do
  tap.test(("a plugin built against 1.0 passes the checks of a %s"):format(kind), function()
    compile(kind, FROZEN, ("-shared -fPIC -o %s.so"):format(kind))
    toise.load_plugin(tap.file(kind .. ".so"))
    tap.equal({ toise.check(toise[kind].PLUGIN_NAME()) }, { true })
  end)
end

tap.test("a format built against 1.0 reads its files", function()
  local data = toise.load(tap.file("digits", "TALLY\n314"), { format = "PLUGIN_NAME" })
  tap.equal(data.x:totable(), { { 3 }, { 1 }, { 4 } })
end)

tap.test("parts built against 1.0 work with today's optimizers", function()
  local train, test = toise.dataset("iris"):split{ train = 0.5 }
  for _, learner in ipairs{
    toise.learner.minimize{ objective = "PLUGIN_NAME", optimizer = "adam" },
    toise.learner.rgml{ manifold = "PLUGIN_NAME", optimizer = "trust_regions" },
  } do
    tap.ok(learner:fit(train, { classifier = "knn" }):score(test) > 0.85, tostring(learner))
  end
end)

tap.test("hosts built against 1.0 run", function()
  tap.contains(run_host("host", FROZEN), "thread 8")
  tap.contains(run_host("trials", FROZEN), "fold 0: good", "fold 1: good", "fold 2: good")
end)

tap.done()
