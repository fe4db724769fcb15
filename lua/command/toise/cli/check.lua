-- toise check PLUGIN.so or FILE.lua: the conformance suite, as TAP.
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

-- What one file gives to check: a title, and a list of laws with the function that tries each.
local function suite_of(subject, options)
  if type(subject) == "table" then
    return { title = "a cost", laws = { "its gradient is right" }, try = function()
      return (select(2, toise.check(subject)))
    end }
  end
  local part = type(subject) == "function" and subject(options)
    or options and core.part(subject.kind, subject, options) or subject
  return { title = tostring(part), laws = core.laws(part), try = function(number)
    return core.try_law(part, number)
  end }
end

local function open_plugin(path)
  local plugin = core.load_plugin(path)
  return { function(options)
    return core.part(plugin.kind, plugin.name, options)
  end }
end

-- The parts, constructors and costs that a Lua file returns; or else the parts that it defines.
local function open_script(path)
  local script, problem = loadfile(path, "t")
  require("toise.cli.prompt").load_library()
  local define, defined, is_constructor = core.define, {}, {}
  rawset(core, "define", function(...)
    local constructor = define(...)
    defined[#defined + 1], is_constructor[constructor] = constructor, true
    return constructor
  end)
  local returned = {}
  local function add(value, depth)
    local is_cost = type(value) == "table" and rawget(value, "start") ~= nil
    if core.type(value) == "part" or is_constructor[value] or is_cost then
      returned[#returned + 1] = value
    elseif type(value) == "table" and depth > 0 then
      for _, item in ipairs(value) do
        add(item, depth - 1)
      end
    end
  end
  add({ (script or error(problem, 0))() }, 2)
  return returned[1] and returned or defined[1] and defined
    or error(path .. " neither defines a part, nor returns a part or a cost", 0)
end

local check = { summary = "Test a plugin against the laws of its kind" }

---@param command table the command's argument parser
function check.configure(command)
  command:description("Tests a plugin's gradients, flags and other promises, and prints TAP.")
  command:argument("plugin", "The plugin's .so file, or a .lua file that defines parts")
  command:option("--options", "Its options, as a Lua table: '{ width = 2 }'"):argname("TABLE")
end

---@param arguments { plugin: string, options?: string }
---@return integer status
function check.run(arguments)
  local path = arguments.plugin
  local loaded, subjects = pcall(path:find("%.lua$") and open_script or open_plugin, path)
  if not loaded then
    print("1..1")
    report(1, "it loads", tostring(subjects))
    return 1
  end
  local suites, count = {}, 0
  for i, subject in ipairs(subjects) do
    suites[i] = suite_of(subject, read_options(arguments.options or "nil"))
    count = count + 1 + #suites[i].laws
  end
  print("1.." .. count)
  local status, done = 0, 0
  for _, suite in ipairs(suites) do
    print("# " .. suite.title)
    report(done + 1, "it loads")
    for number, name in ipairs(suite.laws) do
      local fault = suite.try(number)
      report(done + 1 + number, name, fault)
      status = fault and 1 or status
    end
    done = done + 1 + #suite.laws
  end
  return status
end

return check
