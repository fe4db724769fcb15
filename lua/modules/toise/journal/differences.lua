-- What differs between two designs, in words.
local core = require "toise.core"
local design = require "toise.experiment.design"
local text = require "toise.text"

local MOST_SHOWN = 4

local function show(value)
  if type(value) ~= "table" then
    return value == nil and "not given" or math.type(value) and text.exact(value)
      or tostring(value)
  end
  local items = {}
  for i, item in ipairs(value) do
    items[i] = type(item) == "string" and ("%q"):format(item) or show(item)
  end
  return "{ " .. table.concat(items, ", ") .. " }"
end

local function names_of(sets)
  local names = {}
  for d, set in ipairs(sets) do
    names[d] = set.name
  end
  return names
end

local function size_of(set)
  return ("%d rows%s of %d columns"):format(set.rows,
    set.test_rows and (" and %d test rows"):format(set.test_rows) or "", set.columns)
end

-- Long texts, such as learners with all their options, are cut to the place where they part.
local function excerpts(a, b)
  local same = 0
  while a:byte(same + 1) == b:byte(same + 1) do
    same = same + 1
  end
  local start = math.max(#a, #b) > 60 and a:sub(1, same):match("^.*[{,] ()") or 1
  local lead = start > 1 and "... " or ""
  return text.shorten(lead .. a:sub(start), 60), text.shorten(lead .. b:sub(start), 60)
end

-- A later release may give a plugin more options. With their defaults it is the same learner.
local function same_learner(a, b)
  local function as_today(expression)
    local parsed, part = pcall(core.parse_learner, expression)
    return parsed and tostring(part) or expression
  end
  -- In the journals of toise 1, "accuracy" stands for the default measure, which is now nil.
  local by_default = a and a:gsub('measure = "accuracy"', "measure = nil")
  return a == b or as_today(a) == as_today(b) or as_today(by_default) == as_today(b)
end

---@param old toise.Design
---@param new toise.Design
---@param there string where `old` is, as in "in the journal"
---@param here string
---@return string? differences nil if their trials are the same
local function differences(old, new, there, here)
  local found, seen = {}, {}
  local function compare(what, a, b)
    a, b = show(a), show(b)
    if a ~= b and not seen[what] then
      local before, after = excerpts(a, b)
      seen[what] = true
      found[#found + 1] =
        ("%s: %s %s, %s %s"):format(text.shorten(what, 60), before, there, after, here)
    end
    return a == b
  end
  for key in ("seed repeats train folds noise measure baseline"):gmatch("%S+") do
    compare(key, old[key], new[key])
  end
  local function compare_learners(what, a, b)
    return same_learner(a, b) or compare(what, a, b)
  end
  compare_learners("classifier", old.classifier, new.classifier)
  for _, key in ipairs(design.SETTINGS) do
    compare(key, old[key], new[key])
  end
  local same_learners = compare("learners", old.learners, new.learners)
  local same_sets = compare("datasets", names_of(old.datasets), names_of(new.datasets))
  for d, set in ipairs(same_sets and new.datasets or {}) do
    local was = old.datasets[d]
    if compare(("the data of %q"):format(set.name), size_of(was), size_of(set)) then
      compare(("the values or labels of %q"):format(set.name), "hash " .. was.hash,
        "hash " .. set.hash)
    end
    for l, name in ipairs(same_learners and new.learners or {}) do
      compare_learners(("the learner %q"):format(name), was.learners[l], set.learners[l])
    end
  end
  local more = #found > MOST_SHOWN and ("; and %d more"):format(#found - MOST_SHOWN) or ""
  return found[1] and table.concat(found, "; ", 1, math.min(#found, MOST_SHOWN)) .. more
end

return differences
