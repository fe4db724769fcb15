-- CSV as people save it: each form gives the same data, or an error that names the cause.
local files = require "support.files"
local tap = require "support.tap"
local load, holds, refuses = files.load, files.holds, files.refuses

local ROWS = { { 1.5, -2 }, { 30, 0.25 }, { 5e-3, 6 } }
local LABELS = { "cat", "dog", "cat" }
local NAMES = { "width", "height" }
local HEADER = "width,height,kind\n"
local BODY = "1.5,-2,cat\n30,0.25,dog\n5e-3,6,cat\n"
local PLAIN = HEADER .. BODY

local function swap(text, from, to)
  return (text:gsub(from, to))
end

local forms = {
  ["commas"] = function(text) return text end,
  ["semicolons"] = function(text) return swap(text, ",", ";") end,
  ["tabs"] = function(text) return swap(text, ",", "\t") end,
  ["bars"] = function(text) return swap(text, ",", "|") end,
  ["blanks"] = function(text) return swap(text, ",", " ") end,
  ["aligned blanks"] = function(text)
    return "  " .. swap(swap(text, ",", " \t  "), "\n", " \n ")
  end,
  ["decimal commas and semicolons"] = function(text)
    return swap(swap(text, ",", ";"), "%.", ",")
  end,
  ["decimal commas and tabs"] = function(text) return swap(swap(text, ",", "\t"), "%.", ",") end,
  ["decimal commas in quotes"] = function(text) return swap(text, "(%d)%.(%d+)", '"%1,%2"') end,
  ["a byte-order mark"] = function(text) return "\xef\xbb\xbf" .. text end,
  ["a byte-order mark and quotes"] = function(text)
    return "\xef\xbb\xbf" .. swap(text, "[^,\n]+", '"%0"')
  end,
  ["CRLF"] = function(text) return swap(text, "\n", "\r\n") end,
  ["CR"] = function(text) return swap(text, "\n", "\r") end,
  ["padding"] = function(text) return swap(text, "[^,\n]+", "  %0 ") end,
  ["padding around quotes"] = function(text) return swap(text, "[^,\n]+", ' "%0" ') end,
  ["empty rows"] = function(text) return "\n" .. swap(text, "\n", "\n\n  \n") end,
  ["rows of separators"] = function(text) return ",,\n" .. swap(text, "\n", '\n,,\n"","",""\n') end,
  ["separators at the ends"] = function(text) return swap(text, "\n", ",,\n") end,
  ["comments"] = function(text) return '# a "note, 1, 2\n' .. swap(text, "\n", "\n# 7, dog\n") end,
  ["no final newline"] = function(text) return text:sub(1, -2) end,
  ["title lines"] = function(text) return "Pets of 2024\nWeighed by: the vet\n\n" .. text end,
  ["padded title lines"] = function(text) return "Pets,,\n,,\n" .. text end,
  ["Excel's sep line"] = function(text) return "sep=;\n" .. swap(text, ",", ";") end,
  ["gzip"] = files.gzip,
}

local names = {}
for name in pairs(forms) do
  names[#names + 1] = name
end
table.sort(names)
for _, name in ipairs(names) do
  tap.test(name .. ": the same data, with a header and without", function()
    holds(load(forms[name](PLAIN)), ROWS, LABELS, NAMES)
    tap.equal(files.warnings, {})
    local bare = load(forms[name](BODY))
    holds(bare, ROWS, LABELS)
    tap.equal(bare.report.header, false)
  end)
end

tap.test("the extension does not decide", function()
  for _, name in ipairs{ "a.tsv", "a.txt", "a.arff", "a.npy", "a.gz" } do
    holds(require("toise").load(tap.file(name, PLAIN)), ROWS, LABELS, NAMES)
  end
end)

tap.test("a header of numbers 0,1,2 is a header", function()
  holds(load("0,1,2\n" .. BODY), ROWS, LABELS, { "0", "1" })
  holds(load("0,1,label\n" .. BODY), ROWS, LABELS, { "0", "1" })
  holds(load("0,1,2\n0.5,1,1\n2,3,0\n"), { { 0.5, 1 }, { 2, 3 } }, { "1", "0" }, { "0", "1" })
  tap.equal(files.warnings, {})
end)

tap.test("0,1,2 above integers could be a row, so there is a warning", function()
  holds(load("0,1,2\n5,1,1\n2,3,0\n"), { { 5, 1 }, { 2, 3 } }, { "1", "0" })
  files.warned("line 1", "`header`")
  tap.equal(#load("0,1,2\n5,1,1\n2,3,0\n", { header = false }), 3)
end)

tap.test("a first row 0,1 with a label that comes again is data", function()
  tap.equal(#load("0,1,cat\n" .. BODY), 4)
end)

tap.test("wavelengths above a named label are a header", function()
  holds(load("400,402.5,kind\n1.5,2,1\n3,4,2\n"), { { 1.5, 2 }, { 3, 4 } }, { "1", "2" })
  holds(load("400,402.5,class\n" .. BODY), ROWS, LABELS, { "400", "402.5" })
end)

tap.test("wavelengths or years above words are a header, with a warning", function()
  holds(load("400,410,kind\n" .. BODY), ROWS, LABELS, { "400", "410" })
  files.warned("line 1", "`header`")
  local counts = load("2019,2020,2021,trend\n1500,2600,1900,up\n2500,1700,2100,down\n"
    .. "1800,2000,2400,up\n")
  tap.equal({ #counts, counts.features }, { 3, { "2019", "2020", "2021" } })
  tap.equal(#load("1,2,emu\n" .. BODY), 4)
end)

tap.test("a header that is partly numbers gets a warning", function()
  holds(load("2023,change,kind\n" .. BODY), ROWS, LABELS, { "2023", "change" })
  files.warned("line 1", "`header`")
end)

tap.test("`header` decides where the content cannot", function()
  holds(load("7,8,9\n" .. BODY, { header = true }), ROWS, LABELS, { "7", "8" })
  refuses(PLAIN, { header = false }, "line 1, column 1", '"width"')
end)

tap.test("a row of units is skipped with a warning", function()
  holds(load(HEADER .. "cm,cm,\n" .. BODY), ROWS, LABELS, NAMES)
  files.warned("line 2", "skipped")
  tap.equal(#load("a,kind\nnan,odd\n1,7\n2,8\n", { missing = "keep" }), 3)
  for _, first in ipairs{ "first,30,dog", "first,nan,dog" } do
    local text = "id,a,kind\n" .. first .. "\n6,nan,cat\n7,nan,cat\n"
    tap.equal(#load(text, { id = 1, missing = "keep" }), 3)
  end
end)

tap.test("a faulty first row is never taken for a title or a header", function()
  refuses("1.5,oops,cat\n" .. BODY, nil, "line 1, column 2", '"oops"')
  refuses(HEADER .. "1.5,oops,cat\n" .. BODY, nil, "line 2, column 2")
  refuses(HEADER .. "1.5,oops,emu\n" .. BODY, nil, "line 2, column 2")
  refuses(HEADER .. "n.d.,n.d.,cat\n" .. BODY, nil, "line 2, column 1")
  refuses(HEADER .. "1.5,2\n" .. BODY, nil, "line 2", "ragged")
  refuses("1.5,2\n" .. BODY, nil, "line 1", "ragged")
  refuses(",,cat\n" .. BODY, nil, "line 1", "missing")
  refuses("?,NA,cat\n" .. BODY, nil, "line 1", "missing")
end)

tap.test("the row names of pandas and R are no feature", function()
  local function numbered(from, quote)
    return (BODY:gsub("[^\n]+", function(line)
      from = from + 1
      return quote .. from - 1 .. quote .. "," .. line
    end))
  end
  for _, text in ipairs{
    "," .. HEADER .. numbered(0, ""),
    '"",' .. HEADER .. numbered(1, '"'),
    "Unnamed: 0," .. HEADER .. numbered(0, ""),
    HEADER .. numbered(1, '"'),
    swap(HEADER .. numbered(1, '"'), ",", " "),
  } do
    local data = load(text)
    holds(data, ROWS, LABELS, NAMES)
    tap.equal(data.report.row_names, true)
  end
  holds(load(",0,1,2\n" .. numbered(0, "")), ROWS, LABELS, { "0", "1" })
end)

tap.test("a first column of measurements stays a feature, named or not", function()
  holds(load(",height,kind\n" .. BODY), ROWS, LABELS)
  holds(load("n,a,kind\n0,5,x\n1,6,y\n"), { { 0, 5 }, { 1, 6 } }, { "x", "y" })
  refuses("height,kind\n" .. BODY, nil, "line 1", "ragged")
end)

tap.test("quotes hold delimiters, quotes and line ends", function()
  holds(load('"a,b","c ""d""",e\n1,2,"x,y"\n3,4,"two\nlines"\n5,6," pad "\n7,8,5" nail\n'),
    { { 1, 2 }, { 3, 4 }, { 5, 6 }, { 7, 8 } }, { "x,y", "two\nlines", " pad ", '5" nail' },
    { "a,b", 'c "d"' })
end)

tap.test("lines are counted through comments and quoted line ends", function()
  refuses('# note\na,b\n1,"x\ny"\n\noops,z\n2,z\n3,z\n', nil, 'line 6, column 1 ("a")')
end)

tap.test("a row that starts with # is kept if it is data", function()
  holds(load("colour,a\n#ff0000,1\n#00ff00,2\n", { label = 1 }), { { 1 }, { 2 } },
    { "#ff0000", "#00ff00" })
  refuses(PLAIN .. "#N/A,1,dog\n", nil, "line 5", "missing")
end)

tap.test("ids and tags that start with # are rows", function()
  holds(load("id,x,y,label\nA1,1,2,a\n#2,2,3,b\nA3,3,1,a\n#4,4,4,b\nA5,5,2,b\n", { ignore = "id" }),
    { { 1, 2 }, { 2, 3 }, { 3, 1 }, { 4, 4 }, { 5, 2 } }, { "a", "b", "a", "b", "b" })
  tap.equal(load("ticket;x;kind\n#11;1;a\n#12;2;b\n#13;3;a\n", { id = 1 }):ids(),
    { "#11", "#12", "#13" })
  tap.equal(load("tag,mood,x\n#fun,up,1\n# a note\nwork,down,2\n#fun,up,3\n",
    { label = "tag", ignore = "mood" }):labels(), { "#fun", "work", "#fun" })
  tap.equal(load("tag,label\nwork,a\n#fun,b\nwork,a\n", { categorical = 1 }).features,
    { "tag=#fun", "tag=work" })
  tap.equal(files.warnings, {})
end)

tap.test("a row that is commented out is skipped with a warning", function()
  for _, line in ipairs{ "#7,8,dog\n", "# 7,8,dog\n" } do
    holds(load(PLAIN .. line), ROWS, LABELS)
    files.warned("line 5", "comment")
  end
  holds(load("# width,height,kind\n" .. BODY), ROWS, LABELS)
  tap.equal(files.warnings, {})
end)

tap.test("true and false are 1 and 0", function()
  holds(load("a,b,c\nTrue,1,x\nFALSE,2,y\n"), { { 1, 1 }, { 0, 2 } }, { "x", "y" })
end)

tap.test("a text or date column is named, with the ways out", function()
  refuses("name,a,kind\nTom,1,x\nRex,2,y\n", nil, 'line 2, column 1 ("name")', '"Tom"', "`ignore`",
    "`categorical`", "`label`")
  refuses("a,day,kind\n1,2024-01-05,x\n2,2024-01-06,y\n", nil, '"day"', "date", "`ignore`")
  refuses("name,a,site,day,kind\nTom,1,Rome,2024-01-05,x\nRex,2,Oslo,2024-01-06,y\n", nil, '"name"',
    "other columns with text: site, day")
  refuses("a,at,kind\n1,12:30,x\n2,12:45,y\n", nil, '"at"', "time", "`ignore`")
end)

tap.test("a date is called one in each of its usual forms", function()
  for _, cell in ipairs{ "2020-01", "01/2020", "5/1/24", "05.01.2024", '"Jan 5, 2024"', "5-Jan-24",
    "2024-01-05T10:00:00Z", "1/5/2024 3:04 PM" } do
    refuses(PLAIN .. cell .. ",1,dog\n", nil, "line 5", "date")
  end
end)

tap.test("what only C would call a number is refused", function()
  for _, cell in ipairs{ "0x10", "1f", "1e", "1_000", "5%", "$5", "1.2.3", "--1", "." } do
    refuses(PLAIN .. cell .. ",1,dog\n", nil, "line 5, column 1", cell)
  end
  refuses(PLAIN .. "1e999,1,dog\n", nil, "line 5, column 1", "infinite")
end)

tap.test("thousands separators are refused", function()
  refuses(PLAIN .. '"1,234.5",1,dog\n', nil, "line 5, column 1", "1,234.5", "thousands")
  refuses(PLAIN .. "1,234.5,1,dog\n", nil, "line 5", "ragged")
  refuses('a,b\n"1,234",x\n"12,500",y\n', nil, "line 2", "thousands", "`decimal`")
  refuses("a\tb\n1,234\tx\n12,500\ty\n", nil, "line 2", "thousands", "`decimal`")
  refuses("a;b;c\n1,5;1.234,5;x\n2,5;7;y\n", nil, "line 2, column 2", "thousands")
end)

tap.test("1,234 between semicolons has a decimal comma, and a warning", function()
  holds(load("a;b\n1,234;x\n12,500;y\n"), { { 1.234 }, { 12.5 } }, { "x", "y" })
  files.warned("`decimal`")
end)

tap.test("1.020 beside 950 is a question, and beside 12.345 has a decimal point", function()
  for _, text in ipairs{ "a;kind\n950;u\n1.020;v\n", "a,kind\n950,u\n1.020,v\n" } do
    refuses(text, nil, "column 1", "thousands", "`decimal`")
    holds(load(text, { decimal = "." }), { { 950 }, { 1.02 } }, { "u", "v" })
  end
  load("a;kind\n1.021;u\n12.345;v\n")
  files.warned("column 1", "thousands", "`decimal`")
  load("a;kind\n0.950;u\n1.020;v\n")
  tap.equal(files.warnings, {})
end)

tap.test("`delimiter` and `decimal` decide", function()
  holds(load(swap(PLAIN, ",", ":"), { delimiter = ":" }), ROWS, LABELS, NAMES)
  holds(load(swap(PLAIN, ",", "\t"), { delimiter = "tab" }), ROWS, LABELS, NAMES)
  holds(load("a\tb\n1,234\tx\n", { decimal = "," }), { { 1.234 } }, { "x" })
  refuses(PLAIN, { delimiter = "::" }, "`delimiter`")
  refuses(PLAIN, { delimiter = ";" }, "`delimiter`")
end)

tap.test("a ragged row is named", function()
  refuses(PLAIN .. "1,2\n", nil, "line 5", "2 columns", "have 3")
  refuses(PLAIN .. "1,2,dog,4\n", nil, "line 5", "4 columns", "have 3")
  refuses("a,b,c,d\n" .. BODY, nil, "line 1", "4 columns", "have 3")
end)

tap.test("an unclosed quote is named, and hides no rows", function()
  refuses(PLAIN .. '1,2,"dog\n' .. BODY, nil, "line 5", "unclosed quote")
  refuses(PLAIN .. '1,2,"dog\n' .. BODY .. '1,2,"dog\n', nil, "line 5", "quote")
  refuses('a,"b,c\n' .. BODY, nil, "line 1", "unclosed quote")
end)

tap.test("UTF-16 is named, and `encoding` reads it", function()
  local little, big = swap(PLAIN, ".", "%0\0"), swap(PLAIN, ".", "\0%0")
  for encoding, text in pairs{ ["utf-16"] = "\xff\xfe" .. little, ["utf-16be"] = big } do
    refuses(text, nil, "UTF-16", "`encoding`")
    holds(load(text, { encoding = encoding }), ROWS, LABELS, NAMES)
    holds(load(files.gzip(text), { encoding = encoding }), ROWS, LABELS, NAMES)
  end
end)

tap.test("other encodings are kept as bytes, or converted on request", function()
  local text = "a,b\n1,caf\xe9\n2,\x80\n"
  tap.equal(load(text):labels(), { "caf\xe9", "\x80" })
  tap.equal(load(text, { encoding = "windows-1252" }):labels(), { "café", "€" })
  refuses(text, { encoding = "utf-8" }, "byte 10", "`encoding`")
  refuses(text, { encoding = "klingon" }, "klingon", "`encoding`")
end)

tap.test("a spreadsheet, and other files that are not text, are named", function()
  refuses(files.zip{ { "[Content_Types].xml", "<Types/>" } }, nil, "spreadsheet", "CSV")
  refuses("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", nil, "spreadsheet", "CSV")
  refuses("\x80\x04\x95\0\0", nil, "pickle")
  refuses("\xfd7zXZ\0", nil, "xz")
  refuses("", nil, "empty")
  refuses(HEADER, nil, "no rows")
  refuses("# only a comment\n\n", nil, "no rows")
end)

tap.test("a file longer than the buffer is whole, and its first fault is the one named", function()
  local lines, rows, labels = { "a,b,kind" }, {}, {}
  for i = 1, 70000 do
    rows[i], labels[i] = { i, i / 8 }, i % 3 == 0 and "two\r\nlines" or "one line"
    lines[i + 1] = ('%d,%.3f,"%s"'):format(i, i / 8, labels[i])
  end
  holds(load(table.concat(lines, "\r\n")), rows, labels)
  lines[3001], lines[40000] = "1,first,x", "1,second,x"
  refuses(table.concat(lines, "\r\n"), nil, "line 4000,", "first")
end)

tap.test("one column of sentences is not split at its blanks", function()
  for _, sentence in ipairs{ "Where is my card? It has not come", "I paid 5 dollars for it" } do
    local data = load("text\n" .. sentence .. "\n", { label = false, text = { "text" } })
    tap.equal({ #data, data.features }, { 1, { "text" } })
  end
end)

tap.test("a delimiter inside quotes loses, even if only it would give numbers", function()
  local data = files.load('x,note\nnan,"up;5 %;30 km"\n', { missing = "keep" })
  tap.equal(data:labels(), { "up;5 %;30 km" })
end)

tap.test("the choice among the columns of a file of labels is reported", function()
  local labels = tap.file("labels.csv", "kind,note\ncat,seen\ndog,seen\n")
  local data = files.load("1,2\n3,4\n", { labels = labels, infer = true })
  tap.contains(data.report.decisions[1], 'label: "note"')
end)

tap.done()
