-- What automatic differentiation costs: Student's loss by its value, beside a derivative by hand.
local bench = require "bench"
local toise = require "toise"

local SECONDS_A_ROW = 0.5

local function value(t, dimension)
  return (3 + dimension) * (t / 3):log1p()
end

local function evaluate(t, dimension)
  return value(t, dimension), (3 + dimension) / (3 + t)
end

-- The least time of each loss's fit. They take turns, so a busy machine slows all alike.
local function milliseconds(name, data, losses)
  local least, start = {}, toise.clock()
  repeat
    for i, loss in ipairs(losses) do
      local before = toise.clock()
      toise.learner[name]{ loss = loss }:fit(data)
      least[i] = math.min(least[i] or math.huge, 1000 * (toise.clock() - before))
    end
  until toise.clock() - start > SECONDS_A_ROW
  return table.unpack(least)
end

local function report()
  local losses = {
    toise.define.loss{ name = "by_value", value = value }(),
    toise.define.loss{ name = "by_hand", evaluate = evaluate }(),
    toise.loss.student(),
  }
  bench.print_header{ "Data", "Learner", "By value, ms", "By hand, ms", "Ratio", "In C, ms" }
  for _, set in ipairs{ "iris", "vehicle", "letter" } do
    for _, name in ipairs{ "rgml", "rml" } do
      local automatic, by_hand, compiled = milliseconds(name, toise.dataset(set), losses)
      bench.print_row{ set, name, automatic, by_hand, automatic / by_hand, compiled }
    end
  end
end

---@type Workload[]
return { { name = "student_by_value", report = report } }
