-- toise new KIND NAME: writes a small working plugin from the template of its kind.
local core = require "toise.core"

-- For each kind that has a template, a learner that uses such a plugin.
local USES = {
  loss = "rgml{ loss = loss.PLUGIN_NAME() }",
  generator = "rml{ generator = generator.PLUGIN_NAME() }",
  manifold = "rgml{ manifold = manifold.PLUGIN_NAME() }",
  optimizer = "rgml{ optimizer = optimizer.PLUGIN_NAME() }",
  objective = "minimize{ objective = objective.PLUGIN_NAME() }",
  map = "nca{ map = map.PLUGIN_NAME() }",
  kernel = "rml{ kernel = kernel.PLUGIN_NAME() }",
  learner = "PLUGIN_NAME()",
  measure = "tune{ candidates = { rgml, gmml }, measure = measure.PLUGIN_NAME() }",
}

-- The kinds that kernel_ridge takes, and so the default predictor.
local IN_KERNEL_RIDGE = {
  loss = true, generator = true, optimizer = true, map = true, kernel = true,
}

local TO_AUTO = [[
  toise fit wine -o wine.npz --also '%s'
]]

local NEXT_STEPS = [[
Wrote PLUGIN_NAME/PLUGIN_NAME.c and PLUGIN_NAME/CMakeLists.txt. Build it, check it and use it:

  cmake -S PLUGIN_NAME -B PLUGIN_NAME/build && cmake --build PLUGIN_NAME/build
  toise check PLUGIN_NAME/build/PLUGIN_KIND/PLUGIN_NAME.so
  export TOISE_PLUGIN_PATH="$PWD/PLUGIN_NAME/build"
  toise compare wine --learner identity --learner '%s'
]]

local NEXT_STEPS_IN_LUA = [[
Wrote PLUGIN_NAME/PLUGIN_KIND/PLUGIN_NAME.lua. Check it and use it:

  export TOISE_PLUGIN_PATH="$PWD/PLUGIN_NAME"
  toise check PLUGIN_KIND.PLUGIN_NAME
  toise compare wine --learner identity --learner '%s'
]]

-- The template of a manifold in Lua is a sphere, whose matrices rgml cannot use.
local USES_IN_LUA = setmetatable({
  manifold = "pipeline{ scale, nca{ manifold = manifold.PLUGIN_NAME() } }",
}, { __index = USES })

-- Users will write toise.KIND.NAME, so it must be a name in Lua.
local function check_name(name)
  if not (name:match("^[A-Za-z][A-Za-z0-9_]*$") and #name <= 64 and load("local " .. name)) then
    error(('"%s" cannot name a plugin: use a letter and then up to 63 letters, digits or '
      .. "underscores, and no keyword of Lua"):format((name:gsub("%c", "?"))), 0)
  end
end

local function template(name)
  local file <close> = assert(io.open(core.prefix .. "/share/toise/templates/" .. name))
  return file:read("a")
end

-- mkdir fails on anything that exists, so nothing is ever overwritten.
local function make_folder(name)
  local pipe <close> = assert(io.popen("mkdir " .. name .. " 2>&1"))
  local problem = pipe:read("l")
  if problem then
    error(("cannot make the folder %s (%s): choose another name or place")
      :format(name, problem:match(".*: (.*)") or problem), 0)
  end
end

local function exists(kind, name)
  for _, plugin in ipairs(core.plugins(kind)) do
    if plugin.name == name then
      return true
    end
  end
  return false
end

local new = { summary = "Write a small working plugin, to start your own from" }

---@param command table the command's argument parser
function new.configure(command)
  command:usage("Usage: toise new KIND NAME [--lua]")
  command:description("Writes NAME.c and its CMakeLists.txt in the new folder NAME.")
  local kinds = {}
  for _, kind in ipairs(core.kinds) do
    kinds[#kinds + 1] = USES[kind] and kind or nil
  end
  command:argument("KIND", "The kind of plugin"):target("kind"):choices(kinds)
  command:argument("NAME", "Its name, as in toise.KIND.NAME"):target("name")
  command:flag("--lua", "Write it in Lua, as NAME/KIND/NAME.lua")
end

---@param arguments { kind: string, name: string, lua?: boolean }
function new.run(arguments)
  local kind, name = arguments.kind, arguments.name
  check_name(name)
  local values = { KIND = kind, NAME = name, PREFIX = (core.prefix:gsub('[\\"$;]', "\\%0")) }
  local function fill(text)
    return (text:gsub("PLUGIN_(%u+)", values))
  end
  local is_taken = exists(kind, name)
  make_folder(name)
  if arguments.lua then
    make_folder(name .. "/" .. kind)
    core.save_bytes(("%s/%s/%s.lua"):format(name, kind, name), fill(template(kind .. ".lua")))
    io.write(fill(NEXT_STEPS_IN_LUA:format(USES_IN_LUA[kind])))
  else
    core.save_bytes(("%s/%s.c"):format(name, name), fill(template(kind .. ".c")))
    core.save_bytes(name .. "/CMakeLists.txt", fill(template("CMakeLists.txt.in")))
    io.write(fill(NEXT_STEPS:format(USES[kind])))
  end
  if IN_KERNEL_RIDGE[kind] then
    io.write(fill(TO_AUTO:format('kernel_ridge{ PLUGIN_KIND = "PLUGIN_NAME" }')))
  elseif kind == "learner" then
    io.write(TO_AUTO:format(name))
  end
  if is_taken then
    core.warn(("there is a %s.%s already: on TOISE_PLUGIN_PATH, yours will hide it")
      :format(kind, name))
  end
end

return new
