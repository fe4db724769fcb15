-- toise fit --queries --qrels, and the two sides of its model in the other commands.
local command = require "support.command"
local core = require "toise.core"
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"

local DOCUMENTS, QUERIES, WIDTH = 20, 60, 6
local FIT = "toise fit documents.npy --queries queries.npy --learner adapter -o search.npz --qrels "

local documents, answers, lines = toise.randn(DOCUMENTS, WIDTH, 1), {}, {}
for query = 1, QUERIES do
  answers[query] = query % DOCUMENTS + 1
  lines[query] = ("%d\t%d\t1\n"):format(query, answers[query])
end
local queries = documents:rows(answers) * (toise.eye(WIDTH) + 0.3 * toise.randn(WIDTH, WIDTH, 2))
documents:save(tap.file("documents.npy"))
queries:save(tap.file("queries.npy"))
tap.file("qrels.tsv", table.concat(lines))

local function listed(text)
  local found = {}
  for neighbor in command.succeeds(text):gmatch("\n%d+,%d+,([^,]+),") do
    found[#found + 1] = neighbor
  end
  return found
end

local function named(prefix, count)
  local ids = {}
  for row = 1, count do
    ids[row] = prefix .. row
  end
  return toise.data(toise.randn(count, 2, 1), nil, nil, { ids = ids })
end

local function read(content)
  local options = { queries = named("q", 2), qrels = tap.file("judged.txt", content) }
  return (assert(core.retrieval(named("d", 3), options)):relations())
end

tap.test("judgements read alike in each form that people save them in", function()
  for _, content in ipairs{
    "q1\td3\t1\nq2\td1\t2\nq2\td2\t0\n",
    "query-id\tcorpus-id\tscore\nq1\td3\t1\nq2\td1\t2\n",
    "q1 0 d3 1\nq2 0 d1 2\nq2 0 d2 -1\n",
    "q1\tQ0 d3 1\nq2\tQ0  d1 2\n",
    "\xEF\xBB\xBF1,3,1\r\n\r\n2,1,2\r\n1,3,1\r\n",
    "# judged by hand\n1.0;3.0;0,5\n2.0;1.0;1\n",
    "q1,3\nq2,1\n",
    ",query,document,relevance\n0,q1,d3,1\n1,q2,d1,1\n",
    "relevance,document,query\n1,3,1\n2,1,2\n",
  } do
    tap.equal({ content, read(content) }, { content, { { 4, 3 }, { 5, 1 } } })
  end
end)

tap.test("a judgement that cannot be used gets its line", function()
  for content, message in pairs{
    ["q1,d1,1\n\nq2,d4,1\n"] = 'line 3: no document is named "d4"',
    ["0,1,1\n1,2,1\n"] = 'line 1: no query is named "0": there are 2',
    ["q1,d1,1\nq2,d2,high\n"] = 'line 2: the grade is "high"',
    ["q1 0 d1 1\nq2 0 d2\n"] = "line 2: it has 3 cells",
    ["q1 Q0 d1 1 0.9 run\n"] = "line 1: it has too many cells",
    ["query,document,relevance\n"] = "no line that names a query",
  } do
    tap.fails(function() read(content) end, "judged.txt", message)
  end
end)

tap.test("neighbors lists the documents that the two exported maps put nearest", function()
  tap.contains(command.succeeds("gzip -k qrels.tsv && " .. FIT .. "qrels.tsv.gz"),
    "20 documents and 60 queries")
  tap.contains(command.succeeds("toise export search.npz -o map.npz"), "--documents")
  local mapped = {}
  for name, side in pairs{ queries = { "", queries }, documents = { "--documents", documents } } do
    command.succeeds(("toise export search.npz -o map.npz %s && "
      .. "toise transform search.npz %s.npy -o mapped.npy %s"):format(side[1], name, side[1]))
    local rows = side[2] * files.load(files.unzip(tap.read(tap.file("map.npz")))["L.npy"][2]).x
    mapped[name] = rows / (rows ^ 2):sum(2):sqrt()
    tap.near(toise.load(tap.file("mapped.npy")).x, mapped[name], 1e-9)
  end
  local found = listed("toise neighbors search.npz queries.npy -k 1")
  for query, cosines in ipairs((mapped.queries * mapped.documents:t()):totable()) do
    tap.equal(cosines[tonumber(found[query])], math.max(table.unpack(cosines)))
  end
  local model = toise.load_model(tap.file("search.npz"))
  tap.near(model:transform(documents, { documents = true }), mapped.documents, 1e-9)
  tap.fails(function() model:neighbors(queries, DOCUMENTS + 1) end, "k is 21", "only 20")
end)

tap.test("with --query-only the documents' map is the identity", function()
  command.succeeds(FIT .. "qrels.tsv --query-only")
  tap.contains(command.succeeds("toise export search.npz -o map.npz"), "Documents stay as they are")
  local model = toise.load_model(tap.file("search.npz"))
  tap.near(model:components{ documents = true }, toise.eye(WIDTH), 0)
  tap.ok((model:components() - toise.eye(WIDTH)):norm() > 0.01)
end)

tap.test("flags and files that do not fit together are refused", function()
  queries:columns{ 1, 2 }:save(tap.file("narrow.npy"))
  command.fails(FIT:gsub("queries.npy", "narrow.npy") .. "qrels.tsv", 1,
    "the queries have 2 columns and the documents 6")
  command.fails(FIT:gsub("%-%-qrels ", ""), 1, "go together")
  command.fails(FIT .. "qrels.tsv --pairs qrels.tsv", 1, "only one")
  command.fails("toise fit iris --query-only -o search.npz", 1, "needs queries")
  command.fails(FIT:gsub("search.npz", "qrels.tsv") .. "qrels.tsv", 1, "this command reads it")
  tap.file("few.tsv", table.concat(lines, "", 1, 57))
  tap.contains(select(2, command.succeeds(FIT .. "few.tsv")), "3 of the 60 queries have no")
end)

tap.test("a model of plain pairs lists no training query, by any learner", function()
  local rows, paired = queries:totable(), {}
  table.move(documents:totable(), 1, DOCUMENTS, QUERIES + 1, rows)
  toise.matrix(rows):save(tap.file("stacked.npy"))
  for query, answer in ipairs(answers) do
    paired[query] = ("%d,%d\n"):format(query, QUERIES + answer)
  end
  tap.file("pairs.csv", table.concat(paired))
  for _, learner in ipairs{ "auto", "contrastive" } do
    local _, notes =
      command.succeeds("toise fit stacked.npy --pairs pairs.csv -o plain.npz --learner " .. learner)
    tap.contains(notes, "taken for a query")
    local found = listed("toise neighbors plain.npz queries.npy -k 20")
    tap.equal(#found, 20 * QUERIES)
    for _, neighbor in ipairs(found) do
      tap.ok(tonumber(neighbor) > QUERIES)
    end
  end
end)

tap.test("tables of text have their own columns and ids on each side", function()
  local corpus, asked, judged = { "_id,title,body" }, { "qid,question" }, {}
  local function topic(number)
    return string.char(96 + number):rep(3) .. "ology"
  end
  for row = 1, 24 do
    corpus[row + 1] = ("d%d,A page,this page tells you all about %s today"):format(row, topic(row))
    asked[row + 1] = ("q%d,%s"):format(row, topic(row % 6 + 1))
    judged[row] = ("q%d 0 d%d 1"):format(row, row % 6 + 1)
  end
  for name, content in pairs{ ["corpus.csv"] = corpus, ["asked.csv"] = asked, trec = judged } do
    tap.file(name, table.concat(content, "\n") .. "\n")
  end
  local fit = "toise fit corpus.csv --queries asked.csv --qrels trec -o text.npz --header "
    .. "--ignore "
  command.succeeds(fit .. "title --learner adapter --query-only")
  tap.ok(not table.concat(toise.load_model(tap.file("text.npz")).report.warnings):find("length"))
  command.succeeds(fit .. "title")
  command.fails(fit .. "title,summary", 1, "summary")
  tap.file("new.csv", "question\n" .. topic(19) .. "\n")
  tap.equal(listed("toise neighbors text.npz new.csv -k 1"), { "d19" })
  tap.file("more.csv", "_id,body\nlate," .. topic(19) .. "\n")
  command.succeeds("toise with_rows text.npz more.csv -o more.npz")
  tap.equal(listed("toise neighbors more.npz new.csv -k 2"), { "late", "d19" })
  command.succeeds("toise transform text.npz corpus.csv --documents")
end)

tap.done()
