-- The prompt that `toise` opens on a terminal: Lua, with the library loaded.
local core = require "toise.core"
local show = require "toise.show"

local prompt = {}

---Sets the globals that the prompt and `toise run -e` start with.
function prompt.load_library()
  rawset(_G, "toise", require "toise")
  rawset(_G, "learner", require("toise").learner)
end

---Prints each value on lines of its own, and tables with their contents.
---@param ... any
function prompt.answer(...)
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    print(type(value) == "table" and show(value) or value)
  end
end

---- Completion

local function names_in(owner)
  local names = {}
  local function add(holder)
    for name in pairs(type(holder) == "table" and holder or {}) do
      names[#names + 1] = type(name) == "string" and not name:find("^__") and name or nil
    end
  end
  add(owner)
  local metatable = debug.getmetatable(owner)
  local index = metatable and metatable.__index
  add(index)
  -- The __index of toise's objects and of toise itself keeps its names in upvalues.
  local upvalues = type(index) == "function" and debug.getinfo(index, "u").nups or 0
  for i = 1, (core.type(owner) or owner == require "toise") and upvalues or 0 do
    local holder = select(2, debug.getupvalue(index, i))
    add(holder ~= _G and holder ~= owner and holder)
  end
  return names
end

---Completes the name that a line ends with, such as `toise.lo` or `model:pre`. It calls nothing.
---@param line string
---@return string? insertion what all the choices have in common, if that is more than was typed
---@return string? choices or else a list of them
function prompt.complete(line)
  local path, start = line:match("[%w_.:]*$"):match("^(.-)([%w_]*)$")
  local owner = _G ---@type any
  for name in path:gmatch("[%w_]+") do
    owner = owner[name]
  end
  local choices, seen, common = {}, {}, nil
  for _, name in ipairs(names_in(owner)) do
    if name:sub(1, #start) == start and name:find("^[%a_]") and not seen[name] then
      choices[#choices + 1], seen[name], common = name, true, common or name
      while name:sub(1, #common) ~= common do
        common = common:sub(1, -2)
      end
    end
  end
  if common and #common > #start then
    return common:sub(#start + 1)
  end
  table.sort(choices)
  return nil, #choices > 1 and table.concat(choices, "  ") or nil
end

---- The loop

-- A `local` at the start would end with its line, so pasted lines make globals in its place.
local function compile(code)
  local global = code:gsub("^local%s+(function%s)", "%1"):gsub("^local%s+([%w_,%s]+=)", "%1")
  local chunk = load("return " .. code, "=input", "t")
  if chunk then
    return chunk
  end
  return load(global, "=input", "t")
end

-- Reads lines until they make a chunk, and runs it. Returns false at the end of the input.
local function interact(editor)
  local code = ""
  local chunk, problem
  repeat
    local line = editor:read(code == "" and "> " or ">> ")
    if not line then
      print()
      return line == false
    end
    code = code .. line
    chunk, problem = compile(code)
  until chunk or not tostring(problem):find("<eof>$")
  prompt.answer((chunk or error(problem, 0))())
  return true
end

---@return integer status
function prompt.main()
  local home = os.getenv("HOME")
  local editor <close> =
    require("toise.cli.terminal").open(prompt.complete, home and home .. "/.toise_history")
  prompt.load_library()
  core.on_warning(require("toise.cli.run").warn)
  print(("toise %s, with %s. The library is `toise`; Tab completes, and Ctrl-D leaves."):format(
    core.version, _VERSION))
  repeat
    local ok, result = pcall(interact, editor)
    if not ok then
      io.stdout:flush()
      io.stderr:write(core.interrupted() and "\ninterrupted" or tostring(result), "\n")
    end
  until ok and not result
  return 0
end

return prompt
