-- A journal's file. Each record goes to the system in one write as its trial ends, which is enough
-- to survive a kill; the file is also flushed to the disk now and then, against a loss of power.
local core = require "toise.core"
local differences = require "toise.journal.differences"
local format = require "toise.journal.format"
local options = require "toise.options"

local SECONDS_BETWEEN_FLUSHES = 5
local MOST_BYTES = 1 << 30

local journal = {}

local function refuse(path, reason)
  options.fail("cannot use the journal %s: %s", options.show(path), reason)
end

local function checked(path, result, problem)
  problem = problem or "it changed as it was read"
  return result or refuse(path, problem:match("^.*: (.*)") or problem)
end

local function read(file, path)
  local size = checked(path, file:seek("end"))
  local function first(count)
    checked(path, file:seek("set"))
    return count > 0 and checked(path, file:read(count)) or ""
  end
  local refusal = format.refusal(first(math.min(size, 100)))
  if refusal or size > MOST_BYTES then
    refuse(path, refusal or "it is larger than 1 GB")
  end
  local content, problem = format.parse(first(size))
  if not content then
    refuse(path, problem)
  end
  ---@cast content -?
  if #content.damaged > 0 then
    core.warn(("the journal %s has damaged records, which count as not run: %d, from line %d")
      :format(options.show(path), #content.damaged, content.damaged[1]))
  end
  return content, size
end

---Reads a journal, which a run may still be adding to.
---@param path string
---@return toise.JournalContent
function journal.read(path)
  local file <close> = checked(path, io.open(path, "rb"))
  return (read(file, path))
end

---@class toise.Journal
---@field outcomes table<integer, toise.Outcome> What it held when it was opened.
---@field package path string
---@field package file file*
---@field package length integer
---@field package flushed number
local Journal = {}
Journal.__index = Journal

local function check_written(self, done, problem)
  if not done then
    core.truncate_file(self.file, self.length)
    options.fail("cannot write the journal %s: %s. The trials in it are safe: make room, and run "
      .. "again to go on", options.show(self.path), problem)
  end
end

local function write(self, bytes)
  check_written(self, self.file:write(bytes))
  self.length = self.length + #bytes
end

---Flushes the file to the disk.
function Journal:sync()
  check_written(self, core.sync_file(self.file))
  self.flushed = core.clock()
end

---@param number integer
---@param outcome toise.Outcome
function Journal:append(number, outcome)
  write(self, format.record(number, outcome))
  if core.clock() - self.flushed > SECONDS_BETWEEN_FLUSHES then
    self:sync()
  end
end

function Journal:__close()
  self.file:close()
end

local function resume(self, plan)
  if not core.lock_file(self.file) then
    refuse(self.path, "another run is writing it. Give each shard a journal of its own")
  end
  local content, size = read(self.file, self.path)
  local differing = content.design and differences(content.design, plan, "in it", "now")
  if differing then
    options.fail("the journal %s is of another experiment (remove it, or name another file): %s",
      options.show(self.path), differing)
  elseif content.design and content.design.version ~= plan.version then
    core.warn(("the journal %s was started by toise %s, and this is %s"):format(
      options.show(self.path), options.show(content.design.version), plan.version))
  end
  self.outcomes, self.length = content.outcomes, content.length
  if size > self.length then
    check_written(self, core.truncate_file(self.file, self.length))
  end
  checked(self.path, self.file:seek("end"))
  if not content.design then
    write(self, format.header(plan))
  end
end

---Starts a journal, or opens one of the same experiment to go on with it.
---@param path string
---@param plan toise.Design
---@return toise.Journal
function journal.open(path, plan)
  local file = checked(path, io.open(path, "a+b"))
  file:setvbuf("no")
  local self = setmetatable({ path = path, file = file, flushed = core.clock() }, Journal)
  local opened, problem = pcall(resume, self, plan)
  if not opened then
    file:close()
    error(problem, 0)
  end
  return self
end

return journal
