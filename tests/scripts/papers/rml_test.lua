local tap = require "support.tap"

local function run(environment, flags)
  local output, errors, status =
    tap.shell(("%s toise run scripts/papers/rml.lua %s"):format(environment, flags))
  tap.equal(status, 0)
  return output, errors
end

tap.test("identity gives the paper's own figures on the sets with a fixed split", function()
  if not pcall(require("toise").dataset, "splice") then
    tap.skip("the LIBSVM sets are not on TOISE_DATA")
  end
  local output = run("", "--only identity --repeats 1")
  tap.ok(output:find("splice +identity +71%.17 [^\n]* 71%.17"), output)
  tap.ok(output:find("svmguide1 +identity +95%.12 [^\n]* 95%.12"), output)
end)

tap.test("without the LIBSVM sets it runs the others, and says how to get them", function()
  local output, errors = run(("TOISE_DATA= XDG_DATA_HOME='%s'"):format(tap.file("none")),
    ("--only rml-linear-vect --repeats 2 -o '%s'"):format(tap.file("table.csv")))
  tap.ok(output:find("wine +rml%-linear%-vect +9%d%.%d%d [^\n]* 98%.18"), output)
  tap.contains(errors, "splice", "scripts/fetch-data")
  tap.contains(tap.read(tap.file("table.csv")), "ionosphere,rml-linear-vect")
end)

tap.done()
