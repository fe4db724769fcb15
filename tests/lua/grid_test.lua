local tap = require "support.tap"
local toise = require "toise"

local function same(options)
  return options
end

tap.test("it lists every combination, keys sorted and the last one fastest", function()
  tap.equal(toise.grid(same, { b = { "x", false }, a = { 1, 2 } }), {
    { a = 1, b = "x" }, { a = 1, b = false }, { a = 2, b = "x" }, { a = 2, b = false },
  })
  tap.equal(toise.grid(same, {}), { {} })
end)

tap.test("a part's constructor is a function for it", function()
  tap.equal(toise.grid(toise.learner.rml, { lambda = { 1, 2 } })[2].options.lambda, 2)
end)

tap.test("a wrong call names what is wrong", function()
  tap.fails(function() toise.grid({ lambda = { 1 } }) end, "function")
  tap.fails(function() toise.grid(same, { lambda = 1 }) end, "lambda", "list")
  tap.fails(function() toise.grid(same, { lambda = {} }) end, "lambda", "at least one")
  tap.fails(function() toise.grid(same, { { 1 } }) end, "by name")
  tap.fails(function() toise.grid(function() end, { a = { 1 } }) end, "returned nothing")
end)

tap.done()
