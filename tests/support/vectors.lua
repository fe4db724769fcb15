-- Vectors like an encoder's: each has a class's topic in its first columns, and a stronger style,
-- which says nothing of the class, in the rest.
local toise = require "toise"

local vectors = {}

---@class VectorSample
---@field rows? integer 400 by default.
---@field classes? integer 20 by default. Row i has the class (i - 1) % classes + 1.
---@field seed? integer Of the rows; the classes' topics are always the same.

---@param given? VectorSample
---@return toise.Data
function vectors.sample(given)
  given = given or {}
  local count, classes, topic_columns, columns = given.rows or 400, given.classes or 20, 10, 24
  local topics = toise.randn(classes, topic_columns, 99):totable()
  local rows, labels = toise.randn(count, columns, given.seed or 1):totable(), {}
  for i, row in ipairs(rows) do
    local class, length2 = (i - 1) % classes + 1, 0
    for j = 1, columns do
      row[j] = j <= topic_columns and topics[class][j] + 0.4 * row[j] or 1.5 * row[j]
      length2 = length2 + row[j] ^ 2
    end
    for j = 1, columns do
      row[j] = row[j] / math.sqrt(length2)
    end
    labels[i] = "c" .. class
  end
  return toise.data(rows, labels)
end

---For a sample of these rows and classes: each row with a classmate, with a row of another class,
---and with both.
---@param rows integer
---@param classes integer
---@return integer[][] similar
---@return integer[][] dissimilar
---@return integer[][] triplets
function vectors.tuples(rows, classes)
  local similar, dissimilar, triplets = {}, {}, {}
  for row = 1, rows do
    local near = (row - 1 + classes * (1 + row % 3)) % rows + 1
    local far = (row + row * 7 % (classes - 1)) % rows + 1
    similar[row], dissimilar[row], triplets[row] = { row, near }, { row, far }, { row, near, far }
  end
  return similar, dissimilar, triplets
end

---The share of the queries whose nearest row of the gallery, after the model, is a classmate.
---@param model toise.Model
---@param gallery toise.Data
---@param queries toise.Data
---@return number
function vectors.recall(model, gallery, queries)
  return toise.learner.knn{ k = 1 }:fit(model:transform(gallery)):score(model:transform(queries))
end

return vectors
