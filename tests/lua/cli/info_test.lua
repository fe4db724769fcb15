-- toise info, and through it the flags that read DATA.
local command = require "support.command"
local tap = require "support.tap"
local core = require "toise.core"

-- What info prints, by term.
local function info(text)
  local facts = {}
  for _, line in ipairs(command.lines((command.succeeds(text):gsub("\n +", " ")))) do
    local term, fact = line:match("^(.-)  +(.*)")
    facts[term] = fact
  end
  return facts
end

tap.file("messy.csv", table.concat({
  "\239\187\191Survey", "id;kind;site;who;size, cm;mass",
  "a1;cat;north;p;1,5;2", "a2;dog;south;p;NA;3", "a3;cat;south;q;2,5;4", "a4;dog;north;r;3,5;5",
}, "\r\n"))
local FLAGS = " --label kind --ignore id --categorical site --group who"

tap.test("it tells how a messy file was read", function()
  tap.equal(info("toise info messy.csv --missing drop" .. FLAGS), {
    file = "messy.csv",
    format = "csv, separated by semicolons, with decimal commas, with a header, after 1 title line",
    rows = "3", dropped = "1: 2", features = "4: site=north, site=south, size, cm, mass",
    label = "kind (column 2)", classes = "2: cat (2), dog (1)",
    group = "who (column 4), with 3 values", categorical = "site (column 3)",
    ignored = "id (column 1)",
  })
end)

tap.test("errors name the flags that help", function()
  command.fails("toise info messy.csv --no-infer", 1, "messy.csv", "line 3", "--ignore",
    "--categorical")
  command.fails("toise info messy.csv --no-infer" .. FLAGS, 1, "line 4", "--missing")
  command.fails("toise info messy.csv --label colour", 1, "--label", "colour")
end)

tap.test("every option of toise.load is a flag", function()
  local help = command.succeeds("toise info --help")
  local turned_off = { infer = "no-infer", guess_label = "no-guess-label" }
  for _, option in ipairs(core.load_options()) do
    tap.contains(help, ("\n  --%s "):format(turned_off[option.name] or option.name:gsub("_", "-")))
  end
end)

tap.test("columns are names or numbers, listed with commas or by repeating the flag", function()
  tap.equal(info([[toise info messy.csv --label 2 --ignore id,3 --ignore 'who,size\, cm']])
    .features, "1: mass")
end)

tap.test("the label and the header can be turned off and on", function()
  tap.file("plain.csv", "5,6\n1,2\n3,2\n")
  for _, flag in ipairs{ "--label false", "--no-label" } do
    tap.equal(info("toise info plain.csv " .. flag).label, "none")
  end
  tap.equal(info("toise info plain.csv --header true").rows, "2")
  tap.equal(info("toise info plain.csv --header").rows, "2")
  tap.file("numbered.csv", "0,1,2\n1.5,2.5,2\n3.5,4.5,2\n")
  for _, flag in ipairs{ "--header false", "--no-header" } do
    tap.equal(info("toise info numbered.csv " .. flag).rows, "3")
  end
  command.fails("toise info plain.csv --header maybe", 2, "true or false")
end)

tap.test("the dialect, the encoding and a file of labels can be given", function()
  tap.file("latin.txt", "a\tb\n1,5\t\233t\233\n2,5\t\233t\233\n")
  tap.equal(info([[toise info latin.txt --format csv --delimiter '\t' --decimal , ]]
    .. "--encoding windows-1252").classes, "1: été (2)")
  tap.file("rows.csv", "1,2\n3,4\n")
  tap.file("labels.txt", "u\nv\n")
  tap.equal(info("toise info rows.csv --labels labels.txt").classes, "2: u (1), v (1)")
end)

tap.test("a label that is not a column of a table is not called one", function()
  core.dataset("iris"):save(tap.file("iris.npz"))
  tap.equal(info("toise info iris.npz").label, "the array y")
  tap.file("sparse", "1 1:2 3:1\n-1 2:4\n")
  tap.equal(info("toise info sparse").label, "at the start of each line")
end)

tap.test("DATA is a path, a pipe or a bundled name, and a file comes first", function()
  tap.equal(info("gzip < messy.csv | toise info - --missing keep" .. FLAGS).missing, "kept")
  tap.equal(info("cat messy.csv | toise info /dev/stdin --missing keep" .. FLAGS).rows, "4")
  tap.equal(info("toise info iris --ignore 1,2,3").features, "1: petal_width")
  tap.equal(info("mkdir wine && toise info wine").rows, "178")
  tap.equal(info("printf '1,a\\n2,a\\n' > scale && toise info scale").rows, "2")
  command.fails("toise info wines", 1, "No such file", "vehicle")
  command.fails("toise info wine.csv", 1, "wine.csv", "No such file")
end)

tap.test("it tells what a model holds, and --like takes the model's columns", function()
  command.succeeds("toise fit messy.csv --missing keep --learner 'pca{ dims = 2 }' "
    .. "--classifier 'knn{ k = 1 }' -o model" .. FLAGS)
  local facts = info("toise info model")
  tap.equal({ facts.classes, facts.embedding, facts.predicts, facts["stage 1"], facts.ignored },
    { "2: cat, dog", "2 columns, linear", "yes", "impute", "id (column 1)" })
  tap.contains(facts["stage 2"], "pca{ dims = 2, ")
  tap.equal(info("toise info messy.csv --like model").features, facts.features)
  command.fails("head -c 500 model > cut.npz && toise info cut.npz", 1, "cut.npz", "damaged")
end)

tap.test("it ranks a model's columns, with the indicators of one as one", function()
  command.succeeds("toise fit messy.csv --label kind --ignore who --learner identity "
    .. "--classifier none -o ranked")
  local names, total = {}, 0
  for name, share in info("toise info ranked").importances:gmatch("(%a.-) ([%d.]+)%%") do
    names[#names + 1], total = name, total + tonumber(share)
  end
  -- Their variances are 1.25, 0.67 or less, and twice 0.25.
  tap.equal({ #names, names[1] }, { 3, "mass" })
  tap.near(total, 100, 0.002)
end)

tap.test("a file's control characters do not reach the terminal", function()
  tap.file("escape.csv", 'a,b\n1,"x\27[2Jy\nz"\n2,"x\27[2Jy\nz"\n')
  tap.equal(info("toise info escape.csv").classes, "1: x\\x1b[2Jy\\nz (2)")
  tap.file("escape.csv", "a,b\n1,x\u{9b}2J\x9b\n")
  tap.equal(info("toise info escape.csv").classes, "1: x\\x9b2J\u{FFFD} (1)")
end)

tap.done()
