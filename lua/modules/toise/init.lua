-- The public module: toise.core under the names that users type.
local core = require "toise.core"

---@class toise
---@field loss toise.Constructors
---@field generator toise.Constructors
---@field manifold toise.Constructors
---@field optimizer toise.Constructors
---@field objective toise.Constructors
---@field map toise.Constructors
---@field kernel toise.Constructors
---@field learner toise.Constructors
---@field measure toise.Constructors
---@field auditor toise.Constructors
---@field format toise.Constructors
---@field define toise.Define
---@field audit fun(data: toise.Data, options?: toise.AuditOptions): toise.Findings
---@field check fun(part: toise.Part|toise.Problem, options?: table): boolean, string?, string?
---@field experiment fun(options: table): any
---@field grid fun(make: function, values: table<string, any[]>): toise.Part[]
---@field plot fun(options: table): string?
---@field report fun(model: toise.Model, options?: toise.ReportOptions): string
local toise = {
  version = core.version,
  clock = core.clock,
  configure = core.configure,
  load = core.load,
  dataset = core.dataset,
  data = core.data,
  batches = core.batches,
  load_model = core.load_model,
  model_from_bytes = core.model_from_bytes,
  matrix = core.matrix,
  zeros = core.zeros,
  ones = core.ones,
  eye = core.eye,
  randn = core.randn,
  range = core.range,
  load_plugin = core.load_plugin,
  warn = core.warn,
  on_warning = core.on_warning,
  on_progress = core.on_progress,
}

---Every plugin that a name finds, sorted by kind and name. One that cannot be opened has the
---reason in `error`.
---@param kind? string
---@return toise.Listing[]
function toise.plugins(kind)
  local plugins = core.plugins(kind)
  for _, entry in ipairs(plugins) do
    local opened, plugin = pcall(core.plugin, entry.kind, entry.name)
    entry.help = opened and plugin.help or ""
    entry.error = not opened and tostring(plugin) or nil
  end
  return plugins
end

---Finds the point of a manifold, or of a product of several, at which a cost is least.
---@param problem toise.Problem
---@return any point A matrix, or a list of them if `manifold` is a list.
---@return toise.Report
function toise.minimize(problem)
  return require("toise.problem").minimize(problem)
end

---The value of a scalar function, and its gradient in each argument, by automatic differentiation.
---@param f fun(...: any): any
---@param ... toise.Rows|number
---@return number value
---@return any ... The gradients, shaped as the arguments.
function toise.gradient(f, ...)
  return require("toise.autodiff").gradient(f, ...)
end

-- The constructors of one kind. Nothing is cached, so a plugin that is loaded later is found.
local function constructors(kind)
  local function constructor(name)
    return function(options)
      return core.part(kind, name, options)
    end
  end
  return setmetatable({}, {
    __index = function(_, name)
      if type(name) == "string" then
        core.find_plugin(kind, name) -- Raises for an unknown name, and suggests the nearest.
        return constructor(name)
      end
    end,
    __pairs = function()
      local all = {}
      for _, plugin in ipairs(core.plugins(kind)) do
        all[plugin.name] = constructor(plugin.name)
      end
      return next, all
    end,
  })
end

for _, kind in ipairs(core.kinds) do
  rawset(toise, kind, constructors(kind))
end

-- Each of these is the module toise.NAME, loaded when it is first used.
local lazy = {
  audit = true, check = true, define = true, experiment = true, grid = true,
  merge = true, mpi = true, plot = true, report = true,
}

return setmetatable(toise, {
  __index = function(_, name)
    if lazy[name] then
      toise[name] = require("toise." .. name)
      return toise[name]
    elseif type(name) == "string" and #core.plugins(name) > 0 then
      return constructors(name) -- A kind that a host or an outside plugin has added.
    end
  end,
})
