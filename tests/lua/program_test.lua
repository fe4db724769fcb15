-- The program, and the module in the stock interpreter.
local tap = require "support.tap"
local core = require "toise.core"

-- Sends Ctrl-C once the script has printed a line. Returns the errors and the status.
local function interrupt(source)
  local script = tap.file("endless.lua", 'print("ready") io.stdout:flush()\n' .. source)
  local pipe = tap.file("pipe")
  local _, errors, status = tap.shell(([[
    rm -f '%s' && mkfifo '%s'
    toise run '%s' > '%s' &
    read -r line < '%s' && sleep 0.1 && kill -INT $! && wait $!]])
    :format(pipe, pipe, script, pipe, pipe))
  return errors, status
end

-- The file stays empty if the program had to end by force.
local CLEAN_UP = [[
local _ <close> = setmetatable({}, { __close = function()
  io.open(os.getenv("TMPDIR") .. "/closed", "w"):write("closed"):close()
end })
]]

for name, loop in pairs{
  ["a loop in Lua"] = "while true do end",
  ["a long fit"] = [[
    local toise = require "toise"
    local endless = toise.optimizer.gradient_descent{ tolerance = 0, max_iterations = 1e9 }
    toise.learner.nca{ optimizer = endless }:fit(toise.dataset("vehicle"))]],
} do
  tap.test("Ctrl-C unwinds " .. name .. ", and gives status 130", function()
    local mark = tap.file("closed", "")
    local errors, status = interrupt(CLEAN_UP .. loop)
    tap.equal({ status, tap.read(mark) }, { 130, "closed" })
    tap.ok(not errors:find("traceback"), errors)
  end)
end

tap.test("Ctrl-C ends a script that catches every error", function()
  tap.equal(select(2, interrupt("while true do pcall(function() while true do end end) end")), 130)
end)

tap.test("the program finds its modules through a link, from any folder", function()
  local link = tap.file("linked")
  local output = tap.shell(("ln -s '%s/bin/toise' '%s' && cd / && LUA_PATH= '%s' --version")
    :format(core.prefix, link, link))
  tap.contains(output, core.version)
end)

tap.test("a bad TOISE_MEMORY is an error of one line", function()
  local _, errors, status = tap.shell("TOISE_MEMORY=lots toise run " .. tap.file("empty.lua", ""))
  tap.equal({ status, select(2, errors:gsub("\n", "")) }, { 1, 1 })
  tap.contains(errors, "TOISE_MEMORY")
end)

tap.test("the stock interpreter requires the module, which prints nothing itself", function()
  if tap.shell(("ldd '%s/bin/toise'"):format(core.prefix)):find("libasan") then
    tap.skip("the stock interpreter cannot load a sanitized module")
  end
  local script = tap.file("stock.lua", [[
    local toise = require "toise"
    toise.warn("unheard")
    io.write(#toise.learner.rml():fit(toise.dataset("letter")).classes)]])
  for _, pattern in ipairs{ "?.lua", "?/init.lua" } do
    local paths = ("LUA_PATH='%s/share/lua/5.4/%s' LUA_CPATH='%s/lib/lua/5.4/?.so'")
      :format(core.prefix, pattern, core.prefix)
    tap.equal({ tap.shell(paths .. " lua5.4 " .. script) }, { "26", "", 0 })
  end
end)

tap.done()
