-- The protocol of table_peers.py for a learner of toise, and the ratios of its figures to a peer's.
local toise = require "toise"

local tables = {}

local FOLDS = 3

---@class TableResult
---@field error number The share of wrong labels, or the RMSE over the target's standard deviation.
---@field log_loss? number
---@field reported? number The same error, as the fits reported it.
---@field seconds? number To fit and predict one fold.

---@param path string A file in a folder named classes or values, with the outcome last.
---@return toise.Data
function tables.load(path)
  return toise.load(path, { id = false, target = path:find("values/[^/]*$") ~= nil })
end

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

---@param learner toise.Part It reports its score as auto does.
---@param data toise.Data
---@param with_copies? boolean Whether a third of the training rows are copies of the others.
---@return TableResult
function tables.measure(learner, data, with_copies)
  local sums, seconds, reported = { error = 0, log_loss = 0 }, 0, 0
  for fold = 0, FOLDS - 1 do
    local training, test = split(data, fold, with_copies)
    local start = toise.clock()
    local model = learner:fit(training)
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

---Small constants keep a table that is almost free of errors from deciding the mean.
---@param own TableResult
---@param peer TableResult
---@return { error: number?, log_loss: number?, rmse: number? }
function tables.ratios(own, peer)
  local ratio = (own.error + 0.005) / (peer.error + 0.005)
  if not own.log_loss then
    return { rmse = ratio }
  end
  return { error = ratio, log_loss = (own.log_loss + 0.02) / (peer.log_loss + 0.02) }
end

---The geometric mean of one of the ratios, over the tables that have it.
---@param ratios table[]
---@param key string
---@return number?
function tables.mean(ratios, key)
  local sum, count = 0, 0
  for _, ratio in ipairs(ratios) do
    if ratio[key] then
      sum, count = sum + math.log(ratio[key]), count + 1
    end
  end
  return count > 0 and math.exp(sum / count) or nil
end

return tables
