-- auto against tuned LightGBM on tables, and on a million rows.
--
-- TOISE_TABLES names a folder with classes/*.csv.gz and values/*.csv.gz, each with its outcome
-- last. docs/prediction.md says where the published ones come from.
local bench = require "bench"
local tables = require "tables"
local toise = require "toise"

-- A report on the folder of tables, if one is named.
local function on_tables(report)
  return function()
    local folder = os.getenv("TOISE_TABLES")
    if folder then
      report(folder)
    else
      print("\nSet TOISE_TABLES to a folder of tables, to run auto on them.")
    end
  end
end

local function compare_with_lightgbm(folder)
  local printed = bench.run("python", bench.scripts .. "/table_peers.py", folder)
  local ratios, seconds, peer_seconds = {}, 0, 0
  bench.print_header{ "Table", "Error", "LightGBM", "Log-loss", "LightGBM", "Seconds", "LightGBM" }
  for task, name, wrong, loss, took in printed:gmatch("(%a+),(.-),(.-),(.-),(.-)\n") do
    local data = tables.load(("%s/%s/%s.csv.gz"):format(folder, task, name))
    local own = tables.measure(toise.learner.auto(), data)
    local peer = { error = tonumber(wrong), log_loss = tonumber(loss), seconds = tonumber(took) }
    bench.print_row{ name, own.error, peer.error, own.log_loss or "", peer.log_loss or "",
      own.seconds, peer.seconds }
    ratios[#ratios + 1] = tables.ratios(own, peer)
    seconds, peer_seconds = seconds + own.seconds, peer_seconds + peer.seconds
  end
  bench.print_header{ "Ratio to LightGBM: error", "Log-loss", "RMSE", "Time" }
  bench.print_row{ tables.mean(ratios, "error") or "", tables.mean(ratios, "log_loss") or "",
    tables.mean(ratios, "rmse") or "", seconds / peer_seconds }
end

-- The error that auto reports, beside its error on rows that it has not seen.
local function compare_with_reports(folder)
  local ratios = {}
  bench.print_header{ "Table", "Reported", "Held out", "With copies: reported", "Held out" }
  for path in bench.run("find", folder, "-name", "*.csv.gz"):gmatch("[^\n]+") do
    local data = tables.load(path)
    local plain = tables.measure(toise.learner.auto(), data)
    local copied = tables.measure(toise.learner.auto(), data, true)
    bench.print_row{ path:match("([^/]*)%.csv%.gz$"), plain.reported, plain.error, copied.reported,
      copied.error }
    ratios[#ratios + 1] = { plain = tables.ratios({ error = plain.reported }, plain).rmse,
      copied = tables.ratios({ error = copied.reported }, copied).rmse }
  end
  bench.print_header{ "Reported over held out", "With copies" }
  bench.print_row{ tables.mean(ratios, "plain"), tables.mean(ratios, "copied") }
end

-- Friedman's first function, of five of ten nearly uniform columns, with noise of deviation 1.
local function friedman(count, seed)
  local function logistic(value)
    return 1 / (1 + math.exp(-1.7 * value))
  end
  local x = toise.randn(count, 10, seed):map(logistic)
  local noise, targets = toise.randn(count, 1, seed + 1), {}
  for row = 1, count do
    targets[row] = 10 * math.sin(math.pi * x:get(row, 1) * x:get(row, 2))
      + 20 * (x:get(row, 3) - 0.5) ^ 2 + 10 * x:get(row, 4) + 5 * x:get(row, 5) + noise:get(row, 1)
  end
  return toise.data(x, nil, nil, { targets = targets })
end

return {
  { name = "auto-tables", report = on_tables(compare_with_lightgbm) },
  { name = "auto-reports", report = on_tables(compare_with_reports) },
  { name = "auto-million", grows = true, prepare = function(share)
    local data = friedman(math.floor(1e6 * share), 1)
    return function() return toise.learner.auto():fit(data) end,
      function(model) return model:score(friedman(10000, 3)) end
  end },
}
