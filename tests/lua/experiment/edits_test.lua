-- A journal notices an edit to the code that gave its scores. Each run is a process of its own.
local command = require "support.command"
local tap = require "support.tap"

local STUDY = [[
local toise = require "toise"
local learner = toise.learner
%s
local results = toise.experiment{
  datasets = { "iris" }, learners = { "scale", { "mine", mine } }, repeats = 2,
  measure = measure, journal = arg[1], retry = arg[2] == "retry",
  shard = tonumber(arg[2]) and { tonumber(arg[2]), 2 },
}
print(results:summary()[2].error)
]]

local function study(definitions, arguments)
  tap.file("study.lua", STUDY:format(definitions))
  return command.run("TOISE_PLUGIN_PATH=plugins toise run study.lua " .. arguments)
end

local function with_loss(before, formula)
  return ("%s\nlocal loss = toise.define.loss{ name = 'mine', value = function(t) return %s end }\n"
    .. "local mine = learner.rgml{ loss = loss() }"):format(before, formula)
end

local function with_learner(part)
  return with_loss("", "(1 + t) ^ POWER") .. ("\nmine = toise.define.learner{ name = 'outer', "
    .. "fit = function(data) return learner.rgml{ loss = %s }:fit(data) end }()"):format(part)
end

-- POWER stands for the number that is edited.
local PLACES = {
  ["its own code"] = with_loss("", "(1 + t) ^ POWER"),
  ["an upvalue"] = with_loss("local power = POWER", "(1 + t) ^ power"),
  ["a global"] = with_loss("power = POWER", "(1 + t) ^ power"),
  ["a field"] = with_loss("local set = { of = { power = POWER } }", "(1 + t) ^ set.of.power"),
  ["a matrix"] = with_loss("local power = toise.matrix{ POWER }", "(1 + t) ^ power"),
  ["a helper"] = with_loss("local function bend(t) return t ^ POWER end", "bend(1 + t)"),
  ["an inner function"] = with_loss("local p = POWER", "(function() return (1 + t) ^ p end)()"),
  ["a function of Lua's"] = with_loss("local f = POWER == 0.5 and math.sin or math.cos",
    "(1 + t) ^ f(1)"),
  ["a method in a cycle"] = with_loss("local Class = {}; Class.__index = Class\n"
    .. "function Class:bend(t) return t ^ POWER end\nlocal it = setmetatable({}, Class)",
    "it:bend(1 + t)"),
  ["a module"] = with_loss("io.open('helper.lua', 'w'):write('return POWER'):close()",
    "(1 + t) ^ require 'helper'"),
  ["a part that a learner makes"] = with_learner("loss()"),
  ["a part that a learner names"] = with_learner("'mine'"),
  ["a default of a part that a learner makes"] = with_learner("loss()"):gsub("value = .- end",
    "options = { p = POWER }, value = function(t, _, o) return (1 + t) ^ o.p end"),
  ["a part that a learner's option names"] = with_loss("", "(1 + t) ^ POWER")
    .. "\nmine = toise.define.learner{ name = 'outer', options = { loss = 'tyler' }, "
    .. "fit = function(data, o) return learner.rgml(o):fit(data) end }{ loss = 'mine' }",
  ["a part deep in options"] = with_loss("", "(1 + t) ^ POWER")
    .. "\nmine = learner.pipeline{ mine }",
  ["the measure"] = "local mine = 'rgml'\nlocal measure = toise.define.measure{ name = 'm', "
    .. "score = function() return POWER end }()",
  ["a measure that tune names"] = "toise.define.measure{ name = 'm', score = function() "
    .. "return POWER end }\nlocal mine = learner.tune{ 'knn', measure = 'm' }",
}

tap.test("an edit is refused wherever it is, and the same code resumes", function()
  for place, text in pairs(PLACES) do
    os.remove(tap.file("j"))
    local first = study(text:gsub("POWER", "0.5"), "j")
    local journal = tap.read(tap.file("j"))
    tap.ok(tonumber(first), place)
    tap.equal({ place, study(text:gsub("POWER", "0.5"), "j") }, { place, first, "", 0 })
    local output, errors, status = study(text:gsub("POWER", "0.25"), "j")
    tap.equal({ place, output, status, tap.read(tap.file("j")) }, { place, "", 1, journal })
    tap.contains(errors, "another experiment", "has changed")
  end
end)

-- Each process has its own order of `pairs`, and its own addresses.
tap.test("the same code has one fingerprint in every process", function()
  tap.file("print.lua", [[
    local toise = require "toise"
    local define, a, b = toise.define, { 1 }, { 2 }
    a.other, b.other = b, a
    local function reading(value)
      return define.learner{ name = "reads", fit = function() return value end }()
    end
    define.learner{ name = "one", fit = function() return a end }
    define.learner{ name = "two", fit = function() return b end }
    local holder = define.learner{ name = "held", options = { x = "", y = "" }, fit = print }
    for _, part in ipairs{
      reading(toise), reading{ [a] = 1, [b] = 2 }, reading{ [{}] = a, [{}] = b },
      reading{ one = 1, two = 2 }, holder{ x = reading(a), y = reading(b) },
    } do
      print(require "toise.journal.fingerprint"{ part })
    end]])
  local first = command.succeeds("toise run print.lua")
  for _ = 1, 15 do
    tap.equal(command.succeeds("toise run print.lua"), first)
  end
end)

tap.test("comments, names, layout and values that the part does not read are no edit", function()
  local first = study(with_loss("local set = { power = 0.5, title = 'a' }",
    "(1 + t) ^ set.power"), "same")
  local moved = with_loss("-- A remark.\nlocal unused = 1\nlocal s = { title = 'b', power = 0.5 }",
    "(1 + t)\n  ^ s.power -- Another.\n")
  tap.equal({ study(moved, "same") }, { first, "", 0 })
end)

tap.test("a part's own count and cache are no edit, in the same process or the next", function()
  local text = with_loss("local calls, cache = 0, {}\n"
    .. "local function note(t) calls = calls + 1; cache[calls] = #t; return t end",
    "note(t):log1p()")
    .. "\nfor _ = 1, 2 do toise.experiment{ datasets = { 'wine' }, learners = { mine }, "
    .. "repeats = 1, journal = 'earlier' } end"
  local first = study(text, "later")
  tap.ok(tonumber(first))
  tap.equal({ study(text, "later") }, { first, "", 0 })
end)

tap.test("trials that failed run again once the code is mended", function()
  study(with_loss("", "t:lgo1p()"), "mended")
  local mended = with_loss("", "t:log1p()")
  tap.contains(select(2, study(mended, "mended")), "2 trials", "retry = true")
  local fresh = study(mended, "fresh")
  tap.ok(tonumber(fresh))
  tap.equal({ study(mended, "mended retry") }, { fresh, "", 0 })
  tap.contains(select(2, study(with_loss("", "t"), "mended")), "has changed")
end)

tap.test("shards of different code are not merged", function()
  study(with_loss("", "t:log1p()"), "one 1")
  study(with_loss("", "t:log1p()"), "two 2")
  study(with_loss("", "t"), "edited 2")
  command.succeeds("toise merge one two --journal both")
  command.fails("toise merge one edited", 1, '"edited"', '"mine"', "has changed")
  command.fails("toise merge edited --journal one", 1, "has changed")
  tap.contains(select(2, study(with_loss("", "t"), "both")), "has changed")
end)

tap.test("another build of an outside plugin is noticed", function()
  for _, case in ipairs{ { "loss", "huber", "rgml{ loss = 'huber' }" },
    { "measure", "balanced", "tune{ 'knn', measure = 'balanced' }" } } do
    local kind, text = case[1], "local mine = learner." .. case[3]
    local file = ("%s/%s.so"):format(kind, case[2])
    command.succeeds("mkdir -p plugins/" .. kind)
    command.succeeds(('cp "$TOISE_BUILD/lib/toise/%s" plugins/%s'):format(file, file))
    local first = study(text, kind)
    tap.equal({ study(text, kind) }, { first, "", 0 })
    command.succeeds("echo >> plugins/" .. file)
    tap.contains(select(2, study(text, kind)), "has changed")
  end
end)

tap.test("Ctrl-C says what the journal holds", function()
  local output, errors, status = study(with_loss("", "t") .. [[

    local fits = 0
    mine = toise.define.learner{ name = "stopped", fit = function()
      fits = fits + 1
      if fits == 2 then
        os.execute("(sleep 0.1; kill -INT $PPID) &")
        while true do end
      end
      return toise.eye(4)
    end }()]], "stopped")
  tap.equal({ output, status }, { "", 130 })
  tap.contains(errors, 'the journal "stopped" has 3 of the 4 trials', "Run again")
end)

tap.done()
