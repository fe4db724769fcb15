-- Any value as text for a person: how reports print, and what the prompt answers.
local tables = require "toise.table"
local text = require "toise.text"

local WIDTH, MOST_DEPTH = 100, 6

-- A longer list shows this many items at each end.
local END_ITEMS = 6

-- These come first, in this order; the other keys follow alphabetically.
local LEADING = { "dataset", "learner", "noise", "stop", "iterations", "error", "sd", "cost" }

local function is_plain(value)
  local metatable = getmetatable(value)
  return type(value) == "table"
    and not (type(metatable) == "table" and metatable.__tostring
      and metatable.__name ~= "toise.report")
end

local function scalar(value)
  if math.type(value) == "float" then
    return text.format("%.6g", value)
  end
  return type(value) == "string" and text.plain(value) or tostring(value)
end

-- The keys of the tables that are not positions in a list.
local function named_keys(...)
  local keys, place = {}, {}
  for _, record in ipairs{ ... } do
    for key in pairs(record) do
      if not place[key] and not (math.type(key) == "integer" and key >= 1 and key <= #record) then
        keys[#keys + 1], place[key] = key, #LEADING + 1
      end
    end
  end
  for i, key in ipairs(LEADING) do
    place[key] = i
  end
  table.sort(keys, function(a, b)
    return place[a] < place[b] or (place[a] == place[b] and tostring(a) < tostring(b))
  end)
  return keys
end

-- The positions of a list to show; false stands for those that are left out.
local function shown_positions(count)
  local positions = {}
  for i = 1, math.min(count, 3 * END_ITEMS) do
    positions[i] = i
  end
  if count > 3 * END_ITEMS then
    positions = table.move(positions, 1, END_ITEMS, 1, { [END_ITEMS + 1] = false })
    for i = 1, END_ITEMS do
      positions[END_ITEMS + 1 + i] = count - END_ITEMS + i
    end
  end
  return positions
end

local function is_record(value)
  if not is_plain(value) or #value > 0 or next(value) == nil then
    return false
  end
  for _, item in pairs(value) do
    if type(item) == "table" or type(item) == "userdata" then
      return false
    end
  end
  return true
end

-- A list of records, such as a minimiser's history, as a table with a column for each key.
local function records_text(list)
  local records, rows = {}, {}
  for _, i in ipairs(shown_positions(#list)) do
    if i and not is_record(list[i]) then
      return nil
    end
    records[#records + 1] = i and list[i] or nil
    rows[#rows + 1] = { [0] = i and tostring(i) or "..." }
    for key, item in pairs(i and list[i] or {}) do
      rows[#rows][key] = scalar(item)
    end
  end
  local columns = { { key = 0, title = "", format = "%s" } }
  for j, key in ipairs(named_keys(table.unpack(records))) do
    columns[j + 1] = { key = key, format = math.type(records[1][key]) and "%s" }
  end
  return tables.text(columns, rows):sub(1, -2)
end

local function labelled(label, body)
  return body:find("\n") and label .. ":\n  " .. body:gsub("\n", "\n  ") or label .. ": " .. body
end

local function render(value, open, depth)
  if not is_plain(value) then
    return scalar(value)
  elseif open[value] or depth > MOST_DEPTH then
    return "{...}"
  end
  local keys = named_keys(value)
  local tabular = #keys == 0 and #value > 0 and records_text(value)
  if tabular then
    return tabular
  end
  open[value] = true
  local items, lines = {}, {}
  for _, i in ipairs(shown_positions(#value)) do
    items[#items + 1] = i and render(value[i], open, depth + 1)
      or ("... (%d in all)"):format(#value)
    lines[#lines + 1] = i and labelled(tostring(i), items[#items]) or items[#items]
  end
  for _, key in ipairs(keys) do
    lines[#lines + 1] = labelled(scalar(key), render(value[key], open, depth + 1))
  end
  open[value] = nil
  local line = #items > 0 and "{ " .. table.concat(items, ", ") .. " }" or "{}"
  return #keys == 0 and #line <= WIDTH and not line:find("\n") and line or table.concat(lines, "\n")
end

---@param value any
---@return string
local function show(value)
  return render(value, {}, 1)
end

return show
