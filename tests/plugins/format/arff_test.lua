local files = require "support.files"
local tap = require "support.tap"
local load, holds, refuses = files.load, files.holds, files.refuses

local HEADER = [[
% The weather
@RELATION 'the weather'

@Attribute sky {sunny, 'light rain', "a,b"} % a comment
@attribute 'air temperature' NUMERIC
@attribute	humidity	real
@attribute play{yes,no,maybe}
@DATA
]]
local FEATURES = { "sky=sunny", "sky=light rain", "sky=a,b", "air temperature", "humidity" }

tap.test("nominal features become indicators, in the declared order", function()
  local data = load(HEADER .. "'light rain',20,0.5,no\n% a comment\n\"a,b\" , -1\t1e2,yes % more\n")
  holds(data, { { 0, 1, 0, 20, 0.5 }, { 0, 0, 1, -1, 100 } }, { "no", "yes" }, FEATURES)
  tap.equal(data.classes, { "no", "yes" })
  tap.equal({ data.report.format, data.report.categorical }, { "arff", { 1 } })
end)

tap.test("what a sparse row omits is 0, or the first nominal value", function()
  holds(load(HEADER .. "{1 20, 3 no}\n{}\n{0 'light rain',2 7}\n"),
    { { 1, 0, 0, 20, 0 }, { 1, 0, 0, 0, 0 }, { 0, 1, 0, 0, 7 } }, { "no", "yes", "yes" })
end)

tap.test("weights are passed over with a warning", function()
  holds(load(HEADER .. "sunny,1,2,no,{5}\n{1 3}, {0.5}\n"),
    { { 1, 0, 0, 1, 2 }, { 1, 0, 0, 3, 0 } }, { "no", "yes" })
  files.warned("weights")
end)

tap.test("? is missing, and '?' and NA are values", function()
  refuses(HEADER .. "?,1,2,no\n", nil, 'line 9, column 1 ("sky")', "missing")
  refuses(HEADER .. "sunny,1,2,no\nsunny,1,2,?\n", nil, "line 10", "label is missing")
  tap.equal(#load(HEADER .. "sunny,?,2,no\nsunny,1,2,?\nsunny,1,2,no\n", { missing = "drop" }), 1)
  holds(load("@attribute a {'?',NA}\n@attribute b {'it\\'s'}\n@data\n'?','it\\'s'\nNA,'it\\'s'\n"),
    { { 1, 0 }, { 0, 1 } }, { "it's", "it's" })
end)

tap.test("nominal values that are numbers keep their own indicators", function()
  holds(load("@attribute a {01,1,+2}\n@attribute b {0,1}\n@data\n01,0\n1,1\n+2,1\n"),
    { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }, { "0", "1", "1" })
end)

tap.test("each declared value is one class, however a row quotes it", function()
  local function classes(declared, ...)
    return load(("@attribute a real\n@attribute c {%s}\n@data\n1,%s\n")
      :format(declared, table.concat({ ... }, "\n1,"))).classes
  end
  tap.equal(classes("1,1.0,01", "1", "1.0", "01"), { "1", "1.0", "01" })
  tap.equal(classes("1.0,2.0", "1.0", "'1.0'", "2.0", "'2.0'"), { "1", "2" })
  local escaped = { [['\351a']], [['\u001E']], [['\ud83d\ude00']], [['\a\%\\']] }
  tap.equal(classes(table.concat(escaped, ","), table.unpack(escaped)),
    { "éa", "\30", "\u{1F600}", "\a%\\" })
  refuses("@attribute c {'\\0'}\n@data\n", nil, "line 1", "escape")
end)

tap.test("strings and dates need an option", function()
  local text = "@relation r\n@attribute who string\n@attribute day date 'yyyy-MM-dd'\n"
    .. "@attribute a integer\n@attribute b {x,y}\n@data\nTom,2024-01-05,1,x\nRex,2024-01-06,2,y\n"
  refuses(text, nil, 'line 7, column 1 ("who")', "`ignore`")
  local data = load(text, { group = "who", ignore = "day" })
  holds(data, { { 1 }, { 2 } }, { "x", "y" })
  tap.equal(data:groups(), { "Tom", "Rex" })
end)

tap.test("`label` may choose another attribute", function()
  holds(load(HEADER .. "sunny,1,2,no\n", { label = "sky" }), { { 1, 2, 0, 1, 0 } }, { "sunny" })
end)

tap.test("a fault is named", function()
  refuses(HEADER .. "Sunny,1,2,no\n", nil, "line 9, column 1", '"Sunny"', "declares")
  refuses(HEADER .. "\u{9b}2J,1,2,no\n", nil, '"??2J"')
  refuses(HEADER .. "sunny,1,no\n", nil, "line 9", "3 values for 4")
  refuses(HEADER .. "sunny,,1,no\n", nil, "line 9", "3 values for 4")
  refuses(HEADER .. "'sunny,1,2,no\n", nil, "line 9", "unclosed quote")
  refuses(HEADER .. "{2 1, 1 1}\n", nil, "line 9", "ascend")
  refuses(HEADER .. "{4 1}\n", nil, "line 9", "at most 3")
  refuses(HEADER .. "{1 1\n", nil, "line 9", "sparse row")
  refuses(HEADER .. "sunny,1,2,no,{5},7\n", nil, "line 9", "weight")
  refuses(HEADER .. "sunny,1,2,no,{\n", nil, "line 9", "weight")
  refuses(HEADER, nil, "no rows")
  refuses("@relation r\n@attribute a real\n", nil, "@data")
  refuses("@relation r\n@attribute a {x,y\n@data\n", nil, "line 2", "}")
  refuses("@relation r\n@attribute bag relational\n", nil, "line 2", "relational")
end)

tap.done()
