-- A progress bar with the time left. It is drawn on standard error, and only on a terminal.
local core = require "toise.core"
local text = require "toise.text"

-- In seconds. Work that ends before the delay shows nothing.
local DELAY, INTERVAL = 0.25, 0.1
local CELLS, TITLE_LENGTH = 20, 24

local progress = {}

---@class toise.Progress
---@field private title string
---@field private total integer
---@field private done integer
---@field private shown boolean
---@field private start number
---@field private skipped integer What was done at the start, and so says nothing of the pace.
---@field private due number
---@field private drawn? boolean
local Bar = {}
Bar.__index = Bar

local function duration(seconds)
  local whole = math.ceil(math.min(seconds, 1e9))
  if whole < 60 then
    return ("%d s"):format(whole)
  elseif whole < 3600 then
    return ("%d min %02d s"):format(whole // 60, whole % 60)
  end
  return ("%d h %02d min"):format(whole // 3600, whole % 3600 // 60)
end

---The bar as a line, at a time of toise.clock.
---@param now number
---@return string
function Bar:line(now)
  local title = text.shorten(self.title, TITLE_LENGTH)
  if self.total <= 0 then
    return ("%s %d"):format(title, self.done)
  end
  local full = math.min(CELLS, math.floor(CELLS * (self.done / self.total)))
  local line = ("%s [%s%s] %d/%d"):format(title, ("#"):rep(full), ("-"):rep(CELLS - full),
    self.done, self.total)
  if self.done <= self.skipped or self.done >= self.total then
    return line
  end
  local pace = (now - self.start) / (self.done - self.skipped)
  return ("%s, %s left"):format(line, duration(pace * (self.total - self.done)))
end

---Draws the bar now.
function Bar:draw()
  local now = core.clock()
  self.due, self.drawn = now + INTERVAL, self.shown
  if self.shown then
    io.stderr:write("\r" .. self:line(now) .. "\27[K")
  end
end

---Another title, or a count that falls, starts a new estimate.
---@param done integer
---@param total? integer
---@param title? string
function Bar:update(done, total, title)
  local now = core.clock()
  if done < self.done or (title and title ~= self.title) then
    self.start, self.skipped = now, done
  end
  self.done, self.total, self.title = done, total or self.total, title or self.title
  if now >= self.due then
    self:draw()
  end
end

---Erases the bar until its next update.
function Bar:clear()
  if self.drawn then
    self.drawn = false
    io.stderr:write("\r\27[K")
  end
end

Bar.__close = Bar.clear

---A bar that erases itself when it is closed.
---@param title? string
---@param total? integer
---@param done? integer what is done already
---@return toise.Progress
function progress.new(title, total, done)
  local now = core.clock()
  return setmetatable({
    title = title or "", total = total or 0, done = done or 0, skipped = done or 0,
    start = now, due = now + DELAY,
    shown = core.is_terminal(io.stderr) and os.getenv("TERM") ~= "dumb",
  }, Bar)
end

return progress
