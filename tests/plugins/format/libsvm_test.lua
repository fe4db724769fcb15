local files = require "support.files"
local tap = require "support.tap"
local load, holds, refuses = files.load, files.holds, files.refuses

local PLAIN = "+1 1:0.5 3:-2\n-1 2:1e3\n1 1:1 2:2 3:3\n"
local ROWS = { { 0.5, 0, -2 }, { 0, 1000, 0 }, { 1, 2, 3 } }
local LABELS = { "1", "-1", "1" }

tap.test("absent features are 0, and +1 is 1", function()
  local data = load(PLAIN)
  holds(data, ROWS, LABELS)
  tap.equal({ data.report.format, data.report.base }, { "libsvm", 1 })
  holds(load(files.gzip(PLAIN)), ROWS, LABELS)
end)

tap.test("comments, qid, tabs, CRLF and a byte-order mark change nothing", function()
  holds(load("\xef\xbb\xbf# by a tool\r\n+1 qid:1 1:0.5 3:-2 # 9:9\r\n\r\n-1\tqid:1\t2:1e3 \r\n"
    .. " 1 qid:2 1:1 2:2 3:3"), ROWS, LABELS)
end)

tap.test("costs are passed over with a warning", function()
  holds(load("1 cost:2.0 1:1 2:2\n-1 qid:4 cost:1.0 1:3\n"), { { 1, 2 }, { 3, 0 } }, { "1", "-1" })
  files.warned("costs")
end)

tap.test("a row may have no feature, even the first", function()
  holds(load("1\n2 qid:3\n1 2:5\n2 \n"), { { 0, 0 }, { 0, 0 }, { 0, 5 }, { 0, 0 } },
    { "1", "2", "1", "2" })
end)

tap.test("indices start at 0 if any row says so", function()
  local data = load("a 1:5\nb 0:7 2:1\n")
  holds(data, { { 0, 5, 0 }, { 7, 0, 1 } }, { "a", "b" })
  tap.equal(data.report.base, 0)
end)

tap.test("rows without labels give data without labels", function()
  holds(load("1:5 2:6\n2:7\n"), { { 5, 6 }, { 0, 7 } }, nil)
end)

tap.test("`like` gives a narrower file the same width and base", function()
  holds(load("-1 1:4\n", { like = load(PLAIN) }), { { 4, 0, 0 } }, { "-1" })
  holds(load("a 1:4\n", { like = load("a 0:1 2:1\nb 1:1\n") }), { { 0, 4, 0 } }, { "a" })
  holds(load("2:4\n", { like = load(PLAIN) }), { { 0, 4, 0 } }, nil)
  holds(load("-1\n", { like = load(PLAIN) }), { { 0, 0, 0 } }, { "-1" })
end)

tap.test("`like` skips indices that training did not have, and refuses another base", function()
  local like = load(PLAIN)
  holds(load("1 2:7\n1 3:4 5:1 2000000000:1\n", { like = like }), { { 0, 7, 0 }, { 0, 0, 4 } },
    { "1", "1" })
  files.warned("line 2", "above 3", "skipped")
  refuses("1 5:1\n", { like = load("1,2,3,a\n4,5,6,b\n") }, "5 feature columns", "the 3")
  refuses("1 0:1 1:1\n", { like = like }, "start at 0", "start at 1")
end)

tap.test("`ignore` and `categorical` count the features", function()
  holds(load(PLAIN, { ignore = 2 }), { { 0.5, -2 }, { 0, 0 }, { 1, 3 } }, LABELS)
  holds(load("a 1:7 2:1\nb 2:2\na 1:7\n", { categorical = 1 }),
    { { 0, 1, 1 }, { 1, 0, 2 }, { 0, 1, 0 } }, { "a", "b", "a" })
end)

tap.test("an index of 2,000,000,000 is refused before any allocation", function()
  refuses(PLAIN .. "1 2000000000:1\n", nil, "line 4", "2000000000", "limit")
  refuses(PLAIN .. "1 99999999999999999999999999:1\n", nil, "line 4", "limit")
  refuses(PLAIN .. "1 1:1 2000000000:1 2:1\n", nil, "line 4", "2000000000")
end)

tap.test("a faulty entry is named", function()
  refuses(PLAIN .. "1 2:1 1:1\n", nil, "line 4", '"1:1"', "ascend")
  refuses(PLAIN .. "1 2:1 2:3\n", nil, "line 4", '"2:3"', "ascend")
  refuses(PLAIN .. "1 1:1 oops 3:1\n", nil, "line 4", '"oops"')
  refuses(PLAIN .. "1 -1:1\n", nil, "line 4", '"-1:1"')
  refuses(PLAIN .. "1 2:abc\n", nil, "line 4, column 2", '"abc"')
  refuses(PLAIN .. "1 2:nan\n", nil, "line 4, column 2", "missing")
  refuses(PLAIN .. "2:1\n", nil, "line 4", "label is missing")
  refuses(PLAIN .. "1,2 2:1\n", nil, "line 4", "several labels")
  refuses("1, 2 1:1 2:2\n3 1:1\n", nil, "line 1", "several labels")
  refuses("1 1:1 2:.\n0 1:2 2:1\n", nil, "line 1", '"2:."')
end)

tap.test("`format` overrides the content", function()
  refuses("a,b\n1,2\n", { format = "libsvm" }, "index:value", "`format`")
  refuses(PLAIN, { format = "parquet" }, '"parquet"', "libsvm")
end)

tap.test("a table whose labels end with a time of day is not taken for it", function()
  local rows, labels = { { 1.5, 2 }, { 2, 3 } }, { "lunch 12:30", "tea 16:00" }
  holds(load("a,b,when\n1.5,2,lunch 12:30\n2,3,tea 16:00\n"), rows, labels)
  holds(load("1.5;2;lunch 12:30\n2;3;tea 16:00\n"), rows, labels)
end)

tap.done()
