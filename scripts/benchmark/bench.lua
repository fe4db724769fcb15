-- What the suites share. A suite is a file in suites/ that returns a list of workloads.
local toise = require "toise"

---@alias Job fun(): any
---@alias Judge fun(result: any): number

---Loads a share of the rows. Returns the job to time, and perhaps a judge of that job's result.
---@alias Prepare fun(share: number): (Job, Judge?)

---@class Workload
---@field name string
---@field prepare? Prepare
---@field target? number The ratio of the peer's time to ours that it should reach.
---@field peer? string The script that times the peer, in the way of peers.py, the default.
---@field grows? boolean Whether to compare all the rows with a tenth of them.
---@field report? fun() In place of all those: measures what it likes, and prints its own tables.

local bench = {}

---The folder of the inputs that peers.py writes, and of anything else that a suite keeps.
bench.inputs = assert(os.getenv("TOISE_BENCH_INPUTS"), "run this through scripts/bench")

---The folder of this file.
bench.scripts = assert(os.getenv("TOISE_BENCH_SCRIPTS"))

---@param count integer
---@return integer[]
function bench.first(count)
  local rows = {}
  for row = 1, count do
    rows[row] = row
  end
  return rows
end

---One of the inputs, or a share of its rows.
---@param name string
---@param share? number
---@return toise.Data
function bench.input(name, share)
  local data = toise.load(bench.inputs .. "/" .. name .. ".npz")
  return (share or 1) < 1 and data:rows(bench.first(math.floor(share * #data))) or data
end

---A `prepare` that fits a learner on an input. With a test set, the quality is the model's
---accuracy, or with `k` that of k-NN after it.
---@param part toise.Part
---@param name string
---@param test? string
---@param k? integer
---@return Prepare
function bench.fit(part, name, test, k)
  return function(share)
    local data = bench.input(name, share)
    local function accuracy(model)
      local queries = bench.input(assert(test))
      if not k then
        return model:score(queries)
      end
      return toise.learner.knn{ k = k }:fit(model:transform(data)):score(model:transform(queries))
    end
    return function() return part:fit(data) end, test and accuracy or nil
  end
end

---The shortest of up to 20 runs, starting no new one after 3 seconds; and the last result.
---@param job fun(): any
---@return number seconds
---@return any result
function bench.fastest(job)
  local best, total, results = math.huge, 0.0, {}
  for _ = 1, 20 do
    results.last = nil
    collectgarbage()
    local start = toise.clock()
    results.last = job()
    local seconds = toise.clock() - start
    best, total = math.min(best, seconds), total + seconds
    if total >= 3 then
      break
    end
  end
  return best, results.last
end

---Runs a program without a shell's reading of its words, and returns what it printed.
---@param ... string|number
---@return string
function bench.run(...)
  local words = {}
  for i, word in ipairs{ ... } do
    words[i] = "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
  end
  local command = table.concat(words, " ")
  local pipe = assert(io.popen(command))
  local output = pipe:read("a")
  assert(pipe:close(), "this failed: " .. command)
  return output
end

---Runs a program, and returns what it printed and its peak of memory in megabytes.
---@param ... string
---@return string
---@return number
function bench.watch(...)
  -- Its messages go to a log, which is shown if it fails.
  local script = 'env time -f %M -o "$0.peak" "$@" 2>"$0.log" || ! cat "$0.log" >&2'
  local output = bench.run("sh", "-c", script, bench.inputs .. "/door", ...)
  local file <close> = assert(io.open(bench.inputs .. "/door.peak"))
  return output, file:read("n") * 1024 / 1e6
end

---Times the command `toise`, with its start.
---@param ... string
---@return number seconds
---@return number megabytes
function bench.time_command(...)
  local words = { ... }
  return bench.fastest(function()
    return (select(2, bench.watch("toise", table.unpack(words))))
  end)
end

---@param path string
---@return integer
function bench.bytes(path)
  local file <close> = assert(io.open(path))
  return (assert(file:seek("end")))
end

---Prints a row of a Markdown table. Numbers get three digits.
---@param cells (string|number)[]
function bench.print_row(cells)
  local texts = {}
  for i, cell in ipairs(cells) do
    texts[i] = type(cell) == "number" and ("%.3g"):format(cell) or cell
  end
  print("| " .. table.concat(texts, " | ") .. " |")
  io.stdout:flush()
end

---Starts a Markdown table.
---@param names string[]
function bench.print_header(names)
  print()
  bench.print_row(names)
  print(("|---"):rep(#names) .. "|")
end

return bench
