-- toise audit DATA
local audit_data = require "toise.audit"
local core = require "toise.core"
local expression = require "toise.cli.expression"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local tables = require "toise.table"

local COLUMNS = {
  { key = "row" }, { key = "id" }, { key = "label" }, { key = "suggested" },
  { key = "score", format = "%.6g" }, { key = "suspect" }, { key = "duplicate_of" },
  { key = "outlier" },
}

local audit = { summary = "List the labels that look wrong" }

---@param command table the command's argument parser
function audit.configure(command)
  command:usage("Usage: toise audit DATA [--all] [OPTIONS]")
  command:description([[
Lists as CSV the rows whose label looks wrong, worst first, and sums up on standard error:
  row           its number among the file's data rows, from 1
  id            from --id, or else the row's number
  label         its label in the file
  suggested     the label that it should probably have
  score         the probability that its label is wrong
  suspect       1 if its label is worth a review
  duplicate_of  the first row that is nearly equal to it
  outlier       1 if it lies far from all other rows]])
  command:epilog(expression.HELP)
  command:group("Options",
    command:flag("--all", "List every row, and not only the suspects"),
    command:flag("--quick", "Do without a table's learners: sooner, and less sure"),
    command:option("--learner", "Also weigh this learner's cross-validated probabilities")
      :argname("LEARNER"),
    flags.output(command, "FILE", "Write the CSV there, not to standard output"),
    flags.seed(command),
    flags.threads(command))
  input.configure(command)
end

---@param findings toise.Findings
---@param file_rows integer[] Each row's number in the file.
---@param all? boolean
local function listing(findings, file_rows, all)
  local lines = {}
  for _, row in ipairs(findings:ranking()) do
    if all or findings.suspect[row] then
      lines[#lines + 1] = {
        row = file_rows[row], id = findings.id[row], label = findings.label[row],
        suggested = findings.judged[row] and findings.suggested[row] or nil,
        score = findings.score[row],
        suspect = findings.suspect[row] and 1 or 0,
        duplicate_of = file_rows[findings.duplicate_of[row]],
        outlier = findings.outlier[row] and 1 or 0,
      }
    end
  end
  return tables.csv(COLUMNS, lines)
end

---@param arguments table
function audit.run(arguments)
  local learner = arguments.learner and expression.learner("--learner", arguments.learner)
  local data = input.load(arguments)
  input.require_classes(data)
  output.check_format(arguments.output, "CSV")
  output.show_progress()
  local findings = audit_data(data, {
    learner = learner,
    quick = arguments.quick,
    seed = arguments.seed,
  })
  output.end_progress()
  core.save_bytes(arguments.output or "-", listing(findings, data:source_rows(), arguments.all))
  for _, line in ipairs(findings:describe()) do
    output.note(line)
  end
end

return audit
