-- `toise check` on plugins in C: each template, broken on purpose in one place.
local command = require "support.command"
local tap = require "support.tap"
local core = require "toise.core"

local built = 0

-- Builds the template of a kind, or else the C file at that path, with each old text replaced by
-- the new one that follows it.
local function build(kind, ...)
  local path = kind:find("%.c$") and kind or ("lua/command/templates/%s.c"):format(kind)
  local source = tap.read(path):gsub("PLUGIN_NAME", "mine")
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

tap.test("the laws' own data give a sound learner nothing to warn of", function()
  local _, errors, status = check(build("learner"))
  tap.equal({ status, errors }, { 0, "" })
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
local VOTER, OPEN = "docs/examples/manhattan.c", "stage *opened = self;"
local ADD_STAGE = "return toise_add_stage("

-- Makes the voter choose between 1 and 15 neighbors by whether a row's nearest other row, or else
-- the 15 nearest, have its label more often.
local CHOOSE_K = [=[
  static int64_t choose_k(toise_context *context, const toise_data *data) {
    toise_index *index;
    toise_lookup near;
    int64_t right[2] = {0, 0};
    if (toise_index_new(context, data->array, &index) || toise_hold(context, index)
        || toise_lookup_new(context, data->x, 16, &near)) return 1;
    int32_t *tags = toise_scratch(context, data->x.rows, sizeof *tags);
    for (int32_t i = 0; i < data->x.rows; i++) tags[i] = i;
    near.query_tags = near.row_tags = tags;
    toise_index_search(context, index, &near);
    for (int64_t i = 0; i < data->x.rows; i++) {
      int alike = 0;
      for (int j = 0; j < 15; j++) alike += data->labels[near.rows[16 * i + j]] == data->labels[i];
      right[0] += data->labels[near.rows[16 * i]] == data->labels[i];
      right[1] += alike > 5;
    }
    return right[0] > right[1] ? 1 : 15;
  }
  static toise_status fit(]=]

-- What is wrong; the kind; the law that must fail; what its message says; the edits.
local FAULTS = {
  { "another ABI major", "loss", "loads", "ABI major 3",
    DESCRIPTOR, DESCRIPTOR .. ".abi_major = 3, " },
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
  { "a tile written without gaps", "kernel", "fill", "find each row with toise_row",
    "tile->b, tile->values)",
    "tile->b, toise_view(tile->values.data, tile->a.rows, tile->b.rows))" },
  { "a distance for a kernel", "kernel", "semidefinite", "not a distance",
    "row[j] = 1 / (1 + ", "row[j] = (" },
  { "a NaN that spreads", "learner", "missing values", "finite",
    "TOISE_NEEDS_LABELS, .", "TOISE_NEEDS_LABELS | TOISE_TAKES_MISSING, .", "varies ?", "1 ?" },
  { "a distance of half the length", "manifold", "agrees with inner", "0.5 times",
    "call->value += gap * gap", "call->value += gap * gap / 4", "= -2 * gap", "= -gap / 2",
    "= 2 * gap", "= gap / 2" },
  { "a search without its distance", VOTER, "neighbors agrees", "the slot `distance`",
    ".distance = distance", ".distance = NULL" },
  { "a distance that is squared", VOTER, "neighbors agrees", "`distance` to a neighbor",
    "apart * apart", "apart" },
  { "a part that `open` never releases", VOTER, "releases", "stay in use",
    ADD_STAGE, [[TOISE_TRY(toise_map_set(context, state, "part",
      toise_part_value(toise_self_part(self))));]] .. ADD_STAGE,
    OPEN, OPEN .. [[toise_part *part; TOISE_TRY(
      toise_part_from(context, "learner", toise_map_get(opening->state, "part"), &part));]] },
  { "an object that a query leaks", VOTER, "releases", "stay in use",
    "query->distances[i] =", "toise_object_new(context, 1, 8, NULL); query->distances[i] =" },
  { "a distance that is not in the state", VOTER, "saved and loaded", "the result of distance",
    "toise_matrix rows;", "toise_matrix rows; double unit;",
    "static toise_status fit(", "static double learned = 1; static toise_status fit(",
    ADD_STAGE, "learned = 2; " .. ADD_STAGE, OPEN, OPEN .. "opened->unit = learned; learned = 1;",
    "query->distances[i] =", "query->distances[i] = ((const stage *)self)->unit *" },
  { "a choice that copies mislead", VOTER, "repeating the rows", "with its copies",
    "static toise_status fit(", CHOOSE_K,
    "((const manhattan *)self)->k", "choose_k(context, data)" },
  { "a fit on the first rows", VOTER, "shuffling the rows", "not by position",
    "data, data->x", "first, first->x",
    "toise_map *state = NULL;", [[toise_map *state = NULL; toise_data *first; int64_t rows[100];
      for (int i = 0; i < 100; i++) rows[i] = i;
      TOISE_HOLD(context, first,
        toise_data_rows(context, data, data->x.rows < 100 ? data->x.rows : 100, rows, &first));
      toise_set_classes(fitting, first->classes);]] },
  { "a column that is dropped if it counts up", "learner", "shuffling the rows", "their order",
    "varies ? pow", "toise_row(x, 1)[j] == 2 && toise_row(x, 2)[j] == 3 ? 0 : varies ? pow" },
}

for _, fault in ipairs(FAULTS) do
  local what, kind, law, advice = table.unpack(fault)
  tap.test(("%s is caught in the %s"):format(what, kind:match("[^/]+$")), function()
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

tap.test("a mistake in a Lua part is named, and only once", function()
  for source, expected in pairs{
    ["loss{ name = 'a', value = function(t) return (-t):exp() end }"] = "rho falls",
    ["loss{ name = 'a', value = function(t) return t * t end }"] = "element%-wise",
    ["loss{ name = 'a' }"] = "`value`",
    ["objective{ name = 'a', bind = print }"] = "`value`",
    ["generator{ name = 'a', points = function(data) return toise.eye(#data.classes) end }"] =
      "30 rows, but returned %d+ rows",
  } do
    tap.file("file.lua", "return toise.define." .. source)
    local output, _, status = command.run("toise check file.lua")
    local function count(pattern) return (select(2, output:gsub(pattern, ""))) end
    tap.equal({ status, count(expected), count("not ok") }, { 1, 1, 1 })
    tap.equal(count("\n[not ]*ok %d+ "), tonumber(output:match("^1%.%.(%d+)")))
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
