-- Tables 2 and 3 of Perrot and Habrard (2015): the accuracy of 1-NN under linear and non-linear
-- metrics.
local toise = require "toise"
local paper = dofile(arg[0]:match("^(.-)[^/]*$") .. "paper.lua")
local learner = toise.learner

local nearest = learner.knn{ k = 1 }
local lambdas = { 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1, 10 }
local shares = { 0.05, 0.1, 0.15, 0.2, 0.25 }

-- From the paper's Table 1.
local names = { "breast", "pima", "scale", "wine", "ionosphere", "splice", "svmguide1" }
local kpca_dims = {
  breast = 30, pima = 24, scale = 16, wine = 39, ionosphere = 102, splice = 180, svmguide1 = 16,
}

-- Every learner starts from columns that are centred, and divided by three standard deviations.
local function scaled(...)
  return learner.pipeline{ learner.scale{ spread = 3 }, ... }
end

local function after_kpca(last)
  return function(_, name)
    return scaled(learner.kpca{ dims = kpca_dims[name], whiten = true }, last)
  end
end

-- Cross-validation chooses lambda, and for transport the share of the rows that are landmarks.
local function tuned_rml(kernel, transport_shares)
  local candidates = toise.grid(function(choice)
    local generator = choice.share and toise.generator.transport{ landmarks = choice.share }
    return learner.rml{ kernel = kernel, generator = generator, lambda = choice.lambda }
  end, { lambda = lambdas, share = transport_shares })
  return scaled(learner.tune{ candidates = candidates, folds = 5, classifier = nearest })
end

local arguments = paper.arguments{
  description = "Reproduces Tables 2 and 3 of the RML paper.",
  repeats = 10,
  learners = {
    { "identity", scaled(learner.identity()) },
    { "lmnn", scaled(learner.lmnn{ passes = 1 }) },
    { "itml", scaled(learner.itml()) },
    { "rml-linear-ot", tuned_rml(nil, shares) },
    { "rml-linear-vect", tuned_rml() },
    { "identity-kpca", after_kpca(learner.identity()) },
    { "lmnn-kpca", after_kpca(learner.lmnn{ passes = 1 }) },
    { "itml-kpca", after_kpca(learner.itml()) },
    { "gb-lmnn", scaled(learner.gb_lmnn{ passes = 1 }) },
    { "rml-rbf-ot", tuned_rml("rbf", shares) },
    { "rml-rbf-vect", tuned_rml("rbf") },
  },
}

-- Three of the sets are not bundled. Their error says how to get them.
local datasets = {}
for _, name in ipairs(names) do
  local found, problem = pcall(toise.dataset, name)
  if found then
    table.insert(datasets, name)
  else
    io.stderr:write(("Leaving out %s: %s\n"):format(name, problem))
  end
end

local results = toise.experiment{
  datasets = datasets,
  learners = arguments.learners,
  classifier = nearest,
  repeats = arguments.repeats,
  train = 0.7,
  seed = 1,
}

paper.compare(results:summary(), "rml_tables.csv", "accuracy")
if arguments.output then
  results:save(arguments.output)
end
