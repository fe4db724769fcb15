-- toise predict --details, and toise explain.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

local function write(name, header, count, row)
  local lines = { header }
  for index = 1, count do
    lines[index + 1] = table.concat({ row(index) }, ",")
  end
  return tap.file(name, table.concat(lines, "\n") .. "\n")
end

local function split(line)
  local cells = {}
  for cell in (line .. ","):gmatch("([^,]*),") do
    cells[#cells + 1] = tonumber(cell) or cell
  end
  return cells
end

math.randomseed(1)
write("houses.csv", "id,area,rooms,town,sold,price", 300, function(index)
  local area, town = math.random(50, 250), math.random(2)
  return "house-" .. index, area, math.random(5), ({ "Ayr", "Bath" })[town],
    ("2020-%02d-%02d"):format(math.random(12), math.random(28)),
    3 * area + 100 * town + 20 * math.random()
end)
command.succeeds("toise fit houses.csv --effort 0.1 -o houses.npz")
tap.file("new.csv", "id,area,rooms,town,sold\n=A1,240,3,Bath,2020-05-06\nb,150,300,Ayr,2020-05-06\n"
  .. "c,,,,\n")
command.two_classes("classes.csv")
command.succeeds("toise fit classes.csv --effort 0.1 -o classes.npz")

tap.test("the details are what a script gets, with the ids of DATA and no formula", function()
  local model = toise.load_model(tap.file("houses.npz"))
  local data = toise.load(tap.file("new.csv"), { like = model, infer = true })
  local lower, upper = table.unpack(model:interval(data, { level = 0.8 }):tolist())
  local output = command.succeeds("toise predict houses.npz new.csv --details --level 0.8")
  local lines = command.lines(output)
  tap.equal({ #lines, lines[1] }, { 4, "row,id,prediction,lower,upper,novelty" })
  tap.equal(split(lines[2]),
    { 1, "'=A1", model:predict(data)[1], lower, upper, model:novelty(data)[1] })
  tap.ok(split(lines[3])[6] > 0.99 and split(lines[4])[6] > 0.99)
  command.succeeds("toise predict houses.npz new.csv --details --level 0.8 -o details.csv")
  tap.equal(tap.read(tap.file("details.csv")), output)
end)

tap.test("rows keep their numbers and ids over batches, and the score is of them all", function()
  for _, name in ipairs{ "id", "note" } do
    write("long.csv", name .. ",x,y,class", 10003, function(index)
      return "r" .. index, index == 2 and "" or index % 2 * 10, 0, "high"
    end)
    local output, errors =
      command.succeeds("toise predict classes.npz long.csv --details --missing drop")
    local lines = command.lines(output)
    tap.equal({ #lines, lines[1] }, { 10003, "row,id,prediction,probability,novelty" })
    tap.equal({ table.unpack(split(lines[#lines]), 1, 3) },
      { 10003, name == "id" and "r10003" or 10003, "high" })
    tap.contains(errors, "5002 of 10002 rows")
  end
end)

tap.test("the running r2 and rmse are the measures' own", function()
  local model = toise.load_model(tap.file("houses.npz"))
  local data = toise.load(tap.file("houses.csv"), { like = model })
  local _, errors = command.succeeds("toise predict houses.npz houses.csv --details")
  tap.contains(errors, ("r2 %.4g, rmse %.4g (300 rows)")
    :format(model:score(data), model:score(data, { measure = "rmse" })))
end)

tap.test("-o saves plain predictions too, and flags that cannot apply are refused", function()
  tap.equal(command.succeeds("toise predict classes.npz classes.csv -o plain.txt"), "")
  tap.equal(tap.read(tap.file("plain.txt")), ("low\nhigh\n"):rep(30))
  command.fails("toise predict houses.npz new.csv --details -o new.csv", 1, "reads it")
  command.fails("toise predict houses.npz new.csv --details --level 90", 2, "between 0 and 1")
  command.fails("toise predict houses.npz new.csv --level 0.5", 1, "--details")
  command.fails("toise predict classes.npz classes.csv --details --level 0.5", 1, "classes")
  command.fails("toise predict houses.npz houses.csv --details --level 0.99999", 1, "rows")
  command.fails("toise explain classes.npz classes.csv --row 61", 1, "60 rows")
end)

tap.test("explain tells the answer, the columns as the file has them, and past cases", function()
  local output = command.succeeds("toise explain houses.npz new.csv --row 1")
  tap.near(tonumber(output:match("predicted price is ([%d.]+)%.\n")) / 930, 1, 0.05)
  tap.contains(output, "90 %", "area = 240", "town = Bath", "training row ")
  tap.ok(output:find("area =") < output:find("town ="))
  tap.ok(not output:find("Warning") and not output:find("house%-") and not output:find("A1"))
  tap.contains(command.succeeds("toise explain houses.npz new.csv --row 2"), "Warning",
    "rooms = 300 is far", "1 to 5")
  tap.contains(command.succeeds("toise explain houses.npz new.csv --row 3"), "Warning",
    "no value for area")
  command.succeeds("toise fit houses.csv --id id --learner knn -o named.npz")
  tap.contains(command.succeeds("toise explain named.npz houses.csv --row 7"), "Row 7 (house-7)",
    "  house-7: ")
end)

tap.test("explain shows dates and text, short and harmless, for a model without rows", function()
  write("notes.csv", "day,note,class", 120, function(index)
    local is_late, is_angry = index % 2 == 0, index % 4 < 2
    return ("%d-03-%02d"):format(is_late and 2021 or 2020, math.random(28)),
      ("%s\27[2J said customer %d, at length"):format(is_angry and "awful" or "great", index)
        :gsub(",", "") .. (" and so on"):rep(5), is_late and is_angry and "leaves" or "stays"
  end)
  command.succeeds("toise fit notes.csv --text note --effort 0.1 --no-rows -o notes.npz")
  local output = command.succeeds("toise explain notes.npz notes.csv --row 4")
  tap.contains(output, "is leaves", "runner-up is stays", "day = 2021-03-", 'note = "awful\\x1b',
    '..."', "keeps no training rows")
  tap.ok(not output:find("\27"))
end)

tap.test("a model of an older release says what it lacks, and still predicts", function()
  local path = tap.file("old.npz", tap.read("tests/data/models/blend_2.npz"))
  tap.file("row.csv", ("1,"):rep(toise.load_model(path).inputs - 1) .. "1\n")
  local output, errors = command.succeeds("toise predict old.npz row.csv --details")
  tap.ok(output:find(",\n$"), output)
  tap.contains(errors, "no novelty", "again")
  output, errors = command.succeeds("toise explain old.npz row.csv")
  tap.contains(output, "Row 1")
  tap.contains(errors, "no contributions", "background", "again")
end)

tap.test("a new category and a large error are told in plain words", function()
  write("flats.csv", "town,area,price", 200, function(index)
    return index % 2 == 0 and "Bath" or "York", 50 + math.random(), 100000.5
  end)
  command.succeeds("toise fit flats.csv --target price --learner knn -o flats.npz")
  tap.file("flat.csv", "town,area,price\nOslo,50.5,336800.5\n")
  tap.contains(command.succeeds("toise explain flats.npz flat.csv"), "No past case had its town.")
  tap.contains(select(2, command.succeeds("toise predict flats.npz flat.csv")), "rmse 236800 ")
end)

tap.done()
