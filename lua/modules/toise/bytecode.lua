-- What a Lua function does and what it depends on, read from string.dump in Lua 5.4's format.
local bytecode = {}

local HEADER_BYTES = 32
local NIL, TRUE, INTEGER, FLOAT, SHORT_STRING, LONG_STRING = 0, 17, 3, 19, 4, 20 -- Constants.
local GETUPVAL, GETTABUP = 9, 11 -- The codes of two instructions.
local ABSOLUTE_LINE = -128 -- In place of a step from the line before.

---@class toise.Code
---@field text string The instructions and constants, without names or line numbers.
---@field constants table<integer, number|string|boolean>
---@field reads table<integer, table<string|true, true>> The fields that it reads of each upvalue;
---  the key `true` stands for the whole value.
---@field instructions integer[]
---@field lines integer[] Of each instruction; empty if the code was stripped.
---@field inner toise.Code[] The functions that are written inside it.
---@field upvalues string Three bytes for each: whether it is a local around it, and its number.

---- Parsing

local function take(input, format)
  local value
  value, input.at = string.unpack(format, input.bytes, input.at)
  return value
end

-- Seven bits a byte; the last byte has its top bit set.
local function take_count(input)
  local count = 0
  repeat
    local byte = take(input, "B")
    count = count << 7 | byte & 0x7F
  until byte >= 0x80
  return count
end

local function take_bytes(input, count)
  input.at = input.at + count
  return input.bytes:sub(input.at - count, input.at - 1)
end

local function take_string(input)
  return take_bytes(input, math.max(take_count(input) - 1, 0))
end

local function take_list(input, take_item)
  local items = {}
  for i = 1, take_count(input) do
    items[i] = take_item(input)
  end
  return items
end

local function take_constant(input)
  local tag = take(input, "B")
  if tag == SHORT_STRING or tag == LONG_STRING then
    return take_string(input)
  elseif tag ~= NIL then
    return tag == INTEGER and take(input, "j") or tag == FLOAT and take(input, "n") or tag == TRUE
  end
end

-- The line of each instruction, from the part of the dump that is for debuggers.
local function take_lines(input, line)
  local lines = take_list(input, function() return take(input, "b") end)
  local absolute = {}
  for _ = 1, take_count(input) do
    local place = take_count(input) + 1
    absolute[place] = take_count(input)
  end
  for place, step in ipairs(lines) do
    line = step == ABSOLUTE_LINE and absolute[place] or line + step
    lines[place] = line
  end
  take_list(input, function() return take_string(input), take_count(input), take_count(input) end)
  take_list(input, take_string) -- The locals, and now the upvalues' names, are of no use.
  return lines
end

local function note_read(code, upvalue, field)
  code.reads[upvalue] = code.reads[upvalue] or {}
  code.reads[upvalue][field] = true
end

---An instruction's code, and its operands A, B and C.
---@param bits integer
---@return integer, integer, integer, integer
function bytecode.decode(bits)
  return bits & 0x7F, bits >> 7 & 0xFF, bits >> 16 & 0xFF, bits >> 24
end

local function note_reads(code)
  for _, bits in ipairs(code.instructions) do
    local operation, _, b, c = bytecode.decode(bits)
    if operation == GETUPVAL or operation == GETTABUP then
      note_read(code, b + 1, operation == GETUPVAL or code.constants[c + 1])
    end
  end
end

-- What an inner function reads of the outer one's upvalues, the outer one reads too.
local function inherit(code, inner)
  code.text = code.text .. ("ss"):pack(inner.text, inner.upvalues)
  for upvalue, fields in pairs(inner.reads) do
    local is_local, index = inner.upvalues:byte(3 * upvalue - 2, 3 * upvalue - 1)
    for field in pairs(is_local == 0 and fields or {}) do
      note_read(code, index + 1, field)
    end
  end
end

local function take_function(input)
  take_string(input) -- Its file.
  local first_line = take_count(input)
  take_count(input) -- Its last line.
  local start, code = input.at, { reads = {} }
  take_bytes(input, 3) -- Its counts of parameters and registers.
  code.instructions = take_list(input, function() return take(input, "I4") end)
  code.constants = take_list(input, take_constant)
  code.text = input.bytes:sub(start, input.at - 1)
  code.upvalues = take_bytes(input, 3 * take_count(input))
  code.inner = take_list(input, take_function)
  code.lines = take_lines(input, first_line)
  note_reads(code)
  for _, inner in ipairs(code.inner) do
    inherit(code, inner)
  end
  return code
end

-- By function, and also by dump, as a loop may make many closures of one function.
local by_function, by_dump = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })

---@param f function one that is written in Lua
---@return toise.Code
function bytecode.of(f)
  if not by_function[f] then
    local bytes = string.dump(f)
    by_function[f] = by_dump[bytes] or take_function{ bytes = bytes, at = HEADER_BYTES + 1 }
    by_dump[bytes] = by_function[f]
  end
  return by_function[f]
end

---Calls `visit` on the code, and on that of every function inside it.
---@param code toise.Code
---@param visit fun(code: toise.Code)
function bytecode.each(code, visit)
  visit(code)
  for _, inner in ipairs(code.inner) do
    bytecode.each(inner, visit)
  end
end

---- Dependencies

---Whether a function is written in Lua, and is no part of toise.
---@param f function
---@return boolean
function bytecode.is_users(f)
  local info = debug.getinfo(f, "S")
  return info.what ~= "C" and not info.source:find("/lua/5.4/toise/", 1, true)
end

local STANDARD = {
  _G = true, coroutine = true, debug = true, io = true, math = true, os = true, package = true,
  string = true, table = true, utf8 = true,
}

---The name of each module of Lua or of toise that is loaded, by its value. Of several names,
---such as "toise" and "toise.init", it is the first in the alphabet.
---@return table<any, string>
function bytecode.libraries()
  local names = {}
  for name, module in pairs(package.loaded) do
    if STANDARD[name] or name == "toise" or tostring(name):find("^toise%.") then
      names[module] = names[module] and names[module] < name and names[module] or name
    end
  end
  return names
end

---The values from outside that a user's function reads: upvalues and globals. Of a table that it
---only indexes by name, those are the fields alone.
---@param f function
---@param libraries table<any, string> whose fields are left out, but for the globals
---@return table<string, any> inputs under keys that depend on the code alone
function bytecode.inputs(f, libraries)
  local inputs = {}
  for index, fields in pairs(bytecode.of(f).reads) do
    local _, value = debug.getupvalue(f, index)
    if fields[true] or type(value) ~= "table" or (libraries[value] and value ~= _G) then
      inputs[tostring(index)] = value
    else
      for field in pairs(fields) do
        local item = rawget(value, field)
        inputs[index .. "." .. field] = item == nil and getmetatable(value) or item
      end
    end
  end
  return inputs
end

return bytecode
