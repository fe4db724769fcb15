-- Checks of the tables that users pass to toise's Lua modules.
local core = require "toise.core"

local options = {}

---Raises a message at the user's line, however deep in toise's modules it is called.
---@param message string a format
function options.fail(message, ...)
  core.fail(message:format(...))
end

---A value as a message names it.
---@param value any
---@return string
function options.show(value)
  if type(value) == "string" then
    return '"' .. value:sub(1, 200):gsub("%c", " ") .. '"'
  elseif type(value) == "table" then
    return next(value) == nil and "an empty table" or "this table"
  elseif value == nil or type(value) == "number" or type(value) == "boolean" then
    return tostring(value)
  end
  local kind = core.type(value) or type(value)
  return "a " .. (kind == "data" and "data set" or kind)
end

---Raises "NAME must be WANTED, not VALUE" unless the condition holds.
---@param holds any
---@param name string
---@param wanted string
---@param value any
function options.expect(holds, name, wanted, value)
  if not holds then
    options.fail("%s must be %s, not %s", name, wanted, options.show(value))
  end
end

---Refuses all but a table whose named keys are among the names, and suggests the nearest.
---@param given any
---@param owner string what takes the options
---@param names string separated by blanks
function options.known(given, owner, names)
  if type(given) ~= "table" then
    options.fail("%s needs a table of options, not %s", owner, options.show(given))
  end
  local named = {}
  for key in pairs(given) do
    named[key] = math.type(key) ~= "integer" or nil
  end
  core.check_options(named, names, owner)
end

---A table with the same keys and values, for a change that the caller must not see.
---@param given table
---@return table
function options.copy(given)
  local copy = {}
  for key, value in pairs(given) do
    copy[key] = value
  end
  return setmetatable(copy, getmetatable(given))
end

---Whether a value is a table with the keys 1 to n and no others.
---@param value any
---@return boolean
function options.is_list(value)
  if type(value) ~= "table" then
    return false
  end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then
      return false
    end
  end
  return true
end

---@param value any
---@param name string
---@return any[] list of at least one item
function options.list(value, name)
  options.expect(options.is_list(value) and #value > 0, name, "a list of one or more", value)
  return value
end

---@param value any
---@param name string
---@param least integer
---@param most integer
---@return integer
function options.integer(value, name, least, most)
  local integer = math.type(value) and math.tointeger(value)
  options.expect(integer and integer >= least and integer <= most, name,
    ("a whole number from %d to %d"):format(least, most), value)
  return integer --[[@as integer]]
end

---@param value any
---@param name string
---@return string text that is not empty, and has no zero byte
function options.text(value, name)
  options.expect(type(value) == "string" and value:find("^[^\0]+$"), name, "a string", value)
  return value
end

---The entry of `formats` for a path's extension.
---@generic T
---@param path any
---@param formats table<string, T>
---@param what string what the file would hold
---@return T
function options.by_extension(path, formats, what)
  local format = formats[(options.text(path, "the path"):match("%.(%w+)$") or ""):lower()]
  if not format then
    local names = {}
    for extension in pairs(formats) do
      names[#names + 1] = "." .. extension
    end
    table.sort(names)
    options.fail("cannot save %s as %s: the name must end in %s or %s", what, options.show(path),
      table.concat(names, ", ", 1, #names - 1), names[#names])
  end
  return format
end

return options
