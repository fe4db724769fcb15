-- The option `infer`: what each kind of column becomes, and what the user is told.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local load, refuses = files.load, files.refuses

local INFER = { infer = true }

-- A table with these names, whose cells come from a function of the row's number.
local function csv(names, cells, rows)
  local lines = { names }
  for row = 1, rows or 60 do
    lines[row + 1] = table.concat({ cells(row) }, ",")
  end
  return table.concat(lines, "\n") .. "\n"
end

local function noise(row)
  return ("%.2f"):format(math.sin(row))
end

local function answer(row)
  return row % 2 == 0 and "yes" or "no"
end

-- A table of one column in question, a column of numbers and a label.
local function around(name, cell, rows)
  return csv(name .. ",x,answer", function(row)
    return cell(row), noise(row), answer(row)
  end, rows)
end

local function role(name, cell, rows)
  return load(around(name, cell, rows), INFER).schema.roles:sub(1, 1)
end

local function cycle(...)
  local values = { ... }
  return function(row)
    return values[row % #values + 1]
  end
end

local function decided(data, ...)
  tap.contains(table.concat(data.report.decisions, "\n"), ...)
end

local CUSTOMERS = csv("CustomerId,joined,note,plan,age,churn", function(row)
  return 9000 - 7 * row, ("2024-01-%02d"):format(row % 28 + 1), "called about bill " .. row,
    row % 9 == 0 and "" or cycle("basic", "plus", "pro")(row), row % 7 == 0 and "NA" or row % 40,
    answer(row)
end)

tap.test("a customer table needs no other option, and each decision is told", function()
  local data = load(CUSTOMERS, INFER)
  tap.equal(data.features, { "joined", "note", "plan=basic", "plan=plus", "plan=pro", "age" })
  tap.equal({ #data, data:ids()[2], data.has_missing, data.classes },
    { 60, "8986", true, { "no", "yes" } })
  decided(data, '"churn"; `label`', '"CustomerId"; `id`', '"plan"; `ignore`', 'dates: "joined"',
    'text: "note"', '"plan", "age"; `missing`')
  tap.equal(files.warnings, {})
  refuses(CUSTOMERS, nil, '"joined"', "date")
end)

tap.test("options come before what would be inferred", function()
  local data = load(CUSTOMERS, { infer = true, id = "note", categorical = "joined", label = "plan",
    ignore = "age", missing = "drop" })
  tap.equal({ data.schema.roles, #data }, { "icdlic", 54 })
  refuses(CUSTOMERS, { infer = true, missing = "error" }, "line 8", "missing")
  tap.equal(load(CUSTOMERS, { infer = true, id = false }).schema.roles, "nDTcnl")
end)

tap.test("a table of numbers and a label is read as without `infer`, silently", function()
  local path = toise.dataset("wine").report.path
  local strict, inferred = toise.load(path, { infer = false }), toise.load(path, INFER)
  files.holds(inferred, strict.x:totable(), strict:labels(), strict.features)
  tap.equal(inferred.report.decisions, {})
end)

tap.test("whole numbers that count the rows, or differ under an id's name, are the id", function()
  local function scattered(row) return row * 37 % 101 end
  for _, first in ipairs{ 0, 1, 10001 } do
    tap.equal(role("n", function(row) return first + row - 1 end), "d")
  end
  for _, name in ipairs{ "id", "ID", "rownames", "patient_id", "PassengerId", "userid", "Id no" } do
    tap.equal(role(name, scattered), "d")
  end
  for _, name in ipairs{ "size", "unpaid", "liquid", "width", "idle" } do
    tap.equal(role(name, scattered), "n")
  end
  tap.equal(role("year", function(row) return 1950 + row end), "n")
  decided(load(around("store_id", cycle(1, 2, 3)), INFER), '"store_id"', "`group`")
  tap.equal(load(around("", function(row) return 2 * row end), INFER):ids()[2], "4")
end)

tap.test("a table of an id and a label has no feature, but a bare count is one", function()
  local function cells(row) return row, answer(row) end
  refuses(csv("id,answer", cells), INFER, "no column is left", "`id`")
  tap.equal(load(csv("step,answer", cells), INFER).features, { "step" })
end)

tap.test("without `infer` an id stays a feature, with a warning", function()
  for name, step in pairs{ n = 1, id = 3 } do
    local text = around(name, function(row) return step * row end)
    tap.equal(load(text).features, { name, "x" })
    files.warned('"' .. name .. '"', "`id`")
    load(text, { id = false })
    tap.equal(files.warnings, {})
  end
end)

tap.test("codes are categories if they recur, else the id or nothing", function()
  tap.equal(role("a", cycle("10-19", "20-29")), "c")
  tap.equal(role("a", cycle("2", "3", "4", "5more")), "c")
  tap.equal(role("a", function(row) return row % 20 == 0 and "unsure" or "true" end), "c")
  tap.equal(role("a", function(row) return "K" .. row end), "d")
  tap.equal(role("a", function(row) return "K" .. row % 55 end), "i")
  tap.equal(role("a", function(row) return (row % 2 == 0 and "PC " or "") .. row % 58 end), "i")
  tap.equal(role("a", cycle("2024-01-05", "2024-01-06")), "D")
  tap.equal(role("a", function(row) return "K" .. row % 40 end, 200), "c")
  tap.equal(role("a", function(row) return "K" .. row % 41 end, 200), "H")
  tap.equal(role("a", cycle("")), "i")
end)

tap.test("a table of words alone has its header found", function()
  local function cells(row)
    return cycle("smoker", "never")(row), cycle("a", "b", "c")(row), answer(row)
  end
  tap.equal({ #load(csv("habit,ward,ill", cells), INFER), files.warnings }, { 60, {} })
  tap.equal({ #load(csv("never,b,no", cells), INFER), files.warnings }, { 61, {} })
  tap.equal(#load(csv("smoker,ward,ill", cells), INFER), 60)
  files.warned("line 1", "`header`")
end)

tap.test("an ARFF attribute that declares a value for each row is the id", function()
  local names = csv("", function(row) return "n" .. row end):gsub("\n", ",")
  local header = ("@attribute who {%s}\n@attribute x real\n@attribute c {no,yes}\n@data")
    :format(names)
  for period, expected in pairs{ [61] = "dnl", [30] = "Hnl" } do
    tap.equal(load(csv(header, function(row)
      return "n" .. (row - 1) % period + 1, noise(row), answer(row)
    end), INFER).schema.roles, expected)
  end
end)

tap.test("numbers with faulty cells stay an error, and never become categories", function()
  for _, fault in ipairs{ "12a", '"1,5"', "$5", "unknown", "-" } do
    for _, usual in ipairs{ noise, cycle(0, 1), cycle(10, 20, 30) } do
      refuses(around("a", function(row) return row % 25 == 0 and fault or usual(row) end), INFER,
        "line 26", '"a"')
    end
  end
  refuses(around("a", function(row) return row % 4 == 0 and noise(row) or "n.d." end),
    INFER, "n.d.")
end)

tap.test("NA among words is a category, in queries too", function()
  local data = load(around("region", cycle("EU", "NA", "AS")), INFER)
  tap.equal(data.features, { "region=AS", "region=EU", "region=NA", "x" })
  decided(data, "NA", '"region"', "`na`")
  files.holds(load("x,region\n5,NA\n", { like = data }), { { 0, 0, 1, 5 } }, nil)
  tap.ok(load(around("region", cycle("EU", "NA")), { infer = true, na = "missing" }).has_missing)
  tap.ok(load(around("sex", cycle('"f"', "NA", '"m"')), INFER).has_missing)
end)

tap.test("a column named as the label is the label, and two such are a question", function()
  tap.equal(load(around("Class", cycle(1, 2)), INFER).schema.roles, "lnc")
  tap.equal(load(around("Class", cycle(1, 2)), { infer = true, label = 3 }).schema.roles, "nnl")
  refuses("class,target,x\na,b,1\n", INFER, '"class"', '"target"', "`label`")
  tap.equal(load("class,x,target\n1,2,b\n", INFER).schema.roles, "nnl")
end)

local function ending(cell)
  return csv("x,price", function(row) return noise(row), cell(row) end)
end

tap.test("a default label of measurements is the target, or else gets a warning", function()
  local text = ending(function(row) return row % 25 + 0.5 end)
  local data = load(text, INFER)
  tap.equal({ data:targets()[1], data:labels() }, { 1.5, nil })
  decided(data, '"price"', "`label`")
  for _, options in ipairs{ {}, { infer = true, label = "price" } } do
    tap.equal(#load(text, options).classes, 25)
    files.warned('"price"', "`target`")
  end
  refuses(text .. "1,3.5x\n", INFER, "line 62", "3.5x")
  tap.equal(#load(ending(cycle(0.5, 1.5, 2.5)), INFER).classes, 3)
  tap.equal(load(text:gsub("^.-\n", ""):gsub("(.-),(.-)\n", "%2 1:%1\n"), INFER):targets(),
    data:targets())
  tap.equal(load(("1\n"):rep(60), { infer = true, labels = tap.file("y", text) }):targets(),
    data:targets())
end)

tap.test("dates and formatted numbers are never classes by default", function()
  refuses(ending(cycle("2024-01-05", "2024-01-06")), INFER, '"price"', "dates", "`label`")
  tap.equal(load(ending(function(row) return "$" .. row % 25 end), INFER):targets()[26], 1)
end)

tap.test("a last row of totals is skipped", function()
  local text = ending(function(row) return row + 0.25 end)
  tap.equal({ #load(text, INFER), files.warnings }, { 60, {} })
  tap.equal(#load(text .. ",1845\n", INFER), 60)
  files.warned("last row", "total")
end)

tap.test("a row without its label is dropped, with a warning", function()
  tap.equal(load("a,kind\n1,0\n2,\n3,nan\n,1\n", INFER).report.dropped_rows, { 2, 3 })
  files.warned("dropped 2 of 4", "label")
end)

tap.test("a query's gaps get the training means, though training had none", function()
  local model = toise.learner.knn{ k = 1 }
    :fit(load("a,c,kind\n1,u,x\n2,u,x\n6,v,y\n3,u,y\n", INFER))
  model = toise.model_from_bytes(model:bytes())
  local query = load("c,a\n,5\nv,NA\n", { like = model, infer = true })
  tap.near(model:transform(query.x), { { 5, 0.75, 0.25 }, { 3, 0, 1 } }, 1e-15)
  decided(query, '"a", "c"', "`missing`")
  refuses("c,a\n,5\n", { like = model }, "missing")
end)

tap.test("rows past the first million cells still decide an open column", function()
  local wide = ("0,"):rep(999)
  local text = csv(("a,"):rep(999) .. "n,late,kind", function(row)
    return wide .. math.min(row, 1400), row > 1400 and cycle("u", "v")(row) or "", answer(row)
  end, 1500)
  tap.equal(load(text, INFER).schema.roles:sub(-3), "ncl")
end)

tap.test("threads that share the columns give each its role", function()
  local text = csv(("n,c,when,"):rep(7) .. "kind", function(row)
    local date = ("2024-01-%02d"):format(row % 28 + 1)
    return ("%s,%s,%s,"):format(noise(row), cycle("u", "v", "w")(row), date):rep(7) .. answer(row)
  end, 5000)
  local usual = toise.configure().threads
  for _, threads in ipairs{ 1, 2, 5, 40 } do
    toise.configure{ threads = threads }
    tap.equal(load(text, INFER).schema.roles, ("ncD"):rep(7) .. "l")
  end
  toise.configure{ threads = usual }
end)

tap.test("batches have the columns of the whole file", function()
  local rows = 0
  for batch in toise.batches(tap.file("customers", CUSTOMERS), { infer = true, rows = 7 }) do
    tap.equal({ #batch.features, batch:ids()[1] }, { 6, tostring(9000 - 7 * (rows + 1)) })
    rows = rows + #batch
  end
  tap.equal(rows, 60)
end)

tap.test("in random tables, each column's role follows its kind, in any order", function()
  math.randomseed(14)
  local kinds = {
    { "n", function() return ("%.3f"):format(math.random() * 100) end },
    { "n", function() return math.random(5) == 1 and "?" or math.random(0, 9) end },
    { "n", function() return math.random(2) == 1 and "TRUE" or "FALSE" end },
    { "c", function() return ({ "red", "dark blue", '"a,b"', "" })[math.random(4)] end },
    { "D", function() return ("%d/%d/2021"):format(math.random(28), math.random(9)) end },
  }
  for _ = 1, 100 do
    local columns, names, expected = {}, {}, ""
    for j = 1, math.random(2, 6) do
      columns[j] = kinds[j == 2 and 1 or math.random(#kinds)]
      names[j], expected = "c" .. j, expected .. columns[j][1]
    end
    local text = csv(table.concat(names, ",") .. ",answer", function(row)
      local cells = {}
      for j, column in ipairs(columns) do
        cells[j] = column[2]()
      end
      return table.concat(cells, ","), answer(row)
    end, math.random(30, 300))
    tap.equal({ text:sub(1, 80), load(text, INFER).schema.roles },
      { text:sub(1, 80), expected .. "l" })
  end
end)

tap.done()
