-- toise fit --linear, --dims, --pairs and --triplets, and toise export.
local command = require "support.command"
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local vectors = require "support.vectors"

local QUICK = "--learner 'contrastive{ optimizer = optimizer.adam{ max_iterations = 30 } }'"

local data = vectors.sample{ rows = 100, classes = 5 }
local similar, dissimilar, triplets = vectors.tuples(100, 5)
local ids = {}
for i = 1, #data do
  ids[i] = "doc " .. i .. (i == 3 and ', "third"' or "")
end
toise.data(data.x, nil, nil, { ids = ids }):save(tap.file("named.csv"))
data.x:save(tap.file("rows.npy"))

local function lines_of(tuples, format)
  local lines = {}
  for i, tuple in ipairs(tuples) do
    lines[i] = format:format(table.unpack(tuple))
  end
  return table.concat(lines)
end

local function components_of(name)
  return (toise.load_model(tap.file(name)):components())
end

tap.test("export holds L, a vector b and a boolean, which give the model's embedding", function()
  command.succeeds("toise fit wine --linear --dims 3 -o wine.npz " .. QUICK)
  tap.contains(command.succeeds("toise export wine.npz -o map.npz"), "13 columns to 3", "length 1")
  local members = files.unzip(tap.read(tap.file("map.npz")))
  tap.contains(members["b.npy"][2], "'shape': (3,)")
  tap.contains(members["normalize.npy"][2], "b1", "'shape': ()", "\n\1")
  local wine = toise.dataset("wine")
  local row = wine.x:rows{ 9 } * files.load(members["L.npy"][2]).x
    + files.load(members["b.npy"][2]).x:t()
  tap.near(row / row:norm(),
    toise.load_model(tap.file("wine.npz")):transform(wine.x:rows{ 9 }), 1e-9)
end)

tap.test("a linear map leaves out the texts beside the vectors", function()
  local lines = { "question,a,b,c,topic" }
  for i, row in ipairs(toise.randn(60, 3, 1):totable()) do
    lines[i + 1] = ("where is my parcel number %d,%g,%g,%g,t%d"):format(i, row[1] + 5 * (i % 2),
      row[2], row[3], i % 2)
  end
  local path = tap.file("questions.csv", table.concat(lines, "\n"))
  command.succeeds(("toise fit %s --linear -o %s"):format(path, tap.file("questions.npz")))
  tap.equal(toise.load_model(tap.file("questions.npz")).features, { "a", "b", "c" })
end)

tap.test("a model that is not linear is neither fitted as one nor exported", function()
  command.fails("toise fit wine --linear --learner kpca -o kernel.npz", 1, "not linear", "kpca")
  command.succeeds("toise fit wine --learner kpca -o kernel.npz")
  command.fails("toise export kernel.npz -o map.npz", 1, "not linear", "fit --linear")
  command.fails("toise fit wine --learner scale --dims 2 -o m.npz", 1, "--dims", "scale")
end)

tap.test("pairs by number or by id give the model of the same pairs in Lua", function()
  tap.file("numbers.txt", "# judged\r\n" .. lines_of(similar, "%d  %d 1\r\n")
    .. lines_of(dissimilar, "%d %d 0\r\n"))
  local text = lines_of(similar, "doc %d,doc %d\n")
    .. lines_of(dissimilar, "doc %d,doc %d,0\n")
  tap.file("ids.csv", "query,document\n" .. text:gsub("doc 3%f[%D]", '"doc 3, ""third"""'))
  command.succeeds("toise fit rows.npy --pairs numbers.txt -o numbers.npz " .. QUICK)
  command.succeeds("toise fit named.csv --id id --pairs ids.csv -o ids.npz " .. QUICK)
  local expected =
    toise.learner.contrastive{ optimizer = toise.optimizer.adam{ max_iterations = 30 } }
    :fit(data.x, { similar = similar, dissimilar = dissimilar }):components()
  tap.near(components_of("numbers.npz"), expected, 1e-9)
  tap.near(components_of("ids.npz"), expected, 1e-9)
  tap.contains(command.succeeds("toise neighbors ids.npz named.csv -k 1"), "\n7,1,doc 7,")
end)

tap.test("a line that starts with an id such as #12 is a pair, not a comment", function()
  local tickets = {}
  for i = 1, #data do
    tickets[i] = "#" .. i
  end
  toise.data(data.x, nil, nil, { ids = tickets }):save(tap.file("tickets.csv"))
  tap.file("linked.csv", "# linked by hand\n" .. lines_of(similar, "#%d,#%d\n"))
  tap.file("numbers.csv", lines_of(similar, "%d,%d\n"))
  command.succeeds("toise fit tickets.csv --pairs linked.csv -o tickets.npz " .. QUICK)
  command.succeeds("toise fit rows.npy --pairs numbers.csv -o numbers.npz " .. QUICK)
  tap.near(components_of("tickets.npz"), components_of("numbers.npz"), 1e-9)
end)

tap.test("a file of pairs may be saved in the ways that a data file may", function()
  local tuples = require "toise.cli.tuples"
  local rows = toise.load(tap.file("rows.npy"))
  for _, text in ipairs{
    "1,2\r3,4,1\r5,6,0\r",
    "Judged in May\n\nleft;right;same\n;;\n1;2;1\n\n3;4;1\n5;6;0\n;;\n",
    '\xef\xbb\xbf"1","2","TRUE",\r\n"3","4","TRUE",\r\n"5","6","FALSE",\r\n',
    ",a,b,same\n0,1.0,2.0,1.0\n1,3.0,4.0,1.0\n2,5.0,6.0,0.0\n",
    files.gzip("1|2|1\n3|4|1\n5|6|0\n"),
    files.npy("<i8", "3, 3", "<i8", { 1, 2, 1, 3, 4, 1, 5, 6, 0 }),
  } do
    tap.equal({ tuples.pairs(tap.file("saved", text), rows) },
      { { { 1, 2 }, { 3, 4 } }, { { 5, 6 } } })
  end
  tap.fails(function()
    local both = { { 1, 2 }, { 3, 4 } }
    toise.learner.auto():fit(rows, { similar = both, dissimilar = both })
  end, "rows 1 and 2", "rows 3 and 4")
end)

tap.test("a vector with a NaN is refused or dropped, and the others stay vectors", function()
  local items = {}
  for _, row in ipairs(data.x:totable()) do
    table.move(row, 1, #row, #items + 1, items)
  end
  items[6 * 24 + 3] = 0 / 0
  tap.file("gap.npy", files.npy("<f4", "100, 24", "<f", items))
  tap.file("topics.txt", table.concat(data:labels(), "\n"))
  local fit = "toise fit gap.npy --labels topics.txt --linear -o gap.npz"
  local _, errors, status = command.run(fit)
  tap.equal(status, 1)
  tap.contains(errors, "row 7", "NaN", "--missing")
  tap.contains(command.succeeds(fit .. " --missing drop"), "cosine", "99 rows")
end)

tap.test("triplets that no stage can use get one warning", function()
  tap.file("triplets.csv", lines_of(triplets, "%d,%d,%d\n"))
  for learner, expected in pairs{
    pca = 1, ["pipeline{ scale, pca }"] = 1,
    ["pipeline{ scale, scml }"] = 0, ["minimize{ objective = objective.triplet }"] = 0,
  } do
    local _, errors =
      command.run(("toise fit rows.npy --triplets triplets.csv -o t.npz --learner '%s'")
      :format(learner))
    tap.equal(select(2, errors:gsub("cannot use the triplets", "")), expected)
  end
end)

tap.test("--triplets gives the model of the same triplets in Lua", function()
  tap.file("triplets.tsv", lines_of(triplets, "%d\t%d\t%d\n"))
  command.succeeds("toise fit rows.npy --triplets triplets.tsv --learner triplet -o t.npz")
  tap.near(components_of("t.npz"),
    toise.learner.triplet():fit(data.x, { triplets = triplets }):components(), 1e-9)
end)

tap.test("a bad line is refused with its number", function()
  for text, fragments in pairs{
    ["1,2\n\n3,101\n"] = { "line 3", '"101"', "count from 1" },
    ["0,1\n"] = { "line 1", '"0"' },
    ["1,2\n4,4\n"] = { "line 2", "itself" },
    ["1,2,1\n5,6\n2,1,0\n"] = { "line 3", "contradicts line 1" },
    ["1,2,maybe\n"] = { "line 1", '"maybe"' },
    ["1,2,1\n3,4,\n"] = { "line 2", "empty" },
    ["1,2,\n3,4,\n"] = { "line 1", "empty" },
    ["1,2\n3,4,1,5\n"] = { "line 2", "over 3" },
    ["1,2\n3,4\n2,1,0\n3,4,0\n"] = { "contradicts line 1", "line 4: it contradicts line 2" },
    ['1,2\n"3,4\n' .. ("5,6\n"):rep(9)] = { "line 2", "quote" },
    ["1,2\n#N/A,4\n"] = { "line 2", "#N/A" },
    ["1,2\n3\n"] = { "line 2", "1 cell" },
    ["1,2,0\n"] = { "no pair", "same" },
  } do
    tap.file("bad.csv", text)
    command.fails("toise fit rows.npy --pairs bad.csv -o m.npz", 1, "bad.csv",
      table.unpack(fragments))
  end
  command.fails("toise fit rows.npy --pairs absent.csv -o m.npz", 1, "absent.csv")
  tap.file("two.csv", "1,2\n")
  command.fails("toise fit rows.npy --triplets two.csv -o m.npz", 1, "line 1", "anchor")
end)

tap.done()
