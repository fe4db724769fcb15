local tap = require "support.tap"
local toise = require "toise"
local show = require "toise.show"

tap.test("a report prints its fields, with a long history as a short table", function()
  local _, report = toise.minimize{
    start = { 1, 1 },
    optimizer = toise.optimizer.gradient_descent{ max_iterations = 30, tolerance = 0 },
    value = function(x) return (x ^ 4):dot{ 1, 1000 } end,
  }
  local text = tostring(report)
  tap.ok(text:find("^stop: max_iterations\niterations: 30\nhistory:\n +cost +gradient\n +1 +1001 "),
    text)
  tap.contains(text, "\n  ...\n", "\n   31 ", "\nwarnings: {}")
  tap.ok(select(2, text:gsub("\n", "")) < 20)
  tap.ok(tostring(report.history[1]):find("^cost: 1001\ngradient: "))
end)

tap.test("the reports of models and files print, and are still plain tables", function()
  local wine = toise.dataset("wine")
  local report = toise.learner.pipeline{ "identity", "rgml" }:fit(wine).report
  tap.contains(tostring(report), "stages:\n  1: warnings: {}\n  2:\n    stop: converged")
  tap.contains(tostring(wine.report), "format: csv")
  tap.equal(report.warnings, {})
end)

tap.test("any table shows: cycles, holes, odd keys and text for a terminal", function()
  local loop = { 1 }
  loop.self = loop
  tap.equal(show(loop), "1: 1\nself: {...}")
  tap.equal(show{ [true] = "a\27b", [0] = { 1.5, "x" } }, "0: { 1.5, x }\ntrue: a b")
  tap.equal(show(toise.range(1, 100):tolist()),
    "{ 1, 2, 3, 4, 5, 6, ... (100 in all), 95, 96, 97, 98, 99, 100 }")
  tap.contains(show{ { [0] = 1, a = 2 }, { a = "b" }, part = toise.loss.tyler() }, "loss.tyler{}")
end)

tap.done()
