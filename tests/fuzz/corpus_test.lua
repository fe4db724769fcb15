-- Replays the fuzzing targets on their seeds, and on the inputs that once broke them.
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

tap.done()
