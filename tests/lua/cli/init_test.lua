-- What every command shares: help, wrong calls, and trouble with the output.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

local NAMES = {
  "compare", "audit", "fit", "predict", "explain", "neighbors", "transform", "report", "info",
  "distance", "same", "calibrate", "with_rows", "export",
  "run", "merge", "list", "help", "new", "check",
}

tap.test("--version gives the library's", function()
  tap.equal({ command.run("toise --version") }, { "toise " .. toise.version .. "\n", "", 0 })
end)

tap.test("--help lists every command, and each has help that fits a terminal", function()
  local overview = command.succeeds("toise --help")
  local listed = {}
  for name in overview:gmatch("\n  (%S+) ") do
    listed[#listed + 1] = name
  end
  tap.equal(listed, NAMES)
  for _, name in ipairs(NAMES) do
    local help, errors = command.succeeds("toise " .. name .. " --help")
    tap.equal({ help:match("^Usage: toise ([%a_]+)"), errors }, { name, "" })
    tap.equal((overview .. help):match(("[^\n]"):rep(81)), nil)
  end
end)

tap.test("without a command, the help goes to standard error", function()
  tap.equal({ command.run("toise") }, { "", command.succeeds("toise -h"), 2 })
end)

tap.test("a wrong call has status 2, and names the way out", function()
  command.fails("toise comprae wine", 2, "did you mean 'compare'")
  command.fails("toise frobnicate", 2, "frobnicate", "toise --help")
  command.fails("toise script.lua", 2, "toise run script.lua")
  command.fails("toise --threads 1 info wine", 2, "command comes first")
  command.fails("toise info", 2, "DATA", "toise info --help")
  command.fails("toise info wine iris", 2, "too many")
  command.fails("toise info wine --lable 1", 2, "did you mean '--label'")
  command.fails("toise info wine -x", 2, "'-x'; see 'toise info --help'")
  command.fails("toise audit wine --threads 0", 2, "--threads", "at least 1")
  command.fails("toise audit wine --seed 1.5", 2, "--seed", "whole number")
  command.fails("toise audit wine --seed", 2, "--seed")
end)

tap.test("a full disk is an error, however little is written", function()
  command.succeeds("toise fit iris --learner identity -o iris.npz")
  tap.file("print.lua", "print(1)")
  tap.file("exit.lua", "io.write(1) os.exit(0)")
  for _, call in ipairs{
    "--version", "fit --help", "list", "info iris", "predict iris.npz iris", "audit iris",
    "transform iris.npz iris", "compare iris --learner identity", "run print.lua", "run exit.lua",
  } do
    command.fails("toise " .. call .. " > /dev/full", 1, "standard output")
  end
end)

tap.test("a closed pipe ends a command in silence", function()
  tap.file("endless.lua", "while true do print(1) end")
  command.succeeds("toise fit letter --learner scale --classifier none -o letter.npz")
  for _, call in ipairs{ "run endless.lua", "transform letter.npz letter" } do
    local output, errors = command.succeeds("toise " .. call .. " | head -n 1")
    tap.equal({ #command.lines(output), errors }, { 1, "" })
  end
end)

tap.test("a bar is drawn on a terminal only, and erased before a warning", function()
  tap.file("slow.lua", [[
    local output, toise = require "toise.cli.output", require "toise"
    output.show_progress()
    toise.minimize{ start = { 1, 2 }, cost = function(x)
      os.execute("sleep 0.15")
      return (x ^ 4):sum(), 4 * x ^ 3
    end, optimizer = toise.optimizer.lbfgs{ max_iterations = 3 } }
    output.warn("done")]])
  tap.equal(select(2, command.succeeds("toise run slow.lua")), "toise: warning: done\n")
  local screen = command.succeeds("TERM=xterm script -qec 'toise run slow.lua' log < /dev/null")
  tap.contains(screen, "\rminimize [", "\r\27[Ktoise: warning: done")
end)

tap.test("Ctrl-C in a command gives status 130, no message and no model", function()
  tap.equal({ command.run([[
    mkfifo rows || exit
    toise fit rows -o stopped.npz --learner 'nca{ optimizer = optimizer.gradient_descent{
      tolerance = 0, max_iterations = 1e9 } }' &
    cat "$OLDPWD/scripts/data/letter.csv" > rows && kill -INT $! && wait $!
    echo $? stopped*]]) }, { "130 stopped*\n", "", 0 })
end)

tap.test("a newcomer's slips are answered with what to type", function()
  command.fails("toise with-rows", 2, "did you mean 'with_rows'?")
  command.fails("toise help kernel-ridge", 1, "did you mean 'kernel_ridge'?")
  command.fails("toise help loss", 1, "'toise list loss'")
  command.fails("toise fit iris model.npz", 2, "too many", "toise fit DATA -o MODEL")
  command.fails("toise fit iris -o model.npz --effort fast", 2, "--effort takes a number")
  command.fails("toise fit iris -o model.npz --measure f1", 2, "'f1': unknown measure")
  command.fails("toise check knn --options k=3", 1, "{ k = 3 }")
  command.succeeds("toise fit iris --learner centroid -o model.npz")
  tap.contains(select(2, command.succeeds("toise predict model.npz iris -o labels.npy")),
    "labels.npy will hold plain text")
end)

tap.done()
