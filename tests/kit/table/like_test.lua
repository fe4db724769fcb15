-- A query file gets the columns of the training data.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local load, holds, refuses = files.load, files.holds, files.refuses

local train = load("width,tail length,kind\n1,2,cat\n3,4,dog\n")
local ROW = { { 5, 6 } }

for name, like in pairs{ data = train, model = toise.learner.knn{ k = 1 }:fit(train) } do
  local options = { like = like }

  tap.test("like a " .. name .. ": columns are matched by name", function()
    holds(load("kind,tail length,width\ndog,6,5\n", options), ROW, { "dog" }, train.features)
    holds(load("tail length,width\n6,5\n", options), ROW, nil)
    holds(load("note,Tail.Length,WIDTH,id\nhello,6,5,9\n", options), ROW, nil)
    holds(load("width,tail length,kind\n5,6,\n", options), ROW, nil)
  end)

  tap.test("like a " .. name .. ": without names they are matched by position", function()
    holds(load("5,6,dog\n", options), ROW, { "dog" }, train.features)
    holds(load("5,6\n", options), ROW, nil)
    holds(load("0,1\n5,6\n", { like = like, header = true }), ROW, nil)
    holds(load(files.npy("<f8", "1, 2", "<d", { 5, 6 }), options), ROW, nil)
    holds(load("dog 1:5 2:6\n", options), ROW, { "dog" })
  end)

  tap.test("like a " .. name .. ": otherwise the error has the widths or a name", function()
    refuses("5,6,7,8\n", options, "4 columns", "the 2 feature columns")
    refuses(files.npy("<f8", "1, 3", "<d", { 5, 6, 7 }), options, "3 feature columns", "the 2")
    refuses("width,height,kind\n5,6,dog\n", options, 'lacks the column "tail length"')
    refuses("a,b\n5,6\n", options, '"width"')
  end)
end

tap.test("a first row that looks like a counting header stays a row", function()
  local like = load("5,6,7,a\n7,8,9,b\n")
  holds(load("0,1,2\n3,4,5\n", { like = like }), { { 0, 1, 2 }, { 3, 4, 5 } }, nil)
end)

tap.test("the label's place, the groups and the ignored columns carry over", function()
  local like = load("cat,p1,x,1,2\ndog,p2,y,3,4\n", { label = 1, group = 2, ignore = 3 })
  local data = load("dog,p9,z,5,6\n", { like = like })
  holds(data, ROW, { "dog" })
  tap.equal(data:groups(), { "p9" })
  holds(load("p9,z,5,6\n", { like = like }), ROW, nil)
  holds(load("5,6\n", { like = like }), ROW, nil)
end)

tap.test("categories keep the training data's indicators", function()
  local like = load("ward,a,kind\neast,1,x\nwest,2,y\n", { categorical = "ward" })
  holds(load("a,ward\n3,west\n4,north\n", { like = like }), { { 0, 1, 3 }, { 0, 0, 4 } }, nil)
  files.warned("line 3", '"north"')
  like:save(tap.file("saved.csv"))
  holds(toise.load(tap.file("saved.csv"), { like = like }), like.x:totable(), like:labels())
end)

tap.test("labels take the training data's spelling", function()
  tap.equal(load("1,7\n", { like = load("1,007\n2,008\n") }):labels(), { "007" })
  local like = toise.data({ { 1 }, { 2 } }, { "+1", "-1" })
  tap.equal(load("1,1\n2,-1.0\n", { like = like }):labels(), { "+1", "-1" })
end)

tap.test("a subset and a saved model keep the description", function()
  toise.learner.identity():fit(train):save(tap.file("model.npz"))
  for _, like in ipairs{ train:rows{ 2 }, toise.load_model(tap.file("model.npz")) } do
    holds(load("kind,tail length,width\ndog,6,5\n", { like = like }), ROW, { "dog" })
  end
end)

tap.test("a category in another spelling is the one level that it fits", function()
  local data = files.load("plan,y\npro,a\nno fee,b\nmW,a\nMW,b\nété,a\n", { categorical = "plan" })
  tap.equal(data.features, { "plan=MW", "plan=mW", "plan=no fee", "plan=pro", "plan=été" })
  local query = files.load('plan\nPro\n" PRO "\nNo-Fee\nÉTÉ\nmW\n', { like = data })
  tap.near(query.x, data.x:rows{ 1, 1, 2, 5, 3 }, 0)
  tap.equal(files.warnings, {})
  tap.near(files.load("plan\nmw\n", { like = data }).x, { { 0, 0, 0, 0, 0 } }, 0)
  files.warned('"mw"', "not in the training data")
end)

tap.test("infinity is an error where a gap would be filled, unless `missing` is set", function()
  for _, training in ipairs{ "a,b,y\n1,2,u\n3,4,v\n", "a,b,y\n1,,u\n3,4,v\n" } do
    local options = { like = files.load(training, { infer = true }), infer = true }
    for _, word in ipairs{ "inf", "-Inf", "Infinity" } do
      files.refuses("a,b\n1,2\n1," .. word, options, "line 3", '"b"', "infinite")
    end
    files.refuses(files.npy("<f8", "1, 2", "<d", { 1, math.huge }), options, "row 1", "infinite")
    options.missing = "drop"
    tap.equal(#files.load("a,b\n1,2\n1,inf\n", options), 1)
  end
  files.refuses("a,b,y\n1,inf,u\n3,4,v\n", { infer = true }, "line 2", "infinite", "`missing`")
end)

tap.test("blanks inside quotes hide no number and no gap", function()
  local content = '"width","tail length","kind"\n" 5","6 ","dog"\n'
    .. '" ","1.5","cat"\n" NA ","2","cat"\n'
  for _, options in ipairs{ { like = train, missing = "keep" }, { missing = "keep" } } do
    local x = load(content, options).x
    tap.equal({ x:row(1):totable(), x:column(2):tolist() }, { ROW, { 6, 1.5, 2 } })
    tap.ok(x:get(2, 1) ~= x:get(2, 1) and x:get(3, 1) ~= x:get(3, 1))
  end
end)

tap.done()
