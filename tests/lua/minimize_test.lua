local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local ROWS = 100
local x, truth = toise.randn(ROWS, 3, 1), toise.matrix{ { 1 }, { -2 }, { 0.5 } }
local y = x * truth

local function squared_error(w, rows)
  return ((x:rows(rows) * w - y:rows(rows)) ^ 2):mean()
end

local function regression(more)
  more.start = toise.zeros(3, 1)
  more.value = not more.cost and (more.value or squared_error) or nil
  return more
end

local function rosenbrock(more)
  more.start = { { -1.2 }, { 1 } }
  more.value = function(p) return 100 * (p[2] - p[1] ^ 2) ^ 2 + (1 - p[1]) ^ 2 end
  return more
end

tap.test("batches of rows lead to the least squares solution, with adam and with sgd", function()
  for _, name in ipairs{ "adam", "sgd" } do
    local w, report = toise.minimize(regression{
      batches = { rows = ROWS },
      optimizer = toise.optimizer[name]{ batch = 16, rate = 0.1, max_iterations = 600 },
    })
    tap.near(w, truth, 1e-3)
    tap.equal(report.stop, "max_iterations")
  end
end)

tap.test("each pass has every row once, in an order that the seed decides", function()
  local function drawn(seed)
    local sizes, rows = {}, {}
    toise.minimize(regression{
      batches = { rows = ROWS, size = 30, seed = seed },
      optimizer = toise.optimizer.adam{ max_iterations = 7 },
      value = function(w, batch)
        sizes[#sizes + 1] = #batch
        table.move(batch, 1, #batch, #rows + 1, rows)
        return squared_error(w, batch)
      end,
    })
    tap.equal(sizes, { 25, 25, 25, 25, 25, 25, 25, 25 })
    return toise.matrix(rows):reshape(2, ROWS)
  end
  local passes = drawn(1)
  tap.near(passes:sort(2), toise.range(1, ROWS):t():expand(2, ROWS), 0)
  tap.ok(passes:row(1) ~= passes:row(2) and passes == drawn(1) and passes ~= drawn(2))
end)

tap.test("a function gives batches of any type, also to a cost with its gradient", function()
  local asked = {}
  local problem = regression{
    batches = function(number)
      asked[#asked + 1] = number
      return toise.randn(8, 3, number)
    end,
    cost = function(w, inputs)
      local errors = inputs * (w - truth)
      return errors:dot(errors), 2 * inputs:t() * errors
    end,
    optimizer = toise.optimizer.adam{ rate = 0.1, max_iterations = 300 },
  }
  tap.near(toise.minimize(problem), truth, 1e-3)
  tap.equal(asked, toise.range(1, 301):tolist())
  tap.ok(toise.check(problem))
end)

tap.test("the callback sees every step, as the history does", function()
  for _, optimizer in ipairs{ "lbfgs", "trust_regions", "adam" } do
    local steps = {}
    local point, report = toise.minimize(rosenbrock{
      optimizer = optimizer, callback = function(step) steps[#steps + 1] = step end,
    })
    tap.equal(#steps, report.iterations)
    for i, step in ipairs(steps) do
      local entry = report.history[i + 1]
      tap.equal({ step.iteration, step.cost, step.gradient }, { i, entry.cost, entry.gradient })
    end
    tap.ok(steps[#steps].point == point and steps[1].point ~= point)
  end
end)

tap.test("a callback that returns true ends the run there", function()
  local last
  local points, report = toise.minimize{
    manifold = { "euclidean", "sphere" }, start = { toise.ones(3, 1), toise.ones(3, 1) },
    batches = { rows = ROWS, size = 10 },
    value = function(a, b, rows) return squared_error(a + b, rows) end,
    callback = function(step)
      last = step.point
      return step.iteration == 3
    end,
  }
  tap.equal({ report.stop, report.iterations }, { "callback", 3 })
  tap.ok(points[1] == last[1] and points[2] == last[2])
end)

tap.test("an error in the callback or the batches is passed on, and leaks nothing", function()
  local function fail_both()
    tap.fails(function()
      toise.minimize(rosenbrock{ callback = function() error("enough") end })
    end, "enough")
    tap.fails(function()
      toise.minimize(regression{ batches = function(number)
        return number < 3 and { 1, 2 } or toise.zeros(2):cholesky()
      end })
    end, "positive definite")
    return runtime.memory_used()
  end
  tap.equal(fail_both(), fail_both())
end)

tap.test("bad batches and callbacks are refused with the cause", function()
  for message, more in pairs{
    ["optimizer.lbfgs must see the same cost"] = { batches = { rows = 5 }, optimizer = "lbfgs" },
    ["such as { rows = #data"] = { batches = 10 },
    ["the size of batches must be"] = { batches = { rows = 5, size = 0 } },
    ["nothing for batch 2"] = { batches = function(number) return ({ { 1 } })[number] end },
    ["callback must be a function"] = { callback = true },
  } do
    tap.fails(function() toise.minimize(regression(more)) end, message)
  end
end)

tap.done()
