-- toise calibrate MODEL DATA --pairs FILE -o FILE
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local tuples = require "toise.cli.tuples"

local calibrate = { summary = "Fit the probabilities of 'toise same' to known pairs" }

---@param command table the command's argument parser
function calibrate.configure(command)
  command:usage("Usage: toise calibrate MODEL DATA --pairs FILE -o FILE [OPTIONS]")
  command:description("Saves a model with the same distance, which turns that into the probability "
    .. "of a match. Use pairs that the model was not fitted on.")
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    command:option("--pairs", "Lines of two ids or row numbers, and optionally 1 for the same or 0 "
      .. "for different"):argname("FILE"):count(1),
    flags.output(command, "FILE", "The new model's file, a .npz"):count(1),
    flags.threads(command))
  input.configure(command, true)
end

---@param arguments table
function calibrate.run(arguments)
  local model = core.load_model(arguments.model)
  local data = input.load(arguments, model)
  local similar, dissimilar = tuples.pairs(arguments.pairs, data)
  model:calibrate(data, { similar = similar, dissimilar = dissimilar }):save(arguments.output)
  if arguments.output ~= "-" then
    output.line(("Saved %s, calibrated on %s."):format(output.printable(arguments.output),
      output.count(#similar + #(dissimilar or {}), "pair")))
  end
end

return calibrate
