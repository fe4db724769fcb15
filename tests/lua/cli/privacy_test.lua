-- What a model and the other outputs give away of their data.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local lines = { "email,member,a,b,churn" }
for row = 1, 60 do
  lines[row + 1] = ("user%d@example.org,000-%02d-7777,%.3f,%.3f,%s")
    :format(row, row, math.sin(row) + row % 2, math.cos(3 * row), row % 2 == 0 and "yes" or "no")
end
local people = tap.file("people.csv", table.concat(lines, "\n"))
command.run("cp people.csv private.csv; chmod 600 private.csv; chmod 444 people.csv")

local function holds(bytes, text)
  return bytes:find(text, 1, true) ~= nil
end

local function mode(name)
  return (command.succeeds("stat -c %a " .. name):gsub("\n", ""))
end

tap.test("a model keeps ids only if --id names them", function()
  for flags, kept in pairs{ [""] = false, ["--ignore email"] = false, ["--id email"] = true } do
    command.succeeds("toise fit people.csv --learner scale -o model.npz " .. flags)
    local bytes = tap.read(tap.file("model.npz"))
    tap.equal({ holds(bytes, "example.org"), holds(bytes, "-7777") }, { kept, false })
    tap.contains(command.succeeds("toise neighbors model.npz people.csv -k 1"),
      kept and "\n7,1,user7@example.org," or "\n7,1,7,")
  end
end)

tap.test("an inferred id names the data's rows, but is saved in no model", function()
  local data = toise.load(people, { infer = true })
  tap.equal(data:ids()[2], "user2@example.org")
  local map, knn = learner.scale():fit(data), learner.knn():fit(data)
  for _, model in ipairs{ knn, knn:with_rows(data), map:with_rows(data), learner.index():fit(data),
    learner.knn():fit(map:transform(data)), learner.knn():fit((data:split{ train = 0.5 })),
    knn:with_rows(toise.load(people, { like = knn, infer = true })) } do
    tap.ok(not holds(model:bytes(), "example.org"))
  end
end)

tap.test("a model knows whether it holds rows, whatever it is made of", function()
  local iris = toise.dataset("iris")
  for part, expected in pairs{
    [learner.knn()] = true, [learner.index()] = true, [learner.kpca()] = true,
    [learner.pipeline{ learner.rml{ kernel = "rbf" }, "centroid" }] = true,
    [learner.blend{ learners = { "knn" } }] = true,
    [learner.blend{ learners = { "centroid" } }] = false,
    [learner.rgml()] = false, [learner.pipeline{ "rml", "centroid" }] = false,
  } do
    local model = part:fit(iris)
    local loaded = toise.model_from_bytes(model:bytes())
    tap.equal({ tostring(part), model.holds_rows, loaded.holds_rows },
      { tostring(part), expected, expected })
  end
end)

tap.test("fit says which column it predicts, and whether the file holds rows", function()
  local fit = "toise fit people.csv --learner scale "
  tap.contains(command.succeeds(fit .. "-o model.npz"), 'predicts the label "churn"',
    "holds training rows")
  tap.contains(command.succeeds(fit .. "--target a -o model.npz"), 'predicts the target "a"')
  tap.contains(select(2, command.succeeds(fit .. "-o - > piped.npz")), 'label "churn"', "holds")
  tap.ok(not holds(command.succeeds(fit .. "--classifier centroid -o model.npz"), "holds"))
end)

tap.test("no command's new file is more readable than what it read", function()
  command.succeeds("umask 022; toise fit people.csv --learner scale -o open.npz")
  tap.equal(mode("open.npz"), "644")
  for index, text in ipairs{ "fit private.csv --learner scale",
    "fit - --learner scale < private.csv",
    "transform open.npz private.csv", "neighbors open.npz private.csv", "audit private.csv",
    "compare private.csv --learner scale", "neighbors made1.csv people.csv" } do
    command.succeeds(("umask 022; toise %s -o made%d.csv"):format(text, index))
    tap.equal({ text, mode(("made%d.csv"):format(index)) }, { text, "600" })
  end
end)

tap.test("a script's files follow the data that each was made from", function()
  tap.file("script.lua", [[
    local toise = require "toise"
    local options = { ignore = { "email", "member" } }
    local private, open = toise.load("private.csv", options), toise.load("people.csv", options)
    local model = toise.learner.scale():fit(private:rows{ 1, 2, 3 })
    model:save("1.npz")
    toise.load_model("1.npz"):export("2.npz")
    toise.learner.knn():fit(open):with_rows(private):save("3.npz")
    model:transform(private):save("4.npz")
    local online = toise.learner.rml():online()
    online:update(open)
    online:update(private)
    online:model():save("5.npz")
    toise.learner.knn():fit(private):without_classifier():save("6.npz")
    toise.learner.knn():fit(open):save("7.npz")
  ]])
  command.succeeds("umask 022; toise run script.lua")
  tap.equal(command.succeeds("stat -c %a [1-7].npz"), ("600\n"):rep(6) .. "644\n")
end)

tap.done()
