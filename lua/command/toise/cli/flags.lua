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

-- A name stays a string, and NAME{ OPTIONS } becomes a part.
local function read_measure(text)
  local name, options = text:match("^%s*([%w_]+)%s*({.*})%s*$")
  if not name then
    return core.part("measure", text).name
  end
  local chunk, problem = load("return " .. options, "=its options", "t", {})
  return core.part("measure", name, chunk and chunk() or error(problem, 0))
end

local function to_measure(text)
  local ok, result = pcall(read_measure, text)
  if ok then
    return result
  end
  local problem = tostring(result):gsub("^%S*argparse%.lua:%d+: ", "")
  return nil, ("--measure '%s': %s"):format(text, problem)
end

---@param command table
---@param purpose string
---@param default? string In words.
---@return table option
function flags.measure(command, purpose, default)
  local names = {}
  for index, plugin in ipairs(core.plugins("measure")) do
    names[index] = plugin.name
  end
  local help = ("%s: %s, or one with options, as 'recall{ k = 5 }' (default: %s)"):format(purpose,
    table.concat(names, ", "), default or "accuracy, r2 for a target, or ndcg for judgements")
  return command:option("--measure", help):argname("NAME"):convert(to_measure)
end

return flags
