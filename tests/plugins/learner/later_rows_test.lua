-- What blend and auto report, and choose, for rows later than the data.
local normal = require "support.normal"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

-- Makes a function that loads the rows from `first` to `last`, which are `step` seconds apart.
-- `cells` gives the rest of a row, which ends in y.
local function series(step)
  return function(header, first, last, cells, options)
    local lines = { "time," .. header }
    for i = first, last do
      lines[#lines + 1] = os.date("!%Y-%m-%d %H:%M:%S,", 1704067200 + step * i) .. cells(i)
    end
    return toise.load(tap.file("series.csv", table.concat(lines, "\n")), options)
  end
end

local hourly, daily = series(3600), series(86400)

-- The RMSE on the days after the training rows, by default 60, from the model as it is saved.
local function forecast_error(header, days, cells, horizon)
  math.randomseed(1)
  local model = learner.auto():fit(daily(header, 1, days, cells, { target = "y", id = false }))
  local later = daily(header, days + 1, days + (horizon or 60), cells, { like = model })
  return toise.model_from_bytes(model:bytes()):score(later, { measure = "rmse" })
end

tap.test("a daily cycle is predicted for the next week", function()
  math.randomseed(1)
  local function demand(hour)
    return 100 + 80 * math.sin(2 * math.pi * hour / 24) + 5 * normal()
  end
  local model = learner.auto():fit(hourly("y", 0, 335, demand, { target = "y" }))
  tap.ok(model:score(hourly("y", 336, 503, demand, { like = model })) > 0.95)
  tap.contains(model.report.summary, "r2 on later rows")
end)

tap.test("a level that has grown holds on, far past the data", function()
  math.randomseed(1)
  local function demand(hour)
    return math.min(hour, 250) + 80 * math.sin(2 * math.pi * hour / 24) + 5 * normal()
  end
  local model = learner.auto():fit(hourly("y", 0, 399, demand, { target = "y" }))
  tap.ok(model:score(hourly("y", 5000, 5099, demand, { like = model })) > 0.9)
end)

tap.test("a steady growth goes on", function()
  math.randomseed(1)
  local function demand(hour)
    return hour / 2 + 40 * math.sin(2 * math.pi * hour / 24) + 5 * normal()
  end
  local model = learner.auto():fit(hourly("y", 0, 399, demand, { target = "y" }))
  tap.ok(model:score(hourly("y", 400, 699, demand, { like = model })) > 0.95)
end)

tap.test("a growth in proportion leaves the quiet hours quiet, also in a saved model", function()
  math.randomseed(1)
  local function demand(hour)
    return (100 + hour / 2) * (hour % 24 < 8 and 0.02 or 1) + normal()
  end
  local model = learner.auto{ effort = 0.1 }:fit(hourly("y", 0, 599, demand, { target = "y" }))
  local later = hourly("y", 600, 899, demand, { like = model })
  -- A rise that all hours share adds 50 to the nights, on average.
  tap.ok(toise.model_from_bytes(model:bytes()):score(later, { measure = "rmse" }) < 15)
  tap.ok(model.report.scores[model.report.chosen] > 0.99)
end)

tap.test("a growth goes on past the new year, beside the month or the day of the year", function()
  for _, field in ipairs{ "month", "yday" } do
    tap.ok(forecast_error(field .. ",y", 305, function(day)
      local date = os.date("!*t", 1704067200 + 86400 * day)
      return ("%d,%g"):format(date[field], day / 5 + 5 * normal())
    end, 150) < 7)
  end
end)

tap.test("a growth that has levelled off does not go on", function()
  -- The line through all the rows would be off by 23.
  tap.ok(forecast_error("y", 300, function(day)
    return 200 * (1 - math.exp(-day / 100)) + 2 * normal()
  end) < 12)
end)

tap.test("a shift of the level lasts, also beside a trend and seasons", function()
  for _, case in ipairs{ { 750, 700 }, { 750, 600 }, { 1100, 1000, seasons = 20 } } do
    tap.ok(forecast_error("y", case[1], function(day)
      local others = case.seasons and day / 20 + case.seasons * math.sin(day / 58.13) or 0
      return (day > case[2] and 150 or 100) + others + 3 * normal()
    end) < 4.5)
  end
end)

tap.test("a model knows the level before a shift too", function()
  math.randomseed(1)
  local function sales(day)
    return (day > 450 and 150 or 100) + normal()
  end
  local model = learner.auto{ effort = 0.1 }:fit(daily("y", 1, 500, sales, { target = "y" }))
  tap.ok(model:score(daily("y", 440, 460, sales, { like = model }), { measure = "rmse" }) < 1.5)
end)

local function has_shift(data)
  return learner.blend{ "knn", trend = true }:fit(data):bytes():find('"trends"', 1, true) ~= nil
end

tap.test("no shift is seen in an event that is short, has ended, or has a cause", function()
  local function sales(is_high, discount_of)
    math.randomseed(1)
    return daily("discount,y", 1, 500, function(day)
      local discount = discount_of and discount_of(day) or day % 5
      return ("%g,%g"):format(discount, (is_high(day) and 150 or 100) + normal())
    end, { target = "y" })
  end
  tap.ok(has_shift(sales(function(day) return day > 450 end)))
  tap.ok(not has_shift(sales(function(day) return day > 488 end)))
  tap.ok(not has_shift(sales(function(day) return day > 440 and day < 500 end)))
  tap.ok(not has_shift(sales(function(day) return day > 450 and day % 3 > 0 end)))
  tap.ok(not has_shift(sales(function(day) return day > 450 end,
    function(day) return day > 450 and 6 or day % 5 end)))
end)

tap.test("a peak that has come every December is no shift", function()
  tap.ok(forecast_error("y", 1095, function(day)
    return (os.date("!*t", 1704067200 + 86400 * day).month == 12 and 160 or 100) + 3 * normal()
  end) < 6)
end)

tap.test("paydays are learned", function()
  tap.ok(forecast_error("y", 700, function(day)
    local is_last = os.date("!*t", 1704067200 + 86400 * (day + 1)).day == 1
    local is_middle = os.date("!*t", 1704067200 + 86400 * day).day == 15
    return ((is_last or is_middle) and 130 or 100) + 3 * normal()
  end) < 4)
end)

tap.test("a column that rises unevenly keeps its effect", function()
  tap.ok(forecast_error("price,y", 600, function(day)
    local price = 10 + math.min(day, 500) // 50 * 0.3 + (day > 560 and 3 or 0)
    return ("%g,%g"):format(price, 200 - 5 * price + normal())
  end) < 1.5)
  -- The target rises by 5,000 over the later days.
  tap.ok(forecast_error("users,y", 600, function(day)
    local users = 100 * math.exp(day / 190)
    return ("%g,%g"):format(users, 6 * users + 20 * normal())
  end) < 250)
end)

tap.test("a row with a blank date has its neighbour's elapsed time", function()
  local lines = { "day,y" }
  for day = 1, 50 do
    lines[day + 1] = (day == 45 and "" or os.date("!%Y-%m-%d", 86400 * day)) .. "," .. day / 3
  end
  local data = toise.load(tap.file("blank.csv", table.concat(lines, "\n")), { target = "y" })
  local codes = learner.encode():fit_transform(data).x
  tap.equal(codes:get(45, 1), codes:get(44, 1))
end)

tap.test("unrelated random walks seem predictable only if time is ignored", function()
  local forward, shuffled = {}, {}
  for seed = 1, 5 do
    for time, scores in pairs{ time = forward, [false] = shuffled } do
      math.randomseed(seed)
      local a, b, y = 0, 0, 0
      local report = learner.auto{ effort = 0.1 }:fit(hourly("a,b,y", 0, 299, function()
        a, b, y = a + normal(), b + normal(), y + normal()
        return ("%g,%g,%g"):format(a, b, y)
      end, { target = "y", time = time })).report
      scores[seed] = report.scores[report.chosen]
    end
  end
  table.sort(forward)
  table.sort(shuffled)
  tap.ok(forward[3] < 0.1 and shuffled[3] > 0.8)
end)

-- Row i is seen at the time -i, so the first rows are the latest.
local function backwards(count, outcome)
  local rows, outcomes, times = {}, {}, {}
  for i = 1, count do
    rows[i], times[i] = { math.sin(i), math.cos(3 * i) }, -i
    outcomes[i] = outcome(i, rows[i])
  end
  local labels = type(outcomes[1]) == "string" and outcomes or nil
  return toise.data(rows, labels, nil, { targets = not labels and outcomes or nil, times = times })
end

tap.test("members and the baseline are judged on the last quarter alone", function()
  local data = backwards(80, function(i, row) return row[1] + i / 40 end)
  local earlier, later = data:split{ train = 0.75 }
  local report = learner.blend{ "kernel_ridge", left_out = true }:fit(data).report
  local model = learner.kernel_ridge():fit(earlier)
  tap.equal({ report.forward, report.judged }, { true, 20 })
  tap.near(report.scores[1], model:score(later), 1e-9)
  for i, row in ipairs(report.left_out:totable()) do
    tap.equal(row[1] == row[1], i <= 20)
  end
  tap.near(learner.auto():fit(data).report.scores[1], learner.knn():fit(earlier):score(later), 1e-9)
end)

tap.test("a class may end before the later rows, or begin with them", function()
  local data = backwards(120, function(i, row)
    return i > 100 and "old" or i <= 3 and "new" or row[1] > 0 and "up" or "down"
  end)
  local earlier, later = data:split{ train = 0.75 }
  local model = learner.blend{ "knn", left_out = true }:fit(data)
  tap.near(model.report.score, learner.knn():fit(earlier):score(later), 1e-12)
  local shares = learner.knn():fit(earlier):probabilities(later):totable()
  tap.equal({ #model.classes, #shares[1] }, { 4, 3 })
  model:save(tap.file("later.npz"))
  tap.equal(toise.load_model(tap.file("later.npz")):predict(data), model:predict(data))
end)

tap.test("later rows of one outcome cannot judge, and a warning says so", function()
  local data = backwards(60, function(i) return i <= 30 and "late" or "early" end)
  local warnings, model = runtime.warnings_of(function() return learner.auto():fit(data) end)
  tap.contains(model.report.summary, "in cross-validation")
  tap.contains(table.concat(warnings), "ignores the times")
end)

tap.test("clamp holds clocks at the present, and other columns near their range", function()
  local rows, times = {}, {}
  for i = 1, 21 do
    local time = 8 * i % 21
    rows[i], times[i] = { time, -2 * time, time % 5, time >= 18 and 1 or 0 }, time
  end
  local data = toise.data(rows, nil, nil, { times = times })
  local query = toise.data{ { 99, -99, 99, 1 }, { 3, -6, 3, 0 } }
  for recent, first in pairs{ [0] = { 20, -40 }, [0.25] = { 15, -30 } } do
    tap.equal(learner.clamp{ recent = recent }:fit(data):transform(query).x:totable(),
      { { first[1], first[2], 8, 1 }, { 3, -6, 3, 0 } })
  end
end)

tap.test("a file with the newest row first is judged as the same file reversed", function()
  math.randomseed(1)
  local walk = { [0] = 0 }
  for hour = 1, 199 do
    walk[hour] = walk[hour - 1] + normal()
  end
  local reports = {}
  for _, newest_first in ipairs{ false, true } do
    local lines = { "number,day,y" }
    for i = 0, 199 do
      local hour = newest_first and 199 - i or i
      lines[i + 2] = hour * hour .. os.date("!.5,%Y-%m-%d,", 1704067200 + 86400 * (hour // 4))
        .. walk[hour]
    end
    local data = toise.load(tap.file("walk.csv", table.concat(lines, "\n")),
      { target = "y", infer = true })
    local member = learner.pipeline{ "clamp", "scale", "knn" }
    local report = learner.blend{ member }:fit(data).report
    tap.equal({ report.forward, data.report.time_name }, { true, "day" })
    reports[#reports + 1] = report
  end
  tap.equal(reports[2].judged, reports[1].judged)
  tap.near(reports[2].score, reports[1].score, 1e-9)
end)

tap.test("clamp finds a clock that also runs within each time, newest first", function()
  local rows, times = {}, {}
  for i = 1, 21 do
    rows[i], times[i] = { 21 - i }, (21 - i) // 3
  end
  local model = learner.clamp{ recent = 0 }:fit(toise.data(rows, nil, nil, { times = times }))
  tap.equal(model:transform(toise.data{ { 99 } }).x:totable(), { { 20 } })
end)

tap.done()
