-- The command line: finds the command, parses its arguments, and turns its end into a status.
local core = require "toise.core"
local guard = require "toise.cli.guard"
local output = require "toise.cli.output"
local parser = require "toise.cli.parser"

local cli = {}

local FAILED, WRONG_CALL = 1, 2

local function dispatch(name, words)
  if name == "--version" then
    output.line("toise " .. core.version)
    return 0
  elseif name == "--help" or name == "-h" then
    output.line(parser.overview())
    return 0
  elseif not name then
    io.stderr:write(parser.overview(), "\n")
    return WRONG_CALL
  end
  local arguments, problem = parser.parse(name, words)
  if not arguments then
    output.complain(problem)
    return WRONG_CALL
  end
  core.configure{ threads = arguments.threads }
  core.on_warning(output.warn)
  guard.output(arguments.output)
  guard.output(arguments.plot)
  local status = parser.command(name).run(arguments)
  output.flush()
  return status or 0
end

local function status_of(words)
  local ok, result = pcall(dispatch, words[1], table.move(words, 2, #words, 1, {}))
  if ok then
    return result
  elseif not core.interrupted() then
    output.complain(tostring(result))
  end
  return FAILED
end

---Runs one command; under mpirun, as one rank of a job.
---@param words string[] The command's name, and its arguments.
---@return integer status
function cli.main(words)
  return require("toise.job").run(function()
    return status_of(words)
  end)
end

return cli
