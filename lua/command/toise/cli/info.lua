-- toise info DATA or MODEL
local input = require "toise.cli.input"
local output = require "toise.cli.output"

local info = { summary = "Show how a data file is read, or what a model holds" }

local DELIMITERS = {
  [","] = "commas", [";"] = "semicolons", ["\t"] = "tabs", [" "] = "blanks",
}

---@param command table the command's argument parser
function info.configure(command)
  command:usage("Usage: toise info DATA [OPTIONS]\n       toise info MODEL")
  command:description("Shows how a data file is read with these flags: its format, label, classes "
    .. "and features. For a model, shows what it takes and gives, its stages, and which columns "
    .. "matter most.")
  input.configure(command)
end

local function fact(term, text)
  if text then
    output.entry(term, text, 13)
  end
end

local function listed(names)
  return #names > 0 and ("%d: %s"):format(#names, output.names(names)) or nil
end

local function name_column(schema, number)
  local name = schema.names and schema.names[number] or ""
  return name == "" and ("column %d"):format(number) or ("%s (column %d)"):format(name, number)
end

-- The columns of a file or a model, from its schema, as "name (column 3)".
local function columns(schema, role)
  local found = {}
  for number in (schema and schema.roles or ""):gmatch("()" .. role) do
    found[#found + 1] = name_column(schema, number)
  end
  return #found > 0 and output.names(found) or nil
end

local function show_other_columns(schema)
  fact("id", columns(schema, "d"))
  fact("categorical", columns(schema, "[cH]"))
  fact("quantities", columns(schema, "Q"))
  fact("text", columns(schema, "T"))
  fact("dates", columns(schema, "D"))
  fact("weight", columns(schema, "w"))
  fact("time", schema and schema.time and name_column(schema, schema.time))
  fact("ignored", columns(schema, "i"))
  fact("row names", columns(schema, "r"))
end

local function describe_format(report)
  local words = { report.format }
  local function add(condition, text)
    words[#words + 1] = condition and text:format(condition) or nil
  end
  add(report.compression, "compressed with %s")
  add(report.encoding, "in %s")
  add(report.delimiter and (DELIMITERS[report.delimiter] or ("'%s'"):format(report.delimiter)),
    "separated by %s")
  add(report.decimal == ",", "with decimal commas")
  add(report.header ~= nil and (report.header and "with" or "without"), "%s a header")
  add((report.skipped or 0) > 0 and output.count(report.skipped, "title line"), "after %s")
  add(report.base, "with indices from %d")
  return table.concat(words, ", ")
end

local function describe_label(report, schema, arguments)
  local column = report.label or report.target
  if report.labels then
    return "from " .. report.labels
  elseif column and report.format == "libsvm" then
    return "at the start of each line"
  end
  for name, place in pairs(arguments.like and {} or report.arrays or {}) do
    if place == column then
      return "the array " .. name
    end
  end
  return columns(schema, "[lt]") or "none"
end

local function describe_range(numbers)
  local low, high = math.huge, -math.huge
  for _, number in ipairs(numbers) do
    low, high = math.min(low, number), math.max(high, number)
  end
  return ("from %.6g to %.6g"):format(low, high)
end

local function describe_shape(shape)
  return shape and ("a matrix of %d x %d"):format(shape[1], shape[2])
end

local function show_data(data, arguments)
  local report, schema, classes = data.report, data.schema, data.classes
  for index, size in ipairs(data.class_sizes) do
    classes[index] = ("%s (%d)"):format(classes[index], size)
  end
  fact("file", report.path)
  fact("format", describe_format(report))
  fact("rows", tostring(#data))
  fact("each row", describe_shape(data.row_shape))
  fact("dropped", listed(report.dropped_rows))
  fact("missing", data.has_missing and "kept" or nil)
  fact("features", schema.names and listed(data.features) or tostring(#data.features))
  fact(data.has_targets and "target" or "label", describe_label(report, schema, arguments))
  fact("values", data.has_targets and describe_range(data:targets()))
  fact("classes", listed(classes))
  fact("group", report.group
    and ("%s, with %s"):format(columns(schema, "g"), output.count(#data.group_names, "value")))
  show_other_columns(schema)
end

-- Options as a script would write them. A model holds its parts as { kind, name, options }.
local function show_options(options)
  local items = {}
  for name, value in pairs(options or {}) do
    local text = (type(value) == "string" and '"%s"' or "%s"):format(value)
    if type(value) == "table" and type(value.name) == "string" then
      text = ("%s.%s%s"):format(value.kind, value.name, show_options(value.options))
    elseif type(value) == "table" or type(value) == "userdata" then
      text = "{ ... }"
    end
    items[#items + 1] = ("%s = %s"):format(name, text)
  end
  table.sort(items)
  return #items > 0 and "{ " .. table.concat(items, ", ") .. " }" or ""
end

-- Wider rows are vectors. Their importances would take long, and tell the reader nothing.
local MOST_RANKED_INPUTS = 200

-- The columns by their importance, if the model can tell them.
local function describe_importances(model)
  if model.inputs > MOST_RANKED_INPUTS and not model.features then
    return nil
  end
  local known, shares = pcall(model.importances, model)
  if not known then
    return nil
  end
  local names = {}
  for name in pairs(shares) do
    names[#names + 1] = name
  end
  table.sort(names, function(a, b)
    return shares[a] > shares[b] or shares[a] == shares[b] and a < b
  end)
  for index, name in ipairs(names) do
    names[index] = ("%s %.1f%%"):format(name, 100 * shares[name])
  end
  return output.names(names)
end

-- The members of auto's blend, heaviest first. Among the candidates they follow plain 5-NN.
local function members_of(choice)
  local members = {}
  for i, weight in ipairs(choice.weights) do
    members[i] = { learner = choice.candidates[i + 1], score = choice.scores[i + 1],
      weight = weight, place = i }
  end
  table.sort(members, function(a, b)
    return a.weight > b.weight or a.weight == b.weight and a.place < b.place
  end)
  return members
end

local function show_choice(choice)
  fact("choice", choice.summary and output.summary(choice, "a blend of the members below"))
  for _, member in ipairs(choice.weights and members_of(choice) or choice.also or {}) do
    fact(not choice.weights and "also" or member.weight > 0 and "member" or "tried",
      output.standing(member.score, member.weight) .. ": " .. member.learner)
  end
end

local function show_model(model, path)
  local tree, report = model:tree(), model.report
  fact("file", path)
  fact("format", "toise model, version " .. tree.version)
  fact("each row", describe_shape(model.row_shape))
  fact("features", model.features and listed(model.features) or tostring(model.inputs))
  fact("label", model.features and columns(tree.schema, "l"))
  fact("target", model.features and columns(tree.schema, "t"))
  fact("classes", listed(model.classes))
  fact("group", columns(tree.schema, "g"))
  show_other_columns(tree.schema)
  fact("embedding", ("%s, %s"):format(output.count(model.outputs, "column"),
    pcall(model.components, model) and "linear" or "not linear"))
  fact("predicts", model.predicts and (#model.classes > 0 and "yes" or "numbers") or "no")
  fact("holds rows", model.holds_rows and "yes" or "no")
  fact("importances", describe_importances(model))
  for index, stage in ipairs(tree.stages) do
    fact("stage " .. index, stage.learner .. show_options(stage.options))
  end
  show_choice(output.choice(report) or {})
  for _, warning in ipairs(report.warnings) do
    fact("warning", tostring(warning))
  end
end

---@param arguments table
function info.run(arguments)
  local model = input.model_in(arguments.data)
  if model then
    show_model(model, arguments.data)
  else
    show_data(input.load(arguments), arguments)
  end
end

return info
