-- A date by which the rows are nearly sorted is taken for their time.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"

local FIRST, DAY = 1704067200, 86400

local function days(count, day_of)
  local list = {}
  for row = 1, count do
    list[row] = (day_of or tonumber)(row)
  end
  return list
end

local function swap(list, i, j)
  list[i], list[j] = list[j], list[i]
  return list
end

local function shuffled(list)
  for i = #list, 2, -1 do
    swap(list, i, math.random(i))
  end
  return list
end

-- A file with a column of dates for each list of days, in which false is a gap.
local function text_of(...)
  local lines = { ("a,b,"):sub(1, 2 * select("#", ...)) .. "x,kind" }
  for row = 1, #... do
    local cells = {}
    for j, list in ipairs{ ... } do
      cells[j] = list[row] and os.date("!%Y-%m-%d", FIRST + DAY * list[row]) or ""
    end
    lines[row + 1] = ("%s,%.3f,k%d"):format(table.concat(cells, ","), math.sin(row), row % 2)
  end
  return table.concat(lines, "\n") .. "\n"
end

local function load(...)
  return files.load(text_of(...), { infer = true })
end

local function seconds(list)
  return days(#list, function(row) return FIRST + DAY * list[row] end)
end

tap.test("swapped rows and a panel have a time, in either direction", function()
  for _, list in ipairs{ swap(days(20), 7, 8), swap(days(100), 1, 100),
    days(100, function(row) return (row - 1) % 20 end),
    swap(days(120, function(row) return (row - 1) // 10 end), 15, 95) } do
    local reversed = days(#list, function(row) return list[#list + 1 - row] end)
    tap.equal({ load(list):times(), load(reversed):times() }, { seconds(list), seconds(reversed) })
  end
end)

tap.test("a gap takes its neighbour's time and stays a gap, also in a query", function()
  local list = { false, 2, 3, 4, false, 6, 7, 8, 9, 10 }
  local data = load(list)
  local query = files.load(text_of(list), { like = data })
  for _, rows in ipairs{ data, query } do
    tap.equal(rows:times(), seconds{ 2, 2, 3, 4, 4, 6, 7, 8, 9, 10 })
    tap.ok(rows.x:get(5, 1) ~= rows.x:get(5, 1))
  end
  tap.equal(#files.load(text_of{ false }, { like = data }), 1)
end)

tap.test("a date that is shuffled, mostly missing or mostly one value is no time", function()
  math.randomseed(1)
  for trial = 1, 200 do
    local count = 10 + trial % 20
    tap.equal({ load(shuffled(days(count))):times() }, {})
    tap.equal({ load(shuffled(days(2 * count, function(row) return row % 3 end))):times() }, {})
  end
  tap.equal({ load(days(100, function(row) return row % 2 == 0 and row end)):times() }, {})
  tap.equal({ load(days(100, function(row) return row % 20 == 1 and row or 0 end)):times() }, {})
end)

tap.test("dates that start again are no time if the runs are short, or beside groups", function()
  tap.equal({ load(days(400, function(row) return (row - 1) % 8 end)):times() }, {})
  local panel = text_of(days(400, function(row) return (row - 1) % 40 end))
  tap.ok(files.load(panel, { infer = true }):times())
  tap.equal({ files.load(panel, { infer = true, group = "x" }):times() }, {})
end)

tap.test("an exactly sorted date wins over a nearly sorted one", function()
  local with_gap = days(50, function(row) return row ~= 9 and row end)
  for _, near in ipairs{ swap(days(50), 7, 8), with_gap } do
    tap.equal(load(near, days(50)).report.time_name, "b")
    tap.equal(load(days(50), near).report.time_name, "a")
  end
end)

tap.test("the first batch decides the time of all, unless it is too short to tell", function()
  local list = swap(days(60), 7, 8)
  list[45] = false
  local path, times = tap.file("batches.csv", text_of(list)), {}
  for batch in toise.batches(path, { rows = 20 }) do
    table.move(assert(batch:times()), 1, #batch, #times + 1, times)
  end
  list[45] = 44
  tap.equal(times, seconds(list))
  for batch in toise.batches(path, { rows = 3 }) do
    tap.equal({ batch:times() }, {})
  end
end)

tap.done()
