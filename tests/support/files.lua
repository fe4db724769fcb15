-- Makes files byte by byte, without the writers under test, and checks what toise reads from them.
local tap = require "support.tap"
local toise = require "toise"

local files = {}

-- The warnings since the last files.load.
files.warnings = {}
toise.on_warning(function(message)
  table.insert(files.warnings, message)
end)

-- The name has no extension: the content decides. It reads strictly, unless `infer` is given.
function files.load(content, options)
  files.warnings = {}
  local strict = { infer = false }
  for name, value in pairs(options or {}) do
    strict[name] = value
  end
  return toise.load(tap.file("sample", content), strict)
end

function files.refuses(content, options, ...)
  tap.fails(function()
    files.load(content, options)
  end, "sample: ", ...)
end

function files.warned(...)
  tap.contains(table.concat(files.warnings, "\n"), ...)
end

-- The data have exactly these rows and labels, and these features if they are given.
function files.holds(data, rows, labels, features)
  tap.near(data.x, rows, 0)
  tap.equal(data:labels(), labels)
  if features then
    tap.equal(data.features, features)
  end
end

function files.gzip(content)
  return (tap.shell(("gzip -c '%s'"):format(tap.file("unpacked", content))))
end

-- A .npy file with this dictionary.
function files.npy_with(dictionary, body, version)
  local size = (version or 1) == 1 and "<s2" or "<s4"
  return "\x93NUMPY" .. string.char(version or 1, 0) .. size:pack(dictionary .. "\n") .. body
end

-- `items` are packed with the string.pack format `item`.
function files.npy(descr, shape, item, items, fortran)
  local body = {}
  for i, value in ipairs(items) do
    body[i] = item:pack(value)
  end
  return files.npy_with(("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }")
    :format(descr, fortran and "True" or "False", shape), table.concat(body))
end

local crc_of_byte = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do
    crc = crc >> 1 ~ (crc & 1) * 0xedb88320
  end
  crc_of_byte[byte] = crc
end

local function crc32(content)
  local crc = 0xffffffff
  for i = 1, #content do
    crc = crc >> 8 ~ crc_of_byte[(crc ~ content:byte(i)) & 255]
  end
  return crc ~ 0xffffffff
end

-- A zip archive of { name, content } members. A member with `gzipped` in place of its content is
-- stored deflated, and one with `size` claims that size.
function files.zip(members)
  local body, directory = "", ""
  for _, member in ipairs(members) do
    local name, content, method = member[1], member[2], 0
    local crc, size
    if member.gzipped then
      local packed = member.gzipped
      local start = packed:byte(4) & 8 == 0 and 11 or packed:find("\0", 11, true) + 1
      content, method, crc, size = packed:sub(start, -9), 8, ("<I4I4"):unpack(packed, -8)
    else
      crc, size = crc32(content), #content
    end
    local fields = ("<I2I2I2I2I2I4I4I4I2I2")
      :pack(20, 0, method, 0, 33, crc, #content, member.size or size, #name, 0)
    directory = directory .. "PK\1\2\20\0" .. fields .. ("<I2I2I2I4I4"):pack(0, 0, 0, 0, #body)
      .. name
    body = body .. "PK\3\4" .. fields .. name .. content
  end
  return body .. directory .. "PK\5\6"
    .. ("<I2I2I2I2I4I4I2"):pack(0, 0, #members, #members, #directory, #body, 0)
end

-- The members of an archive that toise wrote, as files.zip takes them, and also by name.
function files.unzip(archive)
  local members, at = {}, 1
  while archive:sub(at, at + 3) == "PK\3\4" do
    local size, name_size, extra_size, start = ("<I4I2I2"):unpack(archive, at + 22)
    local name = archive:sub(start, start + name_size - 1)
    at = start + name_size + extra_size + size
    members[#members + 1] = { name, archive:sub(at - size, at - 1) }
    members[name] = members[#members]
  end
  return members
end

-- Runs Lua code in a process of its own, after the shell words `before`. `toise` is a global.
function files.run(before, code)
  local script = tap.file("script.lua", 'toise = require "toise"\n' .. code)
  return tap.shell(("%s toise run '%s'"):format(before, script))
end

return files
