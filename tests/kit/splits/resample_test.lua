local tap = require "support.tap"
local toise = require "toise"

-- Row i holds the number i. The sizes of the classes are given; a group has `group_size` rows.
local function numbered(sizes, group_size)
  local rows, labels, groups = {}, {}, group_size and {}
  for class, size in ipairs(sizes) do
    for _ = 1, size do
      local row = #rows + 1
      rows[row], labels[row] = { row }, "c" .. class
      if groups then
        groups[row] = "g" .. (row - 1) // group_size
      end
    end
  end
  return toise.data(rows, labels, groups)
end

local function tally(list, counts)
  counts = counts or {}
  for _, item in ipairs(list) do
    counts[item] = (counts[item] or 0) + 1
  end
  return counts
end

tap.test("a split keeps each class's share, and a class of one row trains", function()
  for seed = 1, 5 do
    local train, test = numbered{ 50, 30, 20, 1 }:split{ train = 0.7, seed = seed }
    tap.equal(tally(train:labels()), { c1 = 35, c2 = 21, c3 = 14, c4 = 1 })
    tap.equal(tally(test:labels()), { c1 = 15, c2 = 9, c3 = 6 })
    tap.equal(train.x:sum() + test.x:sum(), 101 * 102 / 2)
  end
end)

tap.test("folds are stratified, and each row is tested once", function()
  local data, tested = numbered{ 50, 25 }, {}
  for fold = 1, 5 do
    local _, test = data:fold{ folds = 5, fold = fold }
    tap.equal(tally(test:labels()), { c1 = 10, c2 = 5 })
    tally(test.x:t():totable()[1], tested)
  end
  tap.equal(tested, tally(data.x:t():totable()[1]))
end)

tap.test("no group lies on both sides, and a rare class still trains", function()
  local data = numbered({ 95, 95, 10 }, 5)
  local function check(train, test)
    local trained = tally(train:groups())
    for _, group in ipairs(test:groups()) do
      tap.equal(trained[group], nil)
    end
    tap.equal(#train + #test, 200)
    tap.equal(#train.classes, 3)
    return #test
  end
  for seed = 1, 10 do
    tap.near(check(data:split{ train = 0.7, seed = seed }), 60, 0.2)
    tap.near(check(data:fold{ folds = 5, fold = seed % 5 + 1, seed = seed }), 40, 0.3)
  end
end)

tap.test("too few rows or groups to split is an error", function()
  tap.fails(function() numbered({ 3, 3 }, 6):split() end, "groups are too few")
  tap.fails(function() numbered{ 2, 1 }:fold{ folds = 5, fold = 1 } end, "3 rows", "5 folds")
  tap.fails(function() numbered{ 1, 1, 1 }:split() end, "none to test on")
end)

tap.test("mislabel moves ceil(rate n) labels, each to another class", function()
  local data = numbered{ 50, 30, 20 }
  for rate, count in pairs{ [0] = 0, [0.07] = 7, [0.071] = 8, [1] = 100 } do
    local noisy, moved = data:mislabel{ rate = rate }
    local before, changed = data:labels(), {}
    for row, label in ipairs(noisy:labels()) do
      changed[#changed + 1] = label ~= before[row] and row or nil
    end
    tap.equal(#moved, count)
    tap.equal(changed, moved)
  end
end)

tap.done()
