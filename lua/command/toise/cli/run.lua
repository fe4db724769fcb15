-- toise run SCRIPT [ARGS...]
local core = require "toise.core"
local flags = require "toise.cli.flags"
local output = require "toise.cli.output"

local run = { summary = "Run a Lua script" }

---@param command table the command's argument parser
function run.configure(command)
  command:usage("Usage: toise run [--threads N] SCRIPT [ARGS...]")
  command:description('Runs a Lua 5.4 script, in which require "toise" gives the library.')
  command:argument("SCRIPT", "The script's file, or - for standard input"):target("script")
  command:argument("ARGS", "The script's own arguments, in its table arg"):args("*"):target("rest")
  flags.threads(command)
end

---What follows the script belongs to it, however much it looks like a flag.
---@param words string[]
function run.prepare(words)
  local at = 1
  while words[at] and words[at]:find("^%-.") and words[at] ~= "--" do
    at = at + (words[at] == "--threads" and 2 or 1)
  end
  if words[at] and words[at] ~= "--" then
    table.insert(words, at, "--")
  end
end

-- The frames below the script are the command line's own.
local function with_traceback(problem)
  local traceback = debug.traceback(tostring(problem), 2)
  return traceback:match("^(.*)\n\t%[C%]: in function 'xpcall'") or traceback
end

---@param arguments { script: string, rest: string[] }
---@return integer status
function run.run(arguments)
  local script, problem = loadfile(arguments.script ~= "-" and arguments.script or nil, "t")
  if not script then
    error(problem, 0)
  end
  -- In a script the options keep their names in Lua.
  core.on_warning(function(message)
    output.note("toise: warning: " .. message)
  end)
  _G.arg = { [0] = arguments.script, table.unpack(arguments.rest) }
  package.loaded.argparse = nil -- It keeps the `arg` that it saw when it was loaded.
  local ok, traceback = xpcall(script, with_traceback, table.unpack(arguments.rest))
  if not ok and not core.interrupted() then
    io.stdout:flush()
    io.stderr:write("toise: " .. tostring(traceback) .. "\n")
  end
  return ok and 0 or 1
end

return run
