-- toise explain MODEL DATA [--row N]
local answers = require "toise.cli.answers"
local cells = require "toise.cli.cells"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local text = require "toise.text"

local explain = { summary = "Tell why a model gives a row its answer, and how sure it is" }

local MOST_ROWS, MOST_COLUMNS, CASES = 3, 5, 3
local NOVEL = 0.99 -- A row of higher novelty gets a warning.
local DIGITS = 4 -- Significant ones, in the largest of the numbers that are shown together.

---@param command table the command's argument parser
function explain.configure(command)
  command:usage("Usage: toise explain MODEL DATA [--row N] [OPTIONS]")
  command:description("Tells a person the answer for a row of DATA, its doubt, the columns that "
    .. "moved it, and the most similar past cases.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    command:option("--row", ("The row's number, from 1, without the header (default: the first %d)")
      :format(MOST_ROWS)):argname("N"):convert(flags.whole("--row", 1)),
    answers.level_flag(command),
    flags.threads(command))
  input.configure(command, true)
end

-- A function that writes numbers of up to this size, all with the same decimals.
local function formatter(size)
  local digits = size > 0 and math.floor(math.log(size, 10)) + 1 or 1
  local format = math.abs(digits) > 12 and ("." .. DIGITS .. "g")
    or (".%df"):format(math.max(DIGITS - digits, 0))
  return function(number, sign)
    return text.format("%" .. (sign or "") .. format, number)
  end
end

local function percent(share, sign)
  return text.format("%" .. (sign or "") .. ".1f", 100 * share) .. " %"
end

-- Rounding must not make a probability look like a certainty.
local function chance(share)
  return share > 0.999 and "over 99.9 %" or share < 0.001 and "under 0.1 %" or percent(share)
end

local function tell_class(title, answer, classes)
  local second
  for position, probability in ipairs(answer.probabilities) do
    local is_higher = not second or probability > answer.probabilities[second]
    second = is_higher and classes[position] ~= answer.prediction and position or second
  end
  output.line(("%s %s, with a probability of %s.")
    :format(title, cells.short(answer.prediction), chance(answer.probability)))
  if second then
    output.line(("The runner-up is %s, with %s.")
      :format(cells.short(classes[second]), chance(answer.probabilities[second])))
  end
end

local function tell_number(title, answer, level, show)
  output.line(("%s %s."):format(title, show(answer.prediction)))
  if answer.lower then
    output.line(("The true value lies between %s and %s in %s %% of such cases.")
      :format(show(answer.lower), show(answer.upper), text.format("%.10g", 100 * level)))
  end
end

-- Why a row is novel, to follow a column and its value.
local CAUSES = {
  range = "is far from the usual values",
  category = "is a category that no past case had",
  text = "has unfamiliar words",
  combination = "rarely goes with the row's other values",
}

local function novelty_reason(oddity, row_cells)
  local odd, gaps = nil, {}
  for _, cell in ipairs(row_cells) do
    odd = odd or cell.column == oddity.column and cell or nil
    gaps[#gaps + 1] = cell.is_gap and cell.name or nil
  end
  if #gaps > 0 and (not odd or odd.is_gap or oddity.cause == "gap") then
    return "It has no value for " .. output.names(gaps)
  elseif not odd or not CAUSES[oddity.cause] then
    return "Taken together, its values are far from every past case"
  elseif odd.is_new then
    return ("No past case had its %s"):format(odd.name)
  end
  local range = oddity.cause == "range" and odd.range
  return ("%s = %s %s"):format(odd.name, odd.shown, CAUSES[oddity.cause])
    .. (range and (" (%s)"):format(range) or "")
end

-- Writes lines of a number and a text, with the numbers aligned.
local function list(lines)
  local width = 0
  for _, line in ipairs(lines) do
    width = math.max(width, #line[1])
  end
  for _, line in ipairs(lines) do
    output.line((" "):rep(2 + width - #line[1]) .. line[1] .. "  " .. line[2])
  end
end

local function tell_contributions(values, row_cells, show, subject)
  local order, total = {}, values[#values]
  for column = 1, #row_cells do
    order[column], total = column, total + values[column]
  end
  table.sort(order, function(a, b)
    local first, second = math.abs(values[a]), math.abs(values[b])
    return first > second or first == second and a < b
  end)
  local lines, rest, others = { { show(values[#values]), "on average" } }, 0, 0
  for rank, column in ipairs(order) do
    local amount, cell = show(values[column], "+"), row_cells[column]
    if rank <= MOST_COLUMNS and amount:find("[1-9]") then
      lines[#lines + 1] = { amount, cell.name .. " = " .. cell.shown }
    else
      rest, others = rest + values[column], others + 1
    end
  end
  if others > 0 then
    local amount = show(rest, "+")
    lines[#lines + 1] = { amount:find("[1-9]") and amount or show(0),
      output.count(others, "other column") }
  end
  lines[#lines + 1] = { show(total), "for this row" }
  output.line(("\nWhat moved %s:"):format(subject))
  list(lines)
end

local function tell_cases(model, row, has_ids)
  if not model.holds_rows then
    output.line("\nThe model keeps no training rows, so it has no past cases to show.")
    return
  end
  local _, distances, ids, outcomes =
    answers.try("no past cases", model.neighbors, model, row, CASES)
  if not distances then
    return
  end
  output.line("\nThe most similar past cases:")
  for rank, id in ipairs(ids[1]) do
    local outcome = outcomes[1][rank]
    outcome = type(outcome) == "number" and text.format("%.10g", outcome) or outcome
    output.line(("  %s: %s (distance %s)"):format(
      has_ids and cells.short(id) or "training row " .. id, cells.short(outcome or "no outcome"),
      text.format("%.3g", distances:get(1, rank))))
  end
end

-- The name of what the model predicts, if the training file had one.
local function outcome_name(schema)
  local position = schema and schema.names and schema.roles:find("[lt]")
  local name = position and schema.names[position] or ""
  return name ~= "" and cells.short(name) or "answer"
end

local function tell(arguments, model, stored, row, answer)
  local row_cells = cells.of(row, stored.columns)
  local shows_id = row:ids() and (stored.ids or arguments.id)
  local title = ("Row %d%s: the predicted %s is"):format(answer.row,
    shows_id and (" (%s)"):format(cells.short(answer.id)) or "", outcome_name(stored.schema))
  local found = answers.try("no contributions", model.contributions, model, row)
  local values = found and found:tolist()
  local show, subject = percent, "the prediction"
  if answer.probability then
    subject = "the probability of " .. cells.short(answer.prediction)
    tell_class(title, answer, model.classes)
  else
    -- Enough digits for the prediction, and for what sets it apart if that is far smaller.
    local size = math.max(math.abs(answer.prediction), math.abs(values and values[#values] or 0))
    local width = answer.lower and answer.upper - answer.lower or 0
    show = formatter(width > 0 and math.min(size, 100 * width) or size)
    tell_number(title, answer, arguments.level or answers.DEFAULT_LEVEL, show)
  end
  if answer.novelty and answer.novelty > NOVEL then
    output.line("Warning: do not trust this answer, as the row is unlike the past cases.")
    output.entry("", novelty_reason(answer.oddity, row_cells) .. ".", 2)
  end
  if values then
    tell_contributions(values, row_cells, show, subject)
  end
  tell_cases(model, row, stored.ids ~= nil)
end

---The rows to explain, with their numbers, and how many rows were read. With --row, the file is
---read no further than that row.
---@return { data: toise.Data, number: integer }[]
---@return integer
local function choose_rows(arguments, model)
  local wanted, chosen, count, last, path = arguments.row, {}, 0, 0, nil
  for batch in input.batches_unless_wide(arguments, model) do
    for position, number in ipairs(batch:source_rows()) do
      if number == wanted or not wanted and #chosen < MOST_ROWS then
        chosen[#chosen + 1] = { data = batch:rows{ position }, number = number }
      end
    end
    local report = assert(batch.report)
    count, last, path = count + #batch, report.first_row + report.rows - 1, report.path
    if wanted and wanted <= last then
      break
    end
  end
  if #chosen == 0 then
    error(wanted > last
      and ("%s has %s, so there is no --row %d"):format(path, output.count(last, "row"), wanted)
      or ("row %d of %s was dropped for a missing value"):format(wanted, path), 0)
  end
  return chosen, count
end

---@param arguments table
function explain.run(arguments)
  local model = answers.load_model(arguments)
  local rows, count = choose_rows(arguments, model)
  local ask, stored = answers.asker(model, arguments.level), model:tree()
  for index, row in ipairs(rows) do
    if index > 1 then
      output.line("\n" .. ("-"):rep(output.WIDTH))
    end
    tell(arguments, model, stored, row.data, ask(row.data, { row.number })[1])
  end
  if not arguments.row and count > #rows then
    output.note(("note: these are the first %d of %d rows; --row N explains another")
      :format(#rows, count))
  end
end

return explain
