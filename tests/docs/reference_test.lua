local tap = require "support.tap"

tap.test("the reference page says what the plugins' schemas say", function()
  local differences, errors, status =
    tap.shell("toise run scripts/reference.lua | diff docs/reference.md -")
  tap.ok(status == 0, "docs/reference.md is stale: run "
    .. "scripts/run run scripts/reference.lua > docs/reference.md\n" .. errors .. differences)
end)

tap.done()
