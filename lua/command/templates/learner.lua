-- A learner fits a model to a data set.
-- To let `toise fit` try it: --also PLUGIN_NAME
local toise = require "toise"

return toise.define.learner{
  name = "PLUGIN_NAME",
  help = "Standardizes the columns, and draws their outliers in",
  options = { limit = 3 },

  -- The state is saved with the model. A linear learner may instead return L and a centre, for the
  -- map (x - centre) L: it then has no other function, and its models need no Lua.
  fit = function(data)
    local center = data.x:mean(1)
    local spread = ((data.x - center) ^ 2):mean(1):sqrt()
    return {
      state = { center = center, spread = spread:greater(0):where(spread, 1) },
      holds_rows = false, -- Unless it is told so, toise takes a state to hold training rows.
    }
  end,

  -- Returns a row for each row of x. Beside it or in its place, a learner may have:
  --   predict(state, x)      classes, a matrix of their probabilities, or numbers
  --   distance(state, a, b)  a column: from each row of a to the same row of b
  transform = function(state, x, options)
    return ((x - state.center) / (options.limit * state.spread)):tanh()
  end,
}
