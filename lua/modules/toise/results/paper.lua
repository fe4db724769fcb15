-- The layout of a paper's table: a row for each data set, and a column for each learner.
local design = require "toise.experiment.design"
local text = require "toise.text"

local paper = {}

local SIGNIFICANT = 0.05

-- How each format writes what is not a name. In LaTeX a mark takes no width, so numbers line up.
local NOTATIONS = {
  tex = {
    spread = "%s $\\pm$ %s", best = "\\textbf{%s}", marks = "\\rlap{$^{%s}$}", minus = "$-$",
    better = "+", worse = "-", partial = "\\dagger",
  },
  md = {
    spread = "%s \u{B1} %s", best = "**%s**", marks = "%s", minus = "-",
    better = "\u{207A}", worse = "\u{207B}", partial = "\u{2020}",
  },
}

-- Percentages get two decimals. A loss gets four digits of the row's least value.
local function decimals_of(group, unit, given)
  local least = math.huge
  for _, row in ipairs(group) do
    least = row.error and row.error ~= 0 and math.min(least, math.abs(row.error)) or least
  end
  if given or unit ~= 1 or least == math.huge then
    return given or 2
  end
  return math.max(0, math.min(12, 3 - math.floor(math.log(least, 10))))
end

local function marks_of(row, notation)
  local significant = row.p and row.p < SIGNIFICANT
  local marks = (significant and notation[row.gain > 0 and "better" or "worse"] or "")
    .. (row.failed > 0 and notation.partial or "")
  return marks ~= "" and notation.marks:format(marks) or ""
end

local function data_row(group, plan, notation, digits)
  local unit = design.unit(plan)
  local format = ("%%.%df"):format(decimals_of(group, unit, digits))
  local function written(value)
    return (text.format(format, unit * value):gsub("^%-", notation.minus))
  end
  local best = math.huge
  for _, row in ipairs(group) do
    best = math.min(best, row.error or best)
  end
  local line = { dataset = group[1].dataset, noise = 100 * group[1].noise }
  for l, row in ipairs(group) do
    if row.error then
      local mean = written(row.error)
      local cell = mean == written(best) and notation.best:format(mean) or mean
      cell = row.trials - row.failed > 1 and notation.spread:format(cell, written(row.sd)) or cell
      line[l] = { raw = cell .. marks_of(row, notation) }
    else
      line[l] = row.trials > 0 and "failed" or nil
    end
  end
  return line
end

local function rank_row(ranks, noise, notation)
  local line, best = { dataset = "mean rank", noise = 100 * noise, rule = true }, math.huge
  for _, row in ipairs(ranks) do
    best = row.noise == noise and math.min(best, row.rank or best) or best
  end
  local l = 0
  for _, row in ipairs(ranks) do
    if row.noise == noise then
      local cell = row.rank and text.format("%.2f", row.rank) or ""
      l = l + 1
      line[l] = { raw = row.rank == best and notation.best:format(cell) or cell }
    end
  end
  return line
end

---@param results toise.Results with its learners in the design's order
---@param extension "tex"|"md"
---@param digits? integer decimals
---@return toise.Column[]
---@return toise.TableRows
function paper.table(results, extension, digits)
  local plan, notation, groups = results.design, NOTATIONS[extension], results:groups()
  local columns = { { key = "dataset", title = "data set" } }
  if #plan.noise > 1 or plan.noise[1] > 0 then
    columns[2] = { key = "noise", title = "noise %", format = "%g" }
  end
  for l, name in ipairs(plan.learners) do
    columns[#columns + 1] = { key = l, title = name, name = true, format = "%s" }
  end
  local lines, ranks = {}, results:ranks()
  for n, noise in ipairs(plan.noise) do
    for d = 1, #plan.datasets do
      lines[#lines + 1] = data_row(groups[(d - 1) * #plan.noise + n], plan, notation, digits)
      lines[#lines].rule = d == 1
    end
    lines[#lines + 1] = #plan.datasets > 1 and #plan.learners > 1
      and rank_row(ranks, noise, notation) or nil
  end
  columns[1].names = true
  return columns, lines
end

---What the table's numbers and marks mean, a sentence a line.
---@param results toise.Results
---@return string[]
function paper.caption(results)
  local plan = results.design
  local lines = {
    ("Mean %s and its sd over the splits; the least is in bold."):format(design.error_title(plan)),
  }
  lines[#lines + 1] = plan.baseline and ("A plus marks a better mean than that of %s, and a minus "
    .. "a worse, at p below %s in the corrected resampled t-test.")
    :format(plan.baseline, text.exact(SIGNIFICANT))
  for _, row in ipairs(results:summary()) do
    if row.failed > 0 and row.error then
      lines[#lines + 1] = "A dagger marks a mean that leaves out failed trials."
      break
    end
  end
  return lines
end

return paper
