-- What `predict --details` and `explain` share: each row's prediction, with its doubt.
local core = require "toise.core"
local output = require "toise.cli.output"

---A part that the model cannot give is nil.
---@class toise.Answer
---@field row integer Its number among the file's rows.
---@field id string Its id, or else that number.
---@field prediction string|number
---@field probability? number
---@field probabilities? number[] Of all the classes.
---@field lower? number
---@field upper? number
---@field novelty? number
---@field oddity? { column: string, cause: string } What is most unusual about the row.

local answers = { DEFAULT_LEVEL = 0.9 }

---@param command table
---@return table option
function answers.level_flag(command)
  return command:option("--level", ("The share of the true values that the intervals should hold "
    .. "(default: %s)"):format(answers.DEFAULT_LEVEL)):argname("SHARE"):convert(function(text)
      local level = tonumber(text)
      if level and level > 0 and level < 1 then
        return level
      end
      return nil, ("--level takes a number between 0 and 1, such as 0.9, not '%s'"):format(text)
    end)
end

---Opens MODEL, which must predict.
---@param arguments table
---@return toise.Model
function answers.load_model(arguments)
  local model = core.load_model(arguments.model)
  if not model.predicts then
    error(arguments.model .. " holds a distance but no classifier: use 'toise transform' or "
      .. "'toise neighbors', or fit it again on labelled rows with --classifier knn", 0)
  elseif arguments.level and #model.classes > 0 then
    error(arguments.model .. " predicts classes, so it has no intervals for --level", 0)
  end
  return model
end

---The value for --id. If the training file had no ids, DATA may still have a column named so.
---@param arguments table
---@param model toise.Model
---@return string|false|nil
function answers.id_column(arguments, model)
  local is_file = (core.stat(arguments.data) or {}).type == "file" and arguments.data ~= "-"
  if arguments.id ~= nil or not is_file then
    return arguments.id
  end
  local function first_row(id)
    local heard = core.on_warning(function() end) -- They come again when DATA is read.
    local ok, row = pcall(function()
      return core.batches(arguments.data, { like = model, rows = 1, id = id, label = false,
        delimiter = arguments.delimiter, encoding = arguments.encoding })()
    end)
    core.on_warning(heard)
    return ok and row or nil
  end
  local row = first_row(nil)
  if not row or row.report.id or #row.report.ignored == 0 then
    return nil
  end
  for _, name in ipairs{ "id", "ID", "Id" } do
    if first_row(name) then
      return name
    end
  end
end

---Calls a method of a model. If it is refused, warns why and returns nothing.
---@param lack string What the reader must then do without.
---@param method function
---@return any ...
function answers.try(lack, method, ...)
  local results = table.pack(pcall(method, ...))
  if results[1] then
    return table.unpack(results, 2, results.n)
  elseif core.interrupted() then
    error(results[2], 0)
  end
  output.warn(("%s: %s"):format(lack, results[2]))
end

---A function that answers for each row of a batch. It warns once of what the model lacks.
---@param model toise.Model
---@param level? number If it is given, to lack intervals is an error.
---@return fun(data: toise.Data, numbers: integer[]): toise.Answer[] ask With the rows' numbers.
function answers.asker(model, level)
  local positions, has = {}, {}
  for position, class in ipairs(model.classes) do
    positions[class] = position
  end
  has.interval = level and true
  local function ask(name, ...)
    if has[name] then
      return model[name](model, ...)
    elseif has[name] == nil then
      local first, second = answers.try("no " .. name, model[name], model, ...)
      has[name] = first ~= nil
      return first, second
    end
  end
  return function(data, numbers)
    local predicted, ids = model:predict(data), data:ids()
    local probabilities, bounds = {}, nil
    if next(positions) then
      probabilities = model:probabilities(data):totable()
    else
      bounds = ask("interval", data, { level = level or answers.DEFAULT_LEVEL })
    end
    local novelty, oddities = ask("novelty", data)
    local rows = {}
    for index, prediction in ipairs(predicted) do
      local row, all = numbers[index], probabilities[index]
      rows[index] = { row = row, id = ids and ids[index] or tostring(row), prediction = prediction,
        probabilities = all, probability = all and all[positions[prediction]],
        lower = bounds and bounds:get(index, 1), upper = bounds and bounds:get(index, 2),
        novelty = novelty and novelty[index], oddity = oddities and oddities[index] }
    end
    return rows
  end
end

return answers
