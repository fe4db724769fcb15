local tap = require "support.tap"

tap.test("the table has all 96 cells, each beside the published one", function()
  local output, _, status = tap.shell("cd scripts/papers && toise run rgml.lua --repeats 1")
  tap.equal(status, 0)
  tap.equal(select(2, output:gsub("[+-]%d+%.%d%d\n", "")), 96)
  tap.ok(output:find("vehicle +rgml%-tyler +15 [^\n]* 23%.58 "))
end)

tap.test("--only and -o choose the learners and save their results", function()
  local file = tap.file("table.csv")
  local output = tap.shell(
    ("toise run scripts/papers/rgml.lua --repeats 10 --only rgml-tyler -o '%s'"):format(file))
  tap.ok(not output:find("identity"))
  -- The paper has 2.12 %, and the Euclidean distance 30 %.
  tap.near(tonumber(tap.read(file):match("wine,rgml%-tyler,0,([^,]+)")), 0.0212, 0.02)
end)

tap.test("a wrong call names what is wrong, and ends with status 2", function()
  for flags, hint in pairs{ ["--only nca"] = "rgml-tyler", ["--repeats 0"] = "whole number" } do
    local _, errors, status = tap.shell("toise run scripts/papers/rgml.lua " .. flags)
    tap.equal(status, 2)
    tap.contains(errors, hint)
  end
end)

tap.test("the figure shows both losses converging", function()
  if select(3, tap.shell("command -v gnuplot")) ~= 0 then
    tap.skip("gnuplot is not installed")
  end
  local file = tap.file("figure.svg")
  local output = tap.shell(("toise run scripts/papers/rgml_figure.lua -o '%s'"):format(file))
  tap.contains(output, "gaussian: converged", "tyler: converged")
  tap.contains(tap.read(file), "<svg", "tyler")
end)

tap.done()
