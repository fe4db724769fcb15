-- Model files: the same bits come back, and a file that is not sound gets an error.
local files = require "support.files"
local signals = require "support.signals"
local tap = require "support.tap"
local toise = require "toise"
local learner = toise.learner

local rows = {}
for i = 1, 150, 3 do
  rows[#rows + 1] = i
end
local iris = toise.dataset("iris"):rows(rows)

local function bytes_of(model)
  model:save(tap.file("saved.npz"))
  return tap.read(tap.file("saved.npz"))
end

local function load(bytes)
  return toise.load_model(tap.file("model.npz", bytes))
end

local function refuses(bytes, ...)
  tap.fails(function() load(bytes) end, "model.npz: ", ...)
end

local SOUND = bytes_of(learner.pipeline{ learner.scale(), learner.kpca{ dims = 2 }, learner.knn() }
  :fit(iris))

-- The sound model, with a pattern replaced once in its model.json.
local function edited(pattern, text)
  local members = files.unzip(SOUND)
  local json = members["model.json"]
  assert(json[2]:find(pattern), pattern)
  json[2] = json[2]:gsub(pattern, text, 1)
  return files.zip(members)
end

local function with_array(name, content)
  local members = files.unzip(SOUND)
  members[name .. ".npy"][2] = content
  return files.zip(members)
end

local function doubles(height, width, value)
  return files.npy_with(("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }")
    :format(height, width), ("<d"):pack(value):rep(height * width))
end

local needed = {
  pipeline = { learner.pca(), learner.knn() },
  tune = { candidates = { learner.knn{ k = 1 }, learner.centroid() } },
  minimize = { objective = "nca" },
  tangent = { manifold = "euclidean" },
  blend = { learners = { learner.knn(), learner.centroid() } },
  kmeans = { k = 3 },
}
for _, plugin in ipairs(toise.plugins("learner")) do
  tap.test(plugin.name .. " loads bit for bit, and is saved again as the same file", function()
    local data = plugin.name == "shrink" and signals.data{ count = 10, seed = 1 } or iris
    local model = learner[plugin.name](needed[plugin.name]):fit(data)
    local bytes = bytes_of(model)
    local loaded = load(bytes)
    tap.equal(loaded:transform(data.x):totable(), model:transform(data.x):totable())
    tap.ok(bytes_of(loaded) == bytes)
  end)
end

local frozen = dofile("tests/data/models/expected.lua")
for _, expected in ipairs(frozen.models) do
  tap.test(("the version 1 file %s gives what it gave"):format(expected.name), function()
    local model = toise.load_model("tests/data/models/" .. expected.name .. ".npz")
    local query = files.load(frozen.query, { like = model })
    tap.near(model:transform(query.x), expected.transform, 1e-9)
    tap.near(model:votes(query), expected.votes, 1e-9)
    tap.equal(model:predict(query), expected.predict)
    tap.near(model:distance(table.unpack(query.x:totable())), expected.distance, 1e-9)
  end)
end

-- Some of these stages work in single precision, whose last bits depend on the processor.
local second = dofile("tests/data/models/expected_2.lua")
for _, expected in ipairs(second.models) do
  tap.test(("the version 2 file %s gives what it gave"):format(expected.name), function()
    local model = toise.load_model("tests/data/models/" .. expected.name .. ".npz")
    local query = files.load(expected.query or second.query, { like = model })
    local a, b = table.unpack(query.x:totable())
    tap.near(model:distance(a, b), expected.distance, 1e-6)
    tap.near(model:importances().a, expected.importance, 1e-6)
    if expected.probabilities then
      tap.equal(model:predict(query), expected.predict)
      tap.near(model:probabilities(query):totable()[1], expected.probabilities, 1e-4)
    elseif expected.predict then
      tap.near(model:predict(query), expected.predict, 1e-4)
    else
      tap.near(model:same(a, b), expected.same, 1e-6)
    end
    if expected.neighbors then
      tap.equal((select(3, model:neighbors(query, 2))), expected.neighbors)
    end
  end)
end

local questions = dofile("tests/data/models/answers.lua")
for _, expected in ipairs(dofile("tests/data/models/expected_3.lua")) do
  tap.test(("the version 3 file %s gives what it gave"):format(expected.name), function()
    local model = toise.load_model("tests/data/models/" .. expected.name .. ".npz")
    local query = files.load(expected.query, { like = model })
    for _, question in ipairs(questions) do
      if expected.answers[question.name] then
        tap.near(question.ask(model, query), expected.answers[question.name], 1e-4)
      end
    end
  end)
end

tap.test("the file is an archive of model.json and float64 matrices in NumPy's layout", function()
  local members = files.unzip(SOUND)
  tap.contains(members["model.json"][2], '"version": 3', '"sepal_length"', '"setosa"', '"kpca"')
  for name in members["model.json"][2]:gmatch('"$array": "(.-)"') do
    local array = members[name .. ".npy"][2]
    local height, width = array:match("^\x93NUMPY\1\0v\0{'descr': '<f8', 'fortran_order': False, "
      .. "'shape': %((%d+), (%d+)%), } *\n")
    tap.equal(#array, 128 + 8 * height * width)
  end
end)

tap.test("a large matrix of floats takes half the room, and loses no bit", function()
  local cells, labels = {}, {}
  for i = 1, 1000 do
    cells[i], labels[i] = { i / 8, -i, 2 ^ -140 }, i % 2
  end
  local function saved()
    local model = learner.knn():fit(toise.data(cells, labels))
    local bytes = bytes_of(model)
    tap.equal(load(bytes):tree().stages[1].state.rows:totable(), cells)
    return #bytes
  end
  local compact = saved()
  cells[1000][1] = 0.1
  tap.near(saved() - compact, 4 * 3000, 0.05)
end)

tap.test("among many floats, an infinity or a changed bit is found wherever it is", function()
  local whole = toise.randn(1100, 64, 1):map(function(x) return (x * 64) // 1 end)
  local sound = bytes_of(learner.index():fit(toise.data(whole)))
  local name, header, chunk = "stages.1.state.rows.npy", 128, 1 << 15 -- In floats.
  tap.near(load(sound):tree().stages[1].state.rows, whole, 0)
  for _, place in ipairs{ 0, 7, 8, chunk - 601, chunk - 600, chunk - 1, chunk + 99, 2 * chunk } do
    local members = files.unzip(sound)
    local array, at = members[name][2], header + 4 * place
    members[name][2] = array:sub(1, at) .. ("<f"):pack(math.huge) .. array:sub(at + 5)
    refuses(files.zip(members), "finite")
    at = at + sound:find(array:sub(1, header + 16), 1, true)
    refuses(sound:sub(1, at - 1) .. string.char(sound:byte(at) ~ 1) .. sound:sub(at + 1))
  end
end)

tap.test("a model that another program has packed again loads", function()
  local members = files.unzip(SOUND)
  for _, member in ipairs(members) do
    member.gzipped = files.gzip(member[2])
  end
  tap.ok(bytes_of(load(files.zip(members))) == SOUND)
end)

tap.test("names and classes keep every byte", function()
  local classes = { "caf\xe9", 'a"b\\', "$array", "猫\n" }
  local model = learner.knn{ k = 1 }:fit(toise.data({ { 1 }, { 2 }, { 3 }, { 4 } }, classes))
  tap.equal(load(bytes_of(model)):predict(toise.data{ { 1 }, { 2 }, { 3 }, { 4 } }), classes)
end)

tap.test("a cut file is refused", function()
  for length = 0, #SOUND - 1, 37 do
    refuses(SOUND:sub(1, length))
  end
  refuses(SOUND:sub(1, -2), "cut short")
end)

tap.test("a changed byte is refused, or is in no part of the model", function()
  local refused = 0
  for at = 1, #SOUND, 11 do
    local loaded, model =
      pcall(load, SOUND:sub(1, at - 1) .. string.char(SOUND:byte(at) ~ 4) .. SOUND:sub(at + 1))
    tap.ok(not loaded or bytes_of(model) == SOUND, "byte " .. at)
    refused = refused + (loaded and 0 or 1)
  end
  tap.ok(refused > #SOUND / 11 * 0.8)
end)

tap.test("data and models are told apart", function()
  refuses("a,b\n1,2\n", "not a model")
  refuses(files.zip{ { "x.npy", doubles(1, 1, 0) } }, "not a model")
  files.refuses(SOUND, nil, "a model, not a data set")
end)

tap.test("a newer format is refused with both versions", function()
  refuses(edited('"version": 3', '"version": 4'), "version 4", "version 3", "newer")
  refuses(edited('"version": 3', '"version": 4, "more": { "$sparse": 1 }'), "newer")
end)

tap.test("a missing plugin is named", function()
  refuses(edited('"learner": "kpca"', '"learner": "mystery"'), "stage 2", "mystery")
  refuses(edited('("kpca".-"state".-"name": )"rbf"', '%1"mystery"'), "stage 2", "mystery")
end)

tap.test("a name in the file is never a path to a plugin", function()
  local path = toise.plugins("kernel")[1].path:gsub("%.so$", "")
  for _, name in ipairs{ "../learner/kpca", "./kpca", "kpca.so", path, path .. ".so" } do
    refuses(edited('"learner": "kpca"', ('"learner": "%s"'):format(name)), "unknown learner")
  end
  refuses(edited('("kpca".-"state".-"name": )"rbf"', '%1"../kernel/rbf"'), "unknown kernel")
  refuses(edited('"learner": "kpca"(.-"state".-"kind": )"kernel"',
    '"learner": "kpca"%1"learner/../kernel"'), "stage 2")
end)

tap.test("an array of the wrong shape, type or content is refused", function()
  refuses(with_array("stages.1.state.center", doubles(1, 3, 0)), "stage 1", "center")
  refuses(with_array("stages.1.state.center", doubles(1, 4, 0 / 0)), "stage 1", "center")
  refuses(with_array("stages.3.state.rows", doubles(50, 3, 0)), "stage 3", "rows")
  refuses(with_array("stages.3.state.rows", doubles(49, 2, 0)), "stage 3")
  refuses(with_array("stages.1.state.center", files.npy("<i4", "1, 1", "<i4", { 0 })), "float64")
  refuses(with_array("stages.1.state.center", files.npy("|O", "1, 1", "c1", { "." })), "pickled")
  refuses(edited("stages.1.state.center", "../../absent"), "absent", "not in the archive")
end)

tap.test("a model.json that does not hold together is refused", function()
  refuses(edited('"inputs": 4', '"inputs": 5'), "5 inputs", "4 features")
  refuses(edited(',%s*"virginica"', ""), "stage 3", "label")
  refuses(edited('"stages"', '"phases"'), "stages")
  refuses(edited('"inputs": 4', '"inputs": 4, "inputs": 4'), "model.json", "duplicate")
  refuses(edited("}%s*$", ""), "model.json", "damaged")
  refuses(edited('"setosa"', '{ "$bytes": "xyz" }'), "hexadecimal")
end)

local QUERIES = toise.matrix{ { 1, 0, 1, 2 }, { 4, 1, 0, 3 }, { 0, 0, 0, 0 } }

local function has_shape(matrix, height, width)
  return #matrix == height and select(2, matrix:shape()) == width
end

-- Each asks a model something, and says whether the answer is well formed.
local USES = {
  transform = function(model) return has_shape(model:transform(QUERIES), 3, model.outputs) end,
  votes = function(model) return has_shape(model:votes(QUERIES), 3, #model.classes) end,
  predict = function(model)
    local known, answers = {}, model:predict(QUERIES)
    for _, class in ipairs(model.classes) do
      known[class] = true
    end
    return #answers == 3 and (known[answers[3]] or not next(known) and math.type(answers[3]))
  end,
  neighbors = function(model)
    local found = toise.matrix((model:neighbors(QUERIES, 2)))
    return has_shape(found, 3, 2) and found:min() >= 1
  end,
  distance = function(model) return #model:distance(QUERIES, QUERIES) == 3 end,
  components = function(model) return has_shape(model:components(), 4, model.outputs) end,
}

-- Whatever loads must do all that the sound model does, while the sanitizers watch. Only numbers
-- that overflow on the way excuse it.
local function refused_or_usable(members, sound)
  local loaded, model = pcall(load, files.zip(members))
  if not loaded then
    return tap.contains(model, "model.npz: ")
  end
  for name, use in pairs(USES) do
    local ran, result = pcall(use, model)
    if pcall(use, sound) then
      local excused = not ran and (result:find("too large") or result:find("not finite"))
      tap.ok(ran and result or excused, name .. ": " .. tostring(result))
    end
  end
end

for _, expected in ipairs(frozen.models) do
  tap.test(("no wrong value or shape in %s is read out of bounds"):format(expected.name), function()
    local members = files.unzip(tap.read("tests/data/models/" .. expected.name .. ".npz"))
    local whole = load(files.zip(members))
    for _, member in ipairs(members) do
      local sound, variants = member[2], {}
      if member[1] == "model.json" then
        for state_at, state in sound:gmatch('"state": ()(%b{})') do
          for first, after in state:gmatch(": ()[%w.]+()") do
            for value in ('0 -1 1 3 0.5 31 1e300 null "a" {"$number":"nan"}'):gmatch("%S+") do
              table.insert(variants,
                sound:sub(1, state_at + first - 2) .. value .. sound:sub(state_at + after - 1))
            end
          end
        end
      else
        local height, width = sound:match("%((%d+), (%d+)%)")
        height, width = tonumber(height), tonumber(width)
        variants = { doubles(height - 1, width, 1), doubles(height + 1, width, 1),
          doubles(height, width - 1, 1), doubles(height, width + 1, 1), doubles(width, height, 1) }
        for _, value in ipairs{ 0, -1, 0.5, 3, 4, 2 ^ 31, 1e308, 5e-324, 0 / 0 } do
          table.insert(variants, doubles(height, width, value))
          table.insert(variants, sound:sub(1, -9) .. ("<d"):pack(value))
        end
      end
      for _, variant in ipairs(variants) do
        member[2] = variant
        refused_or_usable(members, whole)
      end
      member[2] = sound
    end
  end)
end

tap.done()
