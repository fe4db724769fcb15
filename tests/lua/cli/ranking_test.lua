-- Scoring and comparing searches: neighbors --qrels, and compare on judgements or pairs.
local command = require "support.command"
local tap = require "support.tap"
local toise = require "toise"

tap.file("line.csv", "name,x\nnear,1\nmiddle,2\nfar,3\n")
tap.file("asked.csv", "name,x\nleft,0\nright,4\nunjudged,2\n")
tap.file("asked.qrels", "left 0 middle 1\nright 0 far 2\nright 0 near 1\nunjudged 0 far 0\n")
command.succeeds("toise fit line.csv --id name --no-label --learner index -o line.npz")

tap.test("neighbors scores by ids, beyond its -k, and counts the queries left out", function()
  local listed = command.succeeds("toise neighbors line.npz asked.csv -k 1")
  for flags, expected in pairs{
    [""] = ("ndcg %.2f %%"):format(
      50 * (1 / math.log(3, 2) + (2 + 1 / 2) / (2 + 1 / math.log(3, 2)))),
    ["--measure mrr"] = "mrr 75.00 %",
    ["--measure 'recall{ k = 1, all = true }'"] = " 25.00 %",
  } do
    local output, errors =
      command.succeeds("toise neighbors line.npz asked.csv -k 1 --qrels asked.qrels " .. flags)
    tap.equal(output, listed)
    tap.contains(errors, expected, "1 of 3 queries")
  end
end)

tap.test("neighbors refuses bad judgements and measures before it lists anything", function()
  tap.file("missing.qrels", "left 0 middle 1\nright 0 farther 2\n")
  local start = "toise neighbors line.npz asked.csv -k 1 "
  command.fails(start .. "--qrels missing.qrels", 1, "line 2", "farther")
  command.fails(start .. "--measure mrr", 1, "--qrels")
  command.fails(start .. "--qrels asked.qrels --measure 'mrr{ depth = 1 }'", 2, "depth")
end)

tap.file("search_files.lua", tap.read("scripts/examples/search_files.lua"))
command.succeeds("toise run search_files.lua")
local JUDGED = "toise compare documents.npy --queries queries.npy --qrels qrels.tsv --folds 2 "
  .. "--repeats 1 "

-- The heading, and the rows of the table.
local function compared(text)
  local lines, rows = command.lines((command.succeeds(text))), {}
  for i = 4, #lines do
    local score, learner = lines[i]:match("^%s*([%d.]+)%s+%S+%s+%S+%s+(.*)")
    rows[#rows + 1] = { score = tonumber(score), learner = learner }
  end
  return lines[1] .. "\n" .. lines[3], rows
end

tap.test("compare ranks a learned map above the cosine, which searches every document", function()
  local heading, rows = compared(JUDGED .. "--query-only -o table.csv")
  local saved = tap.read(tap.file("table.csv")):match("^[^\n]*,measure,score\n[^\n]*,ndcg,([%d.]+)")
  tap.near(100 * tonumber(saved), rows[1].score, 1e-3)
  tap.contains(heading, "600 documents, 400 queries", "ndcg %")
  tap.contains(rows[1].learner, "query_only")
  tap.equal(rows[#rows].learner, "normalize")
  tap.ok(rows[1].score > rows[#rows].score + 20)
  local cosine = toise.learner.pipeline{ "normalize", "index" }
    :fit(toise.load(tap.file("documents.npy")))
    :score(toise.load(tap.file("queries.npy")), { qrels = tap.file("qrels.tsv") })
  tap.near(rows[#rows].score, 100 * cosine, 0.006)
end)

tap.test("compare takes pairs in place of labels", function()
  local lines = {}
  for row = 1, 140 do
    lines[row] = ("%d,%d\n%d,%d,0"):format(row, row + 1, row, (row + 74) % 150 + 1)
  end
  tap.file("pairs.csv", table.concat(lines, "\n"))
  local heading, rows = compared("toise compare iris --pairs pairs.csv --repeats 1")
  tap.contains(heading, "280 pairs", "auc %")
  tap.ok(#rows > 1 and rows[1].score > 90)
end)

tap.test("with similar pairs alone, compare ranks the maps that learn from them", function()
  local lines = {}
  for row = 1, 150 do
    lines[row] = ("%d,%d"):format(row, (row - 1) // 50 * 50 + (row + 16) % 50 + 1)
  end
  tap.file("similar.csv", table.concat(lines, "\n"))
  local heading, rows = compared("toise compare iris --pairs similar.csv --repeats 1 --dims 3")
  tap.contains(heading, "ndcg{ k = 1000 } %")
  local names = ""
  for _, row in ipairs(rows) do names = names .. row.learner end
  tap.contains(names, "contrastive", "rgml", "dims = 3")
  tap.ok(not names:find("failed"))
end)

tap.test("compare refuses the flags that do not go with its data", function()
  command.fails(JUDGED .. "--noise 0.1", 1, "--noise", "labels")
  command.fails(JUDGED .. "--learner scale --dims 4", 1, "--dims")
  command.fails("toise compare iris --query-only", 1, "--qrels")
  command.fails("toise compare iris --pairs pairs.csv --query-only", 1, "one kind")
end)

tap.done()
