-- `toise check` on plugins in C: each template, broken on purpose in one place.
local command = require "support.command"
local tap = require "support.tap"
local core = require "toise.core"

local built = 0

-- Builds the template of a kind with each old text replaced by the new one that follows it.
local function build(kind, ...)
  local source = tap.read(("lua/command/templates/%s.c"):format(kind)):gsub("PLUGIN_NAME", "mine")
  local edits = { ... }
  for i = 1, #edits, 2 do
    local first, last = source:find(edits[i], 1, true)
    assert(first, "the template no longer holds " .. edits[i])
    source = source:sub(1, first - 1) .. edits[i + 1] .. source:sub(last + 1)
  end
  built = built + 1
  local folder = tap.file(tostring(built))
  local _, errors, status = tap.shell(
    ("mkdir '%s' && cc -shared -fPIC -Icore/include -Ikit/include '%s' "
      .. "-L'%s/lib' -ltoise -lm -o '%s/mine.so'")
      :format(folder, tap.file("mine.c", source), core.prefix, folder))
  assert(status == 0, errors)
  return folder .. "/mine.so"
end

local function check(path, flags)
  return tap.shell(("toise check '%s' %s"):format(path, flags or ""))
end

tap.test("a sound plugin gives a plan, a line for each law, and status 0", function()
  local output, errors, status = check(build("loss"))
  local _, passed = output:gsub("\nok %d+ %- ", "")
  tap.equal({ status, errors }, { 0, "" })
  tap.equal(tonumber(output:match("^1%.%.(%d+)")), passed)
  tap.contains(output, "loss.mine", "its slope is the derivative of its value")
end)

tap.test("options can be given", function()
  local path = build("loss", "weight / (width + ", "weight / (1 + ")
  tap.equal(select(3, check(path)), 0)
  local output, _, status = check(path, "--options '{ width = 2 }'")
  tap.equal(status, 1)
  tap.contains(output, "width = 2", "not ok")
end)

tap.test("a file that is no plugin fails with the reason", function()
  local output, _, status = check(tap.file("text.so", "no plugin"))
  tap.equal(status, 1)
  tap.contains(output, "not ok 1 - ", "text.so")
end)

local DESCRIPTOR = "TOISE_LOSS(mine, "

-- What is wrong; the kind; the law that must fail; what its message says; the edits.
local FAULTS = {
  { "another ABI major", "loss", "loads", "ABI major 2",
    DESCRIPTOR, DESCRIPTOR .. ".abi_major = 2, " },
  { "a short struct", "loss", "loads", "short",
    DESCRIPTOR, DESCRIPTOR .. ".size = 40, " },
  { "a missing slot", "manifold", "loads", "retract", ".retract = retract,", "" },
  { "a wrong slope", "loss", "derivative", "lost factor", "= weight / (", "= 1.001 * weight / (" },
  { "a false flag", "loss", "scale-invariant", "drop the flag",
    DESCRIPTOR, DESCRIPTOR .. ".flags = TOISE_SCALE_INVARIANT, " },
  { "a loop that stops short", "loss", "fill", "write every item",
    "i < block->count", "i + 1 < block->count" },
  { "a loop that goes too far", "loss", "fill", "more were written",
    "return TOISE_OK;", "block->slope[block->count] = 0; return TOISE_OK;" },
  { "a changed input", "loss", "untouched", "wrote to distance2",
    "return TOISE_OK;", "*(double *)block->distance2 += 1; return TOISE_OK;" },
  { "a static variable", "loss", "same bits", "keep nothing between calls",
    "return TOISE_OK;", "static int calls; block->value[0] += calls++; return TOISE_OK;" },
  { "a false by_label", "generator", "labels alone", "drop the flag by_label",
    ".points = points", ".points = points, .flags = TOISE_BY_LABEL" },
  { "a wrong Riemannian gradient", "manifold", "Riemannian", "`inner` and `retract`",
    "call->point[diagonal(call, i)] * toise_row", "toise_row" },
  { "a retraction that ignores its step", "manifold", "retract", "step of 0",
    "call->step * call->tangent[i]", "call->tangent[i]" },
  { "a wrong gradient of distance2", "manifold", "both its gradients", "sign is wrong",
    "-2 * gap", "2 * gap" },
  { "a false unit_determinant", "manifold", "determinant 1", "drop the flag",
    "| TOISE_AXIS_ALIGNED", "| TOISE_UNIT_DETERMINANT" },
  { "a step uphill", "optimizer", "fill", "downhill",
    "= -search->gradient[i]", "= search->gradient[i]" },
  { "a changed gradient", "optimizer", "untouched", "wrote to last_gradient",
    "change = search->state", "change = (double *)search->last_gradient" },
  { "a wrong gradient", "objective", "its gradient", "slope 1.0", "= 2 * slope", "= slope" },
  { "a tile taken to have no gaps", "kernel", "two rows alone", "stride",
    "toise_row(tile->values, i)", "tile->values.data + i * tile->values.columns" },
  { "a distance for a kernel", "kernel", "semidefinite", "not a distance",
    "row[j] = 1 / (1 + ", "row[j] = (" },
  { "a NaN that spreads", "learner", "missing values", "finite",
    "TOISE_NEEDS_LABELS, .", "TOISE_NEEDS_LABELS | TOISE_TAKES_MISSING, .", "varies ?", "1 ?" },
}

for _, fault in ipairs(FAULTS) do
  local what, kind, law, advice = table.unpack(fault)
  tap.test(("%s is caught in the %s"):format(what, kind), function()
    local output, _, status = check(build(kind, table.unpack(fault, 5)))
    tap.equal(status, 1)
    local failure = output:match("not ok [^\n]*" .. law:gsub("%p", "%%%0") .. "[^\n]*\n#[^\n]*")
    tap.ok(failure, output)
    tap.contains(failure, advice)
  end)
end

tap.test("a Lua file's parts are checked: those that it returns, or else all", function()
  local source = [[
    local right = toise.define.loss{ name = "right", options = { width = 1 },
      value = function(t, _, options) return (t / options.width):log1p() end }
    toise.define.loss{ name = "wrong", evaluate = function(t) return t:log1p(), 2 / (1 + t) end }
  ]]
  tap.file("both.lua", source)
  local output, _, status = command.run("toise check both.lua")
  tap.equal({ status, select(2, output:gsub("\n[not ]*ok %d+ ", "")) },
    { 1, tonumber(output:match("^1%.%.(%d+)")) })
  tap.ok(output:find("# loss.right.*# loss.wrong.*not ok") and not output:find("not ok.*# loss"))
  for _, ending in ipairs{ "return right", "return { right() }" } do
    tap.file("one.lua", source .. ending)
    tap.contains(command.succeeds("toise check one.lua --options '{ width = 2 }'"), "width = 2")
  end
end)

tap.test("a Lua file may return a cost, and one with nothing to check fails", function()
  for source, expected in pairs{
    ["return { start = { 1, 2 }, cost = function(x) return x:dot(x), x end }"] = "ratio of 0.5",
    ["return 1"] = "neither defines a part",
    ["local = 1"] = "file.lua:1:",
  } do
    tap.file("file.lua", source)
    local output, _, status = command.run("toise check file.lua")
    tap.equal(status, 1)
    tap.contains(output, "not ok", expected)
  end
end)

tap.done()
