-- Learners that judge a row by its neighbours must not take its copy for one.
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner
local LEARNERS = {
  learner.nca(), learner.lmnn(), learner.mlkr(), learner.mcml(), learner.leave_one_out(),
  learner.gb_lmnn{ trees = 3 }, learner.mm_lmnn(), learner.scml(),
  learner.chi2_lmnn{ input = "measurements" }, learner.contrastive(), learner.triplet(),
}

-- The class is the sign of the product of two columns, among six.
local function sample(seed)
  local x, labels = toise.randn(60, 6, seed), {}
  for i = 1, 60 do
    labels[i] = x:get(i, 1) * x:get(i, 2) > 0 and "same" or "opposite"
  end
  return toise.data(x, labels)
end

-- All the rows, and then the first `count` again.
local function with_copies(data, count)
  local rows = {}
  for i = 1, #data + count do
    rows[i] = (i - 1) % #data + 1
  end
  return data:rows(rows)
end

for _, part in ipairs(LEARNERS) do
  tap.test(part.name .. " learns the same map when some or all rows come twice", function()
    for seed, count in ipairs{ 20, 60 } do
      local data = sample(seed)
      local expected = part:fit(data):transform(data.x)
      tap.near(part:fit(with_copies(data, count)):transform(data.x), expected, 1e-6)
    end
  end)
end

tap.test("a model that votes still has every row as a neighbour", function()
  local data = sample(3)
  local rows = learner.mm_lmnn():fit(with_copies(data, #data)):neighbors(data:rows{ 7 }, 2)
  local first, second = table.unpack(rows:totable()[1])
  tap.equal({ math.min(first, second), math.max(first, second) }, { 7, 67 })
end)

tap.test("equal rows with different labels all reach the objective", function()
  local data, seen = with_copies(sample(4), 60), nil
  local labels = data:labels()
  labels[61] = labels[1] == "same" and "opposite" or "same"
  local counter = toise.define.objective{
    name = "counter",
    evaluate = function(_, z)
      seen = z:shape()
      return z:dot(z), 2 * z
    end,
  }
  learner.minimize{ objective = counter() }:fit(toise.data(data.x, labels))
  tap.equal(seen, 61)
end)

tap.done()
