-- A row's cells, told as its file has them, for a person to read.
local columns = require "toise.columns"
local core = require "toise.core"
local output = require "toise.cli.output"
local text = require "toise.text"

---One of the file's columns that a model reads, in one row.
---@class toise.Cell
---@field column string Its name in the training file.
---@field name string That name, fit to be shown.
---@field shown string Its value.
---@field is_gap? boolean
---@field is_new? boolean It is a small category's value that no training row had.
---@field range? string The least and the greatest value of the training rows, or of a sample.

local cells = {}

local LONGEST_NAME, LONGEST_VALUE = 32, 40
local SECONDS_IN_DAY = 86400

---Any text on one short line, with nothing that a terminal would obey.
---@param bytes string
---@return string
function cells.short(bytes)
  return text.shorten(output.printable(bytes), LONGEST_VALUE)
end

local function date_text(seconds)
  local format = "!%Y-%m-%d %H:%M:%S"
  if seconds >= 0 and seconds < SECONDS_IN_DAY then
    format = "!%H:%M:%S"
  elseif seconds % SECONDS_IN_DAY == 0 then
    format = "!%Y-%m-%d"
  end
  local ok, date = pcall(os.date, format, math.floor(seconds))
  return ok and date or text.exact(seconds)
end

local function number_text(number)
  return text.format("%.10g", number)
end

-- The name whose indicator is set, among those that start at `first`.
local function chosen(names, values, first)
  for index, name in ipairs(names) do
    if values[first + index - 1] == 1 then
      return name
    end
  end
end

---@param column toise.ModelColumn
local function describe(column, values, summaries)
  local cell, role, value = { column = column.name }, column.role, values[column.first]
  if value ~= value or (role == "T" or role == "H") and core.cell_text(value) == "" then
    cell.shown, cell.is_gap = "(missing)", true
  elseif role == "c" then
    local level = chosen(column.levels, values, column.first)
    cell.shown, cell.is_new = level and cells.short(level) or "(a new category)", not level
  elseif role == "H" then
    cell.shown = cells.short(core.cell_text(value))
  elseif role == "T" then
    cell.shown = '"' .. cells.short(core.cell_text(value)) .. '"'
  else
    local show, units = role == "D" and date_text or number_text, column.units or {}
    local unit = #units == 1 and units[1] or chosen(units, values, column.first + 1)
    cell.shown = show(value) .. (unit and " " .. cells.short(unit) or "")
    if summaries then
      local least = summaries:get(columns.LEAST, column.first)
      local greatest = summaries:get(columns.GREATEST, column.first)
      cell.range = least == greatest and show(least) or show(least) .. " to " .. show(greatest)
    end
  end
  return cell
end

---The cells of a row, in the order of the model's contributions.
---@param row toise.Data One row, which was read like the model.
---@param summaries? toise.Matrix The `columns` of the model's file.
---@return toise.Cell[]
function cells.of(row, summaries)
  local values, described = row.x:tolist(), {}
  for index, column in ipairs(columns.of(row.schema, #values, row.features)) do
    described[index] = describe(column, values, summaries)
    described[index].name = text.shorten(output.printable(column.name), LONGEST_NAME)
  end
  return described
end

return cells
