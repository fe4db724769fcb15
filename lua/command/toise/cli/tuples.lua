-- Files of pairs and of triplets, which name a data set's rows by their ids or their numbers.
local core = require "toise.core"
local output = require "toise.cli.output"

local tuples = {}

-- Row names, three cells, and one more that shows a line to be too long.
local MOST_CELLS = 5

local VERDICTS = { ["1"] = true, ["true"] = true, ["0"] = false, ["false"] = false }

-- How a header may start the names of a triplet's three columns, and name a pair's verdict.
local TRIPLET_NAMES = {
  { "anchor", "quer" }, { "near", "clos", "pos" }, { "far", "further", "neg" },
}
local VERDICT_NAMES = { "same", "match", "label", "is_", "duplicate" }

---@class toise.TupleLine
---@field number integer In the file.
---@field cells string[]

---@param path string
---@param line toise.TupleLine
---@param message string
local function refuse(path, line, message, ...)
  error(("%s: line %d: %s"):format(path, line.number, message:format(...)), 0)
end

---A whole number in its plain form, as +1 and 1.0 are 1; any other text as it is.
---@param cell string
---@return string
local function plain(cell)
  return cell:match("^%+?(%d+)[.,]0*$") or cell:find("^[%d.eE+]+$")
    and tostring(math.tointeger(tonumber(cell)) or cell) or cell
end

---@param path string
---@param data toise.Data Its file's encoding is this one's too.
---@param ids table<string, any> A line that starts with one of these, such as #12, is no comment.
---@return toise.TupleLine[]
local function read_lines(path, data, ids)
  local lines = {}
  for _, cells in ipairs(core.load_cells(path, { encoding = data.report.encoding }, MOST_CELLS)) do
    local number = table.remove(cells, 1)
    local first = tostring(cells[1])
    local is_failed_lookup = first == "#N/A" or first:find("^#[%u/0]+[!?]$") -- A spreadsheet's.
    if not first:find("^#") or ids[first] ~= nil or is_failed_lookup then
      lines[#lines + 1] = { number = number, cells = cells }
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
    if rows[cell] ~= nil or cell:find("^[%d.+-]*%d[%d.+-]*$") then
      return false
    end
  end
  return true
end

---The one column whose name has one of these starts.
---@param names string[]
---@param starts string[]
---@return integer?
local function find_column(names, starts)
  local found = {}
  for column, name in ipairs(names) do
    for _, start in ipairs(starts) do
      found[#found + 1] = name:lower():sub(1, #start) == start and column or nil
    end
  end
  return #found == 1 and found[1] or nil
end

---The three columns in their usual order, if the header shows them in another.
---@param names string[]
---@param size integer
---@return integer[]?
local function column_order(names, size)
  if size == 2 then
    local verdict = #names == 3 and find_column(names, VERDICT_NAMES)
    return verdict == 1 and { 2, 3, 1 } or verdict == 2 and { 1, 3, 2 } or nil
  end
  local order = {}
  for place, starts in ipairs(TRIPLET_NAMES) do
    order[place] = find_column(names, starts)
    if not order[place] or order[place] > 3 then
      return nil
    end
  end
  return order
end

---Takes out the titles and the header, and the row names that pandas and R write under no name. The
---header may put the columns in another order.
---@param path string
---@param lines toise.TupleLine[]
---@param rows table<string, integer|false>
---@param kind string
---@param size integer
---@return toise.TupleLine[]
local function without_heading(path, lines, rows, kind, size)
  local first = 1
  while first < #lines and is_header(lines[first], rows) do
    first = first + 1
  end
  local body = table.move(lines, first, #lines, 1, {})
  local header = lines[first - 1]
  if not header then
    return body
  elseif header.cells[1] == "" then
    for _, line in ipairs(body) do
      table.remove(line.cells, 1)
    end
  end
  local names = table.move(header.cells, header.cells[1] == "" and 2 or 1, #header.cells, 1, {})
  local order = column_order(names, size)
  for _, line in ipairs(body) do
    local cells = line.cells
    if order and #cells >= 3 then
      cells[1], cells[2], cells[3] = cells[order[1]], cells[order[2]], cells[order[3]]
    end
  end
  -- These may be pairs in which every id is wrong.
  local doubtful = {}
  for index = 1, kind == "id" and first - 1 or 0 do
    doubtful[#doubtful + 1] = (lines[index].cells[2] or "") ~= "" and lines[index] or nil
  end
  if #doubtful > 1 then
    refuse(path, doubtful[2], 'no row of the data has the id "%s"', doubtful[2].cells[1])
  elseif doubtful[1] then
    output.warn(("%s: line %d names no row, and is taken as a header")
      :format(path, doubtful[1].number))
  end
  return body
end

---Calls `take` with each line, and the `size` rows that it names.
---@param path string
---@param data toise.Data
---@param size integer
---@param take fun(line: toise.TupleLine, rows: integer[])
local function each_tuple(path, data, size, take)
  local by_id = rows_by_id(data)
  local lines = read_lines(path, data, by_id)
  local rows, kind = name_rows(data, by_id, lines)
  for _, line in ipairs(without_heading(path, lines, rows, kind, size)) do
    while #line.cells > 3 and line.cells[#line.cells] == "" do
      table.remove(line.cells)
    end
    local tuple, seen = {}, {}
    if #line.cells < size or #line.cells > 3 then
      refuse(path, line, "it has %s, and needs %s",
        #line.cells > 3 and "over 3 cells" or output.count(#line.cells, "cell"), size == 3
        and "3: an anchor, a nearer row and a farther one" or "two rows, and optionally 1 or 0")
    end
    for i = 1, size do
      local name = kind == "id" and line.cells[i] or plain(line.cells[i])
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
  local similar, dissimilar, earlier, contradictions = {}, {}, {}, {}
  each_tuple(path, data, 2, function(line, pair)
    local same = VERDICTS[plain(line.cells[3] or "1"):lower()]
    if same == nil then
      refuse(path, line, "the third cell is %s, and must be 1 for the same or 0 for different",
        line.cells[3] == "" and "empty" or '"' .. line.cells[3] .. '"')
    end
    local key = math.min(pair[1], pair[2]) << 32 | math.max(pair[1], pair[2])
    local first = earlier[key] or { same = same, number = line.number }
    if first.same ~= same then
      table.insert(contradictions,
        ('line %d: it contradicts line %d on whether "%s" and "%s" are the same')
        :format(line.number, first.number, line.cells[1], line.cells[2]))
    end
    earlier[key] = first
    table.insert(same and similar or dissimilar, pair)
  end)
  if #contradictions > 0 then
    error(path .. ": " .. table.concat(contradictions, "; "), 0)
  elseif #similar == 0 then
    error(path .. " has no pair of rows that are the same, and at least one is needed", 0)
  end
  return similar, #dissimilar > 0 and dissimilar or nil
end

---Reads the two rows of each line, in the file's order. A third cell is not read.
---@param path string
---@param data toise.Data
---@return integer[][]
function tuples.questions(path, data)
  local questions = {}
  each_tuple(path, data, 2, function(_, pair)
    questions[#questions + 1] = pair
  end)
  return questions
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
