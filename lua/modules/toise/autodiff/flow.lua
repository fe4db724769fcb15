-- Which instruction of a Lua 5.4 function runs next. A debug hook is told only the line.
local bytecode = require "toise.bytecode"

local flow = {}

-- The codes of instructions, from Lua's lopcodes.h.
local LOADKX, LFALSESKIP, NEWTABLE, MMBIN, MMBINK, JMP = 4, 6, 19, 46, 48, 56
local EQ, LT, LE, EQK, EQI, LTI, LEI, GTI, GEI = 57, 58, 59, 60, 61, 62, 63, 64, 65
local TEST, TESTSET, RETURN, RETURN1 = 66, 67, 70, 72
local FORLOOP, FORPREP, TFORPREP, TFORCALL, VARARGPREP = 73, 74, 75, 76, 81
local IMMEDIATE_BIAS, JUMP_BIAS, JUMPS_IF_TRUE = 127, (1 << 24) - 1, 1 << 15

local function equal(a, b) return a == b end
local function less(a, b) return a < b end
local function at_most(a, b) return a <= b end

local CONDITIONS = {
  [EQ] = equal, [EQK] = equal, [EQI] = equal,
  [LT] = less, [LTI] = less, [LE] = at_most, [LEI] = at_most,
  [GTI] = function(a, b) return a > b end,
  [GEI] = function(a, b) return a >= b end,
  [TEST] = function(a) return not not a end,
  [TESTSET] = function(_, b) return not not b end,
}

---Gives the value in a register of the function that is running, from 0.
---@alias toise.Registers fun(register: integer): any

---Whether an instruction is an `==` or `~=` that could be true of a number or a matrix.
---@param code toise.Code
---@param place integer
---@return boolean
function flow.is_equality(code, place)
  local operation, _, b = bytecode.decode(code.instructions[place])
  return operation == EQ or operation == EQI
    or operation == EQK and math.type(code.constants[b + 1]) ~= nil
end

---The two values that a test is about to compare.
---@param code toise.Code
---@param place integer
---@param read toise.Registers
---@return any, any
function flow.operands(code, place, read)
  local operation, a, b = bytecode.decode(code.instructions[place])
  if operation == EQK then
    return read(a), code.constants[b + 1]
  elseif operation >= EQI and operation <= GEI then
    return read(a), b - IMMEDIATE_BIAS
  end
  return read(a), read(b)
end

local function is_metamethod(bits)
  return bits and bits & 0x7F >= MMBIN and bits & 0x7F <= MMBINK
end

-- How far ahead the next instruction may be. A test or an iterator runs the jump after it unseen,
-- and arithmetic on numbers skips the call of its metamethod.
local function distances(bits, after)
  local operation, loop_length = bits & 0x7F, bits >> 15
  if operation == JMP then
    return { 1 + (bits >> 7) - JUMP_BIAS }
  elseif CONDITIONS[operation] then
    return { 2, 2 + (after >> 7) - JUMP_BIAS }
  elseif operation >= RETURN and operation <= RETURN1 then
    return {}
  end
  return is_metamethod(after) and { 2, 1 }
    or operation == FORLOOP and { 1, 1 - loop_length }
    or operation == FORPREP and { 1, 2 + loop_length }
    or operation == TFORPREP and { 1, 3 + loop_length }
    or operation == TFORCALL and { 2, 2 - (after >> 15) }
    or (operation == LOADKX or operation == LFALSESKIP or operation == NEWTABLE) and { 2 }
    or { 1 }
end

---How far ahead the instruction after this one is. Only a `for` loop leaves two choices.
---@param code toise.Code
---@param place integer
---@param read toise.Registers
---@return integer[]
function flow.ahead(code, place, read)
  local bits, after = code.instructions[place], code.instructions[place + 1]
  local choices, condition = distances(bits, after), CONDITIONS[bits & 0x7F]
  if condition then
    local _, holds = pcall(condition, flow.operands(code, place, read))
    return { choices[holds == (bits & JUMPS_IF_TRUE ~= 0) and 2 or 1] }
  elseif is_metamethod(after) then
    local operation, a, b = bytecode.decode(after)
    local on_numbers = type(read(a)) == "number"
      and (operation ~= MMBIN or type(read(b)) == "number")
    return { choices[on_numbers and 1 or 2] }
  end
  return choices
end

-- For each line, the places at which it may be entered, and the lines that lead there.
local function ways_in(code, first)
  local ways = { [code.lines[first] or 0] = { places = { [first] = true }, from = {} } }
  for place, from in ipairs(code.lines) do
    for _, distance in ipairs(distances(code.instructions[place], code.instructions[place + 1])) do
      local to = code.lines[place + distance]
      if to ~= from and place >= first then
        ways[to] = ways[to] or { places = {}, from = {} }
        ways[to].places[place + distance], ways[to].from[from] = true, true
      end
    end
  end
  return ways
end

local known = setmetatable({}, { __mode = "k" })

---The lines to follow in order to be sure of being at an equality: those that have one, and, where
---a line may be entered at several places, those that lead to it.
---@param code toise.Code
---@return table<integer, table<integer, true>> starts the places at which to pick up the trail
function flow.lines_to_follow(code)
  if known[code] then
    return known[code]
  end
  local first = code.instructions[1] & 0x7F == VARARGPREP and 2 or 1
  local lines, ways = {}, ways_in(code, first)
  local function add(line)
    if not lines[line] and ways[line] then
      local places = ways[line].places
      local several = next(places, (next(places)))
      lines[line] = several and { [first] = places[first] } or places
      for from in pairs(several and ways[line].from or {}) do
        add(from)
      end
    end
  end
  for place, line in ipairs(code.lines) do
    if flow.is_equality(code, place) then
      add(line)
    end
  end
  known[code] = lines
  return lines
end

return flow
