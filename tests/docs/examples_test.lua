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

tap.test("the variant of spd keeps its blocks apart in RGML", function()
  toise.load_plugin(tap.file("examples/manifold/spd_blocks.so"))
  tap.equal({ toise.check(toise.manifold.spd_blocks()) }, { true })
  local iris = toise.dataset("iris")
  local model = toise.learner.rgml{ manifold = "spd_blocks" }:fit(iris, { classifier = "knn" })
  tap.equal(model.report.stop, "converged")
  tap.ok(model:score(iris) > 0.95)
end)

tap.test("the soft-max objective passes its checks, and learns", function()
  toise.load_plugin(tap.file("examples/objective/log_nca.so"))
  tap.equal({ toise.check(toise.objective.log_nca()) }, { true })
  local train, test = toise.dataset("wine"):split{ train = 0.5 }
  local learner = toise.learner.pipeline{ "scale", toise.learner.minimize{ objective = "log_nca" } }
  tap.ok(learner:fit(train, { classifier = "knn" }):score(test) > 0.9)
end)

tap.test("under clean, the outside voter names its neighbours by the user's rows", function()
  toise.load_plugin(tap.file("examples/learner/manhattan.so"))
  tap.equal({ toise.check(toise.learner.manhattan()) }, { true })
  local wine = toise.dataset("wine")
  local noisy = toise.learner.scale():fit(wine):transform(wine):mislabel{ rate = 0.2 }
  local model = toise.learner.clean{ learner = "manhattan" }:fit(noisy)
  model:save(tap.file("manhattan.npz"))
  local x, found_itself = noisy.x:totable(), 0
  local rows, distances = toise.load_model(tap.file("manhattan.npz")):neighbors(noisy, 1)
  for i, row in ipairs(x) do
    local distance = 0
    for j, value in ipairs(x[rows:get(i, 1)]) do
      distance = distance + math.abs(value - row[j])
    end
    tap.near(distances:get(i, 1), distance, 1e-9)
    found_itself = found_itself + (distance == 0 and 1 or 0)
  end
  tap.ok(found_itself > #x / 2 and found_itself < #x, "clean must drop some rows, not most")
end)

tap.test("the kernel's float tile keeps the laws, and serves kernel_ridge", function()
  toise.load_plugin(tap.file("examples/kernel/rational.so"))
  local train, test = toise.dataset("wine"):split{ train = 0.5, seed = 1 }
  tap.equal({ toise.check(toise.kernel.rational()) }, { true })
  tap.ok(toise.learner.kernel_ridge{ kernel = "rational" }:fit(train):score(test) > 0.9)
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
