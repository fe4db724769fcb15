-- toise report, and toise.report behind it.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local HOSTILE = "</text></svg><script>document.title='ran'</script><img src=x>&#x3c;`exit`"
local SHORT = "<i>&#x41;%s'"

local function write_table(name, first, last)
  local lines = { ("email,%s,kind,day,class"):format(HOSTILE) }
  for row = first, last do
    local high = row % 2 == 0
    lines[#lines + 1] = ("user%d@example.org,%.3f,%s,%s,%s"):format(row,
      math.sin(row) + (high and 1 or 0), (row % 10 < 8) == high and SHORT or "plain",
      os.date("!%Y-%m-%d", 1.6e9 // 1 + (row * 37 % 300 + (high and 200 or 0)) * 86400),
      high and HOSTILE or "low")
  end
  tap.file(name, table.concat(lines, "\n"))
end

write_table("old.csv", 1, 150)
write_table("<b>new.csv", 151, 210)
command.succeeds("toise fit old.csv --effort 0.1 -o model.npz")
command.succeeds("toise report model.npz '<b>new.csv' -o page.html")

local ENTITIES = { ["&lt;"] = "<", ["&gt;"] = ">", ["&amp;"] = "&", ["&quot;"] = '"' }

-- What a reader sees, with a bar for each run of tags.
local function words(markup)
  return (markup:gsub("%s*<[^>]*>%s*", "|"):gsub("|+", "|"):gsub("&%a+;", ENTITIES))
end

local function section(page, id)
  tap.ok(not page:find("could not be made"), page:match("could not be made[^<]*"))
  tap.ok(not page:find("drawing is missing"), page:match("drawing is missing[^<]*"))
  return assert(page:match(('<section id="%s">(.-)</section>'):format(id)), id)
end

local function check_whole(page)
  for _, id in ipairs{ "calibration", "importances", "effects", "space" } do
    tap.contains(section(page, id), "<svg", "<path")
  end
  tap.contains(words(section(page, "score")), "Left-out rows (", "New rows (60)")
  tap.contains(words(section(page, "confusions")), "|low|", "|" .. HOSTILE:sub(1, 20))
  tap.contains(words(section(page, "effects"):match("<svg.*")), "|" .. SHORT .. "|", "|2021")
  tap.contains(words(section(page, "importances"):match("<svg.*")), "|" .. HOSTILE:sub(1, 50))
  tap.contains(words(section(page, "shift")), "|Novelty above 0.99|", "|day|mean 2021-")
  tap.contains(words(page), "|model.npz on <b>new.csv|")
  for _, piece in ipairs{ "<script", "<img", "<i>", "<link", "url(", "@import", "example.org" } do
    tap.ok(not page:find(piece, 1, true), piece)
  end
  for target in page:gmatch("href=.(.)") do
    tap.equal(target, "#")
  end
end

tap.test("the page has every section, the user's text as text, and no id", function()
  check_whole(tap.read(tap.file("page.html")))
end)

tap.test("Chromium builds the same page, runs nothing and fetches nothing", function()
  if select(3, tap.shell("command -v chromium")) ~= 0 then
    return tap.skip("chromium is not installed")
  end
  -- Without its policy, only the escaping protects the page. The probe tells what the browser did.
  local probe = [[<script>onload = () => document.body.append("probe: " + [
    document.title, document.scripts.length, performance.getEntriesByType("resource").length,
    document.querySelectorAll("[src], object, embed, link").length,
    [...document.querySelectorAll("svg")].filter(svg => svg.getBBox().width > 100).length,
  ].join())</script>]]
  local page = tap.read(tap.file("page.html")):gsub("<meta http%-equiv[^>]*>", "")
  tap.file("probed.html", page .. probe)
  local built = command.succeeds("HOME=$PWD timeout 120 chromium --headless --no-sandbox "
    .. "--disable-gpu --disable-background-networking --disable-component-update "
    .. "--host-resolver-rules='MAP * ~NOTFOUND' --dump-dom \"file://$PWD/probed.html\"")
  tap.contains(words(built), "probe: model.npz on <b>new.csv,1,0,0,4")
  check_whole((built:gsub("<script>onload.-</script>", "")))
end)

tap.test("only the ids that the model was asked to keep are shown", function()
  command.succeeds("toise fit old.csv --id email --learner boost -o bare.npz")
  command.succeeds("toise fit old.csv --id email --learner kernel_ridge -o named.npz")
  tap.ok(not command.succeeds("toise report bare.npz '<b>new.csv' -o -"):find("example.org"))
  local shown = 0
  for row in command.succeeds("toise report named.npz '<b>new.csv' -o -"):gmatch("user(%d+)@") do
    tap.ok(tonumber(row) <= 150, "an id of the new rows")
    shown = shown + 1
  end
  tap.ok(shown > 0)
end)

tap.test("scores, confusions and shifts are those that one counts by hand", function()
  local model = learner.knn{ k = 1 }:fit(toise.data({ { 0 }, { 10 } }, { "a", "b" }))
  local data = toise.data({ { 1 }, { 2 }, { 3 }, { 8 }, { 36 } }, { "a", "a", "a", "a", "b" })
  local page = toise.report(model, { data = data })
  tap.contains(words(section(page, "score")), "|Accuracy|80.0 %|against 80.0 %", "|87.5 %|")
  tap.contains(words(section(page, "confusions")), "|a|3|1|75.0 %|b|·|1|100.0 %|")
  tap.contains(words(section(page, "suspects")), "|4|a|b|")
  tap.contains(words(section(page, "shift")), "|x1|mean 5|mean 10|", "|20.0 %|0.0 %|")

  model = learner.knn{ k = 1 }
    :fit(toise.data({ { 0 }, { 10 } }, nil, nil, { targets = { 0, 4e4 } }))
  data = toise.data({ { 1 }, { 9 } }, nil, nil, { targets = { 1e4, 5e4 } })
  tap.contains(words(section(toise.report(model, { data = data }), "score")),
    "|R²|0.750|", "|10,000|against 20,000")
end)

tap.test("a forest's warning of seen rows does not depend on the columns' unit or gaps", function()
  local function data_of(first, unit, gap)
    local rows, labels = {}, {}
    for i = 1, 100 do
      rows[i] = { unit * math.sin(first + i), unit * math.sin((first + i) ^ 2) }
      labels[i] = i % 3 == 0 and "a" or "b"
    end
    rows[1][1] = gap or rows[1][1]
    return toise.data(rows, labels, nil, { missing = "keep" })
  end
  for _, case in ipairs{ { 1e5 }, { 1, 0 / 0 } } do
    local old, new = data_of(0, table.unpack(case)), data_of(100, table.unpack(case))
    local model = learner.forest():fit(old)
    tap.contains(toise.report(model, { data = old }), "equal a training row")
    assert(not toise.report(model, { data = new }):find("equal a training row"))
  end
  local rows = data_of(0, 1)
  tap.contains(toise.report(learner.boost():fit(rows), { data = rows }), "cannot tell whether")
end)

tap.test("left-out scores are the fit's, and a planted label is the first suspect", function()
  local iris = toise.dataset("iris")
  local labels = iris:labels()
  labels[7] = labels[150]
  local model = learner.blend{ "kernel_ridge" }:fit(toise.data(iris.x, labels))
  local page = toise.report(model, { data = iris })
  tap.contains(words(section(page, "score")), "equal a training row",
    ("|Accuracy|%.1f %%|"):format(100 * model.report.score))
  tap.contains(words(section(page, "suspects")), "|Probability|7|")

  model = learner.blend{ "kernel_ridge" }:fit(toise.data(iris.x:columns(1, 3), nil, nil,
    { targets = iris.x:column(4) }))
  tap.contains(words(section(toise.report(model), "score")),
    ("|R²|%.3f|"):format(model.report.score))
end)

tap.test("many classes get a list of the commonest mistakes", function()
  local x, labels, wrong = toise.range(1, 77), {}, {}
  for k = 1, 77 do
    labels[k], wrong[k] = "c" .. k, "c" .. (k == 40 and 3 or k)
  end
  local model = learner.knn{ k = 1 }:fit(toise.data(x, labels))
  tap.contains(words(section(toise.report(model, { data = toise.data(x, wrong) }), "confusions")),
    "|c3|c40|1|50.0 %|")
end)

tap.test("a large category is drawn by the names that new rows lend, but for the rare", function()
  local lines = { "shop,x,price" }
  for row = 1, 1500 do
    local shop = row % 2 == 0 and row // 2 % 3 or row // 2 % 300
    lines[row + 1] = ("shop%d,%.3f,%.3f"):format(shop, math.sin(row), shop % 7 + math.cos(row))
  end
  tap.file("shops.csv", table.concat(lines, "\n"))
  command.succeeds("toise fit shops.csv --categorical shop --learner boost -o shops.npz")
  tap.contains(section(command.succeeds("toise report shops.npz -o -"), "effects"), "no drawing")
  local drawn = words(section(command.succeeds("toise report shops.npz shops.csv -o -"), "effects"))
  tap.contains(drawn, "|shop0|", "|shop1|", "|shop2|")
  tap.equal(select(2, drawn:gsub("shop%d", "")), 3)
end)

tap.test("a model says what it lacks, and the rest appears", function()
  local iris = toise.dataset("iris")
  local page = toise.report(learner.rgml():fit(iris))
  tap.contains(section(page, "score"), "predicts nothing")
  tap.contains(section(page, "space"), "Give the report a data file")
  tap.contains(section(page, "importances"), "<svg")
  page = toise.report(learner.auto{ effort = 0.1, keep_rows = false }:fit(iris))
  tap.contains(section(page, "suspects"), "holds no training rows")
  tap.contains(section(page, "calibration"), "<svg")
  for path in tap.shell("ls tests/data/models/*.npz"):gmatch("[^\n]+") do
    local stored = toise.report(toise.load_model(path))
    if not path:find("_3%.npz$") then
      tap.contains(section(stored, "score"), "fit it")
    end
  end
end)

tap.test("the file is no more readable than the model, from a script too", function()
  tap.file("script.lua", [[local toise = require "toise"
    toise.report(toise.load_model("private.npz"), { file = "2.html" })]])
  tap.equal(command.succeeds("umask 022; cp model.npz private.npz; chmod 600 private.npz; "
    .. "toise report private.npz -o 1.html >&2; toise run script.lua; stat -c %a 1.html 2.html"),
    "600\n600\n")
end)

tap.test("bad input is refused", function()
  command.fails("toise report model.npz", 2, "-o")
  command.fails("toise report model.npz -o model.npz", 1, "this command reads it")
  tap.fails(function() toise.report(toise.dataset("iris")) end, "a model")
  tap.fails(function()
    toise.report(learner.knn():fit(toise.dataset("iris")), { data = toise.dataset("wine") })
  end, "column")
end)

tap.done()
