-- The commands, and the parsing of their arguments.
local argparse = require "argparse"
local output = require "toise.cli.output"

---The module toise.cli.NAME.
---@class toise.Command
---@field summary string
---@field configure fun(command: table) Adds its arguments to an argparse parser.
---@field prepare? fun(words: string[]) Changes the words before they are parsed.
---@field run fun(arguments: table): integer? Returns its status, unless that is 0.

local parser = {}

local GROUPS = {
  { title = "On your own data", "compare", "audit", "fit", "predict", "explain", "neighbors",
    "transform", "report", "info" },
  { title = "Search and matching", "distance", "same", "calibrate", "with_rows", "export" },
  { title = "Scripts and plugins", "run", "merge", "list", "help", "new", "check" },
}

local INTRODUCTION = [[
Usage: toise COMMAND [ARGS...]

Learns a distance from your data, to predict, search and find wrong labels.]]

local ADVICE = [[

Start with 'toise compare wine', on a bundled data set. 'toise COMMAND --help'
shows a command's options, and 'toise --version' the version. On a terminal,
'toise' alone opens a Lua prompt.]]

---@param name string
---@return toise.Command? command Nil if there is none of this name.
function parser.command(name)
  for _, group in ipairs(GROUPS) do
    for _, known in ipairs(group) do
      if known == name then
        return (require("toise.cli." .. name))
      end
    end
  end
end

---The help of the whole program.
---@return string
function parser.overview()
  local lines = { INTRODUCTION }
  for _, group in ipairs(GROUPS) do
    lines[#lines + 1] = "\n" .. group.title .. ":"
    for _, name in ipairs(group) do
      lines[#lines + 1] = ("  %-11s%s"):format(name, parser.command(name).summary)
    end
  end
  lines[#lines + 1] = ADVICE
  return table.concat(lines, "\n")
end

local function build(name)
  local command = argparse("toise " .. name):help_max_width(output.WIDTH)
  command:add_help{ hidden = true }:help_usage_margin(2):help_description_margin(24)
  parser.command(name).configure(command)
  return command
end

---The help of one command.
---@param name string
---@return string
function parser.help(name)
  return build(name):get_help()
end

-- argparse puts its guess on a second line. Any short option is one slip from any other.
local function guess_in(problem)
  local guess = problem:match("\nDid you (mean .*)$")
  return guess and not guess:find("'%-.'") and "did you " .. guess or nil
end

---"did you mean 'NAME'?", if a command or one of the other names is one slip away.
---@param typed string
---@param others string[]
---@return string?
function parser.guess(typed, others)
  local program, seen = argparse("toise"), {}
  for _, names in ipairs{ others, table.unpack(GROUPS) } do
    for _, name in ipairs(names) do
      seen[name] = seen[name] or program:command(name)
    end
  end
  local is_known, problem = program:pparse{ "--", typed }
  if is_known then -- To argparse, a dash is as good as an underscore.
    return ("did you mean '%s'?"):format((typed:gsub("%-", "_")))
  end
  return guess_in(problem)
end

local function unknown_command(name)
  if name:find("^%-") then
    return ("the command comes first, before '%s'; see 'toise --help'"):format(name)
  end
  local guess = name:find("%.lua$") and ("did you mean 'toise run %s'?"):format(name)
    or parser.guess(name, {})
  return ("unknown command '%s'; %s"):format(name, guess or "see 'toise --help'")
end

---A command's arguments by name, or nil and what is wrong with the call. --help ends the program.
---@param name string
---@param words string[]
---@return table? arguments
---@return string problem
function parser.parse(name, words)
  local command = parser.command(name)
  if not command then
    return nil, unknown_command(name)
  elseif command.prepare then
    command.prepare(words)
  end
  local built = build(name)
  local ok, result = built:pparse(words)
  if ok then
    return result, ""
  end
  local problem = result:gsub("\nDid you mean .*", "")
  if problem:find("^too many arguments") or problem:find("^missing ") then
    problem = ("%s: the call is '%s'"):format(problem, built:get_usage():match("^Usage: ([^\n]*)"))
  end
  return nil, ("%s; %s"):format(problem, guess_in(result) or ("see 'toise %s --help'"):format(name))
end

return parser
