-- Users' text and numbers, made fit to be shown.
local text = {}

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

-- First code point, last, and width: combining marks, then East Asian scripts and emoji.
local UNUSUAL_WIDTHS = {
  { 0x300, 0x36F, 0 }, { 0x200B, 0x200F, 0 }, { 0xFE00, 0xFE0F, 0 }, { 0x1100, 0x115F, 2 },
  { 0x2E80, 0xA4CF, 2 }, { 0xAC00, 0xD7A3, 2 }, { 0xF900, 0xFAFF, 2 }, { 0xFF01, 0xFF60, 2 },
  { 0x1F300, 0x1FAFF, 2 }, { 0x20000, 0x3FFFD, 2 },
}

---The columns that a plain line takes on a terminal.
---@param line string
---@return integer
function text.width(line)
  local total = 0
  for _, code in utf8.codes(line) do
    total = total + 1
    for _, range in ipairs(code >= 0x300 and UNUSUAL_WIDTHS or {}) do
      total = total + (code >= range[1] and code <= range[2] and range[3] - 1 or 0)
    end
  end
  return total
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

---The digits that read back as exactly this number.
---@param number number
---@return string
function text.exact(number)
  if math.type(number) == "integer" then
    return tostring(number)
  end
  for _, format in ipairs{ "%.15g", "%.16g" } do
    if tonumber(format:format(number)) == number then
      return text.format(format, number)
    end
  end
  return text.format("%.17g", number)
end

return text
