-- toise.minimize: a cost written in Lua, on a manifold or a product of several.
local core = require "toise.core"
local read_problem = require "toise.problem"

---@param given toise.Problem
---@return any point A matrix, or a list of them if `manifold` is a list.
---@return toise.Report
local function minimize(given)
  return core.minimize(read_problem(given, "minimize"))
end

return minimize
