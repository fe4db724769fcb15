-- Writes the files of docs/tutorial.md in the current folder.
local toise = require "toise"

local function write(path, lines)
  local file <close> = assert(io.open(path, "w"))
  assert(file:write(table.concat(lines, "\n"), "\n"))
end

-- Six columns of Wine as a spreadsheet would save them, with names, two gaps and wrong labels.
local wine, wrong_rows = toise.dataset("wine"):mislabel{ rate = 0.05 }
local CULTIVARS = { ["1"] = "A", ["2"] = "B", ["3"] = "C" }
local MEASUREMENTS = "alcohol;magnesium;flavanoids;color;hue;proline"
local cellar, arrivals = { "sample;cultivar;" .. MEASUREMENTS }, { MEASUREMENTS }
local labels = wine:labels()
for row, values in ipairs(wine.x:columns{ 1, 5, 7, 10, 11, 13 }:totable()) do
  local cells = {}
  for column, value in ipairs(values) do
    cells[column] = ("%g"):format(value):gsub("%.", ",")
  end
  cells[2] = row % 80 == 0 and "NA" or cells[2]
  local line = table.concat(cells, ";")
  if row <= 175 then
    cellar[#cellar + 1] = ("W%03d;%s;%s"):format(row, CULTIVARS[labels[row]], line)
  else
    arrivals[#arrivals + 1] = line
  end
end
write("cellar.csv", cellar)
write("arrivals.csv", arrivals)
print("cellar.csv has wrong labels in rows " .. table.concat(wrong_rows, ", "))

-- Synthetic embeddings of 20 topics, in which 8 directions of style are stronger than the topic.
local ROWS, WIDTH, TOPICS, STYLES = 2000, 64, 20, 8
local numbers, topics = {}, {}
for row = 1, ROWS do
  numbers[row] = row % TOPICS + 1
  topics[row] = "topic" .. numbers[row]
end
local style = toise.randn(ROWS, STYLES, 1) * toise.randn(STYLES, WIDTH, 2)
local embeddings = 0.6 * toise.randn(TOPICS, WIDTH, 3):rows(numbers) + style
  + toise.randn(ROWS, WIDTH, 4)
embeddings:save("embeddings.npy")
write("topics.txt", topics)
