---@meta _

---The slots of manifolds, objectives, optimizers and measures. Points and tangents are matrices.
---@class toise.Part
local Part = {}

---For a manifold: the nearest point.
---@param matrix toise.Rows
---@return toise.Matrix
function Part:project(matrix) end

---For a manifold: the point itself, once it is checked.
---@param point toise.Rows
---@return toise.Matrix
function Part:matrix(point) end

---For a manifold: how many numbers it stores for a point, and for a tangent.
---@param rows integer
---@param columns integer
---@return integer point_size
---@return integer tangent_size
function Part:sizes(rows, columns) end

---For a manifold: the point that a step reaches.
---@param point toise.Rows
---@param tangent toise.Rows
---@param step? number
---@return toise.Matrix
function Part:retract(point, tangent, step) end

---For a manifold: the Riemannian gradient.
---@param point toise.Rows
---@param euclidean toise.Rows
---@return toise.Matrix
function Part:gradient(point, euclidean) end

---For a manifold: the same, given F^T G F for the point F F^T and the Euclidean gradient G.
---@param point toise.Rows
---@param whitened toise.Rows
---@return toise.Matrix
function Part:whitened_gradient(point, whitened) end

---For a manifold: the Riemannian Hessian times a tangent.
---@param point toise.Rows
---@param tangent toise.Rows
---@param euclidean toise.Rows The Euclidean gradient.
---@param euclidean_hessian toise.Rows The Euclidean Hessian times the tangent.
---@return toise.Matrix
function Part:hessian(point, tangent, euclidean, euclidean_hessian) end

---For a manifold: a matrix, projected on the tangents at a point.
---@param point toise.Rows
---@param matrix toise.Rows
---@return toise.Matrix
function Part:velocity(point, matrix) end

---For a manifold of positive definite matrices: F with F F^T the point.
---@param point toise.Rows
---@return toise.Matrix factor
---@return toise.Matrix inverse
---@return number log_determinant Of the point.
function Part:factor(point) end

---For a manifold: the inner product of two tangents.
---@param point toise.Rows
---@param u toise.Rows
---@param v toise.Rows
---@return number
function Part:inner(point, u, v) end

---For a manifold: a tangent, carried to another point.
---@param from toise.Rows
---@param to toise.Rows
---@param tangent toise.Rows
---@return toise.Matrix
function Part:transport(from, to, tangent) end

---For a manifold: the squared distance, and its Riemannian gradients.
---@param a toise.Rows
---@param b toise.Rows
---@return number
---@return toise.Matrix at_a
---@return toise.Matrix at_b
function Part:distance2(a, b) end

---For a manifold: the tangent at a whose geodesic reaches b.
---@param a toise.Rows
---@param b toise.Rows
---@return toise.Matrix
function Part:log(a, b) end

---For a manifold: the point that a geodesic reaches.
---@param point toise.Rows
---@param tangent toise.Rows
---@param step? number
---@return toise.Matrix
function Part:exp(point, tangent, step) end

---For a manifold: the point with the least sum of squared distances, or of their losses.
---@param points toise.Rows[]|toise.Matrix|toise.Data A list of points, or one in each row.
---@param options? { loss?: toise.Part|string, weights?: toise.Rows }
---@return toise.Matrix
function Part:mean(points, options) end

---For an objective: the factor by which the embedded rows are best multiplied to start with.
---@param data toise.Data
---@param z toise.Rows
---@param options? { start?: toise.Rows }
---@return number
function Part:start_scale(data, z, options) end

---For an objective: whether it would become another function at these embedded rows.
---@param data toise.Data
---@param z toise.Rows
---@param options? { start?: toise.Rows }
---@return boolean
function Part:refresh(data, z, options) end

---For an optimizer: toise.minimize, for one step.
---@param problem toise.Problem
---@return any point
---@return toise.Report
function Part:step(problem) end

---For a measure.
---@param model toise.Model
---@param data toise.Data
---@return number
function Part:score(model, data) end
