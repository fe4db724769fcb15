local experiments = require "support.experiments"
local tap = require "support.tap"
local toise = require "toise"

local function launch(ranks, source)
  local script = tap.file("script.lua", 'local toise = require "toise"; local mpi = toise.mpi\n'
    .. source)
  return tap.shell(("cd %s && %s run %s"):format(tap.file(""), experiments.mpirun(ranks), script))
end

local function ends_with(message, source)
  local _, errors, status = launch(2, source)
  tap.ok(status ~= 0 and status ~= 124, "the job must fail, and not hang")
  tap.contains(errors, message)
  return errors
end

local EXPERIMENT = 'toise.experiment{ datasets = { "iris" }, learners = { "scale" }, %s }'

tap.test("only rank 0 prints and writes, but every rank can read what it wrote", function()
  local output, errors, status = launch(3, ([[
    local results = %s
    print("out", #results:trials())
    io.stderr:write("err\n")
    assert(#results:trials() == 10)
    io.open("log", "a"):write("rank ", mpi.rank, "\n"):close()
    assert(io.open("log"):read("n", "a") == nil and io.lines("log")() == "rank " .. mpi.rank)
    toise.matrix{ { mpi.rank } }:save("rank.npy")
    assert(toise.load("rank.npy").x:get(1, 1) == mpi.rank)
    toise.learner.scale():fit(toise.dataset("iris")):save("draft.npz")
    assert(os.rename("draft.npz", "model.npz"))
    assert(toise.load_model("model.npz") and os.remove("model.npz"))
    toise.learner.scale():fit(toise.dataset("iris")):export("export" .. mpi.rank)
    results:save("rank" .. mpi.rank .. ".csv")
    mpi.own_files(function()
      io.open("own" .. mpi.rank, "w"):close()
    end)
    os.exit(0)
  ]]):format(EXPERIMENT:format("")))
  tap.equal({ output, errors, status }, { "out\t10\n", "err\n", 0 })
  tap.equal(tap.read(tap.file("log")), "rank 0\n")
  tap.equal(toise.load(tap.file("rank.npy")).x:get(1, 1), 0)
  tap.equal(experiments.output(("cd %s && echo own* *.csv export*"):format(tap.file(""))),
    "own0 own1 own2 rank0.csv export0\n")
end)

tap.test("the ranks share the trials of a part written in Lua", function()
  local output = launch(2, [[
    local fits = 0
    local counted = toise.define.generator{ name = "counted", points = function(data)
      fits = fits + 1
      return data:indicators()
    end }
    local rml = toise.learner.rml{ generator = counted() }
    toise.experiment{ datasets = { "iris" }, learners = { rml } }
    mpi.gather(tostring(fits), function(theirs, rank)
      print(fits, theirs, rank)
    end)
  ]])
  tap.equal(output, "5\t5\t1\n")
end)

tap.test("a rank that fails ends the job with its message", function()
  local errors = ends_with("disk on fire",
    'assert(mpi.rank == 0, "disk on fire")\n' .. EXPERIMENT:format(""))
  tap.contains(errors, "toise: rank 1: ")
  ends_with("rank 1", 'if mpi.rank == 1 then os.execute("kill -9 $PPID") end\n'
    .. EXPERIMENT:format(""))
end)

tap.test("an error on every rank is told by rank 0, and leaves no temporary file", function()
  local errors = ends_with("a typo", 'io.open("litter", "w"):close(); mpi.gather("", type)\n'
    .. 'error("a typo")')
  tap.ok(not errors:find("toise: rank"), errors)
  tap.equal(experiments.output(("cd %s && find . -name '*litter'"):format(tap.file(""))),
    "./litter\n")
end)

tap.test("a rank that leaves early, or runs another experiment, ends the job", function()
  ends_with("every rank must make the same calls",
    "if mpi.rank == 1 then os.exit(0) end\n" .. EXPERIMENT:format(""))
  ends_with("seed: 0 on rank 0, 1 here", EXPERIMENT:format("seed = mpi.rank"))
end)

tap.test("an error inside an experiment ends the job, even if the script would catch it", function()
  ends_with("no/folder",
    ("pcall(function() %s end)"):format(EXPERIMENT:format('journal = "no/folder"')))
end)

tap.test("without mpirun there is one rank, and MPI is not loaded", function()
  local mpi = toise.mpi
  tap.equal({ mpi.rank, mpi.size, mpi.share{ 7, 8 }, mpi.broadcast("x") }, { 0, 1, { 7, 8 }, "x" })
  mpi.gather(nil, error)
  tap.ok(not tap.read("/proc/self/maps"):find("libmpi"))
end)

-- Three files, of which only the first has every class.
local wine = toise.dataset("wine")
local first, rest = wine:split{ train = 0.4 }
local early, late = {}, {}
for i = 1, #rest do
  table.insert(i <= 50 and early or late, i)
end
local files = { tap.file("1.csv"), tap.file("2.csv"), tap.file("3.csv") }
for i, part in ipairs{ first, rest:rows(early), rest:rows(late) } do
  part:save(files[i])
end

local function streamed(program, flags)
  experiments.output(("%s run scripts/examples/streamed.lua -o %s %s %s"):format(program,
    tap.file("model.npz"), flags, table.concat(files, " ")))
  return toise.load_model(tap.file("model.npz"))
end

local function distances(model)
  local rows, list = wine.x:totable(), {}
  for i = 1, 20 do
    list[i] = model:distance(rows[i], rows[179 - 4 * i])
  end
  return list
end

tap.test("the streamed linear fit is the fit of all rows, on one rank or on four", function()
  local expected = distances(toise.learner.rml():fit(wine))
  tap.near(distances(streamed("toise", "--rows 20")), expected, 1e-8)
  tap.near(distances(streamed(experiments.mpirun(4), "--rows 20")), expected, 1e-8)
end)

tap.test("the streamed Nystroem fit is the same on one rank and on two", function()
  local expected = distances(streamed("toise", "--landmarks 12"))
  tap.ok(expected[1] > 0.01)
  tap.near(distances(streamed(experiments.mpirun(2), "--landmarks 12")), expected, 1e-8)
end)

tap.done()
