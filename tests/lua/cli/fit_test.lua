-- toise fit, and the expressions that name learners.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local wine = toise.dataset("wine")

local function fit(flags)
  command.succeeds("toise fit -o model.npz " .. flags)
  return toise.load_model(tap.file("model.npz"))
end

local function stages(flags)
  local names = {}
  for index, stage in ipairs(fit(flags):tree().stages) do
    names[index] = stage.learner
  end
  return table.concat(names, " ")
end

tap.test("by default it fits auto, and says what that chose", function()
  local output = command.succeeds("toise fit iris -o auto.npz --measure balanced")
  local model, iris = toise.load_model(tap.file("auto.npz")), toise.dataset("iris")
  local expected = learner.auto{ measure = "balanced" }:fit(iris)
  tap.near(model:votes(iris), expected:votes(iris), 1e-12)
  local verdict = expected.report.summary:match("Its balanced accuracy .*")
  tap.contains(output:gsub("%s+", " "), "auto chose a blend of learners", verdict, "auto.npz")
  tap.contains(command.succeeds("toise info auto.npz"):gsub("%s+", " "), verdict)
end)

tap.test("an expression and a seed give the model that a script would", function()
  local expected = learner.rgml{ loss = toise.loss.student{ dof = 5 }, pairs = 300 }
  local flags = "wine --learner 'rgml{ loss = loss.student{ dof = 5 }, pairs = 300 }' --threads 1"
  tap.near(fit(flags .. " --seed 7"):metric(), expected:fit(wine, { seed = 7 }):metric(), 1e-9)
  tap.ok(fit(flags):metric() ~= fit(flags .. " --seed 7"):metric())
end)

tap.test("a bare name stands for its defaults anywhere in an expression", function()
  tap.equal(stages("wine --learner 'pipeline{ scale, rml{ kernel = kernel.rbf }, centroid }'"),
    "scale rml centroid")
  tap.equal(stages("wine --learner 'tune{ candidates = { identity, scale } }'"), "scale knn")
  tap.equal(stages("wine --learner 'tune{ candidates = grid(knn, { k = { 1, 3 } }) }'"), "knn")
  tap.equal(stages([[wine --learner '"scale"']]), "scale knn")
end)

tap.test("a bad expression is an error that names the flag and the way out", function()
  for text, hint in pairs{
    ["rgmll"] = 'did you mean "rgml"', ["rgml{ lamda = 1 }"] = 'did you mean "lambda"',
    ["rgml{"] = "option = value", ["rgml{ loss = tyler }"] = "loss.tyler", ["3"] = "a learner",
    ["loss.tyler"] = "learner", ["scale, knn"] = "pipeline", ["os.exit()"] = "unknown learner",
  } do
    command.fails(("toise fit wine -o bad.npz --learner '%s'"):format(text), 1, "--learner", hint)
  end
  command.fails("toise fit wine -o bad.npz --learner rgml --measure map", 1, "--measure", "rgml")
end)

tap.test("knn follows a learner that does not predict, unless --classifier differs", function()
  tap.equal(stages("wine --learner scale"), "scale knn")
  tap.equal(stages("wine --learner scale --classifier centroid"), "scale centroid")
  tap.equal(stages("wine --learner scale --classifier none"), "scale")
  tap.equal(stages("wine --learner centroid"), "centroid")
  tap.equal(stages("wine --no-label --learner scale"), "scale")
end)

tap.test("--classifier none takes off a learner's own, and another one brings a warning", function()
  tap.equal(stages("wine --learner 'pipeline{ scale, knn }' --classifier none"), "scale")
  tap.equal(stages("wine --learner knn --classifier none"), "identity")
  for _, name in ipairs{ "centroid", "clean", "'pipeline{ scale, knn }'" } do
    local _, errors =
      command.succeeds("toise fit wine -o model.npz --classifier knn --learner " .. name)
    tap.contains(errors, "warning", "--classifier")
  end
end)

tap.test("missing values that are kept are imputed, in new rows too", function()
  command.two_classes("gaps.csv", function(row, cells) cells[2] = row == 5 and "" or cells[2] end)
  tap.equal(stages("gaps.csv --missing keep --learner scale"), "impute scale knn")
  tap.equal(stages("gaps.csv --missing keep --learner 'pipeline{ impute, scale }'"),
    "impute scale knn")
  tap.equal(stages("gaps.csv --learner 'clean{ k = 1, learner = scale }'"), "impute scale knn")
  tap.equal(stages("gaps.csv --learner 'blend{ scale, identity }'"), "impute blend")
  command.succeeds("toise audit gaps.csv --learner 'clean{ k = 1, learner = scale }'")
  tap.contains(command.succeeds("toise compare gaps.csv --folds 2 --repeats 1"), "  rgml\n")
  command.two_classes("whole.csv")
  fit("whole.csv --missing keep --learner scale")
  tap.equal(command.succeeds("printf 'x,y\\n10,NA\\n' | toise predict model.npz -"), "high\n")
end)

tap.test("data without labels, or of one class, gets the flags that help", function()
  command.fails("toise fit wine --no-label -o bad.npz", 1, "no labels", "--labels")
  command.two_classes("one.csv", function(_, cells) cells[3] = "same" end)
  command.fails("toise fit one.csv -o bad.npz", 1, "one class", "--label")
end)

tap.test("a bad destination is refused before the data is read", function()
  command.fails("toise fit nowhere.csv -o no/model.npz", 1, "no/model.npz", "No such file")
  command.fails("toise fit nowhere.csv -o .", 1, "folder")
  command.fails("toise fit wine", 2, "-o")
end)

tap.test("it never writes over its own data", function()
  command.two_classes("mine.csv")
  local before = tap.read(tap.file("mine.csv"))
  command.fails("toise fit mine.csv -o ./mine.csv", 1, "another name")
  command.fails("toise fit - -o mine.csv < mine.csv", 1, "another name")
  tap.equal(tap.read(tap.file("mine.csv")), before)
end)

tap.test("a failed fit leaves the old model, and a failed save is an error", function()
  tap.file("old.npz", "old")
  command.fails("toise fit wine -o old.npz --learner 'knn{ k = 1000 }'", 1, "1000")
  tap.equal(tap.read(tap.file("old.npz")), "old")
  command.fails("toise fit wine -o /dev/full --learner scale", 1, "No space left")
end)

tap.test("it shows ten warnings, and the model keeps them all", function()
  tap.file("gaps.csv", (("?,"):rep(30) .. "1,a\n" .. ("?,"):rep(30) .. "2,b\n"):rep(3))
  local _, errors = command.run("toise fit gaps.csv --missing keep --learner scale -o gaps.npz")
  tap.equal(#command.lines(errors), 11)
  tap.equal(select(2, command.succeeds("toise info gaps.npz"):gsub("has no value", "")), 30)
end)

tap.test("a model can go through a pipe", function()
  local output = command.succeeds("toise fit iris --learner scale -o - | toise predict - iris")
  tap.equal(#command.lines(output), 150)
end)

tap.test("--no-rows and --effort reach auto, and a model that holds rows is refused", function()
  local said = command.succeeds("toise fit iris -o bare.npz --no-rows --effort 0.1")
  local model = toise.load_model(tap.file("bare.npz"))
  tap.ok(not model.holds_rows and not said:find("holds training rows"))
  tap.contains(model.report.learner, "effort = 0.1")
  command.fails("toise fit iris -o bare.npz --no-rows --learner knn", 1, "holds training rows")
end)

tap.test("--also adds to auto's learners, and says why one cannot run", function()
  local _, errors = command.run("toise fit iris -o also.npz --learner 'auto{ also = { rgml } }' "
    .. "--also 'knn{ k = 999 }' --also centroid")
  tap.contains(errors, "auto passed over knn{ k = 999 }")
  tap.contains(toise.load_model(tap.file("also.npz")).report.learner,
    "rgml, knn{ k = 999 }, centroid }")
  command.fails("toise fit iris -o also.npz --learner knn --also rgml", 1, "no use for it")
end)

tap.test("fit says how each --also did, and info lists the members, heaviest first", function()
  local said = command.succeeds("toise fit wine -o also.npz --also 'knn{ k = 999 }' "
    .. "--also 'knn{ k = 100 }' --also 'pipeline{ scale, discriminant, knn }'"):gsub("%s+", " ")
  local report = toise.load_model(tap.file("also.npz")).report
  local listed = command.succeeds("toise info also.npz"):gsub("%s+", " ")
  local count = #report.weights
  tap.equal(#report.also, 3)
  for i, added in ipairs(report.also) do
    local member = count - 3 + i
    tap.equal(added, { learner = report.candidates[member + 1], score = report.scores[member + 1],
      weight = report.weights[member] })
  end
  tap.contains(said, "also knn{ k = 999 }: failed, dropped",
    ("also knn{ k = 100 }: score %.4g, "):format(report.scores[count]),
    "also pipeline{ scale, discriminant, knn }: score")
  local last = 1
  for weight in listed:gmatch("member score [%d.]+, weight ([%d.]+):") do
    tap.ok(tonumber(weight) <= last)
    last, count = tonumber(weight), count - 1
  end
  tap.equal(select(2, listed:gsub("tried [^:]*dropped:", "")), count)
  tap.ok(not listed:find("chose blend{"))
end)

tap.test("where auto does not blend, an added learner has all the weight or none", function()
  for _, flags in ipairs{ "--measure map", "--linear" } do
    local said = command.succeeds("toise fit wine -o also.npz --also 'pca{ dims = 1 }' " .. flags)
    tap.ok(said:find("also pca{ dims = 1 }: score [%d.]+, dropped"), said)
  end
end)

tap.test("a part that is no learner is shown its place in one", function()
  for _, text in ipairs{ "rbf", "kernel.rbf", "kernel.rbf{ sigma = 2 }" } do
    command.fails(("toise fit iris -o bad.npz --also '%s'"):format(text), 1,
      'kernel_ridge{ kernel = "rbf" }')
  end
  command.fails([[toise fit iris -o bad.npz --also 'kernel_ridge{ kernel = "huber" }']], 1,
    'unknown kernel "huber"', "name of a loss")
end)

tap.done()
