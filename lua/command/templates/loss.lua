-- A loss says what a squared distance t costs. toise finds the derivative.
-- To let `toise fit` try it: --also 'kernel_ridge{ loss = "PLUGIN_NAME" }'
local toise = require "toise"

return toise.define.loss{
  name = "PLUGIN_NAME",
  help = "Cauchy's loss",
  options = { width = 1 },

  -- t is a column of squared distances. A typical one is about equal to the dimension.
  value = function(t, dimension, options)
    return (dimension + 1) * (t / options.width):log1p()
  end,
}
