-- Significance, ranks, and the layout of a paper's table.
local experiments = require "support.experiments"
local results_module = require "toise.results"
local statistics = require "toise.results.statistics"
local tap = require "support.tap"
local toise = require "toise"

-- Results with these errors, by data set, learner and split; false is a failed trial.
local function results_of(errors, changes)
  local plan = experiments.with({
    version = "1", seed = 1, repeats = #errors[1][1], train = 0.8, noise = { 0 }, datasets = {},
    measure = "accuracy", classifier = "knn", learners = { "a", "b_1", "c" }, baseline = "a",
  }, changes or {})
  local outcomes = {}
  for d, set in ipairs(errors) do
    plan.datasets[d] =
      { name = "set" .. d, rows = 9, columns = 2, hash = "0", learners = plan.learners }
    for _, splits in ipairs(set) do
      for _, value in ipairs(splits) do
        local score = value and (plan.direction == "lower" and value or 1 - value) or nil
        outcomes[#outcomes + 1] = { ok = value ~= false, score = score, seconds = 0 }
      end
    end
  end
  return results_module.new(plan, outcomes)
end

local ERRORS = {
  { { 0.30, 0.32, 0.34 }, { 0.10, 0.11, 0.12 }, { 0.30, 0.32, 0.34 } },
  { { 0.10, 0.20, 0.30 }, { 0.50, 0.61, 0.72 }, { 0.15, false, 0.15 } },
  { { 0.20, 0.20, 0.20 }, { 0.10, 0.30, 0.26 }, { false, false, false } },
}

local function saved(results, name, options)
  results:save(tap.file(name), options)
  return tap.read(tap.file(name))
end

tap.test("Student's tail has its closed forms, and the integrals of its density", function()
  for _, t in ipairs{ 0.01, 0.9, 1.1, 2.9, 3.1, 40, -2 } do
    tap.near(statistics.two_sided_tail(t, 1), 1 - 2 / math.pi * math.atan(math.abs(t)), 1e-13)
    tap.near(statistics.two_sided_tail(t, 2), 1 - math.abs(t) / math.sqrt(2 + t * t), 1e-13)
  end
  for _, case in ipairs{
    { 2.262, 9, 5.0012845502e-02 },
    { 12, 29, 9.0607083331e-13 },
    { 3.5, 100000, 4.6546053936e-04 },
    { 1.5, 999, 1.3393035471e-01 },
  } do
    tap.near(statistics.two_sided_tail(case[1], case[2]) / case[3], 1, 1e-8)
  end
end)

tap.test("p corrects the variance by the ratio of test rows to training rows", function()
  local function expected(ratio) -- The gains are 0.20, 0.21 and 0.22.
    local t = 0.21 / (0.01 * math.sqrt(1 / 3 + ratio))
    return 1 - t / math.sqrt(2 + t * t)
  end
  local summary = results_of(ERRORS):summary()
  tap.near({ summary[1].p, summary[2].p, summary[3].p }, { 1, expected(1 / 4), 1 }, 1e-12)
  local folded = results_of(ERRORS, { train = false, folds = 3, repeats = 1 }):summary()
  tap.near(folded[2].p, expected(1 / 2), 1e-12)
  tap.equal({ summary[9].p, results_of(ERRORS, { baseline = false }):summary()[2].p }, {})
  tap.equal(results_of{ { { 0.5, 0.5 }, { 0.25, 0.25 }, { 0.5, false } } }:summary()[2].p, 0)
  tap.contains(saved(results_of(ERRORS), "t.csv"), ",gain,gain_sd,p\n")
  tap.contains(tostring(results_of(ERRORS)), "gain sd       p  trials", "0.0013")
end)

tap.test("between equal and stable learners, p is seldom below 0.05", function()
  local significant, runs = 0, 60
  for seed = 1, runs do
    local x, labels = toise.randn(60, 2, seed), {}
    for i = 1, #x do
      labels[i] = x:row(i):sum() > 0 and "high" or "low"
    end
    local function one_column(j)
      return toise.define.learner{
        name = "column", fit = function() return toise.eye(2):column(j) end,
      }()
    end
    local p = toise.experiment{
      datasets = { { name = "x", data = toise.data(x, labels) } }, repeats = 30, baseline = "first",
      learners = { { "first", one_column(1) }, { "second", one_column(2) } },
      classifier = "centroid",
    }:summary()[2].p
    significant = significant + (p < 0.05 and 1 or 0)
  end
  -- At the level 0.05, more than 9 in 60 has a probability below 0.001.
  tap.ok(significant <= 0.15 * runs, significant .. " were significant")
end)

tap.test("ties share their ranks, and a learner that failed ranks last", function()
  local ranks = {}
  for _, row in ipairs(results_of(ERRORS):ranked():ranks()) do
    ranks[row.learner] = { row.rank * 3, row.datasets }
  end
  tap.near(ranks, { a = { 2.5 + 2 + 1, 3 }, b_1 = { 1 + 3 + 2, 3 }, c = { 2.5 + 1 + 3, 3 } }, 1e-12)
end)

tap.test("the paper layout has a data set a row and a learner a column", function()
  local markdown = saved(results_of(ERRORS):ranked(), "t.md", { layout = "paper", digits = 1 })
  tap.contains(markdown:gsub(" +", " "), "| data set | a | b\\_1 | c |", table.concat({
    "| set1 | 32.0 ± 2.0 | **11.0** ± 1.0⁺ | 32.0 ± 2.0 |",
    "| set2 | 20.0 ± 10.0 | 61.0 ± 11.0⁻ | **15.0** ± 0.0† |",
    "| set3 | **20.0** ± 0.0 | 22.0 ± 10.6 | failed |",
    "| mean rank | **1.83** | 2.00 | 2.17 |",
  }, "\n"), "corrected resampled t-test", "A dagger", "seed = 1")
end)

tap.test("a loss is shown in its own unit, and a gain is a fall in it", function()
  local results = results_of({ { { 1200, 1400 }, { 900, 1000 }, { 2000, 2100 } } },
    { measure = "rmse", direction = "lower" })
  tap.near({ results:summary()[2].error, results:summary()[2].gain }, { 950, 350 }, 1e-12)
  tap.contains(tostring(results), " rmse ", "950.0", "+350.0")
  tap.contains(saved(results, "t.md", { layout = "paper" }), "1300.0 ± 141.4", "Mean rmse and")
end)

tap.test("LaTeX compiles both layouts, with raw names where they are asked for", function()
  local names = table.move(experiments.NAMES, 1, #experiments.NAMES - 1, 1, {})
  local errors = { {}, {} }
  for l = 1, #names do
    errors[1][l], errors[2][l] = ERRORS[1][l % 3 + 1], ERRORS[2][l % 3 + 1]
  end
  local results = results_of(errors, { learners = names, baseline = names[1] })
  local latex = { [names[2]] = [[$\rho_\infty$]], set1 = [[[\emph{1}] ]] }
  for _, layout in ipairs{ "long", "paper" } do
    tap.contains(saved(results, layout .. ".tex", { layout = layout, latex = latex }),
      [[{$\rho_\infty$}]], [[{[\emph{1}] }]], "50\\%\\_x")
  end
  experiments.compile_latex(os.getenv("TMPDIR"), "long.tex", "paper.tex")
end)

tap.test("save refuses an option that means nothing, and writes no file", function()
  local function refused(name, options, ...)
    tap.fails(function() results_of(ERRORS):save(tap.file(name), options) end, ...)
    tap.ok(not io.open(tap.file(name)))
  end
  refused("n.md", { nonsense = true }, 'unknown option "nonsense"')
  refused("n.md", "paper", "a table of options")
  refused("n.md", { "paper" }, "by name")
  refused("n.md", { layout = "wide" }, '"long" or "paper"')
  refused("n.csv", { layout = "paper" }, ".md or .tex")
  refused("n.md", { layout = "paper", digits = -1 }, "digits")
  refused("n.tex", { latex = { d = "x" } }, "the name of a learner or a data set", '"d"')
end)

tap.done()
