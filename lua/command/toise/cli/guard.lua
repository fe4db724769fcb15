-- The guard of a command's outputs. It refuses one that cannot be written, before the long work
-- that would fill it, and one that is also any file that the command opens to read. What the
-- command creates is no more readable than any of those files.
local core = require "toise.core"

local guard = {}

local function refuse(path, fault)
  error(("cannot write %s: %s"):format(path, fault), 0)
end

local function find_fault(path)
  local old = core.stat(path)
  if path == "" then
    return "the name is empty"
  elseif old and old.type == "folder" then
    return "it is a folder"
  elseif old and not old.writable then
    return "it is read-only"
  elseif old and old.type == "stream" then
    return nil
  end
  local folder, reason = core.stat(path:match("^.*/") or ".")
  return reason or folder and not folder.writable and "its folder is read-only" or nil
end

local outputs = {}

local function check_input(path)
  local input = type(path) == "string" and core.stat(path == "-" and "/dev/stdin" or path)
  if not input or input.type ~= "file" then
    return
  end
  core.tighten_umask(path)
  for _, output in ipairs(outputs) do
    if (core.stat(output) or {}).identity == input.identity then
      refuse(output, "this command reads it; choose another name")
    end
  end
end

-- The second check finds a file that the call has made, as opening a new journal does.
local function watch(owner, name)
  local open = owner[name]
  owner[name] = function(path, options, ...)
    check_input(path)
    check_input(type(options) == "table" and (options.labels or options.qrels))
    local results = table.pack(open(path, options, ...))
    check_input(path)
    return table.unpack(results, 1, results.n)
  end
end

local function watch_all()
  local toise = require "toise"
  for _, name in ipairs{ "load", "batches", "load_model" } do
    watch(core, name)
    toise[name] = core[name]
  end
  watch(core, "load_cells")
  watch(core, "retrieval")
  watch(io, "open")
  watch(_G, "loadfile")
  local lines = io.lines
  rawset(io, "lines", function(path, ...)
    check_input(path)
    return lines(path, ...)
  end)
end

---Declares a file that the command will write. Call it before the command reads anything.
---@param path? string Nothing is checked for nil, or for standard output.
function guard.output(path)
  if not path or path == "-" then
    return
  end
  local fault = find_fault(path)
  if fault then
    refuse(path, fault)
  elseif #outputs == 0 then
    watch_all()
  end
  outputs[#outputs + 1] = path
end

return guard
