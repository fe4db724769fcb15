-- For tests of the command line.
local tap = require "support.tap"

local command = {}

-- Runs a shell command in the test's own folder. Returns its output, its errors and its status.
function command.run(text)
  return tap.shell('cd "$TMPDIR" && ' .. text)
end

-- The command succeeds. Returns its output and its errors.
function command.succeeds(text)
  local output, errors, status = command.run(text)
  tap.ok(status == 0, ("%s\n%s%s"):format(text, output, errors))
  return output, errors
end

-- The command has this status, no output, and one line of error with each of the fragments.
function command.fails(text, expected, ...)
  local output, errors, status = command.run(text)
  tap.equal({ text, status, output }, { text, expected, "" })
  tap.ok(errors:find("^toise: [^\n]+\n$"), "not one line: " .. errors)
  tap.contains(errors, ...)
end

function command.lines(text)
  local lines = {}
  for line in text:gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

-- The commands that `toise new` suggests, each on an indented line of its output, joined by &&.
function command.suggested(output)
  local steps = {}
  for step in output:gmatch("\n  ([^\n]+)") do
    steps[#steps + 1] = step
  end
  return table.concat(steps, " && ")
end

-- A CSV file of two far classes, "low" and "high", in turn. `change` may edit each row's cells.
function command.two_classes(name, change)
  local lines = { "x,y,class" }
  for row = 1, 60 do
    local high = row % 2 == 0
    local cells = { math.sin(row) + (high and 10 or 0), math.cos(3 * row) }
    cells[3] = high and "high" or "low"
    if change then
      change(row, cells)
    end
    lines[row + 1] = table.concat(cells, ",")
  end
  tap.file(name, table.concat(lines, "\n") .. "\n")
end

return command
