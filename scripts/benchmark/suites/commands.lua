-- Whole commands, with their start and the reading of their files; and one row in a C program.
local bench = require "bench"
local toise = require "toise"

local PART_ROWS, PARTS = 100000, 20

---@param title string
---@param ... string
local function print_time(title, ...)
  local seconds, megabytes = bench.time_command(...)
  bench.print_row{ title, seconds, ("%.0f"):format(megabytes) }
end

---The paths of the parts of a long stream. They are one file of noise, in ten classes.
---@return string ...
local function stream_parts()
  local path, labels, paths = bench.inputs .. "/part.npz", {}, {}
  for row = 1, PART_ROWS do
    labels[row] = "c" .. row % 10
  end
  toise.data(toise.randn(PART_ROWS, 100, 1), labels):save(path)
  for i = 1, PARTS do
    paths[i] = path
  end
  return table.unpack(paths)
end

local function report()
  local model, csv = bench.inputs .. "/command.npz", bench.inputs .. "/fashion50.csv"
  local scripts = bench.scripts .. "/../"
  bench.input("fashion50"):save(csv)
  bench.print_header{ "Job", "Seconds", "Peak MB" }
  print_time("`toise --version`", "--version")
  print_time("`toise fit wine`", "fit", "wine", "-o", model)
  print_time(("`toise info` on a CSV file of %.0f MB"):format(bench.bytes(csv) / 1e6), "info", csv)
  print_time("The 4,800 RGML fits of the paper's table", "run", scripts .. "papers/rgml.lua",
    "--only", "rgml-gaussian,rgml-tyler")
  print_time("A linear fit, streamed over 2 million rows of 100 features", "run",
    scripts .. "examples/streamed.lua", "-o", model, stream_parts())
  io.write("\nIn C, a linear model of 50 features takes ", bench.run(bench.inputs .. "/latency"))
end

---@type Workload[]
return { { name = "whole-commands", report = report } }
