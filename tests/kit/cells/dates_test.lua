-- Dates and times as people write them. The expected seconds are those of GNU date.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"

local INFER = { infer = true }
local DAY, HOUR = 86400, 3600
local JANUARY_5 = 1704412800 -- date -u -d 2024-01-05 +%s

local function table_of(cells)
  local lines = { "when,x,kind" }
  for row, cell in ipairs(cells) do
    lines[row + 1] = ('"%s",%d.5,%s'):format(cell, row, row % 2 == 0 and "a" or "b")
  end
  return table.concat(lines, "\n") .. "\n"
end

local function seconds(cells, options)
  local data = files.load(table_of(cells), options or INFER)
  tap.equal({ cells[1], data.column_types[1] }, { cells[1], "date" })
  local found = {}
  for row, cell in ipairs(data.x:totable()) do
    found[row] = cell[1]
  end
  return found
end

tap.test("every spelling of a day is that day", function()
  for _, cell in ipairs{ "2024-01-05", "2024/1/5", "2024.01.05", "5.1.2024", "05.01.24",
    "5 Jan 2024", "05-JAN-24", "5jan2024", "January 5, 2024", "Jan. 5th, 2024", "2024-Jan-05",
    "Friday, 5 January 2024", "Fri 5th of January 2024", "2024年1月5日", "20240105T000000" } do
    tap.equal({ cell, seconds{ cell, cell }[1] }, { cell, JANUARY_5 })
  end
end)

tap.test("equal instants are equal in any zone and on any clock", function()
  for _, cell in ipairs{ "2024-01-05 21:30", "2024-01-05T21:30:00Z", "2024-01-05T21:30:00.000",
    "2024-01-05T22:30:00+01:00", "2024-01-06 03:00 +0530", "2024-01-05 16:30:00-05",
    "20240105T2130", "20240105T223000+0100", "Jan 5, 2024 at 9:30 PM", "5 Jan 2024 9:30p.m.",
    "Fri, 05 Jan 2024 21:30:00 GMT", "Fri Jan  5 16:30:00 EST 2024", "05/Jan/2024:21:30:00 +0000",
    "2024-01-05T22:30+01:00[Europe/Paris]" } do
    tap.equal({ cell, seconds{ cell, cell }[1] }, { cell, JANUARY_5 + 21.5 * HOUR })
  end
end)

tap.test("a time, a month, a fraction and a short year each have their seconds", function()
  tap.equal(seconds{ "09:30", "12:00 AM", "12:15:30 pm", "9 PM" },
    { 9.5 * HOUR, 0, 12.25 * HOUR + 30, 21 * HOUR })
  local first = JANUARY_5 - 4 * DAY
  tap.equal(seconds{ "2024-01", "01/2024", "Jan 2024" }, { first, first, first })
  tap.equal(seconds{ "1969-12-31 23:59:59.75", "1970-01-01 00:00:01,5" }, { -0.25, 1.5 })
  tap.equal(seconds{ "31/12/69", "01/01/00" }, { -DAY, 946684800 })
end)

tap.test("random instants in random layouts come back, whatever the host's zone", function()
  math.randomseed(26)
  for _, layout in ipairs{ "%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p",
    "%A, %B %d, %Y %H:%M:%S", "%d-%b-%Y %H:%M:%S", "%Y%m%dT%H%M%SZ", "%c" } do
    local instants, cells = {}, {}
    for row = 1, 100 do
      instants[row] = math.random(-2000000000, 4000000000)
      cells[row] = os.date("!" .. layout, instants[row])
    end
    tap.equal(seconds(cells), instants)
  end
  local path = tap.file("zone", table_of{ "2024-01-05", "2024-07-05" })
  tap.equal(files.run("TZ=Asia/Tokyo", ("print(toise.load('%s').x:totable()[1][1] == %d)")
    :format(path, JANUARY_5)), "true\n")
end)

tap.test("the whole column decides between day and month, and real doubt is an error", function()
  tap.equal(seconds{ "05/01/2024", "13/01/2024" }[1], JANUARY_5)
  tap.equal(seconds{ "01/05/2024", "01/13/2024" }[1], JANUARY_5)
  local doubtful = { "01/01/2024", "05/01/2024" }
  files.refuses(table_of(doubtful), INFER, "line 3", "05/01/2024", "`day_first`")
  tap.equal(seconds(doubtful, { infer = true, day_first = true })[2], JANUARY_5)
  tap.equal(seconds(doubtful, { dates = "when", day_first = false })[2], 1714521600)
  files.refuses(table_of{ "24-01-05", "24-01-20" }, INFER, '"when"', "year", "`day_first`")
end)

tap.test("a query has its model's order", function()
  local data = files.load(table_of{ "01/13/2024", "01/02/2024" }, INFER)
  tap.equal(seconds({ "01/05/2024", "2024-01-05" }, { like = data }), { JANUARY_5, JANUARY_5 })
  files.refuses(table_of{ "13/01/2024" }, { like = data }, "line 2", "months first")
  data = files.load(table_of{ "2024-01-13", "2024-01-02" }, INFER)
  files.refuses(table_of{ "05/01/2024" }, { like = data }, "line 2", "`day_first`")
end)

tap.test("a date that does not exist is an error with its line", function()
  for _, cell in ipairs{ "2023-02-29", "2024-13-01", "2024-04-31", "0000-00-00", "31 Jun 2024",
    "2024-01-05 25:00", "2024-01-05 10:61", "Jan 5 2024 13:00 PM", "1900-02-29" } do
    files.refuses(table_of{ "2024-02-29", "2000-02-29", cell }, INFER, "line 4", cell, "not exist")
  end
  files.refuses(table_of{ "13/01/2024", "14/01/2024", "01/15/2024" }, INFER, "line 4", "days first")
  files.refuses(table_of{ "2024-02-29", "2000-02-29", "soon" }, INFER, "line 4", "not a date")
end)

tap.test("codes that only resemble dates are none", function()
  for _, cells in ipairs{ { "2011-12", "2012-13" }, { "1.2.10", "1.40.33" }, { "May", "June" },
    { "10:00-11:00", "11:00-12:00" }, { "555-12-3456", "555-01-2024" } } do
    local data = files.load(table_of{ cells[1], cells[2], cells[1], cells[2] }, INFER)
    tap.equal({ cells[1], data.schema.roles }, { cells[1], "cnl" })
  end
end)

tap.test("digits alone are dates only if `dates` says so", function()
  tap.equal(files.load(table_of{ "20240105", "20240105" }, INFER).schema.roles, "nnl")
  tap.equal(seconds({ "20240105", "20240105000000", "1704412800", "1704412800000", "45296" },
    { dates = "when" }), { JANUARY_5, JANUARY_5, JANUARY_5, JANUARY_5, JANUARY_5 })
  files.refuses(table_of{ "452", "453" }, { dates = 1 }, "line 2", "not a date")
end)

tap.test("a last row of totals is skipped, though its date is a word", function()
  local text = ("2024-01-05,2,a\n"):rep(3) .. ("2024-01-06,3,b\n"):rep(3) .. "Total,15,all\n"
  tap.equal(#files.load("when,x,kind\n" .. text, INFER), 6)
  files.warned("totals")
end)

tap.test("an ARFF file has dates and text", function()
  local data = toise.load(tap.file("visits", "@attribute when date\n@attribute note string\n"
    .. "@attribute c {a,b}\n@data\n2024-01-05T00:00:00,'the card was lost',a\n"
    .. "?,'where is my card',b\n"))
  tap.equal({ data.column_types, data.x:totable()[1][1] }, { { "date", "text" }, JANUARY_5 })
end)

tap.done()
