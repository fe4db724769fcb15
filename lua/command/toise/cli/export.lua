-- toise export MODEL -o FILE.npz
local core = require "toise.core"
local flags = require "toise.cli.flags"
local output = require "toise.cli.output"
local retrieval = require "toise.cli.retrieval"

local export = { summary = "Save a linear model's map, for a vector index" }

---@param command table the command's argument parser
function export.configure(command)
  command:usage("Usage: toise export MODEL -o FILE.npz [--documents]")
  command:description("Saves the arrays L, b and normalize. A row x maps to x L + b, which is then "
    .. "scaled to length 1 if normalize is true. The Euclidean distance there is the model's.")
  command:argument("MODEL", "A file from 'toise fit --linear'"):target("model")
  command:group("Options",
    flags.output(command, "FILE", "The .npz file to write"):count(1),
    retrieval.documents_flag(command, "Save the documents' map, and not the queries'"))
end

---@param documents toise.Model
---@return string
local function advice_on_documents(documents)
  local linear, offset, normalize = documents:components()
  if documents.inputs ~= documents.outputs or offset:norm() > 0
    or (linear - core.eye(documents.inputs)):norm() > 0 then
    return "That is the map for queries: --documents saves the one for documents."
  end
  return "That is the map for queries. Documents stay as they are"
    .. (normalize and ", in an index that ranks by the cosine." or ".")
end

---@param arguments table
function export.run(arguments)
  local model = retrieval.side(core.load_model(arguments.model), arguments)
  local ok, problem, _, normalize = pcall(model.components, model)
  if not ok and tostring(problem):find("dates, categories or text", 1, true) then
    error(("%s: %s"):format(arguments.model, problem), 0) -- No other learner would help.
  elseif not ok then
    error(("%s: %s; 'toise fit --linear' makes a model that can be exported")
      :format(arguments.model, problem), 0)
  end
  model:export(arguments.output)
  if arguments.output ~= "-" then
    output.line(("Saved %s: x L + b maps %s to %d%s."):format(output.printable(arguments.output),
      output.count(model.inputs, "column"), model.outputs,
      normalize and ", and is then scaled to length 1" or ""))
    if model.documents then
      output.line(advice_on_documents(model.documents))
    end
  end
end

return export
