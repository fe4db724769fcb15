-- The columns of the user's table behind a model's inputs, for `toise explain` and the report.

---@class toise.ModelColumn
---@field name string As in the model's importances.
---@field role string Its letter in the schema, as docs/files.md lists them.
---@field first integer Its first input.
---@field levels? string[] Of a small category, which has an input for each.
---@field units? string[] Of a quantity. If there are several, an input for each follows its number.

-- These name the rows of the matrix `columns` in a model's tree, which sums up each input.
local columns = { MEAN = 1, DEVIATION = 2, LEAST = 3, GREATEST = 4 }

local function name_of(names, position)
  local name = names and names[position] or ""
  return name ~= "" and name or "x" .. position
end

---Where the schema does not account for the inputs, each input is a column of numbers.
---@param schema table? A model's, or that of rows which were read like it.
---@param inputs integer
---@param features? string[] The inputs' names.
---@return toise.ModelColumn[]
function columns.of(schema, inputs, features)
  schema = schema or {}
  local found, taken, lists = {}, 0, 0
  for position, role in (schema.roles or ""):gmatch("()([ncQHDT])") do
    local column, width = { name = name_of(schema.names, position), role = role }, 1
    if role == "c" or role == "Q" then
      lists = lists + 1
      local names = (schema.levels or {})[lists] or {}
      if role == "c" then
        column.levels, width = names, #names
      else
        column.units, width = names, #names > 1 and 1 + #names or 1
      end
    end
    column.first, taken = taken + 1, taken + width
    found[#found + 1] = width > 0 and column or nil
  end
  if taken ~= inputs then
    found = {}
    for input = 1, inputs do
      found[input] = { name = name_of(features, input), role = "n", first = input }
    end
  end
  return found
end

return columns
