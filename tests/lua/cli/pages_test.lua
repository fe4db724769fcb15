-- Runs the `console` blocks of the README and of the manual: a line that starts with "$ " is a
-- command, and the lines below it must be among what it prints. "..." stands for lines left out.
-- The order of lines is free. A decimal may be off by one in its last digit, and a time by any
-- amount. With UPDATE_PAGES=1, a line that differs only in its numbers is rewritten in the page.
local command = require "support.command"
local tap = require "support.tap"

local function steps_of(page)
  local steps, inside, continued, number = {}, false, false, 0
  for line in io.lines(page) do
    number = number + 1
    if line:find("^%s*```") then
      inside = line:find("```console") ~= nil
    elseif inside and continued then
      steps[#steps].text = steps[#steps].text .. "\n" .. line
    elseif inside and line:find("^%$ ") then
      steps[#steps + 1] = { text = line:sub(3), places = {} }
    elseif inside and line ~= "..." then
      table.insert(steps[#steps], line)
      table.insert(steps[#steps].places, number)
    end
    continued = inside and line:find("\\$")
  end
  return steps
end

local DECIMAL = "%-?%d+%.%d+"
local ROUNDING = 1e-6 -- Relative. Some sums are in single precision, and vary with the processor.

-- The lines with single spaces, and with TIME for each number before " s" or in a column "seconds".
local function without_times(lines)
  local plain, column = {}, nil
  for i, line in ipairs(lines) do
    local words = {}
    -- A heading such as "error %" must be one word, as the number below it is.
    local masked = line:gsub(DECIMAL .. " s%f[%W]", "TIME s"):gsub(" %%", "%%")
    for word in masked:gmatch("%S+") do
      words[#words + 1] = #words + 1 == column and tonumber(word) and "TIME" or word
      column = word == "seconds" and #words or column
    end
    plain[i], column = table.concat(words, " "), #words > 0 and column or nil
  end
  return plain
end

local function agrees(shown, printed)
  if shown:gsub(DECIMAL, "#") ~= printed:gsub(DECIMAL, "#") then
    return false
  end
  local next_printed = printed:gmatch(DECIMAL)
  for text in shown:gmatch(DECIMAL) do
    local last_digit, value = 10.0 ^ -#text:match("%d+$"), tonumber(text)
    if math.abs(value - tonumber(next_printed())) > last_digit + ROUNDING * math.abs(value) then
      return false
    end
  end
  return true
end

local function has_same_words(shown, printed)
  return shown:gsub("%-?%d[%d.,]*", "#") == printed:gsub("%-?%d[%d.,]*", "#")
end

local function starts_alike(shown, printed)
  return has_same_words(shown, printed) and shown:match("^[^ ,]*") == printed:match("^[^ ,]*")
end

local function all_that(match, shown, lines)
  local found = {}
  for i, printed in ipairs(lines) do
    found[#found + 1] = match(shown, printed) and i or nil
  end
  return found
end

local function rewrite(page, place, text)
  local lines = command.lines(tap.read(page))
  lines[place] = text
  local file <close> = assert(io.open(page, "w"))
  assert(file:write(table.concat(lines, "\n"), "\n"))
end

-- The program is built already. A step may fail only if the page shows its error.
local function check(page, step, folder, faults)
  local text = step.text:gsub("scripts/run ", "toise ")
  local output, _, status = command.run(("cd '%s' && { %s\n} 2>&1"):format(folder, text))
  local lines, shows_error, lost = command.lines(output), false, false
  local printed = without_times(lines)
  for i, shown in ipairs(without_times(step)) do
    if shown ~= "" and #all_that(agrees, shown, printed) == 0 then
      local alike = all_that(has_same_words, shown, printed)
      alike = #alike > 1 and all_that(starts_alike, shown, printed) or alike
      local now = #alike == 1 and lines[alike[1]]
      if now and os.getenv("UPDATE_PAGES") then
        rewrite(page, step.places[i], now)
      else
        faults[#faults + 1] = ("%s:%d\n  shows  %s\n  prints %s")
          :format(page, step.places[i], step[i], now or "no such line")
      end
      lost = lost or not now
    end
    shows_error = shows_error or shown:find("^toise: ") and not shown:find("^toise: warning: ")
  end
  if lost or (status ~= 0) ~= (shows_error == true) then
    faults[#faults + 1] = ("$ %s\nhas status %d, and prints\n%s"):format(text, status, output)
  end
end

tap.test("a figure must agree to its last digit, and a time need not", function()
  local shown, printed = table.unpack(without_times{ "7.31 % in 0.5 s", "7.32 % in 12.25 s" })
  tap.ok(agrees(shown, printed) and not agrees(shown, "7.33% in TIME s"))
  tap.equal(without_times{ "error %  seconds  learner", "2.5  0.1  knn", "", "2.5 0.1" },
    { "error% seconds learner", "2.5 TIME knn", "", "2.5 0.1" })
end)

for page in tap.shell("ls README.md docs/*.md"):gmatch("[^\n]+") do
  local steps = steps_of(page)
  if #steps > 0 then
    tap.test(("the %d commands of %s print what it shows"):format(#steps, page), function()
      local folder, faults = tap.file(page:match("[^/]+$")), {}
      tap.shell(("mkdir '%s' && ln -s \"$PWD/scripts\" \"$PWD/docs\" '%s'"):format(folder, folder))
      for _, step in ipairs(steps) do
        if not step.text:find("scripts/test", 1, true) then
          check(page, step, folder, faults)
        end
      end
      tap.ok(#faults == 0, "\n" .. table.concat(faults, "\n"))
    end)
  end
end

tap.done()
