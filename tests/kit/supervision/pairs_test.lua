-- Scoring, tuning and calibrating on pairs and triplets.
local tap = require "support.tap"
local toise = require "toise"
local vectors = require "support.vectors"

local learner = toise.learner

local line = toise.data{ { 0 }, { 1 }, { 3 }, { 7 }, { 12 } }
local plain = learner.identity():fit(line)

tap.test("auc is the share of comparisons that a similar pair wins; a tie counts half", function()
  -- The similar distances are 1 and 4, and the others 2, 4 and 12.
  local similar, dissimilar = { { 1, 2 }, { 3, 4 } }, { { 2, 3 }, { 4, 3 }, { 1, 5 } }
  tap.near(plain:score(line, { measure = "auc", similar = similar, dissimilar = dissimilar }),
    4.5 / 6, 1e-15)
end)

tap.test("accuracy is the share of triplets in order, or of pairs sorted rightly", function()
  tap.near(plain:score(line, { triplets = { { 1, 2, 3 }, { 4, 1, 5 }, { 5, 4, 1 } } }),
    2 / 3, 1e-15)
  tap.near(plain:score(line,
    { similar = { { 1, 2 }, { 2, 3 } }, dissimilar = { { 1, 5 }, { 2, 5 } } }),
    1, 1e-15)
end)

tap.test("map and recall search for each first row among those that are not queries", function()
  -- Row 1 ranks 3, 4, 5 and wants 3 and 5. Row 2 ranks them alike, and wants 4.
  local similar = { { 1, 3 }, { 1, 5 }, { 2, 4 } }
  tap.near(plain:score(line, { measure = "recall", similar = similar }), 1 / 2, 1e-15)
  tap.near(plain:score(line, { measure = toise.measure.recall{ k = 2 }, similar = similar }), 1, 0)
  tap.near(plain:score(line, { measure = "map", similar = similar }),
    ((1 + 2 / 3) / 2 + 1 / 2) / 2, 1e-15)
  tap.fails(function() plain:score(line, { measure = "rmse", similar = similar }) end,
    "score_pairs")
end)

local bare = toise.data(vectors.sample().x)
local similar, dissimilar, triplets = vectors.tuples(400, 20)
local quick =
  learner.contrastive{ optimizer = toise.optimizer.adam{ batch = 128, max_iterations = 40 } }

tap.test("tune chooses by pairs or by triplets alone", function()
  for _, given in ipairs{ { similar = similar }, { triplets = triplets } } do
    local report = learner.tune{ candidates = { "normalize", quick }, folds = 2 }
      :fit(bare, given).report
    tap.equal(report.chosen, 2)
    tap.ok(report.scores[2] > report.scores[1] + 0.05)
  end
end)

tap.test("a fold's pairs are compared with random ones from all the classes", function()
  -- Five classes lie far apart, and each is one chain of pairs. Four in five random pairs join two
  -- classes, and lose to any similar pair.
  local rows, chains = {}, {}
  for i = 1, 150 do
    rows[i] = { (i - 1) // 30 * 100 + i * 7 % 11 }
    if i % 30 ~= 0 then chains[#chains + 1] = { i, i + 1 } end
  end
  local report = learner.tune{ candidates = { "identity", "scale" }, measure = "auc", folds = 5 }
    :fit(toise.data(rows), { similar = chains }).report
  tap.near(report.scores[1], 0.9, 0.07)
end)

-- The mean probability that the model gives to new pairs, among those that it is over 80 % sure of
-- either way, and the share of those that it gets right.
local function confidence(model)
  local fresh, sure, claimed, right = vectors.sample{ seed = 7 }.x, 0, 0, 0
  for matches, pairs in pairs{ [true] = similar, [false] = dissimilar } do
    for _, pair in ipairs(pairs) do
      local p = model:same(fresh:rows{ pair[1] }, fresh:rows{ pair[2] })
      if math.abs(p - 0.5) > 0.3 then
        sure, claimed = sure + 1, claimed + math.max(p, 1 - p)
        right = right + ((p > 0.5) == matches and 1 or 0)
      end
    end
  end
  return claimed / sure, right / sure
end

tap.test("same is as sure as it is right, on new rows, for any learner and after saving", function()
  for _, part in ipairs{ quick, learner.gmml(), learner.pipeline{ "scale", quick, "index" } } do
    local model = part:fit(bare, { similar = similar, dissimilar = dissimilar })
    local claimed, right = confidence(toise.model_from_bytes(model:bytes()))
    tap.ok(right > 0.85)
    tap.near(claimed, right, 0.03)
  end
end)

tap.test("same takes two rows or two sets of rows, and needs pairs", function()
  tap.fails(function() plain:same({ 0 }, { 1 }) end, "`similar` pairs")
  local model = plain:calibrate(line, { similar = { { 1, 2 } }, dissimilar = { { 1, 5 } } })
  -- With one pair of each kind, the curve goes through Platt's two targets.
  tap.near(model:same({ 5 }, { 6 }), 2 / 3, 1e-5)
  tap.near(model:same({ { 0 }, { 20 } }, { { 1 }, { 8 } }), { 2 / 3, 1 / 3 }, 1e-5)
end)

tap.test("same never rises with the distance", function()
  local model = plain:calibrate(line, { similar = { { 1, 5 } }, dissimilar = { { 1, 2 } } })
  tap.near(model:same({ { 0 }, { 0 } }, { { 1 }, { 50 } }), { 0.5, 0.5 }, 1e-12)
end)

tap.done()
