local awkward = require "support.awkward"
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"

local learner, map = toise.learner, awkward.map

-- A row for each of `count` sets of normal draws z, which is make(z[1], z[2], ...).
local function drawn(count, seed, make)
  local draws = toise.randn(count, 6, seed):totable()
  return map(draws, function(z) return { make(table.unpack(z)) } end)
end

local function codes(model, rows)
  return model:transform(toise.data(rows, nil, nil, { missing = "keep" })).x:totable()
end

-- Two amounts that share a size, which varies far more than their ratio does.
local function amounts(size, own, other)
  return math.exp(size + 0.1 * own), math.exp(size + 0.1 * other)
end

local function fit_amounts()
  return learner.ratios():fit(toise.data(drawn(200, 1, amounts)))
end

tap.test("correlated columns are paired, the strongest first, and no others", function()
  for seed = 1, 3 do
    local data = toise.data(drawn(3000, seed, function(a, b, c, d, e)
      return a, b, c, a + d, math.exp(-5 * b + e), a > 0 and 1 or 0, c ^ 3
    end))
    tap.equal(learner.ratios():fit(data).report.pairs:totable(), { { 2, 5 }, { 1, 4 } })
    tap.equal(learner.ratios{ pairs = 1 }:fit(data).report.pairs:totable(), { { 2, 5 } })
    tap.equal(learner.ratios{ pairs = 0 }:fit(data):transform(data).x:bytes(), data.x:bytes())
  end
end)

tap.test("columns of one unit give their plain difference, and a ratio in its order", function()
  local rows = codes(fit_amounts(), { { -1, 2 }, { 1, 4 }, { 3, 3 }, { 0.7, 0.7 }, { 5, 1 } })
  tap.equal(map(rows, function(row) return { table.unpack(row, 1, 3) } end),
    { { -1, 2, -3 }, { 1, 4, -3 }, { 3, 3, 0 }, { 0.7, 0.7, 0 }, { 5, 1, 4 } })
  tap.ok(rows[1][4] < rows[2][4] and rows[2][4] < rows[3][4] and rows[4][4] < rows[5][4])
  tap.equal(rows[3][4], rows[4][4])
end)

tap.test("columns of other units are brought to one, and opposed ones are added", function()
  local rows = drawn(400, 1, function(a, b) return a, -1000 * (a + 0.01 * b) end)
  local coded = codes(learner.ratios():fit(toise.data(rows)), { { 2, -2000 }, { 4, -1000 } })
  tap.near({ coded[1][3], coded[2][3] }, { 0, 3 }, 0.03)
  tap.near(coded[1][4], coded[2][4], 1e-12)
end)

tap.test("a division by 0 and an overflow are finite, and a gap stays a gap", function()
  local rows = codes(fit_amounts(),
    { { 1, 0 }, { 1e6, 1 }, { -1, 0 }, { 0, 0 }, { 1.7e308, -1.7e308 }, { 0 / 0, 1 } })
  tap.ok(rows[2][4] < rows[1][4] and rows[1][4] < math.huge)
  tap.equal({ rows[3][4], rows[4][4] }, { -rows[1][4], 0 })
  tap.ok(rows[5][3] > 1.7e308 and rows[5][3] < math.huge)
  tap.ok(rows[6][3] ~= rows[6][3] and rows[6][4] ~= rows[6][4])
end)

tap.test("the order of the rows and their copies change no bit, past the sample's size", function()
  local data, others = toise.data(drawn(2500, 1, function(a, b) return a, 9 * a + b end)), {}
  for i = #data, 1, -1 do
    for _ = 0, i % 3 do
      others[#others + 1] = i
    end
  end
  tap.equal(learner.ratios():fit(data:rows(others)):transform(data).x:bytes(),
    learner.ratios():fit(data):transform(data).x:bytes())
end)

tap.test("a very wide table gets few pairs", function()
  local data = toise.data(toise.randn(30, 1, 1) * toise.ones(1, 20000) + toise.randn(30, 20000, 2))
  tap.equal(learner.ratios():fit(data).report.pairs:shape(), 32)
end)

tap.test("before a member of a blend, the pairs follow the effort", function()
  local x = toise.randn(60, 1, 1) * toise.ones(1, 16) + toise.randn(60, 16, 2)
  local data = toise.data(x, nil, nil, { targets = x:column(1) })
  local function fitted(effort, ratios)
    local member = learner.pipeline{ ratios, "knn" }
    return learner.blend{ learners = { member }, effort = effort }:fit(data):predict(x + 0.5)
  end
  tap.equal(fitted(0.25, learner.ratios()), fitted(0.25, learner.ratios{ pairs = 8 }))
  tap.equal(fitted(4, learner.ratios()), fitted(4, learner.ratios{ pairs = 32 }))
end)

tap.test("a model whose pair names no column is refused", function()
  local members = files.unzip(fit_amounts():bytes())
  for _, member in ipairs(members) do
    if member[1]:find("pairs") then
      member[2] = files.npy_with("{'descr': '<f8', 'fortran_order': False, 'shape': (1, 6), }",
        ("<dddddd"):pack(0, 2, 1, 1, 1, 1))
    end
  end
  tap.fails(function() toise.model_from_bytes(files.zip(members)) end, "no pair of columns")
end)

tap.done()
