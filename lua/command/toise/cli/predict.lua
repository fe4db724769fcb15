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

local BATCH_NUMBERS = 1 << 20 -- The most probabilities in a batch.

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
    flags.measure(command, "The score to report", "accuracy, or r2 and rmse for a target"),
    flags.threads(command))
  input.configure(command, true)
end

-- An item for each row that the batch was read from: its own, or `filler` if it was dropped.
local function by_file_row(items, batch, filler)
  local all, report = {}, batch.report
  for row = 1, report.rows do
    all[row] = filler
  end
  for index, row in ipairs(batch:source_rows()) do
    all[row - report.first_row + 1] = items[index]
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

---Gives a batch's lines, and its predictions if it has made them.
---@alias toise.Printer fun(batch: toise.Data, continues: boolean): string, (string|number)[]?

---@return toise.Printer
local function prediction_printer(model, to_terminal)
  local texts = {}
  for _, class in ipairs(model.classes) do
    texts[class] = label_line(class, to_terminal)
  end
  return function(batch)
    local predicted, lines = model:predict(batch), {}
    for index, prediction in ipairs(predicted) do
      lines[index] = texts[prediction] or text.exact(prediction)
    end
    return table.concat(by_file_row(lines, batch, ""), "\n") .. "\n", predicted
  end
end

---@return toise.Printer
local function probability_printer(model)
  local columns = {}
  for index, class in ipairs(model.classes) do
    columns[index] = { key = index, title = class }
  end
  return function(batch, continues)
    local rows = by_file_row(model:probabilities(batch):totable(), batch, {})
    return tables.csv(columns, rows, continues)
  end
end

---@return toise.Printer
local function detail_printer(model, level, to_terminal)
  local ask, columns = answers.asker(model, level), {}
  local doubt = #model.classes > 0 and "probability" or "lower upper"
  for key in ("row id prediction " .. doubt .. " novelty"):gmatch("%S+") do
    columns[#columns + 1] = { key = key }
  end
  return function(batch, continues)
    local rows, predicted = ask(batch, batch:source_rows()), {}
    for index, row in ipairs(rows) do
      predicted[index] = row.prediction
      if to_terminal then
        row.id = output.printable(row.id)
        row.prediction = row.probability and output.printable(tostring(row.prediction))
          or row.prediction
      end
    end
    return tables.csv(columns, rows, continues), predicted
  end
end

-- Most measures need all the rows at once. And no batch tells of dropped rows that end the file,
-- whose empty lines would then be missing.
local function read_rows(arguments, model)
  if arguments.measure or arguments.missing == "drop" and not arguments.details then
    return input.one_batch(input.load(arguments, model))
  end
  local read = arguments.details and input.batches or input.batches_unless_wide
  return read(arguments, model, 1 + BATCH_NUMBERS // math.max(1, #model.classes))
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
  local to_terminal = (arguments.output or "-") == "-" and core.is_terminal(io.stdout)
  local score = scores.new(model, arguments.measure)
  local printer
  if arguments.details then
    arguments.id = answers.id_column(arguments, model)
    printer = detail_printer(model, arguments.level, to_terminal)
  elseif arguments.probabilities then
    printer = probability_printer(model)
  else
    printer = prediction_printer(model, to_terminal)
  end
  output.batches(arguments.output, read_rows(arguments, model), function(batch, continues)
    local lines, predicted = printer(batch, continues)
    score:add(batch, predicted)
    return lines
  end)
  score:tell()
end

return predict
