-- adam and sgd, with every objective and on every manifold.
local margins = require "support.margins"
local runtime = require "support.runtime"
local tap = require "support.tap"
local toise = require "toise"
local learner, optimizer = toise.learner, toise.optimizer

local knn = learner.knn{ k = 3 }

math.randomseed(1)
local known, unknown = margins.needle(150, 2), margins.needle(300, 2)

for _, name in ipairs{ "adam", "sgd" } do
  local batched = optimizer[name]{ batch = 40, max_iterations = 150 }

  tap.test(name .. " finds the one column that matters, for each objective and manifold", function()
    tap.ok(knn:fit(known):score(unknown) < 0.85)
    for _, objective in ipairs{ "nca", "lmnn", "mcml", "mlkr" } do
      for _, manifold in ipairs{ "euclidean", "spd", "spd_unit", "spd_log_euclidean",
        "spd_frobenius", "spd_bures", "diagonal", "sphere" } do
        local model = learner.minimize{
          objective = objective, manifold = manifold, optimizer = batched,
        }:fit(known, { classifier = knn })
        local score = model:score(unknown)
        tap.ok(score > 0.97, ("%s on %s: %.2f"):format(objective, manifold, score))
      end
    end
  end)

  tap.test(name .. " finds a subspace that the principal axes miss", function()
    for _, manifold in ipairs{ "stiefel", "grassmann", toise.manifold.fixed_rank{ rank = 2 } } do
      local patient = optimizer[name]{ batch = 40, max_iterations = 600 }
      local model = learner.mcml{ manifold = manifold, dims = 2, optimizer = patient }
        :fit(known, { classifier = knn })
      tap.ok(model:score(unknown) > 0.9, ("%s: %.2f"):format(manifold, model:score(unknown)))
    end
  end)

  tap.test(name .. " shows an objective only batches, and takes every step", function()
    local sizes = {}
    local spy = toise.define.objective{
      name = "spy_" .. name,
      evaluate = function(_, z)
        sizes[#sizes + 1] = z:shape()
        return 0, z * 0
      end,
    }
    local report = learner.minimize{ objective = spy(), optimizer = batched }:fit(known).report
    tap.equal({ #sizes, math.min(table.unpack(sizes)), math.max(table.unpack(sizes)) },
      { 151, 40, 40 })
    tap.equal({ report.iterations, report.stop }, { 150, "max_iterations" })
  end)

  tap.test(name .. " gives the same map for a seed, and another for another", function()
    local function map(seed)
      return learner.nca{ optimizer = batched }:fit(known, { seed = seed }):components():totable()
    end
    tap.equal(map(1), map(1))
    tap.ok(map(1)[2][2] ~= map(2)[2][2])
  end)

  tap.test(name .. " learns where most batches would hold one class, and does not warn", function()
    local labels = known:labels()
    for i = 1, #labels do
      labels[i] = i <= 2 and "rare" or "common"
    end
    local model = learner.nca{ optimizer = optimizer[name]{ batch = 8, max_iterations = 30 } }
      :fit(toise.data(known.x, labels))
    tap.equal({ model.report.iterations, model.report.warnings }, { 30, {} })
  end)

  tap.test(name .. " converges on a cost without batches, and backs off from its edge", function()
    local point, report = toise.minimize{
      optimizer = optimizer[name]{ rate = name == "adam" and 2 or 0.01, max_iterations = 4000 },
      start = toise.matrix{ { 1 } },
      cost = function(x)
        local t = x:get(1, 1)
        return t > 0 and 10 * t - math.log(t) or math.huge, toise.matrix{ { 10 - 1 / t } }
      end,
    }
    tap.near(point, { { 0.1 } }, 1e-4)
    tap.equal(report.stop, "converged")
  end)
end

tap.test("on a large matrix adam follows its formula, with the same bits on any threads", function()
  local start = toise.zeros(301, 401) + 2
  local runs = {}
  for threads = 1, 3 do
    local _ <close> = runtime.limit{ threads = threads }
    local point, report = toise.minimize{
      optimizer = optimizer.adam{ rate = 1, max_iterations = 1 }, start = start,
      cost = function(x) return 0, x * 0.15 end,
    }
    runs[threads] = { norm = report.history[1].gradient, point = point }
  end
  tap.near(runs[1].norm, 0.3 * math.sqrt(301 * 401), 1e-9)
  -- The first step is the gradient's sign, scaled so that a column moves by the rate.
  tap.near(runs[1].point, start - 1 / math.sqrt(301), 1e-8)
  for threads = 2, 3 do
    tap.equal(runs[threads].norm, runs[1].norm)
    tap.ok(runs[threads].point:bytes() == runs[1].point:bytes())
  end
end)

tap.done()
