-- Lua calls no metamethod to compare a tracked value with a plain one: `==` is simply false. So
-- while a function with such a test runs, a debug hook looks at the operands, and raises an error
-- where that answer would be wrong. Functions without such a test run without the hook.
local bytecode = require "toise.bytecode"
local flow = require "toise.autodiff.flow"
local options = require "toise.options"
local tracked = require "toise.autodiff.tracked"

local is_tracked, plain_of = tracked.is_tracked, tracked.plain_of

local libraries = bytecode.libraries()

-- The numbers of the lines to follow, in f and in whatever it can call.
local function lines_to_watch(f)
  local lines, seen = {}, {}
  local function note(code)
    for line in pairs(flow.lines_to_follow(code)) do
      lines[line] = true
    end
  end
  local function visit(value)
    local kind = type(value)
    if (kind ~= "function" and kind ~= "table") or seen[value] or libraries[value] then
      return
    end
    seen[value] = true
    if kind == "table" then
      visit(getmetatable(value))
    elseif bytecode.is_users(value) then
      bytecode.each(bytecode.of(value), note)
      value = bytecode.inputs(value, libraries)
    else
      return
    end
    -- A list of numbers is data, and may be long.
    for _, item in next, math.type(rawget(value, 1)) and {} or value do
      visit(item)
    end
  end
  visit(f)
  return lines
end

-- The registers of the function that the hook has stopped, while `inspect` runs below the hook.
local function registers()
  local values = {}
  repeat
    local name, value = debug.getlocal(4, #values + 1)
    values[#values + 1] = { value }
  until not name
  return function(register)
    return values[register + 1] and values[register + 1][1]
  end
end

-- Checks the instruction that is about to run, which is one of those at `places`. Returns the set
-- of places that may follow it, or nil if none of `places` is in this line.
local function inspect(code, line, places)
  local read, following = registers(), nil
  for place in pairs(places) do
    if code.lines[place] == line then
      local a, b = flow.operands(code, place, read)
      local mixed = flow.is_equality(code, place) and is_tracked(a) ~= is_tracked(b)
      if mixed and plain_of(a) == plain_of(b) then
        options.fail("== and ~= cannot compare a value that is being differentiated with a plain "
          .. "one: compare its :detach()")
      end
      following = following or {}
      for _, distance in ipairs(flow.ahead(code, place, read)) do
        following[place + distance] = true
      end
    end
  end
  return following
end

-- On a watched line the hook is called before each instruction, and elsewhere once a line.
local function new_hook(lines)
  local expected, stepping, counted = {}, false, false
  local function hook(event, line)
    if event == "return" then
      expected[debug.getinfo(2, "f").func] = nil
      local caller = debug.getinfo(3, "l")
      line, counted = caller and caller.currentline, false
    elseif stepping or lines[line] then
      local info = debug.getinfo(2, "fl")
      local f, here = info.func, info.currentline
      local code = lines[here] and bytecode.is_users(f) and bytecode.of(f)
      local entries = code and flow.lines_to_follow(code)[here]
      if not entries then
        expected[f], counted = nil, false
      elseif event == "count" then
        expected[f] = inspect(code, here, expected[f] or {})
        counted = expected[f] ~= nil
      elseif not counted then -- Lua reports a line after the count for the same instruction.
        expected[f] = inspect(code, here, entries)
      end
    end
    if event ~= "count" and stepping ~= (lines[line] or false) then
      stepping = not stepping
      -- A return matters only if it may lead back into the middle of a watched line.
      debug.sethook(hook, (stepping or next(expected)) and "lr" or "l", stepping and 1 or 0)
    end
  end
  return hook
end

local function run_watched(lines, f, ...)
  local before, mask, count = debug.gethook()
  if type(before) == "string" then
    return f(...) -- The host has a hook in C, which Lua could not put back.
  end
  local hook = new_hook(lines)
  local _ <close> = setmetatable({}, {
    __close = function()
      if debug.gethook() == hook then -- Ctrl-C sets its own.
        debug.sethook(before, mask, count)
      end
    end,
  })
  debug.sethook(hook, "l")
  return f(...)
end

local known = setmetatable({}, { __mode = "k" })

---Calls a user's function on tracked values.
---@param f function
---@param ... any
---@return any ...
local function call(f, ...)
  local lines = known[f]
  if not lines and debug and bytecode.is_users(f) then
    lines = lines_to_watch(f)
    known[f] = lines
  end
  if lines and next(lines) then
    return run_watched(lines, f, ...)
  end
  return f(...)
end

return call
