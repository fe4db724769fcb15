local tap = require "support.tap"
local toise = require "toise"
local rules = require "toise.autodiff.rules"

local define, learner, randn = toise.define, toise.learner, toise.randn

local function general(seed) return randn(4, 3, seed) end
local function wide(seed) return randn(3, 5, seed) end
local function row(seed) return randn(1, 3, seed) end
local function column(seed) return randn(4, 1, seed) end
local function square(seed) return randn(4, 4, seed) + 4 * toise.eye(4) end
local function positive(seed) return general(seed):exp() end
local function number(seed) return 1 + randn(1, 1, seed):abs():sum() end
local function definite(seed) return general(seed) * general(seed):t() + toise.eye(4) end
local function identity() return toise.eye(4) end
local function singular() return toise.matrix{ { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } } end

local function call(name, ...)
  local more = { ... }
  return function(a, b)
    return a[name](a, b or more[1], more[2])
  end
end

local function of_symmetric(name, power)
  return function(a)
    return a:sym()[name](a:sym(), power)
  end
end

-- A vector's sign is arbitrary, so decompositions are tested through squares.
local function squares(name, symmetric)
  return function(a)
    local total = 0
    for i, part in ipairs{ a[name](symmetric and a:sym() or a) } do
      total = total + (part ^ 2):dot(randn(#part, select(2, part:shape()), i))
    end
    return total
  end
end

-- An operation's name, a function that uses it, and what makes each argument.
local cases = {
  { "__unm", function(a) return -a end, general },
  { "__mul", function(a, b) return a * b end, general, wide },
  { "__mul", function(a, b) return a * b end, number, general },
  { "__mul", function(a, b) return a * b end, general, number },
  { "__mul", function(a, b) return a * b end, number, number },
  { "__pow", function(a) return a ^ 2 + a ^ 3 + a ^ 1 + a ^ 0 end, general },
  { "__pow", function(a) return a ^ -0.5 + 2 ^ a end, positive },
  { "__pow", function(a, b) return a ^ b end, positive, row },
  { "__pow", function(a, b) return a ^ b end, number, number },
  { "where", function(a, b) return a:greater(0):where(a, b) end, general, row },
  { "expand", call("expand", 4, 3), row }, { "expand", call("expand", 4, 3), column },
  { "dot", call "dot", general, general }, { "t", call "t", general },
  { "reshape", call("reshape", 2, 6), general },
  { "beside", call "beside", general, column }, { "above", call "above", general, row },
  { "diag", call "diag", general }, { "diag", call "diag", wide }, { "diag", call "diag", row },
  { "row", call("row", 2), general }, { "column", call("column", 3), general },
  { "rows", call("rows", { 2, 4, 2 }), general }, { "rows", call("rows", 2, 3), general },
  { "rows", function(a) return a:rows(a:column(1):less(a:column(1):mean())) end, general },
  { "columns", call("columns", { 3, 3, 1 }), general }, { "columns", call("columns", 1, 2), wide },
  { "items", function(a) return a:items(a:greater(a:mean())) end, general },
  { "get", call("get", 3, 2), general }, { "get", function(a) return a[2] * a[#a] end, column },
  { "trace", call "trace", square }, { "sym", call "sym", square },
  { "inverse", call "inverse", square }, { "det", call "det", square },
  { "det", call "det", singular },
  { "solve", call "solve", square, general }, { "solve", call("solve", { 1, 2, 3, 4 }), square },
  { "distance2", call "distance2", general, row }, { "distance2", call "distance2", general },
  { "distance2", function(a) return a:distance2():sqrt() + a:distance2() ^ 0.5 end, general },
  { "eigh", squares("eigh", true), definite }, { "qr", squares "qr", general },
  { "svd", squares "svd", general }, { "svd", squares "svd", wide },
  { "svd", squares "svd", square },
  { "powm", of_symmetric("powm", -0.3), definite }, { "powm", of_symmetric("powm", 3), identity },
  { "powm", of_symmetric("powm", 2), singular }, { "powm", of_symmetric("powm", 0), singular },
  { "copy", toise.matrix, general },
  { "expm", function(a) return (a / 4):sym():expm() end, square },
}

local function add_cases(names, ...)
  for name in names:gmatch("%S+") do
    cases[#cases + 1] = { name, call(name), ... }
  end
end

for _, makers in ipairs{ { general, general }, { general, row }, { column, row },
  { number, general }, { general, number }, { number, number } } do
  add_cases("times maximum minimum", table.unpack(makers))
  cases[#cases + 1] = { "__add", function(a, b) return a + b end, table.unpack(makers) }
  cases[#cases + 1] = { "__sub", function(a, b) return a - b end, table.unpack(makers) }
  cases[#cases + 1] = { "__div", function(a, b) return a / (b ^ 2 + 1) end, table.unpack(makers) }
end
add_cases("copy exp abs tanh sum mean max min norm sort", general)
add_cases("log log1p sqrt", positive)
add_cases("sin cos logsumexp", general)
add_cases("sin cos acosh logsumexp", number)
add_cases("acosh", function(seed) return 1.1 + positive(seed) end)
add_cases("atanh", function(seed) return 0.9 * general(seed):tanh() end)
add_cases("atanh", function(seed) return 0.9 / number(seed) end)
add_cases("exp abs tanh log log1p sqrt sum mean max norm", number)
for axis = 1, 2 do
  for name in ("sum mean max min sort logsumexp"):gmatch("%S+") do
    cases[#cases + 1] = { name, call(name, axis), general }
  end
end
for name in ("logdet cholesky logm sqrtm expm"):gmatch("%S+") do
  cases[#cases + 1] = { name, of_symmetric(name), definite }
  cases[#cases + 1] = { name, of_symmetric(name), identity } -- All its eigenvalues are equal.
end

local function as_matrix(value)
  return math.type(value) and toise.matrix{ value } or value
end

local function like(value, seed)
  return math.type(value) and 1 or randn(#value, select(2, value:shape()), seed)
end

-- The slope along a random direction in each argument, against a central difference.
local function test_case(seed, name, f, ...)
  local function weighted(...)
    local result = f(...)
    return (result * 1):times(like(result:detach(), seed)):sum()
  end
  local arguments = { ... }
  for i, make in ipairs(arguments) do
    arguments[i] = make(10 * seed + i)
  end
  local forms = { weighted, function(...) return f(...):sum() end }
  for _, form in ipairs(forms) do
    local gradients = { select(2, toise.gradient(form, table.unpack(arguments))) }
    for i, argument in ipairs(arguments) do
      local direction, moved = like(argument, 100 + seed), { table.unpack(arguments) }
      local function at(step)
        moved[i] = argument + step * direction
        return (toise.gradient(form, table.unpack(moved)))
      end
      tap.near({ [name] = as_matrix(gradients[i]):dot(as_matrix(direction)) },
        { [name] = (at(1e-6) - at(-1e-6)) / 2e-6 }, 2e-6 * math.max(1, math.abs(at(0)) / 100))
    end
  end
end

tap.test("acosh at 1, and logsumexp of huge or masked items, have finite gradients", function()
  local _, by_distance = toise.gradient(function(x) return x:acosh():sum() end, { 1, 1 - 1e-12, 2 })
  tap.near(by_distance, { { 0, 0, 1 / math.sqrt(3) } }, 1e-15)
  local _, shares = toise.gradient(function(x) return x:logsumexp(2):sum() end,
    { { 1e18, 1e18, 0 }, { -math.huge, 0, math.log(3) } })
  tap.near(shares, { { 0.5, 0.5, 0 }, { 0, 0.25, 0.75 } }, 1e-15)
end)

tap.test("every derivative agrees with differences on seeded random inputs", function()
  for seed = 1, 5 do
    for _, case in ipairs(cases) do
      test_case(seed, table.unpack(case))
    end
  end
end)

tap.test("a tracked operation has the value of the plain one", function()
  for _, case in ipairs(cases) do
    local name, f, a, b = case[1], case[2], case[3](1), case[4] and case[4](2)
    if not math.type(a) or name:find("^__") then
      toise.gradient(function(...)
        tap.near(as_matrix(f(...):detach()), as_matrix(f(a, b)), 1e-11)
        return 0
      end, table.unpack{ a, b })
    end
  end
end)

tap.test("every rule has a case above, and every method a rule or a refusal", function()
  local tested = {}
  for _, case in ipairs(cases) do
    tested[case[1]] = true
  end
  for _, group in ipairs{ rules.operators, rules.methods } do
    for name, rule in pairs(group) do
      tap.ok(tested[name] or rule.constant, name)
    end
  end
  local refused = {}
  for name in pairs(select(2, debug.getupvalue(debug.getmetatable(row(1)).__index, 1))) do
    refused[name] = not rules.methods[name] and name ~= "shape" and name ~= "detach" or nil
  end
  tap.equal(refused,
    { map = true, set = true, totable = true, tolist = true, bytes = true, save = true })
end)

tap.test("a constant may stand on either side, and may change after its use", function()
  local a, x = general(1), general(2)
  local _, gradient = toise.gradient(function(v)
    local weights = a:copy()
    local total = weights:dot(v) + (a:t() * v):trace() + (1 - v):sum() + toise.ones(4, 3):dot(v)
    weights:set(1, 1, 100)
    return total
  end, x)
  tap.near(gradient, 2 * a, 1e-14)
end)

tap.test("comparisons choose a branch, and what is unused or detached has no gradient", function()
  local function hinge(x, _)
    return x:sum() > 0 and x:dot(x:detach()) or 0
  end
  tap.near({ select(2, toise.gradient(hinge, { 1, 2 }, 5)):tolist() }, { { 1, 2 } }, 0)
  local value, gradient, unused = toise.gradient(hinge, { -1, -2 }, 5)
  tap.equal({ value, gradient:tolist(), unused }, { 0, { 0, 0 }, 0 })
  local _, of_none = toise.gradient(function(x) return x:items(x:greater(9)):sum() end, { 1, 2 })
  tap.equal(of_none:tolist(), { 0, 0 })
end)

tap.test("what cannot be differentiated is an error that names it, at the user's line", function()
  local function refused(f, ...)
    tap.fails(function() toise.gradient(f, definite(1)) end, "autodiff_test.lua", ...)
  end
  refused(function(x) return x:map(math.sin):sum() end, "map cannot be differentiated")
  refused(function(x) return x:totable()[1][1] end, "totable cannot be differentiated")
  refused(function(x) return x:set(1, 1, 0):sum() end, "set cannot be")
  refused(function(x) return toise.eye(2):set(1, 1, x:sum()):sum() end, "set cannot be")
  refused(function(x) return toise.data(x) end, "data cannot be")
  refused(function(x) return toise.kernel.linear():tile(x, x) end, "kernel.tile cannot be")
  refused(function(x) return x:powm(x:sum()):sum() end, "powm cannot be", "in this argument")
  refused(function(x) x[1] = 0 end, "an assignment to an item cannot be")
  refused(function(x) return x:sum() + nil end, "+ needs a matrix or a number, not nil")
  refused(function(x) return x:times("3") end, 'times needs a matrix or a number, not "3"')
  refused(function(x) return (x + x:row(1)):logm() end, "logm needs a symmetric matrix")
  refused(function(x) return x > 1 and x:sum() end, "compare numbers, not a matrix", ":where(")
  refused(function(x) return x:sum() % 2 end, "% cannot be")
  refused(function(x) return math.log(x:sum()) end, "'log'", "x:log()")
  refused(function(x) return toise.matrix{ x:sum(), 1 } end, "being differentiated")
  refused(function(x) return x end, "must be a scalar, not a 4 x 4 matrix")
  refused(function() end, "must be a scalar, not nil")
  refused(function(x) return (-x):logm():sum() end, "positive definite")
  refused(function(x) return toise.gradient(function(y) return x:dot(y) end, x:detach()) end,
    "do not nest")
end)

local wine = toise.dataset("wine")

tap.test("a Student loss given by its value yields the bundled one's model", function()
  local student = define.loss{
    name = "by_value", options = { dof = 3 },
    value = function(t, p, options) return (options.dof + p) * (t / options.dof):log1p() end,
  }
  tap.ok(toise.check(student()))
  for _, make in ipairs{ learner.rgml, learner.rml } do
    local models = {}
    for i, loss in ipairs{ student{ dof = 5 }, toise.loss.student{ dof = 5 } } do
      models[i] = make{ loss = loss }:fit(wine):metric()
    end
    tap.ok((models[1] - models[2]):norm() < 1e-8 * models[2]:norm())
  end
end)

tap.test("a loss's value must be a column that depends on t", function()
  local function evaluate(value)
    define.loss{ name = "odd", value = value }():evaluate({ 1, 2, 3 }, 2)
  end
  tap.fails(function() evaluate(function(t) return t:sum() end) end, "loss.odd", "(3 x 1)")
  tap.fails(function() evaluate(function(t) return t:detach() end) end, "computed from t")
  tap.fails(function() define.loss{ name = "odd", value = 1 } end, "value must be a function")
  tap.fails(function() define.loss{ name = "odd", value = print, evaluate = print } end, "not both")
  tap.fails(function() define.loss{ name = "odd", vaule = print } end, 'did you mean "value"')
  tap.fails(function() define.kernel{ name = "odd", value = print } end, 'unknown option "value"')
end)

tap.test("an objective given by its value learns what the bundled one does", function()
  local nca = define.objective{
    name = "by_value",
    bind = function(data) return data:indicators() * data:indicators():t() end,
    value = function(same, z)
      local affinity = (-z:distance2()):exp():times(1 - toise.eye(#z))
      return -(affinity:times(same):sum(2) / (affinity:sum(2) + 1e-300)):sum()
    end,
  }
  tap.ok(toise.check(nca()))
  local train, test = wine:split{ train = 0.5 }
  local model = learner.minimize{ objective = nca() }:fit(train, { classifier = "knn" })
  tap.ok(model.report.iterations > 0 and model:score(test) > 0.9)
end)

tap.test("minimize takes a value, on one manifold or several", function()
  local a = definite(3)
  local point, report = toise.minimize{
    manifold = "spd", start = toise.eye(4), optimizer = toise.optimizer.lbfgs{ tolerance = 1e-7 },
    value = function(x) return x:logdet() + x:solve(a):trace() end,
  }
  tap.equal(report.stop, "converged")
  tap.near(point, a, 1e-5)
  local pair = toise.minimize{
    manifold = { "euclidean", "euclidean" }, start = { { 0 }, { 0, 0 } },
    value = function(x, y) return ((x - 1) ^ 2):sum() + ((y - x - { 1, 2 }) ^ 2):sum() end,
  }
  tap.near({ pair[1]:tolist(), pair[2]:tolist() }, { { 1 }, { 2, 3 } }, 1e-3)
  tap.fails(function() toise.minimize{ start = a, value = print, cost = print } end, "either")
end)

tap.test("a step out of an operation's domain makes the line search back off", function()
  local point = toise.minimize{
    start = toise.eye(2), value = function(x) return 50 * x:trace() - x:sym():logdet() end,
  }
  tap.near(point, toise.eye(2) / 50, 1e-5)
end)

tap.test("a manifold's distance may be given by its value", function()
  local flat = define.manifold{
    name = "flat",
    project = function(matrix) return matrix end,
    retract = function(point, tangent) return point + tangent end,
    gradient = function(_, euclidean) return euclidean end,
    distance2_value = function(a, b) return ((a - b) ^ 2):sum() end,
  }
  tap.ok(toise.check(flat()))
end)

tap.done()
