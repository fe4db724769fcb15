-- The options that give each column its role, and what becomes of labels and missing values.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local load, holds, refuses = files.load, files.holds, files.refuses

local VISITS = "patient,age,ward,dose,outcome\np1,30,east,0.5,good\np2,40,west,1.5,bad\n"
  .. "p1,31,east,2.5,good\n"

local function labelled(...)
  return "a,kind\n1," .. table.concat({ ... }, "\n1,") .. "\n"
end

tap.test("`label` takes a name, a number, or false", function()
  local text = "a,kind,b\n1,7,2\n3,8,4\n"
  for _, label in ipairs{ "kind", 2, "2" } do
    holds(load(text, { label = label }), { { 1, 2 }, { 3, 4 } }, { "7", "8" }, { "a", "b" })
  end
  holds(load(text, { label = false }), { { 1, 7, 2 }, { 3, 8, 4 } }, nil)
  holds(load(text, { ignore = "b" }), { { 1 }, { 3 } }, { "7", "8" })
end)

tap.test("`ignore`, `categorical` and `group` take one column or several", function()
  local data = load(VISITS, { group = "patient", categorical = { "ward" }, ignore = 4 })
  holds(data, { { 30, 1, 0 }, { 40, 0, 1 }, { 31, 1, 0 } }, { "good", "bad", "good" },
    { "age", "ward=east", "ward=west" })
  tap.equal(data:groups(), { "p1", "p2", "p1" })
  tap.equal(load(VISITS, { ignore = { 1, "ward" } }).features, { "age", "dose" })
end)

tap.test("the report says how the file was read", function()
  local text = files.gzip("Visits\n" .. VISITS:gsub(",", ";") .. "p3;;east;1;bad\n")
  tap.equal(load(text, { group = 1, categorical = 3, ignore = 4, missing = "drop" }).report, {
    path = tap.file("sample"), format = "csv", compression = "gzip", delimiter = ";", decimal = ".",
    header = true, skipped = 1, row_names = false, columns = 5, rows = 4, first_row = 1,
    quantities = {}, dates = {}, text = {},
    dropped = 1, dropped_rows = { 4 }, label = 5, label_name = "outcome", group = 1,
    group_name = "patient", ignored = { 4 }, categorical = { 3 },
    warnings = { "dropped 1 of 4 rows for missing values" },
  })
end)

tap.test("an option that names no column, or a taken one, is refused", function()
  refuses(VISITS, { label = "result" }, "`label`", '"result"', '"outcome"')
  refuses(VISITS, { ignore = 6 }, "`ignore`", "1 to 5")
  refuses(VISITS, { ignore = { true } }, "`ignore`")
  refuses(VISITS, { label = "age", ignore = "age" }, '"age"', "another option")
  refuses("1,2\n3,4\n", { group = "patient" }, "no names", "`header`")
  refuses("a,a,b\n1,2,x\n", { ignore = "a" }, "both named")
  refuses("a,b\n1,x\n", { ignore = "a" }, "no column is left")
  tap.fails(function() load(VISITS, { lable = 1 }) end, "lable", "label")
  tap.fails(function() load(VISITS, { missing = "zero" }) end, "missing", "drop")
  tap.fails(function() load(VISITS, { like = "wine" }) end, "like")
end)

tap.test("equal integers are one class, and other numbers are text", function()
  tap.equal(load(labelled("-1", "+1", "1", "1.0", "1.000000000000000000e+00", "-1.0")):labels(),
    { "-1", "1", "1", "1", "1", "-1" })
  tap.equal(load(labelled("250.1", "250.10", "250.1")).classes, { "250.1", "250.10" })
  tap.equal(load(labelled("007", "7", "2E3", "2000")).classes, { "007", "2E3", "2000" })
  tap.equal(#load(labelled("9007199254740993", "9007199254740992")).classes, 2)
end)

tap.test("NA and labels in any script are classes, byte for byte", function()
  local labels = { "NA", "?", "nan", "猫", "кот", "e\u{301}", "\u{e9}", ("long"):rep(100) }
  tap.equal(load(labelled(table.unpack(labels))).classes, labels)
end)

tap.test("labels that differ only in case are distinct, with a warning", function()
  tap.equal(load(labelled("cat", "Cat")).classes, { "cat", "Cat" })
  files.warned('"cat"', '"Cat"', "case")
  load(labelled("кот", "КОТ"))
  files.warned("case")
end)

tap.test("two spellings of one label get a warning that names both", function()
  for _, pair in ipairs{ { "setosa", "setosa." }, { "caf\u{e9}", "cafe\u{301}" },
    { "\u{D55C}", "\u{1112}\u{1161}\u{11AB}" }, { "big cat", "big_cat" }, { "cat", "cat\u{200B}" },
    { "virginica", "virgnica" }, { "virginica", "virginiac" } } do
    tap.equal(#load(labelled((pair[1] .. "\n1,"):rep(10) .. pair[2])).classes, 2)
    files.warned('"' .. pair[1] .. '"', '"' .. pair[2] .. '"')
  end
  for _, pair in ipairs{ { "C", "C++" }, { "A+", "A-" }, { "<=50K", ">50K" }, { "-1", "1" },
    { "1.5", "15" }, { "grade a", "grade b" }, { "level1", "level2" } } do
    load(labelled((pair[1] .. "\n1,"):rep(10) .. pair[2]))
    tap.equal(files.warnings, {})
  end
end)

tap.test("among numbers, a label such as nan is missing", function()
  for _, cell in ipairs{ "nan", "NA", "?" } do
    refuses(labelled(cell, "0", "1"), nil, "line 2", "label is missing", "`missing`")
    local data = load(labelled("0", cell, "1"), { missing = "drop" })
    tap.equal({ data.classes, data.report.dropped_rows }, { { "0", "1" }, { 2 } })
  end
  tap.equal(load(labelled("0", '"NA"', "1")).classes, { "0", "NA", "1" })
end)

tap.test("NA among the words of a category gets a warning, and `na` keeps it", function()
  local text = "x,region,y\n1,NA,a\n2,EU,b\n3,?,a\n"
  tap.equal(load(text, { categorical = 2, missing = "keep" }).features, { "x", "region=EU" })
  files.warned('"region"', "NA", "`na`")
  local kept = load(text, { categorical = 2, missing = "drop", na = "value" })
  holds(kept, { { 1, 0, 1 }, { 2, 1, 0 } }, { "a", "b" }, { "x", "region=EU", "region=NA" })
  holds(load("region,x\nNA,5\n", { like = kept }), { { 5, 0, 1 } }, nil)
end)

tap.test("`target` and `id` name a number to predict and the rows", function()
  local text = "who;price;size\n007;1,5;3\nb;NA;4\nc;-2;5\n"
  local data = load(text, { id = "who", target = "price", missing = "drop" })
  holds(data, { { 3 }, { 5 } }, nil, { "size" })
  tap.equal({ data:ids(), data:targets() }, { { "007", "c" }, { 1.5, -2 } })
  tap.equal({ data.report.id_name, data.report.target_name }, { "who", "price" })
  local query = load("size,price,who\n9,2.5,z\n", { like = data })
  tap.equal({ query:ids(), query:targets() }, { { "z" }, { 2.5 } })
  tap.equal(load("9\n", { like = data }):targets(), nil)
  refuses(text, { id = 1, target = 2 }, "line 3", "target is missing")
  refuses(text, { id = 2, target = 1, missing = "drop" }, "line 3", '"b"')
  refuses(text, { label = 1, target = 2 }, "not both")
  tap.equal(load("0.5 1:2\n7 1:3\n", { target = true }):targets(), { 0.5, 7 })
end)

tap.test("targets and ids are saved, and read back the same", function()
  local data = toise.data({ { 1 }, { 2 } }, nil, nil,
    { targets = { 0.1, 3 }, ids = { "=a", "07" } })
  for name, options in pairs{ ["a.csv"] = { id = "id", target = "target" }, ["a.npz"] = {},
    ["b.npz"] = { id = "ids", target = "targets" } } do
    data:save(tap.file(name))
    local again = toise.load(tap.file(name), options)
    holds(again, { { 1 }, { 2 } }, nil)
    tap.equal({ again:ids(), again:targets() }, { { "=a", "07" }, { 0.1, 3 } })
  end
end)

tap.test("neighbours are the file's rows, whichever were dropped", function()
  local data = load("a,kind\n?,x\n1,x\n?,y\n5,y\n", { missing = "drop" })
  local _, _, ids = toise.learner.knn{ k = 1 }:fit(data):neighbors({ { 4 } }, 2)
  tap.equal({ ids, data:ids() }, { { { "4", "2" } }, nil })
end)

tap.test("a last column that is nearly all distinct is not taken for the label", function()
  local measured, named = "kind,size\n", "kind,name\n"
  for i = 1, 30 do
    measured, named = measured .. i % 2 .. "," .. i / 7 .. "\n", named .. i % 2 .. ",n" .. i .. "\n"
  end
  refuses(measured, nil, '"size"', "`label`")
  refuses(named, nil, '"name"', "`label`")
  tap.equal(#load(named, { label = "name" }).classes, 30)
end)

tap.test("a feature that is named as a label gets a warning", function()
  load("a,Class,batch\n1,1,7\n2,2,7\n")
  files.warned('"Class"', '"batch"', "`label`")
  load("a,Class,batch\n1,1,7\n2,2,7\n", { label = "batch" })
  tap.equal(files.warnings, {})
  load("a,class,target\n1,1,7\n2,2,7\n")
  tap.equal(files.warnings, {})
end)

tap.test("a missing feature is an error, a dropped row or a gap", function()
  for _, cell in ipairs{ "", "?", "NA", "NaN", "inf", "-Inf", "N/A", '""' } do
    local text = "a,b,kind\n1,2,x\n3," .. cell .. ",z\n5,6,y\n"
    refuses(text, nil, 'line 3, column 2 ("b")', "`missing`")
    local dropped = load(text, { missing = "drop" })
    holds(dropped, { { 1, 2 }, { 5, 6 } }, { "x", "y" })
    tap.equal(dropped.classes, { "x", "y" })
    files.warned("dropped 1 of 3")
    local gap = load(text, { missing = "keep" }).x:get(2, 2)
    tap.ok(gap ~= gap)
  end
  refuses("a,b\n?,x\n?,y\n", { missing = "drop" }, "every row")
end)

tap.test("an empty label, group or category is missing", function()
  local text = "a,b,c,kind\n1,u,g,x\n2,u,g,\n3,u,,x\n4,,g,x\n5,v,g,y\n"
  refuses(text, { ignore = { 2, 3 } }, "line 3", "label is missing", "`missing`")
  refuses(text, { ignore = { 2, 3 }, missing = "keep" }, "line 3", "label is missing")
  refuses(text, { ignore = 2, group = 3 }, "line 4", "group is missing")
  refuses(text, { ignore = 3, categorical = 2 }, "line 5", "missing")
  local data = load(text, { categorical = 2, group = 3, missing = "drop" })
  holds(data, { { 1, 1, 0 }, { 5, 0, 1 } }, { "x", "y" })
  tap.equal(data.report.dropped_rows, { 2, 3, 4 })
end)

tap.test("impute saves its means in the model, which then takes files with gaps", function()
  local data = load("a,b,kind\n1,2,x\n3,?,y\n8,6,y\n", { missing = "keep" })
  toise.learner.impute():fit(data):save(tap.file("model.npz"))
  local model = toise.load_model(tap.file("model.npz"))
  tap.near(model:transform(load("a,b\nNA,0\n0,\n", { like = model })).x, { { 4, 0 }, { 0, 4 } }, 0)
end)

tap.test("`labels` is a second file, with a header or without", function()
  local rows = { { 1, 2 }, { 3, 4 }, { 5, 6 } }
  local function with(labels, label)
    return load("1,2\n3,4\n5,6\n", { labels = tap.file("labels", labels), label = label })
  end
  for _, text in ipairs{ "big cat\ndog\nbig cat", "kind\nbig cat\ndog\nbig cat\n",
    ",0\n0,big cat\n1,dog\n2,big cat\n", files.gzip("big cat\r\ndog\r\nbig cat\r\n") } do
    holds(with(text), rows, { "big cat", "dog", "big cat" })
  end
  holds(with("kind,id\n1,a\n2,b\n1,c\n", "kind"), rows, { "1", "2", "1" })
  tap.fails(function() with("cat\ndog\n") end, "labels: ", "2 labels for 3 rows")
  tap.fails(function() with("cat\ndog\ncat\ndog\n") end, "labels: ", "one more label")
  tap.fails(function() with("1\n2\n1\n3\n") end, "labels: ", "label")
end)

tap.test("the file of labels may have one row, or one-hot rows", function()
  local function with(labels)
    return load("1\n2\n3\n4\n", { labels = tap.file("labels", labels) }):labels()
  end
  tap.equal(with("a,a,b,c\n"), { "a", "a", "b", "c" })
  tap.equal(with(files.npy("<i8", "1, 4", "<i8", { 7, 7, 8, 9 })), { "7", "7", "8", "9" })
  tap.equal(with("1,0,0\n0,0,1\n0,1,0\n1.0,0,0\n"), { "0", "2", "1", "0" })
  tap.equal(with(",cat,dog\n0,True,False\n1,False,True\n2,False,True\n3,True,False\n"),
    { "cat", "dog", "dog", "cat" })
  tap.fails(function() with("1,0\n1,1\n0,1\n0,1\n") end, "labels: ", "row 2", "`label`")
end)

tap.test("a dropped row takes its label in the second file with it", function()
  holds(load("1\n?\n3\n", { labels = tap.file("labels", "a\nb\nc\n"), missing = "drop" }),
    { { 1 }, { 3 } }, { "a", "c" })
end)

tap.done()
