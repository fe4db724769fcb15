-- The pieces of a report's page. A string is always text, and is escaped: only this file writes
-- markup.
local core = require "toise.core"
local plot = require "toise.plot"
local text = require "toise.text"

---@class toise.Markup
---@field markup string

---@alias toise.Content string|table|false A table is toise.Markup, or a list of content.

local html = { BLUE = "#0072B2", ORANGE = "#D55E00", GREY = "#A0A7B0", WIDTH = 9.6 }

local LONGEST_NAME = 60
local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

local STYLE = [[
body { margin: 0; background: #F3F4F6; color: #1F2933; font: 15px/1.5 system-ui, sans-serif }
main { max-width: 980px; margin: 0 auto; padding: 28px 16px }
h1 { margin: 0; font-size: 28px } h2 { margin: 0 0 4px; font-size: 19px }
h3 { margin: 14px 0 2px; font-size: 15px } p { margin: 6px 0; color: #47525E }
h1, p, td, th { overflow-wrap: anywhere }
section { margin: 16px 0; padding: 18px 24px; background: white; border-radius: 8px;
  border: 1px solid #DFE3E8; overflow-x: auto; break-inside: avoid }
nav a { margin-right: 14px; color: #0072B2; text-decoration: none; display: inline-block }
figure { margin: 8px 0 0 } svg { max-width: 100%; height: auto }
table { margin: 8px 0; border-collapse: collapse; font-size: 14px;
  font-variant-numeric: tabular-nums }
th, td { padding: 4px 12px; text-align: left; border-bottom: 1px solid #E7EAEE }
th { font-weight: 600 } .number { text-align: right; white-space: nowrap }
.matrix td, .matrix thead th { text-align: center; min-width: 34px; padding: 6px 8px }
.matrix td { border: 2px solid white; print-color-adjust: exact }
.beside { display: flex; flex-wrap: wrap; column-gap: 44px }
.lacking { font-style: italic } footer { color: #7B8794; font-size: 13px }
.warning { padding: 6px 12px; border-left: 3px solid #D55E00; background: #FDF4EC }
.cards { display: flex; flex-wrap: wrap; gap: 12px; margin: 12px 0 }
.cards div { flex: 1 1 200px; padding: 10px 16px; background: #F3F7FA; border-radius: 6px }
.cards b { display: block; font-size: 28px; line-height: 1.25; color: #0072B2 }
.cards small { color: #47525E; font-size: 13px }
]]

-- The policy tells the browser to run no script and to fetch nothing.
local PAGE = [[
<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s</style></head>
<body><main>%s</main></body></html>
]]

local function render(content)
  if type(content) ~= "table" then
    return content and (text.plain(tostring(content)):gsub('[&<>"]', ENTITIES)) or ""
  elseif content.markup then
    return content.markup
  end
  local pieces = {}
  for i, item in ipairs(content) do
    pieces[i] = render(item)
  end
  return table.concat(pieces)
end

---An element, as in html.tag("p", "Hello", { class = "warning" }).
---@param name string
---@param content toise.Content
---@param attributes? table<string, string|false>
---@return toise.Markup
function html.tag(name, content, attributes)
  local pieces = {}
  for key, value in pairs(attributes or {}) do
    pieces[#pieces + 1] = value and (' %s="%s"'):format(key, render(value)) or nil
  end
  table.sort(pieces)
  return { markup = ("<%s%s>%s</%s>"):format(name, table.concat(pieces), render(content), name) }
end

---A paragraph.
---@param format string For string.format.
---@param ... any
---@return toise.Markup
function html.say(format, ...)
  return html.tag("p", format:format(...))
end

---A paragraph that says what cannot be shown, and how to get it.
---@param format string
---@param ... any
---@return toise.Markup
function html.lacking(format, ...)
  return html.tag("p", format:format(...), { class = "lacking" })
end

---Calls a function that a model may be unable to serve. Ctrl-C is no such failure.
---@param call function
---@param ... any
---@return any result nil if it failed.
---@return string? reason
function html.attempt(call, ...)
  local ok, result = pcall(call, ...)
  if ok then
    return result
  elseif core.interrupted() then
    error(result, 0)
  end
  return nil, (tostring(result):gsub("^[^\n]-%.lua:%d+: ", "", 1))
end

---A drawing.
---@param given toise.PlotOptions
---@param description string For those who cannot see it.
---@return toise.Markup
function html.figure(given, description)
  given.inline, given.width = true, given.width or html.WIDTH
  local svg, reason = html.attempt(plot, given)
  if not svg then
    return html.lacking("A drawing is missing: %s.", reason)
  end
  return html.tag("figure", { markup = svg }, { role = "img", ["aria-label"] = description })
end

---A table. Long texts in its cells are cut.
---@param titles string[]
---@param rows string[][]
---@param alignment string For each column, "l" for left or "r" for right. The last repeats.
---@return toise.Markup
function html.table(titles, rows, alignment)
  local function line(name, cells)
    local tags = {}
    for j, cell in ipairs(cells) do
      local place = math.min(j, #alignment)
      tags[j] = html.tag(name, text.shorten(cell, LONGEST_NAME),
        { class = alignment:sub(place, place) == "r" and "number" })
    end
    return html.tag("tr", tags)
  end
  local lines = { line("th", titles) }
  for i, row in ipairs(rows) do
    lines[i + 1] = line("td", row)
  end
  return html.tag("table", lines)
end

---Large figures side by side. Each is a name, a value, and what to compare that with.
---@param figures string[][]
---@return toise.Markup
function html.cards(figures)
  local cards = {}
  for i, figure in ipairs(figures) do
    cards[i] = html.tag("div",
      { figure[1], html.tag("b", figure[2]), html.tag("small", "against " .. figure[3]) })
  end
  return html.tag("div", cards, { class = "cards" })
end

---A number to four digits, or a whole one with its thousands marked.
---@param value number
---@return string
function html.number(value)
  if value ~= value or math.abs(value) == math.huge then
    return "–"
  elseif math.abs(value) < 9999.5 or math.abs(value) >= 1e12 then
    return text.format("%.4g", value)
  end
  return (("%.0f"):format(value):reverse():gsub("%d%d%d", "%0,")
    :gsub(",(%-?)$", "%1"):reverse())
end

---@param share number
---@return string
function html.percent(share)
  local shown = share < 1 and math.min(share, 0.999) or share -- Only all is 100 %.
  return share == share and text.format("%.1f %%", 100 * shown) or "–"
end

---@param title string
---@param body toise.Content
---@return string
function html.page(title, body)
  return PAGE:format(render(title), STYLE, render(body))
end

return html
