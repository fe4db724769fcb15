---@meta toise.ranks

---The optional C module that links to MPI.
---@class toise.ranks
local ranks = {}

---Joins the job. Every rank but 0 loses its standard output.
---@return integer rank
---@return integer size
---@return integer neighbors The ranks on this machine, with this one.
---@return integer processors Of this machine.
function ranks.start() end

---@param rank integer
---@param tag integer
---@param bytes string
function ranks.send(rank, tag, bytes) end

---The next message, if one has come.
---@param rank? integer Its sender; by default any.
---@return string? bytes
---@return integer? tag
function ranks.poll(rank) end

---@param milliseconds integer
function ranks.sleep(milliseconds) end

---Leaves the job, together with every other rank.
function ranks.finish() end

---Ends every rank.
---@param status integer
function ranks.abort(status) end

return ranks
