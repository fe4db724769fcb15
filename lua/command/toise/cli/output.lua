-- What the commands write: results on standard output, and messages on standard error.
local core = require "toise.core"
local texts = require "toise.text"

local output = { WIDTH = 80 }

local MOST_NAMES, MOST_WARNINGS = 30, 10

local function written(ok, problem)
  if not ok then
    error("cannot write to standard output: " .. problem, 0)
  end
end

---Writes a line of the results.
---@param text? string
function output.line(text)
  written(io.stdout:write(text or "", "\n"))
end

function output.flush()
  written(io.stdout:flush())
end

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character)
  return ESCAPES[character] or ("\\x%02x"):format(character:byte(-1))
end

---A file's text on one line of UTF-8, with nothing that a terminal would obey.
---@param text string
---@return string
function output.printable(text)
  return (texts.unicode(text):gsub("[\0-\31\127]", escape):gsub("\xC2[\x80-\x9F]", escape))
end

local bar

---Shows the library's progress from now on, if standard error is a terminal.
function output.show_progress()
  if core.is_terminal(io.stderr) then
    bar = require("toise.progress").new("", 1)
    core.on_progress(function(task, done, total)
      bar:update(done, total, task)
    end)
  end
end

---Takes the bar off its line.
function output.end_progress()
  if bar then
    bar:clear()
  end
end

local OTHER_FORMATS = { gz = true, json = true, npy = true, npz = true, parquet = true, pdf = true,
  xlsx = true }

---Warns if a file's name promises a format that the command does not write.
---@param path string?
---@param format string The one that it writes.
function output.check_format(path, format)
  local extension = (path or ""):match("%.(%w+)$")
  if extension and OTHER_FORMATS[extension:lower()] then
    output.warn(("%s will hold %s, though its name ends in .%s"):format(path, format, extension))
  end
end

---Writes the text of each batch as it is made. A file is still replaced whole, or not at all.
---@param path string? By default standard output.
---@param next_batch fun(): toise.Data?
---@param text_of fun(batch: toise.Data, continues: boolean): string
function output.batches(path, next_batch, text_of)
  local continues = false
  output.check_format(path, "plain text")
  output.show_progress()
  core.save_stream(path or "-", function()
    local batch = next_batch()
    local text = batch and text_of(batch, continues)
    continues = true
    output.end_progress()
    return text
  end)
end

---Writes a line to standard error, after the results so far.
---@param text string
function output.note(text)
  output.flush()
  output.end_progress()
  io.stderr:write(output.printable(text) .. "\n")
end

-- The library names an option as `missing`, where the user of a command types --missing.
local function with_flags(message)
  for _, option in ipairs(core.load_options()) do
    message = message:gsub("`" .. option.name .. "`", "--" .. option.name:gsub("_", "-"))
  end
  return message
end

---Tells what `infer` decided about a file's columns.
---@param decision string
function output.decision(decision)
  output.note("note: " .. with_flags(decision))
end

local warnings = 0

---Past a screenful, warnings would only hide the results.
---@param message string
function output.warn(message)
  warnings = warnings + 1
  if warnings <= MOST_WARNINGS then
    output.note("toise: warning: " .. with_flags(message))
  elseif warnings == MOST_WARNINGS + 1 then
    output.note("toise: warning: there are more warnings; 'toise info MODEL' lists a model's")
  end
end

---Writes an error as one line, without a position in toise's own modules.
---@param message string
function output.complain(message)
  output.end_progress()
  message = message:gsub("^[^\n]-/toise/[%w_/]+%.lua:%d+: ", "", 1)
  io.stderr:write("toise: " .. output.printable(with_flags(message)) .. "\n")
end

---"1 row", "2 rows".
---@param count integer
---@param noun string
---@param plural? string
---@return string
function output.count(count, noun, plural)
  return ("%d %s"):format(count, count == 1 and noun or plural or noun .. "s")
end

---The first names of a list, and how many are left.
---@param names any[]
---@return string
function output.names(names)
  local shown = #names <= MOST_NAMES and #names or MOST_NAMES - 2
  return table.concat(names, ", ", 1, shown)
    .. (shown < #names and (" and %d more"):format(#names - shown) or "")
end

---The report of auto, wherever it stands in a pipeline.
---@param report table A model's.
---@return table?
function output.choice(report)
  local choice = report.summary and report
  for _, stage in ipairs(report.stages or {}) do
    choice = choice or output.choice(stage)
  end
  return choice
end

---What was chosen, in words. A blend's expression would fill several lines.
---@param choice table
---@param blend string What stands for that.
---@return string
function output.summary(choice, blend)
  return choice.weights and choice.summary:gsub("blend%b{}", blend, 1) or choice.summary
end

---How one of auto's learners did.
---@param score number? nil if it could not run.
---@param weight number
---@return string
function output.standing(score, weight)
  if not score then
    return "failed, dropped"
  end
  return (weight > 0 and "score %.4g, weight %.2g" or "score %.4g, dropped"):format(score, weight)
end

---Writes a term, and beside it a text that is wrapped at its blanks.
---@param term string
---@param text string
---@param margin integer The width left of the text.
function output.entry(term, text, margin)
  local line, empty = term .. (" "):rep(math.max(margin - #term, math.min(#term, 1))), true
  for word in output.printable(text):gmatch("[^ ]+") do
    if not empty and #line + 1 + #word > output.WIDTH then
      output.line(line)
      line, empty = (" "):rep(margin), true
    end
    line, empty = line .. (empty and "" or " ") .. word, false
  end
  output.line(line)
end

return output
