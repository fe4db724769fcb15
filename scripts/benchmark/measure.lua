-- measure.lua SUITE WORKLOAD SHARE: times toise on that share of a workload's rows, in a process of
-- its own so that the peak is the workload's. It prints the line that peers.py prints for a peer.
local toise = require "toise"

---The shortest of up to 20 runs, starting no new one after 3 seconds; and the last result.
---@param job fun(): any
---@return number seconds
---@return any result
local function fastest(job)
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

---@return integer
local function peak_bytes()
  local file <close> = assert(io.open("/proc/self/status"))
  return 1024 * math.tointeger(file:read("a"):match("VmHWM:%s*(%d+)"))
end

for _, workload in ipairs(require("suites." .. arg[1])) do
  if workload.name == arg[2] then
    local job, judge = workload.prepare(assert(tonumber(arg[3])))
    local seconds, result = fastest(job)
    local quality = judge and judge(result) or ""
    print(table.concat({ "toise", seconds, peak_bytes(), quality }, ","))
  end
end
