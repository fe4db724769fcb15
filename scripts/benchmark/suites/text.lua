-- Coding a million rows with a text and a category of 100,000 levels, against TfidfVectorizer.
local bench = require "bench"
local toise = require "toise"

---@type Workload[]
return {
  { name = "text-million", target = 5, peer = "text_peer.py", prepare = function(share)
    bench.run("python", bench.scripts .. "/text_peer.py", bench.inputs, "write")
    local data = toise.load(bench.inputs .. "/reviews.csv", { infer = true, target = "rating" })
    if share < 1 then
      data = data:rows(bench.first(math.floor(share * #data)))
    end
    -- The fit codes the training rows too.
    return function() return toise.learner.encode():fit(data) end
  end },
}
