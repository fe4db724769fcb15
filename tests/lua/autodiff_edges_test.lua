-- Differentiation where the plain chain rule fails: equalities, sides not taken, equal values.
local tap = require "support.tap"
local toise = require "toise"

local eye, matrix, randn = toise.eye, toise.matrix, toise.randn

local function gradient_of(f, x)
  return (select(2, toise.gradient(f, x)))
end

---- Equality

local function is_zero(number)
  return number == 0
end

local helpers = { is_zero = is_zero }
local goal = 2.5

tap.test("an equality that Lua would get wrong is an error, at the user's line", function()
  for _, f in ipairs{
    function(x) if x:sum() == 0 then return x:dot(x) end return 5 * x:dot(x) end,
    function(x) return 0 ~= x:sum() and x:sum() or 2 * x:sum() end,
    function(x) return x:max() == 2.5 and x:sum() or 0 end,
    function(x) return goal == x:max() and x:sum() or 0 end,
    function(x) return 1 - x:get(1, 1) / 2.5 == 0 and x:sum() or 0 end,
    function(x) return x == matrix{ 2.5, -2.5 } and x:sum() or 0 end,
    function(x) for i = 1, 3 do if x:sum() + i * 2 - 1 == 5 then return 0 end end return 1 end,
    function(x) for _, n in ipairs{ 1, 0 } do if n == x:sum() then return 0 end end return 1 end,
    function(...) return #{ ... } > 0 and (...):sum() == 0 and 1 or 0 end,
    function(x) return is_zero(x:sum()) and 1 or x:sum() end,
    function(x) return helpers.is_zero(x:sum()) and 1 or x:sum() end,
    function(x)
      local total = x:sum()
      for i = 1, 3 do
        if total + 3
          == i then
          return total
        end
      end
      return 0
    end,
  } do
    tap.fails(function() toise.gradient(f, { 2.5, -2.5 }) end,
      "autodiff_edges_test.lua", ":detach()")
    tap.equal(debug.gethook(), nil)
  end
end)

tap.test("a tracked equality is an error in a loss, an objective and a cost", function()
  local function value(t) return t:min() == 0 and t or 2 * t end
  tap.fails(function() toise.define.loss{ name = "odd", value = value }():evaluate({ 0, 1 }, 2) end,
    ":detach()")
  local objective = toise.define.objective{
    name = "odd", value = function(_, z) return value(z):sum() end,
  }
  tap.fails(function() objective():evaluate(toise.data(eye(2), { "a", "b" }), eye(2)) end,
    ":detach()")
  tap.fails(function()
    toise.minimize{ start = eye(2), value = function(x) return value(x):sum() end }
  end, ":detach()")
end)

tap.test("every other comparison takes the plain value's branch, in one call", function()
  local settings = { penalty = 1 }
  for _, holds in ipairs{
    function(x) return x:sum() ~= 1 end,
    function(x) return x:sum():detach() == 0 end,
    function(x) return (x:sum() + x:max()):detach() - 1 == 0 and x:sum():sign() == 0 end,
    function(x) return x:sum():detach() == x:mean():detach() end,
    function(x) return x:sum() == 2 * x:sum() end,
    function(x) return x:sum() <= 0 and x:sum() >= 0 and 1 > x:sum() and x:sum() ~= nil end,
    function(x) return settings.penalty == 0 or x:sum() end,
    function(x) return math.max(x:sum(), -1) < 1 end,
  } do
    local calls = 0
    tap.near(gradient_of(function(x)
      calls = calls + 1
      return holds(x) and x:dot(x) or 0
    end, { 1, -1 }), { { 2, -2 } }, 0)
    tap.equal(calls, 1)
  end
end)

-- Nearly every operand is 0, and is tracked if it is listed with true.
local OPERANDS = {
  { "x:sum()", true }, { "same(x:sum()) * 2 - k", true }, { "x:max()", true },
  { "x:sum():detach()" }, { "(x:sum() + x:max()):detach() - 1" }, { "x:sum():sign()" },
  { "same(k)" }, { "k" }, { "0" }, { "1" },
}

-- A random condition, and the same with each equality of mixed operands written as a call.
local function random_condition(depth)
  local kind, gap = math.random(depth > 0 and 6 or 3), math.random(4) == 1 and "\n" or " "
  if kind > 3 then
    local form = "(%s" .. gap .. (kind == 4 and "or" or "and") .. " %s)"
    local a, plain_a = random_condition(depth - 1)
    local b, plain_b = random_condition(depth - 1)
    return form:format(a, b), form:format(plain_a, plain_b)
  end
  local a, b = OPERANDS[math.random(#OPERANDS)], OPERANDS[math.random(#OPERANDS)]
  local form = "%s" .. gap .. ({ "==", "~=", "<" })[kind] .. " %s"
  local left = kind < 3 and a[2] ~= b[2] and ("mixed(%s, %s)"):format(a[1], b[1]) or a[1]
  return form:format(a[1], b[1]), form:format(left, b[1])
end

tap.test("of random conditions, just those that reach such an equality are errors", function()
  math.randomseed(1)
  local source = "local k, same, mixed = 0, ...\nreturn function(x)\nlocal t = 0\nfor _ = 1, 2 do\n"
    .. "t = t + (%s and 1 or x:sum())\nend\nreturn t\nend"
  local function same(value) return value end
  for _ = 1, 300 do
    local condition, spied = random_condition(2)
    local wrong = false
    pcall(toise.gradient, load(source:format(spied))(same, function(a, b)
      wrong = wrong or a <= b and a >= b
      return a
    end), { 1, -1 })
    local ran = pcall(toise.gradient, load(source:format(condition))(same), { 1, -1 })
    tap.equal({ condition, ran }, { condition, not wrong })
  end
end)

tap.test("a hook of the user's own is put back", function()
  local function hook() end
  debug.sethook(hook, "", 1000)
  toise.gradient(function(x) return is_zero(x:sum()) and 0 or x:sum() end, { 1 })
  local after = { debug.gethook() }
  debug.sethook()
  tap.equal(after, { hook, "", 1000 })
end)

---- Sides not taken

tap.test("the side that is not taken adds 0, whatever it holds", function()
  local x = matrix{ -1, 0, 4 }
  for f, slope in pairs{
    [function(v) return v:sqrt() end] = 1 / 4,
    [function(v) return v:log() end] = 1 / 4,
    [function(v) return v ^ 1.5 end] = 3,
    [function(v) return 1 / v end] = -1 / 16,
    [function(v) return v:times(v:log()) end] = math.log(4) + 1,
    [function(v) return (v:sqrt() / v):exp() end] = -math.exp(0.5) / 16,
    [function(v) return (4000 - 1000 * v):exp() end] = -1000,
  } do
    tap.near(gradient_of(function(v) return v:greater(0):where(f(v), 3 * v):sum() end, x),
      { { 3, 3, slope } }, 1e-14)
    tap.near(gradient_of(function(v) return v:less(1):where(0, f(v)):sum() end, x),
      { { 0, 0, slope } }, 1e-14)
    tap.near(gradient_of(function(v) return f(v):items(v:greater(0)):sum() end, x),
      { { 0, 0, slope } }, 1e-14)
  end
end)

tap.test("the side that is not taken adds 0 through products, broadcasts and sums", function()
  local x, used = matrix{ { -1, 1 }, { 4, 9 } }, matrix{ { 0 }, { 1 } }
  local _, in_x, in_w, in_c = toise.gradient(function(v, w, c)
    local roots = v:sqrt()
    return used:where(roots * w + (c * roots):max(2), 0):sum()
      + matrix{ 0 }:where(c * roots:sum() + roots:norm(), 0):sum()
  end, x, { { 4 }, { 6 } }, 6)
  tap.near({ in_x:totable(), in_w:tolist(), in_c }, { { { 0, 0 }, { 1, 2 } }, { 2, 3 }, 3 }, 1e-14)
end)

tap.test("on the side that is taken, NaN and infinity stay", function()
  local value, gradient = toise.gradient(function(v) return v:sqrt():sum() end, { -1, 4 })
  tap.ok(value ~= value and gradient:get(1, 1) ~= gradient:get(1, 1))
  tap.equal(gradient_of(function(v) return (-v:log():abs()):exp():sum() + v:log():sum() end,
    { 1e-320 }):sum(), math.huge)
end)

---- Equal eigenvalues and singular values

local function polar(x)
  local u, _, vt = x:svd()
  return u * vt
end

local function through_eigh(x, name)
  local values, vectors = x:eigh()
  return vectors * values[name](values):diag() * vectors:t()
end

local CORNER = matrix{ { 0, 1 }, { 0, 0 } }

tap.test("at the identity, the polar factor's gradient is the skew part", function()
  tap.near(gradient_of(function(x) return polar(x):dot(CORNER) end, eye(2)),
    { { 0, 0.5 }, { -0.5, 0 } }, 1e-8)
  for seed = 1, 5 do
    local q, w = randn(5, 3, seed):qr(), randn(5, 3, 10 + seed)
    tap.near(gradient_of(function(x) return polar(x):dot(w) end, q),
      w - q * (q:t() * w):sym(), 1e-7)
  end
end)

tap.test("the polar factor's gradient is right at any scale", function()
  for _, scale in ipairs{ 1e-300, 1e-160, 1e160, 1e300 } do
    for first, share in pairs{ [3] = 0.25, [1] = 0.5 } do
      local at = scale * matrix{ first, 1 }:diag()
      tap.near(scale * gradient_of(function(x) return polar(x):dot(CORNER) end, at),
        { { 0, share }, { -share, 0 } }, 1e-8)
    end
  end
  tap.near(gradient_of(function(x) return x:norm() end, { 3e160, 4e160 }), { { 0.6, 0.8 } }, 1e-14)
end)

tap.test("a matrix that is put together again has the identity as its derivative", function()
  for _, values in ipairs{ { 2, 2, 2 }, { 5, 1, 1 }, { 3, 1, 0 }, { 1, 0, 0 }, { 0, 0, 0 } } do
    local x = randn(4, 3, 1):qr() * matrix(values):diag() * randn(3, 3, 2):qr()
    local w = randn(4, 3, 3)
    tap.near(gradient_of(function(v)
      local u, s, vt = v:svd()
      return (u * s:diag() * vt):dot(w)
    end, x), w, 1e-7)
  end
end)

tap.test("a function through eigh has the gradient of the closed form, at equal values", function()
  for seed, values in ipairs{ { 1, 1, 1, 1 }, { 2, 2, 3, 3 }, { 0.01, 0.01, 1, 1 + 1e-11 } } do
    local q, w = randn(4, 4, seed):qr(), randn(4, 4, 10 + seed)
    local x = (q * matrix(values):diag() * q:t()):sym()
    for name, whole in pairs{ log = "logm", exp = "expm", sqrt = "sqrtm" } do
      tap.near(gradient_of(function(v) return through_eigh(v, name):dot(w) end, x),
        gradient_of(function(v) return v[whole](v):dot(w) end, x), 1e-6)
    end
  end
end)

tap.test("a logarithm through eigh is minimised from the identity", function()
  local wanted = matrix{ { 0, 1 }, { 1, 0 } }
  local x, report = toise.minimize{
    manifold = "spd", start = eye(2),
    value = function(v) return ((through_eigh(v, "log") - wanted) ^ 2):sum() end,
  }
  tap.equal(report.stop, "converged")
  tap.near(x, wanted:expm(), 1e-4)
end)

tap.test("one vector among those of equal values has no derivative, and gets 0", function()
  local w = randn(3, 1, 1)
  local gradient = gradient_of(function(x)
    return select(2, x:eigh()):column(3):dot(w) ^ 2
  end, eye(3))
  tap.near(gradient, toise.zeros(3, 3), 0)
end)

tap.done()
