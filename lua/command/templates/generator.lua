-- A generator gives each training row the virtual point that it should be mapped to.
-- To let `toise fit` try it: --also 'kernel_ridge{ generator = "PLUGIN_NAME" }'
local toise = require "toise"

return toise.define.generator{
  name = "PLUGIN_NAME",
  help = "A corner of a simplex for each class",
  options = { length = 1 },

  -- Returns a matrix with a row for each of the data's.
  points = function(data, options)
    return options.length * data:indicators()
  end,
}
