-- The speed of the single learners, of the neighbour search and of reading a file.
local bench = require "bench"
local toise = require "toise"

local learner, kernel = toise.learner, toise.kernel
local fit, input = bench.fit, bench.input

---@param name string
local function knn(name)
  return function()
    local train, test = input(name), input(name .. "-test")
    return function() return learner.knn():fit(train):predict(test) end
  end
end

---A plan whose marginals miss the tolerance warns, and here that is an error.
local function transport()
  toise.on_warning(error)
  local data = input("letter-5k")
  local generator = toise.generator.transport{ landmarks = bench.first(500) }
  return function() return generator:points(data) end
end

---@param share number
local function read_csv(share)
  local path = ("%s/fashion50-%g.csv"):format(bench.inputs, share)
  input("fashion50", share):save(path)
  return function() return toise.load(path) end
end

---@param pairs integer
local function rgml(pairs)
  return learner.rgml{ pairs = pairs, shrinkage = 0 }
end

---@param landmarks integer
local function nystroem(landmarks)
  return learner.rml{ lambda = 0.01, kernel = "rbf", landmarks = landmarks }
end

local linear = learner.rml{ lambda = 1 }
local exact = learner.rml{ lambda = 0.01, kernel = kernel.rbf{ sigma = 1.3 } }
local large = nystroem(5000)
local nca = learner.nca{ optimizer = toise.optimizer.lbfgs{ max_iterations = 50 } }
local network = learner.contrastive{ map = toise.map.network{ hidden = { 256, 128 } } }
local choosing = learner.rml{ kernel = "rbf" }
local stretched = learner.pipeline{ learner.rgml(), learner.discriminant() }

---@type Workload[]
return {
  { name = "rgml-wine", target = 3, prepare = fit(rgml(450), "wine") },
  { name = "rgml-letter", target = 5, prepare = fit(rgml(48750), "letter-10k") },
  { name = "rgml-fashion", target = 10, prepare = fit(rgml(300000), "fashion50") },
  { name = "rml-linear", target = 1.4, prepare = fit(linear, "fashion") },
  { name = "rml-kernel", target = 2.2, prepare = fit(exact, "letter-10k") },
  { name = "rml-nystroem", target = 3, prepare = fit(large, "fashion", "fashion-test", 5) },
  { name = "transport", target = 10, prepare = transport },
  { name = "knn-10", target = 2.5, prepare = knn("fashion10") },
  { name = "knn-50", target = 2.5, prepare = knn("fashion50") },
  { name = "knn-784", target = 2.5, prepare = knn("fashion") },
  { name = "nca", target = 20, prepare = fit(nca, "letter-5k", "letter-test", 3) },
  { name = "lmnn", target = 15, prepare = fit(learner.lmnn(), "letter-5k", "letter-test", 3) },
  { name = "network", target = 2, peer = "network_peer.py",
    prepare = fit(network, "fashion", "fashion-test", 5) },

  { name = "grow-rgml", grows = true, prepare = fit(learner.rgml(), "fashion50") },
  { name = "grow-linear", grows = true, prepare = fit(linear, "fashion") },
  { name = "grow-nystroem", grows = true, prepare = fit(nystroem(1000), "fashion") },
  { name = "grow-csv", grows = true, prepare = read_csv },

  { name = "rml-lambda", prepare = fit(choosing, "letter-5k", "letter-test", 3) },
  { name = "rgml-784", prepare = fit(stretched, "fashion", "fashion-test", 5) },
  { name = "auto-letter", prepare = fit(learner.auto(), "letter-10k", "letter-test") },
  { name = "auto-784", prepare = fit(learner.auto(), "fashion", "fashion-test") },
}
