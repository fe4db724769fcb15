-- The warnings, the limits and the memory of the test's own process.
local toise = require "toise"

local runtime = {}

local function on_exit(action)
  return setmetatable({}, { __close = action })
end

-- Calls `action`. Returns the list of the warnings that it gave, and then its first result.
function runtime.warnings_of(action)
  local heard = {}
  local before = toise.on_warning(function(message) heard[#heard + 1] = message end)
  local _ <close> = on_exit(function() toise.on_warning(before) end)
  return heard, (action())
end

-- Sets limits as toise.configure does. The earlier threads and memory return when the result is
-- closed, so that they reach no later test: local _ <close> = runtime.limit{ threads = 1 }
function runtime.limit(limits)
  local before = toise.configure()
  toise.configure(limits)
  return on_exit(function() toise.configure{ threads = before.threads, memory = before.memory } end)
end

-- The bytes that live objects hold.
function runtime.memory_used()
  collectgarbage()
  return assert(toise.configure().used)
end

return runtime
