-- toise fit DATA -o MODEL
local core = require "toise.core"
local expression = require "toise.cli.expression"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"
local retrieval = require "toise.cli.retrieval"
local tuples = require "toise.cli.tuples"

local fit = { summary = "Learn to predict a label or a number, and save the model" }

local function to_effort(text)
  local effort = tonumber(text)
  if effort and effort > 0 then
    return effort
  end
  return nil, ("--effort takes a number above 0, such as 0.1 or 10, not '%s'"):format(text)
end

---@param command table the command's argument parser
function fit.configure(command)
  command:usage("Usage: toise fit DATA -o MODEL [--learner LEARNER] [OPTIONS]")
  command:description("Fits a model on all the rows of DATA, for 'toise predict', "
    .. "'neighbors' and 'transform'. By default it blends several learners, with weights "
    .. "from cross-validation.")
  command:epilog(expression.HELP)
  command:group("Options",
    flags.output(command, "MODEL", "The model's file, a .npz"):count(1),
    command:option("--learner", "What to fit", "auto"):argname("LEARNER"),
    command:option("--classifier", "What follows a learner that does not predict (default: knn, "
      .. "which keeps the embedded training rows in the model), or none to keep only the distance")
      :argname("LEARNER"),
    command:option("--also", "One more learner for auto to try; it may be repeated")
      :argname("LEARNER"):count("*"),
    command:option("--effort", "A factor on auto's work: 0.1 for a quick look, 10 for the last "
      .. "per cent"):argname("X"):convert(to_effort),
    command:flag("--no-rows", "Make a small, quick model that holds no training row, and so has "
      .. "no neighbors"),
    flags.measure(command, "What auto or tune maximises"),
    flags.seed(command),
    flags.threads(command))
  command:group("For search",
    command:flag("--linear", "Learn a map that 'toise export' can give to a vector index"),
    command:option("--dims", "The width of that map"):argname("N")
      :convert(flags.whole("--dims", 1)),
    command:option("--pairs", "Learn from lines of two ids or row numbers, and optionally 1 for "
      .. "the same or 0 for different"):argname("FILE"),
    command:option("--triplets", "Learn from lines of an anchor, a nearer row and a farther one")
      :argname("FILE"),
    retrieval.options(command))
  input.configure(command)
end

-- The flags that set the learner's option of their name, and what each is for.
local LEARNER_FLAGS = {
  { "measure", "guides auto and tune" },
  { "linear", "guides auto" },
  { "effort", "guides auto and blend" },
  { "also", "adds learners to auto" },
  { "dims", "is for auto and the learners that have `dims`" },
  { "query_only", "is for auto and adapter" },
}

local function with_flags(learner, arguments)
  local options, takes = learner.options, {}
  for _, option in ipairs(core.plugin(learner).options) do
    takes[option.name] = true
  end
  local given = setmetatable({ also = #arguments.also > 0 and (options.also or {}) },
    { __index = arguments })
  for _, text in ipairs(arguments.also) do
    table.insert(given.also, expression.learner("--also", text))
  end
  for _, flag in ipairs(LEARNER_FLAGS) do
    local name = flag[1]
    if given[name] and takes[name] then
      options[name] = given[name]
    elseif given[name] and name ~= "linear" then -- Another learner's model is checked later.
      error(("--%s %s, and %s has no use for it")
        :format(name:gsub("_", "-"), flag[2], learner.name), 0)
    end
  end
  if arguments.no_rows and takes.keep_rows then -- Another learner's model is checked later.
    options.keep_rows = false
  end
  return core.part("learner", learner, options)
end

-- The options of fit that --pairs and --triplets give.
local function read_supervision(arguments, data)
  local given = { triplets = arguments.triplets and tuples.triplets(arguments.triplets, data) }
  if arguments.pairs then
    given.similar, given.dissimilar = tuples.pairs(arguments.pairs, data)
  end
  return given
end

local function choose_classifier(text, learner)
  if text == "none" then
    return nil
  end
  local classifier = expression.learner("--classifier", text or "knn")
  if text and learner.abilities.predicts then
    output.warn(learner.name .. " predicts by itself, so --classifier is not used")
  end
  return classifier
end

-- Where the data's labels or targets were read.
local function outcome_source(report)
  local name, column = report.label_name or report.target_name, report.label or report.target
  if report.labels then
    return "in " .. report.labels
  elseif name and name ~= "" then
    return ('"%s"'):format(name)
  elseif report.format == "libsvm" then
    return "at the start of each line"
  end
  for array, place in pairs(report.arrays or {}) do
    if place == column then
      return "in the array " .. array
    end
  end
  return "in column " .. column
end

-- What the user must know before relying on the model, or giving it away.
local function remarks(model, data)
  local sentences = {}
  if model.predicts and #model.classes > 0 and #data.classes == 0 then
    sentences[1] = "It predicts a row's cluster."
  elseif model.predicts then
    sentences[1] = ("It predicts the %s %s."):format(data.has_targets and "target" or "label",
      outcome_source(data.report))
  end
  if model.holds_rows then
    sentences[#sentences + 1] = "It holds training rows: guard it like the data."
  end
  return table.concat(sentences, " ")
end

local function describe(model, data, path)
  local stages = {}
  for _, stage in ipairs(model:tree().stages) do
    stages[#stages + 1] = not stage.sides and stage.learner or nil
  end
  local choice = output.choice(model.report)
  if choice then
    output.entry("", output.summary(choice, "a blend of learners, which 'toise info' lists"), 0)
    for _, added in ipairs(choice.also or {}) do
      output.entry("also", added.learner .. ": " .. output.standing(added.score, added.weight), 5)
    end
  end
  local rows = output.count(#data, "row")
  if data.document_count > 0 then
    rows = output.count(data.document_count, "document") .. " and "
      .. output.count(#data - data.document_count, "query", "queries")
  end
  output.line(("Saved %s: %s, fitted on %s of %s%s."):format(output.printable(path),
    table.concat(stages, " > "), rows, output.count(model.inputs, "feature"),
    data.has_targets and model.predicts and ", to predict a number" or ""))
end

---@param arguments table
function fit.run(arguments)
  local learner = with_flags(expression.learner("--learner", arguments.learner), arguments)
  local classifier = choose_classifier(arguments.classifier, learner)
  local has_tuples = arguments.pairs or arguments.triplets or arguments.qrels
  if has_tuples and arguments.target ~= true then
    arguments.guess_label = false -- The file needs no labels, so its last column is a feature.
  end
  local data = retrieval.load(arguments) or input.load(arguments)
  local options = read_supervision(arguments, data)
  local sided = has_tuples and core.retrieval(data, options)
  if arguments.query_only and not sided then
    error("--query-only needs queries: give --queries and --qrels", 0)
  elseif sided and arguments.pairs then
    output.note("note: the first row of each pair is taken for a query, which searches never "
      .. "list; give a pair in both orders to keep every row")
  end
  local answered = #data.classes > (has_tuples and 1 or 0) or data.has_targets
  if learner.flags.needs_labels and not has_tuples
    and not (data.has_targets and learner.flags.takes_targets) then
    input.require_classes(data)
  end
  if not learner.abilities.predicts and (answered or arguments.classifier) then
    options.classifier = classifier
  end
  options.seed = arguments.seed
  output.show_progress()
  local model = learner:prepared_for(data):fit(data, options)
  output.end_progress()
  if has_tuples and not answered and not learner.abilities.keeps_rows
    and not (arguments.classifier or arguments.no_rows or learner.options.keep_rows == false) then
    model = model:with_rows(sided or data)
  end
  if arguments.linear then
    model:components() -- It raises if the model cannot be exported.
  end
  if arguments.classifier == "none" then
    model = model:without_classifier()
  end
  if arguments.no_rows and model.holds_rows then
    error(("--no-rows was given, but the model of %s holds training rows: leave out --learner, or "
      .. "keep the distance alone with --classifier none"):format(learner.name), 0)
  end
  model:save(arguments.output)
  local said = remarks(model, data)
  if arguments.output ~= "-" then
    describe(model, sided or data, arguments.output)
  end
  if said ~= "" then
    (arguments.output == "-" and output.note or output.line)(output.printable(said))
  end
end

return fit
