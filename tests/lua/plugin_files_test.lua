-- Parts in the files KIND/NAME.lua of TOISE_PLUGIN_PATH.
local build = require "support.build"
local command = require "support.command"
local files = require "support.files"
local tap = require "support.tap"

local PATH = 'export TOISE_PLUGIN_PATH="$PWD/first:$PWD/second"; '

local function write(path, code)
  command.succeeds("mkdir -p " .. path:match("^.*/"))
  tap.file(path, code)
end

local function run(code)
  tap.file("script.lua", 'local toise = require "toise"\n' .. code)
  return command.succeeds(PATH .. "toise run script.lua")
end

local function loss(name, factor)
  return ([[return toise.define.loss{ name = "%s", help = "%s times t",
    value = function(t) return %s * t end }]]):format(name, factor, factor)
end

write("second/kernel/bell.lua", [[
  runs = 1
  return toise.define.kernel{ name = "bell", help = "A bell", options = { sigma = 2 },
    tile = function(a, b, options) return (a:distance2(b) / (-2 * options.sigma ^ 2)):exp() end }]])

tap.test("a script finds it by toise.KIND.NAME, in an option and in what C parses", function()
  run [[
    local iris, parse = toise.dataset("iris"), require("toise.core").parse_learner
    local function distances(learner) return learner:fit(iris):transform(iris.x):distance2() end
    local parsed = distances(parse "kpca{ kernel = kernel.bell{ sigma = 2 } }")
    local expected = distances(toise.learner.kpca{ kernel = toise.kernel.rbf{ sigma = 2 } })
    assert((parsed - expected):norm() < 1e-8)
    assert(distances(toise.learner.kpca{ kernel = "bell" }) == parsed)
    local tile = toise.kernel.bell{ sigma = 1 }:tile({ 0, 0 }, { 1, 1 })
    assert(math.abs(tile:get(1, 1) - math.exp(-1)) < 1e-15)
    assert(runs == nil, "the file's globals are its own")]]
end)

tap.test("list, help and check know it, and check gives no warning", function()
  tap.ok(command.succeeds(PATH .. "toise list kernel"):find("kernel +bell +A bell\n"))
  tap.contains(command.succeeds(PATH .. "toise help bell"), "kernel.bell: A bell", "sigma")
  for _, subject in ipairs{ "second/kernel/bell.lua", "kernel.bell", "bell" } do
    local output, errors = command.succeeds(PATH .. "toise check " .. subject)
    tap.contains(output, "# kernel.bell{ sigma = 2 }", "ok 2")
    tap.equal(errors, "")
  end
end)

tap.test("a name that is not found tells which files were sought, and where", function()
  for _, name in ipairs{ "nowhere", "belll" } do
    command.fails(PATH .. ("toise fit iris -o x.npz --learner 'rml{ kernel = %q }'"):format(name),
      1, ("kernel/%s.so or kernel/%s.lua in "):format(name, name), "/first, ", "/second, ",
      "/lib/toise")
  end
end)

tap.test("a saved model finds it in another process, and says what it lacks without it", function()
  for name, kernel in pairs{ lua = '"bell"', c = "kernel.rbf{ sigma = 2 }" } do
    command.succeeds(PATH .. ("toise fit iris --learner 'rml{ kernel = %s }' -o %s.npz")
      :format(kernel, name))
  end
  tap.equal(command.succeeds(PATH .. "toise predict lua.npz iris --threads 2"),
    (command.succeeds("toise predict c.npz iris")))
  command.fails("toise predict lua.npz iris", 1, '"bell"', "TOISE_PLUGIN_PATH")
end)

tap.test("the first folder wins, also over a bundled part, and a file runs once", function()
  write("first/loss/twice.lua", 'io.write("run ") ' .. loss("twice", 2))
  write("second/loss/twice.lua", loss("twice", 3))
  write("second/loss/tyler.lua", loss("tyler", 5) .. "()")
  tap.equal({ run [[
    for _, name in ipairs{ "twice", "twice", "tyler" } do
      io.write(toise.loss[name]():evaluate({ 1 }, 1):get(1, 1), " ")
    end]] }, { "run 2 2 5 ", "" })
  command.succeeds("rm first/loss/* second/loss/*")
end)

tap.test("a file may use the part of another, and a script cannot take a file's name", function()
  write("first/learner/ringing.lua", [[return toise.define.learner{ name = "ringing",
    fit = function(data) return learner.kpca{ kernel = "bell", dims = 3 }:fit(data) end }]])
  tap.contains(command.succeeds(PATH .. "toise fit iris --learner ringing -o m.npz"), "kpca")
  local output, errors = run 'print(toise.define.kernel{ name = "bell", tile = print }().name)'
  tap.equal(output, "bell_lua\n")
  tap.contains(errors, "kernel.bell exists already")
end)

tap.test("a journal is resumed with the same file, and refused once that is edited", function()
  local script = [[print(toise.experiment{ datasets = { "iris" }, repeats = 1, journal = "journal",
    learners = { toise.learner.rgml{ loss = "edited" } } })]]
  write("first/loss/edited.lua", loss("edited", 2))
  tap.equal((run(script)), (run(script)))
  write("first/loss/edited.lua", loss("edited", 3))
  local _, errors, status = command.run(PATH .. "toise run script.lua")
  tap.equal(status, 1)
  tap.contains(errors, "code")
end)

tap.test("a bad file is refused with its path and the cause, each time, and is listed", function()
  local cases = {
    { "return 1 +", "unexpected symbol" },
    { 'error("out of cheese")', "out of cheese" },
    { "error({})", "table" },
    { "coroutine.yield()", "yield" },
    { "", "returns nil" },
    { "return { name = 'bad' }", "returns a table" },
    { "return function() end", "returns a function" },
    { "return toise.loss.student()", "toise.define did not make" },
    { "return toise.loss.bad", "needed to define itself" },
    { "local made = " .. loss("bad", 1):sub(8) .. " error('late') return made", "late" },
    { loss("other", 1), "/loss/other.lua" },
    { "return toise.define.kernel{ name = 'bad', tile = print }",
      "holds the kernel bad: move it to " },
    { "return toise.define.loss{ name = 'bad' }", "evaluate" },
    { "return toise.define.loss{ name = 'bad', options = { a = 1 }, value = print }{ a = 2 }",
      "return the constructor" },
    { string.dump(function() end), "binary chunk" },
  }
  for _, case in ipairs(cases) do
    write("first/loss/bad.lua", case[1])
    local output = run [[for _ = 1, 2 do print(pcall(toise.learner.rgml, { loss = "bad" })) end]]
    local lines = command.lines(output)
    tap.equal(#lines, 2)
    for _, line in ipairs(lines) do
      tap.contains(line, "false", tap.file("first/loss/bad.lua"), case[2])
    end
  end
  tap.contains(command.succeeds(PATH .. "toise list loss"), "BROKEN", "student")
  command.succeeds("rm first/loss/bad.lua")
end)

tap.test("neither a listing nor a model file runs a script outside the kinds' folders", function()
  local trap = 'io.open("ran", "w"):close()'
  for _, path in ipairs{ "first/scripts/bell.lua", "first/bell.lua", "./kernel/bell.lua",
    "first/format/bell.lua" } do
    write(path, trap)
  end
  command.succeeds(PATH .. "toise list && toise info iris")
  command.fails("toise predict lua.npz iris", 1, '"bell"')
  local members = files.unzip(tap.read(tap.file("lua.npz")))
  local json = members["model.json"][2]
  for _, wanted in ipairs{ { "scripts", "bell" }, { ".", "bell" }, { "kernel", "../bell" },
    { "format", "bell" }, { "kernel", tap.file("kernel/bell") } } do
    local changed, count = json:gsub('"kind": "kernel",%s*"name": "bell"',
      ('"kind": "%s", "name": "%s"'):format(table.unpack(wanted)))
    tap.ok(count > 0)
    members["model.json"][2] = changed
    tap.file("changed.npz", files.zip(members))
    command.fails(PATH .. "toise predict changed.npz iris", 1, "bell")
  end
  tap.equal(io.open(tap.file("ran")), nil)
end)

tap.test("for each template, what `toise new --lua` writes and suggests works", function()
  for _, kind in ipairs(build.template_kinds) do
    local output, errors = command.succeeds(("toise new %s my_%s --lua"):format(kind, kind))
    tap.equal({ kind, errors }, { kind, "" })
    tap.contains(command.succeeds(command.suggested(output)), "ok 2", "my_" .. kind)
  end
end)

tap.test("a map and a kernel from files enter auto, and the model is Lua's own", function()
  write("first/map/bent.lua", [[return toise.define.map{ name = "bent",
    start = function(inputs, dims) return { w = toise.randn(inputs, dims, 1) } end,
    value = function(parameters, x) return (x * parameters.w):tanh() end }]])
  command.succeeds(PATH .. [[toise fit iris -o auto.npz \
    --learner 'auto{ also = { kernel_ridge{ kernel = "bell", map = "bent" } } }']])
  tap.contains(command.succeeds(PATH .. "toise info auto.npz"), "bell", "bent")
  run [[
    local iris = toise.dataset("iris")
    local member = toise.learner.kernel_ridge{ kernel = "bell", map = "bent" }
    local fitted = toise.learner.auto{ also = { member } }:fit(iris):probabilities(iris)
    assert((toise.load_model("auto.npz"):probabilities(iris) - fitted):abs():max() < 1e-6)]]
end)

tap.done()
