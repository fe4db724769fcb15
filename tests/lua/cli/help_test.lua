-- toise list and toise help.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

tap.test("list has a line for each plugin, or for those of one kind", function()
  local plugins, lines = toise.plugins(), command.lines(command.succeeds("toise list"))
  tap.equal(#lines, #plugins)
  for index, plugin in ipairs(plugins) do
    tap.equal({ lines[index]:match("^(%S+) +(%S+) +(.*)") },
      { plugin.kind, plugin.name, plugin.help })
  end
  tap.equal(#command.lines(command.succeeds("toise list loss")), #toise.plugins("loss"))
  command.fails("toise list losses", 1, "losses", "manifold")
end)

tap.test("a broken plugin is listed as such, and hides no other", function()
  command.succeeds("mkdir -p plugins/loss && echo junk > plugins/loss/junk.so")
  local output = command.succeeds("TOISE_PLUGIN_PATH=$PWD/plugins toise list loss")
  tap.contains(output, "BROKEN", "junk.so", "tyler")
end)

tap.test("help shows a plugin's options with their defaults, and its flags", function()
  for _, name in ipairs{ "student", "loss.student", "toise.loss.student" } do
    tap.contains(command.succeeds("toise help " .. name):gsub("%s+", " "), "dof", "Default: 3.")
  end
  tap.contains(command.succeeds("toise help tyler"), "scale_invariant", "no options")
end)

tap.test("help shows every plugin of a name, or a command", function()
  tap.contains(command.succeeds("toise help lmnn"), "learner.lmnn", "objective.lmnn")
  tap.equal(command.succeeds("toise help fit"), command.succeeds("toise fit --help"))
  tap.equal(command.succeeds("toise help"), command.succeeds("toise --help"))
end)

tap.test("help suggests the nearest name", function()
  command.fails("toise help studnet", 1, "did you mean 'student'")
  command.fails("toise help loss.tylor", 1, "tyler")
  command.fails("toise help nothing_like_it", 1, "toise list")
end)

tap.done()
