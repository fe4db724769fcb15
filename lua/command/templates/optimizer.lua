-- An optimizer proposes a direction, along which toise then searches.
-- To let `toise fit` try it: --also 'kernel_ridge{ optimizer = "PLUGIN_NAME" }'
local toise = require "toise"

return toise.define.optimizer{
  name = "PLUGIN_NAME",
  help = "Steepest descent with momentum",
  options = { momentum = 0.5, max_iterations = 1000 },

  -- The first argument is a table that lasts through the run. The cost must fall in the direction.
  step = function(_, gradient, search, options)
    if search.iteration == 0 then
      return -gradient
    end
    local direction = options.momentum * search.transport(search.last_direction) - gradient
    local descends = search.inner(direction, gradient) < 0
    return descends and direction or -gradient, 2 * search.last_length
  end,
}
