local build = require "support.build"
local tap = require "support.tap"
local toise = require "toise"

tap.test("a plugin of version 1.0 loads, takes its options, and gives its formula", function()
  build.run(("cc -shared -fPIC $root/tests/abi/frozen_loss.c '%s/lib/libtoise.so.1' -o frozen.so")
    :format(build.folder))
  toise.load_plugin(tap.file("frozen.so"))
  tap.ok(toise.check(toise.loss.frozen()))
  local value, slope = toise.loss.frozen{ weight = 5 }:evaluate(toise.matrix{ { 3 } }, 2)
  tap.near({ value:get(1, 1), slope:get(1, 1) }, { 5 * math.log(4), 5 / 4 }, 1e-14)
  tap.fails(function() toise.loss.frozen{ weight = 0 } end, "weight")
end)

tap.test("every function that the library exports is frozen", function()
  local frozen = tap.read("tests/abi/functions.def")
  local symbols = build.run(("nm -D --defined-only -j '%s/lib/libtoise.so'"):format(build.folder))
  for symbol in symbols:gmatch("%f[%S]toise_%S+") do
    tap.ok(frozen:find("(" .. symbol .. ",", 1, true), "add to tests/abi/functions.def: " .. symbol)
  end
end)

tap.done()
