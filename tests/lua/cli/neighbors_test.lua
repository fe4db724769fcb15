local command = require "support.command"
local tap = require "support.tap"

tap.file("cases.csv", "case_id,x,kind\n=A,0,cat\nB,,cat\nC,3,dog\nD,10,dog\n")
tap.file("new.csv", "x\n1\nNA\n9\n")
local FIT = "toise fit cases.csv --learner 'knn{ k = 1 }' --missing drop -o model.npz "
local ASK = "toise neighbors model.npz new.csv --missing drop "

tap.test("it lists each row's nearest training rows by their ids", function()
  command.succeeds(FIT .. "--id case_id")
  tap.equal(command.lines((command.succeeds(ASK .. "-k 2"))), { "row,rank,neighbor,distance,label",
    "1,1,'=A,1,cat", "1,2,C,2,dog", "3,1,D,1,dog", "3,2,C,6,dog" })
end)

tap.test("without ids they are the rows of the training file, dropped ones counted", function()
  command.succeeds(FIT .. "--ignore case_id")
  command.succeeds(ASK .. "-k 1 -o near.csv")
  tap.equal(tap.read(tap.file("near.csv")),
    "row,rank,neighbor,distance,label\n1,1,1,1,cat\n3,1,4,1,dog\n")
end)

tap.test("more neighbours than rows, and a model without rows, are refused", function()
  command.succeeds(FIT)
  command.fails("toise neighbors model.npz cases.csv --ignore kind -k 0", 2, "-k")
  command.fails("printf 'x\\n1\\n' | toise neighbors model.npz -", 1, "5", "3")
  command.succeeds(FIT .. "--classifier none")
  command.fails("printf 'x\\n1\\n' | toise neighbors model.npz -", 1, "knn")
end)

tap.test("many rows are answered in batches, and a late error leaves the old file", function()
  tap.file("cases.csv", "x,kind\n0,a\n5,c\n")
  command.succeeds(FIT)
  tap.file("many.csv", "x\n" .. ("1\n"):rep(20000) .. "4\n")
  local lines = command.succeeds("toise neighbors model.npz many.csv -k 1")
  tap.equal(select(2, lines:gsub("\n", "")), 20002)
  tap.contains(lines, "\n20000,1,1,")
  tap.contains(lines, "\n20001,1,2,")
  tap.file("many.csv", "x\n" .. ("1\n"):rep(20000) .. "1,2,3\n")
  tap.file("found.csv", "old")
  command.fails("toise neighbors model.npz many.csv -k 1 -o found.csv", 1, "20002")
  tap.equal(command.succeeds("cat found.csv"), "old")
end)

tap.test("rows that have ids keep their numbers in later batches", function()
  tap.file("many.csv", "name,x\n" .. ("first,1\n"):rep(20000) .. "last,4\n")
  local lines = command.succeeds("toise neighbors model.npz many.csv -k 1 --id name")
  tap.equal(lines:sub(-15), "\n20001,1,2,1,c\n")
end)

tap.test("a label's control characters do not reach a terminal", function()
  tap.file("cases.csv", "x,kind\n0,a\27[2Jb\u{9b}\n5,c\n")
  command.succeeds(FIT)
  for _, words in ipairs{ "neighbors -k 1", "predict", "predict --probabilities", "transform" } do
    local shown = command.succeeds(
      ("script -qec 'toise %s model.npz cases.csv' /dev/null </dev/null"):format(words))
    tap.contains(shown, "a\\x1b[2Jb\\x9b")
    tap.ok(not shown:find("\27%[2J") and not shown:find("\u{9b}"), words)
  end
end)

tap.done()
