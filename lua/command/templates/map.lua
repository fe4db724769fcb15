-- PLUGIN_NAME: a map for toise. It takes rows X to embedded rows Z, through parameters that toise
-- learns and saves. This one bends a linear map. Put your own formula in `value`.
-- To let `toise fit` try it: --also 'kernel_ridge{ map = "PLUGIN_NAME" }'
local toise = require "toise"

return toise.define.map{
  name = "PLUGIN_NAME",
  help = "A linear map, bent by tanh",
  options = { bend = 0.5 },
  -- The parameters' first values. `dims` is the learner's, or else the number of inputs.
  start = function(inputs, dims)
    return { weights = toise.eye(math.max(inputs, dims)):rows(1, inputs):columns(1, dims) }
  end,
  -- The rows are centred, and their mean squared length is about 1. toise finds the derivative.
  value = function(parameters, x, options)
    return (x * parameters.weights * options.bend):tanh() / options.bend
  end,
}
