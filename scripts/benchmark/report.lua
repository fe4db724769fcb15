-- report.lua [SUITE | WORKLOAD]...: measures each workload, and prints the figures as Markdown
-- tables.
local bench = require "bench"
local toise = require "toise"

---@class Figures
---@field who string
---@field seconds number
---@field memory string
---@field quality string
---@field size string Of the model.

---@class Entry
---@field suite string
---@field workload Workload

---Runs a program that prints "who,seconds,peak bytes,quality[,model's bytes]" as its last line.
---@param ... string|number
---@return Figures
local function figures(...)
  local last_line = bench.run(...):match("([^\n]*)\n$")
  local who, seconds, bytes, quality, size = last_line:match("(.-),(.-),(.-),([^,]*),?(.*)")
  return {
    who = who,
    seconds = tonumber(seconds),
    memory = ("%.0f"):format(bytes / 1e6),
    quality = quality == "" and "" or ("%.4g"):format(quality),
    size = size == "" and "" or ("%g"):format(("%.2g"):format(size / 1e6)),
  }
end

---@param entry Entry
---@param share number
local function measure(entry, share)
  return figures("toise", "run", bench.scripts .. "/measure.lua", entry.suite, entry.workload.name,
    share)
end

---@param ratio number
---@param target number
local function verdict(ratio, target)
  return target .. (ratio < target and ", missed" or "")
end

---Each layout is a table's header, and the cells of a row given toise's own figures.
---@alias Layout { header: string[], cells: fun(entry: Entry, own: Figures): table }

---@type Layout
local against_peer = {
  header = { "Workload", "Seconds", "Peer", "Peer's seconds", "Ratio", "Target", "Peak MB",
    "Peer's MB", "Model's MB", "Quality", "Peer's quality" },
  cells = function(entry, own)
    local workload = entry.workload
    local script = bench.scripts .. "/" .. (workload.peer or "peers.py")
    local peer = figures("python", script, bench.inputs, workload.name)
    local ratio = peer.seconds / own.seconds
    return { workload.name, own.seconds, peer.who, peer.seconds, ratio,
      verdict(ratio, workload.target), own.memory, peer.memory, own.size, own.quality,
      peer.quality }
  end,
}

---@type Layout
local growth = {
  header = { "Workload", "Seconds, a tenth of the rows", "Seconds", "Factor", "Peak MB" },
  cells = function(entry, own)
    local small = measure(entry, 0.1)
    return { entry.workload.name, small.seconds, own.seconds, own.seconds / small.seconds,
      own.memory }
  end,
}

---@type Layout
local alone = {
  header = { "Workload", "Seconds", "Peak MB", "Model's MB", "Quality" },
  cells = function(entry, own)
    return { entry.workload.name, own.seconds, own.memory, own.size, own.quality }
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

---The workloads that the words name, one by one or by their suite; all of them for no words.
---@param words string[]
---@return Entry[]
local function choose(words)
  local all, chosen, names = {}, {}, {}
  for suite in assert(os.getenv("TOISE_BENCH_SUITES")):gmatch("%S+") do
    for _, workload in ipairs(require("suites." .. suite)) do
      all[#all + 1] = { suite = suite, workload = workload }
      names[#all] = workload.name
    end
  end
  for _, word in ipairs(words) do
    local before = #chosen
    for _, entry in ipairs(all) do
      chosen[#chosen + 1] = (word == entry.suite or word == entry.workload.name) and entry or nil
    end
    if #chosen == before then
      io.stderr:write(("no workload %q; there are %s\n"):format(word, table.concat(names, ", ")))
      os.exit(2)
    end
  end
  return #words > 0 and chosen or all
end

local entries = choose(arg)
local limits = require("toise.core").limits()
print(("%d threads, %s, %.0f GFLOP/s in dgemm"):format(limits.threads, limits.isa, gigaflops()))

local current ---@type Layout?
for _, entry in ipairs(entries) do
  local workload = entry.workload
  if workload.report then
    current = nil
    workload.report()
  else
    local layout = workload.target and against_peer or workload.grows and growth or alone
    if layout ~= current then
      current = layout
      bench.print_header(layout.header)
    end
    local own = measure(entry, 1)
    bench.print_row(layout.cells(entry, own))
  end
end
