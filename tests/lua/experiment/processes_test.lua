-- One table, however the trials are run, stopped and resumed.
local experiments = require "support.experiments"
local tap = require "support.tap"
local toise = require "toise"

local output = experiments.output
local script = tap.file("experiment.lua", experiments.SCRIPT)
local expected = output("toise run --threads 1 " .. script)

local function count_records(path)
  local file <close> = io.open(path)
  return select(2, (file and file:read("a") or ""):gsub("%f[^\n]trial\t[^\n]*\n", ""))
end

tap.test("two and five threads give the table of one", function()
  tap.contains(expected, "wine lua 0.15 0.", "k is 1000")
  tap.equal(output("toise run --threads 2 " .. script), expected)
  tap.equal(output("toise run --threads 5 " .. script), expected)
end)

tap.test("two and four ranks give the table of one thread, and rank 0 keeps the journal", function()
  tap.equal(output(("%s run %s"):format(experiments.mpirun(2), script)), expected)
  local journal = tap.file("ranks.journal")
  output(("toise run %s %s 2"):format(script, journal))
  tap.equal(output(("%s run %s %s"):format(experiments.mpirun(4), script, journal)), expected)
  tap.equal(count_records(journal), 80)
end)

tap.test("every part gives the same table on one thread, two threads and two ranks", function()
  local every = "tests/support/every_table.lua"
  local alone = output("toise run --threads 1 " .. every)
  tap.contains(alone, "labels auto", "targets kernel_ridge", "labels map.network",
    "labels kernel.in_lua", "weights boost", "times auto", "typed forest", "matrices shrink",
    "queries adapter", "mrr knn", "answers")
  tap.equal({ alone:match("[^\n]* true [^\n]*") }, {}) -- No trial failed.
  tap.equal(output("toise run --threads 2 " .. every), alone)
  tap.equal(output(("%s run %s"):format(experiments.mpirun(2), every)), alone)
end)

tap.test("three merged shards give the table of one run", function()
  local journals = {}
  for i, count in ipairs{ 27, 27, 26 } do
    journals[i] = tap.file("shard" .. i)
    output(("toise run %s %s %d"):format(script, journals[i], i))
    tap.equal(count_records(journals[i]), count)
  end
  local merged = toise.merge(journals)
  tap.equal(experiments.digits(merged) .. "\n", expected)
  tap.equal(output(("toise merge %s -o %s"):format(table.concat(journals, " "), tap.file("m.csv"))),
    tostring(merged) .. "\n")
  tap.contains(tap.read(tap.file("m.csv")), "iris,failing,0.15,,,5,5,")
end)

-- Runs a command, and signals it once a file has grown by some bytes. Prints its status.
local SIGNAL = tap.file("signal.pl", [[
  my ($signal, $file, $bytes, @command) = @ARGV;
  my $size = (-s $file || 0) + $bytes;
  my $child = fork || do { open STDOUT, ">/dev/null"; $SIG{INT} = "DEFAULT"; exec @command };
  until ((-s $file || 0) >= $size) { print("ended"), exit if waitpid $child, 1 }
  kill $signal, $child;
  waitpid $child, 0;
  print $? & 127 ? "killed" : $? >> 8;
]])

local function signalled(signal, file, bytes, command)
  return output(("timeout 100 perl %s %s %s %d %s"):format(SIGNAL, signal, file, bytes, command))
end

tap.test("a run that is killed at random moments, and resumed, gives the same table", function()
  local kills, trouble = 0, "the random seed was " .. table.concat({ math.randomseed() }, ", ")
  for round = 1, 20 do
    local journal = tap.file("killed" .. round)
    local command = ("toise run %s %s"):format(script, journal)
    repeat
      local killed = signalled("KILL", journal, math.random(1200), command) == "killed"
      kills = kills + (killed and count_records(journal) < 80 and 1 or 0)
    until count_records(journal) == 80
    tap.ok(output(command) == expected, trouble)
    if kills >= 5 then
      return
    end
  end
  error("every run ended before its kill; " .. trouble)
end)

tap.test("Ctrl-C stops a fit that would never end, and keeps the journal", function()
  local endless = tap.file("endless.lua", [[
    local toise = require "toise"
    local endless = toise.define.generator{ name = "endless", points = function()
      io.open(arg[2], "w"):write("started"):close()
      while true do end
    end }
    toise.experiment{
      datasets = { "iris" }, repeats = 4, journal = arg[1],
      learners = { "scale", toise.learner.rml{ generator = endless() } },
    }
  ]])
  local journal, started = tap.file("stopped"), tap.file("started")
  local command = ("toise run %s %s %s 2>%s"):format(endless, journal, started, tap.file("said"))
  tap.equal(signalled("INT", started, 1, command), "130")
  tap.contains(tap.read(tap.file("said")), journal, "4 of the 8 trials")
  local rows = toise.merge{ journal }:summary()
  tap.equal({ rows[1].trials, rows[2].trials }, { 4, 0 })
end)

tap.test("a full disk is an error, and the trials so far are kept", function()
  local journal = tap.file("full")
  local _, errors, status =
    tap.shell(("trap '' XFSZ; ulimit -f 4; toise run %s %s"):format(script, journal))
  tap.equal(status, 1)
  tap.contains(errors, "cannot write the journal", "File too large", "run again")
  tap.ok(count_records(journal) > 3 and tap.read(journal):sub(-1) == "\n")
  tap.equal(output(("toise run %s %s"):format(script, journal)), expected)
  tap.equal(count_records(journal), 80)
end)

tap.done()
