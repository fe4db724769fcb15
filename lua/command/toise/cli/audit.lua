-- toise audit DATA
local check_destination = require "toise.cli.destination"
local core = require "toise.core"
local expression = require "toise.cli.expression"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local tables = require "toise.table"

local audit = { summary = "List the labels that look wrong" }

local COLUMNS = {
  { key = "row" }, { key = "label" }, { key = "suggested" }, { key = "agreement" },
}

---@param command table the command's argument parser
function audit.configure(command)
  command:usage("Usage: toise audit DATA [OPTIONS]")
  command:description([[
Lists as CSV the rows whose neighbours in a learned distance have another label, worst first:
  row        its number among the file's data rows, from 1, without the header
  label      its label in the file
  suggested  the label of most of its neighbours
  agreement  the share of its neighbours that have its own label]])
  command:epilog(expression.HELP)
  command:group("Options",
    command:option("--learner", "What learns the distance, or clean with its options, as in "
      .. "'clean{ k = 20 }'", "clean"):argname("LEARNER"),
    flags.output(command, "FILE", "Write the CSV there, not to standard output"),
    flags.seed(command),
    flags.threads(command))
  input.configure(command)
end

local function list_suspects(report, data)
  local labels, file_rows, suspects = data:labels(), input.file_rows(data), {}
  for rank, row in ipairs(report.suspects) do
    suspects[rank] = {
      row = file_rows[row],
      label = labels[row],
      suggested = report.suggested[rank],
      agreement = report.agreement[rank],
    }
  end
  return suspects
end

---@param arguments table
function audit.run(arguments)
  local learner = expression.learner("--learner", arguments.learner)
  if learner.name ~= "clean" then
    learner = core.part("learner", "clean", { learner = learner })
  end
  check_destination(arguments.output, arguments)
  local data = input.load(arguments)
  input.require_classes(data)
  output.show_progress()
  local suspects = list_suspects(learner:fit(data, { seed = arguments.seed }).report, data)
  output.end_progress()
  core.save_bytes(arguments.output or "-", tables.csv(COLUMNS, suspects))
  output.note(("%d of %s %s wrong"):format(#suspects, output.count(#data, "label"),
    #suspects == 1 and "looks" or "look"))
end

return audit
