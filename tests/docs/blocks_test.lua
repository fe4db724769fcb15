-- Runs the Lua blocks of the README and of every page of the manual. A page's blocks run in order,
-- as one script in a process and an empty folder of its own. LaTeX must compile the tables that it
-- saves.
local experiments = require "support.experiments"
local tap = require "support.tap"

local PRELUDE = 'toise = require "toise"; learner = toise.learner; '

-- The page with all but its Lua blocks blanked, so that an error names the page's own line.
local function script_of(page)
  local lines, blocks, inside = {}, 0, false
  for line in io.lines(page) do
    local language = line:match("^%s*```(%w*)")
    lines[#lines + 1] = inside and not language and line or language and ";" or ""
    if language then
      inside = language == "lua"
      blocks = blocks + (inside and 1 or 0)
    end
  end
  return PRELUDE .. table.concat(lines, "\n"), blocks
end

local pages = tap.shell("ls README.md docs/*.md")
for page in pages:gmatch("[^\n]+") do
  local script, blocks = script_of(page)
  if blocks > 0 then
    tap.test(("the %d Lua blocks of %s run"):format(blocks, page), function()
      local name = page:match("[^/]+$")
      tap.file(name, script)
      local folder = tap.file(name .. ".folder")
      local _, errors, status =
        tap.shell(("mkdir '%s' && cd '%s' && toise run '../%s'"):format(folder, folder, name))
      tap.ok(status == 0, errors)
    end)
    for table_file in script:gmatch(':save%("([%w_]+%.tex)"') do
      tap.test(("LaTeX compiles the table of %s"):format(page), function()
        experiments.compile_latex(tap.file(page:match("[^/]+$") .. ".folder"), table_file)
      end)
    end
  end
end

tap.test("the README's Lua is the script whose output it shows", function()
  local block = tap.read("README.md"):match("```lua\n(.-)```")
  tap.equal(block, tap.read("scripts/examples/new_loss.lua"))
end)

tap.done()
