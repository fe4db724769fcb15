-- The scores that `predict` tells, of rows that may come in batches, and that `neighbors` tells.
local output = require "toise.cli.output"

---@class toise.RunningScore
---@field model toise.Model
---@field measure? toise.Measure
---@field rows integer How many had a label or a target.
---@field is_partial? boolean Some batch had none.
---@field weighted_rows integer How many of the `rows` had a weight.
---@field right integer
---@field right_weight number
---@field classes string[] Those of the rows, by first appearance.
---@field seen table<string, boolean>
---@field weight number
---@field mean number Of the targets.
---@field deviation number Their standard deviation.
---@field rmse number
---@field data toise.Data The last batch. With a `measure`, it is the only one.
local Score = {}
Score.__index = Score

-- The measures that are shown as percentages.
local SHARES = { balanced = "balanced accuracy", map = "mean average precision", recall = "recall",
  ndcg = "ndcg", mrr = "mrr" }

-- A share in words, or nil for another measure. One with options goes by its expression.
local function share_text(measure, value)
  local is_name = type(measure) == "string"
  local name = SHARES[is_name and measure or measure.name]
  return name and ("%s %.2f %%")
    :format(is_name and name or tostring(measure):match("^measure%.(.*)"), 100 * value)
end

-- The root of a sum of squares, which may themselves be too large or too small for a float.
local function hypot(a, b)
  local larger = math.max(math.abs(a), math.abs(b))
  return larger == 0 and 0 or larger * math.sqrt((a / larger) ^ 2 + (b / larger) ^ 2)
end

-- Welford's update, by a row that has this share of all the weight so far.
local function add_number(self, target, predicted, share)
  local change, old, new = target - self.mean, math.sqrt(1 - share), math.sqrt(share)
  self.mean = self.mean + share * change
  self.deviation = old * hypot(self.deviation, new * change)
  self.rmse = hypot(old * self.rmse, new * (target - predicted))
end

---@param data toise.Data
---@param predicted? (string|number)[] The model's predictions, if they are at hand.
function Score:add(data, predicted)
  self.data = data
  local outcomes, weights = data:targets() or data:labels(), data:weights()
  if not outcomes then
    self.is_partial = true
    return
  end
  predicted = predicted or self.model:predict(data)
  self.rows = self.rows + #data
  self.weighted_rows = self.weighted_rows + (weights and #data or 0)
  for index, outcome in ipairs(outcomes) do
    local weight = weights and weights[index] or 1
    self.weight = self.weight + weight
    self.right = self.right + (outcome == predicted[index] and 1 or 0)
    self.right_weight = self.right_weight + (outcome == predicted[index] and weight or 0)
    if type(outcome) == "string" and not self.seen[outcome] then
      self.seen[outcome] = true
      table.insert(self.classes, outcome)
    elseif type(outcome) == "number" and weight > 0 and #self.model.classes == 0 then
      add_number(self, outcome, predicted[index], weight / self.weight)
    end
  end
end

-- Warns of the classes that the model has not seen. If that is all, they are placeholders.
local function has_known_class(model, classes)
  local known, new = {}, {}
  for _, class in ipairs(model.classes) do
    known[class] = true
  end
  for _, class in ipairs(classes) do
    new[#new + 1] = not known[class] and class or nil
  end
  local some = #new < #classes
  if #new > 0 then
    output.warn(("the model has never seen the %s %s%s"):format(#new == 1 and "class" or "classes",
      output.names(new), some and "" or ", so there is no score"))
  end
  return some
end

-- Four digits, but an error in the size of a price is written out.
local function figure(value)
  local is_written_out = math.abs(value) >= 1e3 and math.abs(value) < 1e12
  return (is_written_out and "%.0f" or "%.4g"):format(value)
end

local function describe(self)
  local measure, rows = self.measure, output.count(self.rows, "row")
  if #self.classes > 0 and (measure or "accuracy") == "accuracy" then
    return ("accuracy %.2f %%%s (%d of %s)"):format(100 * self.right_weight / self.weight,
      self.data:weights() and " by weight" or "", self.right, rows)
  elseif not measure then
    local r2 = self.deviation > 0 and ("%.4g"):format(1 - (self.rmse / self.deviation) ^ 2)
    return ("r2 %s, rmse %s (%s)"):format(r2 or "undefined", figure(self.rmse), rows)
  end
  local value = self.model:score(self.data, { measure = measure })
  return share_text(measure, value) or ("%s %s (%s)"):format(measure, figure(value), rows)
end

---Writes the score to standard error, or else why there is none.
function Score:tell()
  if self.rows == 0 then
    if self.measure then
      output.warn(self.data.report.path .. " has no labels, so there is no score")
    end
  elseif self.is_partial then
    output.warn("some rows have no label or target, so there is no score")
  elseif self.weighted_rows > 0 and self.weighted_rows < self.rows then
    output.warn("some rows have no weight, so there is no score")
  elseif self.weight == 0 then
    output.warn("the weights of all the rows are zero, so there is no score")
  elseif #self.classes == 0 and #self.model.classes > 0 then
    output.warn("the model predicts classes, and these rows have targets, so there is no score")
  elseif #self.classes == 0 or has_known_class(self.model, self.classes) then
    output.note(describe(self))
  end
end

local scores = {}

---@param model toise.Model
---@param measure? toise.Measure By default the accuracy, or r2 and rmse.
---@return toise.RunningScore
function scores.new(model, measure)
  return setmetatable({ model = model, measure = measure, rows = 0, right = 0, classes = {},
    seen = {}, weighted_rows = 0, weight = 0, right_weight = 0, mean = 0, deviation = 0,
    rmse = 0 }, Score)
end

---Says how well the model's documents answer these queries.
---@param model toise.Model
---@param queries toise.Data
---@param qrels string The file of judgements.
---@param measure? toise.Measure By default ndcg.
---@return string
function scores.of_search(model, queries, qrels, measure)
  measure = measure or "ndcg"
  local value = model:score(queries, { qrels = qrels, measure = measure })
  return share_text(measure, value) or ("%s %.4g"):format(measure, value)
end

return scores
