-- Files whose rows stay as they came give what their dense copies give, in less memory.
local files = require "support.files"
local tap = require "support.tap"
local toise = require "toise"
local vectors = require "support.vectors"

local learner = toise.learner

local sample = vectors.sample{ rows = 600, classes = 6 }
local labels_path = tap.file("labels.txt", table.concat(sample:labels(), "\n") .. "\n")

local function floats(rows, order)
  local items = {}
  for _, row in ipairs(rows) do
    table.move(row, 1, #row, #items + 1, items)
  end
  return files.npy((order or "<") .. "f4", ("%d, %d"):format(#rows, #rows[1]),
    (order or "<") .. "f", items)
end

-- The sample's entries above 0.1, spread over `stride` times as many columns.
local function libsvm(stride)
  local lines, labels = {}, sample:labels()
  for i, row in ipairs(sample.x:totable()) do
    local words = { labels[i]:sub(2) }
    for j, value in ipairs(row) do
      words[#words + 1] = value > 0.1 and ("%d:%.6g"):format(j * stride, value) or nil
    end
    lines[i] = table.concat(words, " ") .. "\n"
  end
  return table.concat(lines)
end

local function load_both(path, labels)
  return toise.load(path, { labels = labels, storage = "original" }),
    toise.load(path, { labels = labels, storage = "dense" })
end

local function distances(model, data)
  return model:transform(data:rows{ 1, 2, 3, 50, 599 }).x:distance2()
end

local mapped_path = tap.file("floats.npy", floats(sample.x:totable()))
local KINDS = {
  mapped = { mapped_path, labels_path },
  swapped = { tap.file("swapped.npy", floats(sample.x:totable(), ">")), labels_path },
  sparse = { tap.file("sparse.libsvm", libsvm(1)) },
}

tap.test("printing rows that are kept does not copy them", function()
  local kept, dense = load_both(table.unpack(KINDS.mapped))
  local x, limits = kept.x, require("toise.core").limits
  collectgarbage()
  local before = limits().used
  local text = tostring(x)
  tap.ok(limits().used - before < 8 * #x * select(2, x:shape()) / 2)
  tap.equal(text, tostring(dense.x))
end)

tap.test("rows that are kept are saved as CSV a block at a time", function()
  local kept, dense = load_both(tap.file("wide.libsvm", libsvm(20)))
  local limits, paths = require("toise.core").limits, { tap.file("kept.csv"), tap.file("all.csv") }
  collectgarbage()
  local before = limits().used
  kept:save(paths[1])
  tap.ok(limits().used - before < 8 * #dense * select(2, dense.x:shape()) / 2)
  dense:save(paths[2])
  tap.ok(tap.read(paths[1]) == tap.read(paths[2]))
end)

for kind, file in pairs(KINDS) do
  local quick = toise.optimizer.adam{ batch = 100, max_iterations = 3 }
  for _, part in ipairs{
    learner.pca{ dims = 5 }, learner.rml(), learner.rml{ kernel = "rbf", landmarks = 30 },
    learner.contrastive{ dims = 8, optimizer = quick }, learner.pipeline{ "scale", "gmml" },
  } do
    tap.test(("%s learns from %s rows as from dense ones"):format(part.name, kind), function()
      local kept, dense = load_both(table.unpack(file))
      local expected = distances(part:fit(dense), dense)
      tap.near(distances(part:fit(kept), kept), expected,
        part.name == "contrastive" and 1e-4 or 1e-8)
    end)
  end

  tap.test(kind .. " rows are read, hashed and saved as dense ones", function()
    local kept, dense = load_both(table.unpack(file))
    tap.equal(require("toise.core").hash(kept), require("toise.core").hash(dense))
    for _, name in ipairs{ "out.npy", "out.npz", "out.csv" } do
      kept:rows{ 5, 3, 600 }:save(tap.file(name))
      tap.near(toise.load(tap.file(name)).x, dense.x:rows{ 5, 3, 600 }, 0)
    end
    tap.equal(kept:labels(), dense:labels())
    tap.near(kept.x, dense.x, 0)
    tap.equal(kept.x:set(1, 1, 7):get(1, 1), 7.0)
    tap.near(kept.x, dense.x, 0)
  end)
end

tap.test("half precision is read exactly, down to its least number", function()
  local halves = files.npy("<f2", "2, 3", "<I2", { 0x3c00, 0xc100, 0x0001, 0x03ff, 0x7bff, 0x8000 })
  tap.near(files.load(halves, { storage = "original" }).x,
    { { 1, -2.5, 2 ^ -24 }, { 1023 * 2 ^ -24, 65504, 0 } }, 0)
end)

tap.test("a SciPy matrix stays sparse, and its repeated entries add up", function()
  local function integers(name, items)
    return { name .. ".npy", files.npy("<i4", #items .. ",", "<i4", items) }
  end
  local archive = files.zip{
    { "format.npy", files.npy("|S3", "", "c3", { "coo" }) }, integers("shape", { 3, 4 }),
    integers("row", { 2, 0, 2, 2 }), integers("col", { 1, 3, 0, 1 }),
    integers("data", { 1, 2, 4, 8 }),
  }
  tap.near(files.load(archive, { storage = "original" }).x,
    { { 0, 0, 0, 2 }, { 0, 0, 0, 0 }, { 4, 9, 0, 0 } }, 0)
end)

tap.test("a short file is refused, and a gap is treated as in any other file", function()
  local original = { storage = "original" }
  local whole = floats{ { 1, 2 }, { 3, 4 }, { 5, 0 / 0 } }
  files.refuses(whole:sub(1, -3), original, "cut short")
  files.refuses(whole .. "more", original, "past its shape")
  files.refuses(whole, original, "row 3", "missing")
  files.refuses("1 1:1\n2 1:2 7:nan\n", original, "line 2", "missing")
  files.refuses("1 1:1\n2 7:2 3:1\n", original, "line 2", "ascend")
  tap.equal(#files.load(whole, { storage = "original", missing = "drop" }), 2)
end)

tap.test("a row without a label is dropped from sparse rows too", function()
  local data = files.load("1 1:5\n2:6\n2 3:7\n", { storage = "original", missing = "drop" })
  files.holds(data, { { 5, 0, 0 }, { 0, 0, 7 } }, { "1", "2" })
end)

-- 600 x 12,000 doubles are 58 MB.
tap.test("wide sparse rows are learned from and searched in less than their dense size", function()
  local wide = tap.file("wide.libsvm", libsvm(500))
  local output, errors = files.run("TOISE_MEMORY=50M OMP_NUM_THREADS=1", ([[
    local learner, wide, narrow = toise.learner, toise.load(%q), toise.load(%q)
    local quick = toise.optimizer.adam{ batch = 100, max_iterations = 20 }
    for _, part in ipairs{ learner.pca{ dims = 4 }, learner.rml{ lambda = 2 },
      learner.identity() } do
      local function nearest(data)
        local model = part:fit(data, { classifier = "knn" })
        return select(2, model:neighbors(data:rows{ 1, 2, 3 }, 4))
      end
      print((nearest(wide) - nearest(narrow)):norm())
    end
    for _, part in ipairs{ learner.rml{ dims = 4 },
      learner.contrastive{ dims = 8, optimizer = quick } } do
      print(part:fit(wide, { classifier = "knn" }):score(wide))
    end
    print(select(2, pcall(learner.scale().fit, learner.scale(), wide)))
  ]]):format(wide, KINDS.sparse[1]))
  local lines = require("support.command").lines(output)
  tap.ok(#lines == 6, output .. errors)
  tap.near({ tonumber(lines[1]), tonumber(lines[2]), tonumber(lines[3]) }, { 0, 0, 0 }, 1e-4)
  tap.ok(tonumber(lines[4]) > 0.8 and tonumber(lines[5]) > 0.8, output)
  tap.contains(lines[6], "a dense copy of 600 rows by 12000 columns", "pca")
end)

tap.test("a file that is cut or rewritten while in use gives an error with its name", function()
  local bytes = floats(sample.x:totable())
  for _, changed in ipairs{ bytes:sub(1, 200), bytes:sub(1, -5) .. ("<f"):pack(0.5) } do
    local data = toise.load(tap.file("live.npy", bytes), { storage = "original" })
    tap.file("live.npy", changed)
    tap.fails(function() learner.pca():fit(data) end, "live.npy", "changed")
    tap.fails(function() return data.x:sum() end, "live.npy", "changed")
    tap.file("live.npy", bytes)
    tap.near(data.x, sample.x, 1e-7)
  end
end)

tap.done()
