-- Splits, folds and experiments on classes that were not trained on.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"
local vectors = require "support.vectors"

local data = vectors.sample{ rows = 200, classes = 10 }

tap.test("a split by class has every class, whole, on one side", function()
  local train, test = data:split{ by = "class", train = 0.6, seed = 4 }
  tap.equal({ #train.classes, #train, #test.classes, #test }, { 6, 120, 4, 80 })
  for _, class in ipairs(test.classes) do
    tap.ok(not (table.concat(train.classes, " ") .. " "):find(class .. " ", 1, true))
  end
  tap.equal(#select(2, data:split{ by = "class", train = 0.99 }).classes, 2)
  tap.fails(function() data:split{ by = "group" } end, '"class"')
  tap.fails(function() toise.data(data.x):split{ by = "class" } end, "two classes")
end)

tap.test("folds by class test each class once", function()
  local tested = {}
  for fold = 1, 3 do
    local _, test = data:fold{ folds = 3, fold = fold, by = "class" }
    table.move(test.classes, 1, #test.classes, #tested + 1, tested)
  end
  local all = data.classes
  table.sort(tested)
  table.sort(all)
  tap.equal(tested, all)
  tap.fails(function() data:fold{ folds = 6, fold = 1, by = "class" } end, "10 classes are too few")
end)

-- Each class lies along its own axis, so rml, which keeps only its classes' axes, loses the rest.
tap.test("an experiment on unseen classes shows the harm that an ordinary one hides", function()
  local rows, labels = (toise.randn(160, 8, 1) / 100):totable(), {}
  for i, row in ipairs(rows) do
    labels[i] = i % 8 + 1
    local noise = row[labels[i] % 8 + 1]
    for j = 1, 8 do
      row[j] = j == labels[i] and 1 + noise or 0
    end
  end
  local function errors(unseen)
    local summary = toise.experiment{
      datasets = { { name = "axes", data = toise.data(rows, labels) } },
      learners = { "identity", "rml" }, folds = 2, unseen = unseen, progress = false,
    }:summary()
    return summary[1].error, summary[2].error
  end
  tap.near({ errors(false) }, { 0, 0 }, 1e-12)
  local plain, learned = errors(true)
  tap.near(plain, 0, 1e-12)
  tap.ok(learned > 0.5)
end)

tap.test("compare --unseen takes as many folds as the classes allow", function()
  vectors.sample{ rows = 120, classes = 6 }:save(tap.file("six.csv"))
  tap.contains(command.succeeds("toise compare six.csv --unseen --measure map --learner normalize"),
    "3-fold cross-validation on unseen classes")
  command.fails("toise compare wine --unseen --learner scale", 1, "3 classes are too few")
end)

tap.done()
