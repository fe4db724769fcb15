local files = require "support.files"
local tap = require "support.tap"
local load, holds, refuses, npy, zip = files.load, files.holds, files.refuses, files.npy, files.zip

local ITEMS = { 1, 2, 3, 4, 5, 100 }
local ROWS = { { 1, 2, 3 }, { 4, 5, 100 } }
local X = npy("<f8", "2, 3", "<d", ITEMS)
local Y = npy("<i8", "2,", "<i8", { -1, 7 })

local function unicode(order, width, texts)
  local items = {}
  for i, text in ipairs(texts) do
    items[i] = text:gsub(utf8.charpattern, function(letter)
      return (order .. "I4"):pack(utf8.codepoint(letter))
    end)
  end
  return npy(order .. "U" .. width, #texts .. ",", "c" .. 4 * width, items)
end

tap.test("every float and integer type is read, in both byte orders and both layouts", function()
  local types = { f4 = "f", f8 = "d", i1 = "i1", i2 = "i2", i4 = "i4", i8 = "i8", u1 = "I1",
    u2 = "I2", u4 = "I4", u8 = "I8" }
  for name, item in pairs(types) do
    for order in ("<>"):gmatch(".") do
      holds(load(npy(order .. name, "2, 3", order .. item, ITEMS)), ROWS, nil)
      holds(load(npy(order .. name, "2, 3", order .. item, { 1, 4, 2, 5, 3, 100 }, true)),
        ROWS, nil)
    end
  end
end)

tap.test("negative bytes, huge unsigned integers, half floats and booleans are read", function()
  holds(load(npy("|i1", "1, 2", "B", { 255, 127 })), { { -1, 127 } }, nil)
  holds(load(npy("<u8", "1, 1", "<i8", { -1 })), { { 2.0 ^ 64 } }, nil)
  holds(load(npy("<f2", "1, 4", "<I2", { 0x3c00, 0xc100, 0x7bff, 0x0001 })),
    { { 1, -2.5, 65504, 2.0 ^ -24 } }, nil)
  holds(load(npy("|b1", "1, 2", "B", { 1, 0 })), { { 1, 0 } }, nil)
end)

tap.test("a vector is a column, and images are flattened", function()
  holds(load(npy("<f8", "2,", "<d", { 1, 2 })), { { 1 }, { 2 } }, nil)
  holds(load(npy("<f8", "2, 1, 3", "<d", ITEMS)), ROWS, nil)
end)

tap.test("an array of three dimensions in Fortran order is flattened as in C order", function()
  holds(load(npy("<i1", "2, 2, 3", "i1", { 1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12 }, true)),
    { { 1, 2, 3, 4, 5, 6 }, { 7, 8, 9, 10, 11, 12 } }, nil)
end)

tap.test("SciPy's sparse matrices are read, and their entries are checked", function()
  local function sparse(format, arrays)
    local members = { { "format.npy", npy("|S3", "", "c3", { format }) }, { "y.npy", Y } }
    arrays.shape, arrays.data = { 2, 3 }, { 5, 6, 7 }
    for name, items in pairs(arrays) do
      members[#members + 1] = { name .. ".npy", npy("<i4", #items .. ",", "<i4", items) }
    end
    return zip(members)
  end
  holds(load(sparse("csr", { indptr = { 0, 2, 3 }, indices = { 2, 0, 1 } })),
    { { 6, 0, 5 }, { 0, 7, 0 } }, { "-1", "7" })
  tap.near(load(sparse("csc", { indptr = { 0, 1, 1, 3 }, indices = { 1, 0, 1 } })).x,
    { { 0, 0, 6 }, { 5, 0, 7 } }, 0)
  tap.near(load(sparse("coo", { row = { 1, 0, 1 }, col = { 2, 1, 2 } })).x,
    { { 0, 6, 0 }, { 0, 0, 12 } }, 0)
  refuses(sparse("csr", { indptr = { 0, 2, 3 }, indices = { 3, 0, 1 } }), nil, '"indices"')
  refuses(sparse("csr", { indptr = { 0, 3, 2 }, indices = { 2, 0, 1 } }), nil, '"indptr"')
  refuses(sparse("dia", {}), nil, "tocsr")
end)

tap.test("versions 1 to 3, keys in any order, and gzip are read", function()
  local dictionary = [[{"shape":(2L,3L),"fortran_order":False,"descr":"<f8"}]]
  for version = 1, 3 do
    holds(load(files.npy_with(dictionary, X:sub(-48), version)), ROWS, nil)
  end
  holds(load(files.gzip(X)), ROWS, nil)
end)

tap.test("a .npy has labels only on request", function()
  holds(load(X, { label = 3 }), { { 1, 2 }, { 4, 5 } }, { "3", "100" })
  holds(load(X, { labels = tap.file("y.npy", Y) }), ROWS, { "-1", "7" })
end)

tap.test("a .npz has x or X, and y; stored or compressed", function()
  holds(load(zip{ { "x.npy", X }, { "y.npy", Y } }), ROWS, { "-1", "7" })
  holds(load(zip{ { "y.npy", gzipped = files.gzip(Y) }, { "X.npy", gzipped = files.gzip(X) } }),
    ROWS, { "-1", "7" })
  holds(load(zip{ { "x.npy", X } }), ROWS, nil)
  holds(load(zip{ { "x.npy", X }, { "y.npy", Y } }, { label = false }), ROWS, nil)
end)

tap.test("labels may be text, bytes, floats or long integers", function()
  local function labels(y)
    return load(zip{ { "x.npy", X }, { "y.npy", y } }):labels()
  end
  tap.equal(labels(unicode("<", 4, { "猫", "café" })), { "猫", "café" })
  tap.equal(labels(unicode(">", 2, { "+1", "NA" })), { "+1", "NA" })
  tap.equal(labels(npy("|S3", "2,", "c3", { "cat", "ox" })), { "cat", "ox" })
  tap.equal(labels(npy("<f8", "2, 1", "<d", { 1, 2.5 })), { "1", "2.5" })
  tap.equal(labels(npy("<i8", "2,", "<i8", { (1 << 60) + 1, 1 << 60 })),
    { "1152921504606846977", "1152921504606846976" })
end)

tap.test("NaN is missing, and its row is named", function()
  refuses(npy("<f4", "2, 2", "<f", { 1, 2, 3, 0 / 0 }), nil, "row 2, column 2", "missing")
  refuses(zip{ { "x.npy", X }, { "y.npy", npy("<f8", "2,", "<d", { 1, 0 / 0 }) } }, nil, "row 2",
    "label is missing")
end)

tap.test("pickles, records and complex numbers are refused", function()
  refuses(npy("|O", "2,", "c1", { "." }), nil, "pickled")
  refuses(zip{ { "x.npy", X }, { "y.npy", npy("|O", "2,", "c1", { "." }) } }, nil, '"y"', "pickled")
  refuses(npy("<c16", "1,", "<d", { 1, 2 }), nil, "complex")
  refuses(files.npy_with("{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}", ""),
    nil, "records")
end)

tap.test("arrays that do not fit together are named", function()
  refuses(zip{ { "x.npy", X }, { "y.npy", npy("<i8", "3,", "<i8", { 1, 2, 3 }) } }, nil, '"y"',
    "2 rows")
  refuses(zip{ { "x.npy", X }, { "y.npy", X } }, nil, '"y"', "2 by 3")
  refuses(zip{ { "arr_0.npy", X } }, nil, "arr_0", "x=")
  refuses(npy("<f8", "0, 3", "<d", {}), nil, "no rows")
  refuses(npy("<f8", "3, 0", "<d", {}), nil, "0 columns")
end)

tap.test("a file that is cut anywhere, too long or altered is refused", function()
  local archive = zip{ { "x.npy", X }, { "y.npy", Y } }
  for _, whole in ipairs{ X, archive, files.gzip(X) } do
    for length = 1, #whole - 1 do
      refuses(whole:sub(1, length), nil)
    end
  end
  refuses(X .. X, nil, "past its shape")
  refuses((archive:gsub("\x59\x40", "\x58\x40")), nil, '"x"', "damaged")
end)

tap.test("a sparse matrix of blocks is refused, with the way to convert it", function()
  files.refuses(files.zip{
    { "format.npy", files.npy("|S3", "", "c3", { "bsr" }) },
    { "shape.npy", files.npy("<i8", "2,", "<i8", { 2, 2 }) },
    { "data.npy", files.npy("<f8", "1, 2, 2", "<d", { 1, 2, 3, 4 }) },
    { "indices.npy", files.npy("<i4", "1,", "<i4", { 0 }) },
    { "indptr.npy", files.npy("<i4", "2,", "<i4", { 0, 1 }) },
  }, nil, "tocsr")
end)

tap.done()
