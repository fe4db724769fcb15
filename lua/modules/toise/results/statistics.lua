-- The statistics that compare learners: a significance test, and ranks.
local statistics = {}

-- log B(dof/2, 1/2), from B(1/2, 1/2) = pi, B(1, 1/2) = 2 and B(a + 1, b) = B(a, b) a / (a + b).
local function log_beta(dof)
  local sum = math.log(dof % 2 == 1 and math.pi or 2)
  for n = 2 - dof % 2, dof - 2, 2 do
    sum = sum + math.log(n / (n + 1))
  end
  return sum
end

-- The incomplete beta function, less its factor 1 / B(a, b), by its hypergeometric series
-- (DLMF 8.17.8). The terms are positive, and fall from the start if x < (a + 1) / (a + b).
local function incomplete_beta(x, complement, a, b)
  local sum, term, n = 0, 1, 0
  while term > 1e-17 * sum do
    sum, term, n = sum + term, term * x * (a + b + n) / (a + 1 + n), n + 1
  end
  return x ^ a * complement ^ b / a * sum
end

---The probability that Student's t is further from 0 than this.
---@param t number
---@param dof integer
---@return number
function statistics.two_sided_tail(t, dof)
  local x, complement = dof / (dof + t * t), t * t / (dof + t * t)
  local beta = math.exp(log_beta(dof))
  if math.abs(t) < 3 and complement < 0.5 then
    return 1 - incomplete_beta(complement, x, 0.5, dof / 2) / beta
  end
  return x > 0 and incomplete_beta(x, complement, dof / 2, 0.5) / beta or 0
end

---The two-sided p-value of the corrected resampled t-test (Nadeau and Bengio, 2003). The training
---sets of the splits overlap, so the variance of the mean is (1 / count + test_ratio) sd^2.
---@param mean number of the paired differences
---@param sd number
---@param count integer at least 2
---@param test_ratio number test rows over training rows
---@return number
function statistics.corrected_t_test(mean, sd, count, test_ratio)
  if mean == 0 then
    return 1.0
  end
  return statistics.two_sided_tail(mean / (sd * math.sqrt(1 / count + test_ratio)), count - 1)
end

---Rank 1 is the least value. Values that differ only by rounding share the mean of their ranks.
---@param values number[]
---@return number[]
function statistics.ranks(values)
  local ranks = {}
  for i, value in ipairs(values) do
    ranks[i] = 0.5
    for _, other in ipairs(values) do
      local tied = other == value
        or math.abs(other - value) <= 1e-12 * math.min(math.abs(value), math.abs(other))
      ranks[i] = ranks[i] + (tied and 0.5 or other < value and 1 or 0)
    end
  end
  return ranks
end

return statistics
