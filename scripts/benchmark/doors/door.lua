-- door.lua JOB TRAINING QUERIES MODEL: times a job in Lua, for suites/doors.lua.
local bench = require "bench"
local toise = require "toise"

local job, training_path, queries_path, model_path = arg[1], arg[2], arg[3], arg[4]

local data, model, row
if job == "fit" or job == "audit" then
  data = toise.load(training_path, { infer = true })
else
  model = toise.load_model(model_path)
  data = toise.load(queries_path, { infer = true, like = model })
  row = data:rows{ 1 }
end

local jobs = {
  fit = function() return toise.learner.auto():fit(data) end,
  predict = function() return model:predict(data) end,
  row = function() return model:predict(row) end,
  details = function() return model:probabilities(data), model:novelty(data) end,
  explain = function() return model:contributions(row), model:neighbors(row, 5) end,
  neighbors = function() return model:neighbors(data, 5) end,
  audit = function() return toise.audit(data) end,
  load = function() return toise.load_model(model_path) end,
  save = function() return model:save(model_path .. ".copy") end,
}
print((bench.fastest(jobs[job])))
