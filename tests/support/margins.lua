-- What the tests of LMNN's relatives share.
local normal = require "support.normal"
local tap = require "support.tap"
local toise = require "toise"

local margins = {}

-- A data set whose row i is draw(class), with the classes in turn.
function margins.sample(count, classes, draw)
  local rows, labels = {}, {}
  for i = 1, count do
    local class = (i - 1) % classes + 1
    rows[i], labels[i] = draw(class), tostring(class)
  end
  return toise.data(rows, labels)
end

-- Two classes that the first column tells apart, beside three columns of noise of this deviation.
function margins.needle(count, noise)
  return margins.sample(count, 2, function(class)
    return { class + 0.1 * normal(), noise * normal(), noise * normal(), noise * normal() }
  end)
end

function margins.distance2(a, b)
  local sum = 0
  for c = 1, #a do
    sum = sum + (a[c] - b[c]) ^ 2
  end
  return sum
end

-- Each row's k nearest classmates.
function margins.targets(rows, labels, k)
  local targets = {}
  for i, row in ipairs(rows) do
    local mates = {}
    for j in ipairs(rows) do
      if j ~= i and labels[j] == labels[i] then
        mates[#mates + 1] = j
      end
    end
    table.sort(mates, function(a, b)
      return margins.distance2(row, rows[a]) < margins.distance2(row, rows[b])
    end)
    targets[i] = { table.unpack(mates, 1, math.min(k, #mates)) }
  end
  return targets
end

-- LMNN's loss with push = 0.5, for the squared distance(i, j) from row i to row j.
function margins.loss(labels, targets, margin, distance)
  local sum = 0
  for i, mates in ipairs(targets) do
    for _, j in ipairs(mates) do
      local near = distance(i, j)
      sum = sum + near / 2
      for l = 1, #labels do
        if labels[l] ~= labels[i] then
          sum = sum + math.max(0, margin + near - distance(i, l)) / 2
        end
      end
    end
  end
  return sum
end

-- The norm of the gradient of cost(rows), by central differences.
function margins.slope(cost, rows)
  local sum = 0
  for _, row in ipairs(rows) do
    for c, value in ipairs(row) do
      row[c] = value + 1e-7
      local above = cost(rows)
      row[c] = value - 1e-7
      sum = sum + ((above - cost(rows)) / 2e-7) ^ 2
      row[c] = value
    end
  end
  return math.sqrt(sum)
end

-- The mean test accuracy of a learner and of lmnn, with 3-NN where they do not predict, over the
-- seeds 1 to 5 of make(), which gives the function that draws a row; and how often the first won.
function margins.against_lmnn(learner, count, classes, make)
  local own, linear, wins = 0, 0, 0
  local knn = toise.learner.knn{ k = 3 }
  for seed = 1, 5 do
    math.randomseed(seed)
    local draw = make()
    local train, test = margins.sample(count, classes, draw), margins.sample(600, classes, draw)
    local score = learner:fit(train, { classifier = knn }):score(test)
    local rival = toise.learner.lmnn():fit(train, { classifier = knn }):score(test)
    own, linear, wins = own + score / 5, linear + rival / 5, wins + (score > rival and 1 or 0)
  end
  return own, linear, wins
end

-- Holds a model's neighbours, votes and labels to a sort by distance(query, training row).
function margins.check_neighbors(model, data, queries, distance)
  local rows, distances = model:neighbors(queries, 5)
  local votes, predicted = model:votes(queries):totable(), model:predict(queries)
  local labels = data:labels()
  for i = 1, #queries do
    local order, shares = {}, { 0, 0, 0 }
    for j = 1, #data do
      order[j] = j
    end
    table.sort(order, function(a, b)
      return distance(i, a) < distance(i, b)
    end)
    for place = 1, 5 do
      local j = order[place]
      tap.near({ rows:get(i, place), distances:get(i, place) }, { j, distance(i, j) ^ 0.5 }, 1e-9)
      local class = tonumber(labels[j])
      shares[class] = shares[class] + (place <= 3 and 1 / 3 or 0)
    end
    tap.near(votes[i], shares, 1e-12)
    tap.equal(predicted[i], labels[order[labels[order[2]] == labels[order[3]] and 2 or 1]])
  end
  tap.fails(function() model:neighbors(queries, #data + 1) end, tostring(#data))
end

return margins
