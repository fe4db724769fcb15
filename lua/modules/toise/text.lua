-- Users' text and numbers, made fit to be shown.
local core = require "toise.core"

local text = { width = core.text_width, exact = core.number_text }

---Valid UTF-8: each stray byte becomes the replacement character.
---@param bytes string
---@return string
function text.unicode(bytes)
  local pieces, start = {}, 1
  while true do
    local valid, stray = utf8.len(bytes, start)
    if valid then
      return table.concat(pieces) .. bytes:sub(start)
    end
    pieces[#pieces + 1] = bytes:sub(start, stray - 1) .. "\u{FFFD}"
    start = stray + 1
  end
end

---One line of valid UTF-8 that cannot drive a terminal, and that XML allows.
---@param bytes string
---@return string
function text.plain(bytes)
  return (text.unicode(bytes):gsub("[\0-\31\127]", " "):gsub("\xC2[\x80-\x9F]", " ")
    :gsub("\xEF\xBF[\xBE\xBF]", "\u{FFFD}"))
end

---A plain line of at most this many characters.
---@param bytes string
---@param most integer
---@return string
function text.shorten(bytes, most)
  local line = text.plain(bytes)
  return utf8.len(line) <= most and line or line:sub(1, utf8.offset(line, most - 2) - 1) .. "..."
end

---string.format of one number, with a decimal point in every locale.
---@param format string
---@param number number
---@return string
function text.format(format, number)
  return (format:format(number):gsub("(%d),(%d)", "%1.%2"))
end

return text
