---@meta _

---A matrix, a table of rows, or a list of numbers as one row.
---@alias toise.Rows toise.Matrix|number[][]|number[]

---Picks from a first position to a last, by a list of positions, or by a mask of 0 and 1.
---@alias toise.Selector fun(self: toise.Matrix, choice: toise.Choice, last?: integer): toise.Matrix
---@alias toise.Choice integer|integer[]|boolean[]|toise.Matrix

---`+ - / ^` work on each item, and repeat a side of length 1; `*` is the matrix product or a
---scaling. A column takes `[i]`. A value that is being differentiated has the same methods.
---@class toise.Matrix: userdata
---@field [integer] number
---@operator add(toise.Matrix|number): toise.Matrix
---@operator sub(toise.Matrix|number): toise.Matrix
---@operator mul(toise.Matrix|number): toise.Matrix
---@operator div(toise.Matrix|number): toise.Matrix
---@operator pow(toise.Matrix|number): toise.Matrix
---@operator unm: toise.Matrix
---@operator len: integer
---@field copy fun(self: toise.Matrix): toise.Matrix
---@field detach fun(self: toise.Matrix): toise.Matrix The value, as a constant.
---@field tolist fun(self: toise.Matrix): number[] All the items, row by row.
---@field find fun(self: toise.Matrix): integer[] The positions of the items that are not 0.
---@field t fun(self: toise.Matrix): toise.Matrix
---@field exp fun(self: toise.Matrix): toise.Matrix
---@field log fun(self: toise.Matrix): toise.Matrix
---@field log1p fun(self: toise.Matrix): toise.Matrix
---@field sqrt fun(self: toise.Matrix): toise.Matrix
---@field abs fun(self: toise.Matrix): toise.Matrix
---@field sign fun(self: toise.Matrix): toise.Matrix
---@field tanh fun(self: toise.Matrix): toise.Matrix
---@field sin fun(self: toise.Matrix): toise.Matrix
---@field cos fun(self: toise.Matrix): toise.Matrix
---@field acosh fun(self: toise.Matrix): toise.Matrix
---@field atanh fun(self: toise.Matrix): toise.Matrix
---@field diag fun(self: toise.Matrix): toise.Matrix
---@field sym fun(self: toise.Matrix): toise.Matrix
---@field inverse fun(self: toise.Matrix): toise.Matrix
---@field cholesky fun(self: toise.Matrix): toise.Matrix
---@field expm fun(self: toise.Matrix): toise.Matrix
---@field logm fun(self: toise.Matrix): toise.Matrix
---@field sqrtm fun(self: toise.Matrix): toise.Matrix
---@field times fun(self: toise.Matrix, other: toise.Rows|number): toise.Matrix
---@field maximum fun(self: toise.Matrix, other: toise.Rows|number): toise.Matrix
---@field minimum fun(self: toise.Matrix, other: toise.Rows|number): toise.Matrix
---@field greater fun(self: toise.Matrix, other: toise.Rows|number): toise.Matrix
---@field less fun(self: toise.Matrix, other: toise.Rows|number): toise.Matrix
---@field equal fun(self: toise.Matrix, other: toise.Rows|number): toise.Matrix
---@field where fun(mask: toise.Matrix, a: toise.Rows|number, b: toise.Rows|number): toise.Matrix
---@field beside fun(self: toise.Matrix, other: toise.Rows): toise.Matrix
---@field above fun(self: toise.Matrix, other: toise.Rows): toise.Matrix
---@field solve fun(self: toise.Matrix, other: toise.Rows): toise.Matrix
---@field norm fun(self: toise.Matrix): number
---@field trace fun(self: toise.Matrix): number
---@field det fun(self: toise.Matrix): number
---@field logdet fun(self: toise.Matrix): number
---@field row fun(self: toise.Matrix, position: integer): toise.Matrix
---@field column fun(self: toise.Matrix, position: integer): toise.Matrix
---@field rows toise.Selector
---@field columns toise.Selector
---@field items toise.Selector Among all the items, as a column.
---@field reshape fun(self: toise.Matrix, rows: integer, columns: integer): toise.Matrix
---@field expand fun(self: toise.Matrix, rows: integer, columns: integer): toise.Matrix
local Matrix = {}

---The numbers of rows and of columns.
---@return integer rows
---@return integer columns
function Matrix:shape() end

---One item.
---@param i integer
---@param j integer
---@return number
function Matrix:get(i, j) end

---Changes one item of this matrix alone, and returns the matrix.
---@param i integer
---@param j integer
---@param value number
---@return toise.Matrix
function Matrix:set(i, j, value) end

---A table of rows.
---@return number[][]
function Matrix:totable() end

---The items as the machine's doubles, row by row.
---@return string
function Matrix:bytes() end

---Writes a file in the format of its extension.
---@param path string
function Matrix:save(path) end

---Calls a function on each item, at the speed of Lua.
---@param f fun(item: number): number
---@return toise.Matrix
function Matrix:map(f) end

---The sum; of each column along axis 1, of each row along axis 2.
---@return number
---@overload fun(self: toise.Matrix, axis: 1|2): toise.Matrix
function Matrix:sum() end

---log(sum(exp(x))) without overflow; of each column along axis 1, of each row along axis 2.
---@return number
---@overload fun(self: toise.Matrix, axis: 1|2): toise.Matrix
function Matrix:logsumexp() end

---The mean; of each column along axis 1, of each row along axis 2.
---@return number
---@overload fun(self: toise.Matrix, axis: 1|2): toise.Matrix
function Matrix:mean() end

---The least item; of each column along axis 1, of each row along axis 2.
---@return number
---@overload fun(self: toise.Matrix, axis: 1|2): toise.Matrix
function Matrix:min() end

---The greatest item; of each column along axis 1, of each row along axis 2.
---@return number
---@overload fun(self: toise.Matrix, axis: 1|2): toise.Matrix
function Matrix:max() end

---The position of the first greatest item; a row for each column, or a column for each row.
---@return integer
---@overload fun(self: toise.Matrix, axis: 1|2): integer[]
function Matrix:argmax() end

---The position of the first least item; a row for each column, or a column for each row.
---@return integer
---@overload fun(self: toise.Matrix, axis: 1|2): integer[]
function Matrix:argmin() end

---The items in rising order; those of each column along axis 1, of each row along axis 2.
---@param axis? 1|2
---@return toise.Matrix
function Matrix:sort(axis) end

---The positions of the items in the order of `sort`.
---@return integer[]
---@overload fun(self: toise.Matrix, axis: 1|2): integer[][]
function Matrix:argsort() end

---The sum of the products of the items.
---@param other toise.Rows
---@return number
function Matrix:dot(other) end

---The squared distance from each row to each of the other's, or of its own.
---@param other? toise.Rows
---@return toise.Matrix
function Matrix:distance2(other) end

---Of a symmetric matrix: the rising eigenvalues as a column, and an eigenvector a column.
---@return toise.Matrix values
---@return toise.Matrix vectors
function Matrix:eigh() end

---The thin decomposition u diag(s) vt.
---@return toise.Matrix u
---@return toise.Matrix s
---@return toise.Matrix vt
function Matrix:svd() end

---Orthonormal columns, and an upper triangle with a positive diagonal.
---@return toise.Matrix q
---@return toise.Matrix r
function Matrix:qr() end

---A power of a symmetric matrix.
---@param power number
---@return toise.Matrix
function Matrix:powm(power) end
