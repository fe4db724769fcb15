-- The derivative of each operation on matrices and parts. Those of linear algebra are in
-- toise.autodiff.algebra.
local core = require "toise.core"

---Item i maps the gradient g in the result y to the gradient in argument i.
---@class toise.Rule
---@field [integer] false|fun(g: any, y: any, a: any, b: any, c: any): any
---@field run function The operation. A second result is passed to the items in place of y.
---@field elementwise? boolean Its g may be one number for all items, and its operands broadcast.
---@field constant? boolean The result is locally constant, as a comparison's is.
---@field of_number? toise.Rule The rule that holds instead if an operand is a number.
---@field results? toise.Rule[] A rule for each of several results, which `run` gives as a list.
---@field spectrum? integer Which of those holds the values that the others are the vectors of.
---@field falling? boolean Those values fall, as singular values do.

local matrix, product = require "toise.autodiff.methods", core.product

-- A method that takes a number too, as a 1 x 1 matrix.
local function on_numbers(name)
  local method = matrix[name]
  return function(a, b, c)
    if type(a) ~= "number" or (b ~= nil and type(b) ~= "number") then
      return method(a, b, c)
    end
    return method({ a }, b):sum()
  end
end

local greater, less, equal = on_numbers "greater", on_numbers "less", on_numbers "equal"
local log, sign = on_numbers "log", on_numbers "sign"
local sin, cos, sqrt = on_numbers "sin", on_numbers "cos", on_numbers "sqrt"

local function times(a, b)
  if a == 1 then
    return b
  end
  return (type(a) == "number" or type(b) == "number") and a * b or a:times(b)
end

local function where(mask, a, b)
  if type(mask) == "number" then
    return mask ~= 0 and a or b
  end
  return mask:where(a, b)
end

local function same(g)
  return g
end

local function opposite(g)
  return -g
end

local function by_second(g, _, _, b)
  return times(g, b)
end

local function by_first(g, _, a)
  return times(g, a)
end

local function elementwise(run, ...)
  return { run = type(run) == "string" and on_numbers(run) or run, elementwise = true, ... }
end

---- Operators

-- A root's slope at 0 is taken as 0, so that the distance from a row to itself spoils nothing.
local function power_slope(a, power)
  if power == 2 then
    return 2 * a
  end
  local slope = times(power, a ^ (power - 1))
  return type(power) == "number" and power >= 1 and slope
    or where(times(equal(a, 0), less(power, 1)), 0, slope)
end

local operators = {
  __add = elementwise(function(a, b) return a + b end, same, same),
  __sub = elementwise(function(a, b) return a - b end, same, opposite),
  __unm = elementwise(opposite, opposite),
  __div = elementwise(function(a, b) return a / b end,
    function(g, _, _, b) return g / b end,
    function(g, y, _, b) return times(-g, y) / b end),
  __pow = elementwise(function(a, b) return a ^ b end,
    function(g, _, a, b) return times(g, power_slope(a, b)) end,
    function(g, y, a) return times(g, where(y, times(y, log(a)), 0)) end),
  __mul = {
    run = function(a, b) return a * b end,
    function(g, _, _, b) return product("ABT", g, b) end,
    function(g, _, a) return product("ATB", a, g) end,
  },
}

-- With a number on either side, the star scales.
operators.__mul.of_number = elementwise(operators.__mul.run, by_second, by_first)

---- Functions of each item

-- Where the two are equal, each gets half.
local function share_of(wins)
  return function(g, _, a, b) return times(g, wins(a, b) + equal(a, b) / 2) end
end

local methods = {
  copy = elementwise("copy", same),
  times = elementwise("times", by_second, by_first),
  maximum = elementwise("maximum", share_of(greater), share_of(less)),
  minimum = elementwise("minimum", share_of(less), share_of(greater)),
  exp = elementwise("exp", function(g, y) return times(g, y) end),
  log = elementwise("log", function(g, _, a) return g / a end),
  log1p = elementwise("log1p", function(g, _, a) return g / (1 + a) end),
  sqrt = elementwise("sqrt", function(g, y) return where(y, g / 2 / y, 0) end),
  abs = elementwise("abs", function(g, _, a) return times(g, sign(a)) end),
  tanh = elementwise("tanh", function(g, y) return times(g, 1 - y ^ 2) end),
  sin = elementwise("sin", function(g, _, a) return times(g, cos(a)) end),
  cos = elementwise("cos", function(g, _, a) return times(-g, sin(a)) end),
  -- As with sqrt, the slope is taken as 0 where the distance from a point to itself lands.
  acosh = elementwise("acosh",
    function(g, y, a) return where(y, g / sqrt(a - 1) / sqrt(a + 1), 0) end),
  atanh = elementwise("atanh", function(g, _, a) return g / (1 - a) / (1 + a) end),
  where = elementwise(where,
    function() return 0 end,
    function(g, _, mask) return where(mask, g, 0) end,
    function(g, _, mask) return where(mask, 0, g) end),
  expand = elementwise(matrix.expand, same),
}

for _, name in ipairs{ "greater", "less", "equal", "sign" } do
  methods[name] = { run = on_numbers(name), constant = true }
end
for _, name in ipairs{ "argmax", "argmin", "argsort", "find" } do
  methods[name] = { run = matrix[name], constant = true }
end

---- The other methods

local function method(name, ...)
  local run = matrix[name]
  methods[name] = {
    run = function(a, b, c)
      return run(type(a) == "number" and { a } or a, b, c)
    end,
    ...,
  }
end

-- A number stands for all the items, so a sum's gradient needs no matrix.
local function spread(g, _, a)
  return type(g) == "number" and g or g:expand(a:shape())
end

local function count(a)
  return type(a) == "number" and 1 or #a * select(2, a:shape())
end

-- Equal items share the gradient.
local function to_extremes(g, y, a, axis)
  local chosen = equal(a, y)
  return type(a) == "number" and g or times(g / chosen:sum(axis), chosen)
end

-- The soft-max. Its shares are made to add up to 1, which undoes the rounding of a large y.
local function to_shares(g, y, a, axis)
  if type(a) == "number" then
    return g
  end
  local shares = (a - y):exp()
  return times(g / shares:sum(axis), shares)
end

method("sum", spread)
method("logsumexp", to_shares)
method("mean", function(g, y, a) return spread(g * count(y) / count(a), y, a) end)
method("max", to_extremes)
method("min", to_extremes)
method("dot", by_second, by_first)
method("norm", function(g, y, a) return y > 0 and g / y * a or 0 end)
method("t", function(g) return g:t() end)
method("reshape", function(g, _, a) return type(a) == "number" and g or g:reshape(a:shape()) end)

local function width(a)
  return type(a) == "number" and 1 or select(2, a:shape())
end

method("beside",
  function(g, _, a) return g:columns(1, width(a)) end,
  function(g, _, a) return g:columns(width(a) + 1, width(g)) end)
method("above",
  function(g, _, a) return g:rows(1, count(a) // width(a)) end,
  function(g, _, a) return g:rows(count(a) // width(a) + 1, #g) end)
method("diag", function(g, _, a)
  local rows, columns = a:shape()
  if rows == 1 or columns == 1 then
    return g:diag():reshape(rows, columns)
  end
  return core.eye(rows, #g):times(g:t()) * core.eye(#g, columns)
end)

---- Selections. Each keeps the positions that it took, and the gradient goes back to those.

local function to_rows(g, positions, a)
  return core.scatter_rows(g, positions, #a)
end

local function to_columns(g, positions, a)
  return core.scatter_rows(g:t(), positions, width(a)):t()
end

local function to_items(g, positions, a)
  local column = type(g) == "number" and { g } or g:reshape(#positions, 1)
  return core.scatter_rows(column, positions, count(a)):reshape(a:shape())
end

local function selection(name, positions_of, scatter)
  local run = matrix[name]
  methods[name] = {
    run = function(a, b, c)
      return run(a, b, c), positions_of(a, b, c)
    end,
    scatter,
  }
end

local function sorted_positions(a, axis)
  if not axis then
    return a:argsort()
  end
  local positions, columns = {}, width(a)
  for line, order in ipairs(a:argsort(axis)) do
    for place, from in ipairs(order) do
      if axis == 1 then
        positions[(place - 1) * columns + line] = (from - 1) * columns + line
      else
        positions[(line - 1) * columns + place] = (line - 1) * columns + from
      end
    end
  end
  return positions
end

selection("row", function(_, i) return { i } end, to_rows)
selection("column", function(_, j) return { j } end, to_columns)
selection("rows", function(a, ...) return core.selection(#a, ...) end, to_rows)
selection("columns", function(a, ...) return core.selection(width(a), ...) end, to_columns)
selection("items", function(a, ...) return core.selection(count(a), ...) end, to_items)
selection("get", function(a, i, j) return { (i - 1) * width(a) + j } end, to_items)
selection("sort", sorted_positions, to_items)

for name, rule in pairs(require "toise.autodiff.algebra") do
  rule.run = rule.run or matrix[name]
  methods[name] = rule
end

---- Slots of parts that give their own derivative. The first argument is the part.

local slots = {
  ["loss.evaluate"] = {
    run = function(loss, t, dimension) return loss:evaluate(t, dimension) end,
    false,
    function(g, slope) return g:times(slope) end,
  },
  ["objective.evaluate"] = {
    run = function(objective, data, z) return objective:evaluate(data, z) end,
    false,
    false,
    function(g, gradient) return g * gradient end,
  },
  ["manifold.distance2"] = {
    run = function(manifold, a, b) return core.distance2_slope(manifold, a, b) end,
    false,
    function(g, gradient) return g * gradient end,
    function(g, _, manifold, a, b) return g * select(2, core.distance2_slope(manifold, b, a)) end,
  },
}

return { operators = operators, methods = methods, slots = slots }
