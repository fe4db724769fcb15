-- toise fit DATA -o MODEL
local core = require "toise.core"
local expression = require "toise.cli.expression"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"

local fit = { summary = "Learn to predict a label or a number, and save the model" }

---@param command table the command's argument parser
function fit.configure(command)
  command:usage("Usage: toise fit DATA -o MODEL [--learner LEARNER] [OPTIONS]")
  command:description("Fits a model on all the rows of DATA, for 'toise predict', "
    .. "'neighbors' and 'transform'. By default it cross-validates several learners and keeps the "
    .. "best.")
  command:epilog(expression.HELP)
  command:group("Options",
    flags.output(command, "MODEL", "The model's file, a .npz"):count(1),
    command:option("--learner", "What learns the distance", "auto"):argname("LEARNER"),
    command:option("--classifier", "What follows a learner that does not predict (default: knn, "
      .. "which keeps the embedded training rows in the model), or none to keep only the distance")
      :argname("LEARNER"),
    flags.measure(command, "What auto or tune maximises"),
    flags.seed(command),
    flags.threads(command))
  input.configure(command)
end

local function with_measure(learner, measure)
  local options = learner.options
  if not options.measure then
    error(("--measure guides auto and tune, and %s has no use for it"):format(learner.name), 0)
  end
  options.measure = measure
  return core.part("learner", learner, options)
end

-- Whether a learner is sure to end in a classifier.
local function predicts(learner)
  local options = learner.options
  if learner.name == "pipeline" then
    return predicts(options.stages[#options.stages])
  elseif learner.name == "clean" then
    return not options.learner or predicts(options.learner)
  end
  return learner.name == "auto" or core.plugin(learner).slots.predict
end

local function choose_classifier(text, learner)
  if text == "none" then
    return nil
  end
  local classifier = expression.learner("--classifier", text or "knn")
  if text and predicts(learner) then
    output.warn(learner.name .. " predicts by itself, so --classifier is not used")
  end
  return classifier
end

local function describe(model, data, path)
  local stages = {}
  for index, stage in ipairs(model:tree().stages) do
    stages[index] = stage.learner
  end
  local choice = output.choice(model.report)
  if choice then
    output.entry("", choice, 0)
  end
  output.line(("Saved %s: %s, fitted on %s of %s%s."):format(output.printable(path),
    table.concat(stages, " > "), output.count(#data, "row"), output.count(model.inputs, "feature"),
    data.has_targets and model.predicts and ", to predict a number" or ""))
end

---@param arguments table
function fit.run(arguments)
  local learner = expression.learner("--learner", arguments.learner)
  if arguments.measure then
    learner = with_measure(learner, arguments.measure)
  end
  local classifier = choose_classifier(arguments.classifier, learner)
  local data = input.load(arguments)
  if learner.flags.needs_labels and not (data.has_targets and learner.flags.takes_targets) then
    input.require_classes(data)
  elseif #data.classes == 0 and not data.has_targets and not arguments.classifier then
    classifier = nil
  end
  output.show_progress()
  local model = expression.imputing(learner, data)
    :fit(data, { seed = arguments.seed, classifier = classifier })
  output.end_progress()
  if arguments.classifier == "none" then
    model = model:without_classifier()
  end
  model:save(arguments.output)
  if arguments.output ~= "-" then
    describe(model, data, arguments.output)
  end
end

return fit
