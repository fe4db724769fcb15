-- What the Python package adds to a fit, and its time for one row beside scikit-learn's.
local bench = require "bench"
local toise = require "toise"

local FITS = { { "rml{ lambda = 1 }", "fashion" }, { "rgml{}", "fashion50" } }

---@param ... string
---@return string
local function python(...)
  return bench.run("python", bench.scripts .. "/python_host.py", ...)
end

---The shortest of five fits, as python_host.py takes it.
---@param expression string
---@param name string
---@return number
local function seconds_in_lua(expression, name)
  local learner = assert(load("return " .. expression, nil, "t", toise.learner))()
  local data, best = bench.input(name), math.huge
  for _ = 1, 5 do
    local start = toise.clock()
    learner:fit(data)
    best = math.min(best, toise.clock() - start)
  end
  return best
end

local function fits()
  bench.print_header{ "Learner", "Seconds in Lua", "Python, toise imported first", "NumPy first" }
  for _, fit in ipairs(FITS) do
    local expression, path = fit[1], ("%s/%s.npz"):format(bench.inputs, fit[2])
    bench.print_row{ expression, seconds_in_lua(expression, fit[2]),
      tonumber(python("toise", expression, path)), tonumber(python("numpy", expression, path)) }
  end
end

local function one_row()
  bench.print_header{ "One row through", "Microseconds", "scikit-learn's", "Ratio" }
  io.write(python())
end

---@type Workload[]
return { { name = "python-fit", report = fits }, { name = "python-row", report = one_row } }
