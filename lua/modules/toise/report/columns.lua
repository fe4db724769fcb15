-- The columns of the user's table behind a model's inputs, as its schema gives them.

---@class toise.ModelColumn
---@field name string As in the model's importances.
---@field role string Its letter in the schema.
---@field first integer Its first input.
---@field levels? string[] Of a small category, which has an input for each.

local function name_of(names, position)
  local name = names and names[position] or ""
  return name ~= "" and name or "x" .. position
end

---@param tree table A model's.
---@return toise.ModelColumn[]
local function columns_of(tree)
  local schema, columns, inputs, lists = tree.schema or {}, {}, 0, 0
  for position, role in (schema.roles or ""):gmatch("()([ncQHDT])") do
    local column, width = { name = name_of(schema.names, position), role = role }, 1
    if role == "c" or role == "Q" then
      lists = lists + 1
      local levels = (schema.levels or {})[lists] or {}
      if role == "c" then
        column.levels, width = levels, #levels
      elseif #levels > 1 then
        width = 1 + #levels -- A quantity is a number, and an indicator for each of its units.
      end
    end
    column.first, inputs = inputs + 1, inputs + width
    columns[#columns + 1] = width > 0 and column or nil
  end
  if inputs ~= tree.inputs then
    columns = {}
    for input = 1, tree.inputs do
      columns[input] = { name = name_of(tree.features, input), role = "n", first = input }
    end
  end
  return columns
end

return columns_of
