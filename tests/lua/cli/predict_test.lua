local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

command.two_classes("train.csv")
command.succeeds("toise fit train.csv --learner scale -o model.npz")

local function predict(content, flags)
  tap.file("query.csv", content)
  return { command.run("toise predict model.npz query.csv " .. (flags or "")) }
end

tap.test("it prints the labels and the score that a script would get", function()
  local train, test = toise.dataset("wine"):split{ train = 0.5 }
  local model = toise.learner.knn():fit(train)
  model:save(tap.file("wine.npz"))
  test:save(tap.file("test.csv"))
  for _, measure in ipairs{ "accuracy", "balanced", "map" } do
    local output, errors = command.succeeds("toise predict wine.npz test.csv --measure " .. measure)
    tap.equal(command.lines(output), model:predict(test))
    tap.near(tonumber(errors:match("([%d.]+) %%")) / 100, model:score(test, { measure = measure }),
      1e-4)
  end
end)

tap.test("columns are matched by name, and without labels there is no score", function()
  tap.equal(predict("y,x\n0,10\n1,0\n"), { "high\nlow\n", "", 0 })
  tap.equal(predict("10,0\n0,1\n"), { "high\nlow\n", "", 0 })
  tap.contains(predict("y,x\n0,10\n", "--measure map")[2], "no labels")
  tap.file("other.csv", "x,z\n1,2\n")
  command.fails("toise predict model.npz other.csv", 1, "other.csv", '"y"')
end)

tap.test("a dropped row gets an empty line, the first and the last too", function()
  local result = predict("x,y,class\n,0,low\n10,0,high\n0,?,low\n0,0,high\n1,NA,low\n",
    "--missing drop")
  tap.equal({ result[1], result[3] }, { "\nhigh\n\nlow\n\n", 0 })
  tap.contains(result[2], "dropped 3", "accuracy 50.00 % (1 of 2 rows)")
end)

tap.test("a column of empty or unknown labels gives no score", function()
  tap.equal(predict("x,y,class\n10,0,\n0,0,\n")[1], "high\nlow\n")
  tap.file("empty.csv", "x,y,class\n10,0,high\n0,0,\n")
  command.fails("toise predict model.npz empty.csv --no-infer", 1, "--no-label")
  local partly = predict("x,y,class\n10,0,high\n0,0,\n")
  tap.equal({ partly[1], partly[2]:match("accuracy") }, { "high\nlow\n", nil })
  tap.contains(partly[2], "line 3", "label is missing")
  tap.equal(command.succeeds("toise predict model.npz empty.csv --no-label"), "high\nlow\n")
  local result = predict("x,y,class\n10,0,?\n0,0,?\n")
  tap.equal({ result[1], result[2]:match("accuracy") }, { "high\nlow\n", nil })
  tap.contains(result[2], "never seen")
  tap.contains(predict("x,y,class\n10,0,high\n0,0,odd\n")[2], "never seen the class odd", "50.00")
end)

tap.test("labels keep their bytes, but stay on one line", function()
  command.two_classes("odd.csv", function(_, cells)
    cells[3] = cells[3] == "low" and '"=1+1, ""é"""' or '"two\nlines"'
  end)
  command.succeeds("toise fit odd.csv --learner identity -o odd.npz")
  tap.equal(command.succeeds("printf '0,0\\n10,0\\n' | toise predict odd.npz -"),
    '\'=1+1, "é"\ntwo\\nlines\n')
end)

tap.test("--probabilities prints the model's, under the names of its classes", function()
  local model = toise.load_model(tap.file("model.npz"))
  local lines = command.lines(predict("x,y\n5,0\n,1\n0,1\n", "--probabilities --missing drop")[1])
  tap.equal({ #lines, lines[1], lines[3] }, { 4, "low,high", "," })
  local low, high = lines[2]:match("(.*),(.*)")
  tap.near(model:probabilities{ { 5, 0 } }, { { tonumber(low), tonumber(high) } }, 0)
end)

tap.test("a gap is filled, though the training rows had none", function()
  local result = predict("x,y\n10,\n0,NA\n")
  tap.equal(result[1], "high\nlow\n")
  tap.contains(result[2], "note: gaps", '"y"', "--missing")
end)

tap.test("a model of a target prints numbers, and scores them", function()
  command.two_classes("prices.csv", function(row, cells) cells[3] = row + 0.5 end)
  local saved, notes =
    command.succeeds("toise fit prices.csv --learner 'knn{ k = 1 }' -o price.npz")
  tap.contains(saved .. notes, "to predict a number", "note: target", "--label")
  local output, errors = command.succeeds("toise predict price.npz prices.csv")
  tap.equal({ command.lines(output)[2], errors }, { "2.5", "r2 1, rmse 0 (60 rows)\n" })
  tap.contains(select(2, command.succeeds("toise predict price.npz prices.csv --measure mae")),
    "mae 0")
  command.fails("toise predict price.npz prices.csv --probabilities", 1, "numbers")
  tap.contains(command.succeeds("toise info price.npz"), "target       class", "numbers")
end)

tap.test("a model that cannot predict, or a file that is no model, is refused", function()
  command.succeeds("toise fit train.csv --learner scale --classifier none -o bare.npz")
  command.fails("toise predict bare.npz train.csv", 1, "toise transform", "--classifier")
  command.fails("toise predict train.csv model.npz", 1, "train.csv", "not a model")
end)

tap.test("the accuracy counts the rows' weights", function()
  tap.file("heavy.csv", "x,w,y\n0.5,1,a\n1.5,1,a\n10.5,1,b\n11.5,1,b\n")
  command.succeeds("toise fit heavy.csv --weight w --learner centroid -o heavy.npz")
  tap.file("query.csv", "x,w,y\n0.5,3,a\n0.5,1,b\n")
  local _, said = command.run("toise predict heavy.npz query.csv")
  tap.contains(said, "accuracy 75.00 % by weight (1 of 2 rows)")
end)

tap.test("a long file is answered in batches, in less memory than its rows take", function()
  local ROWS, LIMIT = 100000, "TOISE_MEMORY=4M "
  command.succeeds("toise fit train.csv --learner centroid -o means.npz")
  tap.file("long.csv", "name,x,y,class\n" .. ("a,0,0,low\n"):rep(ROWS - 1) .. "z,10,0,low\n")
  local predict_long = LIMIT .. "toise predict means.npz long.csv --id name "
  command.fails(predict_long .. "--measure accuracy", 1, "TOISE_MEMORY")
  local labels, said = command.succeeds(predict_long)
  tap.ok(labels == ("low\n"):rep(ROWS - 1) .. "high\n")
  tap.contains(said, "(99999 of 100000 rows)")
  local lines = command.lines((command.succeeds(predict_long .. "--probabilities")))
  tap.equal({ #lines, lines[1], lines[ROWS] }, { 1 + ROWS, "low,high", lines[2] })
  tap.contains(command.succeeds(LIMIT .. "toise explain means.npz long.csv --id name --row 100000"),
    "Row 100000 (z): the predicted class is high")
end)

tap.test("wide sparse rows get a line each", function()
  tap.file("wide.svm", ("1 1:1 5000:1\n2 2:1\n"):rep(3))
  command.succeeds("toise fit wide.svm --learner centroid -o wide.npz")
  tap.equal(command.succeeds("toise predict wide.npz wide.svm"), ("1\n2\n"):rep(3))
end)

tap.test("a label that is missing in a later batch leaves no score", function()
  local result = predict("x,y,class\n" .. ("0,0,low\n"):rep(10001) .. "0,0,\n")
  tap.equal({ #result[1], result[2]:match("accuracy") }, { 4 * 10002, nil })
end)

local WEIGHTED = "day,x,w,g,class\n"
for row = 1, 28 do
  WEIGHTED = WEIGHTED .. ("2024-01-%02d,%d.5,%d,g%d,%s\n")
    :format(row, row % 2 * 9, row % 3, row // 4, row % 2 == 0 and "low" or "high")
end
tap.file("weighted.csv", WEIGHTED)
command.succeeds("toise fit weighted.csv --weight w --group g --effort 0.1 -o weighted.npz")

tap.test("a query's row may lack its time, weight or group, or weigh 0", function()
  local row = "2024-01-20,0.5,1,g1,low\n"
  for _, first in ipairs{ ",0.5,1,g1,low\n", "2024-01-20,0.5,,g1,low\n", "2024-01-20,0.5,1,,low\n",
    "2024-01-20,0.5,0,g1,low\n" } do
    for _, rows in ipairs{ first, first .. row } do
      tap.file("query.csv", "day,x,w,g,class\n" .. rows)
      for _, name in ipairs{ "predict", "predict --details", "explain", "neighbors", "transform",
        "transform -o z.npz", "report -o page.html" } do
        local output, errors = command.succeeds(("toise %s weighted.npz query.csv"):format(name))
        tap.ok(not (output .. errors):find("%f[%a]nan%f[%A]"), output .. errors)
      end
    end
  end
end)

tap.test("a batch whose rows all weigh 0 adds nothing to the score", function()
  local function errors_of(last)
    tap.file("query.csv", "day,x,w,class\n" .. ("2024-01-20,0.5,0,high\n"):rep(10000) .. last)
    return (select(2, command.succeeds("toise predict weighted.npz query.csv")))
  end
  tap.contains(errors_of("2024-01-20,0.5,1,low\n"), "accuracy 100.00 % by weight")
  tap.contains(errors_of("2024-01-20,0.5,,low\n"), "no weight, so there is no score")
  tap.contains(errors_of(""), "zero, so there is no score")
end)

tap.test("with_rows takes the weighted training file, but for its rows of weight 0", function()
  tap.contains(command.succeeds("toise with_rows weighted.npz weighted.csv -o more.npz"),
    "19 more rows")
end)

tap.test("an empty row among the queries gets an empty line, and those at the end none", function()
  local result = predict('x,y\n,\n10,0\n\n"",""\n,\n0,0\n,\n,\n')
  tap.equal(result[1], "\nhigh\n\n\nlow\n")
  tap.contains(result[2], "dropped")
  tap.contains(predict("id,x,y\na,10,0\n,,\nb,0,0\n", "--details --id id")[1], "\n3,b,low,")
  tap.equal(#toise.load(tap.file("query.csv"), { label = false }).report.dropped_rows, 0)
  tap.file("one.csv", "x,class\n0,low\n1,low\n9,high\n10,high\n")
  command.succeeds("toise fit one.csv --learner centroid -o one.npz")
  tap.file("column.csv", "x\n10\n\n0\n\n")
  tap.equal(command.succeeds("toise predict one.npz column.csv"), "high\n\nlow\n")
end)

tap.test("a model from a .npz answers a query with a gap, if it takes gaps", function()
  local iris = toise.dataset("iris")
  iris:save(tap.file("iris.npz"))
  toise.matrix{ { 5.1, 0 / 0, 1.4, 0.2 } }:save(tap.file("gap.npy"))
  for _, flags in ipairs{ "--effort 0.1", "--learner forest" } do
    command.succeeds("toise fit iris.npz -o takes.npz " .. flags)
    tap.equal(command.succeeds("toise predict takes.npz gap.npy"), "setosa\n")
    command.fails("toise predict takes.npz gap.npy --missing error", 1, "row 1, column 2")
  end
  command.succeeds("toise fit iris.npz -o refuses.npz --learner knn")
  command.fails("toise predict refuses.npz gap.npy", 1, "row 1, column 2", "missing")
end)

tap.done()
