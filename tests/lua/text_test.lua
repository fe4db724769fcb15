-- Widths, digits and JSON.
local core = require "toise.core"
local tap = require "support.tap"
local text = require "toise.text"

tap.test("a wide character takes two columns, and a combining mark of any script none", function()
  local widths = { abc = 3, ["日本"] = 4, ["e\u{301}"] = 1, ["\u{5D0}\u{5B8}"] = 1,
    ["\u{E01}\u{E34}"] = 1, ["\u{231A}"] = 2, ["a\xFFb"] = 3, [""] = 0 }
  for line, width in pairs(widths) do
    tap.equal({ line, text.width(line) }, { line, width })
  end
end)

tap.test("a number's digits are few, and read back exactly", function()
  tap.equal({ text.exact(0.1), text.exact(3.0), text.exact(math.maxinteger), text.exact(-2e-300) },
    { "0.1", "3", "9223372036854775807", "-2e-300" })
  math.randomseed(1)
  for _ = 1, 2000 do
    local number = (math.random() - 0.5) * 10.0 ^ math.random(-30, 30)
    tap.equal(tonumber(text.exact(number)) + 0.0, number)
  end
end)

tap.test("JSON keeps the order of keys and every digit, and escapes any text", function()
  local json = core.json{ keys = { "z", "absent", "a" }, values = {
    z = { 0.1, 1 / 3, math.maxinteger, 0 / 0, false, {} },
    a = '"\\u00001"\n\xFF',
  } }
  tap.equal((json:gsub("%s", "")),
    '{"z":[0.1,0.3333333333333333,9223372036854775807,null,false,[]],'
    .. '"absent":null,"a":"\\"\\\\u00001\\"\\n\u{FFFD}"}')
end)

tap.done()
