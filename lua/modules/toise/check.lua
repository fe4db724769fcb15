-- The conformance suite's front: the laws themselves are written in C, in kit/check.
local core = require "toise.core"

---Tests a part against the laws of its kind: its gradients, its flags, its repeatability...
---Given what toise.minimize takes in place of a part, it tests that cost's gradient.
---@param part toise.Part|toise.Problem
---@return boolean passed
---@return string? failures a line for each law that it broke, which says what to fix
local function check(part)
  local failures, seen = {}, {}
  if type(part) == "table" then
    failures = require("toise.problem.check")(part --[[@as toise.Problem]])
    return #failures == 0, failures[1] and table.concat(failures, "\n")
  elseif core.type(part) ~= "part" then
    error("toise.check needs a part, such as toise.loss.tyler(), or a table with a cost, not a "
      .. (core.type(part) or type(part)), 2)
  end
  ---@cast part toise.Part
  for number, name in ipairs(core.laws(part)) do
    local fault = core.try_law(part, number)
    -- A slot that fails outright breaks every law in the same way.
    if fault and not seen[fault] then
      seen[fault] = true
      failures[#failures + 1] = ('%s.%s fails "%s": %s'):format(part.kind, part.name, name, fault)
    end
  end
  if #failures > 0 then
    return false, table.concat(failures, "\n")
  end
  return true
end

return check
