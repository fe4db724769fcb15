-- measure.lua SUITE WORKLOAD SHARE: times toise on that share of a workload's rows, in a process of
-- its own so that the peak is the workload's. It prints the line that peers.py prints for a peer,
-- and then the bytes of the model, if the job makes one.
local bench = require "bench"

---@return integer
local function peak_bytes()
  local file <close> = assert(io.open("/proc/self/status"))
  return 1024 * math.tointeger(file:read("a"):match("VmHWM:%s*(%d+)"))
end

---@param model toise.Model
---@return number
local function saved_bytes(model)
  local path = bench.inputs .. "/measured.npz"
  model:save(path)
  return bench.bytes(path)
end

for _, workload in ipairs(require("suites." .. arg[1])) do
  if workload.name == arg[2] then
    local job, judge = workload.prepare(assert(tonumber(arg[3])))
    local seconds, result = bench.fastest(job)
    local quality, peak = judge and judge(result) or "", peak_bytes()
    local size = getmetatable(result) == "toise.model" and saved_bytes(result) or nil
    print(table.concat({ "toise", seconds, peak, quality, size }, ","))
  end
end
