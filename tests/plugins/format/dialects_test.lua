-- Random tables in random dialects: what toise reads without a warning is what was written.
local files = require "support.files"
local tap = require "support.tap"

local TABLES = 1500

local function pick(list)
  return list[math.random(#list)]
end

local function sometimes(one_in)
  return math.random(one_in) == 1
end

local number_kinds = {
  function() return tostring(math.random(0, 1)) end,
  function() return tostring(math.random(0, 9)) end,
  function() return tostring(math.random(-2000, 2000)) end,
  function() return ("%.1f"):format(math.random() * 10) end,
  function() return ("%.4f"):format(math.random() * 200 - 100) end,
  function() return ("%.6e"):format(math.random() - 0.5) end,
  function() return sometimes(5) and ("%.2f"):format(math.random()) or "0" end,
}
local label_kinds = { { "0", "1" }, { "-1", "1" }, { "1", "2", "3" }, { "cat", "dog", "emu" },
  { "big cat", "small dog" }, { "a,b", "c;d" }, { "NA", "EU" }, { "True", "False" },
  { "type 1", "type 2" } }
local name_kinds = { "x%d", "V%d", "size %d", "weight (%d kg)", "a,b %d", "%d%% level" }

local function random_table()
  local width, classes, name = pick{ 1, 2, 3, 4, 8 }, pick(label_kinds), pick(name_kinds)
  local kinds, made = {}, { rows = {}, labels = {}, cells = {} }
  for j = 1, width do
    kinds[j] = j > 1 and sometimes(2) and kinds[j - 1] or pick(number_kinds)
  end
  if not sometimes(3) then
    made.names = {}
    for j = 1, width do
      made.names[j] = name:format(j)
    end
  end
  for i = 1, pick{ 3, 4, 10, 40 } do
    made.rows[i], made.cells[i], made.labels[i] = {}, {}, pick(classes)
    for j = 1, width do
      made.cells[i][j] = kinds[j]()
      made.rows[i][j] = tonumber(made.cells[i][j])
    end
  end
  return made
end

local function write(made)
  local delimiter = pick{ ",", ",", ", ", ";", "\t", " " }
  local decimal = (delimiter == ";" or delimiter == "\t") and pick{ ".", "," } or "."
  local quoting, numbered = pick{ "needed", "needed", "text", "all" }, made.names and sometimes(4)
  local lines = {}
  local function quote(cell, is_text)
    local needed = cell:find(delimiter:sub(1, 1), 1, true) or cell == "" and delimiter == " "
    return (needed or quoting == "all" or quoting == "text" and is_text)
      and '"' .. cell .. '"' or cell
  end
  local function add(row_name, cells, is_text, last)
    local row = { numbered and quote(row_name, true) or nil }
    for _, cell in ipairs(cells) do
      row[#row + 1] = quote(is_text and cell or cell:gsub("%.", decimal), is_text)
    end
    row[#row + 1] = quote(last, not tonumber(last))
    lines[#lines + 1] = table.concat(row, delimiter)
  end
  if made.names then
    lines[1] = sometimes(4)
      and pick{ "Results", "Table 1: the results, by kind", "# made 2024" } or nil
    add("", made.names, true, pick{ "kind", "y", "the outcome" })
  end
  for i, cells in ipairs(made.cells) do
    add(tostring(i - 1), cells, false, made.labels[i])
  end
  return table.concat(lines, pick{ "\n", "\r\n" }) .. pick{ "", "\n" }
end

local function is_same(data, made)
  local labels = data:labels()
  local same = #data == #made.rows and #data.features == #made.rows[1]
  for i, row in ipairs(same and data.x:totable() or {}) do
    for j, number in ipairs(row) do
      same = same and number == made.rows[i][j] and labels[i] == made.labels[i]
        and (not made.names or data.features[j] == made.names[j])
    end
  end
  return same
end

tap.test("no table is misread in silence, and hardly any is refused or doubted", function()
  math.randomseed(1)
  local troubles = 0
  for _ = 1, TABLES do
    local made = random_table()
    local text = write(made)
    local read, data = pcall(files.load, text)
    local right = read and is_same(data, made)
    tap.ok(right or not read or #files.warnings > 0, text)
    troubles = troubles + (right and #files.warnings == 0 and 0 or 1)
  end
  tap.ok(troubles <= TABLES / 100, troubles .. " tables are refused or doubted")
end)

tap.done()
