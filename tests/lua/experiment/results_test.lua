local experiments = require "support.experiments"
local tables = require "toise.table"
local tap = require "support.tap"
local toise = require "toise"

local learner = toise.learner

-- With one neighbour the error is 1/4. With three, "b" always wins, and it is 3/4.
local function run(learners, baseline)
  return toise.experiment{
    datasets = { {
      name = "line",
      train = toise.data({ { 0 }, { 10 }, { 11 } }, { "a", "b", "b" }),
      test = toise.data({ { 1 }, { 2 }, { 3 }, { 4 } }, { "a", "a", "a", "b" }),
    } },
    learners = learners, baseline = baseline, classifier = learner.knn{ k = 1 },
    seed = math.maxinteger,
  }
end

local pair = { { "three", learner.knn{ k = 3 } }, { "one", learner.knn{ k = 1 } } }

local function saved(results, name)
  results:save(tap.file(name))
  return tap.read(tap.file(name))
end

local function named(names)
  local learners = {}
  for i, name in ipairs(names) do
    learners[i] = { name, "identity" }
  end
  return run(learners)
end

tap.test("print shows an aligned table in percent", function()
  tap.equal(tostring(run(pair, "three")):gsub("%d%.%d%d%d%d", "0.0000"), table.concat({
    "dataset  learner  error %  sd    gain  gain sd  trials  seconds",
    "line     three      75.00                            1   0.0000",
    "line     one        25.00      +50.00                1   0.0000",
  }, "\n"))
end)

tap.test("the CSV has the summary's columns, as fractions", function()
  tap.equal(saved(run(pair), "plain.csv"):gsub(",[%d.e-]+\n", ",T\n"),
    "dataset,learner,noise,error,sd,trials,failed,seconds\n"
    .. "line,three,0,0.75,0,1,0,T\nline,one,0,0.25,0,1,0,T\n")
  tap.contains(saved(run(pair, "three"), "gain.CSV"), "seconds,gain,gain_sd\n", ",0.5,0\n")
end)

tap.test("Markdown and LaTeX have the best in bold, and say how to run it again", function()
  local markdown, latex = saved(run(pair), "t.md"), saved(run(pair), "t.tex")
  tap.contains(markdown, "| line    | three   |     75.00 |", "| **25.00** |", "------: |")
  tap.contains(latex, "\\begin{tabular}{llrrrr}\n\\toprule", "\\midrule", "\\textbf{25.00}",
    "  75.00 &", "\\bottomrule\n\\end{tabular}")
  for _, content in ipairs{ markdown, latex } do
    tap.contains(content, "toise " .. toise.version, "seed = 9223372036854775807",
      'three = knn{ k = 3, weights = "uniform" }')
  end
end)

-- Perl, which runs the tests, has a parser that owes nothing to toise.
local function from_json(results, expression)
  results:save(tap.file("t.json"))
  return experiments.output(([[perl -CO -MJSON::PP -0777 -ne '$j = decode_json $_; print %s' %s]])
    :format(expression, tap.file("t.json")))
end

tap.test("JSON has the version, the seed, the resolved options and every trial", function()
  tap.equal(from_json(run(pair), [[join "|", $j->{version}, $j->{seed}, $j->{options}{measure},
    $j->{options}{datasets}[0]{learners}[1]{learner}, $j->{summary}[0]{error},
    $j->{trials}[1]{error}]]),
    toise.version .. '|9223372036854775807|accuracy|knn{ k = 1, weights = "uniform" }|0.75|0.25')
end)

tap.test("names stay text in every format", function()
  local results = named(experiments.NAMES)
  tap.contains(tostring(results), table.unpack(experiments.NAMES))
  tap.equal(from_json(results, [[join " ", map { $_->{learner} } @{$j->{summary}}]]),
    table.concat(experiments.NAMES, " "))
  tap.contains(saved(results, "n.csv"), ",'=1+1,", ',"a""b",', ",50%_x,", ',"a|b,c",')
  tap.contains(saved(results, "n.md"), "| 50%\\_x ", "| &lt;b&gt;&amp;amp; ", "| \\`exit 9\\` ",
    "| a\\|b,c ", "| \\[x\\]\\\\\\{\\$y\\} ")
  tap.contains(saved(results, "n.tex"), "& 50\\%\\_x ", "& \\textless{}b\\textgreater{}\\&amp; ",
    "& {[}x{]}\\textbackslash{}\\{\\$y\\} ", "& a\\textbar{}b,c ")
end)

tap.test("a name cannot start a line, drive a terminal, or be invalid UTF-8", function()
  local results = named{ "a\n\\input{x}\r\27[2J\xFF\xC2\x9B" }
  for _, content in ipairs{ tostring(results), saved(results, "c.md"), saved(results, "c.tex") } do
    tap.ok(utf8.len(content) and not content:find("\n\\input") and not content:find("[\r\27\x9B]"))
  end
  tap.equal(from_json(results, "$j->{summary}[0]{learner}"),
    "a\n\\input{x}\r\27[2J\u{FFFD}\u{9B}")
end)

tap.test("columns align by width on a terminal, and signed numbers are no formulas", function()
  local columns, rows = { { key = "a" }, { key = "b" } }, { { a = "水é", b = "-1" } }
  tap.equal(tables.text(columns, rows), "a    b\n水é  -1\n")
  tap.equal(tables.csv(columns, rows), "a,b\n水é,-1\n")
  tap.equal(tables.csv(columns, { { a = "-1+x", b = " @y" } }), "a,b\n'-1+x,' @y\n")
end)

tap.test("a file that cannot be saved is an error, and the results remain", function()
  local results = run(pair)
  tap.fails(function()
    results:save(tap.file("t.xlsx"))
  end, "t.xlsx", ".csv, .json, .md or .tex")
  tap.fails(function()
    results:save(tap.file("no/folder.csv"))
  end, "no/folder.csv", "No such file")
  tap.equal(#results:summary(), 2)
end)

tap.done()
