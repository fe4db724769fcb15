-- toise transform MODEL DATA [-o FILE]
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local retrieval = require "toise.cli.retrieval"

local transform = { summary = "Map rows into a model's learned space" }

---@param command table the command's argument parser
function transform.configure(command)
  command:usage("Usage: toise transform MODEL DATA [-o FILE] [OPTIONS]")
  command:description("Writes the rows of DATA in the model's space, where the Euclidean distance "
    .. "is the learned one. Their labels and groups go with them, except in .npy.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    flags.output(command, "FILE", "A .csv, .tsv, .npz or .npy file (default: CSV, printed)"),
    retrieval.documents_flag(command, "The rows are documents, and not queries"),
    flags.threads(command))
  input.configure(command, true)
end

---@param arguments table
function transform.run(arguments)
  local model = retrieval.side(core.load_model(arguments.model), arguments)
  local z = model:transform(input.load(arguments, model))
  if z.row_shape then -- The result is a table, even if the model leaves matrices as they are.
    z = core.data(z.x, z:labels(), z:groups(), { targets = z:targets(), ids = z:ids(),
      features = z.schema and z.schema.names and z.features, missing = "keep" })
  end
  z:save(arguments.output or "-")
end

return transform
