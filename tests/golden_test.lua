-- The distances of tests/data/golden.lua, which an independent program in NumPy computed.
local tap = require "support.tap"
local toise = require "toise"

local names = setmetatable({}, {
  __index = function(_, name)
    return (name == "optimizer" or name == "generator") and toise[name] or toise.learner[name]
  end,
})

for _, case in ipairs(dofile("tests/data/golden.lua")) do
  tap.test(("%s on %s"):format(case.learner, case.data), function()
    local data = toise.dataset(case.data)
    local rows = data.x:totable()
    local model = assert(load("return " .. case.learner, "=golden", "t", names))():fit(data)
    for _, pair in ipairs(case.distances) do
      tap.near(model:distance(rows[pair[1]], rows[pair[2]]) / pair[3], 1, 1e-4)
    end
  end)
end

tap.done()
