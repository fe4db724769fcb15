-- toise list [KIND]
local core = require "toise.core"
local output = require "toise.cli.output"
local toise = require "toise"

local list = { summary = "List the learners and the other plugins" }

---@param command table the command's argument parser
function list.configure(command)
  command:usage("Usage: toise list [KIND]")
  command:description("Lists the bundled plugins and those on TOISE_PLUGIN_PATH. "
    .. "'toise help NAME' shows one's options.")
  command:argument("KIND", "Only this kind: " .. table.concat(core.kinds, ", "))
    :args("?"):target("kind")
end

---@param arguments { kind?: string }
function list.run(arguments)
  local plugins = toise.plugins(arguments.kind)
  if #plugins == 0 then
    error(('there is no plugin of the kind "%s": the kinds are %s; '
      .. "'toise help NAME' shows one plugin")
      :format(arguments.kind, table.concat(core.kinds, ", ")), 0)
  end
  local kind_width, name_width = 0, 0
  for _, plugin in ipairs(plugins) do
    kind_width = math.max(kind_width, #plugin.kind)
    name_width = math.max(name_width, #plugin.name)
  end
  -- A line each, for grep.
  for _, plugin in ipairs(plugins) do
    output.line(output.printable(plugin.kind .. (" "):rep(kind_width + 2 - #plugin.kind)
      .. plugin.name .. (" "):rep(name_width + 2 - #plugin.name)
      .. (plugin.error and "BROKEN: " .. plugin.error or plugin.help)))
  end
end

return list
