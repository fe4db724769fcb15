-- toise.mpi: for scripts that divide their own work between ranks. Without mpirun there is one
-- rank, and they run unchanged. Every rank must call broadcast and gather in the same order.
local job = require "toise.job"
local options = require "toise.options"
local trials = require "toise.experiment.trials"

---@class toise.mpi
---@field rank integer From 0.
---@field size integer
local mpi = { rank = job.rank, size = job.size }

---This rank's items: every `size`th, and on rank 0 from the first.
---@generic T
---@param list T[]
---@return T[]
function mpi.share(list)
  options.expect(type(list) == "table", "what share divides", "a list", list)
  return trials.share(list, job.rank + 1, job.size)
end

---Gives every rank the string of rank 0.
---@param bytes? string ignored on the other ranks
---@return string
function mpi.broadcast(bytes)
  options.expect(job.rank > 0 or type(bytes) == "string", "what rank 0 sends", "a string", bytes)
  return job.together(function()
    return job.open(job.BROADCAST, bytes)
  end)
end

---On rank 0, calls `take` with the string of each other rank, in order and one at a time.
---@param bytes? string ignored on rank 0
---@param take fun(bytes: string, rank: integer)
function mpi.gather(bytes, take)
  options.expect(job.rank == 0 or type(bytes) == "string", "what a rank sends", "a string", bytes)
  options.expect(type(take) == "function", "what takes the strings", "a function", take)
  job.together(function()
    job.gather(job.GATHER, bytes or "", take)
  end)
end

---Calls `action`, in which this rank writes the very files that it names, whatever its number.
---@param action function
---@return any ...
function mpi.own_files(action)
  options.expect(type(action) == "function", "the action", "a function", action)
  local shadows = require "toise.job.shadows"
  local before = shadows.suspended
  local _ <close> = setmetatable({}, {
    __close = function()
      shadows.suspended = before
    end,
  })
  shadows.suspended = true
  return action()
end

return mpi
