-- How a model does on new rows, in the form that `model.validation` has for left-out rows, so that
-- the report shows both alike. A new row goes by its number in its file, and never by its id.
local core = require "toise.core"
local lists = require "toise.report.lists"

local map = lists.map

local MOST_BINS, FEWEST_BIN_ROWS = 10, 10
local WORST_ROWS, SAMPLED_ROWS = 50, 500
local MOST_CELLS = 1 << 22 -- Probabilities are asked for so many at a time.
local LEAST_PROBABILITY = 1e-15 -- It stands for 0, as for a class that the model has never seen.

local function mean(rows, value)
  return lists.mean(map(rows, value), map(rows, function(row) return row.weight end))
end

-- Bins of equally many rows, by what was expected. Each has the mean of that and of what was
-- observed, its weight, and its mean absolute error.
local function calibration(rows, expected, observed)
  local order, bins = lists.top(map(rows, function(row) return -expected(row) end)), {}
  local count = math.min(MOST_BINS, #rows // FEWEST_BIN_ROWS)
  for bin = 1, count do
    local inside, weight = {}, 0
    for i = (bin - 1) * #rows // count + 1, bin * #rows // count do
      table.insert(inside, rows[order[i]])
      weight = weight + rows[order[i]].weight
    end
    bins[bin] = { mean(inside, expected), mean(inside, observed), weight,
      mean(inside, function(row) return math.abs(observed(row) - expected(row)) end) }
  end
  return count > 0 and core.matrix(bins) or nil
end

local function worst(rows, badness)
  local wrong = map(rows, function(row)
    return row.outcome ~= row.prediction and badness(row) or 0 / 0
  end)
  return map(lists.top(wrong, WORST_ROWS), function(i) return rows[i] end)
end

local function judge_numbers(rows)
  local function outcome(row) return row.outcome end
  local function miss(row) return math.abs(row.outcome - row.prediction) end
  local center = mean(rows, outcome)
  return {
    rmse = mean(rows, function(row) return miss(row) ^ 2 end) ^ 0.5,
    mae = mean(rows, miss),
    baseline_rmse = mean(rows, function(row) return (row.outcome - center) ^ 2 end) ^ 0.5,
    baseline_mae = mean(rows, function(row) return math.abs(row.outcome - center) end),
    calibration = calibration(rows, function(row) return row.prediction end, outcome),
    worst = worst(rows, miss),
    sample = core.matrix(map(lists.spread(#rows, SAMPLED_ROWS), function(i)
      return { rows[i].prediction, rows[i].outcome }
    end)),
  }
end

local function add_probabilities(rows, model, data, places)
  local step = math.max(1, MOST_CELLS // #model.classes)
  for first = 1, #rows, step do
    local batch = table.move(rows, first, math.min(#rows, first + step - 1), 1, {})
    local positions = map(batch, function(row) return row.position end)
    local probabilities = model:probabilities(data:rows(positions))
    for i, row in ipairs(batch) do
      row.confidence = probabilities:get(i, places[row.prediction])
      row.probability = places[row.outcome] and probabilities:get(i, places[row.outcome]) or 0
    end
  end
end

-- The classes that the model has never seen follow its own, as `names` tells.
local function judge_classes(rows, model, data)
  local names, places, entries, confusions, known = model.classes, {}, {}, {}, false
  for k, class in ipairs(names) do
    places[class] = k
  end
  add_probabilities(rows, model, data, places)
  for _, class in ipairs(data.classes) do
    known = known or places[class]
    if not places[class] then
      places[class], names[#names + 1] = #names + 1, class
    end
  end
  local classes = map(names, function() return { 0, 0 } end)
  for _, row in ipairs(rows) do
    local own = classes[places[row.outcome]]
    own[1] = own[1] + row.weight
    own[2] = own[2] + (row.outcome == row.prediction and row.weight or 0)
    local pair = places[row.outcome] * #names + places[row.prediction]
    if not entries[pair] then
      entries[pair] = { outcome = row.outcome, prediction = row.prediction, weight = 0 }
      table.insert(confusions, entries[pair])
    end
    entries[pair].weight = entries[pair].weight + row.weight
  end
  return known and {
    names = names,
    classes = core.matrix(classes),
    confusions = confusions,
    log_loss = mean(rows, function(row)
      return -math.log(math.max(row.probability, LEAST_PROBABILITY))
    end),
    calibration = calibration(rows, function(row) return row.confidence end,
      function(row) return row.outcome == row.prediction and 1 or 0 end),
    worst = worst(rows, function(row) return -row.probability end),
  } or nil
end

---@param model toise.Model
---@param data toise.Data
---@return table? record nil unless the rows have weight, and outcomes that the model could predict.
local function validate(model, data)
  local for_numbers = #model.classes == 0
  local outcomes = for_numbers and data:targets() or not for_numbers and data:labels()
  if not model.predicts or not outcomes then
    return nil
  end
  local predictions, weights, sources = model:predict(data), data:weights(), data:source_rows()
  local rows = {}
  for i, outcome in ipairs(outcomes) do
    local weight = weights and weights[i] or 1
    rows[#rows + 1] = weight > 0 and { position = i, row = sources[i], weight = weight,
      outcome = outcome, prediction = predictions[i] } or nil
  end
  local record = #rows > 0 and (for_numbers and judge_numbers or judge_classes)(rows, model, data)
    or nil
  if record then
    record.count = #rows
  end
  return record
end

return validate
