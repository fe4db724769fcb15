local tap = require "support.tap"
local toise = require "toise"
local core = require "toise.core"
local learner = toise.learner

tap.test("a part shows its kind, name, options and flags", function()
  local student = toise.loss.student{ dof = 5 }
  tap.equal({ student.kind, student.name, student.options }, { "loss", "student", { dof = 5 } })
  tap.equal(student:describe(), { kind = "loss", name = "student", options = { dof = 5 } })
  tap.equal(toise.loss.tyler().flags, { scale_invariant = true })
  tap.equal(tostring(learner.knn().options.k), "5")
  tap.equal(learner.rgml{ loss = "huber" }.options.loss.options, { threshold = 1 })
end)

tap.test("a part's text makes the same part", function()
  local part = learner.pipeline{ learner.rgml{ loss = "student", lambda = 0.1 + 0.2 }, "knn" }
  local names = setmetatable({ loss = toise.loss, optimizer = toise.optimizer },
    { __index = learner })
  tap.equal(core.hash(load("return " .. tostring(part), "part", "t", names)()), core.hash(part))
end)

tap.test("the items of a table stand for the first option, beside named ones", function()
  local options = learner.tune{ "knn", learner.knn{ k = 1 }, folds = 3 }.options
  tap.equal({ #options.candidates, options.folds }, { 2, 3 })
  tap.fails(function() learner.knn{ 3, weights = "distance" } end, "by name")
  tap.fails(function() learner.pipeline{ "scale", nil, "knn" } end, "nil")
end)

tap.test("an unknown name or option suggests the nearest", function()
  tap.fails(function() return toise.loss.tylor end, 'did you mean "tyler"')
  tap.fails(function() learner.rgml{ lamda = 1 } end, 'did you mean "lambda"')
  tap.fails(function() learner.rgml{ loss = toise.loss.tyler } end, "loss", "call it")
  tap.fails(function() learner.knn(3) end, "knn{")
end)

tap.test("the plugins are listed with their help", function()
  local found
  for _, plugin in ipairs(toise.plugins()) do
    tap.ok(#plugin.help > 0, plugin.error or plugin.name .. " has no help")
    found = plugin.name == "student" and plugin or found
  end
  tap.equal(found.kind, "loss")
  tap.equal(toise.load_plugin(found.path).options[1].default, 3)
  tap.equal(core.plugin("loss", "student").slots, { evaluate = true })
  local names = {}
  for name, make in pairs(toise.loss) do
    names[name] = make().name
  end
  tap.equal(names.huber, "huber")
end)

tap.test("a loss and a kernel can be called directly", function()
  local rho, slope = toise.loss.student{ dof = 2 }:evaluate({ 0, 2 }, 3)
  tap.near(rho, { { 0, 5 * math.log(2) } }, 1e-15)
  tap.near(slope, { { 5 / 2, 5 / 4 } }, 1e-15)
  local x = { { 0, 0 }, { 3, 4 } }
  tap.near(toise.kernel.linear():tile(x, x), { { 0, 0 }, { 0, 25 } }, 0)
  tap.near(toise.kernel.rbf():resolve(x).options.sigma, 5, 1e-14)
  tap.fails(function() toise.kernel.rbf():fit(x) end, "learner", "kernel rbf")
end)

tap.test("options that nest too deep, hold themselves or explode are refused", function()
  local deep, doubled, cyclic = {}, {}, {}
  for level = 1, 10000 do
    deep = { deep }
    doubled = level <= 60 and { doubled, doubled } or doubled
  end
  cyclic.loss = cyclic
  tap.fails(function() learner.rml{ landmarks = deep } end, "100 deep")
  tap.fails(function() learner.rgml(cyclic) end, "100 deep")
  tap.fails(function() learner.rml{ landmarks = doubled } end, "100000 tables")
  tap.fails(function()
    local part = learner.knn()
    for _ = 1, 10000 do
      part = learner.pipeline{ part }
    end
  end, "100")
end)

tap.test("hashes and mixed seeds follow the content", function()
  tap.equal(core.hash{ a = 1, b = { 2 } }, core.hash{ b = { 2.0 }, a = 1 })
  tap.equal(core.hash(toise.dataset("iris")), core.hash(toise.dataset("iris")))
  tap.ok(core.hash(toise.dataset("iris"))
    ~= core.hash(toise.dataset("iris"):mislabel{ rate = 0.1 }))
  tap.equal(core.mix(1, 2, "a"), core.mix(core.mix(1, 2.0), "a"))
  tap.ok(core.mix(1, 2) ~= core.mix(1, "2") and core.mix(1, 0.5) ~= core.mix(1, 0.25))
end)

tap.test("a name that is near to none gets no guess", function()
  for _, mistake in ipairs{
    function() toise.minimize{ hessian = print } end,
    function() learner.knn{ q = 1 } end,
    function() return toise.loss.hinge end,
  } do
    local _, message = pcall(mistake)
    tap.ok(message:find("unknown") and not message:find("did you mean"), message)
  end
  tap.fails(function() learner.knn{ q = 1 } end, "it takes k, weights")
  tap.fails(function() toise.optimizer.lbfgs{ tol = 1 } end, 'did you mean "tolerance"')
end)

tap.done()
