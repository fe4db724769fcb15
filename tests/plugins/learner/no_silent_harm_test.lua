-- Tables that look harmless and can ruin a model. On each, every registered learner keeps its
-- accuracy on new rows, or says what is wrong. A new learner is covered unasked.
local awkward = require "support.awkward"
local tap = require "support.tap"
local toise = require "toise"

local clouds, fit, map = awkward.clouds, awkward.fit, awkward.map

-- Three classes far apart, after change(row, i).
local function sample(count, seed, change)
  local rows, labels = clouds(count, 3, 8, seed)
  for i, row in ipairs(rows) do
    change(row, i)
  end
  return toise.data(rows, labels)
end

-- Training and test rows. The test's rows are numbered on from the training's.
local function both(change)
  return { train = sample(60, 1, change),
    test = sample(60, 2, function(row, i) change(row, i + 60) end) }
end

local noise = toise.randn(1, 120, 3):totable()[1]

local function multiplied(factor)
  return both(function(row)
    for j, value in ipairs(row) do
      row[j] = value * factor
    end
  end)
end

local function with_cell(value)
  return both(function(row, i) row[2] = i == 7 and value or row[2] end)
end

-- `excuse` is what a warning or an error must mention if the accuracy is lost.
local CASES = {
  { "a column that is constant to rounding", both(function(row, i)
    -- Only new rows reach the second step.
    row[4] = 1 - (i == 5 and 1 or i > 60 and 2 or 0) * 2 ^ -53
  end) },
  { "a column a billion times wider", both(function(row, i) row[4] = 1e9 * noise[i] end),
    excuse = "column 4" },
  { "a column of timestamps", both(function(row, i) row[4] = 1.7e18 + 1e16 * noise[i] end),
    excuse = "column 4" },
  { "one cell of 999999999", with_cell(999999999), excuse = "row 7 holds 999999999" },
  { "one cell of 3.4e38", with_cell(3.4e38), excuse = "row 7 holds 3.4e+38" },
  { "rows multiplied by 1e160", multiplied(1e160), excuse = "too large" },
  { "rows multiplied by 1e-170", multiplied(1e-170), excuse = "too small" },
}

local function check_case(part, case)
  local ok, model = pcall(fit, part, case[2].train)
  local accuracy = ok and model:score(case[2].test)
  local said = ok and table.concat(model.report.warnings, "\n") or tostring(model)
  tap.ok(accuracy and accuracy >= 0.85 or case.excuse and said:find(case.excuse, 1, true),
    ("the accuracy is %s, and it says: %s"):format(accuracy, said))
end

-- Two columns of few values, so that most distances are tied. The label follows the first column
-- in four rows of five. The rows come sorted by label, the other way round, or mixed.
local function survey(order)
  local rows = {}
  for i = 0, 119 do
    local answer, agrees = i % 2, i // 6 % 5 > 0
    rows[i + 1] = { x = { answer, i // 2 % 3 }, label = (answer == 1) == agrees and "yes" or "no",
      place = noise[i + 1] }
  end
  table.sort(rows, function(a, b)
    if order == 0 or a.label == b.label then
      return a.place < b.place
    end
    return (a.label < b.label) == (order > 0)
  end)
  return toise.data(map(rows, function(row) return row.x end),
    map(rows, function(row) return row.label end))
end

-- The third column alone tells three large classes apart, beside two wider ones of noise. Beyond
-- them lies a tail of classes of two rows, which only the wide columns tell apart.
local function with_tail(count, tail, seed)
  local rows, labels = toise.randn(count + 2 * tail, 3, seed):totable(), {}
  for i, row in ipairs(rows) do
    local tiny = (i - count + 1) // 2
    labels[i] = i <= count and "c" .. i % 3 or "tiny" .. tiny
    if i <= count then
      rows[i] = { 30 * row[1], 30 * row[2], i % 3 + row[3] / 10 }
    else
      rows[i] = { 500 + 20 * tiny + row[1], 500 + row[2], row[3] }
    end
  end
  return toise.data(rows, labels)
end

-- The learners that choose among others by their scores.
local SEARCHES = {
  auto = toise.learner.auto(),
  tune = toise.learner.tune{ candidates = { "identity", "rgml" } },
}

for _, part in ipairs(awkward.learners()) do
  for _, case in ipairs(CASES) do
    tap.test(("%s: %s does no silent harm"):format(part.name, case[1]), function()
      check_case(part, case)
    end)
  end

  tap.test(part.name .. ": the order of a discrete table does not change its quality", function()
    local mixed = survey(0)
    local expected = fit(part, mixed):score(mixed)
    for _, order in ipairs{ -1, 1 } do
      tap.near(fit(part, survey(order)):score(mixed), expected, 0.07)
    end
  end)

  if SEARCHES[part.name] then
    tap.test(part.name .. ": a long tail of tiny classes does not mislead it", function()
      local accuracy = fit(SEARCHES[part.name], with_tail(300, 50, 1)):score(with_tail(150, 0, 2))
      tap.ok(accuracy >= 0.9, ("the accuracy is %.2f"):format(accuracy))
    end)
  end
end

tap.done()
