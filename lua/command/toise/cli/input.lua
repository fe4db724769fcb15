-- The argument DATA, and the options of toise.load as flags.
local core = require "toise.core"

local input = {}

local TRUTHS = { ["true"] = true, yes = true, ["false"] = false, no = false }

local function store_truth(arguments, name, words)
  arguments[name] = TRUTHS[words[1] or "true"]
end

local function check_truth(word)
  if TRUTHS[word] == nil then
    return nil, ("--header takes true or false, not '%s'"):format(word)
  end
  return word
end

local function store_label(arguments, name, column)
  arguments[name] = column ~= "false" and column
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

---Adds DATA and its flags.
---@param command table the command's argument parser
---@param has_model? boolean The model gives the columns, so there is no --like.
function input.configure(command, has_model)
  command:argument("DATA", "A CSV, TSV, LIBSVM, ARFF, .npz or .npy file, - for standard input, "
    .. "or a bundled name such as wine"):target("data")
  command:group("Reading DATA (a COLUMN is a name, or a number from 1)",
    command:option("--label", "The label's column (default: the last, but none in .npy), or false")
      :argname("COLUMN"):action(store_label),
    command:flag("--no-label", "The same as --label false"):target("label"):action("store_false"),
    command:option("--labels", "A second file, with a label for each row"):argname("FILE"),
    columns_flag(command, "--ignore", "Columns to leave out"),
    columns_flag(command, "--categorical", "Columns that become an indicator for each value"),
    command:option("--group", "A column, such as the patient, whose rows are never split")
      :argname("COLUMN"),
    command:option("--missing", "On a missing value: stop (the default), drop its row, or keep it, "
      .. "to be filled with the training mean"):choices{ "error", "drop", "keep" },
    command:option("--format", "csv, tsv, libsvm, arff, npy or npz (default: by the content)")
      :argname("NAME"),
    command:option("--header", "Whether a row names the columns (default: by the content)")
      :argname("true|false"):args("?"):convert(check_truth):action(store_truth),
    command:flag("--no-header", "The same as --header false")
      :target("header"):action("store_false"),
    command:option("--delimiter", "The character between cells, tab, or ' ' for any blanks")
      :argname("CHAR"):convert(function(text) return text == "\\t" and "tab" or text end),
    command:option("--decimal", "The decimal mark: . or ,"):argname("CHAR"),
    command:option("--encoding", "Such as utf-16 or windows-1252 (default: bytes are kept)")
      :argname("NAME"),
    not has_model and command:option("--like", "A model or data file whose columns to match")
      :argname("FILE") or nil)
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
local function load(name, options)
  local file, reason = core.stat(name)
  if name == "-" or name:find("[/.]") or file and file.type ~= "folder" then
    return core.load(name, options)
  end
  local found, data = pcall(core.dataset, name)
  if not found then
    local unknown = tostring(data):find("TOISE_DATA", 1, true)
    error(unknown and ("%s: %s, and %s"):format(name, reason or "it is a folder", data) or data, 0)
  end
  return next(options) and core.load(data.report.path, options) or data
end

---Reads DATA as the flags say.
---@param arguments table
---@param model? toise.Model Gives the columns.
---@return toise.Data
function input.load(arguments, model)
  local options, like = {}, arguments.like
  for _, option in ipairs(core.load_options()) do
    options[option.name] = arguments[option.name]
  end
  options.like = model or like and (input.model_in(like) or load(like, {}))
  if arguments.data == "-" and core.is_terminal(io.stdin) then
    error("DATA is -, but nothing is piped to standard input", 0)
  end
  local ok, data = pcall(load, arguments.data, options)
  if not ok then
    local optional = model and tostring(data):find("the label is missing", 1, true)
    error(optional and data .. "; --no-label leaves the labels unread" or data, 0)
  end
  return data
end

---Raises unless there are two classes.
---@param data toise.Data
function input.require_classes(data)
  local path, classes = data.report.path, data.classes
  if #classes == 0 then
    error(path .. " has no labels: name their column with --label, or their file with --labels", 0)
  elseif #classes == 1 then
    error(('%s has only one class, "%s": if its labels are in another column, name that with '
      .. "--label"):format(path, classes[1]), 0)
  end
end

---For each row of the data, its number among the file's data rows, which count the dropped ones.
---@param data toise.Data
---@return integer[]
function input.file_rows(data)
  local dropped, rows, next_dropped = data.report.dropped_rows, {}, 1
  for row = 1, #data + #dropped do
    if row == dropped[next_dropped] then
      next_dropped = next_dropped + 1
    else
      rows[#rows + 1] = row
    end
  end
  return rows
end

return input
