-- The conformance suite's front: the laws themselves are written in C, in kit/check.
local core = require "toise.core"
local options = require "toise.options"

---Tests a part against the laws of its kind: its gradients, its flags, its repeatability...
---Given what toise.minimize takes in place of a part, it tests that cost's gradient.
---@param part toise.Part|toise.Problem
---@param given? { data?: toise.Data|toise.Rows } Rows in place of the built-in ones.
---@return boolean passed
---@return string? failures a line for each law that it broke, which says what to fix
---@return string? skipped a line for each law that could not use the data; it is a warning too
local function check(part, given)
  local failures, seen, skipped = {}, {}, {}
  options.known(given or {}, "check", "data")
  local data = given and given.data
  if type(part) == "table" then
    options.expect(data == nil, "the data of a cost, which has its own start,", "nil", data)
    failures = require("toise.problem.check")(part --[[@as toise.Problem]])
    return #failures == 0, failures[1] and table.concat(failures, "\n")
  elseif core.type(part) ~= "part" then
    error("toise.check needs a part, such as toise.loss.tyler(), or a table with a cost, not a "
      .. (core.type(part) or type(part)), 2)
  end
  ---@cast part toise.Part
  for number, name in ipairs(core.laws(part)) do
    local fault, reason = core.try_law(part, number, data)
    if reason then
      skipped[#skipped + 1] = ('"%s" %s: %s'):format(name,
        data and "did not use the data" or "was skipped", reason)
    end
    -- A slot that fails outright breaks every law in the same way.
    if fault and not seen[fault] then
      seen[fault] = true
      failures[#failures + 1] = ('%s.%s fails "%s": %s'):format(part.kind, part.name, name, fault)
    end
  end
  if #skipped > 0 then
    core.warn(("%s.%s: %d of its laws %s; the third result of toise.check lists them"):format(
      part.kind, part.name, #skipped, data and "could not use the data" or "did not apply"))
    return #failures == 0, failures[1] and table.concat(failures, "\n"), table.concat(skipped, "\n")
  elseif #failures > 0 then
    return false, table.concat(failures, "\n")
  end
  return true
end

return check
