-- toise compare DATA
local core = require "toise.core"
local expression = require "toise.cli.expression"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local ranking = require "toise.cli.ranking"
local retrieval = require "toise.cli.retrieval"
local toise = require "toise"
local tuples = require "toise.cli.tuples"

local compare = { summary = "Cross-validate several learners, and rank them" }

local function to_rate(text)
  local rate = tonumber(text)
  if rate and rate >= 0 and rate < 1 then
    return rate
  end
  return nil, ("--noise takes a share from 0 to below 1, such as 0.1, not '%s'"):format(text)
end

---@param command table the command's argument parser
function compare.configure(command)
  command:usage("Usage: toise compare DATA [--learner LEARNER]... [--noise RATE]... [OPTIONS]")
  command:description("Cross-validates learners on the same folds of DATA, and ranks them by their "
    .. "error. Without --learner it takes a set that suits the size of the data, with identity, "
    .. "the plain Euclidean distance, and the learners of auto among them. With judgements or "
    .. "pairs, it shows the score itself, and tests on queries or pairs that were left out.")
  command:epilog(expression.HELP)
  command:group("Options",
    command:option("--learner", "One to compare; repeat it for more"):argname("LEARNER"):count("*"),
    command:option("--classifier", "What follows a learner that does not predict", "knn")
      :argname("LEARNER"),
    command:option("--noise", "Make this share of the training labels wrong, to see which learners "
      .. "withstand it; repeat it for more"):argname("RATE"):count("*"):convert(to_rate),
    command:option("--noise-to", "Where a wrong label goes: to any other class, or to the most "
      .. "similar one, as people's mistakes do", "random"):choices{ "random", "similar" },
    command:flag("--unseen", "Test on classes that were not trained on, by searching their rows "
      .. "among each other"),
    command:option("--folds", "How many folds (default: 5)")
      :argname("N"):convert(flags.whole("--folds", 2)),
    command:option("--repeats", "How many times to draw the folds (default: 1, and up to 5 on "
      .. "small data)"):argname("N"):convert(flags.whole("--repeats", 1)),
    flags.output(command, "FILE", "Also save the table: .csv, .md, .tex or .json"),
    command:option("--plot", "Also draw it: .svg, .png or .pdf"):argname("FILE"),
    flags.measure(command, "The error is 1 minus this, or a loss itself"),
    flags.seed(command),
    flags.threads(command))
  command:group("For search",
    command:option("--pairs", "Lines of two ids or row numbers, and optionally 1 for the same or "
      .. "0 for different"):argname("FILE"),
    command:option("--dims", "The width of the maps"):argname("N")
      :convert(flags.whole("--dims", 1)),
    retrieval.options(command))
  input.configure(command)
end

-- A learner is named by its expression, which can be pasted after 'toise fit --learner'.
local function read_learners(texts)
  local learners, seen = {}, {}
  for _, text in ipairs(texts) do
    local name = text:gsub("%s+", " "):match("^ ?(.-) ?$")
    if not seen[name] then
      seen[name] = true
      learners[#learners + 1] = { name, expression.learner("--learner", text) }
    end
  end
  return learners
end

-- The learners that suit the data. Their names leave out `impute`, which the commands add.
local function default_learners(data, options)
  local texts = data:menu(options)
  for index, text in ipairs(texts) do
    texts[index] = text:match("^pipeline{ impute, ([%w_]+) }$")
      or text:gsub("^pipeline{ impute, ", "pipeline{ ")
  end
  return read_learners(texts)
end

-- Gives an option to each of the learners that has it. At least one must.
local function set_option(learners, name, value)
  local is_used = false
  for _, entry in ipairs(learners) do
    for _, option in ipairs(core.plugin(entry[2]).options) do
      if option.name == name then
        local options = entry[2].options
        options[name] = value
        entry[2], is_used = core.part("learner", entry[2], options), true
      end
    end
  end
  if not is_used then
    error(("--%s is for auto and the learners that have `%s`, and none of these does")
      :format(name:gsub("_", "-"), name), 0)
  end
end

local function check_flags(arguments)
  local is_search = arguments.pairs or arguments.qrels or arguments.queries
  if is_search and (#arguments.noise > 0 or arguments.unseen) then
    error("--noise and --unseen need labels, and not judgements or pairs", 0)
  elseif not is_search and (arguments.dims or arguments.query_only) then
    error("--dims and --query-only need --queries and --qrels, or --pairs", 0)
  end
end

local function load_data(arguments)
  local judged = retrieval.load(arguments)
  if judged then
    return judged
  elseif arguments.pairs then
    arguments.guess_label = false -- The file needs no labels, so its last column is a feature.
    local rows = input.load(arguments)
    local similar, dissimilar = tuples.pairs(arguments.pairs, rows)
    return core.judged_by_pairs(rows, { similar = similar, dissimilar = dissimilar })
  end
  local data = input.load(arguments)
  if not data.has_targets or arguments.unseen then
    input.require_classes(data)
  end
  return data
end

local function distinct(rates)
  local kept, seen = {}, {}
  for _, rate in ipairs(rates) do
    kept[#kept + 1] = not seen[rate] and rate or nil
    seen[rate] = true
  end
  return #kept > 0 and kept or { 0 }
end

local function check_destinations(arguments)
  if arguments.output then
    require("toise.results").check_path(arguments.output)
  end
  if arguments.plot then
    require("toise.plot.gnuplot").check_path(arguments.plot)
  end
end

-- On few rows, the luck of one split into folds would decide the ranking. So cross-validation is
-- repeated until it has tested about ENOUGH_ROWS, unless the table is too wide to do so quickly.
local MOST_REPEATS, ENOUGH_ROWS, MOST_CELLS = 5, 1000, 100000

local function default_repeats(data)
  local rows, columns = data.x:shape()
  return math.max(1, math.min(MOST_REPEATS, ENOUGH_ROWS // rows, MOST_CELLS // (rows * columns)))
end

local function run_trials(data, learners, classifier, arguments)
  for _, entry in ipairs(learners) do
    entry[2] = entry[2]:prepared_for(data)
  end
  local path = data.report and data.report.path or arguments.data
  return toise.experiment{
    datasets = { { name = path:match("[^/]*$"), data = data } },
    learners = learners,
    classifier = classifier,
    folds = arguments.folds
      or arguments.unseen and math.max(2, math.min(5, #data.classes // 2)) or 5,
    unseen = arguments.unseen,
    repeats = arguments.repeats or default_repeats(data),
    noise = distinct(arguments.noise),
    noise_to = arguments.noise_to,
    measure = arguments.measure,
    seed = arguments.seed,
  }
end

---@param arguments table
function compare.run(arguments)
  local learners = read_learners(arguments.learner)
  local classifier = expression.learner("--classifier", arguments.classifier)
  check_destinations(arguments)
  check_flags(arguments)
  local data = load_data(arguments)
  local options = { dims = arguments.dims, query_only = arguments.query_only }
  if options.query_only and data.document_count == 0 then
    error("--query-only needs pairs of a query and its document, but these look like matches "
      .. "between rows of one kind: use --queries and --qrels", 0)
  elseif #learners == 0 then
    learners = default_learners(data, options)
  else
    for name, value in pairs(options) do
      set_option(learners, name, value)
    end
  end
  core.warn_of_leaks(data)
  local results = run_trials(data, learners, classifier, arguments):ranked()
  results.is_search = ranking.is_paired(data)
  ranking.show(results, data)
  if arguments.output then
    results:save(arguments.output)
  end
  if arguments.plot then
    results:plot(arguments.plot)
  end
end

return compare
