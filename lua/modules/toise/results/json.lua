-- Plain values as JSON. Unlike Lua's JSON libraries, it keeps every digit of a number.
local text = require "toise.text"

local json = {}

local function quote(bytes)
  return '"' .. text.unicode(bytes):gsub('[\0-\31"\\]', function(byte)
    return byte < " " and ("\\u%04x"):format(byte:byte()) or "\\" .. byte
  end) .. '"'
end

local ordered = {}

---An object with these keys in this order. One that `values` lacks is null.
---@param keys string[]
---@param values table
---@return table
function json.object(keys, values)
  return setmetatable({ keys = keys, values = values }, ordered)
end

local function encode(value, indent)
  if type(value) ~= "table" then
    return type(value) == "string" and quote(value) or math.type(value) and text.exact(value)
      or value == nil and "null" or tostring(value)
  end
  local object = getmetatable(value) == ordered
  local items, nested = {}, false
  for i, key in ipairs(object and value.keys or value) do
    local item = (object and value.values or value)[object and key or i]
    items[i] = (object and quote(key) .. ": " or "") .. encode(item, indent .. "  ")
    nested = nested or type(item) == "table"
  end
  local body = table.concat(items, nested and ",\n  " .. indent or ", ")
  if nested then
    body = ("\n  %s%s\n%s"):format(indent, body, indent)
  end
  return object and "{" .. body .. "}" or "[" .. body .. "]"
end

---@param value any a string, finite number, boolean, list or json.object
---@return string
function json.encode(value)
  return encode(value, "") .. "\n"
end

return json
