-- What the benchmark times. Each `prepare` loads its rows, and returns the job to time and perhaps
-- a function that judges the job's result.
local toise = require "toise"
local learner, kernel = toise.learner, toise.kernel

local inputs = assert(os.getenv("TOISE_BENCH_INPUTS"), "run this through scripts/bench")

---@class Workload
---@field name string
---@field target? number The ratio of the peer's time to ours that it should reach.
---@field grows? boolean Whether to compare all the rows with a tenth of them.
---@field prepare fun(share: number): (fun(): any), (fun(result: any): number)?

---@param count integer
---@return integer[]
local function first(count)
  local rows = {}
  for row = 1, count do
    rows[row] = row
  end
  return rows
end

---@param name string
---@param share? number
---@return toise.Data
local function input(name, share)
  local data = toise.load(inputs .. "/" .. name .. ".npz")
  return (share or 1) < 1 and data:rows(first(math.floor(share * #data))) or data
end

---Fits a learner. With a test set, the quality is the accuracy of k-NN after it.
---@param part toise.Part
---@param name string
---@param test? string
---@param k? integer
local function fit(part, name, test, k)
  return function(share)
    local data = input(name, share)
    local function accuracy(model)
      local queries = input(assert(test))
      if not k then
        return model:score(queries)
      end
      return learner.knn{ k = k }:fit(model:transform(data)):score(model:transform(queries))
    end
    return function() return part:fit(data) end, test and accuracy
  end
end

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
  local data, generator = input("letter-5k"), toise.generator.transport{ landmarks = first(500) }
  return function() return generator:points(data) end
end

---@param share number
local function read_csv(share)
  local path = ("%s/fashion50-%g.csv"):format(inputs, share)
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

---@type Workload[]
return {
  { name = "rgml-wine", target = 3, prepare = fit(rgml(450), "wine") },
  { name = "rgml-letter", target = 5, prepare = fit(rgml(48750), "letter-10k") },
  { name = "rgml-fashion", target = 10, prepare = fit(rgml(300000), "fashion50") },
  { name = "rml-linear", target = 1.5, prepare = fit(linear, "fashion") },
  { name = "rml-kernel", target = 2.2, prepare = fit(exact, "letter-10k") },
  { name = "rml-nystroem", target = 3, prepare = fit(large, "fashion", "fashion-test", 5) },
  { name = "transport", target = 10, prepare = transport },
  { name = "knn-10", target = 2.5, prepare = knn("fashion10") },
  { name = "knn-50", target = 2.5, prepare = knn("fashion50") },
  { name = "nca", target = 20, prepare = fit(nca, "letter-5k", "letter-test", 3) },
  { name = "lmnn", target = 15, prepare = fit(learner.lmnn(), "letter-5k", "letter-test", 3) },

  { name = "grow-rgml", grows = true, prepare = fit(learner.rgml(), "fashion50") },
  { name = "grow-linear", grows = true, prepare = fit(linear, "fashion") },
  { name = "grow-nystroem", grows = true, prepare = fit(nystroem(1000), "fashion") },
  { name = "grow-csv", grows = true, prepare = read_csv },

  { name = "rgml-784", prepare = fit(learner.rgml(), "fashion") },
  { name = "auto-784", prepare = fit(learner.auto(), "fashion", "fashion-test") },
}
