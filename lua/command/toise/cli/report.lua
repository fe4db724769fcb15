-- toise report MODEL [DATA] -o FILE
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"

local report = { summary = "Write a page about a model: its score, errors and columns" }

---@param command table the command's argument parser
function report.configure(command)
  command:usage("Usage: toise report MODEL [DATA] -o FILE.html [OPTIONS]")
  command:description("Writes one HTML page that needs no other file: the model's score beside a "
    .. "baseline, its errors, the columns that matter, the learned space and the labels that look "
    .. "wrong. With DATA, it also shows how those rows differ from the training rows, and scores "
    .. "them if they have outcomes.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    flags.output(command, "FILE.html", "The page's file, or - for standard output"):count(1),
    flags.threads(command))
  input.configure(command, true):args("?")
end

-- The page may be sent to others, who need not learn the user's folders.
local function file_name(path)
  return path == "-" and "standard input" or path:match("[^/]*$")
end

---@param arguments table
function report.run(arguments)
  local model = core.load_model(arguments.model)
  local data = arguments.data and input.load(arguments, model)
  output.check_format(arguments.output, "HTML")
  require "toise.report"(model, {
    data = data,
    file = arguments.output,
    title = file_name(arguments.model) .. (data and " on " .. file_name(arguments.data) or ""),
  })
  if arguments.output ~= "-" then
    output.line(("Saved %s."):format(output.printable(arguments.output)))
  end
end

return report
