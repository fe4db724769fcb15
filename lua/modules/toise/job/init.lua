-- The processes that mpirun started, as one job. Only the toise program joins one: in any other
-- host this is a job of one rank, and MPI is never loaded.
--
-- No rank can wait for ever. Rank 0 opens each exchange by naming it to the others, so a rank that
-- expected another finds out; the end of the script is an exchange too; and an error in the middle
-- of one ends the job, even if the script would catch it.
local core = require "toise.core"

local job = { rank = 0, size = 1 }

local EXCHANGES = { "the end of the script", "an experiment", "a broadcast", "a gather" }
job.END, job.EXPERIMENT, job.BROADCAST, job.GATHER = 1, 2, 3, 4

-- An error in the script usually hits every rank. The others wait this long before they report it,
-- so that rank 0 can end the job first, with a single message.
local MILLISECONDS_FOR_RANK_0 = 1000

local INTERRUPTED = 130 -- The exit status after Ctrl-C, as in shells.

local ranks ---@type toise.ranks
local stderr, exit = io.stderr, os.exit
local shadows

local function abort(status, message)
  if shadows then
    shadows.remove()
  end
  if message then
    stderr:write(("toise: rank %d: %s\n"):format(job.rank, message))
  end
  ranks.abort(core.interrupted() and INTERRUPTED or status)
end

---Calls `exchange`. With several ranks, an error in it ends the job.
---@param exchange function
---@return any ...
function job.together(exchange)
  if job.size == 1 then
    return exchange()
  end
  local results = table.pack(pcall(exchange))
  if not results[1] then
    abort(1, tostring(results[2]))
  end
  return table.unpack(results, 2, results.n)
end

---The next message of an exchange; without `wait`, nil if none has come.
---@param exchange integer
---@param rank? integer its sender; by default any
---@param wait boolean
---@return string?
function job.receive(exchange, rank, wait)
  local bytes, tag = ranks.poll(rank)
  while wait and not bytes do
    ranks.sleep(1) -- MPI's own wait would spin, and take a core from a rank that works.
    bytes, tag = ranks.poll(rank)
  end
  if bytes and tag ~= exchange then
    abort(1, ("it has reached %s, but rank 0 %s: every rank must make the same calls"):format(
      EXCHANGES[exchange], EXCHANGES[tag]))
  end
  return bytes
end

---Sends to rank 0, in an exchange that it has opened.
---@param exchange integer
---@param bytes string
function job.reply(exchange, bytes)
  ranks.send(0, exchange, bytes)
end

---Opens an exchange, and gives every rank the bytes of rank 0.
---@param exchange integer
---@param bytes? string
---@return string
function job.open(exchange, bytes)
  if job.rank > 0 then
    return job.receive(exchange, 0, true) --[[@as string]]
  end
  for rank = 1, job.size - 1 do
    ranks.send(rank, exchange, bytes or "")
  end
  return bytes or ""
end

---On rank 0, calls `take` with the bytes of each other rank in turn.
---@param exchange integer
---@param bytes string
---@param take? fun(bytes: string, rank: integer)
function job.gather(exchange, bytes, take)
  job.open(exchange)
  if job.rank > 0 then
    return job.reply(exchange, bytes)
  end
  for rank = 1, job.size - 1 do
    local received = job.receive(exchange, rank, true) --[[@as string]]
    if take then
      take(received, rank)
    end
  end
end

-- The error that this rank wrote last, to the file that stands for its standard error.
local function last_words()
  io.stderr:seek("set", math.max(0, io.stderr:seek("end") - 4000))
  local words = "\n" .. io.stderr:read("a")
  return (words:match("^.*\ntoise: (.*)") or words):match("^%s*(.*%S)")
end

local function leave(status)
  if status ~= 0 and job.rank > 0 then
    ranks.sleep(MILLISECONDS_FOR_RANK_0)
    abort(status, last_words() or ("it ended with status %d"):format(status))
  elseif status ~= 0 then
    abort(status)
  end
  job.gather(job.END, "")
  if shadows then
    shadows.remove()
  end
  ranks.finish()
end

-- Ranks on one machine share its processors and memory, unless the user has set the limits.
local function share_machine(neighbors, processors)
  local limits = core.limits()
  core.configure{
    threads = not os.getenv("OMP_NUM_THREADS")
      and math.max(1, math.min(limits.threads, processors // neighbors)) or nil,
    processes = not os.getenv("TOISE_MEMORY") and neighbors or nil,
  }
end

local function join()
  local neighbors, processors
  job.rank, job.size, neighbors, processors = ranks.start()
  share_machine(neighbors, processors)
  if job.rank > 0 then
    rawset(io, "stderr", assert(io.tmpfile()))
    shadows = require "toise.job.shadows"
    shadows.install(job.rank)
  end
  rawset(os, "exit", function(status, close)
    leave(status == false and 1 or math.type(status) and status or 0)
    exit(status, close)
  end)
end

-- Each of these variables tells a process how many were started with it.
local function several(variable)
  return os.getenv("TOISE_MPI") ~= "0" and (tonumber(os.getenv(variable) or "") or 1) > 1
end

-- By Open MPI's mpirun, or by Slurm's `srun --mpi=pmix`.
local function launched()
  return several("OMPI_COMM_WORLD_SIZE")
    or os.getenv("PMIX_RANK") ~= nil and several("SLURM_STEP_NUM_TASKS")
end

-- By the mpiexec of MPICH or Intel MPI, or by plain srun. Open MPI cannot join such processes, and
-- each would do all the work and write the same files.
local function launched_apart()
  return not launched() and not os.getenv("OMPI_COMM_WORLD_SIZE")
    and (several("PMI_SIZE") or several("SLURM_STEP_NUM_TASKS"))
end

---Runs the program, as a rank if a launcher started it as one.
---@param main fun(): integer which reports its own errors on standard error
---@return integer status
function job.run(main)
  if launched_apart() then
    stderr:write("toise: this launcher's processes cannot share a job: use Open MPI's mpirun or "
      .. "`srun --mpi=pmix`, or set TOISE_MPI=0 to let each process run alone\n")
    return 1
  elseif not launched() then
    return main()
  elseif not package.searchpath("toise.ranks", package.cpath) then
    stderr:write("toise: this toise was built without MPI: install libopenmpi-dev and run cmake "
      .. "again, or set TOISE_MPI=0 to let each process run alone\n")
    return 1
  end
  ranks = require "toise.ranks"
  join()
  local status = job.together(main)
  leave(status)
  return status
end

return job
