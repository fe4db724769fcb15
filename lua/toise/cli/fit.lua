-- toise fit DATA -o MODEL
local check_destination = require "toise.cli.destination"
local core = require "toise.core"
local expression = require "toise.cli.expression"
local flags = require "toise.cli.flags"
local input = require "toise.cli.input"
local output = require "toise.cli.output"

local fit = { summary = "Learn a distance and a classifier, and save them" }

---@param command table the command's argument parser
function fit.configure(command)
  command:usage("Usage: toise fit DATA -o MODEL [--learner LEARNER] [OPTIONS]")
  command:description("Fits a model on all the rows of DATA, for 'toise predict' and "
    .. "'toise transform'. By default it cross-validates several learners and keeps the best.")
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

local function choose_classifier(text)
  if text == "none" then
    return nil
  end
  return expression.learner("--classifier", text or "knn")
end

local function describe(say, model, data, path)
  local report = model.report
  if report.summary then
    say(report.summary)
  end
  say(("Saved %s: %s, fitted on %s of %s."):format(path, table.concat(output.stages(model), ", "),
    output.count(#data, "row"), output.count(model.inputs, "feature")))
end

---@param arguments table
function fit.run(arguments)
  local learner = expression.learner("--learner", arguments.learner)
  if arguments.measure then
    learner = with_measure(learner, arguments.measure)
  end
  local classifier = choose_classifier(arguments.classifier)
  check_destination(arguments.output, arguments)
  local data = input.load(arguments)
  if learner.flags.needs_labels then
    input.require_classes(data)
  elseif #data.classes == 0 and not arguments.classifier then
    classifier = nil
  end
  output.show_progress()
  local model = expression.imputing(learner, data)
    :fit(data, { seed = arguments.seed, classifier = classifier })
  output.end_progress()
  model:save(arguments.output)
  describe(arguments.output == "-" and output.note or output.line, model, data, arguments.output)
end

return fit
