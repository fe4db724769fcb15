-- What the tests of rml, kpca and transport share: data, and formulas on whole matrices.
local toise = require "toise"

local regression = {}

-- Row i is in class (i - 1) % classes + 1, and each class is a normal cloud about its own centre.
function regression.clouds(rows, columns, classes, seed)
  local centres, labels, order = toise.randn(classes, columns, 99), {}, {}
  for i = 1, rows do
    order[i] = (i - 1) % classes + 1
    labels[i] = "c" .. order[i]
  end
  return toise.data(toise.randn(rows, columns, seed or 1) + 1.5 * centres:rows(order), labels)
end

function regression.range(first, last, step)
  local list = {}
  for i = first, last, step or 1 do
    list[#list + 1] = i
  end
  return list
end

function regression.centered(a)
  return a - a:mean(1):expand(a:shape())
end

function regression.rbf(a, b, sigma)
  return (a:distance2(b) / (-2 * sigma ^ 2)):exp()
end

-- (gram + lambda I)^-1 right
function regression.ridge(gram, lambda, right)
  return (gram + lambda * toise.eye((gram:shape()))):solve(right)
end

function regression.mean_distance(x)
  local rows, sum = x:totable(), 0
  for i = 1, #rows do
    for j = 1, i - 1 do
      local squares = 0
      for k, value in ipairs(rows[i]) do
        squares = squares + (value - rows[j][k]) ^ 2
      end
      sum = sum + math.sqrt(squares)
    end
  end
  return sum / (#rows * (#rows - 1) / 2)
end

return regression
