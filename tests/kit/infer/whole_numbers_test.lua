-- A label of many whole numbers: a target, classes, or a question.
local command = require "support.command"
local files = require "support.files"
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"

local INFER = { infer = true }

-- Rows of five normal features, which `outcome` may change, and its result rounded.
local function lines_of(count, outcome)
  local lines = {}
  for row = 1, count do
    local x = { normal(), normal(), normal(), normal(), normal() }
    local y = math.floor(outcome(x) + 0.5)
    lines[row] = ("%.3f,%.3f,%.3f,%.3f,%.3f,%d"):format(x[1], x[2], x[3], x[4], x[5], y)
  end
  return lines
end

local function text_of(lines, name)
  return ("a,b,c,d,e,%s\n%s\n"):format(name or "y", table.concat(lines, "\n"))
end

local function verdict(lines, name)
  local ok, data = pcall(files.load, text_of(lines, name), INFER)
  if not ok then
    tap.contains(data, '"y"', "`target`", "`label`")
    return "doubt"
  end
  tap.equal(files.warnings, {})
  return data.has_targets and "target" or "classes"
end

-- An outcome of `count` classes around random centres, numbered in steps of `step`.
local function codes(count, step)
  local centers = {}
  for class = 1, count do
    centers[class] = { normal(), normal(), normal(), normal(), normal() }
  end
  return function(x)
    local class = math.random(count)
    for j = 1, #x do
      x[j] = x[j] + 2 * centers[class][j]
    end
    return step * class
  end
end

local AMOUNTS = {
  age = function(x) return 45 + 6 * x[1] - 4 * x[2] + 8 * normal() end,
  count = function(x) return math.exp(1.5 + 0.7 * x[1] + 0.3 * normal()) end,
  price = function(x) return 500 * math.floor(40 + 5 * x[3] + 2 * normal()) - 1 end,
  product = function(x) return 10 * x[1] * x[2] end,
  wave = function(x) return 20 * math.sin(5 * x[1]) end,
}

local function noise()
  return math.random(25)
end

tap.test("amounts are a target, codes are classes, and noise is a question", function()
  for seed = 1, 5 do
    math.randomseed(seed)
    for _, name in ipairs{ "age", "count", "price", "product", "wave" } do
      tap.equal({ name, verdict(lines_of(300, AMOUNTS[name])) }, { name, "target" })
    end
    for count, step in pairs{ [12] = 1, [30] = 101, [77] = 1 } do
      tap.equal({ count, verdict(lines_of(600, codes(count, step))) }, { count, "classes" })
    end
    tap.equal(verdict(lines_of(300, noise)), "doubt")
  end
end)

tap.test("neither the order of the rows nor copies of them change the verdict", function()
  math.randomseed(1)
  for strength = 0, 20 do
    local lines = lines_of(80, function(x) return strength * x[1] / 4 + 8 * normal() end)
    local expected = verdict(lines)
    table.move(lines, 1, #lines, #lines + 1)
    table.sort(lines)
    tap.equal(verdict(lines), expected)
  end
end)

tap.test("Letter's classes, coded from 1 to 26, stay classes", function()
  local letter = toise.dataset("letter")
  local lines, labels = {}, letter:labels()
  for row, x in ipairs(letter.x:totable()) do
    lines[row] = ("%s,%d"):format(table.concat(x, ","), labels[row]:upper():byte() - 64)
  end
  for _, rows in ipairs{ 300, #lines } do
    tap.equal(#files.load(table.concat(lines, "\n", 1, rows), INFER).classes, 26)
  end
end)

tap.test("few values, padded or quoted codes, a name and the options all make classes", function()
  math.randomseed(1)
  tap.equal(verdict(lines_of(300, function(x) return math.min(math.abs(4 * x[1]), 9) end)),
    "classes")
  tap.equal(verdict(lines_of(300, noise), "Class"), "classes")
  local text = text_of(lines_of(300, AMOUNTS.age))
  tap.ok(not files.load(text:gsub(",(%d+)\n", ",0%1\n"), INFER).has_targets)
  tap.ok(not files.load(text, { infer = true, label = "y" }).has_targets)
  tap.ok(not files.load(text, { infer = true, target = false }).has_targets)
  tap.ok(not files.load(text:gsub(",(%d+)\n", ',"%1"\n'), INFER).has_targets)
  tap.ok(not files.load(text, { infer = false }).has_targets)
  tap.ok(toise.load(tap.file("ages", text)).has_targets)
end)

tap.test("amounts are a target in LIBSVM and in a file of labels, and stop batches", function()
  math.randomseed(1)
  local text = text_of(lines_of(300, AMOUNTS.age))
  local expected = files.load(text, { target = "y" }):targets()
  local sparse = text:gsub("^.-\n", ""):gsub("(.-),(.-),.-([^,]+)\n", "%3 1:%1 2:%2\n")
  tap.equal(files.load(sparse, { infer = true, storage = "original" }):targets(), expected)
  local labels = tap.file("y", (text:gsub("[^\n]*,", "")))
  tap.equal(files.load(text:gsub(",[^,]*\n", "\n"), { infer = true, labels = labels }):targets(),
    expected)
  tap.fails(function() toise.batches(tap.file("ages", text), INFER)() end, "`target`", "`label`")
end)

tap.test("numbered topics of sparse texts are classes, though few words tell them apart", function()
  local function load(number_of)
    math.randomseed(1)
    local lines = {}
    for row = 1, 600 do
      local topic, words = row % 20, {}
      for block = 0, 39 do
        words[block + 1] = 100 * block + math.random(100) .. ":1"
      end
      words[#words + 1] = 4000 + 500 * topic + math.random(500) .. ":1"
      lines[row] = number_of(topic) .. " " .. table.concat(words, " ")
    end
    return files.load(table.concat(lines, "\n"), INFER)
  end
  tap.equal(#load(function(topic) return topic end).classes, 20)
  tap.equal(#load(function(topic) return topic + 1 end).classes, 20)
  tap.fails(function() load(function(topic) return topic + 1990 end) end, "`target`", "`label`")
end)

tap.test("the command fits counts as numbers, and names both flags in doubt", function()
  math.randomseed(1)
  tap.file("counts.csv", text_of(lines_of(200, AMOUNTS.count)))
  local _, notes = command.succeeds("toise fit counts.csv --learner knn -o counts.npz")
  tap.contains(notes, 'a number to predict: "y"')
  tap.contains(select(2, command.succeeds("toise predict counts.npz counts.csv")), "r2 ")
  tap.file("noise.csv", text_of(lines_of(200, noise)))
  command.fails("toise fit noise.csv -o noise.npz", 1, "--target", "--label")
end)

tap.done()
