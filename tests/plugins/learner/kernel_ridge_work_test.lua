-- How much work kernel_ridge does, and what its model holds.
local awkward = require "support.awkward"
local instruction_sets = require "support.instruction_sets"
local outcomes = require "support.outcomes"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"

local learner, map, targets, wave = toise.learner, awkward.map, outcomes.targets, outcomes.wave

local function at_effort(effort)
  return learner.blend{ learners = { "kernel_ridge" }, effort = effort }
end

tap.test("the operations for a row have no cliff where blocks begin or multiply", function()
  local quick, operations = learner.kernel_ridge{ map = "scalar", batch = 16 }, {}
  for _, rows in ipairs{ 1700, 1800, 2000, 3900, 4100 } do
    local report = quick:fit(targets(rows, 2, 1, wave)).report
    local b, m = rows / report.blocks, report.landmarks
    operations[#operations + 1] = 2 / 3 * b * b + 3 * b * m + 3 * m * m
    tap.equal(report.blocks == 1, rows == 1700)
  end
  local least, most = math.min(table.unpack(operations)), math.max(table.unpack(operations))
  tap.ok(most < 1.25 * least, most / least)
end)

tap.test("more effort predicts better, and the least still learns", function()
  local function bumps(row)
    return math.sin(2 * row[1]) * math.cos(2 * row[2]) + row[3] * row[4] / 2
  end
  local train, test = targets(1500, 8, 1, bumps), targets(500, 8, 2, bumps)
  local scores = map({ 0.01, 0.1, 1 }, function(effort)
    return at_effort(effort):fit(train):score(test)
  end)
  tap.ok(0.5 < scores[1] and scores[1] < scores[2] and scores[2] < scores[3],
    table.concat(scores, " "))
end)

tap.test("a class of one row in thirty is found, and keeps its true share", function()
  local function draw(count, seed)
    local rows = toise.randn(count, 6, seed):totable()
    local chances = map(rows, function(row) return 1 / (1 + math.exp(5 - 2 * row[1])) end)
    math.randomseed(seed)
    return toise.data(rows, map(chances, function(chance)
      return math.random() < chance and "rare" or "usual"
    end)), chances
  end
  local model, test, chances = learner.kernel_ridge():fit((draw(4000, 1))), draw(1000, 2)
  local column, share = model.classes[1] == "rare" and 1 or 2, toise.matrix{ chances }:mean()
  local gap, gap_of_share, mean = 0, 0, 0
  for i, row in ipairs(model:probabilities(test):totable()) do
    gap = gap + math.abs(row[column] - chances[i])
    gap_of_share = gap_of_share + math.abs(share - chances[i])
    mean = mean + row[column] / #chances
  end
  tap.ok(gap < gap_of_share / 2, gap / gap_of_share)
  -- The count of rare rows has a deviation of 9 %. The batches have five times their share.
  tap.near(mean / share, 1, 0.27)
end)

local in_blocks =
  learner.kernel_ridge{ map = "scalar", block = 70, landmarks = 45, left_out = true }

tap.test("blocks give the same model under every instruction set", function()
  local data, first = outcomes.coin_tosses(330, 1), nil
  instruction_sets(function()
    local model = in_blocks:fit(data)
    first = first or model
    tap.near(model.report.left_out, first.report.left_out, 1e-3)
    tap.near(model:probabilities(data), first:probabilities(data), 1e-3)
  end)
end)

tap.test("blocks give the same bits on any count of threads", function()
  local data = targets(490, 3, 1, wave)
  local files = map({ 1, 2, 3 }, function(threads)
    local _ <close> = runtime.limit{ threads = threads }
    return in_blocks:fit(data):bytes()
  end)
  tap.ok(files[1] == files[2] and files[1] == files[3])
end)

tap.test("a model file takes four bytes for each cell of the training rows", function()
  local quick = learner.kernel_ridge{ map = "scalar", codes = "identity", batch = 16 }
  local function size(rows)
    return #quick:fit(targets(rows, 100, 1, wave)):bytes()
  end
  tap.near((size(900) - size(400)) / (500 * 100), 4, 0.25)
end)

tap.test("two rows, a class of one row and a column of one value give finite models", function()
  for _, data in ipairs{
    toise.data({ { 1 }, { 2 } }, { "a", "b" }),
    toise.data({ { 1, 0 / 0 }, { 2, 5 }, { 4, 0 / 0 } }, { "a", "b", "b" }, nil,
      { missing = "keep" }),
    toise.data(toise.randn(1100, 2, 1), map(toise.ones(1100, 1):totable(), function(_, i)
      return i == 7 and "lone" or "usual"
    end)),
  } do
    tap.near(at_effort(0.1):fit(data):probabilities(data):mean(), 0.5, 1e-9)
  end
end)

tap.done()
