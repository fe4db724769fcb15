-- toise predict MODEL DATA
local answers = require "toise.cli.answers"
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local scores = require "toise.cli.scores"
local tables = require "toise.table"
local text = require "toise.text"

local predict = { summary = "Predict each row's label or number with a model" }

---@param command table the command's argument parser
function predict.configure(command)
  command:usage("Usage: toise predict MODEL DATA [OPTIONS]")
  command:description("Prints a label or a number for each row of DATA, and an empty line for a "
    .. "dropped row. If DATA has labels or targets, the score goes to standard error. Its columns "
    .. "are matched to the training file's, by name if both have names.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    command:flag("--probabilities", "Print each class's probability, as CSV with a header"),
    command:flag("--details", "Print CSV with row, id, prediction, then probability or lower and "
      .. "upper, and novelty"),
    answers.level_flag(command),
    flags.output(command, "FILE", "Write the predictions there, not to standard output"),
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
local function label_line(label, to_terminal)
  if to_terminal or label:find("[\r\n]") then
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

local function prediction_lines(predicted, data, classes, to_terminal)
  local texts = {}
  for _, class in ipairs(classes) do
    texts[class] = label_line(class, to_terminal)
  end
  local lines = {}
  for index, prediction in ipairs(predicted) do
    lines[index] = texts[prediction] or text.exact(prediction)
  end
  return table.concat(by_file_row(lines, data, ""), "\n") .. "\n"
end

local function probability_lines(model, data)
  local columns = {}
  for index, class in ipairs(model.classes) do
    columns[index] = { key = index, title = class }
  end
  return tables.csv(columns, by_file_row(model:probabilities(data):totable(), data, {}))
end

local function detail_lines(model, data, ask, to_terminal)
  local columns = {}
  local doubt = #model.classes > 0 and "probability" or "lower upper"
  for key in ("row id prediction " .. doubt .. " novelty"):gmatch("%S+") do
    columns[#columns + 1] = { key = key }
  end
  local rows, predicted = ask(data), {}
  for index, row in ipairs(rows) do
    predicted[index] = row.prediction
    if to_terminal then
      row.id = output.printable(row.id)
      row.prediction = row.probability and output.printable(row.prediction) or row.prediction
    end
  end
  return tables.csv(columns, rows), predicted
end

-- Standard output gets each batch at once. A file is written at the end, whole or not at all.
local function write_details(arguments, model, score, to_terminal)
  local ask, pieces, is_first = answers.asker(model, arguments.level), {}, true
  local function add(data)
    local lines, predicted = detail_lines(model, data, ask, to_terminal)
    lines = is_first and lines or lines:sub(lines:find("\n") + 1)
    is_first = false
    score:add(data, predicted)
    output.end_progress()
    if arguments.output == "-" then
      output.line(lines:sub(1, -2))
    else
      pieces[#pieces + 1] = lines
    end
  end
  arguments.id = answers.id_column(arguments, model)
  if arguments.measure then -- Most measures need all the rows at once.
    add(input.load(arguments, model))
  else
    for batch in input.batches(arguments, model) do
      add(batch)
    end
  end
  if arguments.output ~= "-" then
    core.save_bytes(arguments.output, table.concat(pieces))
  end
end

local function check_flags(arguments, model)
  if arguments.probabilities and #model.classes == 0 then
    error(arguments.model .. " predicts numbers, so it has no --probabilities", 0)
  elseif arguments.probabilities and arguments.details then
    error("--probabilities and --details print different tables: choose one", 0)
  elseif arguments.level and not arguments.details then
    error("--level is that of the intervals, which only --details prints", 0)
  end
end

---@param arguments table
function predict.run(arguments)
  local model = answers.load_model(arguments)
  check_flags(arguments, model)
  arguments.output = arguments.output or "-"
  local to_terminal = arguments.output == "-" and core.is_terminal(io.stdout)
  local score = scores.new(model, arguments.measure)
  if arguments.details then
    write_details(arguments, model, score, to_terminal)
  else
    local data = input.load(arguments, model)
    output.show_progress()
    local predicted = not arguments.probabilities and model:predict(data) or nil
    local lines = predicted and prediction_lines(predicted, data, model.classes, to_terminal)
      or probability_lines(model, data)
    output.end_progress()
    if arguments.output == "-" and predicted then
      output.line(lines:sub(1, -2))
    else -- On a terminal, this escapes the classes in the header.
      core.save_bytes(arguments.output, lines)
    end
    score:add(data, predicted)
  end
  score:tell()
end

return predict
