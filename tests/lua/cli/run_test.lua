local command = require "support.command"
local tap = require "support.tap"

tap.test("a script gets every word after its name, in arg and in ...", function()
  tap.file("echo.lua", "print(arg[0], #arg, ...)")
  tap.equal(command.succeeds("toise run echo.lua --help -o '' -- --threads 'a b'"),
    "echo.lua\t6\t--help\t-o\t\t--\t--threads\ta b\n")
end)

tap.test("a script's own argparse sees its arguments", function()
  tap.file("parse.lua", 'local p = require("argparse")() p:option("--size") print(p:parse().size)')
  tap.equal(command.succeeds("toise run parse.lua --size 3"), "3\n")
end)

tap.test("--threads before the script sets the limit, and - is standard input", function()
  local script = [[echo 'print(require("toise").configure().threads)' | ]]
  tap.equal(command.succeeds(script .. "toise run --threads 3 -"), "3\n")
  tap.equal(command.succeeds(script .. "toise run --threads=1 -"), "1\n")
end)

tap.test("a script's error has a traceback, without the command line's own frames", function()
  tap.file("bad.lua", 'print("first")\nlocal function inner()\nerror("boom")\nend\ninner()')
  local output, errors, status = command.run("toise run bad.lua")
  tap.equal({ output, status, errors:match("toise/cli") }, { "first\n", 1, nil })
  tap.contains(errors, "toise: bad.lua:3: boom", "traceback", "bad.lua:5")
end)

tap.test("a script that is missing or does not parse gets one line", function()
  command.fails("toise run nowhere.lua", 1, "nowhere.lua", "No such file")
  tap.file("broken.lua", "\nlocal = 1")
  command.fails("toise run broken.lua", 1, "broken.lua:2")
end)

tap.test("a script chooses its status with os.exit", function()
  tap.equal({ command.run("echo 'os.exit(7)' | toise run -") }, { "", "", 7 })
end)

tap.test("warnings go to standard error, with the options' names in Lua", function()
  tap.file("warn.lua", 'require("toise").warn("see `missing`")')
  tap.equal({ command.run("toise run warn.lua") }, { "", "toise: warning: see `missing`\n", 0 })
end)

tap.test("-e runs a line with toise loaded, and prints what it returns", function()
  tap.equal(command.succeeds([[toise run -e 'print(#toise.dataset("iris"), ...)' a --b]]),
    "150\ta\t--b\n")
  tap.equal(command.succeeds("toise run --threads 1 -e '-1 + toise.configure().threads'"), "0\n")
  tap.equal(command.succeeds("toise run -e 'return learner.knn().name, { 1, 2 }'"),
    "knn\n{ 1, 2 }\n")
  local _, errors, status = command.run([[toise run -e 'error("boom")']])
  tap.equal({ errors:match("^[^\n]*"), errors:match("cli/"), status },
    { "toise: -e:1: boom", nil, 1 })
  command.fails("toise run -e 'x ='", 1, "-e:1:")
end)

tap.done()
