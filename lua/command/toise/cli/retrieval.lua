-- The flags --queries and --qrels, which make DATA the documents of a search.
local copy_of = require("toise.options").copy
local core = require "toise.core"
local input = require "toise.cli.input"
local output = require "toise.cli.output"

local retrieval = {}

-- The flags whose columns may be in only one of the two files.
local COLUMN_FLAGS = { "id", "ignore", "text", "dates", "categorical" }

---@param command table the command's argument parser
---@return table queries
---@return table qrels
---@return table query_only
function retrieval.options(command)
  return command:option("--queries", "Queries that search the rows of DATA, in a file of the "
      .. "same width"):argname("FILE"),
    command:option("--qrels", "Lines of a query, a document and its relevance, by id or by number "
      .. "from 1; or TREC's four columns"):argname("FILE"),
    command:flag("--query-only", "Map only the queries, so that an index need not be rebuilt")
end

---@param command table the command's argument parser
---@param meaning string
---@return table flag
function retrieval.documents_flag(command, meaning)
  return command:flag("--documents", meaning)
end

---The model's map for the side that --documents chooses.
---@param model toise.Model
---@param arguments table
---@return toise.Model
function retrieval.side(model, arguments)
  return arguments.documents and model.documents or model
end

---The set of a file's column names, found without the flags that name any. It is nil if the file
---cannot be read even so.
---@param flags table
---@return table<string, boolean>?
local function column_names(flags)
  local bare, names = copy_of(flags), {}
  bare.missing = "keep"
  for _, flag in ipairs(COLUMN_FLAGS) do
    bare[flag] = nil
  end
  local ok, data = pcall(input.load, bare)
  for _, name in ipairs(ok and (data.schema or {}).names or {}) do
    names[name] = true
  end
  return ok and names or nil
end

---Takes out of the flags the columns that the file lacks.
---@param flags table
---@return table<string, string> absent The flag that named each of them.
local function drop_absent(flags)
  local present, absent = column_names(flags), {}
  if not present then
    return absent
  end
  for _, flag in ipairs(COLUMN_FLAGS) do
    local named, kept = type(flags[flag]) == "table" and flags[flag] or { flags[flag] or nil }, {}
    for _, name in ipairs(named) do
      if type(name) == "string" and not present[name] then
        absent[name] = flag
      else
        kept[#kept + 1] = name
      end
    end
    if #kept < #named then
      flags[flag] = #kept > 0 and kept or nil
    end
  end
  return absent
end

---One side's rows, and the flags that apply to its file.
---@class toise.Side
---@field flags table
---@field data toise.Data
---@field absent table<string, string> The flag of each named column that it lacks.

---@param arguments table
---@param path string
---@return toise.Side
local function load_side(arguments, path)
  local flags = copy_of(arguments)
  flags.data, flags.guess_label, flags.is_quiet = path, false, true
  local ok, data = pcall(input.load, flags)
  local absent = not ok and path ~= "-" and drop_absent(flags) or {}
  if not ok then
    data = next(absent) and input.load(flags) or error(data, 0)
  end
  return { flags = flags, data = data, absent = absent }
end

---The file's columns that have one of these roles, as flags name them.
---@param side toise.Side
---@param roles string
---@return string[]
local function columns_with(side, roles)
  local schema, found = side.data.schema or {}, {}
  for column in (schema.roles or ""):gmatch("()[" .. roles .. "]") do
    found[#found + 1] = schema.names and schema.names[column] or tostring(column)
  end
  return found
end

---Short or recurring phrases pass for categories, unless the other side shows that they are text.
---@param side toise.Side
---@param other toise.Side
local function match_text(side, other)
  local doubtful = columns_with(side, "cH")
  if #columns_with(side, "T") == 0 and #doubtful > 0 and #doubtful == #columns_with(other, "T")
    and not side.flags.categorical then
    side.flags.text = doubtful
    side.data = input.load(side.flags)
  end
end

---Columns of the same names are read alike, so that both sides have the same categories.
---@param queries toise.Side
---@param documents toise.Side
local function match_columns(queries, documents)
  local function features(side)
    local names = columns_with(side, "ncHDTQ")
    table.sort(names)
    return table.concat(names, "\n")
  end
  local schema = documents.data.schema
  if schema and schema.names and features(queries) == features(documents) then
    queries.flags.id = queries.flags.id or columns_with(queries, "d")[1]
    queries.data = input.load(queries.flags, documents.data)
  end
end

---The data set of DATA's documents, the queries and the judgements; nil without those flags.
---@param arguments table
---@return toise.Data?
function retrieval.load(arguments)
  if (arguments.queries == nil) ~= (arguments.qrels == nil) then
    error("--queries and --qrels go together: give both", 0)
  elseif not arguments.queries then
    return nil
  elseif arguments.pairs or arguments.triplets then
    error("--qrels takes the place of --pairs and --triplets: give only one", 0)
  end
  local documents = load_side(arguments, arguments.data)
  local queries = load_side(arguments, arguments.queries)
  for name, flag in pairs(documents.absent) do
    if queries.absent[name] then
      error(('--%s names the column "%s", but neither %s nor %s has it')
        :format(flag, name, arguments.data, arguments.queries), 0)
    end
  end
  if arguments.data ~= "-" and arguments.queries ~= "-" then -- A stream can be read only once.
    match_text(documents, queries)
    match_text(queries, documents)
    match_columns(queries, documents)
  end
  for _, side in ipairs{ documents, queries } do
    for _, decision in ipairs(side.data.report.decisions or {}) do
      output.decision(side.flags.data .. ": " .. decision)
    end
  end
  return core.retrieval(documents.data, { queries = queries.data, qrels = arguments.qrels })
end

return retrieval
