-- Replays the fuzzing targets on their seeds, and on the inputs that once broke them.
local core = require "toise.core"
local tap = require "support.tap"

for _, target in ipairs{ { "readers", "" }, { "model", "tests/data/models/*.npz" },
  { "journal", "" } } do
  local name, inputs = target[1], ("tests/fuzz/corpus/%s/* %s"):format(table.unpack(target))
  tap.test(("the target %s withstands its corpus"):format(name), function()
    local output, errors, status =
      tap.shell(('"$TOISE_BUILD/tests/fuzz/%s" %s'):format(name, inputs))
    tap.ok(status == 0, errors)
    tap.equal(output, tap.shell(("echo $(ls %s | wc -l) inputs"):format(inputs)))
  end)
end

tap.test("every learner that has a stage of its own is among the model's seeds", function()
  local seeds = tap.shell("cat tests/data/models/*.npz")
  for _, plugin in ipairs(core.plugins("learner")) do
    local slots = core.plugin("learner", plugin.name).slots
    if slots.transform or slots.predict or slots.neighbors or slots.distance then
      tap.ok(seeds:find(('"learner": ?"%s"'):format(plugin.name)), plugin.name .. " is in no seed")
    end
  end
end)

tap.done()
