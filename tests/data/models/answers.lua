-- The questions that the stored models of format version 3 are asked about two rows.
local toise = require "toise"

local function plain(value)
  return type(value) == "userdata" and value:totable() or value
end

local function question(name, ask)
  return { name = name, ask = function(...) return plain((ask(...))) end }
end

return {
  question("distance", function(model, rows)
    return model:distance(rows:rows{ 1 }, rows:rows{ 2 })
  end),
  question("numbers", function(model, rows) return toise.matrix{ model:predict(rows) } end),
  question("probabilities", function(model, rows) return model:probabilities(rows) end),
  question("neighbors", function(model, rows) return model:neighbors(rows, 2) end),
  question("interval", function(model, rows) return model:interval(rows) end),
  question("novelty", function(model, rows) return model:novelty(rows) end),
}
