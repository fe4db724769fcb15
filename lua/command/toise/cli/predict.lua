-- toise predict MODEL DATA
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local tables = require "toise.table"
local text = require "toise.text"

local predict = { summary = "Predict each row's label or number with a model" }

-- The measures that are shown as percentages.
local SHARES = { balanced = "balanced accuracy", map = "mean average precision", recall = "recall" }

---@param command table the command's argument parser
function predict.configure(command)
  command:usage("Usage: toise predict MODEL DATA [OPTIONS]")
  command:description("Prints a label or a number for each row of DATA, and an empty line for a "
    .. "dropped row. If DATA has labels or targets, the score goes to standard error. Its columns "
    .. "are matched to the training file's, by name if both have names.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    command:flag("--probabilities", "Print each class's probability, as CSV with a header"),
    flags.measure(command, "The score to report"),
    flags.threads(command))
  input.configure(command, true)
end

-- An item for each of the file's rows: its own, or `filler` if the row was dropped.
local function by_file_row(items, data, filler)
  local all = {}
  for row = 1, data.report.rows do
    all[row] = filler
  end
  for index, row in ipairs(data:source_rows()) do
    all[row] = items[index]
  end
  return all
end

-- A label keeps its bytes, unless they would break the line, drive a terminal or run as a formula.
local function label_line(label)
  if core.is_terminal(io.stdout) or label:find("[\r\n]") then
    label = output.printable(label)
  end
  local guard = core.is_formula(label) and "'" or ""
  -- A spreadsheet would cut the line at these marks, and take the quotes off each cell.
  for start, cell in ("," .. label):gmatch('()[,;\t]"*([^,;\t]*)') do
    if (start > 1 or guard == "") and core.is_formula(cell) then
      return ('"%s%s"'):format(guard, (label:gsub('"', '""')))
    end
  end
  return guard .. label
end

local function write_predictions(predicted, data, classes)
  local texts = {}
  for _, class in ipairs(classes) do
    texts[class] = label_line(class)
  end
  local lines = {}
  for index, prediction in ipairs(predicted) do
    lines[index] = texts[prediction] or text.exact(prediction)
  end
  output.line(table.concat(by_file_row(lines, data, ""), "\n"))
end

local function write_probabilities(model, data)
  local columns = {}
  for index, class in ipairs(model.classes) do
    columns[index] = { key = index, title = class }
  end
  local rows = model:probabilities(data):totable()
  output.end_progress()
  core.save_bytes("-", tables.csv(columns, by_file_row(rows, data, {})))
end

-- Warns of the classes that the model has not seen. If that is all, they are placeholders.
local function has_known_class(model, data)
  local known, new = {}, {}
  for _, class in ipairs(model.classes) do
    known[class] = true
  end
  for _, class in ipairs(data.classes) do
    new[#new + 1] = not known[class] and class or nil
  end
  local some = #new < #data.classes
  if #new > 0 then
    output.warn(("the model has never seen the %s %s%s"):format(#new == 1 and "class" or "classes",
      output.names(new), some and "" or ", so there is no score"))
  end
  return some
end

local function score(model, data, predicted, measure)
  if SHARES[measure] then
    return ("%s %.2f %%"):format(SHARES[measure], 100 * model:score(data, { measure = measure }))
  elseif measure and measure ~= "accuracy" or data.has_targets then
    local scores = {}
    for index, name in ipairs(measure and { measure } or { "r2", "rmse" }) do
      local defined, value = pcall(model.score, model, data, { measure = name })
      assert(defined or not measure, value) -- Equal targets have no r2.
      scores[index] = defined and ("%s %.4g"):format(name, value) or name .. " undefined"
    end
    return ("%s (%s)"):format(table.concat(scores, ", "), output.count(#data, "row"))
  end
  predicted = predicted or model:predict(data)
  local right = 0
  for index, label in ipairs(data:labels()) do
    right = right + (label == predicted[index] and 1 or 0)
  end
  return ("accuracy %.2f %% (%d of %s)")
    :format(100 * right / #data, right, output.count(#data, "row"))
end

---@param arguments table
function predict.run(arguments)
  local model = core.load_model(arguments.model)
  if not model.predicts then
    error(arguments.model .. " holds a distance but no classifier: use 'toise transform', or fit "
      .. "it again on labelled rows with --classifier knn", 0)
  elseif arguments.probabilities and #model.classes == 0 then
    error(arguments.model .. " predicts numbers, so it has no --probabilities", 0)
  end
  local data = input.load(arguments, model)
  output.show_progress()
  local predicted
  if arguments.probabilities then
    write_probabilities(model, data)
  else
    predicted = model:predict(data)
    output.end_progress()
    write_predictions(predicted, data, model.classes)
  end
  if data.has_targets or has_known_class(model, data) then
    output.note(score(model, data, predicted, arguments.measure))
  elseif arguments.measure and #data.classes == 0 then
    output.warn(data.report.path .. " has no labels, so there is no score")
  end
end

return predict
