-- toise audit DATA
local audit_data = require "toise.audit"
local core = require "toise.core"
local expression = require "toise.cli.expression"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local tables = require "toise.table"
local text = require "toise.text"

local audit = { summary = "List the labels that look wrong" }

---@param command table the command's argument parser
function audit.configure(command)
  command:usage("Usage: toise audit DATA [--all] [OPTIONS]")
  command:description([[
Lists as CSV the rows whose label looks wrong, worst first, and sums up on standard error:
  row           its number among the file's data rows, from 1
  label         its label in the file
  suggested     the label that it should probably have
  agreement     how far the other rows bear its label out, from 0 to 1
With --all it lists every row, and has in place of agreement:
  id            from --id, or else the row's number
  score         the probability that its label is wrong
  suspect       1 if its label is worth a review
  duplicate_of  the first row that is nearly equal to it
  outlier       1 if it lies far from all other rows]])
  command:epilog(expression.HELP)
  command:group("Options",
    command:flag("--all", "List every row, with its score, duplicates and outliers"),
    command:flag("--quick", "Learn no distance for a table's columns: sooner, and less sure"),
    command:option("--learner", "Let neighbours vote in the distance that this learns; or clean "
      .. "with its options, as in 'clean{ k = 20 }'. With --all, its cross-validated "
      .. "probabilities join the evidence"):argname("LEARNER"),
    flags.output(command, "FILE", "Write the CSV there, not to standard output"),
    flags.seed(command),
    flags.threads(command))
  input.configure(command)
end

local function save(arguments, header, rows)
  local columns = {}
  for key in header:gmatch("%S+") do
    columns[#columns + 1] = { key = key }
  end
  output.end_progress()
  core.save_bytes(arguments.output or "-", tables.csv(columns, rows))
end

---@param suspects { row: integer, suggested: string, agreement: number, [string]: any }[]
local function save_suspects(arguments, data, suspects)
  local labels, ids, file_rows = data:labels(), data:ids() or {}, data:source_rows()
  for _, suspect in ipairs(suspects) do
    local row = suspect.row
    suspect.row, suspect.label, suspect.id = file_rows[row], labels[row], ids[row]
  end
  save(arguments, "row label suggested agreement" .. (arguments.id and " id" or ""), suspects)
end

local function save_all(arguments, data, findings)
  local file_rows, rows = data:source_rows(), {}
  for rank, row in ipairs(findings:ranking()) do
    rows[rank] = {
      row = file_rows[row], id = findings.id[row], label = findings.label[row],
      suggested = findings.judged[row] and findings.suggested[row] or nil,
      score = tonumber(text.format("%.6g", findings.score[row])),
      suspect = findings.suspect[row] and 1 or 0,
      duplicate_of = file_rows[findings.duplicate_of[row]],
      outlier = findings.outlier[row] and 1 or 0,
    }
  end
  save(arguments, "row id label suggested score suspect duplicate_of outlier", rows)
end

local function run_audit(arguments, data, learner)
  local findings = audit_data(data, {
    learner = learner and expression.imputing(learner, data),
    quick = arguments.quick,
    seed = arguments.seed,
  })
  if arguments.all then
    save_all(arguments, data, findings)
  else
    local suspects = {}
    for rank, row in ipairs(findings:ranking()) do
      suspects[rank] = findings.suspect[row] and {
        row = row, suggested = findings.suggested[row],
        agreement = math.floor(100 * (1 - findings.score[row]) + 0.5) / 100,
      } or nil
    end
    save_suspects(arguments, data, suspects)
  end
  for _, line in ipairs(findings:describe()) do
    output.note(line)
  end
end

local function run_clean(arguments, data, learner)
  local options = learner.name == "clean" and learner.options or { learner = learner }
  options.learner = options.learner and expression.imputing(options.learner, data)
  local clean = core.part("learner", "clean", options)
  local report, suspects = clean:fit(data, { seed = arguments.seed }).report, {}
  for rank, row in ipairs(report.suspects) do
    suspects[rank] =
      { row = row, suggested = report.suggested[rank], agreement = report.agreement[rank] }
  end
  save_suspects(arguments, data, suspects)
  if report.judged == 0 then
    output.note(("none of the %d labels could be judged"):format(#data))
  else
    output.note(("%d of %s %s wrong"):format(#suspects, output.count(report.judged, "label"),
      #suspects == 1 and "looks" or "look"))
  end
end

---@param arguments table
function audit.run(arguments)
  local learner = arguments.learner and expression.learner("--learner", arguments.learner)
  local data = input.load(arguments)
  input.require_classes(data)
  output.show_progress()
  local run = learner and not arguments.all and run_clean or run_audit
  run(arguments, data, learner)
end

return audit
