-- The flags that several commands share.
local core = require "toise.core"

local flags = {}

---A converter for argparse, which takes a whole number from `least` up.
---@param flag string
---@param least integer
---@return fun(text: string): integer?, string?
function flags.whole(flag, least)
  return function(text)
    local number = math.tointeger(tonumber(text))
    if number and number >= least then
      return number
    end
    return nil, ("%s takes a whole number of at least %d, not '%s'"):format(flag, least, text)
  end
end

---@param command table
---@param argname string
---@param meaning string
---@return table option
function flags.output(command, argname, meaning)
  return command:option("-o", meaning):hidden_name("--output"):target("output"):argname(argname)
end

---@param command table
---@return table option
function flags.threads(command)
  return command:option("--threads", "How many threads to use (default: every core)")
    :argname("N"):convert(flags.whole("--threads", 1))
end

---@param command table
---@return table option
function flags.seed(command)
  return command:option("--seed", "Decides every random choice", "1")
    :argname("N"):convert(flags.whole("--seed", 0))
end

---@param command table
---@param purpose string
---@return table option
function flags.measure(command, purpose)
  local names = {}
  for index, plugin in ipairs(core.plugins("measure")) do
    names[index] = plugin.name
  end
  return command:option("--measure", ("%s: %s (default: accuracy, or r2 for a target)")
    :format(purpose, table.concat(names, ", "))):argname("NAME"):choices(names)
end

return flags
