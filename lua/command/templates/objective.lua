-- An objective says what the embedded rows cost. toise finds the gradient.
local toise = require "toise"

return toise.define.objective{
  name = "PLUGIN_NAME",
  help = "Draws each row to a corner of a simplex for its class",

  -- Returns what `value` needs of the training data.
  bind = function(data)
    local indicators = data:indicators()
    return indicators - indicators:mean(1)
  end,

  -- z has an embedded row for each training row. Returns a sum over them, not a mean.
  value = function(corners, z)
    local width = math.min(select(2, corners:shape()), select(2, z:shape()))
    local residuals = z:columns(1, width) - corners:columns(1, width)
    return (residuals ^ 2):sum() + 0.01 * (z ^ 2):sum()
  end,
}
