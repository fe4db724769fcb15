-- Whatever a script does, it gets an error, the state goes on, and nothing leaks.
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local core = require "toise.core"
local learner = toise.learner

local iris = toise.dataset("iris")

local used = runtime.memory_used

local function fit_with(evaluate)
  return learner.rgml{ loss = toise.define.loss{ name = "odd", evaluate = evaluate }() }:fit(iris)
end

local function cauchy(t)
  return 5 * t:log1p(), 5 / (1 + t)
end

tap.test("an error points at the script's line, not at toise's modules", function()
  local line = debug.getinfo(1, "l").currentline
  local _, message = pcall(function() learner.knn{ k = 0 } end)
  tap.equal(message:match("^[^:]*misuse_test.lua:(%d+): knn"), tostring(line + 1))
end)

tap.test("a method called with a dot says so, and fields cannot be set", function()
  tap.fails(function() learner.knn().fit(iris) end, "fit needs a part, not a data set", "colon")
  tap.fails(function() iris.x = 1 end, "no fields to set")
  tap.fails(function() iris.x[1] = 1 end, ":set")
end)

tap.test("every function takes any arguments without a crash or a leak", function()
  local closed = iris.x
  do
    local _ <close> = closed
  end
  local model, online = learner.knn():fit(iris), learner.rml{ lambda = 1 }:online()
  local values = table.pack(nil, true, -1, 2, 0 / 0, math.maxinteger, "knn", {}, { 1, 2 },
    { { 1 }, "x" }, { seed = {} }, os.time, io.stdout, closed, toise.eye(2), iris:rows{}.x,
    iris:rows{}, iris, model, online, learner.knn(), toise.kernel.linear())
  local functions = {}
  for _, object in ipairs{ iris, iris.x, model, online, learner.knn() } do
    local metatable = debug.getmetatable(object)
    local _, methods = debug.getupvalue(metatable.__index, 1)
    for _, owner in ipairs{ methods, metatable } do
      for name, method in pairs(owner) do
        local writes_a_file = name == "save" or name == "export"
        local harmless = not writes_a_file and name ~= "__gc" and name ~= "__close"
        functions[#functions + 1] = harmless and type(method) == "function" and method or nil
      end
    end
  end
  for name, value in pairs(core) do
    local harmless = not name:match("^on_") and name ~= "warn" and name ~= "check"
      and not name:match("^save_")
    functions[#functions + 1] = harmless and type(value) == "function" and value or nil
  end
  model:predict(iris) -- The first query builds the model's index.
  local before = used()
  for _, call in ipairs(functions) do
    for i = 1, values.n do
      for j = 1, values.n do
        pcall(call, values[i], values[j], values[(i + j) % values.n + 1])
      end
    end
  end
  online:merge(learner.rml{ lambda = 1 }:online())
  tap.ok(#functions > 100)
  tap.ok(used() - before < 10000, "only the online fit may have grown")
end)

tap.test("a closed object gives its memory back at once, and cannot be used", function()
  local before = used()
  local kept
  do
    local big <close> = toise.zeros(1000)
    kept = big
  end
  tap.equal(toise.configure().used, before)
  tap.fails(function() kept:sum() end, "a matrix that was closed")
end)

tap.test("a fit goes on if a slot closes its data", function()
  local data = toise.dataset("iris")
  local loss = toise.define.loss{ name = "closer", evaluate = function(t)
    local _ <close> = data
    collectgarbage()
    return cauchy(t)
  end }
  tap.near(learner.rgml{ loss = loss() }:fit(data):metric(), fit_with(cauchy):metric(), 0)
end)

tap.test("an error in a slot comes out with its cause, and leaks nothing", function()
  local before = used()
  local faults = {
    { function() error("boom") end, "loss.odd", "misuse_test.lua", "boom" },
    { function() error(setmetatable({}, { __tostring = function() return "own" end })) end, "own" },
    { function() end, "must return rho", "not nil" },
    { function(t) return t, "x" end, "slope", "a string" },
    { function(t) return t, toise.eye(2) end, "wrong shape", "2 x 2" },
    { function(t) return t * (0 / 0), t end, "NaN" },
  }
  for _, fault in ipairs(faults) do
    tap.fails(function() fit_with(fault[1]) end, table.unpack(fault, 2))
  end
  tap.fails(function() toise.minimize{ start = { 1 }, cost = function() return 1 end } end,
    "Euclidean gradient")
  tap.equal(used(), before)
end)

tap.test("a slot may spoil and keep its arguments, which are copies", function()
  local kept
  local model = fit_with(function(t)
    local rho, slope = cauchy(t)
    kept = t:set(1, 1, -1)
    return rho, slope
  end)
  tap.near(model:metric(), fit_with(cauchy):metric(), 0)
  tap.equal(kept[1], -1)
end)

tap.test("toise works in a coroutine, but a slot cannot yield", function()
  tap.near(coroutine.wrap(fit_with)(cauchy):metric(), fit_with(cauchy):metric(), 0)
  tap.fails(function() coroutine.wrap(fit_with)(coroutine.yield) end, "yield")
  tap.near(fit_with(coroutine.wrap(function(t)
    while true do
      t = coroutine.yield(cauchy(t))
    end
  end)):metric(), fit_with(cauchy):metric(), 0)
end)

tap.test("a slot may fit another model, but not without end", function()
  local model = fit_with(function(t)
    learner.rgml():fit(iris, { seed = 7 })
    pcall(toise.matrix, {})
    return cauchy(t)
  end)
  tap.near(model:metric(), fit_with(cauchy):metric(), 0)
  local function endless()
    fit_with(endless)
  end
  local before = used()
  tap.fails(endless, "overflow")
  tap.equal(used(), before)
end)

tap.test("a slot can change neither the limits nor the online fit that runs it", function()
  tap.fails(function() fit_with(function() toise.configure{ threads = 1 } end) end, "inside a fit")
  local online
  local meddler = toise.define.generator{ name = "meddler", by_label = true,
    points = function(data) online:update(data) end }
  online = learner.rml{ generator = meddler(), lambda = 1 }:online()
  tap.fails(function() online:update(iris):model() end, "inside one of its own calls")
end)

tap.test("dead matrices do not pile up, in either mode of the collector", function()
  for _, mode in ipairs{ "generational", "incremental" } do
    collectgarbage(mode)
    local before, most = used(), 0
    for _ = 1, 300 do
      toise.zeros(1000, 125)
      most = math.max(most, toise.configure().used - before)
    end
    tap.ok(most < 10e6, most .. " bytes were held")
  end
end)

tap.test("garbage does not trip the memory limit, but live matrices do", function()
  local _ <close> = runtime.limit{ memory = "64M" }
  for _ = 1, 5 do
    tap.equal(#toise.zeros(5000, 1000), 5000)
  end
  local first <close> = toise.zeros(5000, 1000)
  tap.fails(function() first:copy() end, "memory limit")
  tap.fails(function() toise.configure{ memory = "lots" } end, "lots")
  tap.fails(function() toise.configure{ thread = 1 } end, 'did you mean "threads"')
end)

tap.done()
