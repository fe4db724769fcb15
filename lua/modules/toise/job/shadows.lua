-- Only rank 0 writes the files that a script names. Each other rank writes a private temporary file
-- in their place, and reads it under the script's name: so no rank waits for another's file.
local core = require "toise.core"
local toise = require "toise"

local shadows = { suspended = false }

local tmpname, remove = os.tmpname, os.remove
local stem ---@type string?
local shadow_of, count = {}, 0

local function for_reading(path)
  return not shadows.suspended and shadow_of[path] or path
end

-- The temporary file keeps the end of the name, whose extension decides the format.
local function for_writing(path)
  if shadows.suspended or type(path) ~= "string" or path == "-" then
    return path
  elseif not shadow_of[path] then
    stem, count = stem or tmpname(), count + 1
    shadow_of[path] = ("%s-%d-%s"):format(stem, count, path:match("[^/]*$"):sub(-100))
  end
  return shadow_of[path]
end

local function redirect(owner, name, choose)
  local original = owner[name]
  owner[name] = function(path, ...)
    return original(choose(path, ...), ...)
  end
end

-- For a method that writes to the path in its first argument.
local function redirect_method(handle, name)
  local metatable = debug.getregistry()[handle]
  local index = metatable.__index
  local function write(self, path, ...)
    return index(self, name)(self, for_writing(path), ...)
  end
  metatable.__index = function(self, key)
    return key == name and write or index(self, key)
  end
end

-- A file that this rank has not written is rank 0's to remove or rename.
local function redirect_removal(name)
  local original = os[name]
  rawset(os, name, function(path, new)
    if not shadows.suspended and not shadow_of[path] then
      return true
    end
    return original(for_reading(path), for_writing(new))
  end)
end

---Redirects the functions of Lua and of toise that take a path.
---@param rank integer
function shadows.install(rank)
  -- mpirun gives the job a folder, which it removes even if the job is killed.
  local folder = os.getenv("OMPI_FILE_LOCATION")
  stem = folder and ("%s/toise-%d"):format(folder, rank)
  for _, name in ipairs{ "load", "batches", "load_model" } do
    redirect(core, name, for_reading)
    toise[name] = core[name]
  end
  for _, handle in ipairs{ "toise.matrix", "toise.data", "toise.model" } do
    redirect_method(handle, "save")
  end
  redirect_method("toise.model", "export")
  redirect(core, "save_bytes", for_writing)
  redirect(core, "save_stream", for_writing)
  redirect(io, "open", function(path, mode)
    return (tostring(mode):find("[wa+]") and for_writing or for_reading)(path)
  end)
  redirect(io, "output", for_writing)
  redirect(io, "input", for_reading)
  redirect(io, "lines", for_reading)
  redirect(_G, "dofile", for_reading)
  redirect(_G, "loadfile", for_reading)
  redirect_removal("remove")
  redirect_removal("rename")
  rawset(os, "tmpname", function()
    local path = tmpname()
    shadow_of[path] = path
    return path
  end)
end

---Removes the temporary files.
function shadows.remove()
  for _, path in pairs(shadow_of) do
    remove(path)
  end
  if stem then
    remove(stem)
  end
end

return shadows
