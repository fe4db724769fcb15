-- toise distance MODEL DATA OTHER
local row_pairs = require "toise.cli.row_pairs"

local distance = { summary = "Give the learned distance between two rows" }

---@param command table the command's argument parser
function distance.configure(command)
  row_pairs.configure(command, "distance", "the learned distance between them")
end

---@param arguments table
function distance.run(arguments)
  row_pairs.run(arguments, "distance")
end

return distance
