-- For tests that compile against toise, or run it inside another program.
local core = require "toise.core"
local tap = require "support.tap"

local build = {
  folder = core.prefix,
  template_kinds = {
    "loss", "generator", "manifold", "optimizer", "objective", "map", "kernel", "learner",
    "measure",
  },
}

local sanitizers = tap.read(build.folder .. "/CMakeCache.txt"):match("\nTOISE_SANITIZE:%u+=(%S+)")

-- A program that loads a sanitized library needs the same sanitizers.
build.flags = sanitizers and "-fsanitize=" .. sanitizers or ""

-- Runs a shell command in the test's own folder, fails unless it succeeds, and gives its output.
function build.run(command)
  local output, errors, status = tap.shell('root=$PWD && cd "$TMPDIR" && ' .. command)
  tap.ok(status == 0, ("%s\n%s%s"):format(command, output, errors))
  return output
end

return build
