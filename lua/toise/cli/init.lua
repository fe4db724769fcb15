-- The command line.
local core = require "toise.core"

local cli = {}

---Runs one command.
---@param args string[]
---@return integer status
function cli.main(args)
  if args[1] == "--version" then
    print("toise " .. core.version)
    return 0
  elseif args[1] ~= "run" or not args[2] then
    io.stderr:write("Usage: toise run SCRIPT [ARGS...]\n")
    return 2
  end
  core.on_warning(function(message)
    io.stderr:write("toise: warning: ", message, "\n")
  end)
  _G.arg = table.move(args, 2, #args, 0, {})
  local ok, problem = xpcall(function()
    assert(loadfile(args[2]))(table.unpack(args, 3))
  end, debug.traceback)
  if not ok and not core.interrupted() then
    io.stderr:write("toise: ", tostring(problem), "\n")
  end
  return ok and 0 or 1
end

return cli
