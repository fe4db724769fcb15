-- One RML fit over files that no machine could hold. Each rank streams its share of the files in
-- batches, and keeps only sums; rank 0 merges those, and saves the model.
--
--   toise run streamed.lua -o model.npz part-*.csv                   (linear)
--   mpirun -n 8 toise run streamed.lua -o model.npz --landmarks 1000 part-*.csv   (Nystroem)
local argparse = require "argparse"
local toise = require "toise"
local mpi = toise.mpi

local parser = argparse("streamed.lua", "Fits RML to files that have the same columns.")
parser:argument("files", "The data. The first batch should be a fair sample of them."):args("+")
parser:option("-o --output", "The model's file.", "model.npz")
parser:option("--landmarks", "Use an RBF kernel, with this many landmarks."):convert(tonumber)
parser:option("--rows", "The rows in a batch.", "10000"):convert(tonumber)
local arguments = parser:parse()

local rml = toise.learner.rml{
  kernel = arguments.landmarks and "rbf",
  landmarks = arguments.landmarks,
}
local batches = { rows = arguments.rows }

-- The first batch decides the columns, the landmarks and sigma. Every rank needs the same, so each
-- reads it: the first file must be where all can see it.
for first in toise.batches(arguments.files[1], batches) do -- luacheck: ignore 512
  batches.like = first
  break
end
local online = rml:import(mpi.broadcast(
  mpi.rank == 0 and rml:online():update(batches.like):fork():export() or nil))

for _, file in ipairs(mpi.share(arguments.files)) do
  for batch in toise.batches(file, batches) do
    online:update(batch)
  end
end

mpi.gather(online:export(), function(sums)
  online:merge(rml:import(sums))
end)

if mpi.rank == 0 then
  online:model():save(arguments.output)
  print("wrote " .. arguments.output)
end
