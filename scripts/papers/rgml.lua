-- Table 1 of Collas, Breloy, Ginolhac, Ren and Ovarlez (2022): the error of 5-NN under each
-- learner's metric, as more and more training labels are wrong.
local toise = require "toise"
local paper = dofile(arg[0]:match("^(.-)[^/]*$") .. "paper.lua")
local learner = toise.learner

-- With K classes, a learner that draws pairs gets 75 K (K - 1) of each kind.
local function with_pairs(make, options)
  return function(data)
    options.pairs = 75 * #data.classes * (#data.classes - 1)
    return make(options)
  end
end

local arguments = paper.arguments{
  description = "Reproduces Table 1 of the RGML paper.",
  repeats = 200,
  learners = {
    { "identity", learner.identity() },
    { "covariance", learner.covariance() },
    -- The paper ran metric-learn's ITML, which takes its bounds from plain distances.
    { "itml-identity", with_pairs(learner.itml, { bounds = "euclidean" }) },
    { "itml-covariance", with_pairs(learner.itml, { bounds = "euclidean", prior = "covariance" }) },
    { "gmml", with_pairs(learner.gmml, { t = 0, shrinkage = 0 }) },
    { "lmnn", learner.lmnn{ k = 5, passes = 1 } },
    { "rgml-gaussian", with_pairs(learner.rgml, { loss = "gaussian", shrinkage = 0 }) },
    { "rgml-tyler", with_pairs(learner.rgml, { loss = "tyler", shrinkage = 0 }) },
  },
}

local results = toise.experiment{
  datasets = { "wine", "vehicle", "iris" },
  learners = arguments.learners,
  classifier = learner.knn{ k = 5 },
  repeats = arguments.repeats,
  train = 0.5,
  noise = { 0, 0.05, 0.1, 0.15 },
  seed = 1,
}

paper.compare(results:summary(), "rgml_table.csv", "error")
if arguments.output then
  results:save(arguments.output)
end
