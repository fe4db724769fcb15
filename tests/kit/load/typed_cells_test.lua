-- Text, large categories, weights and times in a data set.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local load, refuses = files.load, files.refuses

local INFER = { infer = true }

local function around(cell, rows)
  local lines = { "a,x,kind" }
  for row = 1, rows or 200 do
    lines[row + 1] = ("%s,%.3f,%s"):format(cell(row), math.sin(row), row % 2 == 0 and "y" or "n")
  end
  return table.concat(lines, "\n") .. "\n"
end

local function role(format, period)
  return load(around(function(row) return format:format(row % period) end), INFER)
    .schema.roles:sub(1, 1)
end

tap.test("sentences are text, and so are many phrases; unique codes and names are ids", function()
  tap.equal(role("I paid %d times", 1000), "T")
  tap.equal(role("我的卡在国外丢了%d", 1000), "T")
  tap.equal(role("Officer G%d", 50), "T")
  tap.equal(role("Officer G%d", 30), "c")
  tap.equal(role("Ada L%d", 1000), "d")
  tap.equal(role("K%d", 1000), "d")
  tap.equal(role("k%d@example.org", 50), "i")
end)

tap.test("a file of text and labels needs no option, though its texts have numbers", function()
  local data = load("text,label\nI paid 3 times,a\nsend me 2 cards,b\nwait for 5 days,a\n", INFER)
  tap.equal({ data.column_types, data:labels(), files.warnings },
    { { "text" }, { "a", "b", "a" }, {} })
end)

tap.test("a query has the cells of training, and new ones for what is unseen or empty", function()
  for _, format in ipairs{ "secret%d", "secret word %d" } do
    local data = load(around(function(row) return format:format(row % 50) end), INFER)
    local query = load(("x,a\n0,%s\n0,unheard\n0,\n"):format(format:format(1)),
      { like = data, infer = true })
    local trained, asked = data.x:totable(), query.x:totable()
    tap.equal({ query.column_types, files.warnings }, { data.column_types, {} })
    for row, cells in ipairs(trained) do
      tap.equal({ cells[1] == asked[1][1], cells[1] == asked[2][1], cells[1] == asked[3][1] },
        { row % 50 == 1, false, false })
    end
    tap.equal(data.schema.levels, {})
  end
end)

tap.test("options choose the type, with or without `infer`", function()
  local text = around(function(row) return row % 50 end)
  tap.equal(load(text, { categorical = "a" }).column_types, { "category", "number" })
  tap.equal(load(text, { text = "a", infer = true }).column_types, { "text", "number" })
  refuses(text, { text = "a", dates = "a" }, '"a"', "another option")
end)

local SALES = "day,note,count,x,kind\n2024-01-05,the first of them,2,0.5,a\n"
  .. '2024-01-05T12:00:00.5,"with ""quotes"", too",0,1.5,b\n2024-01-06,,1.5,2.5,a\n'
local TIMES = { 1704412800, 1704456000.5, 1704499200 }

tap.test("the weights are no feature, and a query need not have them", function()
  local data = load(SALES, { infer = true, weight = "count" })
  tap.equal({ data:weights(), data.features }, { { 2, 0, 1.5 }, { "day", "note", "x" } })
  tap.equal(load(SALES, { like = data }):weights(), { 2, 0, 1.5 })
  for _, query in ipairs{ "x,note,day\n1,hello,2024-02-01\n", "2024-02-01,hello,1\n",
    "x,note,day,count\n1,hello,2024-02-01,\n" } do
    local read = load(query, { like = data })
    tap.equal({ #read, read:weights() }, { 1, nil })
  end
end)

tap.test("rows that all weigh 0 can be queried, but not fitted on, split or scored", function()
  local text = "x,w,kind\n1,0,a\n2,0,b\n3,1,a\n9,1,b\n"
  local data, knn = load(text, { weight = "w" }), toise.learner.knn{ k = 1 }
  local model, path = knn:fit(data), tap.file("weighted.csv", text)
  for _, rows in ipairs{ data:rows{ 1, 2 }, (toise.batches(path, { rows = 2, weight = "w" })()),
    (toise.batches(path, { rows = 2, like = model })()) } do
    tap.equal({ rows:weights(), model:predict(rows) }, { { 0, 0 }, { "a", "a" } })
    tap.fails(function() knn:fit(rows) end, "all the rows are zero")
    tap.fails(function() rows:split{ train = 0.5 } end, "all the rows are zero")
    tap.fails(function() model:score(rows) end, "all the rows are zero")
  end
end)

tap.test("a weight that is negative or missing is an error, as are weights all zero", function()
  local options = { weight = "w" }
  refuses("x,w,kind\n1,1,a\n2,-1,b\n", options, "line 3", '"w"', "negative")
  refuses("x,w,kind\n1,1,a\n2,,b\n", options, "line 3", "missing")
  refuses("x,w,kind\n1,0,a\n2,0,b\n", options, '"w"', "all zero")
  tap.equal(load("x,w,kind\n1,,a\n,2,b\n3,4,b\n", { weight = "w", missing = "drop" }):weights(),
    { 4 })
end)

tap.test("a date that never falls is the time, and stays a feature", function()
  local data = load(SALES, INFER)
  tap.equal({ data:times(), data.features[1], data.report.time_name }, { TIMES, "day", "day" })
  tap.contains(table.concat(data.report.decisions), "later rows", "`time`")
  tap.equal(load(SALES, { like = data }):times(), TIMES)
  tap.equal({ load(SALES, { infer = true, time = false }):times() }, {})
  -- Dates that are constant, times of day that rise, and dates that fall at the seventh row.
  for format, rows in pairs{ ["2024-01-05"] = 6, ["10:0%d"] = 6, ["2024-01-%d"] = 7 } do
    local text = around(function(row) return format:format(row % 7 + 1) end, rows)
    tap.equal({ load(text, INFER):times() }, {})
  end
end)

tap.test("`time` names dates or numbers, which `ignore` may keep from the features", function()
  tap.equal(load(SALES, { infer = true, time = "count" }):times(), { 2, 0, 1.5 })
  local data = load(SALES, { time = "day", ignore = { "day", "note" } })
  tap.equal({ data:times(), data.features }, { TIMES, { "count", "x" } })
  tap.equal(load(around(tostring), { infer = true, time = "a" }).features, { "a", "x" })
  refuses(SALES .. ",late,1,1,a\n", { infer = true, time = "day" }, "line 5", "time is missing")
end)

tap.test("a saved CSV file keeps dates, texts, categories and weights", function()
  local path = tap.file("saved.csv")
  for text, weight in pairs{ [SALES] = "count",
    [around(function(row) return "K" .. row % 50 end)] = false } do
    local data = load(text, { infer = true, weight = weight or nil })
    data:save(path)
    local again = toise.load(path, { weight = weight and "weight" or nil })
    tap.equal({ again.x:totable(), again.column_types, again:weights() },
      { data.x:totable(), data.column_types, data:weights() })
    tap.fails(function() data:save(tap.file("saved.npz")) end, "text or a large category", ".csv")
  end
end)

tap.test("a saved row of nothing but gaps is still a row", function()
  local path = tap.file("saved.csv")
  local options = { label = false, dates = 1, text = 2, missing = "keep" }
  load("day,note\n2024-01-05,a short one\nNA,NA\n", options):save(path)
  tap.equal(#toise.load(path, options), 2)
end)

tap.test("a date that never rises is the time too, but no time of day is", function()
  local function falling(format)
    return load(around(function(row) return format:format(9 - row // 2) end, 5), INFER)
  end
  local day, ninth = 86400, 1704758400
  tap.equal(falling("2024-01-%d"):times(),
    { ninth, ninth - day, ninth - day, ninth - 2 * day, ninth - 2 * day })
  tap.equal({ falling("10:0%d"):times() }, {})
end)

tap.test("a query's bad cell gets no advice to give its column another role", function()
  local header = "x,day,kind\n"
  local rows = header .. "1,2024-01-05,a\n2,2024-01-06,b\n"
  local train = load(rows, { dates = "day" })
  for _, cells in ipairs{ "three,2024-01-05", "2024-01-05,2024-01-05",
    "1.2.3.4,2024-01-05", "$5,2024-01-05", "1,soon", ",2024-01-05" } do
    refuses(rows .. cells .. ",a\n", { dates = "day", missing = "error" }, "line 4", "`ignore`")
    local read, message = pcall(load, header .. cells .. ",a\n",
      { like = train, missing = "error" })
    tap.ok(not read, cells)
    tap.contains(message, "line 2")
    for _, option in ipairs{ "`ignore`", "`categorical`", "`dates`" } do
      tap.ok(not tostring(message):find(option), tostring(message))
    end
  end
end)

tap.done()
