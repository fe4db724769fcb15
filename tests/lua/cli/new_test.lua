-- `toise new`. What it writes is built and used in tests/cmake/install_test.lua.
local tap = require "support.tap"

local function run(command)
  return tap.shell('cd "$TMPDIR" && ' .. command)
end

tap.test("the commands that it suggests work against the build folder", function()
  local output, errors, status = run("toise new loss mine")
  tap.equal({ status, errors }, { 0, "" })
  local commands = {}
  for command in output:gmatch("\n  ([^\n]+)") do
    commands[#commands + 1] = command
  end
  output, errors, status = run(table.concat(commands, " && "))
  tap.ok(status == 0, output .. errors)
  tap.contains(output, "ok 1 - it loads", "loss.mine()")
end)

tap.test("the objective that it writes learns on many rows", function()
  local commands = {}
  for command in run("toise new objective mine_too"):gmatch("\n  ([^\n]+)") do
    commands[#commands + 1] = command
  end
  tap.file("letter.lua", [[
    local toise = require "toise"
    local letter = toise.dataset("letter")
    local report = toise.learner.minimize{
      objective = "mine_too", optimizer = toise.optimizer.lbfgs{ max_iterations = 5 },
    }:fit(letter).report
    assert(report.iterations == 5 and report.history[6].cost < 0.9 * report.history[1].cost)
  ]])
  local output, errors, status =
    run(table.concat(commands, " && ") .. ' && toise run "$TMPDIR/letter.lua"')
  tap.ok(status == 0, output .. errors)
end)

tap.test("it overwrites neither a folder nor a file", function()
  run("mkdir taken && echo mine > taken/taken.c && echo mine > file")
  for _, name in ipairs{ "taken", "file" } do
    local _, errors, status = run("toise new loss " .. name)
    tap.equal(status, 1)
    tap.contains(errors, name, "another name")
  end
  tap.equal(run("cat taken/* file"), "mine\nmine\n")
end)

tap.test("a name that Lua could not use is refused, and nothing is written", function()
  for _, name in ipairs{ "my-loss", "../up", "a b", "1st", "end", "", "é", ("x"):rep(65) } do
    local _, errors, status =
      run(("mkdir -p empty && cd empty && toise new loss '%s'"):format(name))
    tap.equal(status, 1)
    tap.contains(errors, "cannot name a plugin")
  end
  tap.equal(run("ls -A empty"), "")
end)

tap.test("an unknown kind is a wrong call, which lists the kinds", function()
  local _, errors, status = run("toise new los mine")
  tap.equal(status, 2)
  tap.contains(errors, "manifold")
end)

tap.test("the name of a plugin that exists brings a warning", function()
  local _, errors, status = run("toise new loss tyler")
  tap.equal(status, 0)
  tap.contains(errors, "loss.tyler already")
end)

tap.done()
