-- toise neighbors MODEL DATA [-k N]
local answers = require "toise.cli.answers"
local core = require "toise.core"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local scores = require "toise.cli.scores"

local neighbors = { summary = "List the training rows that are most like each row" }

local BATCH_LINES = 1 << 15 -- The output is made and written so many lines at a time.

local HEADER, WIDTH = "row,rank,neighbor,distance,label\n", 5

---@param command table the command's argument parser
function neighbors.configure(command)
  command:usage("Usage: toise neighbors MODEL DATA [-k N] [OPTIONS]")
  command:description([[
Lists as CSV the nearest training rows of each row of DATA, in the model's distance:
  row       the row's number among DATA's rows, from 1, without the header
  rank      1 for the nearest
  neighbor  the training row's id if fit had --id, or else its number
  distance  the learned distance between the two
  label     the training row's label or target]])
  command:argument("MODEL", "A file from 'toise fit'"):target("model")
  command:group("Options",
    command:option("-k", "How many for each row", "5"):argname("N"):convert(flags.whole("-k", 1)),
    flags.output(command, "FILE", "Write the CSV there, not to standard output"),
    command:option("--qrels", "Judgements of DATA's queries, as for 'toise fit'. The score goes to "
      .. "standard error"):argname("FILE"),
    flags.measure(command, "That score, whatever -k is", "ndcg"),
    flags.threads(command))
  input.configure(command, true)
end

local function list_neighbors(model, data, k, continues)
  local _, distances, ids, labels = model:neighbors(data, k)
  local cells, last, distance_rows = {}, 0, distances:totable()
  for index, row in ipairs(data:source_rows()) do
    for rank, id in ipairs(ids[index]) do
      cells[last + 1], cells[last + 2], cells[last + 3] = row, rank, id
      cells[last + 4], cells[last + 5] = distance_rows[index][rank], labels[index][rank] or ""
      last = last + WIDTH
    end
  end
  return (continues and "" or HEADER) .. core.csv_lines(cells, WIDTH)
end

-- A score needs all the queries at once, so they are one batch.
local function judged_batch(arguments, model)
  arguments.id = answers.id_column(arguments, model)
  local queries = input.load(arguments, model)
  local score = scores.of_search(model, queries, arguments.qrels, arguments.measure)
  return input.one_batch(queries), score
end

---@param arguments table
function neighbors.run(arguments)
  local model = core.load_model(arguments.model)
  local next_batch, score
  if arguments.qrels then
    next_batch, score = judged_batch(arguments, model)
  elseif arguments.measure then
    error("--measure scores the search by judgements: give those with --qrels", 0)
  else
    next_batch = input.batches(arguments, model, 1 + BATCH_LINES // arguments.k)
  end
  output.batches(arguments.output, next_batch, function(batch, continues)
    return list_neighbors(model, batch, arguments.k, continues)
  end)
  if score then
    output.note(score)
  end
end

return neighbors
