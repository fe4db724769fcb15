local awkward = require "support.awkward"
local instruction_sets = require "support.instruction_sets"
local outcomes = require "support.outcomes"
local regression = require "support.regression"
local tap = require "support.tap"
local toise = require "toise"

local learner, map, targets, wave = toise.learner, awkward.map, outcomes.targets, outcomes.wave
local range = regression.range

local function matern(a, b)
  return toise.kernel.matern{ sigma = 1 }:tile(a, b)
end

-- The kernel that the model stands for: exact inside a block, and through the landmarks between.
local function block_kernel(model, z)
  local stages = model:tree().stages
  local state, exact = stages[#stages].state, matern(z, z)
  if not state.landmarks then
    return exact
  end
  local count, blocks, block_of = z:shape(), model.report.blocks, {}
  local landmarks = z:rows(map(state.landmarks:totable()[1], function(row) return row + 1 end))
  local across = matern(landmarks, z)
  local among = matern(landmarks, landmarks) + 1e-3 * toise.eye(model.report.landmarks)
  local joined = (across:t() * among:solve(across)):totable()
  for block = 1, blocks do
    for place = count * (block - 1) // blocks + 1, count * block // blocks do
      block_of[state.order:get(1, place) + 1] = block
    end
  end
  return toise.matrix(map(joined, function(row, i)
    return map(row, function(value, j)
      return block_of[i] == block_of[j] and exact:get(i, j) or value
    end)
  end))
end

for name, sizes in pairs{ ["one block"] = {}, blocks = { block = 40, landmarks = 25 } } do
  tap.test("with " .. name .. ", predictions follow the formula of ridge regression", function()
    local noise = toise.randn(150, 1, 2)
    local data = targets(150, 3, 1, function(row, i)
      return 50 + wave(row) + noise:get(i, 1) / 3
    end)
    local model = learner.kernel_ridge{ map = "scalar", left_out = true, block = sizes.block,
      landmarks = sizes.landmarks }:fit(data)
    local kernel = block_kernel(model, model:transform(data).x)
    local y = toise.matrix{ data:targets() }:t()
    local ridged, centred = kernel + model.report.ridge * toise.eye(150), y - y:mean()
    tap.equal(model.report.blocks, sizes.block and 4 or 1)
    tap.near(model:predict(data),
      (kernel * ridged:solve(centred) + y:mean()):t():totable()[1], 1e-4)
    for _, row in ipairs{ 1, 77, 150 } do
      local others = range(1, 150)
      table.remove(others, row)
      local solved = ridged:rows(others):t():rows(others):solve(centred:rows(others))
      tap.near(model.report.left_out:get(row, 1),
        (kernel:rows(others):t():rows{ row } * solved):get(1, 1) + y:mean(), 1e-4)
    end
  end)
end

for _, kernel in ipairs{ "matern", "laplacian", "product" } do
  tap.test("the " .. kernel .. " kernel finds two columns among twelve", function()
    local model = learner.kernel_ridge{ kernel = kernel }:fit(targets(150, 12, 1, wave))
    local shares = model:importances()
    tap.ok(model:score(targets(300, 12, 2, wave)) > 0.9)
    tap.ok(shares.x1 + shares.x2 > 0.8)
  end)
end

tap.test("a row alone is predicted as in a batch, from hundreds of training rows", function()
  local x = toise.randn(300, 3, 1)
  local data = toise.data(x, nil, nil, { targets = x:t():totable()[1] })
  local queries = toise.randn(5, 3, 2):totable()
  for _, kernel in ipairs{ "matern", "product" } do
    local model = learner.kernel_ridge{ kernel = kernel }:fit(data)
    instruction_sets(function()
      local alone = map(queries, function(row) return model:predict{ row }[1] end)
      tap.near(alone, model:predict(queries), 1e-6)
    end)
  end
end)

tap.test("a full map finds a direction that no weights can", function()
  local function ripple(row)
    return math.sin(row[1] + row[2] - row[3] - row[4])
  end
  local function score(form)
    return learner.kernel_ridge{ map = form, codes = "identity" }:fit(targets(120, 4, 1, ripple))
      :score(targets(300, 4, 2, ripple))
  end
  tap.ok(score("full") > 0.95 and score("diagonal") < 0.9)
end)

tap.test("its probabilities are close to the true ones", function()
  local model = learner.kernel_ridge{ batch = 192 }:fit((outcomes.coin_tosses(1500, 1)))
  tap.ok(outcomes.miscalibration(model) < 0.04)
end)

tap.test("left-out predictions of noise are not flattered by the distance", function()
  local rows = toise.randn(120, 60, 1):totable()
  local data = toise.data(rows, map(rows, function(_, i) return i % 2 end))
  local left_out, right = learner.kernel_ridge{ left_out = true }:fit(data).report.left_out, 0
  for i, shares in ipairs(left_out:totable()) do
    right = right + (shares[2 - i % 2] > 0.5 and 1 or 0)
  end
  tap.ok(right < 75, right .. " of 120 are right")
end)

tap.test("it learns from many small classes", function()
  local function draw(seed)
    local rows, labels = toise.randn(1200, 4, seed):totable(), {}
    for i, row in ipairs(rows) do
      labels[i] = i % 150
      row[1], row[2] = labels[i] % 15 + row[1] / 8, labels[i] // 15 + row[2] / 8
    end
    return toise.data(rows, labels)
  end
  tap.ok(learner.kernel_ridge{ batch = 128 }:fit(draw(1)):score(draw(2)) > 0.95)
end)

tap.test("a constant target is predicted, with a warning", function()
  local model = learner.kernel_ridge():fit(targets(30, 2, 1, function() return 7.5 end))
  tap.equal(model:predict{ { 0, 0 }, { 1e300, -5 } }, { 7.5, 7.5 })
  tap.contains(model.report.warnings[1], "constant")
end)

tap.test("wild targets spoil nothing else, and get a warning", function()
  local model = learner.kernel_ridge():fit(targets(200, 2, 1, function(row, i)
    return i == 5 and 1e200 or i == 9 and -1e9 or wave(row)
  end))
  tap.ok(model:score(targets(200, 2, 2, wave)) > 0.85)
  tap.contains(model.report.warnings[1], "2 of the targets")
end)

tap.test("targets of any size are learned", function()
  for _, unit in ipairs{ 1e-200, 1e200 } do
    local model = learner.kernel_ridge()
      :fit(targets(60, 1, 1, function(row) return unit * row[1] end))
    tap.near(model:predict{ { 0.5 } }[1] / unit, 0.5, 0.02)
  end
end)

tap.test("blocks of duplicate rows give their mean", function()
  local rows = map(range(1, 600), function(i) return { i % 3 } end)
  local data =
    toise.data(rows, nil, nil, { targets = map(rows, function(row) return row[1] ^ 2 end) })
  local model = learner.kernel_ridge{ kernel = "laplacian", block = 64, batch = 64 }:fit(data)
  tap.near(model:predict{ { 0 }, { 1 }, { 2 } }, { 0, 1, 4 }, 0.01)
end)

tap.test("what cannot be afforded is refused, with the way out", function()
  local wide = toise.data(awkward.clouds(15, 3000, 5, 1))
  tap.fails(function() learner.kernel_ridge{ map = "full" }:fit(wide) end, "pca")
  local long = toise.data(toise.randn(2e5, 1, 1), map(range(1, 2e5), function(i) return i % 2 end))
  tap.fails(function() learner.kernel_ridge{ block = 2e5 }:fit(long) end, "`block`")
  tap.fails(function() learner.kernel_ridge{ codes = "knn" }:fit(wide) end, "cannot give the codes")
end)

tap.test("the learner leave_one_out favours the columns that matter", function()
  local shares = learner.leave_one_out():fit(targets(100, 6, 1, wave)):importances()
  tap.ok(shares.x1 + shares.x2 > 0.8)
end)

tap.done()
