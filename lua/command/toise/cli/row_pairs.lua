-- What `toise same` and `toise distance` share: a number for each pair of rows.
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local text = require "toise.text"
local tuples = require "toise.cli.tuples"

local row_pairs = {}

---@param command table the command's argument parser
---@param name string
---@param answer string What it prints for a pair.
function row_pairs.configure(command, name, answer)
  command:usage(("Usage: toise %s MODEL DATA OTHER [OPTIONS]\n"
    .. "       toise %s MODEL DATA --pairs FILE [OPTIONS]"):format(name, name))
  command:description(("Prints a line for each pair of rows: %s. Each row of DATA is paired with "
    .. "the row of OTHER that has its number, and a dropped row leaves an empty line.")
    :format(answer))
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    command:option("--pairs", "In place of OTHER, lines of two ids or row numbers of DATA")
      :argname("FILE"),
    flags.threads(command))
  input.configure(command, true)
  command:argument("OTHER", "As many rows, which are read with the same flags")
    :args("?"):target("other")
end

---The rows of each side of the pairs, and the line of the output that each pair has.
---@class toise.RowPairs
---@field first integer[]
---@field second integer[]
---@field lines integer[]

---@param found toise.RowPairs
local function add_pair(found, line, first, second)
  table.insert(found.lines, line)
  table.insert(found.first, first)
  table.insert(found.second, second)
end

local function pair_by_number(found, data, other)
  if data.report.rows ~= other.report.rows then
    error(("%s has %s and %s has %d: they must have as many"):format(data.report.path,
      output.count(data.report.rows, "row"), other.report.path, other.report.rows), 0)
  end
  local partners = {}
  for row, number in ipairs(other:source_rows()) do
    partners[number] = row
  end
  for row, number in ipairs(data:source_rows()) do
    if partners[number] then
      add_pair(found, number, row, partners[number])
    end
  end
end

---@param arguments table
---@param method "same"|"distance" The model's.
function row_pairs.run(arguments, method)
  if (arguments.other == nil) == (arguments.pairs == nil) then
    error("give the pairs either as a second file of rows, or with --pairs", 0)
  end
  local model = core.load_model(arguments.model)
  local data, found = input.load(arguments, model), { first = {}, second = {}, lines = {} }
  local other, count = data, data.report.rows
  if arguments.pairs then
    for line, pair in ipairs(tuples.questions(arguments.pairs, data)) do
      add_pair(found, line, pair[1], pair[2])
    end
    count = #found.lines
  else
    arguments.data = arguments.other
    other = input.load(arguments, model.documents or model)
    pair_by_number(found, data, other)
  end
  if #found.lines == 0 then
    error("there is no pair of rows", 0)
  end
  local answers = model[method](model, data:rows(found.first), other:rows(found.second))
  local texts = {}
  for pair, answer in ipairs(type(answers) == "table" and answers or { answers }) do
    texts[found.lines[pair]] = text.exact(answer)
  end
  for line = 1, count do
    output.line(texts[line])
  end
end

return row_pairs
