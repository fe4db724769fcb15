-- The flags that several commands share.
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
function flags.threads(command)
  command:option("--threads", "How many threads to use (default: every core)")
    :argname("N"):convert(flags.whole("--threads", 1))
end

---@param command table
function flags.seed(command)
  command:option("--seed", "Decides every random choice", "1")
    :argname("N"):convert(flags.whole("--seed", 0))
end

---@param command table
---@param purpose string
function flags.measure(command, purpose)
  command:option("--measure", purpose .. ": the share of rows that are right (the default), "
    .. "the mean recall of the classes, or the mean average precision of the 10 nearest rows")
    :choices{ "accuracy", "balanced", "map" }
end

return flags
