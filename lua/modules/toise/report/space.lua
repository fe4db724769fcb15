-- The report's picture of the learned space: rows projected on a plane.
local core = require "toise.core"
local html = require "toise.report.html"
local lists = require "toise.report.lists"
local text = require "toise.text"

local map = lists.map

local MOST_POINTS, MOST_CLASSES, LONGEST_LABEL = 1200, 8, 36
local ITERATIONS = 20 -- Of the subspace iteration. A picture needs no exact axes.
local SPREAD_WEIGHT = 0.1 -- What the rows' own spread counts for, beside that of the groups.
local RAMP = { "#F2C12E", "#7AC16B", "#21918C", "#3B528B", "#440154" } -- From low to high.

local function is_list_of(count, matrix)
  return core.type(matrix) == "matrix" and select(2, matrix:shape()) == count
end

-- The embedded rows that the last stage searches, with their classes or targets. In a blend, that
-- stage is its leader's.
local function kept_rows(tree, model, targets)
  local last = tree.stages[#tree.stages]
  local state = last.state
  if state.members and state.leader then
    return kept_rows(state.members[state.leader], model, tree.targets)
  elseif not is_list_of(model.outputs, state.rows) or last.learner == "forest" then
    return nil -- A forest's rows are the leaves that they fall in.
  end
  local count, classes = state.rows:shape(), model.classes
  targets = state.targets or tree.targets or targets
  if #classes > 0 and is_list_of(count, state.labels) then
    return state.rows, map(state.labels:tolist(), function(k) return classes[k + 1] end)
  end
  return state.rows, is_list_of(count, targets) and targets:tolist() or nil
end

-- Each of these gives the labels of the groups to draw, and each row's group or false.

local function group_classes(labels)
  local places, classes, sizes, groups = {}, {}, {}, {}
  for _, class in ipairs(labels) do
    if not places[class] then
      places[class], classes[#classes + 1] = #classes + 1, class
    end
    sizes[places[class]] = (sizes[places[class]] or 0) + 1
  end
  local names = map(lists.top(sizes, MOST_CLASSES), function(k, group)
    groups[classes[k]] = group
    return text.shorten(classes[k], LONGEST_LABEL)
  end)
  return names, map(labels, function(class) return groups[class] or false end), #classes
end

local function group_numbers(targets)
  local sorted, ends, names = lists.sorted(targets), {}, {}
  for step = 1, #RAMP do
    local value = lists.quantile(sorted, step / #RAMP)
    if value ~= ends[#ends] then
      table.insert(names, ("%s to %s"):format(html.number(ends[#ends] or sorted[1]),
        html.number(value)))
      table.insert(ends, value)
    end
  end
  return names, map(targets, function(target)
    for group, last in ipairs(ends) do
      if target <= last then
        return group
      end
    end
    return false
  end)
end

-- The rows on two perpendicular axes, and the share of their variance that these hold. The axes
-- part the groups' means as far as they can, and otherwise are the principal ones.
local function project(z, groups, group_count)
  local centered, width = z - z:mean(1), select(2, z:shape())
  if width == 1 then
    return centered:beside(core.randn(z:shape(), 1, 1)), 1
  end
  local sums, axes = core.scatter_rows(centered, groups, group_count), core.randn(width, 2, 1)
  local function stretch(rows, weight)
    local norm = rows:norm()
    return norm > 0 and core.product("ATB", rows, rows * axes) * (weight / norm ^ 2) or axes
  end
  for _ = 1, ITERATIONS do
    axes = (stretch(centered, SPREAD_WEIGHT) + stretch(sums, group_count > 1 and 1 or 0)):qr()
  end
  local points = centered * axes
  return points, (points:norm() / centered:norm()) ^ 2
end

---@param subject toise.Subject
---@return toise.Content
local function section(subject)
  local model, sample = subject.model, subject.sample
  local z, outcomes = kept_rows(subject.tree, model)
  local whose = z and "training" or "new"
  if not z and sample then
    z, outcomes = model:transform(sample).x, sample:targets() or sample:labels()
  elseif not z then
    return html.lacking("The model holds no embedded rows to draw. Give the report a data file, "
      .. "and it draws those.")
  end
  local names, groups, class_count = { false }, nil, nil
  local for_numbers = outcomes and type(outcomes[1]) == "number"
  if outcomes then
    names, groups, class_count = (for_numbers and group_numbers or group_classes)(outcomes)
  end
  local rows = {}
  for row = 1, z:shape() do
    rows[#rows + 1] = (not groups or groups[row]) and row or nil
  end
  rows = map(lists.spread(#rows, MOST_POINTS), function(i) return rows[i] end)
  groups = map(rows, function(row) return groups and groups[row] or 1 end)
  local points, share = project(z:rows(rows), groups, #names)
  local panel = map(names, function(name, group)
    return { x = {}, y = {}, style = "points", size = 1.7, label = name or nil,
      color = for_numbers and RAMP[group] or nil }
  end)
  for i, group in ipairs(groups) do
    local series = panel[group]
    table.insert(series.x, points:get(i, 1))
    table.insert(series.y, points:get(i, 2))
  end
  panel.xlabel, panel.height = "first axis", 4.8
  panel.ylabel = model.outputs == 1 and "random, to part the rows" or "second axis"
  return {
    html.say("%s %s rows%s, where the model puts them: near rows are alike to it. This view "
      .. "holds %s of their variance.%s", html.number(#rows), whose,
      (class_count or 0) > #names and (" of the %d largest classes"):format(#names)
        or for_numbers and ", coloured by their outcome" or "", html.percent(share),
      #names > 1 and " It is the view that best parts the colours, so it flatters a little." or ""),
    html.figure(panel, "The learned space"),
  }
end

return section
