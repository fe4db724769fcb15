-- A manifold is a space of matrices to optimise over, or for the rows of a data set to lie in.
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

  -- Optional: returns the squared length of the shortest path. toise derives `log`, `exp` and
  -- `mean` from it, so that rows can be searched, averaged and clustered. Here it is an angle.
  distance2 = function(a, b)
    local cosine = a:dot(b)
    local to_b, to_a = b - cosine * a, a - cosine * b
    local angle = math.atan(to_b:norm(), cosine)
    local factor = to_b:norm() > 0 and -2 * angle / to_b:norm() or 0
    -- The gradients at a and at b follow. A function `distance2_value` would need none.
    return angle ^ 2, factor * to_b, factor * to_a
  end,
}
