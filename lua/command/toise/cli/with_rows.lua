-- toise with_rows MODEL DATA -o FILE
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"

local with_rows = { summary = "Add rows for a model to search, without learning again" }

---@param command table the command's argument parser
function with_rows.configure(command)
  command:usage("Usage: toise with_rows MODEL DATA -o FILE [OPTIONS]")
  command:description("Saves a model with the same distance, whose neighbours also come from the "
    .. "rows of DATA. If the model predicts, they need labels or targets. If it was fitted on "
    .. "queries, they are documents.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    flags.output(command, "FILE", "The new model's file, a .npz"):count(1),
    flags.threads(command))
  input.configure(command, true)
end

---@param arguments table
function with_rows.run(arguments)
  local model = core.load_model(arguments.model)
  local data = input.load(arguments, model.documents or model)
  model:with_rows(data):save(arguments.output)
  local added = #data
  for _, weight in ipairs(data:weights() or {}) do
    added = added - (weight == 0 and 1 or 0)
  end
  if arguments.output ~= "-" then
    output.line(("Saved %s, with %s. It holds training rows: guard it like the data.")
      :format(output.printable(arguments.output), output.count(added, "more row")))
  end
end

return with_rows
