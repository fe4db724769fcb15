local tap = require "support.tap"
local toise = require "toise"
local matrix = toise.matrix

local a = matrix{ { 1, 2, 3 }, { 4, 5, 6 } }
local spd = matrix{ { 2, 1 }, { 1, 2 } } -- Its eigenvalues are 1 and 3.

tap.test("a matrix gives back its shape and items", function()
  tap.equal({ a:shape() }, { 2, 3 })
  tap.equal(a:get(2, 1), 4)
  tap.equal(#a, 2)
  tap.equal(a:t():totable(), { { 1, 4 }, { 2, 5 }, { 3, 6 } })
  tap.equal(matrix{ 7, 8 }:totable(), { { 7, 8 } })
  tap.equal(a:bytes(), ("dddddd"):pack(table.unpack(a:tolist())))
  tap.ok(a ~= a:t() and a ~= a + 1 and a ~= io.stdout)
end)

tap.test("constructors make zeros, ones, the identity and seeded normal numbers", function()
  tap.equal(toise.zeros(1, 2):totable(), { { 0, 0 } })
  tap.equal(toise.ones(2):totable(), { { 1, 1 }, { 1, 1 } })
  tap.equal(toise.eye(2, 3):totable(), { { 1, 0, 0 }, { 0, 1, 0 } })
  local normal = toise.randn(200, 200, 5)
  tap.ok(normal == toise.randn(200, 200, 5) and toise.randn(3) ~= toise.randn(3))
  tap.near({ normal:mean(), (normal ^ 2):mean() }, { 0, 1 }, 0.03)
end)

tap.test("operators work on each item, and take a number on either side", function()
  tap.near(a + a, { { 2, 4, 6 }, { 8, 10, 12 } }, 0)
  tap.near(10 - a, { { 9, 8, 7 }, { 6, 5, 4 } }, 0)
  tap.near(a - 1, { { 0, 1, 2 }, { 3, 4, 5 } }, 0)
  tap.near(60 / a, { { 60, 30, 20 }, { 15, 12, 10 } }, 0)
  tap.near(-a / a, { { -1, -1, -1 }, { -1, -1, -1 } }, 0)
  tap.near(a ^ 2, { { 1, 4, 9 }, { 16, 25, 36 } }, 0)
  tap.near(2 ^ a, { { 2, 4, 8 }, { 16, 32, 64 } }, 0)
  tap.near(a:times(a), a ^ 2, 0)
  tap.near(a:maximum(3):minimum(5), { { 3, 3, 3 }, { 4, 5, 5 } }, 0)
  tap.near(a:greater(3) - a:less(3), { { -1, -1, 0 }, { 1, 1, 1 } }, 0)
end)

tap.test("the star is the matrix product, or a scaling", function()
  tap.near(a * a:t(), { { 14, 32 }, { 32, 77 } }, 0)
  tap.near(2 * a, a + a, 0)
  tap.near(a * 0.5, a / 2, 0)
end)

tap.test("functions of each item agree with Lua's", function()
  local x = matrix{ { 0.25, 1, 7.5 } }
  tap.near(x:exp(), x:map(math.exp), 1e-14)
  tap.near(x:log(), x:map(math.log), 1e-14)
  tap.near(x:sqrt(), x:map(math.sqrt), 1e-15)
  tap.near(x:log1p(), (x + 1):map(math.log), 1e-14)
  tap.near(x:tanh(), 1 - 2 / ((2 * x):map(math.exp) + 1), 1e-14)
  tap.near((x - 1):abs(), { { 0.75, 0, 6.5 } }, 0)
  tap.near((x - 1):sign(), { { -1, 0, 1 } }, 0)
end)

tap.test("sin, cos, acosh and atanh follow their formulas to the edges of their domains", function()
  local x = matrix{ { 0.25, 1, 7.5 } }
  tap.near(x:sin(), x:map(math.sin), 1e-15)
  tap.near(x:cos(), x:map(math.cos), 1e-15)
  tap.near(((x:exp() + (-x):exp()) / 2):acosh(), x, 1e-14)
  tap.near((x / 10):atanh(), ((10 + x) / (10 - x)):log() / 2, 1e-14)
  tap.equal(matrix{ 1, 1 - 1e-12 }:acosh():tolist(), { 0, 0 })
  tap.equal(matrix{ 1, -1 }:atanh():tolist(), { math.huge, -math.huge })
  local outside = matrix{ 0.999 }:acosh():beside(matrix{ 1.001 }:atanh())
  tap.equal(outside:equal(outside):sum(), 0)
end)

tap.test("logsumexp is log(sum(exp(x))), and neither overflows nor underflows", function()
  tap.near(a:logsumexp(), math.log(a:exp():sum()), 1e-14)
  for axis = 1, 2 do
    for _, shift in ipairs{ 0, 1000, -1000 } do
      tap.near((a + shift):logsumexp(axis) - shift, a:exp():sum(axis):log(), 1e-12)
    end
  end
  local inf = math.huge
  local infinite = matrix{ { -inf, 2 }, { -inf, -inf }, { inf, 2 } }
  tap.equal(infinite:logsumexp(2):tolist(), { 2, -inf, inf })
end)

tap.test("reductions give a number, a row or a column", function()
  tap.equal({ a:sum(), a:mean(), a:min(), a:max(), a:dot(a) }, { 21, 3.5, 1, 6, 91 })
  tap.near(a:norm(), math.sqrt(91), 1e-15)
  tap.near(a:sum(1), { { 5, 7, 9 } }, 0)
  tap.near(a:mean(1), { { 2.5, 3.5, 4.5 } }, 0)
  tap.near(a:mean(2), { { 2 }, { 5 } }, 0)
  tap.near((-a):max(1), { { -1, -2, -3 } }, 0)
  tap.near(a:min(2), { { 1 }, { 4 } }, 0)
  local largest = matrix{ 1, 0 / 0, 2 }:max()
  tap.ok(largest ~= largest, "NaN is not hidden")
end)

tap.test("items can be picked, joined and repeated", function()
  tap.near(a:rows{ 2, 2 }:columns{ 3, 1 }, { { 6, 4 }, { 6, 4 } }, 0)
  tap.near(a:row(2):beside{ 7 }, { { 4, 5, 6, 7 } }, 0)
  tap.near(a:column(2):above{ 9 }, { { 2 }, { 5 }, { 9 } }, 0)
  tap.near(a:reshape(3, 2), { { 1, 2 }, { 3, 4 }, { 5, 6 } }, 0)
  tap.near(a:row(1):expand(2, 3), { { 1, 2, 3 }, { 1, 2, 3 } }, 0)
  tap.near(a:column(1):expand(2, 2), { { 1, 1 }, { 4, 4 } }, 0)
  tap.near(a:diag():diag(), { { 1, 0 }, { 0, 5 } }, 0)
end)

tap.test("a side of 1 is repeated to match the other operand", function()
  tap.near(a - a:row(1), { { 0, 0, 0 }, { 3, 3, 3 } }, 0)
  tap.near(a:column(1) / a, { { 1, 1 / 2, 1 / 3 }, { 1, 4 / 5, 4 / 6 } }, 0)
  tap.near(a:column(1) - a:row(1), { { 0, -1, -2 }, { 3, 2, 1 } }, 0)
  tap.near(matrix{ 2 }:times(a), a + a, 0)
  tap.near(a:equal{ 1, 5, 0 }:where(a:column(3), -1), { { 3, -1, -1 }, { -1, 6, -1 } }, 0)
end)

tap.test("a range counts in steps, and picks rows or columns", function()
  tap.equal(toise.range(1, 3):totable(), { { 1 }, { 2 }, { 3 } })
  tap.near(toise.range(0.3, 0, -0.1):tolist(), { 0.3, 0.2, 0.1, 0 }, 1e-15)
  tap.near(a:columns(2, 3):rows(2, 2), { { 5, 6 } }, 0)
  tap.fails(function() toise.range(1, 3, 0) end, "a step that leads from 1 to 3")
  tap.fails(function() toise.range(3, 1) end, "a step that leads from 3 to 1")
  tap.fails(function() a:columns(2, 4) end, "the last position", "2 to 3")
end)

tap.test("a mask picks rows, columns or items, and may pick none", function()
  tap.near(a:rows(a:column(1):greater(2)), { { 4, 5, 6 } }, 0)
  tap.near(a:columns(a:row(1):less(3)), { { 1, 2 }, { 4, 5 } }, 0)
  tap.near(a:columns{ false, true, false }, { { 2 }, { 5 } }, 0)
  tap.equal(a:items(a:greater(2)):totable(), { { 3 }, { 4 }, { 5 }, { 6 } })
  tap.equal({ a:items{ 6, 1 }:tolist(), a:greater(4):find() }, { { 6, 1 }, { 5, 6 } })
  tap.equal({ a:rows(a:column(1):less(0)):shape() }, { 0, 3 })
  tap.fails(function() a:rows(matrix{ 2, 1 }) end, "mask of 0 and 1", ":tolist()")
  tap.fails(function() a:rows(a:row(1):less(2)) end, "a mask of 2 items, not of 3")
end)

tap.test("argmax and argmin give the first extreme, of all items or along an axis", function()
  local m = matrix{ { 1, 9, 3 }, { 9, 0, 3 } }
  tap.equal({ m:argmax(), m:argmin(), m:argmax(1), m:argmin(2) }, { 2, 5, { 2, 1, 1 }, { 1, 2 } })
  tap.equal(matrix{ 1, 0 / 0, 2 }:argmax(), 2)
end)

tap.test("sorting is stable, puts NaN last, and agrees with table.sort", function()
  local m = matrix{ { 3, 1, 3 }, { 2, 5, 0 } }
  tap.near(m:sort(1), { { 2, 1, 0 }, { 3, 5, 3 } }, 0)
  tap.near(m:sort(2), { { 1, 3, 3 }, { 0, 2, 5 } }, 0)
  tap.equal(m:argsort(2), { { 2, 1, 3 }, { 3, 1, 2 } })
  tap.equal(matrix{ 0 / 0, 2, 1, 2 }:argsort(), { 3, 2, 4, 1 })
  local random = toise.randn(20, 7, 3)
  local expected = random:tolist()
  table.sort(expected)
  tap.equal({ random:sort():tolist(), random:items(random:argsort()):tolist() },
    { expected, expected })
end)

tap.test("a column reads as a list", function()
  tap.equal({ table.unpack(a:column(3)) }, { 3, 6 })
  tap.equal(a:column(3)[3], nil)
  tap.fails(function() return a[1] end, ":get(i, j)")
end)

tap.test("set changes one matrix, and no data set or copy", function()
  local m = toise.zeros(2, 2):set(1, 2, 5)
  local data, alias = toise.data(m), matrix(m)
  m:set(1, 2, 6)
  data.x:set(1, 2, 7)
  tap.equal({ m:get(1, 2), data.x:get(1, 2), alias:get(1, 2) }, { 6, 5, 5 })
end)

tap.test("square matrices are solved, inverted and measured", function()
  local m = matrix{ { 0, 2 }, { 3, 1 } }
  tap.near(m:solve{ { 4 }, { 5 } }, { { 1 }, { 2 } }, 1e-15)
  tap.near(m:solve{ 4, 5 }, { { 1 }, { 2 } }, 1e-15)
  tap.near(m:inverse(), { { -1 / 6, 1 / 3 }, { 1 / 2, 0 } }, 1e-15)
  tap.near(m:sym(), { { 0, 2.5 }, { 2.5, 1 } }, 0)
  tap.near({ m:trace(), m:det(), toise.ones(3):det() }, { 1, -6, 0 }, 1e-15)
  tap.near(matrix{ { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 10 } }:det(), -3, 1e-14)
  tap.near(spd:logdet(), math.log(3), 1e-15)
  tap.near(matrix{ { 4, 2 }, { 2, 10 } }:cholesky(), { { 2, 0 }, { 1, 3 } }, 1e-15)
end)

tap.test("decompositions multiply back to the matrix", function()
  local m = toise.randn(5, 3, 1)
  local gram = m:t() * m
  local values, vectors = gram:eigh()
  tap.near(vectors * values:diag() * vectors:t(), gram, 1e-13)
  tap.near(spd:eigh(), { { 1 }, { 3 } }, 1e-15)
  local u, s, vt = m:svd()
  tap.near(u * s:diag() * vt, m, 1e-13)
  local q, r = m:qr()
  tap.near(q * r, m, 1e-14)
  tap.near(q:t() * q, toise.eye(3), 1e-14)
  tap.near(r, gram:cholesky():t(), 1e-13)
end)

tap.test("qr and det hold for any shape, also past LAPACK's blocks", function()
  for seed, width in ipairs{ 1, 2, 7, 33, 140 } do
    local tall = toise.randn(width + seed % 3, width, seed)
    local q, r = tall:qr()
    tap.near(q * r, tall, 1e-12)
    tap.near(q:t() * q, toise.eye(width), 1e-13)
    tap.near(r, (tall:t() * tall):cholesky():t(), 1e-9)
    local square = tall:rows(1, width)
    tap.near(math.log(math.abs(square:det())), select(2, square:svd()):log():sum(), 1e-9)
  end
  tap.fails(function() toise.randn(2, 3, 1):qr() end, "independent")
end)

tap.test("functions of a symmetric matrix act on its eigenvalues", function()
  local function with(low, high)
    return { { (high + low) / 2, (high - low) / 2 }, { (high - low) / 2, (high + low) / 2 } }
  end
  tap.near(spd:expm(), with(math.exp(1), math.exp(3)), 1e-13)
  tap.near(spd:logm(), with(0, math.log(3)), 1e-14)
  tap.near(spd:sqrtm(), with(1, math.sqrt(3)), 1e-14)
  tap.near(spd:powm(-2), with(1, 1 / 9), 1e-14)
  local indefinite = toise.matrix{ { 1, 0 }, { 0, -4 } }
  tap.near(indefinite:powm(2), { { 1, 0 }, { 0, 16 } }, 1e-14)
  tap.near(indefinite:powm(1), indefinite, 1e-14)
  tap.near(indefinite:powm(-1), { { 1, 0 }, { 0, -0.25 } }, 1e-14)
  tap.fails(function() indefinite:sqrtm() end, "not positive")
  tap.near(toise.matrix{ { 4, 0 }, { 0, -1e-15 } }:sqrtm(), { { 2, 0 }, { 0, 0 } }, 1e-14)
end)

tap.test("squared distances survive a large shift, and are 0 between equal rows", function()
  tap.near((a + 1e8):distance2(), { { 0, 27 }, { 27, 0 } }, 0)
  tap.near(a:distance2{ 0, 0, 0 }, { { 14 }, { 77 } }, 1e-15)
  tap.equal(toise.randn(20, 7, 1):distance2():trace(), 0)
end)

tap.test("a large matrix prints its corner", function()
  tap.contains(tostring(a), "2 x 3", "6")
  tap.ok(#tostring(toise.zeros(500)) < 1000)
end)

tap.test("a bad table is refused with its row and column", function()
  tap.fails(function() matrix{ { 1, 2 }, { 3 } } end, "row 2 has 1 numbers")
  tap.fails(function() matrix{ { 1, "2" } } end, "row 1, column 2", "a string")
  tap.fails(function() matrix{ { 1 }, 2 } end, "row 2 is a number")
  tap.fails(function() matrix{} end, "empty")
  tap.fails(function() toise.zeros(1e9, 1e9) end, "memory")
end)

tap.test("shapes that do not agree are refused, with both", function()
  tap.fails(function() return a + a:t() end, "+ needs", "2 x 3 and 3 x 2", "equal or 1")
  tap.fails(function() return a * a end, "2 x 3 and 2 x 3", ":times")
  tap.fails(function() a:get(3, 1) end, "the row", "1 to 2", "not 3")
  tap.fails(function() a:trace() end, "square")
  for _, method in ipairs{ "beside", "above", "dot", "distance2" } do
    tap.fails(function() a[method](a, a:t()) end, "2 x 3 and 3 x 2")
  end
  tap.fails(function() spd:solve(a:t()) end, "2 x 2 and 3 x 2")
  tap.fails(function() a:reshape(4, 2) end, "as many items")
  tap.fails(function() a:expand(4, 3) end, "1 or the new size")
end)

tap.test("a factorisation refuses a matrix that is not of its kind", function()
  tap.fails(function() matrix{ { 1, 5 }, { 0, 1 } }:eigh() end, "symmetric", ":sym()")
  tap.fails(function() (-spd):cholesky() end, "positive definite")
  tap.fails(function() toise.ones(2):inverse() end, "singular")
  tap.fails(function() toise.ones(3, 2):qr() end, "independent")
  tap.fails(function() (spd / 0):svd() end, "finite")
end)

tap.done()
