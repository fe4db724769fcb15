-- A manifold is a space of matrices to optimise over.
local toise = require "toise"

return toise.define.manifold{
  name = "PLUGIN_NAME",
  help = "Matrices of norm 1",

  -- Returns the point that is nearest to a matrix.
  project = function(matrix)
    return matrix / matrix:norm()
  end,

  -- Returns the point that a step reaches.
  retract = function(point, tangent)
    return (point + tangent) / (point + tangent):norm()
  end,

  -- Returns the Riemannian gradient, given the Euclidean one.
  gradient = function(point, euclidean)
    return euclidean - point:dot(euclidean) * point
  end,

  -- Returns the tangent at `to` that stands for one at the first point.
  transport = function(_, to, tangent)
    return tangent - to:dot(tangent) * to
  end,
}
