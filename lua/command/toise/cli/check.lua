-- toise check PLUGIN.so: the conformance suite, as TAP.
local core = require "toise.core"
local toise = require "toise"

local function report(number, name, fault)
  print(("%s %d - %s"):format(fault and "not ok" or "ok", number, name))
  if fault then
    print("# " .. fault:gsub("\n", "\n# "))
  end
  io.stdout:flush() -- A plugin may crash in the next law.
end

-- As in a learner's expression, each kind's table is at hand.
local function read_options(text)
  local chunk, problem = load("return " .. text, "=--options", "t", setmetatable({}, {
    __index = toise,
  }))
  return (chunk or error(problem, 0))()
end

local check = { summary = "Test a plugin against the laws of its kind" }

---@param command table the command's argument parser
function check.configure(command)
  command:description("Tests a plugin's gradients, flags and other promises, and prints TAP.")
  command:argument("plugin", "The plugin's .so file")
  command:option("--options", "Its options, as a Lua table: '{ width = 2 }'"):argname("TABLE")
end

---@param arguments { plugin: string, options?: string }
---@return integer status
function check.run(arguments)
  local loaded, plugin = pcall(core.load_plugin, arguments.plugin)
  if not loaded then
    print("1..1")
    report(1, "it loads", plugin)
    return 1
  end
  local part = core.part(plugin.kind, plugin.name, read_options(arguments.options or "nil"))
  local laws = core.laws(part)
  print("1.." .. #laws + 1)
  print("# " .. tostring(part))
  report(1, "it loads")
  local status = 0
  for number, name in ipairs(laws) do
    local fault = core.try_law(part, number)
    report(number + 1, name, fault)
    status = fault and 1 or status
  end
  return status
end

return check
