-- Figure 1 of Collas, Breloy, Ginolhac, Ren and Ovarlez (2022): RGML's cost and the norm of its
-- gradient at each step of gradient descent, on Wine.
local toise = require "toise"
local paper = dofile(arg[0]:match("^(.-)[^/]*$") .. "paper.lua")

local parser = paper.parser("Draws Figure 1 of the RGML paper.")
parser:option("-o --output", "An .svg, .png or .pdf file.", "rgml_figure.svg"):argname("FILE")
local arguments = parser:parse()

local costs = { ylabel = "cost above its minimum" }
local gradients = { ylabel = "norm of the gradient", logy = true }
local wine = toise.dataset("wine")

for _, loss in ipairs{ "gaussian", "tyler" } do
  local report = toise.learner.rgml{
    loss = loss, optimizer = "gradient_descent", pairs = 450, shrinkage = 0,
  }:fit(wine).report
  print(("%s: %s after %d iterations"):format(loss, report.stop, report.iterations))

  -- The two losses differ by a constant of no interest, so each cost is drawn above its last.
  local least = report.history[#report.history].cost
  local steps, cost, gradient = {}, {}, {}
  for i, entry in ipairs(report.history) do
    steps[i], cost[i], gradient[i] = i - 1, entry.cost - least, entry.gradient
  end
  table.insert(costs, { x = steps, y = cost, label = loss, style = "linespoints" })
  table.insert(gradients, { x = steps, y = gradient, label = loss, style = "linespoints" })
end

toise.plot{ panels = { costs, gradients }, xlabel = "iteration", file = arguments.output }
