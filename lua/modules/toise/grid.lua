-- toise.grid: the candidates of a search, one for each combination of options.

---The keys of `choices`, sorted.
---@param choices table
---@return string[]
local function sorted_keys(choices)
  local keys = {}
  for key, values in pairs(choices) do
    if type(key) ~= "string" then
      error("toise.grid takes lists by name, as in { lambda = { 0.1, 1 } }", 3)
    end
    if type(values) ~= "table" or #values == 0 then
      error(("toise.grid: %s must be a list of at least one value"):format(key), 3)
    end
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---Lists `make(options)` for every combination of the choices. The keys are sorted, and the last one
---varies fastest. Each call gets a table of its own.
---@generic T
---@param make fun(options: table<string, any>): T
---@param choices table<string, any[]> The values of each option.
---@return T[]
local function grid(make, choices)
  if type(make) ~= "function" or type(choices) ~= "table" then
    error("toise.grid takes a function and a table: toise.grid(learner.rml, { lambda = {...} })", 2)
  end
  local keys = sorted_keys(choices)
  local combinations = { {} }
  for _, key in ipairs(keys) do
    local longer = {}
    for _, partial in ipairs(combinations) do
      for _, value in ipairs(choices[key]) do
        local options = { [key] = value }
        for name, chosen in pairs(partial) do
          options[name] = chosen
        end
        longer[#longer + 1] = options
      end
    end
    combinations = longer
  end
  local made = {}
  for i, options in ipairs(combinations) do
    made[i] = make(options)
    if made[i] == nil then
      error("toise.grid: the function returned nothing; it must return what it makes", 2)
    end
  end
  return made
end

return grid
