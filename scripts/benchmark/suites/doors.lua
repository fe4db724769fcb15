-- Every job on a table, through the command, Lua, Python and C, with CatBoost beside them.
--
-- Each program in doors/ takes a job's name and the paths of the training rows, the queries and the
-- model. It prints the job's shortest time, without its own start or the reading of its inputs. The
-- command's time includes both.
local bench = require "bench"

local NUMBERS, CATEGORIES, GAP_SHARE = 12, 4, 0.05
local DOORS = { "Command", "Lua", "Python", "C", "CatBoost" }

---@class DoorJob
---@field title string
---@field name string
---@field command? string The words after `toise`, with capitals for the paths.
---@field rowless? boolean Whether it uses the model that keeps no rows.
---@field peer? boolean Whether CatBoost does it too.

---@type DoorJob[]
local JOBS = {
  { title = "Fit", name = "fit", command = "fit TRAINING -o MODEL", peer = true },
  { title = "Predict", name = "predict", command = "predict MODEL QUERIES", peer = true },
  { title = "Predict, without rows", name = "predict", command = "predict MODEL QUERIES",
    rowless = true, peer = true },
  { title = "Predict one row", name = "row", command = "predict MODEL ROW", peer = true },
  { title = "Details", name = "details", command = "predict MODEL QUERIES --details" },
  { title = "Explain one row", name = "explain", command = "explain MODEL ROW" },
  { title = "Five neighbours", name = "neighbors", command = "neighbors MODEL QUERIES -k 5" },
  { title = "Audit", name = "audit", command = "audit TRAINING" },
  { title = "Load", name = "load" },
  { title = "Save", name = "save" },
}

---A line of numbers, of which a third are skewed and a third have gaps; categories of 3 to 81
---levels; and one of two classes, which depends on some of each, and on chance.
---@return string
local function draw_line()
  local cells, score = {}, 0.0
  for j = 1, NUMBERS do
    local value = math.random() + math.random() + math.random() - 1.5
    local is_gap = j % 3 == 0 and math.random() < GAP_SHARE
    cells[j] = is_gap and "" or ("%.4f"):format(j % 3 == 1 and math.exp(3 * value) or value)
    score = score + 4 / j * math.sin(3 * value + score)
  end
  for j = 1, CATEGORIES do
    local level = math.floor(3 ^ j * math.random() ^ 2)
    cells[NUMBERS + j] = "level" .. level
    score = score + math.sin(7 * level + j)
  end
  cells[#cells + 1] = math.random() * (1 + math.exp(-score)) < 1 and "yes" or "no"
  return table.concat(cells, ",")
end

---@param path string
---@param rows integer
local function write_table(path, rows)
  local file <close> = assert(io.open(path, "w"))
  for j = 1, NUMBERS + CATEGORIES do
    file:write(j <= NUMBERS and "number" or "category", j, ",")
  end
  file:write("label\n")
  for _ = 1, rows do
    file:write(draw_line(), "\n")
  end
end

---@param command string
---@param paths table<string, string>
---@return number seconds
---@return number megabytes
local function run_command(command, paths)
  local words = {}
  for word in command:gmatch("%S+") do
    words[#words + 1] = paths[word] or word
  end
  return bench.time_command(table.unpack(words))
end

---A cell of the table: the milliseconds, and the peak.
---@param door string
---@param job DoorJob
---@param paths table<string, string>
---@return string
local function measure(door, job, paths)
  local folder = bench.scripts .. "/doors/"
  local programs = {
    Lua = { "toise", "run", folder .. "door.lua" },
    Python = { "python", folder .. "door.py", "toise" },
    C = { bench.inputs .. "/door" },
    CatBoost = job.peer and { "python", folder .. "door.py", "catboost" } or nil,
  }
  local words = programs[door]
  local seconds, megabytes
  if words then
    table.move({ job.name, paths.TRAINING, paths.QUERIES, paths.MODEL }, 1, 4, #words + 1, words)
    local output, peak = bench.watch(table.unpack(words))
    seconds, megabytes = tonumber(output), peak
  elseif door == "Command" and job.command then
    seconds, megabytes = run_command(job.command, paths)
  else
    return ""
  end
  return ("%g (%.0f)"):format(("%.3g"):format(1e3 * seconds), megabytes)
end

---@param rows integer Of training rows, and of queries.
local function report(rows)
  local start = ("%s/doors-%d-"):format(bench.inputs, rows)
  local paths = { TRAINING = start .. "training.csv", QUERIES = start .. "queries.csv",
    ROW = start .. "row.csv" }
  local model, rowless = start .. "model.npz", start .. "rowless.npz"
  math.randomseed(rows)
  write_table(paths.TRAINING, rows)
  write_table(paths.QUERIES, rows)
  bench.run("sh", "-c", 'head -2 "$0" >"$1"', paths.QUERIES, paths.ROW)
  bench.watch("toise", "fit", paths.TRAINING, "--no-rows", "-o", rowless)
  bench.print_header{ ("%d rows: ms (peak MB)"):format(rows), table.unpack(DOORS) }
  for _, job in ipairs(JOBS) do
    paths.MODEL = job.rowless and rowless or model
    local cells = { job.title }
    for i, door in ipairs(DOORS) do
      cells[i + 1] = measure(door, job, paths)
    end
    bench.print_row(cells)
  end
  print(("\nThe model takes %.1f MB, or %.1f MB without rows, and CatBoost's %.1f MB."):format(
    bench.bytes(model) / 1e6, bench.bytes(rowless) / 1e6,
    bench.bytes(paths.TRAINING .. ".catboost") / 1e6))
end

---@type Workload[]
return {
  { name = "doors-small", report = function() report(1000) end },
  { name = "doors-large", report = function() report(100000) end },
}
