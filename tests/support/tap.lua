-- A small TAP harness. A file calls tap.test for each behaviour, and ends with tap.done().
local tap = {}

-- A test that cares about warnings sets a hook of its own.
require("toise.core").on_warning(nil)

local count, failures, checks = 0, 0, 0
local skipped = {}

local function expect(holds, message, ...)
  checks = checks + 1
  if not holds then
    error(message:format(...), 3)
  end
end

local function show(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local items = {}
  for key, item in pairs(value) do
    items[#items + 1] = (math.type(key) and "" or key .. " = ") .. show(item)
  end
  return "{ " .. table.concat(items, ", "):sub(1, 400) .. " }"
end

local function alike(a, b, same)
  if type(a) ~= "table" or type(b) ~= "table" then
    return same(a, b)
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  for key, item in pairs(a) do
    if not alike(item, b[key], same) then
      return false
    end
  end
  return true
end

-- Runs one test. It fails if it raises, or if it checks nothing.
function tap.test(name, body)
  count, checks = count + 1, 0
  local ok, problem = xpcall(body, debug.traceback)
  if getmetatable(problem) == skipped then
    print(("ok %d - %s # SKIP %s"):format(count, name, problem.reason))
  elseif ok and checks > 0 then
    print(("ok %d - %s"):format(count, name))
  else
    failures = failures + 1
    print(("not ok %d - %s"):format(count, name))
    local message = ok and "it checks nothing" or tostring(problem)
    io.stderr:write("# ", name, ": ", message:gsub("\n", "\n# "), "\n")
  end
  io.stdout:flush()
end

function tap.skip(reason)
  error(setmetatable({ reason = reason }, skipped))
end

function tap.ok(value, what)
  expect(value, "%s", what or "expected a true value")
end

-- Compares tables by content.
function tap.equal(actual, expected)
  expect(alike(actual, expected, rawequal), "got %s, expected %s", show(actual), show(expected))
end

-- Numbers, tables of them or matrices, to within tolerance * max(1, |expected|). NaN fails.
function tap.near(actual, expected, tolerance)
  actual = type(actual) == "userdata" and actual:totable() or actual
  expected = type(expected) == "userdata" and expected:totable() or expected
  local function close(a, b)
    return math.type(a) and math.type(b) and math.abs(a - b) <= tolerance * math.max(1, math.abs(b))
  end
  expect(alike(actual, expected, close), "got %s, expected %s within %g",
    show(actual), show(expected), tolerance)
end

-- The text holds each of the plain fragments.
function tap.contains(text, ...)
  for _, fragment in ipairs{ ... } do
    expect(text:find(fragment, 1, true), "%s does not mention %s", show(text), show(fragment))
  end
end

-- The function raises an error whose message holds each of the plain fragments. The test's own file
-- and line, which start the message, count only for a fragment that names a Lua file.
function tap.fails(body, ...)
  local ok, message = pcall(body)
  expect(not ok, "expected an error")
  message = tostring(message)
  for _, fragment in ipairs{ ... } do
    local named = fragment:find(".lua", 1, true)
    tap.contains(named and message or message:gsub("%S*_test%.lua:%d+: ", ""), fragment)
  end
end

-- A path in this file's own temporary folder, written first if there is content.
function tap.file(name, content)
  local path = os.getenv("TMPDIR") .. "/" .. name
  if content then
    local file <close> = assert(io.open(path, "wb"))
    assert(file:write(content))
  end
  return path
end

function tap.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

-- Runs a shell command, with `toise` on its PATH. Returns its output, its errors and its status.
function tap.shell(command)
  local errors = tap.file("shell-errors")
  local pipe = assert(io.popen(("{ %s\n} 2>'%s'"):format(command, errors)))
  local output = pipe:read("a")
  local _, _, status = pipe:close()
  return output, tap.read(errors), status
end

function tap.done()
  print("1.." .. count)
  if failures > 0 then
    os.exit(1, true)
  end
end

return tap
