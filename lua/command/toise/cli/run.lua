-- toise run SCRIPT [ARGS...]
local core = require "toise.core"
local flags = require "toise.cli.flags"
local output = require "toise.cli.output"

local run = { summary = "Run a Lua script" }

---@param command table the command's argument parser
function run.configure(command)
  command:usage("Usage: toise run [--threads N] SCRIPT [ARGS...]\n"
    .. "       toise run [--threads N] -e CODE [ARGS...]")
  command:description('Runs a Lua 5.4 script, in which require "toise" gives the library.')
  command:argument("SCRIPT", "The script's file, or - for standard input"):target("script")
  command:argument("ARGS", "The script's own arguments, in its table arg"):args("*"):target("rest")
  command:flag("-e", "Run CODE, with toise loaded, and print the values that it returns")
    :target("inline")
  flags.threads(command)
end

---What follows the script belongs to it, however much it looks like a flag.
---@param words string[]
function run.prepare(words)
  local at = 1
  while words[at] and words[at]:find("^%-.") and words[at] ~= "--" do
    at = at + (words[at] == "--threads" and 2 or 1)
    if words[at - 1] == "-e" then
      break
    end
  end
  if words[at] and words[at] ~= "--" then
    table.insert(words, at, "--")
  end
end

-- The frames below the script are the command line's own.
local function with_traceback(problem)
  local traceback = debug.traceback(tostring(problem), 2)
  traceback = traceback:match("^(.*)\n\t%[C%]: in function 'xpcall'") or traceback
  return (traceback:gsub("\n\t[^\n]*/cli/run%.lua:[^\n]*$", ""))
end

---Prints a warning. In a script the options keep their names in Lua.
---@param message string
function run.warn(message)
  output.note("toise: warning: " .. message)
end

-- Statements, or else an expression.
local function load_line(code)
  local prompt = require "toise.cli.prompt"
  local chunk, problem = load(code, "=-e", "t")
  chunk = chunk or load("return " .. code, "=-e", "t")
  prompt.load_library()
  return chunk and function(...)
    prompt.answer(chunk(...))
  end, problem
end

---@param arguments { script: string, rest: string[], inline?: boolean }
---@return integer status
function run.run(arguments)
  local script, problem
  if arguments.inline then
    script, problem = load_line(arguments.script)
  else
    script, problem = loadfile(arguments.script ~= "-" and arguments.script or nil, "t")
  end
  if not script then
    error(problem, 0)
  end
  core.on_warning(run.warn)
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
