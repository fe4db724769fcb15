-- Builds and runs the programs of docs/examples.
local build = require "support.build"
local tap = require "support.tap"
local toise = require "toise"

local WARNINGS = "-Wall -Wextra -Wpedantic -Wshadow -Wno-unused-parameter -Werror " .. build.flags

local function check_host(program)
  local threads = {}
  for right in build.run(program .. " model.npz"):gmatch("thread %d: (%d+) of %d+ right") do
    threads[#threads + 1] = tonumber(right)
  end
  local _, test = toise.dataset("wine"):split{ train = 0.5, seed = 1 }
  local right = math.floor(toise.load_model(tap.file("model.npz")):score(test) * #test + 0.5)
  tap.equal(threads, { right, right, right, right, right, right, right, right })
  tap.ok(right > 0.9 * #test)
end

tap.test("the examples build with find_package, and without a warning", function()
  build.run(("CFLAGS='-std=c11 %s' cmake -S $root/docs/examples -B examples -G Ninja "
    .. "-DCMAKE_PREFIX_PATH='%s' && cmake --build examples"):format(WARNINGS, build.folder))
end)

tap.test("each of the host's threads predicts as Lua does with the saved model", function()
  check_host("examples/host")
end)

tap.test("a host passes data to its own Lua state, and takes back a model", function()
  tap.equal(build.run("examples/lua_host"), "It is a dog.\n")
end)

tap.test("the timing of one row gives a figure", function()
  tap.ok(build.run("examples/latency scale"):match("^[%d.]+ microseconds a row\n$"))
end)

tap.test("the hosts, and every header, compile as C++", function()
  local flags = ("-std=c++11 %s $(PKG_CONFIG_PATH='%s/lib/pkgconfig' pkg-config --cflags --libs "
    .. "toise lua5.4)"):format(WARNINGS, build.folder)
  -- simd.h is for a plugin's tuned loops, which are written in C.
  build.run(([[(cd '%s/include' && find -L toise -name '*.h') | grep -v simd.h |
    sed 's|.*|#include <&>|' > all.h]])
    :format(build.folder))
  for _, name in ipairs{ "host", "lua_host" } do
    build.run(("c++ -include all.h -x c++ $root/docs/examples/%s.c %s -o %s++")
      :format(name, flags, name))
  end
  check_host("./host++")
  tap.equal(build.run("./lua_host++"), "It is a dog.\n")
end)

tap.test("the loss in C gives the model of the same loss in Lua", function()
  toise.load_plugin(tap.file("examples/loss/cauchy.so"))
  tap.ok(toise.check(toise.loss.cauchy()))
  local written = toise.define.loss{
    name = "written",
    evaluate = function(t, p)
      return (p + 1) * (1 + t):log(), (p + 1) / (1 + t)
    end,
  }
  local iris = toise.dataset("iris")
  tap.near(toise.learner.rgml{ loss = "cauchy" }:fit(iris):metric(),
    toise.learner.rgml{ loss = written() }:fit(iris):metric(), 1e-8)
end)

tap.test("the loss with a tuned loop gives its formula on each instruction set", function()
  tap.file("welsch.lua", [[
    local welsch = require("toise").loss.welsch()
    assert(require("toise").check(welsch))
    print((welsch:evaluate(require("toise").matrix{ { 4 } }, 2):get(1, 1)))
  ]])
  for _, isa in ipairs{ "TOISE_ISA=reference", "TOISE_ISA=baseline", "" } do
    local value = build.run(isa .. " TOISE_PLUGIN_PATH=examples toise run welsch.lua")
    tap.near(tonumber(value), 16 * (1 - math.exp(-0.25)), 1e-12)
  end
end)

tap.test("on the sphere in C, the nearest point to a matrix is its direction", function()
  toise.load_plugin(tap.file("examples/manifold/sphere.so"))
  tap.ok(toise.check(toise.manifold.sphere()))
  local target = toise.matrix{ { 3, 4 } }
  local point = toise.minimize{
    manifold = "sphere",
    start = toise.matrix{ { 1, 0 } },
    cost = function(a)
      return (a - target):norm() ^ 2, 2 * (a - target)
    end,
  }
  tap.near(point, { { 0.6, 0.8 } }, 1e-4)
end)

tap.test("the manual's blocks of C are quoted from the examples", function()
  local examples = tap.shell("cat docs/examples/*.c docs/examples/*/*.c"):gsub("%s+", " ")
  for _, page in ipairs{ "docs/plugins.md", "docs/embedding.md" } do
    for block in tap.read(page):gmatch("```c\n(.-)\n```") do
      tap.ok(examples:find((block:gsub("%s+", " ")), 1, true), page .. " differs in:\n" .. block)
    end
  end
end)

tap.done()
