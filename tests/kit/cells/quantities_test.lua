-- Numbers with a currency, a unit, a per cent sign or grouped digits.
local files = require "support.files"
local tap = require "support.tap"

local INFER = { infer = true }

local function table_of(cells, delimiter)
  local lines = { "amount,x,kind" }
  for row, cell in ipairs(cells) do
    lines[row + 1] = ('"%s",%d,%s'):format(cell, row * 7 % 5, row % 2 == 0 and "a" or "b")
  end
  return (table.concat(lines, "\n"):gsub(',([x%d]),', (delimiter or ","):rep(2, "%1")))
end

local function numbers(cells, options, delimiter)
  local found = {}
  for row, cell in ipairs(files.load(table_of(cells, delimiter), options or INFER).x:totable()) do
    found[row] = cell[1]
  end
  return found
end

tap.test("a quantity is its number", function()
  tap.equal(numbers{ "$71225.98", "$1,200", "-$5", "$-6", "($7.50)", "$ .5", "0" },
    { 71225.98, 1200, -5, -6, -7.5, 0.5, 0 })
  tap.equal(numbers{ "1 234,50 €", "950 €", "1.020 €", "1\u{202f}000,5€" },
    { 1234.5, 950, 1020, 1000.5 })
  tap.equal(numbers{ "(1,200)", "950", "12,345,678", "−3" }, { -1200, 950, 12345678, -3 })
  tap.equal(numbers{ "CHF 1'234.50", "CHF 12" }, { 1234.5, 12 })
  tap.equal(numbers{ "₹12,34,567", "₹1,000" }, { 1234567, 1000 })
  tap.equal(numbers{ "74 bhp", "88.8 BHP", "103.533bhp" }, { 74, 88.8, 103.533 })
  tap.equal(numbers{ "16.50-", "2.25" }, { -16.5, 2.25 })
  tap.equal(numbers{ "45%", "0.5 %" }, { 45, 0.5 })
end)

tap.test("random amounts come back in every country's style", function()
  math.randomseed(26)
  for _, style in ipairs{ { "$%s", ",", "." }, { "%s €", ".", "," }, { "%s kr", " ", "," },
    { "%s", ",", "." }, { "%s kg", "'", "." } } do
    local amounts, cells = {}, {}
    for row = 1, 200 do
      local whole, cents = math.random(10 ^ math.random(9) // 1), math.random(0, 99)
      local grouped = tostring(whole):reverse()
        :gsub("%d%d%d", "%0" .. style[2]):reverse():gsub("^%D", "")
      amounts[row] = tonumber(("%d.%02d"):format(whole, cents))
      cells[row] = style[1]:format(("%s%s%02d"):format(grouped, style[3], cents))
    end
    tap.equal(numbers(cells), amounts)
    tap.equal(numbers(cells, INFER, ";"), amounts)
  end
end)

tap.test("units that differ are a category too, in queries as well", function()
  local data = files.load(table_of{ "17.3 kmpl", "22 km/kg", "19 kmpl", "kmpl", "1 kmpl",
    "2 kmpl", "3 kmpl", "4 kmpl", "5 kmpl", "6 kmpl", "7 kmpl", "8 kmpl", "9 kmpl", "10 kmpl",
    "11 kmpl", "12 kmpl", "13 kmpl", "14 kmpl", "15 kmpl", "16 kmpl" }, INFER)
  tap.equal({ data.features, data.has_missing },
    { { "amount", "amount=km/kg", "amount=kmpl", "x" }, true })
  files.holds(files.load("amount,x\n5 km/kg,1\n6,2\n7 mpg,3\n", { like = data }),
    { { 5, 1, 0, 1 }, { 6, 0, 0, 2 }, { 7, 0, 0, 3 } }, nil)
  files.warned("line 4", "7 mpg")
end)

tap.test("a few codes with digits are categories", function()
  tap.equal(files.load(table_of{ "2WD", "4WD", "2WD", "4WD" }, INFER).schema.roles, "cnl")
end)

tap.test("a typo is an error with its line", function()
  files.refuses(table_of{ "$1.50", "$2.50", "$3.5.0" }, INFER, "line 4", "$3.5.0")
  files.refuses(table_of{ "$1.50", "$2.50", "$3,50" }, INFER, "line 4", "decimal mark")
  files.refuses(table_of{ "1.25", "2.5", "1,234" }, INFER, "line 4", "1,234")
  files.refuses(table_of{ "1", "2", "3%" }, INFER, "line 4", "3%")
end)

tap.test("a mark in real doubt is an error that names the option", function()
  local cells = { "950 €", "1.200 €" }
  files.refuses(table_of(cells), INFER, "line 3", "`decimal`")
  tap.equal(numbers(cells, { infer = true, decimal = "," }, ";"), { 950, 1200 })
  files.refuses(table_of({ "950 kg", "1,200 kg" }, ";"), INFER, "line 3", "`decimal`")
end)

tap.test("one column's grouped digits tell the decimal mark of the others", function()
  for _, text in ipairs{ "a;b\n27.940,65;16.410\n1,000;950\n",
    "a\tb\n27,940.65\t16,410\n1.000\t950\n" } do
    local data = files.load(text, { infer = true, label = false })
    files.holds(data, { { 27940.65, 16410 }, { 1, 950 } }, nil)
  end
end)

tap.test("the target may be a quantity of one unit", function()
  local options = { infer = true, target = "amount" }
  local data = files.load(table_of{ "$1,200.50", "$3" }, options)
  tap.equal(data:targets(), { 1200.5, 3 })
  tap.equal(files.load(table_of{ "$2,000" }, { like = data }):targets(), { 2000 })
  files.refuses(table_of{ "$5", "€3" }, options, '"amount"', "several units")
end)

tap.test("a header is found above quantities, and a file of them needs none", function()
  local rows = "5 kg;$1,200.50\n7 kg;$3.25\n9 kg;$4.00\n"
  for header, features in pairs{ ["mass;price\n"] = { "mass", "price" }, [""] = { "x1", "x2" } } do
    local data = files.load(header .. rows, { infer = true, label = false })
    files.holds(data, { { 5, 1200.5 }, { 7, 3.25 }, { 9, 4 } }, nil, features)
    tap.equal(files.warnings, {})
  end
end)

tap.test("a share among percentages gets a warning, and a bare percentage none", function()
  local trained = files.load(table_of{ "45%", "0.5%", "12%" }, INFER)
  local function warnings(cells)
    return table.concat(files.load(table_of(cells), { like = trained }).report.warnings)
  end
  tap.contains(warnings{ "0.45", "0.12" }, "is read as 0.45%, not as 45%")
  tap.equal(warnings{ "45", "0", "0.5%" }, "")
end)

tap.done()
