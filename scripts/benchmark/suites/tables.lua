-- auto's error on tables beside the error that it reports, and its time as the rows grow.
--
-- TOISE_TABLES names a folder with classes/*.csv.gz and values/*.csv.gz, each with its outcome
-- last. Row i (from 0) is tested in fold i mod 3.
local bench = require "bench"
local toise = require "toise"

local FOLDS = 3

-- These are added before a mean is taken, so that a table almost free of errors cannot decide it.
local ERROR_FLOOR, LOG_LOSS_FLOOR = 0.005, 0.02

local GROWING_ROWS = { 100, 300, 1000, 3000, 10000, 30000, 100000 }

---@class TableResult
---@field error number The share of wrong labels, or the RMSE over the target's standard deviation.
---@field log_loss? number
---@field reported number The same error, as the fits reported it.
---@field seconds number To fit and predict one fold.

local function split(data, fold, with_copies)
  local training, test = {}, {}
  for row = 1, #data do
    table.insert((row - 1) % FOLDS == fold and test or training, row)
  end
  local originals = #training
  math.randomseed(fold)
  for _ = 1, with_copies and originals // 2 or 0 do
    training[#training + 1] = training[math.random(originals)]
  end
  return data:rows(training), data:rows(test)
end

local function add_classes(sums, model, test, probabilities)
  local labels, positions = assert(test:labels()), {}
  for position, class in ipairs(model.classes) do
    positions[class] = position
  end
  for row, shares in ipairs(probabilities:totable()) do
    local own = shares[positions[labels[row]]] or 0
    sums.error = sums.error + (own < math.max(table.unpack(shares)) and 1 or 0)
    sums.log_loss = sums.log_loss - math.log(math.max(own, 1e-4))
  end
end

local function variance(numbers)
  local column = toise.matrix{ numbers }
  local centred = column - column:mean()
  return centred:times(centred):mean()
end

---@param data toise.Data
---@param with_copies? boolean Whether a third of the training rows are copies of the others.
---@return TableResult
local function measure(data, with_copies)
  local sums, seconds, reported = { error = 0, log_loss = 0 }, 0, 0
  for fold = 0, FOLDS - 1 do
    local training, test = split(data, fold, with_copies)
    local start = toise.clock()
    local model = toise.learner.auto():fit(training)
    local answers = data.has_targets and model:predict(test) or model:probabilities(test)
    seconds = seconds + (toise.clock() - start) / FOLDS
    reported = reported + (1 - model.report.scores[model.report.chosen]) / FOLDS
    if data.has_targets then
      for row, target in ipairs(assert(test:targets())) do
        sums.error = sums.error + (answers[row] - target) ^ 2
      end
    else
      add_classes(sums, model, test, answers)
    end
  end
  if data.has_targets then
    return { error = math.sqrt(sums.error / #data / variance(data:targets())),
      reported = math.sqrt(reported), seconds = seconds }
  end
  return { error = sums.error / #data, log_loss = sums.log_loss / #data, reported = reported,
    seconds = seconds }
end

---@param numbers number[]
---@return number|string mean It is empty if there are no numbers.
local function geometric_mean(numbers)
  local sum = 0
  for _, number in ipairs(numbers) do
    sum = sum + math.log(number)
  end
  return #numbers > 0 and math.exp(sum / #numbers) or ""
end

---A report on the tables of TOISE_TABLES, which `report` gets as an iterator of names and data.
---@param report fun(tables: fun(): string?, toise.Data)
---@return fun()
local function on_tables(report)
  return function()
    local folder = os.getenv("TOISE_TABLES")
    if not folder then
      print("\nSet TOISE_TABLES to a folder of tables, to run auto on them.")
      return
    end
    report(coroutine.wrap(function()
      for path in bench.run("find", folder, "-name", "*.csv.gz"):gmatch("[^\n]+") do
        local data = toise.load(path, { id = false, target = path:find("values/[^/]*$") ~= nil })
        coroutine.yield(path:match("([^/]*)%.csv%.gz$"), data)
      end
    end))
  end
end

local function print_errors(tables)
  local errors, log_losses, rmses, seconds = {}, {}, {}, 0
  bench.print_header{ "Table", "Error", "Log-loss", "Seconds" }
  for name, data in tables do
    local own = measure(data)
    bench.print_row{ name, own.error, own.log_loss or "", own.seconds }
    table.insert(own.log_loss and errors or rmses, own.error + ERROR_FLOOR)
    log_losses[#log_losses + 1] = own.log_loss and own.log_loss + LOG_LOSS_FLOOR
    seconds = seconds + own.seconds
  end
  bench.print_header{ "Mean error", "Mean log-loss", "Mean RMSE", "Seconds in all" }
  bench.print_row{ geometric_mean(errors), geometric_mean(log_losses), geometric_mean(rmses),
    seconds }
end

---@param result TableResult
---@return number
local function reported_over_held_out(result)
  return (result.reported + ERROR_FLOOR) / (result.error + ERROR_FLOOR)
end

local function print_reports(tables)
  local plain_ratios, copied_ratios = {}, {}
  bench.print_header{ "Table", "Reported", "Held out", "With copies: reported", "Held out" }
  for name, data in tables do
    local plain, copied = measure(data), measure(data, true)
    bench.print_row{ name, plain.reported, plain.error, copied.reported, copied.error }
    table.insert(plain_ratios, reported_over_held_out(plain))
    table.insert(copied_ratios, reported_over_held_out(copied))
  end
  bench.print_header{ "Reported over held out", "With copies" }
  bench.print_row{ geometric_mean(plain_ratios), geometric_mean(copied_ratios) }
end

-- Friedman's first function, of five of ten nearly uniform columns, with noise of deviation 1.
local function friedman(count, seed)
  local function logistic(value)
    return 1 / (1 + math.exp(-1.7 * value))
  end
  local x = toise.randn(count, 10, seed):map(logistic)
  local noise, targets = toise.randn(count, 1, seed + 1), {}
  for row = 1, count do
    targets[row] = 10 * math.sin(math.pi * x:get(row, 1) * x:get(row, 2))
      + 20 * (x:get(row, 3) - 0.5) ^ 2 + 10 * x:get(row, 4) + 5 * x:get(row, 5) + noise:get(row, 1)
  end
  return toise.data(x, nil, nil, { targets = targets })
end

local function print_growth()
  local test, earlier = friedman(10000, 3), {}
  bench.print_header{ "Rows", "Seconds", "Factor on a tenth of the rows", "R²" }
  for _, count in ipairs(GROWING_ROWS) do
    local data = friedman(count, 1)
    local start = toise.clock()
    local model = toise.learner.auto():fit(data)
    local seconds, tenth = toise.clock() - start, earlier[count // 10]
    earlier[count] = seconds
    bench.print_row{ tostring(count), seconds, tenth and seconds / tenth or "", model:score(test) }
  end
end

---@type Workload[]
return {
  { name = "auto-tables", report = on_tables(print_errors) },
  { name = "auto-reports", report = on_tables(print_reports) },
  { name = "auto-growth", report = print_growth },
  { name = "auto-million", prepare = function(share)
    local data = friedman(math.floor(1e6 * share), 1)
    return function() return toise.learner.auto():fit(data) end,
      function(model) return model:score(friedman(10000, 3)) end
  end },
}
