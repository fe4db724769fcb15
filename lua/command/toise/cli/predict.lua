-- toise predict MODEL DATA
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"

local predict = { summary = "Classify rows with a model" }

local MEASURES = { balanced = "balanced accuracy", map = "mean average precision" }

---@param command table the command's argument parser
function predict.configure(command)
  command:usage("Usage: toise predict MODEL DATA [OPTIONS]")
  command:description("Prints a label for each row of DATA, and an empty line for a dropped row. "
    .. "If DATA has labels, the accuracy goes to standard error. Its columns are matched to the "
    .. "training file's, by name if both have names.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options", flags.measure(command, "The score to report"), flags.threads(command))
  input.configure(command, true)
end

-- A label keeps its bytes, unless they would break the line or drive a terminal.
local function write_labels(labels, data, classes)
  local texts, terminal = {}, core.is_terminal(io.stdout)
  for _, class in ipairs(classes) do
    texts[class] = (terminal or class:find("[\r\n]")) and output.printable(class) or class
  end
  local lines = {}
  for row = 1, data.report.rows do
    lines[row] = ""
  end
  for index, row in ipairs(input.file_rows(data)) do
    lines[row] = texts[labels[index]]
  end
  output.line(table.concat(lines, "\n"))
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
  if MEASURES[measure] then
    return ("%s %.2f %%"):format(MEASURES[measure], 100 * model:score(data, { measure = measure }))
  end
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
  end
  local data = input.load(arguments, model)
  output.show_progress()
  local predicted = model:predict(data)
  output.end_progress()
  write_labels(predicted, data, model.classes)
  if has_known_class(model, data) then
    output.note(score(model, data, predicted, arguments.measure))
  elseif arguments.measure and #data.classes == 0 then
    output.warn(data.report.path .. " has no labels, so there is no score")
  end
end

return predict
