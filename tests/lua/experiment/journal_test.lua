local experiments = require "support.experiments"
local format = require "toise.journal.format"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner, digits = toise.learner, experiments.digits
local FROZEN = "tests/data/version1.journal"

local fits, refusing = 0, false
local counted = toise.define.generator{
  name = "counted",
  points = function(data)
    fits = fits + 1
    return refusing and error("not\ttoday, 100%") or data:indicators()
  end,
}

-- The results, and how many of their six trials ran.
local function run(path, changes)
  fits = 0
  local results = toise.experiment(experiments.with({
    datasets = { "iris" }, learners = { { "a\t%41\n", learner.rml{ generator = counted() } } },
    repeats = 3, noise = { 0, 0.1 }, journal = path,
  }, changes or {}))
  return results, fits
end

local expected = digits(run(tap.file("whole")))
local whole = tap.read(tap.file("whole"))

tap.test("a rerun runs nothing, and gives the same table", function()
  local results, count = run(tap.file("whole"))
  tap.equal({ digits(results), count, tap.read(tap.file("whole")) }, { expected, 0, whole })
  tap.equal(digits(run()), expected)
end)

tap.test("a journal cut at any byte keeps its whole records, and goes on", function()
  for length = 0, #whole do
    local cut = whole:sub(1, length)
    local _, kept = cut:gsub("%f[^\n]trial\t[^\n]*\n", "")
    local content = assert(format.parse(cut))
    local read = 0
    for _ in pairs(content.outcomes) do
      read = read + 1
    end
    tap.equal({ read, #content.damaged }, { kept, 0 })
    if length % 23 == 0 then
      local results, count = run(tap.file("cut", cut))
      tap.equal({ digits(results), count }, { expected, 6 - kept })
      tap.equal(select(2, run(tap.file("cut"))), 0)
    end
  end
end)

tap.test("no changed byte is misread", function()
  local truth = format.parse(whole)
  for at = 1, #whole do
    local content, reason =
      format.parse(whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 1) .. whole:sub(at + 1))
    tap.ok(reason or #content.damaged > 0 or content.length < #whole)
    for number, outcome in pairs(content and content.outcomes or {}) do
      tap.equal(outcome, truth.outcomes[number])
    end
  end
end)

tap.test("a damaged record runs again, with a warning", function()
  local path = tap.file("damaged", (whole:gsub("\ntrial\t1\t", "\ntrial\t2\t")))
  local warnings = runtime.warnings_of(function()
    local results, count = run(path)
    tap.equal({ digits(results), count }, { expected, 1 })
  end)
  tap.contains(warnings[1], "damaged", "line 7")
end)

tap.test("other options or data are refused with what differs, and nothing is lost", function()
  local iris = toise.dataset("iris")
  local function as_iris(data)
    return { datasets = { { name = "iris", data = data } } }
  end
  local other = learner.rml{ generator = counted(), lambda = 2 }
  for message, changes in pairs{
    ["seed: 1 in it, 2 now"] = { seed = 2 },
    ["repeats: 3 in it, 4 now"] = { repeats = 4 },
    ["train: 0.7 in it, not given now; folds: not given in it, 5 now"] = { folds = 5 },
    ["noise: { 0, 0.1 } in it, { 0.1 } now"] = { noise = 0.1 },
    ["measure: accuracy in it, map now"] = { measure = "map" },
    ["k = 3"] = { classifier = learner.knn{ k = 3 } },
    ['{ "scale" } now'] = { learners = { "scale" } },
    ["in it, ... lambda = 2"] = { learners = { { "a\t%41\n", other } } },
    ['datasets: { "iris" } in it, { "wine" } now'] = { datasets = { "wine" } },
    ["150 rows of 4 columns in it, 105 rows"] = as_iris(iris:split()),
    ['the values or labels of "iris"'] = as_iris(iris:mislabel{ rate = 0.001 }),
    ["the values or labels"] = as_iris(toise.data(iris.x + 1e-9, iris:labels())),
  } do
    tap.fails(function()
      run(tap.file("whole"), changes)
    end, "another experiment", message)
  end
  tap.equal(tap.read(tap.file("whole")), whole)
end)

tap.test("another kind of file, a newer format or a damaged header is left alone", function()
  for message, content in pairs{
    ["not a toise journal"] = "os.exit(7)",
    ["version 2 of the format"] = whole:gsub("journal 1", "journal 2"),
    ["line 3, in its header"] = whole:gsub("\nnoise\t0", "\nnoise\t1"),
  } do
    tap.fails(function()
      run(tap.file("other", content))
    end, "other", message)
    tap.equal(tap.read(tap.file("other")), content)
  end
  tap.fails(function()
    run(tap.file("no/folder"))
  end, "no/folder", "No such file")
end)

tap.test("a header that claims too many trials is refused", function()
  local claim = whole:gsub("\t1\t3\t0.7", "\t1\t1000000\t0.7"):gsub("trials\t6", "trials\t2000000")
  tap.contains(select(2, format.parse(claim, true)), "line 6")
end)

tap.test("two runs cannot write one journal", function()
  local design = run().design
  local _ <close> = require("toise.journal").open(tap.file("busy"), design)
  tap.fails(function()
    run(tap.file("busy"))
  end, "another run is writing it")
end)

tap.test("failed trials are kept with their messages, until retry runs them again", function()
  refusing = true
  local failed = digits(run(tap.file("failed")))
  refusing = false
  tap.contains(failed, "today, 100%")
  tap.equal(digits(run(tap.file("failed"))), failed)
  tap.equal(digits(run(tap.file("failed"), { retry = true })), expected)
  tap.equal(digits(toise.merge{ tap.file("failed") }), expected)
end)

tap.test("merge tells what is missing, and its journal can be completed", function()
  local first, second, all = tap.file("first"), tap.file("second"), tap.file("all")
  tap.equal(select(2, run(first, { shard = { 1, 3 } })), 2)
  run(second, { shard = { 2, 3 } })
  local merged = toise.merge{ first, tap.file("empty", ""), second, first, journal = all }
  tap.contains(tostring(merged), "Incomplete: 4 of 6 trials")
  local results, count = run(all)
  tap.equal({ digits(results), count }, { expected, 2 })
end)

tap.test("merge refuses the journals of two experiments", function()
  run(tap.file("seeded"), { seed = 5 })
  tap.fails(function()
    toise.merge{ tap.file("whole"), tap.file("seeded") }
  end, "different experiments", "seed: 1 in the first, 5 in the second")
end)

tap.test("a journal of version 1 is read for ever", function()
  local results = toise.merge{ FROZEN }
  local rows = results:summary()
  tap.equal({ #rows, results:missing() }, { 8, 0, 20 })
  tap.equal({ rows[1].dataset, rows[3].learner, rows[3].failed, rows[5].error },
    { "wine", "too\tmany, 100%", 4, 0.25 })
  tap.near(rows[1].error, 1 - (64 + 63 + 65 + 59) / 89 / 4, 1e-15)
  tap.contains(tostring(results), "k is 1000")
end)

-- The hashes of the data, the learners' expressions and the seeds of the splits must not change.
tap.test("a journal of version 1 is resumed with the splits that it had", function()
  local path = tap.file("frozen", tap.read(FROZEN):match("^.*\ntrials\t[^\n]*\n"))
  local results
  runtime.warnings_of(function()
    local options = dofile("tests/data/version1.lua")
    results = toise.experiment(experiments.with(options, { journal = path }))
  end)
  for i, trial in ipairs(toise.merge{ FROZEN }:trials()) do
    tap.equal(results:trials()[i].error, trial.error)
  end
end)

for _, release in ipairs{ "1_0", "1_1" } do
  tap.test(("a journal of each learner of release %s resumes as it is"):format(release), function()
    local frozen = "tests/data/release_" .. release .. ".journal"
    local path, expressions, errors = tap.file(release, tap.read(frozen)), {}, {}
    for i, trial in ipairs(toise.merge{ frozen }:trials()) do
      expressions[i], errors[i] = trial.learner, trial.error
    end
    local options = experiments.with(dofile("tests/data/released.lua")(expressions),
      { journal = path })
    runtime.warnings_of(function()
      for i, trial in ipairs(toise.experiment(options):trials()) do
        tap.equal(trial.error, errors[i])
      end
    end)
    tap.ok(#errors > 25 and tap.read(path) == tap.read(frozen))
  end)
end

tap.test("a journal resumes after a part has gained an option, if that has its default", function()
  local function with_options(defaults, given)
    local growing = toise.define.generator{
      name = "growing", options = defaults, points = function(data) return data:indicators() end,
    }
    return toise.experiment{
      datasets = { "iris" }, learners = { learner.rml{ generator = growing(given) } },
      repeats = 2, journal = tap.file("growing.journal"),
    }
  end
  local before = with_options{ old = 1 }:trials()
  tap.near(with_options{ old = 1, new = 2 }:trials()[2].seconds, before[2].seconds, 1e-9)
  with_options{ old = 1, list = { 1 }, matrix = toise.eye(2), part = toise.loss.student() }
  tap.fails(function() with_options({ old = 1, new = 2 }, { new = 3 }) end, "new = 3")
end)

tap.done()
