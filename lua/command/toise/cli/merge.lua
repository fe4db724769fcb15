-- toise merge JOURNAL...
local flags = require "toise.cli.flags"
local output = require "toise.cli.output"

local merge = { summary = "Show the results in an experiment's journals" }

---@param command table the command's argument parser
function merge.configure(command)
  command:usage("Usage: toise merge JOURNAL... [OPTIONS]")
  command:description("Prints the table of the trials in the journals of one experiment, such as "
    .. "those of its shards, or of a run that is still going on.")
  command:argument("JOURNAL", "A journal that toise.experiment wrote"):args("+"):target("journals")
  command:group("Options",
    flags.output(command, "FILE", "Also save the table: .csv, .md, .tex or .json"),
    command:option("--layout", "Of that table: long, or paper for .md and .tex"):argname("NAME"),
    command:option("--plot", "Also draw it: .svg, .png or .pdf"):argname("FILE"),
    command:option("--journal", "Also add the trials to this journal"):argname("FILE"),
    command:option("--baseline", "Show each learner's gain over this one"):argname("NAME"))
end

---@param arguments table
function merge.run(arguments)
  local given = arguments.journals
  given.journal, given.baseline = arguments.journal, arguments.baseline
  local results = require("toise.merge")(given)
  output.line(tostring(results))
  if arguments.output then
    results:save(arguments.output, { layout = arguments.layout })
  end
  if arguments.plot then
    results:plot(arguments.plot)
  end
end

return merge
