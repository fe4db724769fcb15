-- A learner fits a model to a data set.
-- To let `toise fit` try it: --also PLUGIN_NAME
local toise = require "toise"

return toise.define.learner{
  name = "PLUGIN_NAME",
  help = "Decorrelates the columns",
  options = { shrinkage = 0.01 },

  -- Returns L and the centre, for the map (x - centre) L. It may return a fitted model instead.
  fit = function(data, options)
    local center = data.x:mean(1)
    local centered = data.x - center
    local covariance = centered:t() * centered / #data
    local ridge = covariance:diag():maximum(1e-12):diag() * options.shrinkage
    return (covariance + ridge):powm(-0.5), center
  end,
}
