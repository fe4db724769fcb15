-- No command writes over a file that it reads.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

command.two_classes("train.csv")
command.two_classes("other.csv")
command.succeeds("mkdir sets && cp train.csv sets/mine.csv && ln train.csv hard.csv && "
  .. "ln -s train.csv soft.csv && cut -d, -f3 train.csv > y.csv && "
  .. "toise fit train.csv --learner scale -o model.npz")
toise.experiment{ datasets = { "iris" }, learners = { toise.learner.identity() }, repeats = 1,
  journal = tap.file("journal.csv") }

for _, case in ipairs{
  { "audit other.csv --like train.csv -o train.csv", "train.csv" },
  { "transform model.npz other.csv -o model.npz", "model.npz" },
  { "transform model.npz other.csv -o other.csv", "other.csv" },
  { "fit other.csv --like model.npz -o model.npz", "model.npz" },
  { "fit other.csv --ignore class --labels y.csv -o y.csv", "y.csv" },
  { "fit mine -o sets/mine.csv", "sets/mine.csv" },
  { "fit soft.csv -o hard.csv", "train.csv" },
  { "compare train.csv -o soft.csv", "train.csv" },
  { "neighbors model.npz other.csv -o other.csv", "other.csv" },
  { "merge journal.csv -o journal.csv", "journal.csv" },
} do
  tap.test("toise " .. case[1] .. " is refused", function()
    local before = tap.read(tap.file(case[2]))
    command.fails("TOISE_DATA=sets toise " .. case[1], 1, "this command reads it",
      "another name")
    tap.equal(tap.read(tap.file(case[2])), before)
  end)
end

tap.test("a journal that the command makes is not overwritten either", function()
  command.fails("toise merge journal.csv --journal new.csv -o new.csv", 1, "new.csv")
end)

tap.done()
