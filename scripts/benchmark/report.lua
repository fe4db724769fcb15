-- report.lua [WORKLOAD...]: measures each workload, and prints the figures as Markdown tables.
local toise = require "toise"
local workloads = require "workloads"

---@class Figures
---@field who string
---@field seconds number
---@field memory string
---@field quality string

---@param command string
---@return Figures
local function run(command)
  local pipe = assert(io.popen(command))
  local who, seconds, bytes, quality = pipe:read("a"):match("([^,\n]*),(.-),(.-),(.-)\n$")
  assert(pipe:close(), "this failed: " .. command)
  return {
    who = who,
    seconds = tonumber(seconds),
    memory = ("%.0f"):format(bytes / 1e6),
    quality = quality == "" and "" or ("%.4g"):format(quality),
  }
end

---@param name string
---@param share number
local function ours(name, share)
  return run(('toise run "$TOISE_BENCH_SCRIPTS/measure.lua" %s %g'):format(name, share))
end

---@param name string
local function theirs(name)
  return run('python "$TOISE_BENCH_SCRIPTS/peers.py" "$TOISE_BENCH_INPUTS" ' .. name)
end

---@param cells (string|number)[]
local function print_row(cells)
  for i, cell in ipairs(cells) do
    cells[i] = type(cell) == "number" and ("%.3g"):format(cell) or cell
  end
  print("| " .. table.concat(cells, " | ") .. " |")
  io.stdout:flush()
end

local against_peer = {
  header = { "Workload", "Seconds", "Peer", "Peer's seconds", "Ratio", "Target", "Peak MB",
    "Peer's MB", "Quality", "Peer's quality" },
  row = function(workload)
    local own = ours(workload.name, 1)
    local peer = theirs(workload.name)
    local ratio = peer.seconds / own.seconds
    local target = workload.target .. (ratio < workload.target and ", missed" or "")
    return { workload.name, own.seconds, peer.who, peer.seconds, ratio, target, own.memory,
      peer.memory, own.quality, peer.quality }
  end,
}

local growth = {
  header = { "Workload", "Seconds, 6,000 rows", "Seconds, 60,000", "Factor", "Peak MB, 60,000" },
  row = function(workload)
    local small, large = ours(workload.name, 0.1), ours(workload.name, 1)
    return { workload.name, small.seconds, large.seconds, large.seconds / small.seconds,
      large.memory }
  end,
}

local alone = {
  header = { "Workload", "Seconds", "Peak MB", "Quality" },
  row = function(workload)
    local own = ours(workload.name, 1)
    return { workload.name, own.seconds, own.memory, own.quality }
  end,
}

---The rate of a large matrix product, which bounds most workloads.
---@return number
local function gigaflops()
  local a, best = toise.randn(2000, 2000), math.huge
  for _ = 1, 5 do
    local start = toise.clock()
    local _ = a * a
    best = math.min(best, toise.clock() - start)
  end
  return 2 * 2000 ^ 3 / best / 1e9
end

local names, by_name = {}, {}
for i, workload in ipairs(workloads) do
  names[i], by_name[workload.name] = workload.name, workload
end
for _, name in ipairs(arg) do
  if not by_name[name] then
    io.stderr:write(("no workload %q; there are %s\n"):format(name, table.concat(names, ", ")))
    os.exit(2)
  end
end

local limits = require("toise.core").limits()
print(("%d threads, %s, %.0f GFLOP/s in dgemm"):format(limits.threads, limits.isa, gigaflops()))
local current
for _, name in ipairs(#arg > 0 and arg or names) do
  local workload = by_name[name]
  local layout = workload.target and against_peer or workload.grows and growth or alone
  if layout ~= current then
    current = layout
    print()
    print_row(layout.header)
    print(("|---"):rep(#layout.header) .. "|")
  end
  print_row(layout.row(workload))
end
