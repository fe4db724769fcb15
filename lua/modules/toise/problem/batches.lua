-- The option `batches` of toise.minimize.
local core = require "toise.core"
local options = require "toise.options"

local MOST_ROWS = (1 << 31) - 1 -- So that a product of two counts is an integer.

---@class toise.RowBatches
---@field rows integer How many rows there are.
---@field size? integer The most rows in a batch; by default the optimizer's `batch`.
---@field seed? integer

-- Each pass shuffles the rows afresh, and cuts them into batches whose sizes differ by one at most.
local function shuffled(rows, size, seed)
  local count, order = (rows - 1) // size + 1, {}
  return function(number)
    local pass, place = (number - 1) // count, (number - 1) % count
    if place == 0 then
      order = core.randn(rows, 1, core.mix(seed, pass)):argsort()
    end
    return table.move(order, place * rows // count + 1, (place + 1) * rows // count, 1, {})
  end
end

---@param batches toise.RowBatches|function
---@param optimizer toise.Part
---@return fun(number: integer): any batch_of To be called with 1, 2, 3...
return function(batches, optimizer)
  local size = optimizer.options.batch
  if not size then
    options.fail("batches needs an optimizer with the option batch, such as adam or sgd: "
      .. "optimizer.%s must see the same cost at every step", optimizer.name)
  elseif type(batches) == "function" then
    return batches
  end
  options.expect(type(batches) == "table" and batches.rows, "batches",
    "a table such as { rows = #data, size = 32 }, or a function that gives a batch", batches)
  options.known(batches, "batches", "rows size seed")
  return shuffled(options.integer(batches.rows, "the rows of batches", 1, MOST_ROWS),
    options.integer(batches.size or size, "the size of batches", 1, math.maxinteger),
    options.integer(batches.seed or 1, "the seed of batches", math.mininteger, math.maxinteger))
end
