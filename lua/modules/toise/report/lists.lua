-- What the report's sections do with lists.
local lists = {}

---@param list any[]
---@param change fun(item: any, position: integer): any
---@return table
function lists.map(list, change)
  local changed = {}
  for i, item in ipairs(list) do
    changed[i] = change(item, i)
  end
  return changed
end

---The positions of the greatest numbers, greatest first. Ties keep their order, and NaN is skipped.
---@param numbers number[]
---@param most? integer
---@return integer[]
function lists.top(numbers, most)
  local order = {}
  for i, number in ipairs(numbers) do
    order[#order + 1] = number == number and i or nil
  end
  table.sort(order, function(a, b)
    return numbers[a] > numbers[b] or numbers[a] == numbers[b] and a < b
  end)
  return table.move(order, 1, math.min(#order, most or #order), 1, {})
end

---At most so many of the positions from 1 to `count`, one from each of equal stretches. The place
---within a stretch follows the golden ratio, since a fixed step could follow a cycle in the rows.
---@param count integer
---@param most integer
---@return integer[]
function lists.spread(count, most)
  local positions, taken = {}, math.min(count, most)
  for i = 1, taken do
    local first, after = (i - 1) * count // taken, i * count // taken
    positions[i] = 1 + first + math.floor(i * 0.6180339887 % 1 * (after - first))
  end
  return positions
end

---The numbers in rising order, without NaN.
---@param numbers number[]
---@return number[]
function lists.sorted(numbers)
  local known = {}
  for _, number in ipairs(numbers) do
    known[#known + 1] = number == number and number or nil
  end
  table.sort(known)
  return known
end

---@param sorted number[]
---@param share number
---@return number
function lists.quantile(sorted, share)
  return sorted[math.max(1, math.ceil(share * #sorted))]
end

---@param numbers number[]
---@param weights? number[]
---@return number
function lists.mean(numbers, weights)
  local sum, total = 0.0, 0.0
  for i, number in ipairs(numbers) do
    local weight = weights and weights[i] or 1
    sum, total = sum + weight * number, total + weight
  end
  return sum / total
end

return lists
