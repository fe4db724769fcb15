-- What a second thread costs when other programs keep every core busy.
local bench = require "bench"
local toise = require "toise"

local SECONDS_EACH = 1.5

---The mean time of a job. The shortest would be a run that the other programs happened to spare.
---@param job fun()
---@param threads integer
---@return number
local function mean_seconds(job, threads)
  toise.configure{ threads = threads }
  local start, runs = toise.clock(), 0
  repeat
    job()
    runs = runs + 1
  until toise.clock() - start >= SECONDS_EACH
  return (toise.clock() - start) / runs
end

---Starts a program that spins until the result is closed, or this process ends.
local function spinner()
  local pipe = assert(io.popen("echo $$; while kill -0 $PPID; do :; done"))
  local process = pipe:read("n")
  return setmetatable({}, {
    __close = function()
      os.execute("kill " .. process)
      pipe:close()
    end,
  })
end

---@param spinners integer
---@param action fun()
local function beside(spinners, action)
  if spinners == 0 then
    return action()
  end
  local _ <close> = spinner()
  beside(spinners - 1, action)
end

local function report()
  local letter = toise.dataset("letter"):rows(bench.first(3000))
  local a = toise.randn(500, 500, 1)
  local symmetric = a * a:t()
  local function fit(part)
    return function() part:fit(letter) end
  end
  local jobs = {
    { "A product of order 500", function() return a * a end },
    { "Eigenvectors of order 500", function() symmetric:eigh() end },
    { "`rgml`", fit(toise.learner.rgml()) },
    { "`rml` with `rbf`", fit(toise.learner.rml{ kernel = "rbf", lambda = 1 }) },
    { "`lmnn`", fit(toise.learner.lmnn()) },
  }
  bench.print_header{ "Job", "Seconds on one thread", "On two", "Ratio" }
  beside(toise.configure{}.threads, function()
    for _, job in ipairs(jobs) do
      local one, two = mean_seconds(job[2], 1), mean_seconds(job[2], 2)
      bench.print_row{ job[1], one, two, two / one }
    end
  end)
end

return { { name = "busy", report = report } }
