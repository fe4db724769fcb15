-- The learners that toise compare takes by default, as expressions.

-- Above these sizes a learner would keep the user waiting for the whole table.
local MOST_KERNEL_ROWS, LANDMARKS = 3000, 1000
local MOST_PAIRWISE_WORK = 2e8 -- rows^2 columns
local MOST_COLUMNS, REDUCED_COLUMNS = 200, 100

---@param data toise.Data
---@return string[]
return function(data)
  local rows, columns = data.x:shape()
  local reduction = columns > MOST_COLUMNS
    and ("pca{ dims = %d }"):format(math.max(1, math.min(REDUCED_COLUMNS, rows // 4)))
  local function after(first, rest)
    return first and ("pipeline{ %s, %s }"):format(first, rest)
      or rest:find(",") and ("pipeline{ %s }"):format(rest) or rest
  end
  local landmarks = rows > MOST_KERNEL_ROWS and ", landmarks = " .. LANDMARKS or ""
  local lineup = {
    "identity",
    "scale",
    after(reduction, "rgml"),
    after(reduction, "rgml, discriminant"),
    after("scale", ('rml{ kernel = "rbf"%s }'):format(landmarks)),
    reduction and ("clean{ learner = %s }"):format(after(reduction, "rgml, discriminant, knn"))
      or "clean",
  }
  if rows * rows * math.min(columns, MOST_COLUMNS) <= MOST_PAIRWISE_WORK then
    table.insert(lineup, after(reduction or "scale", "lmnn"))
    table.insert(lineup, after(reduction or "scale", "nca"))
  end
  return lineup
end
