-- auto learns a sum of the columns as a linear regression does, without that one's wild answers.
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local function regression(x, targets)
  return toise.data(x, nil, nil, { targets = targets:t():totable()[1] })
end

tap.test("a sum of many columns is learned to within its noise", function()
  for seed = 1, 3 do
    local slopes = toise.randn(30, 1, seed)
    local function draw(rows, from)
      local x = toise.randn(rows, 30, from)
      return regression(x, x * slopes + toise.randn(rows, 1, from + 1) * 0.1)
    end
    for _, keep_rows in ipairs{ true, false } do
      local model = learner.auto{ keep_rows = keep_rows }:fit(draw(300, 10 * seed))
      -- Least squares has a squared error of 1 + 31 / 268 times the noise's.
      local rmse = model:score(draw(1000, 10 * seed + 2), { measure = "rmse" })
      tap.near(rmse, 0.106, 0.02)
    end
  end
end)

tap.test("a query that parts two nearly equal columns gets no wild answer", function()
  local first, difference = toise.randn(200, 1, 1), toise.randn(200, 1, 2)
  local x = first * toise.matrix{ { 1, 1 } } + difference * toise.matrix{ { 0, 1e-3 } }
  local model = learner.auto():fit(regression(x, difference))
  -- The targets are within about 3 of 0. The regression's own answers are 4,000 and -1e9.
  for _, answer in ipairs(model:predict{ { -2, 2 }, { 1e6, 0 } }) do
    tap.near(answer, 0, 15)
  end
end)

tap.test("clamp's margin is in widths of the range, and a gap stays a gap", function()
  local model = learner.clamp{ margin = 0.5 }:fit(toise.data{ { 1, 7 }, { 5, 7 }, { 2, 7 } })
  local rows = model:transform(toise.matrix{ { -9, 0 }, { 6, 7 }, { 99, 0 / 0 } }):totable()
  tap.equal({ rows[1], rows[2], rows[3][1] }, { { -1, 7 }, { 6, 7 }, 7 })
  tap.equal(rows[3][2] ~= rows[3][2], true)
end)

tap.done()
