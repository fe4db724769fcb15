-- The plot of an experiment: a panel for each data set.
local design = require "toise.experiment.design"
local options = require "toise.options"

local NONE = 0 / 0

-- With one rate of noise: each learner's error on a line of its own, with a bar of one sd.
local function ranking(rows, _, unit)
  local series = { x = {}, y = {}, xerror = {}, style = "points" }
  for i, row in ipairs(rows) do
    series.x[i], series.y[i] = unit * (row.error or NONE), row.learner
    series.xerror[i] = unit * (row.sd or 0)
  end
  return { series }
end

-- With several: a curve for each learner, with bars that stand side by side.
local function curves(rows, learners, unit)
  local panel, by_learner = { dodge = true }, {}
  for i, name in ipairs(learners) do
    panel[i] = { x = {}, y = {}, yerror = {}, label = name, style = "linespoints" }
    by_learner[name] = panel[i]
  end
  table.sort(rows, function(a, b)
    return a.noise < b.noise
  end)
  for _, row in ipairs(rows) do
    table.insert(by_learner[row.learner].x, 100 * row.noise)
    table.insert(by_learner[row.learner].y, unit * (row.error or NONE))
    table.insert(by_learner[row.learner].yerror, unit * (row.sd or 0))
  end
  return panel
end

---@param results toise.Results
---@param path string
---@param settings? table
---@return toise.PlotOptions
local function figure(results, path, settings)
  local plan, rows, scored = results.design, {}, {}
  for _, row in ipairs(results:summary()) do
    rows[row.dataset] = rows[row.dataset] or {}
    table.insert(rows[row.dataset], row)
    scored[row.dataset] = scored[row.dataset] or row.error
  end
  local made = { file = path, panels = {} }
  for _, set in ipairs(plan.datasets) do
    if scored[set.name] then
      local make = #plan.noise > 1 and curves or ranking
      local panel = make(rows[set.name], plan.learners, design.unit(plan))
      panel.title = set.name
      table.insert(made.panels, panel)
    end
  end
  if #made.panels == 0 then
    options.fail("there is nothing to plot: no trial has succeeded")
  end
  local measure = design.error_title(plan) .. " \u{B1} sd"
  if #plan.noise > 1 then
    made.xlabel, made.ylabel = "wrong training labels (%)", measure
  else
    local noise = plan.noise[1] > 0 and (", %g %% wrong labels"):format(100 * plan.noise[1]) or ""
    made.xlabel = measure .. noise
  end
  options.known(settings or {}, "plot",
    "title xlabel ylabel logx logy xrange yrange columns width height")
  for key, value in pairs(settings or {}) do
    made[key] = value
  end
  return made
end

return figure
