-- Tables as aligned text, CSV, Markdown and LaTeX. A cell is a string, a number or nil, and a
-- string stays text in each; or `{ raw = TEXT }`, which is written as it is.
local core = require "toise.core"
local text = require "toise.text"

---@class toise.Column
---@field key string|integer The field of each row.
---@field title? string By default the key.
---@field format? string For numbers; by default they are exact. Such a column is aligned right.
---@field name? boolean Its title is a user's name for something...
---@field names? boolean ...or its cells are.

---A row may have `bold`, the set of its keys to emphasise, and `rule`, to have a line above it.
---@alias toise.TableRows table[]

local tables = {}

local function cell_text(column, value, escape)
  if type(value) == "number" then
    return column.format and text.format(column.format, value) or text.exact(value)
  elseif type(value) == "table" then
    return value.raw
  end
  return value == nil and "" or escape(tostring(value))
end

-- The titles and then each row, as lists of strings.
local function cells_of(columns, rows, escape, embolden, renamed)
  local lines = { {} }
  renamed = renamed or {}
  for j, column in ipairs(columns) do
    local title = column.title or tostring(column.key)
    lines[1][j] = column.name and renamed[title] or escape(title)
  end
  for i, row in ipairs(rows) do
    local line = {}
    for j, column in ipairs(columns) do
      local value = row[column.key]
      line[j] = column.names and renamed[value] or cell_text(column, value, escape)
      if embolden and row.bold and row.bold[column.key] then
        line[j] = embolden:format(line[j])
      end
    end
    lines[i + 1] = line
  end
  return lines
end

-- Pads the cells in place, and returns each column's width.
local function align(columns, lines)
  local widths = {}
  for j, column in ipairs(columns) do
    widths[j] = 2
    for _, line in ipairs(lines) do
      widths[j] = math.max(widths[j], text.width(line[j]))
    end
    for _, line in ipairs(lines) do
      local padding = (" "):rep(widths[j] - text.width(line[j]))
      line[j] = column.format and padding .. line[j] or line[j] .. padding
    end
  end
  return widths
end

local function join(lines, before, between, after)
  local joined = {}
  for i, line in ipairs(lines) do
    joined[i] = before .. table.concat(line, between) .. after
  end
  return joined
end

---Aligned columns, for a terminal.
---@param columns toise.Column[]
---@param rows toise.TableRows
---@return string
function tables.text(columns, rows)
  local lines = cells_of(columns, rows, text.plain)
  align(columns, lines)
  local joined = join(lines, "", "  ", "")
  for i, line in ipairs(joined) do
    joined[i] = (line:match("^.*[^ ]") or "") .. "\n"
  end
  return table.concat(joined)
end

---A column's `format` only rounds its numbers.
---@param columns toise.Column[]
---@param rows toise.TableRows
---@param continues? boolean These rows follow others, so there is no header.
---@return string
function tables.csv(columns, rows, continues)
  local cells = continues and {} or cells_of(columns, {}, tostring)[1]
  for _, row in ipairs(rows) do
    for j = 1, #columns do
      local value, format = row[columns[j].key], columns[j].format
      if type(value) ~= "number" then
        value = cell_text(columns[j], value, tostring)
      elseif format then
        value = tonumber(text.format(format, value)) or value
      end
      cells[#cells + 1] = value
    end
  end
  return core.csv_lines(cells, #columns)
end

---Text that Markdown shows as it is.
---@param bytes string
---@return string
function tables.markdown_text(bytes)
  local entities = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;" }
  return (text.plain(bytes):gsub("[\\`*_{}%[%]|~$#!@:]", "\\%0"):gsub("[<>&]", entities))
end

---@param columns toise.Column[]
---@param rows toise.TableRows
---@return string
function tables.markdown(columns, rows)
  local lines = cells_of(columns, rows, tables.markdown_text, "**%s**")
  local rule = {}
  for j, width in ipairs(align(columns, lines)) do
    rule[j] = ("-"):rep(width - 1) .. (columns[j].format and ":" or "-")
  end
  table.insert(lines, 2, rule)
  return table.concat(join(lines, "| ", " | ", " |\n"))
end

-- Brackets and stars are braced, or the \\ of the row above would take them as its argument.
local LATEX = {
  ["\\"] = "\\textbackslash{}", ["~"] = "\\textasciitilde{}", ["^"] = "\\textasciicircum{}",
  ["<"] = "\\textless{}", [">"] = "\\textgreater{}", ["|"] = "\\textbar{}",
  ["`"] = "\\textasciigrave{}", ['"'] = "\\texttt{\\char34}", ["["] = "{[}", ["]"] = "{]}",
  ["*"] = "{*}", ["{"] = "\\{", ["}"] = "\\}", ["#"] = "\\#", ["$"] = "\\$", ["%"] = "\\%",
  ["&"] = "\\&", ["_"] = "\\_",
}

local function latex_text(bytes)
  return (text.plain(bytes):gsub("%p", LATEX):gsub("%-%-+", function(dashes)
    return (dashes:gsub("%-", "-{}"))
  end))
end

---A tabular for the package booktabs.
---@param columns toise.Column[]
---@param rows toise.TableRows
---@param sources? table<string, string> LaTeX to write in place of some names
---@return string
function tables.latex(columns, rows, sources)
  local braced = {}
  for name, source in pairs(sources or {}) do
    braced[name] = "{" .. text.plain(source) .. "}"
  end
  local lines = cells_of(columns, rows, latex_text, "\\textbf{%s}", braced)
  align(columns, lines)
  local sides = {}
  for j, column in ipairs(columns) do
    sides[j] = column.format and "r" or "l"
  end
  local joined = join(lines, "", " & ", " \\\\\n")
  for i, row in ipairs(rows) do
    joined[i + 1] = ((i == 1 or row.rule) and "\\midrule\n" or "") .. joined[i + 1]
  end
  return ("\\begin{tabular}{%s}\n\\toprule\n%s\\bottomrule\n\\end{tabular}\n"):format(
    table.concat(sides), table.concat(joined))
end

return tables
