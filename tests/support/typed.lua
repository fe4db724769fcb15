-- Tables with dates, large categories and text, whose outcome follows a known rule.
local tap = require "support.tap"
local toise = require "toise"

local typed = {}

-- Loads a header and a line(i) for each row. The lines may draw from math.random.
---@param header string
---@param count integer
---@param seed integer
---@param line fun(i: integer): string
---@param options? table
function typed.load(header, count, seed, line, options)
  math.randomseed(seed)
  local lines = { header }
  for i = 1, count do
    lines[i + 1] = line(i)
  end
  return toise.load(tap.file("typed.csv", table.concat(lines, "\n") .. "\n"), options)
end

local TOPICS = {
  { "refund", "invoice", "charged", "payment" },
  { "parcel", "courier", "delivery", "shipped" },
  { "password", "login", "locked", "account" },
}
local FILLERS = { "please", "help", "my", "the", "today", "again", "why", "is", "still", "not" }

-- A sentence with two words of one of three topics.
---@param topic integer
---@return string
function typed.sentence(topic)
  local words = {}
  for i = 1, 6 do
    local from = i % 3 == 0 and TOPICS[topic] or FILLERS
    words[i] = from[math.random(#from)]
  end
  return table.concat(words, " ")
end

-- A column of each kind. Row i is of class (i - 1) % 3 + 1, which only `note` and `shop` reveal.
---@param count integer
---@param seed integer
---@param options? table
function typed.tickets(count, seed, options)
  return typed.load("note,shop,opened,plan,size,kind", count, seed, function(i)
    local class = (i - 1) % 3 + 1
    local shop = 3 * math.random(0, 15) + (math.random() < 0.8 and class or math.random(3))
    return ("%s,S%d,2024-%02d-%02d,%s,%.2f,c%d"):format(typed.sentence(class), shop,
      math.random(12), math.random(28), math.random(2) == 1 and "free" or "paid", math.random(),
      class)
  end, options)
end

return typed
