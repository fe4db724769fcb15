-- A digest of the code behind some parts, which their expressions do not show: the functions of a
-- part written in Lua with all that they read, and the file of a plugin that is not bundled.
-- Comments, the names of locals and the places of lines do not count.
local bytecode = require "toise.bytecode"
local core = require "toise.core"

-- FNV-1a, of 64 bits.
local function digest(bytes)
  local hash = 0xCBF29CE484222325
  for i = 1, #bytes do
    hash = (hash ~ bytes:byte(i)) * 0x100000001B3
  end
  return ("%016x"):format(hash)
end

local function contents(path)
  local file <close> = path and io.open(path, "rb")
  return file and file:read("a") or ""
end

local function is_bundled(plugin)
  return plugin.path == ("%s/lib/toise/%s/%s.so"):format(core.prefix, plugin.kind, plugin.name)
end

local function joined(texts)
  table.sort(texts)
  return table.concat(texts, " ")
end

-- What one pass over some values knows. `known` has the text of all that it has met.
local function new_walk()
  local walk = { known = {}, libraries = bytecode.libraries(), outside = {} }
  for library, name in pairs(walk.libraries) do
    for key, item in next, type(library) == "table" and library ~= _G and library or {} do
      local full = name .. "." .. tostring(key)
      if type(item) == "function" and (not walk.known[item] or full < walk.known[item]) then
        walk.known[item] = full
      end
    end
  end
  for library, name in pairs(walk.libraries) do
    walk.known[library] = name
  end
  for _, plugin in ipairs(core.plugins()) do
    walk.outside[#walk.outside + 1] = not is_bundled(plugin) and plugin or nil
  end
  return walk
end

local text_of -- Of any value.
local DESCRIBERS -- By the type of an object.

-- A value may lead back to itself.
local function once(walk, key, describe, ...)
  if not walk.known[key] then
    walk.known[key] = "again"
    walk.known[key] = digest(describe(walk, ...))
  end
  return walk.known[key]
end

-- The keys of a table, in an order that is the same in every process: a value's text depends on
-- where its cycles are entered. An object as a key is ranked by what it and its item hold, on a
-- walk of its own that leaves no trace, and that skips such keys so that it stays short.
local function sorted_keys(walk, items)
  local keys, ranks = {}, {}
  for key, item in next, items do
    if not DESCRIBERS[type(key)] then
      ranks[key] = type(key) .. tostring(key)
    elseif not walk.is_aside then
      local known = setmetatable({}, { __index = walk.known })
      local aside = setmetatable({ known = known, is_aside = true }, { __index = walk })
      ranks[key] = text_of(aside, key) .. text_of(aside, item)
    end
    table.insert(keys, ranks[key] and key)
  end
  table.sort(keys, function(a, b) return ranks[a] < ranks[b] end)
  return keys
end

local function of_table(walk, items)
  local entries = {}
  for i, key in ipairs(sorted_keys(walk, items)) do
    entries[i] = text_of(walk, key) .. "=" .. text_of(walk, rawget(items, key))
  end
  return joined(entries) .. text_of(walk, getmetatable(items))
end

local function of_slots(walk, slots, flags)
  local code = { flags = flags }
  for name, slot in pairs(slots) do
    code[name] = name ~= "options" and slot or nil
  end
  return of_table(walk, code)
end

-- `...` is a part, a constructor, or a kind and a name. Gives nil unless that is written in Lua.
-- A part shows its options itself, so only the others depend on the defaults.
local function of_definition(walk, ...)
  local slots, flags = core.definition(...)
  return slots and once(walk, slots, of_slots, slots, flags)
    .. (core.type((...)) == "part" and "" or text_of(walk, slots.options))
end

-- A bundled plugin gives "".
local function of_plugin(walk, plugin, ...)
  return of_definition(walk, ...)
    or plugin.path and not is_bundled(plugin) and digest(contents(plugin.path)) or ""
end

-- A string may name a part, as in rgml{ loss = "mine" }.
local function of_named(walk, text)
  local named = {}
  for _, plugin in ipairs(walk.outside) do
    if plugin.name == text and pcall(core.find_plugin, plugin.kind, text) then
      named[#named + 1] = of_plugin(walk, plugin, plugin.kind, text)
    end
  end
  return joined(named)
end

-- The plugins of the parts in a value, and of those that their options hold or name.
local function of_parts(walk, value)
  if core.type(value) == "part" then
    return of_plugin(walk, core.plugin(value), value) .. of_parts(walk, value.options)
  elseif type(value) == "string" then
    return of_named(walk, value)
  end
  local texts = {}
  for _, key in ipairs(type(value) == "table" and sorted_keys(walk, value) or {}) do
    texts[#texts + 1] = of_parts(walk, value[key])
  end
  table.sort(texts)
  return table.concat(texts)
end

local function of_string(walk, text)
  return ("%q"):format(text) .. of_named(walk, text)
end

local function of_users_function(walk, f)
  local inputs, texts, requires = bytecode.inputs(f, walk.libraries), {}, false
  for _, input in pairs(inputs) do
    requires = requires or input == require
  end
  bytecode.each(bytecode.of(f), function(code)
    for _, constant in pairs(code.constants) do
      if type(constant) == "string" then
        local is_module = requires and not constant:find("^toise%f[^%w_]")
        texts[#texts + 1] = of_string(walk, constant)
          .. (is_module and contents((package.searchpath(constant, package.path))) or "")
      end
    end
  end)
  return bytecode.of(f).text .. joined(texts) .. of_table(walk, inputs)
end

-- toise's own code is left out, since it changes with each release. Of its closures, only the
-- user's functions and strings that they captured count.
local function of_function(walk, f)
  local defined = of_definition(walk, f)
  if defined then
    return defined
  elseif bytecode.is_users(f) then
    return of_users_function(walk, f)
  end
  local texts = {}
  for index = 1, debug.getinfo(f, "u").nups do
    local _, value = debug.getupvalue(f, index)
    if type(value) == "string" or type(value) == "function" and bytecode.is_users(value) then
      texts[#texts + 1] = text_of(walk, value)
    end
  end
  return joined(texts)
end

local function of_object(walk, object)
  local kind = core.type(object)
  if kind == "part" then
    return tostring(object) .. of_parts(walk, object)
  end
  local read, content = pcall(kind == "model" and object.bytes or core.hash, object)
  return kind and read and tostring(content) or ""
end

DESCRIBERS = { table = of_table, ["function"] = of_function, userdata = of_object }

function text_of(walk, value)
  local kind = type(value)
  if DESCRIBERS[kind] then
    return once(walk, value, DESCRIBERS[kind], value)
  end
  return kind == "string" and of_string(walk, value) or kind == "thread" and kind
    or ("%q"):format(value)
end

---@param parts toise.Part[]
---@return string? digest nil if all their code is bundled
local function fingerprint(parts)
  local text = of_parts(new_walk(), parts)
  return text ~= "" and digest(text) or nil
end

return fingerprint
