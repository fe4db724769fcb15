-- toise help [NAME]
local core = require "toise.core"
local output = require "toise.cli.output"
local parser = require "toise.cli.parser"

local help = { summary = "Show a plugin's options, or a command's" }

---@param command table the command's argument parser
function help.configure(command)
  command:usage("Usage: toise help [NAME]")
  command:description("Shows what a plugin or a command does, and its options.")
  command:argument("NAME", "A command, or a plugin as in rgml or loss.student; see 'toise list'")
    :args("?"):target("name")
end

local function show_option(option, margin)
  local default = option.required and " Required."
    or option.default_text and (" Default: %s."):format(option.default_text) or ""
  local meaning = option.help == "" and "" or option.help:gsub("%.$", "") .. ". "
  output.entry("  " .. option.name, meaning .. "Takes " .. option.takes .. "." .. default, margin)
end

local function show_plugin(plugin)
  output.entry(("%s.%s:"):format(plugin.kind, plugin.name), plugin.help, 2)
  local flags = {}
  for flag in pairs(plugin.flags) do
    flags[#flags + 1] = flag
  end
  table.sort(flags)
  if #flags > 0 then
    output.line("\nFlags: " .. table.concat(flags, ", "))
  end
  output.line(#plugin.options > 0 and "\nOptions:" or "\nIt has no options.")
  local margin = 0
  for _, option in ipairs(plugin.options) do
    margin = math.max(margin, #option.name + 4)
  end
  for _, option in ipairs(plugin.options) do
    show_option(option, margin)
  end
end

-- Several kinds may have a plugin of one name, as with lmnn.
local function find_plugins(name)
  local kind, own_name = name:match("([^.]+)%.([^.]+)$")
  if kind then
    return { core.plugin(kind, own_name) }
  end
  local found, names = {}, {}
  for _, entry in ipairs(core.plugins()) do
    names[#names + 1] = entry.name
    if entry.name == name then
      found[#found + 1] = core.plugin(entry.kind, name)
    end
  end
  if #found == 0 and #core.plugins(name) > 0 then
    error(("'%s' is a kind of plugin: 'toise list %s' lists them"):format(name, name), 0)
  elseif #found == 0 then
    error(("no plugin or command is named '%s'; %s")
      :format(name, parser.guess(name, names) or "see 'toise list'"), 0)
  end
  return found
end

---@param arguments { name?: string }
function help.run(arguments)
  local name = arguments.name
  if not name or parser.command(name) then
    output.line(name and parser.help(name) or parser.overview())
    return
  end
  for index, plugin in ipairs(find_plugins(name)) do
    if index > 1 then
      output.line()
    end
    show_plugin(plugin)
  end
end

return help
