-- The warning of a column that alone gives the outcome away.
local command = require "support.command"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

-- A table whose column "told" is tell(outcome), beside two of noise. Each row comes `copies` times.
local function table_of(rows, draw, tell, copies)
  local lines = { "a,told,b,outcome" }
  for _ = 1, rows do
    local outcome = draw()
    local line = table.concat({ normal(), tell(outcome), normal(), outcome }, ",")
    for _ = 1, copies or 1 do
      lines[#lines + 1] = line
    end
  end
  return toise.load(tap.file("table.csv", table.concat(lines, "\n")), { infer = true })
end

local function leaks_in(model)
  local found = {}
  for _, warning in ipairs(model.report.warnings) do
    found[#found + 1] = warning:match("^column (.-) alone gives")
  end
  return found
end

local function leaks(data)
  return leaks_in(learner.pipeline{ "impute", "scale", "knn" }:fit(data))
end

local function one_of(...)
  local choices = { ... }
  return function() return choices[math.random(#choices)] end
end

local two, three, reason = one_of("p", "q"), one_of("p", "q", "r"), one_of("moved", "price")
local function rare() return math.random() < 0.02 and "p" or "q" end
local function amount() return math.exp(normal()) end
local function claim() return math.random(2) == 1 and 0 or amount() end

for _, case in ipairs{
  { "a reason for one class", two, function(y) return y == "p" and reason() or "" end },
  { "a reason for one class of three", three, function(y) return y == "p" and reason() or "" end },
  { "a reason for most of a class", two,
    function(y) return y == "p" and math.random() < 0.75 and reason() or "" end },
  { "a number for a rare class", rare, function(y) return y == "p" and normal() or "" end },
  { "a gap for one class", three, function(y) return y == "p" and "" or normal() end },
  { "another name for each class", three, function(y) return "is " .. y end },
  { "a code with a few slips", two,
    function(y) return (y == "p") ~= (math.random() < 0.004) and 1 or 0 end },
  { "a refund", two, function(y) return y == "p" and amount() or 0 end },
  { "a score of the label", two, function(y) return (y == "p" and 20 or 0) + normal() end },
  { "the target in another unit", amount, function(y) return 1.2 * y end },
  { "a falling logarithm", amount, function(y) return ("%.2f"):format(-math.log(y)) end },
  { "a kind only for a claim", claim, function(y) return y > 0 and reason() or "" end },
} do
  tap.test(case[1] .. " is reported as a leak", function()
    for seed, rows in ipairs{ 1500, 3000 } do
      math.randomseed(seed)
      tap.equal(leaks(table_of(rows, case[2], case[3])), { '"told"' })
    end
  end)
end

for _, case in ipairs{
  { "a strong measurement", two, function(y) return (y == "p" and 3.3 or 0) + normal() end },
  { "a strong category", two, function(y) return math.random() < 0.9 and y or two() end },
  { "a column with 99.9 % of the variance", normal, function(y) return y + 0.03 * normal() end },
  { "gaps at random", rare, function() return math.random(20) == 1 and "" or normal() end },
  { "a rarely filled column", two, function() return math.random(20) == 1 and normal() or "" end },
} do
  tap.test(case[1] .. " is no leak, even in rows that repeat", function()
    for seed, copies in ipairs{ 1, 2, 8 } do
      math.randomseed(seed)
      tap.equal(leaks(table_of(500, case[2], case[3], copies)), {})
    end
  end)
end

tap.test("no bundled set has a leak", function()
  for _, name in ipairs{ "iris", "wine", "breast", "ionosphere", "scale", "vehicle" } do
    tap.equal(leaks((toise.dataset(name))), {})
  end
end)

tap.test("the host hears of a leak once, under the column's own name", function()
  math.randomseed(1)
  local data = table_of(100, two, function(y) return y == "p" and 1 or 0 end)
  for _, name in ipairs{ "scale", "discriminant", "knn" } do
    local heard = {}
    local before = toise.on_warning(function(message) heard[#heard + 1] = message end)
    local model = learner[name]():fit(data, { classifier = "knn" })
    toise.on_warning(before)
    tap.equal({ leaks_in(model), heard }, { { '"told"' }, model.report.warnings })
  end
  tap.equal(leaks_in(learner.knn():fit(toise.data(data.x, data:labels()))), { "2" })
  tap.equal(leaks_in(learner.rgml():fit(data)), { '"told"' })
  tap.equal(leaks_in(learner.scale():fit(data)), {})
end)

tap.test("a comparison warns too, and once", function()
  table_of(200, two, function(outcome) return outcome == "p" and reason() or "" end)
  local said = table.concat{ command.succeeds("toise compare table.csv --learner identity") }
  tap.equal(select(2, said:gsub('column "told" alone gives', "")), 1)
end)

tap.done()
