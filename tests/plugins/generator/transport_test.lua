local tap = require "support.tap"
local regression = require "support.regression"
local toise = require "toise"
local under_each_instruction_set = require "support.instruction_sets"

local transport, range = toise.generator.transport, regression.range

-- The definition, with plain Sinkhorn iterations.
local function plain_points(data, rows, epsilon, eta, rounds)
  local x, members = data.x, data:indicators()
  local n, columns = x:shape()
  local landmarks, m = x:rows(rows), #rows
  local costs = x:distance2(landmarks):sqrt()
    / (3 * regression.centered(x):norm() / math.sqrt(n * columns))
  local penalty, plan = toise.zeros(#data.classes, m), nil
  for _ = 1, rounds do
    plan = ((costs + eta * members * penalty) / -epsilon):exp()
    for _ = 1, 1000 do
      plan = plan / (m * plan:sum(1)):expand(n, m)
      plan = plan / (n * plan:sum(2)):expand(n, m)
    end
    penalty = 0.5 / (members:t() * plan + 1e-3):sqrt()
  end
  return n * plan * landmarks
end

local function warnings(options, data)
  return toise.learner.rml{ generator = transport(options) }:fit(data).report.warnings
end

tap.test("the points are those of the definition, under each instruction set", function()
  local data, rows = regression.clouds(37, 3, 3), range(1, 37, 3)
  local expected = plain_points(data, rows, 0.5, 0.4, 4)
  local generator =
    transport{ landmarks = rows, epsilon = 0.5, eta = 0.4, rounds = 4, tolerance = 1e-12 }
  under_each_instruction_set(function()
    tap.near(generator:points(data), expected, 1e-8)
  end)
end)

-- With these landmarks, a row's point is its row of the plan.
local function with_unit_landmarks(data)
  local _, columns = data.x:shape()
  return toise.data(toise.eye(columns):above(data.x),
    table.move(data:labels(), 1, #data, columns + 1, { table.unpack(data:labels(), 1, columns) }))
end

tap.test("the marginals hold, however cold the plan or far the outlier", function()
  local clouds = regression.clouds(300, 12, 4)
  local outlier = toise.data(clouds.x:above(1e4 * toise.ones(1, 12)),
    table.move(clouds:labels(), 1, 300, 2, { "c1" }))
  for _, data in ipairs{ with_unit_landmarks(clouds), with_unit_landmarks(outlier) } do
    for _, epsilon in ipairs{ 2, 0.1, 1e-5 } do
      local options = { landmarks = range(1, 12), epsilon = epsilon }
      local plan = transport(options):points(data)
      tap.near(plan:sum(2), toise.ones(#data, 1), 1e-12)
      tap.ok((plan:mean(1) - 1 / 12):abs():sum() < 1e-3)
      tap.equal(warnings(options, data), {})
    end
  end
end)

tap.test("a transport that has not converged says so", function()
  local data = regression.clouds(100, 4, 3)
  tap.contains(warnings({ landmarks = 10, max_iterations = 1 }, data)[1], "not converged")
  tap.contains(warnings({ landmarks = 10, tolerance = 1e-30 }, data)[1], "not converged")
end)

tap.test("the points follow a shift and a change of units, and ignore a constant column", function()
  local data = regression.clouds(80, 3, 3)
  local generator = transport{ tolerance = 1e-10 }
  local moved = toise.data((data.x * 1e4 + 1e8):beside(toise.ones(80, 1)), data:labels())
  tap.near((generator:points(moved):columns{ 1, 2, 3 } - 1e8) / 1e4, generator:points(data), 1e-7)
end)

tap.test("spread landmarks start far out, skip outliers, and stop at the mean distance", function()
  -- Without row 7 the mean distance is 4.8. Row 6 is farthest from the median, 4; then come rows 1
  -- and 4, which lies 5 from both.
  local data = toise.data({ { 0 }, { 1 }, { 2 }, { 5 }, { 4 }, { 10 }, { 1000 } },
    { "a", "b", "a", "b", "a", "b", "a" })
  tap.ok(transport():points(data) == transport{ landmarks = { 6, 1, 4 } }:points(data))
end)

tap.test("there are as many spread landmarks as classes, at least", function()
  local data = toise.data({ { 0 }, { 1 }, { 10 }, { 12 } }, { "a", "b", "c", "c" })
  tap.ok(transport():points(data) == transport{ landmarks = { 4, 1, 3 } }:points(data))
end)

tap.test("random landmarks depend on the seed alone", function()
  local data, generator = regression.clouds(60, 3, 2), transport{ landmarks = 0.1 }
  tap.ok(generator:points(data) == transport{ landmarks = 6 }:points(data))
  tap.ok(generator:points(data) ~= generator:points(data, { seed = 2 }))
end)

tap.test("rows that are all alike stay where they are", function()
  local data = toise.data(toise.ones(4, 2), { "a", "b", "a", "b" })
  tap.near(transport():points(data), data.x, 1e-12)
end)

tap.test("a plan past the memory limit, or rows without labels, are refused", function()
  tap.fails(function() transport{ landmarks = 0.9 }:points(regression.clouds(400000, 1, 2)) end,
    "fewer landmarks")
  tap.fails(function() transport():points(toise.data(toise.ones(4, 2))) end, "labels")
end)

tap.done()
