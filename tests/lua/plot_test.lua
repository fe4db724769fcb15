local experiments = require "support.experiments"
local tap = require "support.tap"
local toise = require "toise"

local ENTITIES = { ["&lt;"] = "<", ["&gt;"] = ">", ["&amp;"] = "&", ["&quot;"] = '"' }

-- The texts of an SVG, each between bars.
local function texts_of(path)
  local texts = {}
  for content in tap.read(path):gmatch("<text[^>]*>([^<]*)</text>") do
    texts[#texts + 1] = content:gsub("&%a+;", ENTITIES)
  end
  return "|" .. table.concat(texts, "|") .. "|"
end

local function drawn(options)
  options.file = tap.file("plot.svg")
  toise.plot(options)
  return texts_of(options.file)
end

tap.test("the extension gives the format, and the size is in inches", function()
  local function plot(name)
    toise.plot{ { y = { 1, 4, 9 } }, width = 4, height = 2, file = tap.file(name) }
    return tap.read(tap.file(name))
  end
  tap.contains(plot("it's `a` $b.svg"), 'viewBox="0 0 384 192"')
  tap.equal({ string.unpack(">c4 c12 I4 I4", plot("a.PNG")) },
    { "\x89PNG", "\r\n\26\n\0\0\0\rIHDR", 960, 480, 25 })
  tap.equal(plot("a.pdf"):sub(1, 5), "%PDF-")
end)

tap.test("points are drawn where their numbers say", function()
  toise.plot{ { x = { 0, 1, 4 }, y = { 1, 100, 10 }, style = "points" }, logy = true,
    file = tap.file("points.svg") }
  local svg, x, y = tap.read(tap.file("points.svg")), {}, {}
  for a, b in svg:gmatch("gpPt%d+' transform='translate%((.-),(.-)%)") do
    x[#x + 1], y[#y + 1] = tonumber(a), tonumber(b)
  end
  tap.near({ #x, (x[2] - x[1]) / (x[3] - x[1]), (y[3] - y[1]) / (y[2] - y[1]) },
    { 3, 0.25, 0.5 }, 0.01)
  tap.contains(texts_of(tap.file("points.svg")), "|10⁰|10¹|10²|", "|0|1|2|3|4|")
end)

tap.test("with equal axes, a unit is as long upwards as across", function()
  drawn{ { x = { 0, 1, 4 }, y = { 0, 1, 1 }, style = "points" }, equal = true }
  local x, y = {}, {}
  for a, b in tap.read(tap.file("plot.svg")):gmatch("gpPt%d+' transform='translate%((.-),(.-)%)") do
    x[#x + 1], y[#y + 1] = tonumber(a), tonumber(b)
  end
  tap.near((x[2] - x[1]) / (y[1] - y[2]), 1, 0.01)
  tap.fails(function() drawn{ { y = { 1, 2 } }, equal = true, logy = true } end, "logarithmic")
end)

tap.test("bars blank out nothing, stand side by side, and fit on a logarithmic axis", function()
  local function series()
    return { x = { 1, 2 }, y = { 10, 100 }, yerror = { 5, 5000 }, style = "points" }
  end
  local texts = drawn{ series(), series(), dodge = true, logy = true }
  local places, count = {}, 0
  local mark = "gpPt%d+' transform='translate%((.-),.-scale%((.-)%)' color='(.-)'"
  for x, size, colour in tap.read(tap.file("plot.svg")):gmatch(mark) do
    if tonumber(size) > 0 then
      tap.ok(colour ~= "#FFFFFF" and not places[x], "a point is hidden")
      places[x], count = true, count + 1
    end
  end
  tap.equal(count, 4)
  tap.contains(texts, "|10³|")
end)

tap.test("bars start at 0, dates are dates, and an inline plot is an element", function()
  tap.contains(drawn{ { x = { 50, 60 }, y = { "a", "&#x41;" }, style = "bars", label = "b" } },
    "|0|", "|&#x41;|")
  tap.contains(drawn{ { x = { 1.6e9, 1.7e9 }, y = { 1, 2 } }, xdates = true }, "|2021|2022|2023|")
  tap.contains(drawn{ { x = { -40 * 86400, 50 * 86400 }, y = { 1, 2 } }, xdates = true },
    "|1969-12|1970-01|1970-02|")
  local svg = toise.plot{ { y = { 1, 2 }, color = "#010203" }, inline = true }
  tap.ok(svg and svg:find("^<svg") and svg:find("rgb%( *1, *2, *3%)"))
  tap.fails(function() drawn{ { y = { 1 }, color = '"; exit' } } end, "color")
  tap.fails(function() drawn{ { y = { 1 }, style = "bars" }, logy = true } end, "bars start at 0")
end)

tap.test("characters that XML forbids do not reach an SVG", function()
  local texts = drawn{ { x = { 1 }, y = { 1 } }, title = "a\u{FFFE}b\27c\u{9b}d" }
  tap.contains(texts, "|a\u{FFFD}b c d|")
end)

tap.test("names stay text as titles, labels, legends and ticks", function()
  local names = { "'; exit; '", "@x \\n %s %n", "\\", table.unpack(experiments.NAMES) }
  local panels = {}
  for i, name in ipairs(names) do
    panels[i] = { { x = { name }, y = { 1 }, label = "L" .. name }, title = "T" .. name,
      xlabel = "X" .. name, ylabel = "Y" .. name }
  end
  local texts = drawn{ panels = panels, title = "`exit`\n\"" }
  tap.contains(texts, '|`exit` "|')
  for _, name in ipairs(names) do
    for _, place in ipairs{ "|", "|L", "|T", "|X", "|Y" } do
      tap.contains(texts, place .. name .. "|")
    end
  end
end)

tap.test("a data set is drawn by class, with one legend for all panels", function()
  local data = toise.data({ { 0, 1 }, { 1, 0 }, { 2, 2 } }, { "cat", "dog", "cat" })
  local texts = drawn{ panels = { { { data = data } }, { data } } }
  tap.equal(texts:match("|cat.*"), "|cat|dog|")
end)

tap.test("lists, matrices, gaps and extreme numbers are drawn", function()
  for _, options in ipairs{
    { { 3, 1, 2 } },
    { series = { { y = toise.matrix{ { 1, 2 } }, yerror = { 0.5, 0 / 0 } }, { y = { 5 } } } },
    { { { y = { 1, 0 / 0, 1 / 0, 2 } }, { y = { 0 / 0 } }, { y = {} } } },
    { { y = { 0, -1, 2e-300, 3e300 } }, logy = true },
    { { x = { 1e15, 1e15 + 0.125 }, y = { -1e300, 1e300 } } },
    { { x = { math.mininteger, math.maxinteger }, y = { 0, 1e-320 } } },
    { { y = { 2, 3 } }, logy = true, xrange = { 5, -5 } },
    { { data = toise.matrix{ { 1 }, { 2 } } } },
  } do
    options.title = "drawn"
    tap.contains(drawn(options), "|drawn|")
  end
end)

tap.test("results are a ranking, or curves over the rates of noise", function()
  local options = { datasets = { "wine", "iris" }, learners = { "identity", "scale" }, repeats = 2 }
  toise.experiment(options):plot(tap.file("r.svg"), { title = "mine" })
  tap.contains(texts_of(tap.file("r.svg")), "|identity|scale|", "|wine|", "|iris|", "|mine|",
    "|error (%) ± sd|")
  toise.experiment(experiments.with(options, { noise = { 0.2, 0 } })):plot(tap.file("r.svg"))
  tap.contains(texts_of(tap.file("r.svg")), "|wrong training labels (%)|", "|20|",
    "|identity|scale|")
end)

tap.test("wrong options are refused, and the old file stays", function()
  local path, line = tap.file("old.svg", "old"), { y = { 1, 2 } }
  for message, options in pairs{
    ["nothing to plot"] = { { y = { 0 / 0 } } },
    ["xlabel"] = { line, xlable = "x" },
    ["3 values of x, but 2 of y"] = { { x = { 1, 2, 3 }, y = { 1, 2 } } },
    ["each of y must be a number"] = { { y = { true } } },
    ["without holes"] = { { y = { [1] = 1, [3] = 3 } } },
    ['"linespoints"'] = { { y = { 1 }, style = "lines; exit" } },
    ["positive numbers"] = { line, logx = true, xrange = { 0, 1 } },
    ["width must be from 1 to 50"] = { line, width = 1e9 },
    ["each series belongs in one"] = { line, panels = { { line } } },
    [".pdf, .png or .svg"] = { line, file = "plot.jpg" },
  } do
    options.file = options.file or path
    tap.fails(function()
      toise.plot(options)
    end, message)
  end
  tap.equal(tap.read(path), "old")
end)

tap.test("a missing gnuplot says how to install it, and a failing one says why", function()
  local script = tap.file("plot.lua", 'require("toise").plot{ { 1, 2 }, file = arg[1] }')
  local command = ('PATH=%s "$(command -v toise)" run %s %s')
    :format(tap.file(""), script, tap.file("none.svg"))
  tap.contains(select(2, tap.shell(command)), "apt-get install gnuplot-nox")
  tap.shell("chmod +x " .. tap.file("gnuplot", "#!/bin/sh\necho half; echo no fonts >&2; exit 1\n"))
  tap.contains(select(2, tap.shell(command)), "gnuplot could not draw", "no fonts")
  tap.ok(not io.open(tap.file("none.svg")))
end)

tap.done()
