-- Search among text vectors, and rows that stay as they came.
--
-- TOISE_VECTORS names the folder of banking77_train.npz and banking77_test.npz, each with the
-- vectors `x` and the labels `y`.
local bench = require "bench"
local toise = require "toise"

local JOBS = {
  { title = "All rows", name = "all" },
  { title = "Ten a class", name = "ten" },
  { title = "Unseen classes", name = "unseen" },
  { title = "32 wide", name = "all", dims = 32 },
}

---@param ... string
local function python(...)
  return bench.run("python", bench.scripts .. "/vectors.py", bench.inputs, ...)
end

---@param name string
local function path(name)
  return bench.inputs .. "/" .. name
end

---@param name string
local function exists(name)
  local file <close> = io.open(path(name))
  return file ~= nil
end

---@param job string
---@return toise.Data
local function banking(job)
  if not exists("banking-unseen-queries.npz") then
    python("prepare", assert(os.getenv("TOISE_VECTORS"), "set TOISE_VECTORS to Banking77's folder"))
  end
  return bench.input(("banking-%s-train"):format(job))
end

---Exports the model, and searches with NumPy alone.
---@param model toise.Model
---@param job string
---@return number recall
---@return number map
local function judge(model, job)
  model:export(path("exported.npz"))
  local recall, map = python("judge", job, path("exported.npz")):match("(%S+) (%S+)")
  return assert(tonumber(recall)), assert(tonumber(map))
end

---@param data toise.Data
---@param count integer
---@return integer[][]
local function classmates(data, count)
  local labels, members, drawn = assert(data:labels()), {}, {}
  for row, label in ipairs(labels) do
    members[label] = members[label] or {}
    table.insert(members[label], row)
  end
  math.randomseed(1)
  while #drawn < count do
    local row = math.random(#labels)
    local other = members[labels[row]][math.random(#members[labels[row]])]
    drawn[#drawn + 1] = other ~= row and { row, other } or nil
  end
  return drawn
end

---@param name string
---@param fit fun(data: toise.Data, dims: integer?): toise.Model
---@param jobs? integer How many of the jobs it does.
local function print_quality(name, fit, jobs)
  local cells = { name, "", "", "", "" }
  for i = 1, jobs or #JOBS do
    cells[1 + i] = ("%.1f, %.1f")
      :format(judge(fit(banking(JOBS[i].name), JOBS[i].dims), JOBS[i].name))
  end
  bench.print_row(cells)
end

local function quality()
  local learner = toise.learner
  bench.print_header{ "Recall@1, MAP@10", JOBS[1].title, JOBS[2].title, JOBS[3].title,
    JOBS[4].title }
  print_quality("Cosine, after `pca` for the last", function(data, dims)
    return learner.pipeline{ dims and learner.pca{ dims = dims } or "identity", "normalize" }
      :fit(data)
  end)
  for _, name in ipairs{ "triplet", "contrastive" } do
    print_quality("`" .. name .. "`", function(data, dims)
      return learner[name]{ dims = dims }:fit(data)
    end)
  end
  print_quality("`auto`", function(data, dims)
    return learner.auto{ measure = "map", linear = true, dims = dims }:fit(data)
  end)
  print_quality("`auto`, from 5,000 pairs alone", function(data)
    return learner.auto{ measure = "map", linear = true }
      :fit(toise.data(data.x), { similar = classmates(data, 5000) })
  end, 1)
end

local function agreement()
  local model = toise.learner.contrastive{ dims = 32 }:fit(banking("all"), { classifier = "knn" })
  model:export(path("exported.npz"))
  model:neighbors(bench.input("banking-all-queries"), 10):save(path("neighbors.npy"))
  print(("\nOf toise's 10 nearest rows, faiss finds %.3f %% through the exported map")
    :format(100 * python("faiss", path("exported.npz"), path("neighbors.npy"))))
end

---Runs a command of toise under vectors.py, which watches its memory.
---@param title string
---@param ... string
local function print_cost(title, ...)
  local seconds, bytes = python("watch", "toise", ...):match("(%S+) (%S+)\n$")
  bench.print_row{ title, tonumber(seconds), ("%.0f"):format(bytes / 1e6) }
end

local function size()
  if not exists("sparse.libsvm") then
    python("large")
  end
  local model, rows = path("large-model.npz"), path("million.npy")
  bench.print_header{ "Job", "Seconds", "Peak MB" }
  print_cost("1,000,000 x 768 floats: `fit --linear --dims 128 --no-rows`", "fit", rows,
    "--labels", path("million-labels.npy"), "--linear", "--dims", "128", "--no-rows", "-o", model)
  print_cost("`transform` of them", "transform", model, rows, "-o", path("million-embedded.npy"))
  os.remove(path("million-embedded.npy"))
  print_cost("Sparse 20,000 x 50,000: `fit --linear --dims 128`", "fit", path("sparse.libsvm"),
    "--linear", "--dims", "128", "-o", model)
end

---@type Workload[]
return {
  { name = "contrastive", target = 2, peer = "vectors.py", prepare = function()
    local data = banking("all")
    return function() return toise.learner.contrastive():fit(data) end,
      function(model) return (select(2, judge(model, "all"))) end
  end },
  { name = "auto-vectors", target = 0.5, peer = "vectors.py", prepare = function()
    local data = banking("all")
    return function() return toise.learner.auto():fit(data) end,
      function(model) return model:score(bench.input("banking-all-queries")) end
  end },
  { name = "search-quality", report = quality },
  { name = "search-export", report = agreement },
  { name = "search-size", report = size },
  { name = "search-index", report = function()
    io.write((bench.run("python", bench.scripts .. "/index.py", bench.inputs)))
  end },
}
