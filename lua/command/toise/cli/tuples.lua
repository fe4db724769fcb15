-- Files of pairs and of triplets, which name a data set's rows by their ids or their numbers.
local output = require "toise.cli.output"

local tuples = {}

---@class toise.TupleLine
---@field number integer In the file.
---@field cells string[]

---@param path string
---@param line toise.TupleLine
---@param message string
local function refuse(path, line, message, ...)
  error(("%s: line %d: %s"):format(path, line.number, message:format(...)), 0)
end

---@param text string
---@param separator string A pattern that matches one.
---@return string[]
local function split(text, separator)
  local cells, at = {}, 1
  while at <= #text do
    local first, last = text:find(separator, at)
    while first and select(2, text:sub(at, first):gsub('"', "")) % 2 == 1 do
      first, last = text:find(separator, last + 1)
    end
    local cell = text:sub(at, (first or 0) - 1):match("^%s*(.-)%s*$")
    cells[#cells + 1] = cell:find('^".*"$') and cell:sub(2, -2):gsub('""', '"') or cell
    at = (last or #text) + 1
  end
  return cells
end

---The lines that are neither empty nor comments. The first one shows the separator.
---@param path string
---@param ids table<string, any> A line that starts with one of these, such as #12, is no comment.
---@return toise.TupleLine[]
local function read_lines(path, ids)
  local file <close>, problem = io.open(path, "rb")
  local content, reason = nil, problem
  if file then
    content, reason = file:read("a")
  end
  if not content then
    error(file and ("%s: %s"):format(path, reason) or reason, 0)
  end
  local lines, number, separator = {}, 0, nil
  for text in (content:gsub("^\xef\xbb\xbf", "") .. "\n"):gmatch("(.-)\r?\n") do
    number = number + 1
    local bare = text:gsub('%b""', "")
    local between = separator or bare:match("\t") or bare:match("[,;]") or "%s+"
    local cells = split(text:match("^ *(.*)"), between)
    if text:find("%S") and (not text:find("^%s*#") or ids[cells[1]] ~= nil) then
      separator, lines[#lines + 1] = between, { number = number, cells = cells }
    end
  end
  return lines
end

---@param data toise.Data
---@return table<string, integer|false> rows False for an id that several rows have.
local function rows_by_id(data)
  local rows = {}
  for row, id in ipairs(data:ids() or {}) do
    rows[id] = rows[id] == nil and row
  end
  return rows
end

---Each row by its name: its id, if the lines use any of those, and else its number in its own file.
---@param data toise.Data
---@param by_id table<string, integer|false>
---@param lines toise.TupleLine[]
---@return table<string, integer|false> rows
---@return string kind
local function name_rows(data, by_id, lines)
  for _, line in ipairs(lines) do
    if by_id[line.cells[1]] ~= nil or by_id[line.cells[2] or ""] ~= nil then
      return by_id, "id"
    end
  end
  local rows = {}
  for row, number in ipairs(data:source_rows()) do
    rows[tostring(number)] = row
  end
  return rows, "number"
end

---@param line toise.TupleLine
---@param rows table<string, integer|false>
local function is_header(line, rows)
  for _, cell in ipairs(line.cells) do
    if rows[cell] ~= nil or cell:find("^[%d.+-]+$") then
      return false
    end
  end
  return true
end

---Calls `take` with each line, and the `size` rows that it names.
---@param path string
---@param data toise.Data
---@param size integer
---@param take fun(line: toise.TupleLine, rows: integer[])
local function each_tuple(path, data, size, take)
  local by_id = rows_by_id(data)
  local lines = read_lines(path, by_id)
  local rows, kind = name_rows(data, by_id, lines)
  if #lines > 1 and is_header(lines[1], rows) then
    local header = table.remove(lines, 1)
    if kind == "id" then
      output.warn(("%s: line %d names no row, and is taken as a header")
        :format(path, header.number))
    end
  end
  for _, line in ipairs(lines) do
    local tuple, seen = {}, {}
    if #line.cells < size or #line.cells > 3 then
      refuse(path, line, "it has %s, and needs %s", output.count(#line.cells, "cell"), size == 3
        and "3: an anchor, a nearer row and a farther one" or "two rows, and optionally 1 or 0")
    end
    for i = 1, size do
      local name = line.cells[i]
      tuple[i] = rows[name]
      if not tuple[i] then
        refuse(path, line, '%s has the %s "%s"%s',
          tuple[i] == nil and "no row of the data" or "more than one row", kind, name,
          kind == "number" and ": rows count from 1, or --id names a column of ids" or "")
      elseif seen[name] then
        refuse(path, line, 'row "%s" is paired with itself', name)
      end
      seen[name] = true
    end
    take(line, tuple)
  end
end

---Reads lines of two rows, and optionally 1 if they are the same or 0 if they differ.
---@param path string
---@param data toise.Data
---@return integer[][] similar
---@return integer[][]? dissimilar
function tuples.pairs(path, data)
  local lists, earlier = { ["1"] = {}, ["0"] = {} }, {}
  each_tuple(path, data, 2, function(line, pair)
    local verdict = line.cells[3] or "1"
    verdict = tostring(math.tointeger(tonumber(verdict)))
    if not lists[verdict] then
      refuse(path, line, 'the third cell is "%s", and must be 1 for the same or 0 for different',
        line.cells[3])
    end
    local key = math.min(pair[1], pair[2]) << 32 | math.max(pair[1], pair[2])
    local first = earlier[key] or { verdict = verdict, number = line.number }
    if first.verdict ~= verdict then
      refuse(path, line, 'it contradicts line %d on whether "%s" and "%s" are the same',
        first.number, line.cells[1], line.cells[2])
    end
    earlier[key] = first
    table.insert(lists[verdict], pair)
  end)
  if #lists["1"] == 0 then
    error(path .. " has no pair of rows that are the same, and at least one is needed", 0)
  end
  return lists["1"], #lists["0"] > 0 and lists["0"] or nil
end

---Reads lines of an anchor, a nearer row and a farther one.
---@param path string
---@param data toise.Data
---@return integer[][]
function tuples.triplets(path, data)
  local triplets = {}
  each_tuple(path, data, 3, function(_, triplet)
    triplets[#triplets + 1] = triplet
  end)
  if #triplets == 0 then
    error(path .. " has no triplets", 0)
  end
  return triplets
end

return tuples
