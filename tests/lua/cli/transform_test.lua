local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

local wine = toise.dataset("wine")
local model = toise.learner.rgml():fit(wine, { classifier = "knn" })
model:save(tap.file("model.npz"))

tap.test("standard output gets CSV, with every digit and the labels", function()
  local output, errors = command.succeeds("toise transform model.npz wine")
  local embedded = toise.load(tap.file("embedded.csv", output))
  tap.near(embedded.x, model:transform(wine.x), 1e-14)
  tap.equal({ embedded:labels(), errors }, { wine:labels(), "" })
end)

tap.test("-o writes the format of its extension", function()
  for _, name in ipairs{ "z.tsv", "z.npz", "z.npy" } do
    tap.equal(command.succeeds("toise transform model.npz wine -o " .. name), "")
    tap.near(toise.load(tap.file(name)).x, model:transform(wine.x), 1e-14)
  end
  command.fails("toise transform model.npz wine -o z.xlsx", 1, ".csv")
end)

tap.test("data of another width is refused with both widths", function()
  command.fails("printf '1,2\\n3,4\\n' | toise transform model.npz -", 1, "2 columns", "13")
end)

tap.done()
