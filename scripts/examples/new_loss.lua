local toise = require "toise"
local rgml = toise.learner.rgml
local cauchy = toise.define.loss{ -- toise finds the derivative.
  name = "cauchy", value = function(t, dimension) return (dimension + 1) * t:log1p() end,
}
print(toise.experiment{
  datasets = { "vehicle" }, noise = 0.15, -- The share of training labels to make wrong.
  learners = { { "gaussian", rgml{ loss = "gaussian" } }, { "cauchy", rgml{ loss = cauchy() } } },
})
