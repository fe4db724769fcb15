-- Refuses a file that cannot or must not be written, before the long work that would fill it.
local core = require "toise.core"

local function find_fault(path)
  local old = core.stat(path)
  if old and old.type == "folder" then
    return "it is a folder"
  elseif old and not old.writable then
    return "it is read-only"
  elseif old and old.type == "stream" then
    return nil
  end
  local folder, reason = core.stat(path:match("^.*/") or ".")
  return reason or folder and not folder.writable and "its folder is read-only" or nil
end

---@param path? string Nothing is checked for nil, or for standard output.
---@param arguments table The command's arguments, which name the files that it reads.
return function(path, arguments)
  if not path or path == "-" then
    return
  end
  local fault = path == "" and "the name is empty" or find_fault(path)
  local old = core.stat(path)
  for _, name in ipairs{ "data", "labels", "model" } do
    local source = arguments[name] and core.stat((arguments[name]:gsub("^%-$", "/dev/stdin")))
    if old and old.type == "file" and source and source.identity == old.identity then
      fault = "this command reads it; choose another name"
    end
  end
  if fault then
    error(("cannot write %s: %s"):format(path, fault), 0)
  end
end
