-- `toise new`. What it writes is built and used in tests/cmake/install_test.lua.
local command = require "support.command"
local tap = require "support.tap"

tap.test("the commands that it suggests work against the build folder", function()
  local output, errors = command.succeeds("toise new loss mine")
  tap.equal(errors, "")
  tap.contains(command.succeeds(command.suggested(output)), "ok 1 - it loads", "loss.mine()")
end)

tap.test("the objective that it writes learns on many rows", function()
  local steps = command.suggested(command.succeeds("toise new objective mine_too"))
  tap.file("letter.lua", [[
    local toise = require "toise"
    local letter = toise.dataset("letter")
    local report = toise.learner.minimize{
      objective = "mine_too", optimizer = toise.optimizer.lbfgs{ max_iterations = 5 },
    }:fit(letter).report
    assert(report.iterations == 5 and report.history[6].cost < 0.9 * report.history[1].cost)
  ]])
  command.succeeds(steps .. ' && toise run "$TMPDIR/letter.lua"')
end)

tap.test("it overwrites neither a folder nor a file", function()
  command.run("mkdir taken && echo mine > taken/taken.c && echo mine > file")
  for _, name in ipairs{ "taken", "file" } do
    local _, errors, status = command.run("toise new loss " .. name)
    tap.equal(status, 1)
    tap.contains(errors, name, "another name")
  end
  tap.equal(command.run("cat taken/* file"), "mine\nmine\n")
end)

tap.test("a name that Lua could not use is refused, and nothing is written", function()
  for _, name in ipairs{ "my-loss", "../up", "a b", "1st", "end", "", "é", ("x"):rep(65) } do
    local _, errors, status =
      command.run(("mkdir -p empty && cd empty && toise new loss '%s'"):format(name))
    tap.equal(status, 1)
    tap.contains(errors, "cannot name a plugin")
  end
  tap.equal(command.run("ls -A empty"), "")
end)

tap.test("an unknown kind is a wrong call, which lists the kinds", function()
  local _, errors, status = command.run("toise new los mine")
  tap.equal(status, 2)
  tap.contains(errors, "manifold")
end)

tap.test("the name of a plugin that exists brings a warning", function()
  local _, errors, status = command.run("toise new loss tyler")
  tap.equal(status, 0)
  tap.contains(errors, "loss.tyler already")
end)

tap.done()
