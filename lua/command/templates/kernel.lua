-- A kernel gives the similarity of rows. It must be symmetric and positive semidefinite.
-- To let `toise fit` try it: --also 'kernel_ridge{ kernel = "PLUGIN_NAME" }'
local toise = require "toise"

return toise.define.kernel{
  name = "PLUGIN_NAME",
  help = "The inverse multiquadric kernel",
  options = { width = false }, -- false leaves it to `resolve`.

  -- Returns the options that the training rows x decide.
  resolve = function(x, options)
    local spread = (x - x:mean(1)):norm() / math.sqrt(#x)
    return { width = options.width or spread > 0 and spread or 1 }
  end,

  -- Returns the matrix of k(a_i, b_j).
  tile = function(a, b, options)
    return (1 + a:distance2(b) / (options.width or 1) ^ 2) ^ -0.5
  end,
}
