-- The report's scores, each beside that of a constant answer for the same rows.
local html = require "toise.report.html"
local text = require "toise.text"

local tag = html.tag

local function three_decimals(value)
  return value == value and math.abs(value) < math.huge and text.format("%.3f", value) or "–"
end

local function class_scores(record)
  local total, right = table.unpack(record.classes:sum(1):tolist())
  local count, recall, largest, entropy = 0, 0, 0, 0
  for _, class in ipairs(record.classes:totable()) do
    local share = class[1] / total
    if share > 0 then
      count, recall = count + 1, recall + class[2] / class[1]
      largest, entropy = math.max(largest, share), entropy - share * math.log(share)
    end
  end
  return {
    { "Accuracy", html.percent(right / total),
      html.percent(largest) .. " for the commonest class" },
    { "Balanced accuracy", html.percent(recall / count), html.percent(1 / count) .. " by chance" },
    { "Log loss (lower is better)", three_decimals(record.log_loss),
      three_decimals(entropy) .. " for the classes' shares" },
  }
end

local function number_scores(record)
  return {
    { "R²", three_decimals(1 - (record.rmse / record.baseline_rmse) ^ 2), "0 for the mean" },
    { "Root mean squared error", html.number(record.rmse),
      html.number(record.baseline_rmse) .. " for the mean" },
    { "Mean absolute error", html.number(record.mae),
      html.number(record.baseline_mae) .. " for the mean" },
  }
end

---@param subject toise.Subject
---@return toise.Content
local function section(subject)
  local summary = subject.model.report.summary -- What auto said of its fit.
  local content = {
    #subject.records > 0 and html.say("Each score is beside that of always giving one answer. %s",
      subject.left_out and "Left-out rows are training rows, each predicted by a model that had "
        .. "not seen it." or ""),
    not subject.left_out and html.lacking("%s", subject.no_record),
    not subject.left_out and summary
      and html.say("%s", (summary:gsub("blend%b{}", "a blend"))) or false,
  }
  for _, record in ipairs(subject.records) do
    local scores = (record.classes and class_scores or number_scores)(record)
    table.insert(content, tag("h3", ("%s (%s)"):format(record.title, html.number(record.count))))
    table.insert(content, html.cards(scores))
  end
  if subject.data and subject.model.predicts and not subject.new then
    table.insert(content, html.lacking("The new rows have no outcomes that the model knows, so "
      .. "they have no score."))
  elseif subject.new and subject.seen_warning then
    table.insert(content, tag("p", subject.seen_warning, { class = "warning" }))
  end
  return content
end

return section
