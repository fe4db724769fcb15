-- Runs the `console` blocks of the README and of the manual: a line that starts with "$ " is a
-- command, and the lines below it must be among what it prints. "..." stands for lines left out.
-- Times and roundings vary, so decimal numbers match each other, and the order of lines is free.
local command = require "support.command"
local tap = require "support.tap"

local function steps_of(page)
  local steps, inside, continued = {}, false, false
  for line in io.lines(page) do
    if line:find("^%s*```") then
      inside = line:find("```console") ~= nil
    elseif inside and continued then
      steps[#steps].text = steps[#steps].text .. "\n" .. line
    elseif inside and line:find("^%$ ") then
      steps[#steps + 1] = { text = line:sub(3) }
    elseif inside and line ~= "..." then
      table.insert(steps[#steps], line)
    end
    continued = inside and line:find("\\$")
  end
  return steps
end

local function outline(line)
  return (line:gsub("%-?%d+%.%d+", "#"):gsub("%s+", " "):gsub("^ ", ""):gsub(" $", ""))
end

-- The program is built already. A step may fail only if the page shows its error.
local function check(step, folder)
  local text = step.text:gsub("scripts/run ", "toise ")
  local output, _, status = command.run(("cd '%s' && { %s\n} 2>&1"):format(folder, text))
  local printed, shows_error = { [""] = true }, false
  for _, line in ipairs(command.lines(output)) do
    printed[outline(line)] = true
  end
  for _, line in ipairs(step) do
    tap.ok(printed[outline(line)], ("%s\ndoes not print\n%s\nbut\n%s"):format(text, line, output))
    shows_error = shows_error or line:find("^toise: ") and not line:find("^toise: warning: ")
  end
  tap.ok((status ~= 0) == (shows_error == true),
    ("%s\nhas status %d\n%s"):format(text, status, output))
end

for page in tap.shell("ls README.md docs/*.md"):gmatch("[^\n]+") do
  local steps = steps_of(page)
  if #steps > 0 then
    tap.test(("the %d commands of %s print what it shows"):format(#steps, page), function()
      local folder = tap.file(page:match("[^/]+$"))
      tap.shell(("mkdir '%s' && ln -s \"$PWD/scripts\" \"$PWD/docs\" '%s'"):format(folder, folder))
      for _, step in ipairs(steps) do
        if not step.text:find("scripts/test", 1, true) then
          check(step, folder)
        end
      end
    end)
  end
end

tap.done()
