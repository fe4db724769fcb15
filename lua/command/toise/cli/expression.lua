-- The argument LEARNER: a Lua expression in which learners have their bare names, and the other
-- kinds their tables.
local core = require "toise.core"
local toise = require "toise"

local expression = {}

---What --help says of LEARNER.
expression.HELP = [[
LEARNER is a name from 'toise list learner', or a Lua expression:
  'pipeline{ scale, lmnn{ k = 5 } }'
  'rgml{ loss = loss.student{ dof = 5 } }']]

-- A constructor that was not called stands for its defaults, as in pipeline{ scale, knn }.
local function with_defaults(value, depth)
  if type(value) == "function" then
    return value()
  elseif type(value) ~= "table" or depth == 0 then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = with_defaults(item, depth - 1)
  end
  return copy
end

local function constructor(kind, name)
  local make = toise[kind][name]
  return function(options)
    return make(with_defaults(options, 2))
  end
end

-- For each kind, a learner whose option of that name takes it.
local HOSTS = {
  kernel = "kernel_ridge", loss = "kernel_ridge", generator = "kernel_ridge", map = "kernel_ridge",
  optimizer = "kernel_ridge", objective = "minimize", manifold = "rgml", measure = "auto",
}

local function misplaced(kind, name)
  local problem = ("%s.%s is not a learner"):format(kind, name)
  return HOSTS[kind] and ('%s: put it in one, as in %s{ %s = "%s" }')
    :format(problem, HOSTS[kind], kind, name) or problem
end

local function bare_name(_, name)
  local other
  for _, plugin in ipairs(core.plugins()) do
    if plugin.name == name and plugin.kind == "learner" then
      return constructor("learner", name)
    elseif plugin.name == name then
      other = plugin.kind
    end
  end
  if other then
    error(misplaced(other, name), 0)
  end
  return constructor("learner", name) -- Raises, and suggests the nearest name.
end

local function environment()
  local names = { math = math, grid = toise.grid, toise = toise }
  for _, kind in ipairs(core.kinds) do
    names[kind] = setmetatable({}, {
      __index = function(_, name) return constructor(kind, name) end,
    })
  end
  return setmetatable(names, { __index = bare_name })
end

local function evaluate(text)
  local chunk, problem = load("return " .. text, "=LEARNER", "t", environment())
  if not chunk then
    error(problem .. ": write a name, or name{ option = value } inside quotes", 0)
  end
  local value, second = chunk()
  if second ~= nil then
    error("it gives several learners: chain them with pipeline{ a, b }", 0)
  end
  value = with_defaults(value, 0)
  if type(value) ~= "string" and core.type(value) ~= "part" then
    error("it does not give a learner: write a name, or name{ option = value } inside quotes", 0)
  elseif core.type(value) == "part" and value.kind ~= "learner" then
    error(misplaced(value.kind, value.name), 0)
  end
  return core.part("learner", value)
end

---The learner that a flag describes.
---@param flag string For messages.
---@param text string
---@return toise.Part
function expression.learner(flag, text)
  local ok, result = pcall(evaluate, text)
  if not ok then
    error(("%s '%s': %s"):format(flag, text, tostring(result):gsub("^LEARNER:%d+: ", "")), 0)
  end
  return result
end

return expression
