local progress = require "toise.progress"
local tap = require "support.tap"

tap.test("the time left follows the pace of this run, not of what was done before", function()
  local bar = progress.new("trials", 100, 40)
  tap.equal(bar:line(bar.start), "trials [########------------] 40/100")
  bar:update(50)
  tap.equal(bar:line(bar.start + 1.99), "trials [##########----------] 50/100, 10 s left")
  tap.contains(bar:line(bar.start + 24.9), "2 min 05 s left")
  tap.contains(bar:line(bar.start + 1000), "1 h 23 min left")
end)

tap.test("another task starts another estimate, and its title stays text", function()
  local bar = progress.new("one", 10)
  bar:update(9)
  bar:update(1, 4, "t\27wo")
  tap.equal(bar:line(bar.start + 5), "t wo [#####---------------] 1/4")
end)

local script = tap.file("slow.lua", [[
  local toise = require "toise"
  local slow = toise.define.generator{ name = "slow", points = function(data)
    os.execute("sleep 0.15")
    return data:indicators()
  end }
  toise.experiment{
    datasets = { "iris" }, learners = { toise.learner.rml{ generator = slow() } }, repeats = 3,
    progress = arg[1] ~= "quiet",
  }
]])

tap.test("an experiment draws its bar on a terminal only, and erases it", function()
  local function on_terminal(words)
    return (tap.shell(("TERM=xterm script -qec 'toise run %s' /dev/null </dev/null"):format(words)))
  end
  local screen = on_terminal(script)
  tap.contains(screen, "\rtrials [#############-------] 2/3, ", " s left")
  tap.equal(screen:sub(-4), "\r\27[K")
  tap.equal(on_terminal(script .. " quiet"), "")
  tap.equal({ tap.shell("TERM=xterm toise run " .. script) }, { "", "", 0 })
end)

tap.done()
