-- The experiment that wrote release_1_0.journal and release_1_1.journal, each with the learners
-- that its release had. A learner's name is its expression. The first leaves out `clean`, which has
-- been another method since 1.1.
local toise = require "toise"

---@param expressions string[]
return function(expressions)
  local learners = {}
  for i, expression in ipairs(expressions) do
    learners[i] = { expression, assert(load("return " .. expression, "", "t", toise.learner))() }
  end
  return { datasets = { "iris" }, learners = learners, repeats = 1, train = 0.5 }
end
