-- The argument DATA, and the options of toise.load as flags.
local core = require "toise.core"
local output = require "toise.cli.output"

local input = {}

local TRUTHS = { ["true"] = true, yes = true, ["false"] = false, no = false }

-- A batch has this many rows, or fewer if they are wide.
local BATCH_ROWS, BATCH_CELLS = 10000, 1 << 22
local WIDEST_BATCH = 4096 -- The vectors of text encoders are no wider.

local function store_truth(arguments, name, words)
  arguments[name] = TRUTHS[words[1] or "true"]
end

local function check_truth(flag, word)
  if TRUTHS[word] == nil then
    return nil, ("%s takes true or false, not '%s'"):format(flag, word)
  end
  return word
end

local function truth_flag(command, flag, meaning)
  return command:option(flag, meaning):argname("true|false"):args("?"):action(store_truth)
    :convert(function(word) return check_truth(flag, word) end)
end

local function store_column(arguments, name, column)
  arguments[name] = column ~= "false" and (name == "target" and column == "true" or column)
end

local function column_flag(command, flag, meaning)
  return command:option(flag, meaning):argname("COLUMN"):action(store_column)
end

-- "a,b" is two columns, and "a\,b" is one.
local function add_columns(arguments, name, text)
  arguments[name] = arguments[name] or {}
  for column in (text:gsub("\\,", "\0") .. ","):gmatch("([^,]*),") do
    table.insert(arguments[name], (column:gsub("\0", ",")))
  end
end

local function columns_flag(command, flag, meaning)
  return command:option(flag, meaning):argname("COLUMN,...")
    :count("*"):action(add_columns):init(nil)
end

local function add_reading_flags(command, has_model)
  command:group("Reading DATA (a COLUMN is a name, or a number from 1)",
    column_flag(command, "--label", "The label's column (default: one named label, class or "
      .. "target, else the last; none in .npy), or false"),
    command:flag("--no-label", "The same as --label false"):target("label"):action("store_false"),
    column_flag(command, "--target", "The column of a number to predict, in place of a label; true "
      .. "for the label's own column, or false for classes"),
    column_flag(command, "--id", "A column that names the rows and is no feature, or false"),
    command:option("--labels", "A second file, with a label for each row"):argname("FILE"),
    columns_flag(command, "--ignore", "Columns to leave out"),
    columns_flag(command, "--categorical", "Columns whose values are categories"),
    columns_flag(command, "--text", "Columns of text, whose words count"),
    columns_flag(command, "--dates", "Columns of dates or times"),
    truth_flag(command, "--day-first", "Whether 05/01/2024 is in January (default: by the "
      .. "column's dates)"),
    command:option("--weight", "A column that says how many rows each row counts as")
      :argname("COLUMN"),
    column_flag(command, "--time", "The column of each row's time, so that models are judged on "
      .. "later rows (default: a date that sorts them), or false"),
    command:option("--group", "A column, such as the patient, whose rows are never split")
      :argname("COLUMN"),
    command:option("--missing", "On a missing value: stop, drop its row, or keep it, to be filled "
      .. "from the training rows (the default)"):choices{ "error", "drop", "keep" },
    command:option("--na", "What NA is in a categorical column"):choices{ "value", "missing" },
    command:flag("--no-infer", "Decide no types, ids, gaps or target from the content")
      :target("infer"):action("store_false"),
    command:option("--format", "csv, tsv, libsvm, arff, npy or npz (default: by the content)")
      :argname("NAME"),
    truth_flag(command, "--header", "Whether a row names the columns (default: by the content)"),
    command:flag("--no-header", "The same as --header false")
      :target("header"):action("store_false"),
    command:option("--delimiter", "The character between cells, tab, or ' ' for any blanks")
      :argname("CHAR"):convert(function(text) return text == "\\t" and "tab" or text end),
    command:option("--decimal", "The decimal mark: . or ,"):argname("CHAR"),
    command:flag("--no-guess-label", "Take the last column for the label only if it is named so")
      :target("guess_label"):action("store_false"),
    command:option("--storage", "Whether float32, float16 and sparse rows are copied into doubles "
      .. "(default: auto, if they are few)"):choices{ "dense", "original", "auto" },
    command:option("--encoding", "Such as utf-16 or windows-1252 (default: bytes are kept)")
      :argname("NAME"),
    not has_model and command:option("--like", "A model or data file whose columns to match")
      :argname("FILE") or nil)
end

---Adds DATA and its flags.
---@param command table the command's argument parser
---@param has_model? boolean The model gives the columns, so there is no --like.
---@return table argument DATA.
function input.configure(command, has_model)
  local data = command:argument("DATA", "A CSV, TSV, LIBSVM, ARFF, .npz or .npy file, - for "
    .. "standard input, or a bundled name such as wine"):target("data")
  add_reading_flags(command, has_model)
  return data
end

---The same for a command that may go without: it adds --data DATA.
---@param command table
---@param meaning string
function input.configure_option(command, meaning)
  command:option("--data", meaning):argname("DATA")
  add_reading_flags(command, true)
end

---The model in a file; nil if the file holds anything else. A damaged model is an error.
---@param path string
---@return toise.Model?
function input.model_in(path)
  local file = core.stat(path)
  if path == "-" or not file or file.type ~= "file" then
    return nil -- A stream can be read only once.
  end
  local ok, model = pcall(core.load_model, path)
  if not ok and not tostring(model):find("is not a model file", 1, true) then
    error(model, 0)
  end
  return ok and model or nil
end

-- A file of that name comes before a bundled set.
local function path_of(name)
  local file, reason = core.stat(name)
  if name == "-" or name:find("[/.]") or file and file.type ~= "folder" then
    return name
  end
  local found, path = pcall(core.dataset_path, name)
  if not found then
    local unknown = tostring(path):find("TOISE_DATA", 1, true)
    error(unknown and ("%s: %s, and %s"):format(name, reason or "it is a folder", path) or path, 0)
  end
  return path
end

local function load(name, options)
  return core.load(path_of(name), options)
end

-- The columns that no linear map can take, unless there are no others.
local function typed_columns(data)
  local names, features = {}, data.features
  for index, kind in ipairs(data.column_types) do
    if kind ~= "number" then
      names[#names + 1] = features[index]
    end
  end
  return #names < #features and names or {}
end

-- A file of vectors often has their texts or dates beside them, and a map that can be exported
-- takes the vectors alone.
local function keep_numbers(data, name, options)
  local typed = typed_columns(data)
  local can_reread = name ~= "-" and (core.stat(name) or {}).type == "file"
  if #typed == 0 or options.text or options.dates or not can_reread then
    return data
  end
  output.note(output.printable("note: left out of the linear map: " .. output.names(typed)))
  local ignored = options.ignore or {}
  options.ignore = table.move(ignored, 1, #ignored, #typed + 1, typed)
  return load(name, options)
end

local function options_of(arguments, model)
  local options, like = {}, arguments.like
  for _, option in ipairs(core.load_options()) do
    options[option.name] = arguments[option.name]
  end
  options.like = model or like and (input.model_in(like) or load(like, { infer = options.infer }))
  if arguments.data == "-" and core.is_terminal(io.stdin) then
    error("DATA is -, but nothing is piped to standard input", 0)
  end
  return options
end

-- Takes the results of pcall. A model's queries need no labels, and an error says so.
local function checked(model, ok, data)
  if not ok then
    local optional = model and tostring(data):find("the label is missing", 1, true)
    error(optional and data .. "; --no-label leaves the labels unread" or data, 0)
  end
  return data
end

---Reads DATA as the flags say, and tells what was decided about its columns, unless `is_quiet`.
---@param arguments table
---@param model? toise.Model|toise.Data Gives the columns.
---@return toise.Data
function input.load(arguments, model)
  local options = options_of(arguments, model)
  local data = checked(model, pcall(load, arguments.data, options))
  if arguments.linear or arguments.dims or arguments.query_only then
    data = keep_numbers(data, arguments.data, options)
  end
  for _, decision in ipairs(not arguments.is_quiet and data.report.decisions or {}) do
    output.decision(decision)
  end
  return data
end

---Gives rows that were read whole as the only batch.
---@param data toise.Data
---@return fun(): toise.Data?
function input.one_batch(data)
  local left = { data }
  return function() return table.remove(left) end
end

---Reads DATA a batch at a time, in a model's columns. Each decision is told once.
---@param arguments table
---@param model toise.Model
---@param most_rows? integer In a batch.
---@return fun(): toise.Data?
function input.batches(arguments, model, most_rows)
  local options, path = options_of(arguments, model), path_of(arguments.data)
  options.rows = math.min(BATCH_ROWS, 1 + BATCH_CELLS // model.inputs, most_rows or BATCH_ROWS)
  local next_batch, told, is_first = core.batches(path, options), {}, true
  return function()
    local batch = checked(model, pcall(next_batch))
    if is_first and not batch then
      error(arguments.data .. ": it has no rows of data, or every one was dropped", 0)
    end
    is_first = false
    for _, decision in ipairs(batch and batch.report.decisions or {}) do
      if not told[decision] then
        output.decision(decision)
      end
      told[decision] = true
    end
    return batch
  end
end

---The same, but a very wide model's rows are read whole. Such rows are mostly sparse, and only then
---stay so, which takes far less time than batches.
---@param arguments table
---@param model toise.Model
---@param most_rows? integer
---@return fun(): toise.Data?
function input.batches_unless_wide(arguments, model, most_rows)
  if model.inputs > WIDEST_BATCH then
    return input.one_batch(input.load(arguments, model))
  end
  return input.batches(arguments, model, most_rows)
end

---Raises unless there are two classes.
---@param data toise.Data
function input.require_classes(data)
  local path, classes = data.report.path, data.classes
  if data.has_targets then
    error(path .. " has numbers to predict, and this needs classes: name their column with "
      .. "--label", 0)
  elseif #classes == 0 then
    error(path .. " has no labels: name their column with --label, or their file with --labels", 0)
  elseif #classes == 1 then
    error(('%s has only one class, "%s": if its labels are in another column, name that with '
      .. "--label"):format(path, classes[1]), 0)
  end
end

return input
