-- toise check PLUGIN.so, FILE.lua or KIND.NAME: the conformance suite, as TAP.
local core = require "toise.core"
local input = require "toise.cli.input"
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
  if not chunk then
    error(problem .. ": write a table, as in '{ k = 3 }'", 0)
  end
  return chunk()
end

-- What one file gives to check: a title, and a list of laws with the function that tries each.
local function suite_of(subject, options, data)
  if type(subject) == "table" then
    return { title = "a cost", laws = { "its gradient is right" }, try = function()
      return (select(2, toise.check(subject))), data and "a cost has its own start"
    end }
  end
  local part = type(subject) == "function" and subject(options)
    or options and core.part(subject.kind, subject, options) or subject
  return { title = tostring(part), laws = core.laws(part), try = function(number)
    return core.try_law(part, number, data)
  end }
end

local function constructor_of(plugin)
  core.find_plugin(plugin.kind, plugin.name) -- Raises if it cannot be loaded.
  return function(options)
    return core.part(plugin.kind, plugin.name, options)
  end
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

-- The plugins that toise finds under this name, or else in this file.
local function open_known(name, file)
  local found = {}
  for _, plugin in ipairs(core.plugins()) do
    local is_named = not file and (name == plugin.name or name == plugin.kind .. "." .. plugin.name)
    local own_file = file and plugin.path and core.stat(plugin.path)
    if is_named or own_file and own_file.identity == file.identity then
      found[#found + 1] = constructor_of(plugin)
    end
  end
  return found
end

local function open(argument)
  local file = core.stat(argument)
  local known = open_known(argument, file and file.type ~= "folder" and file or nil)
  if #known > 0 then
    return known
  elseif argument:find("%.lua$") then
    return open_script(argument)
  elseif not file and not argument:find("/") and not argument:find("%.so$") then
    error(("no file or plugin is named '%s'; see 'toise list'"):format(argument), 0)
  end
  return { constructor_of(core.load_plugin(argument)) }
end

-- Every law rests on the first, that the slots succeed. A later fault may break several laws too.
local function try_laws(suite, before, where)
  local first_with, broken = {}, nil
  for number, name in ipairs(suite.laws) do
    local fault, skipped
    if not broken then
      fault, skipped = suite.try(number)
    end
    if broken then
      report(before + number, ("%s # SKIP until %d passes"):format(name, broken))
    elseif skipped and not fault then
      report(before + number, ("%s # SKIP %s%s"):format(name, where, skipped))
    elseif fault and first_with[fault] then
      report(before + number, name, ("the same fault as in %d"):format(first_with[fault]))
    else
      report(before + number, name, fault)
      if fault then
        first_with[fault], broken = before + number, number == 1 and before + number or nil
      end
    end
  end
  return next(first_with) == nil
end

local check = { summary = "Test a plugin against the laws of its kind" }

---@param command table the command's argument parser
function check.configure(command)
  command:usage("Usage: toise check PLUGIN [--options TABLE] [--data DATA] [OPTIONS]")
  command:description("Tests a plugin's gradients, flags and other promises, and prints TAP.")
  command:argument("PLUGIN",
    "A name such as loss.student, a plugin's .so file, or a .lua file that defines parts")
    :target("plugin")
  command:option("--options", "Its options, as a Lua table: '{ width = 2 }'"):argname("TABLE")
  input.configure_option(command, "Test on the rows of this file, in place of the built-in ones")
end

---@param arguments { plugin: string, options?: string, data?: string }
---@return integer status
function check.run(arguments)
  local loaded, subjects = pcall(open, arguments.plugin)
  if not loaded then
    print("1..1")
    report(1, "it loads", tostring(subjects))
    return 1
  end
  local data = arguments.data and input.load(arguments)
  local suites, count = {}, 0
  for i, subject in ipairs(subjects) do
    suites[i] = suite_of(subject, read_options(arguments.options or "nil"), data)
    count = count + 1 + #suites[i].laws
  end
  print("1.." .. count)
  local status, done = 0, 0
  for _, suite in ipairs(suites) do
    print("# " .. suite.title .. (#suite.laws == 0 and ": its kind has no laws to test" or ""))
    report(done + 1, "it loads")
    status = try_laws(suite, done + 1, data and "on your rows: " or "") and status or 1
    done = done + 1 + #suite.laws
  end
  return status
end

return check
