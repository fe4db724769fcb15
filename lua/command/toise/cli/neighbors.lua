-- toise neighbors MODEL DATA [-k N]
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local tables = require "toise.table"

local neighbors = { summary = "List the training rows that are most like each row" }

local COLUMNS = {
  { key = "row" }, { key = "rank" }, { key = "neighbor" }, { key = "distance" }, { key = "label" },
}

---@param command table the command's argument parser
function neighbors.configure(command)
  command:usage("Usage: toise neighbors MODEL DATA [-k N] [OPTIONS]")
  command:description([[
Lists as CSV the nearest training rows of each row of DATA, in the model's distance:
  row       the row's number among DATA's rows, from 1, without the header
  rank      1 for the nearest
  neighbor  the training row's id if fit had --id, or else its number
  distance  the learned distance between the two
  label     the training row's label or target]])
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    command:option("-k", "How many for each row", "5"):argname("N"):convert(flags.whole("-k", 1)),
    flags.output(command, "FILE", "Write the CSV there, not to standard output"),
    flags.threads(command))
  input.configure(command, true)
end

---@param arguments table
function neighbors.run(arguments)
  local model = core.load_model(arguments.model)
  local data = input.load(arguments, model)
  output.show_progress()
  local _, distances, ids, labels = model:neighbors(data, arguments.k)
  output.end_progress()
  local lines = {}
  for index, row in ipairs(data:source_rows()) do
    for rank, id in ipairs(ids[index]) do
      lines[#lines + 1] = { row = row, rank = rank, neighbor = id,
        distance = distances:get(index, rank), label = labels[index][rank] }
    end
  end
  core.save_bytes(arguments.output or "-", tables.csv(COLUMNS, lines))
end

return neighbors
