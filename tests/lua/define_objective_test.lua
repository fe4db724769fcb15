local models = require "support.models"
local tap = require "support.tap"
local toise = require "toise"

local define, learner = toise.define, toise.learner
local iris = toise.dataset("iris")

local function class_means(data, z, rows)
  local classes = data:indicators():rows(rows)
  return classes:t() * z / classes:sum(1):t():maximum(1)
end

local proxies = define.objective{
  name = "proxies",
  parameters = function(data, z, rows) return { points = class_means(data, z, rows) } end,
  value = function(data, z, parameters, rows)
    local logits = -z:distance2(parameters.points)
    return logits:logsumexp(2):sum() - logits:dot(data:indicators():rows(rows))
  end,
}

-- Whatever the map does, its least value is at these parameters.
local aim = toise.matrix{ { 1, 2, 3 }, { -1, -2, -3 } }
local function aimed(more)
  more.name = "aimed"
  more.parameters = more.parameters or function() return { a = toise.zeros(2, 3), b = 0 } end
  more.evaluate = more.evaluate or function(_, z, parameters)
    local a, b = parameters.a - aim, parameters.b - 0.5
    return #z * (a:dot(a) + b ^ 2), 0 * z, { a = 2 * #z * a, b = 2 * #z * b }
  end
  return define.objective(more)()
end

tap.test("proxy, written in Lua, has the value and the gradient of the one in C", function()
  local value, gradient = proxies():evaluate(iris, iris.x)
  local expected, expected_gradient = toise.objective.proxy():evaluate(iris, iris.x)
  tap.near(value, expected, 1e-9)
  tap.near(gradient, expected_gradient, 1e-9)
  tap.ok(toise.check(proxies()))
end)

tap.test("its points are learned with the map, also from batches that lack a class", function()
  for _, optimizer in ipairs{ "lbfgs", toise.optimizer.adam{ batch = 4, max_iterations = 400 } } do
    local model = learner.minimize{ objective = proxies(), optimizer = optimizer, dims = 2 }
      :fit(iris)
    local nearest = model:transform(iris.x):distance2(model.report.parameters.points):argmin(2)
    local right = toise.matrix(nearest):equal(toise.matrix(iris:indicators():argmax(2)))
    tap.ok(right:mean() > 0.9, right:mean())
  end
end)

tap.test("numbers and matrices are reported by name, also by a stored model", function()
  local found = models.reloaded(learner.minimize{ objective = aimed{} }:fit(iris)).report.parameters
  tap.near(found.a, aim, 1e-4)
  tap.near(found.b, 0.5, 1e-4)
end)

tap.test("toise.check names the parameter whose gradient is wrong", function()
  local passed, failures = toise.check(aimed{ evaluate = function(_, z, parameters)
    return parameters.a:sum() + 2 * parameters.b, 0 * z, { a = toise.ones(2, 3), b = 1 }
  end })
  tap.ok(not passed and failures:find("the parameter `b`"), failures)
end)

tap.test("bad parameters and gradients are refused with the cause", function()
  for message, more in pairs{
    ["parameters must be a function"] = { parameters = { a = 1 } },
    ["a table of named numbers"] = { parameters = function() return 1 end },
    ['its "a" is'] = { parameters = function() return { a = 0 / 0 } end },
    ["gradients third"] = { evaluate = function(_, z) return 0, z end },
    ["the gradient in `a`"] = { evaluate = function(_, z) return 0, z, { b = 0 } end },
  } do
    tap.fails(function() aimed(more):evaluate(iris, iris.x) end, message)
  end
end)

tap.done()
