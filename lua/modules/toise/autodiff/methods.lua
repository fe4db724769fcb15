-- The methods of plain matrices, by name: a closed matrix has them, and holds no memory.
local matrix <close> = require("toise.core").zeros(1)

return matrix
