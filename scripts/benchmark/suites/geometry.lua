-- Covariance matrices as rows, beside pyRiemann.
local bench = require "bench"

---@type Workload[]
return {
  { name = "covariances", report = function()
    io.write((bench.run("python", bench.scripts .. "/geometry.py")))
  end },
}
