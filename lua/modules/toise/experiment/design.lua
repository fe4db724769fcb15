-- A design is all that decides an experiment's table, as plain values. It numbers the trials from
-- 1: by data set, then learner, noise, repeat and fold.
local design = {}

---@class toise.DesignSet
---@field name string
---@field rows integer
---@field columns integer
---@field hash string Of the rows, labels and groups, with those of the test side.
---@field test_rows? integer If it has its own split.
---@field forward? boolean If its splits run forward in time, and so are not repeated.
---@field learners string[] The expression of each learner on this set.

---@class toise.Design
---@field version string Of the toise that made it.
---@field seed integer
---@field repeats integer
---@field train? number
---@field folds? integer
---@field unseen? true
---@field noise number[]
---@field noise_to? "similar" Wrong labels go to the nearest class. Otherwise they go to any.
---@field measure string
---@field direction? "lower" For a loss, whose score is the error. Otherwise that is 1 - score.
---@field classifier string
---@field baseline? string
---@field learners string[]
---@field datasets toise.DesignSet[]

---One row of the table.
---@class toise.Cell
---@field dataset integer
---@field learner integer
---@field noise number
---@field first integer The number of its first trial.
---@field count integer

design.MOST_TRIALS = 1000000

---The fields that most designs leave out. Each is a string or true.
design.SETTINGS = { "direction", "unseen", "noise_to" }

local ERROR_NAMES = {
  accuracy = "error", balanced = "balanced error", map = "retrieval error",
  r2 = "unexplained variance",
}

---What "error" is under a design's measure.
---@param plan toise.Design
---@return string
function design.error_name(plan)
  local name = plan.measure:match("^measure%.(.*)") or plan.measure
  return plan.direction == "lower" and name or ERROR_NAMES[name] or "1 - " .. name
end

---What errors are multiplied by to be shown: a share is in percent, and a loss in its own unit.
---@param plan toise.Design
---@return number
function design.unit(plan)
  return plan.direction == "lower" and 1 or 100
end

---The error's name with its unit, for an axis or a caption.
---@param plan toise.Design
---@return string
function design.error_title(plan)
  return design.error_name(plan) .. (design.unit(plan) == 100 and " (%)" or "")
end

local function trials_a_cell(plan, set)
  return set.test_rows and 1 or (set.forward and 1 or plan.repeats) * (plan.folds or 1)
end

---@param plan toise.Design
---@return number trials a float, which cannot overflow
function design.size(plan)
  local total = 0.0
  for _, set in ipairs(plan.datasets) do
    total = total + 1.0 * #plan.learners * #plan.noise * trials_a_cell(plan, set)
  end
  return total
end

---@param plan toise.Design
---@return toise.Cell[]
function design.cells(plan)
  local cells, first = {}, 1
  for d, set in ipairs(plan.datasets) do
    local count = trials_a_cell(plan, set)
    for l = 1, #plan.learners do
      for _, noise in ipairs(plan.noise) do
        cells[#cells + 1] =
          { dataset = d, learner = l, noise = noise, first = first, count = count }
        first = first + count
      end
    end
  end
  return cells
end

---@param plan toise.Design
---@param cell toise.Cell
---@param number integer one of the cell's trials
---@return integer repetition
---@return integer? fold
function design.place(plan, cell, number)
  local offset = number - cell.first
  if plan.folds and not plan.datasets[cell.dataset].test_rows then
    return offset // plan.folds + 1, offset % plan.folds + 1
  end
  return offset + 1
end

return design
