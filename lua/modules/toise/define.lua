-- toise.define: parts written in Lua. Each function takes the slots, and returns a constructor.
local core = require "toise.core"

---@type toise.Define
local define = {} ---@diagnostic disable-line: missing-fields

for _, kind in ipairs(core.kinds) do
  define[kind] = function(specification)
    return core.define(kind, specification)
  end
end

return define
