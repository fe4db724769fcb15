local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

-- The printed rows: their errors in percent, and their learners.
local function ranking(output)
  local errors, names = {}, {}
  for value, name in output:gmatch("\n +([%d.]+) +[%d.]+ +[%d.]+  ([^\n]+)") do
    errors[#errors + 1], names[#names + 1] = tonumber(value), name
  end
  return errors, names
end

local function default_lineup(data)
  local output, problems = command.succeeds("toise compare --repeats 1 --folds 2 " .. data)
  local errors, names = ranking(output)
  tap.ok(#names >= 6 and not (output .. problems):find("failed"), output .. problems)
  for rank = 2, #errors do
    tap.ok(errors[rank - 1] <= errors[rank])
  end
  return names
end

tap.test("the default set is ranked, and toise fit takes each of its names", function()
  local names = default_lineup("wine")
  tap.equal(names[#names], "identity")
  for _, name in ipairs(names) do
    command.succeeds(("toise fit wine -o model.npz --learner '%s'"):format(name))
  end
end)

tap.test("the default set has auto's learners, and for a target has a loss in its unit", function()
  local lines = { "x,price" }
  for row = 1, 40 do
    lines[#lines + 1] = ("%d,%.1f"):format(row * 7 % 40, 1000.5 * (row * 7 % 40))
  end
  tap.file("prices.csv", table.concat(lines, "\n"))
  local output, problems =
    command.succeeds("toise compare prices.csv --target price --measure rmse --repeats 1")
  local errors, names = ranking((output:gsub("e%+%d+", "")))
  tap.contains(output, "a target", "rmse", "  kernel_ridge\n", "  auto\n")
  tap.ok(not (output .. problems):find("failed") and not output:find("%", 1, true), problems)
  tap.ok(errors[1] < 1000 and errors[#names] > 1000)
end)

tap.test("the default set reduces data with many columns", function()
  local labels = {}
  for row = 1, 40 do
    labels[row] = row % 2
  end
  toise.data(toise.randn(40, 3000, 1), labels):save(tap.file("wide.npz"))
  tap.contains(table.concat(default_lineup("wide.npz")), "pca{ dims = ")
end)

tap.test("its flags give the errors of the same experiment in a script", function()
  local output = command.succeeds("toise compare wine --learner scale --learner 'pca{ dims = 2 }' "
    .. "--classifier 'knn{ k = 1 }' --noise 0 --noise 0.2 --folds 4 --repeats 2 "
    .. "--measure balanced --seed 9 --threads 1")
  local expected = {}
  for index, row in ipairs(toise.experiment{
    datasets = { { name = "wine.csv", data = toise.dataset("wine") } },
    learners = { { "scale", learner.scale() }, { "pca{ dims = 2 }", learner.pca{ dims = 2 } } },
    classifier = learner.knn{ k = 1 }, noise = { 0, 0.2 }, folds = 4, repeats = 2,
    measure = "balanced", seed = 9,
  }:ranked():summary()) do
    expected[index] = 100 * row.error
  end
  tap.near(ranking(output), expected, 0.005)
  tap.contains(output, "balanced error", "20 % of the training labels")
end)

tap.test("-o saves the table, and --plot draws it", function()
  command.succeeds("toise compare iris --learner scale --learner rgml -o table.csv --plot plot.svg")
  local lines = command.lines(tap.read(tap.file("table.csv")))
  tap.equal({ #lines, lines[1] }, { 3, "dataset,learner,noise,error,sd,trials,failed,seconds" })
  tap.contains(tap.read(tap.file("plot.svg")), "<svg", "rgml")
end)

tap.test("a bad destination or rate is refused before the data is read", function()
  command.fails("toise compare nowhere.csv -o table.xlsx", 1, ".tex")
  command.fails("toise compare nowhere.csv --plot plot.bmp", 1, ".svg")
  command.fails("toise compare nowhere.csv --plot no/plot.svg", 1, "no/plot.svg")
  command.fails("toise compare nowhere.csv --noise 15", 2, "--noise", "0.1")
end)

tap.test("a learner that fails comes last, with its reason; if all fail it is an error", function()
  local output, errors =
    command.succeeds("toise compare iris --learner 'knn{ k = 999 }' --learner knn")
  tap.contains(command.lines(output)[5], "k = 999", "failed")
  tap.contains(errors, "toise: warning: knn{ k = 999 } failed: ")
  command.fails("toise compare iris --learner 'knn{ k = 999 }'", 1, "999")
end)

tap.test("it imputes kept values, and takes repeated learners and rates once", function()
  command.two_classes("gaps.csv", function(row, cells) cells[2] = row == 5 and "" or cells[2] end)
  tap.equal({ ranking(command.succeeds("toise compare - --missing keep --learner rgml "
    .. "--learner rgml --noise 0 --noise 0.0 < gaps.csv")) }, { { 0 }, { "rgml" } })
end)

tap.test("--group keeps a row's copies out of its training folds", function()
  local lines = { "x,who,class" }
  for row = 0, 199 do
    local who = row // 10
    lines[#lines + 1] = ("%d,p%d,%s"):format(who, who, who % 2 == 0 and "even" or "odd")
  end
  tap.file("copies.csv", table.concat(lines, "\n"))
  tap.equal(ranking(command.succeeds("toise compare copies.csv --learner knn --ignore who")), { 0 })
  tap.ok(ranking(command.succeeds("toise compare copies.csv --learner knn --group who"))[1] > 50)
end)

tap.done()
