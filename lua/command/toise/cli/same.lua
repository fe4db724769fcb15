-- toise same MODEL DATA OTHER
local row_pairs = require "toise.cli.row_pairs"

local same = { summary = "Give the probability that two rows match" }

---@param command table the command's argument parser
function same.configure(command)
  row_pairs.configure(command, "same",
    "the probability that they match, under a model that was fitted or calibrated on pairs")
end

---@param arguments table
function same.run(arguments)
  row_pairs.run(arguments, "same")
end

return same
