-- The codes of dates, large categories and text, and their way through fits and models.
local awkward = require "support.awkward"
local planted = require "support.planted"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local typed = require "support.typed"

local learner, map = toise.learner, awkward.map

local function column(matrix, j)
  return matrix:column(j):t():totable()[1]
end

local function width(matrix)
  return (select(2, matrix:shape()))
end

local function correlation(a, b)
  local x, y = toise.matrix{ a }, toise.matrix{ b }
  x, y = x - x:mean(), y - y:mean()
  return x:times(y):sum() / (x:norm() * y:norm())
end

local function noise()
  return math.random() + math.random() + math.random() - 1.5
end

local function training_codes(data, options)
  local embedded, model = learner.encode(options):fit_transform(data)
  return embedded.x, model
end

-- ---- Dates ----

local function dated(count, step, start)
  return typed.load("when,y", count, 1, function(i)
    return os.date("!%Y-%m-%d %H:%M:%S", start + (i - 1) * step) .. "," .. i % 7
  end, { target = "y" })
end

local function date_codes(data)
  return learner.encode():fit(data):transform(data).x
end

tap.test("a date gives its elapsed time, weekday, hour and cycles, also before 1970", function()
  for _, start in ipairs{ 1700000000, -40000000 } do
    local step = 31 * 3600
    local codes = date_codes(dated(400, step, start))
    local function of_each(rule)
      return map(column(codes, 1), function(_, i)
        return rule(os.date("!*t", start + (i - 1) * step), i)
      end)
    end
    local function hours(date) return date.hour + date.min / 60 + date.sec / 3600 end
    tap.equal(width(codes), 7)
    for j, expected in ipairs{
      of_each(function(_, i) return i end),
      of_each(function(date) return (date.wday + 5) % 7 end),
      of_each(hours),
      of_each(function(date) return math.sin(2 * math.pi * (date.yday - 0.5) / 365.25) end),
      of_each(function(date) return math.cos(2 * math.pi * (date.yday - 0.5) / 365.25) end),
      of_each(function(date) return math.sin(2 * math.pi * hours(date) / 24) end),
      of_each(function(date) return math.cos(2 * math.pi * hours(date) / 24) end),
    } do
      tap.near(correlation(column(codes, j), expected), 1, 1e-3)
      tap.near(codes:column(j):norm(), math.sqrt(400 / 7), 1e-9)
    end
  end
end)

tap.test("outcomes that follow the day of the month get it, over 400 years", function()
  local days = {}
  local codes = date_codes(typed.load("when,y", 4000, 1, function(i)
    local seconds = -5000000000 + 37 * 86400 * i
    days[i] = os.date("!*t", seconds + 86400).day == 1 and 31 or os.date("!*t", seconds).day
    return os.date("!%Y-%m-%d,", seconds) .. (days[i] == 15 and 3 or 0) + noise()
  end, { target = "y" }))
  tap.near(correlation(column(codes, width(codes)), days), 1, 1e-12)
end)

tap.test("codes that are constant, or whose cycle the rows do not complete, are dropped", function()
  tap.equal(width(date_codes(dated(400, 86400, 0))), 4) -- No hour, nor cycle of the day.
  tap.equal(width(date_codes(dated(30, 86400, 0))), 2) -- Nor that of the year.
  tap.equal(width(date_codes(dated(30, 60, 0))), 1)
end)

tap.test("a missing date is the mean one, and is marked if training rows had such gaps", function()
  local data = typed.load("when,size,y", 40, 1, function(i)
    return ("%s,%d,%d"):format(i == 5 and "" or ("2024-03-%02d"):format(i % 28 + 1), i % 3, i % 4)
  end, { target = "y", time = false })
  tap.near(date_codes(data):totable()[5], { 0, 0, 39 / 40, 2 }, 1e-12)
end)

-- ---- Categories ----

-- `effect` is the deviation of the stores' true means, beside noise of deviation 0.5.
local function stores(count, levels, effect, seed, options)
  local means = toise.randn(1, levels, 99):totable()[1]
  return typed.load("store,size,y", count, seed, function()
    local store = math.random(levels)
    return ("S%d,%.4f,%.4f"):format(store, math.random(), effect * means[store] + noise())
  end, options or { target = "y", categorical = "store" })
end

tap.test("a level's codes are its mean, log count and effect; a new level's are 0", function()
  -- Half of 50 levels have the mean 1 and half -1, in four rows that are each off by 1.5.
  local data = typed.load("store,size,y", 200, 1, function(i)
    local store = (i - 1) // 4
    return ("S%d,%d,%g"):format(store, (i - 1) % 4 // 2, store % 2 * 2 - 1 + (i % 2 * 3 - 1.5))
  end, { target = "y" })
  local model = learner.encode():fit(data)
  local within = 200 * 1.5 ^ 2 / 150
  local between = (200 / 49 - within) / 4
  local mean = 4 / (4 + within / between) / math.sqrt(1 + 1.5 ^ 2)
  local query =
    toise.load(tap.file("query.csv", "store,size\nS1,7\nS2,8\nnew,9\n,1\n"), { like = model })
  tap.near(model:transform(query).x:columns(1, 4), { { mean, math.log(4), 7, mean },
    { -mean, math.log(4), 8, -mean }, { 0, 0, 9, 0 }, { 0, 0, 1, 0 } }, 1e-12)
  tap.near(column(training_codes(data), 2), column(model:transform(data).x, 2), 0)
end)

tap.test("a level's effect is found beside a stronger column and another category", function()
  local effects = toise.randn(2, 80, 99):totable()
  local function sales(count, seed, options)
    return typed.load("store,product,size,y", count, seed, function()
      local store, product, size = math.random(80), math.random(80), math.random()
      return ("S%d,P%d,%.4f,%.4f"):format(store, product, size,
        effects[1][store] + effects[2][product] + 20 * size + noise())
    end, options)
  end
  local model = learner.auto{ effort = 0.1 }:fit(sales(1200, 1, { target = "y" }))
  -- The noise is 0.5, and with 15 rows a level the best fit errs by 0.54. Plain means give over 1.
  tap.ok(model:score(sales(1000, 2, { like = model }), { measure = "rmse" }) < 0.7)
end)

tap.test("a number may act differently at each level, and the reported score holds", function()
  local slopes = toise.randn(1, 100, 99):totable()[1]
  local function sales(count, seed, options)
    return typed.load("store,price,y", count, seed, function()
      local store, price = math.random(100), 2 * noise()
      return ("S%d,%.4f,%.4f"):format(store, price, 3 * slopes[store] * price + noise())
    end, options)
  end
  local model = learner.auto():fit(sales(2000, 1, { target = "y" }))
  local score = model:score(sales(2000, 2, { like = model }))
  tap.ok(score > 0.9) -- The noise leaves 0.97.
  tap.near(model.report.scores[model.report.chosen], score, 0.05)
end)

tap.test("the next stage's codes do not hold a row's own outcome, though a query's do", function()
  local data = stores(1500, 300, 0, 1)
  local codes, model = training_codes(data)
  for _, code in ipairs{ 1, 4 } do -- The mean and the effect.
    tap.ok(math.abs(correlation(column(codes, code), data:targets())) < 0.1)
    tap.ok(correlation(column(model:transform(data).x, code), data:targets()) > 0.35)
  end
  local seen
  local spy = toise.define.learner{ name = "spy", fit = function(given)
    seen = given.x
    return toise.eye(width(seen))
  end }
  learner.pipeline{ "encode", spy() }:fit(data)
  tap.near(seen, codes, 0)
end)

tap.test("a row's codes do not hold the outcomes of its copies, or of its group", function()
  local once = stores(600, 100, 0, 2)
  local rows = {}
  for i = 1, 3 * #once do
    rows[i] = i % #once + 1
  end
  local thrice = once:rows(rows)
  tap.ok(math.abs(correlation(column(training_codes(thrice), 1), thrice:targets())) < 0.15)

  local means = toise.randn(1, 300, 5):totable()[1]
  local grouped = typed.load("store,visit,size,y", 1500, 3, function(i)
    local visit = i % 300 + 1
    return ("S%d,v%d,%.4f,%.4f"):format(visit % 100, visit, math.random(), means[visit])
  end, { target = "y", group = "visit" })
  tap.ok(math.abs(correlation(column(training_codes(grouped), 1), grouped:targets())) < 0.2)
end)

tap.test("a classifier, also after tune, learns from codes without the rows' own labels", function()
  local function draw(seed, options)
    return typed.load("store,size,label", 900, seed, function()
      local size = math.random()
      return ("S%d,%.4f,%s"):format(math.random(300), size, size + noise() / 3 > 0.5 and "a" or "b")
    end, options)
  end
  local data = draw(1, { categorical = "store" })
  -- The size alone gives 0.87. Codes with the rows' own labels would be trusted instead.
  for _, part in ipairs{ learner.rml(), learner.tune{ candidates = { learner.rml() } } } do
    local model = part:fit(data, { classifier = learner.knn{ k = 25 } })
    tap.ok(model:score(draw(2, { like = model })) > 0.83)
  end
end)

tap.test("the reserved rows' outcomes are in no training row's codes", function()
  local function draw(changed)
    return typed.load("store,size,label", 500, 1, function(i)
      local label = math.random(2) == 1
      return ("S%d,%.4f,%s"):format(math.random(50), math.random(), label ~= (changed[i] or false))
    end, { categorical = "store" })
  end
  local data = draw{}
  local _, model = training_codes(data, { reserve = true })
  local reserved = model.report.reserved:totable()[1]
  tap.equal(#reserved, 100)
  -- Two reserved rows of different stores swap their labels, which keeps the classes' shares.
  local first, second = reserved[2] + 1, nil
  for i = 3, #reserved do
    local row = reserved[i] + 1
    second = data:labels()[row] ~= data:labels()[first] and row or second
  end
  local swapped = draw{ [first] = true, [second] = true }
  local function likeness(options)
    return correlation(column(training_codes(data, options), 1),
      column(training_codes(swapped, options), 1))
  end
  tap.ok(likeness{ reserve = true } > 0.9999 and likeness{} < 0.9999)
end)

tap.test("a weight of 2 gives the codes of two copies", function()
  local weighted = typed.load("store,when,size,w,y", 400, 1, function(i)
    return ("S%d,2024-%02d-11,%.4f,%d,%.4f"):format(i % 60, math.random(12), math.random(),
      math.random(0, 2), i % 60 / 30 + noise())
  end, { target = "y", weight = "w" })
  local rows = {}
  for i, weight in ipairs(weighted:weights()) do
    table.move({ i, i }, 1, weight, #rows + 1, rows)
  end
  local lines = {}
  for line in io.lines(tap.file("typed.csv")) do
    lines[#lines + 1] = line
  end
  local copied = typed.load(lines[1], #rows, 1, function(i) return lines[rows[i] + 1] end,
    { target = "y", ignore = "w" })
  local codes, model = training_codes(weighted)
  local copied_codes, copied_model = training_codes(copied)
  tap.near(codes:rows(rows), copied_codes, 1e-9)
  tap.near(model:transform(copied.x), copied_model:transform(copied.x), 1e-9)
end)

tap.test("the unit of the weights changes no code", function()
  local function codes(unit)
    return (training_codes(typed.load("store,note,w,y", 400, 1, function(i)
      return ("S%d,%s,%.17g,%.4f"):format(i % 60, typed.sentence(i % 3 + 1),
        unit * (0.5 + math.random()), i % 60 / 30 + noise())
    end, { target = "y", weight = "w" })))
  end
  tap.near(codes(1 / 1024), codes(1), 1e-9)
  tap.near(codes(1024), codes(1), 1e-9)
end)

tap.test("a pair of categories counts where neither does alone", function()
  local effects = toise.randn(45, 45, 1)
  local data = typed.load("from,to,size,y", 12000, 1, function()
    local a, b = math.random(45), math.random(45)
    return ("A%d,B%d,%.4f,%.3f"):format(a, b, math.random(), effects:get(a, b) + noise() / 3)
  end, { target = "y" })
  local train, test = data:split{ train = 0.8 }
  local model = learner.rml():fit(train, { classifier = learner.knn{ k = 20 } })
  tap.ok(model:score(test) > 0.85)
  local shares = model:importances()
  tap.ok(shares.from > 0.4 and shares.to > 0.4)
end)

local function made_up(number)
  return (("%05d"):format(number * 7919 % 100000):gsub("%d", function(digit)
    return ("bakoritume"):sub(digit + 1, digit + 1)
  end))
end

tap.test("beside pairs, texts match by words that the training rows lack", function()
  local function records(first)
    return typed.load("name", 200, 1, function(i)
      local number = first + 3 * ((i - 1) % 100)
      local last = i > 100 and "ltd" or made_up(number + 2)
      return ("%s %s %s"):format(made_up(number), made_up(number + 1), last)
    end, { label = false, text = "name" })
  end
  local similar = {}
  for i = 1, 100 do
    similar[i] = { i, i + 100 }
  end
  local model = learner.auto():fit(records(0), { similar = similar })
  local score = model:score(records(5000), { similar = similar, measure = "map" })
  tap.ok(score > 0.95)
  tap.near(model.report.scores[model.report.chosen], score, 0.05)
end)

tap.test("a category has at most twelve codes, however many the classes", function()
  local data = typed.load("store,size,label", 2000, 1, function(i)
    return ("S%d,%.4f,c%d"):format(i % 200, math.random() / 100, i % 100)
  end)
  local train, test = data:split{ train = 0.8 }
  local model = learner.knn():fit(train)
  tap.equal(width(model:transform(test).x), 13)
  tap.ok(model:score(test) > 0.95)
end)

tap.test("without outcomes, equal levels are near and all others far, new ones too", function()
  local data = stores(400, 100, 1, 1,
    { label = false, ignore = { "size", "y" }, categorical = "store" })
  local model = learner.identity():fit(data)
  local query = typed.load("store", 60, 1, function(i) return "S" .. 80 + (i + 1) // 2 end,
    { like = model })
  for i, row in ipairs(model:transform(query).x:distance2():sqrt():totable()) do
    for j, distance in ipairs(row) do
      local equal = (i + 1) // 2 == (j + 1) // 2
      tap.ok(equal and distance < 1e-6 or not equal and distance > 0.5)
    end
  end
end)

tap.test("a column of unique codes gets none, and alone it leaves one column of zeros", function()
  local data = typed.load("code,y", 100, 1, function(i) return ("K%d,%d"):format(i, i % 9) end,
    { target = "y", categorical = "code", id = false })
  local codes = learner.encode():fit(data):transform(data).x
  tap.equal({ width(codes), codes:norm() }, { 1, 0 })
end)

tap.test("numbers, gaps and indicators pass through, and expand still knows the columns", function()
  local data = typed.load("plan,when,size,y", 60, 1, function(i)
    return ("%s,2024-03-%02d,%s,%d"):format(("abc"):sub(i % 3 + 1, i % 3 + 1), math.random(28),
      i == 4 and "" or i % 11, i % 7)
  end, { target = "y" })
  local embedded = learner.encode():fit_transform(data)
  local codes = embedded.x
  tap.equal(embedded.features, { "plan=a", "plan=b", "plan=c", "when", "when", "size" })
  tap.near(codes:totable()[5][6], 5, 0)
  tap.ok(codes:get(4, 6) ~= codes:get(4, 6))
  local report = learner.expand{ ranks = false, steps = 0 }:fit(data).report.stages[2]
  tap.equal(report.kinds, { "step", "step", "step", "score", "score", "score", "gap" })
  tap.equal(report.columns, { 1, 1, 1, 4, 4, 6, 6 })
end)

-- ---- Models ----

local tickets = typed.tickets(240, 1)

tap.test("a training row is its own nearest neighbour, after loading and with more rows", function()
  local fitted = learner.rml():fit(tickets, { classifier = "knn" })
  local more = fitted:with_rows(typed.tickets(30, 2, { like = fitted }))
  for _, model in ipairs{ fitted, toise.model_from_bytes(fitted:bytes()), more } do
    local rows, distances, _, labels = model:neighbors(tickets, 3)
    for i, found in ipairs(rows:totable()) do
      tap.equal({ found[1], distances:get(i, 1), labels[i][1] }, { i, 0, tickets:labels()[i] })
      tap.ok(found[2] ~= i and found[3] ~= i and found[2] ~= found[3])
    end
  end
end)

tap.test("pairs alone teach which columns matter, and same sees the text", function()
  local rows = typed.tickets(240, 1, { label = false, ignore = "kind" })
  local similar, dissimilar = {}, {}
  for i = 1, #rows - 4 do
    similar[i], dissimilar[i] = { i, i + 3 }, { i, i + 4 }
  end
  local model = learner.gmml():fit(rows, { similar = similar, dissimilar = dissimilar })
  local x = typed.tickets(90, 2, { like = model }).x:totable()
  local right = 0
  for i = 1, 86 do
    right = right + (model:same(x[i], x[i + 3]) > model:same(x[i], x[i + 1]) and 1 or 0)
  end
  tap.ok(right >= 75, right)
end)

tap.test("importances name the file's columns, though the saved model holds no text", function()
  local bytes = learner.rml():fit(typed.tickets(300, 3), { classifier = "knn" }):bytes()
  collectgarbage()
  for _, word in ipairs{ "refund", "password", "S17" } do
    tap.ok(not bytes:find(word, 1, true))
  end
  local shares = toise.model_from_bytes(bytes):importances()
  tap.ok(shares.note > 0.7)
  tap.near(shares.note + shares.shop + shares.opened + shares.plan + shares.size, 1, 1e-12)
end)

tap.test("a model with codes has no matrix to give, and says why", function()
  local model = learner.rml():fit(tickets)
  tap.fails(function() model:components() end, "dates, categories or text")
  tap.fails(function() model:export(tap.file("map.npz")) end, "dates, categories or text")
end)

tap.test("warnings name the file's column, and take no hash for a quantity", function()
  local function warned(line)
    return table.concat(runtime.warnings_of(function()
      learner.knn():fit(typed.load("store,reason,size,label", 900, 1, line, { text = "reason" }))
    end), "\n")
  end
  local function row(store, reason, size, label)
    return ("S%d,%s,%.6g,c%d"):format(store, reason, size, label)
  end
  tap.equal(warned(function(i)
    return row(math.random(45), typed.sentence(1), math.random(), i % 2)
  end), "")
  tap.equal(warned(function(i)
    return row(math.random(45), i % 2 == 0 and "a fine book" or "a dull book", math.random(), i % 2)
  end), "")
  tap.contains(warned(function(i) return row(i % 46, typed.sentence(1), math.random(), i % 2) end),
    'column "store" alone gives the label away')
  tap.contains(warned(function(i)
    return row(math.random(45), i % 2 == 0 and typed.sentence(1) or "", math.random(), i % 2)
  end), 'column "reason"', 'filled only for class "c0"')
  tap.contains(warned(function(i)
    return row(math.random(45), typed.sentence(1), math.random() * 1e9, i % 2)
  end), 'column "size" is over a million times as wide')
end)

tap.test("cross-validation codes each fold afresh, so noise scores as noise", function()
  local data = typed.load("store,note,label", 600, 1, function()
    return ("S%d,%s,c%d"):format(math.random(150), typed.sentence(math.random(3)), math.random(2))
  end, { categorical = "store" })
  local report = learner.tune{ candidates = { learner.knn{ k = 15 } } }:fit(data).report
  tap.near(report.scores[1], 0.5, 0.07)
end)

tap.test("the audit and clean find wrong labels by the text", function()
  local noisy, moved = typed.tickets(400, 4):mislabel{ rate = 0.1 }
  local function suspects(options)
    return planted.rows_with(toise.audit(noisy, options).suspect)
  end
  for _, found in ipairs{ suspects{}, suspects{ quick = true },
    learner.clean():fit(noisy).report.suspects } do
    local wrong, hits = {}, 0
    for _, row in ipairs(moved) do
      wrong[row] = true
    end
    for _, row in ipairs(found) do
      hits = hits + (wrong[row] and 1 or 0)
    end
    tap.ok(hits >= 0.75 * #moved and hits >= 0.7 * #found, ("%d of %d"):format(hits, #found))
  end
end)

-- ---- With no option but the outcome's ----

tap.test("auto continues a daily cycle from timestamps", function()
  local function hours(first, count, options)
    return typed.load("time,demand", count, first, function(i)
      local hour = first + i - 1
      return ("%s,%.1f"):format(os.date("!%Y-%m-%d %H:%M:%S", 1704067200 + 3600 * hour),
        100 + 50 * math.sin(2 * math.pi * hour / 24) + 10 * noise())
    end, options)
  end
  local model = learner.auto():fit(hours(0, 336, { target = "demand" }))
  tap.ok(model:score(hours(336, 96, { like = model })) > 0.95)
end)

tap.test("auto learns the effects of 260 stores", function()
  local model = learner.auto():fit(stores(2000, 260, 3, 1, { target = "y" }))
  tap.ok(model:score(stores(500, 260, 3, 2, { like = model })) > 0.9)
end)

tap.test("auto learns a list in which a large category alone decides the label", function()
  local function merchants(count, seed, options)
    return typed.load("merchant,label", count, seed, function()
      local merchant = math.random(100)
      return ("M%d,c%d"):format(merchant, merchant % 3)
    end, options)
  end
  local model = learner.auto():fit(merchants(800, 1))
  tap.ok(model:score(merchants(200, 2, { like = model })) > 0.95)
end)

tap.test("auto classifies a file of text and labels", function()
  local function messages(count, seed, options)
    return typed.load("text,label", count, seed, function(i)
      return typed.sentence(i % 3 + 1) .. ",c" .. i % 3
    end, options)
  end
  local model = learner.auto():fit(messages(90, 1))
  tap.ok(model:score(messages(90, 2, { like = model })) > 0.95)
end)

tap.done()
