---@meta _

---@class toise.LoadOptions
---@field format? string
---@field label? string|integer|false
---@field labels? string
---@field target? string|integer|boolean
---@field id? string|integer|false
---@field ignore? string|integer|(string|integer)[]
---@field categorical? string|integer|(string|integer)[]
---@field text? string|integer|(string|integer)[]
---@field dates? string|integer|(string|integer)[]
---@field day_first? boolean
---@field weight? string|integer
---@field time? string|integer|false
---@field group? string|integer
---@field header? boolean
---@field delimiter? string
---@field decimal? string
---@field encoding? string
---@field missing? "error"|"drop"|"keep"
---@field na? "value"|"missing"
---@field infer? boolean
---@field guess_label? boolean
---@field storage? "dense"|"original"|"auto"
---@field like? toise.Data|toise.Model
---@field rows? integer The size of a batch, for toise.batches.

---@class toise.DataOptions
---@field features? string[]
---@field missing? "error"|"keep"
---@field targets? number[]|toise.Matrix
---@field weights? number[]|toise.Matrix A row of weight 2 counts as two rows.
---@field times? number[]|toise.Matrix When each row was observed, in seconds.
---@field ids? any[]

---@class toise.Data: userdata
---@field x toise.Matrix
---@field features string[]
---@field row_shape? integer[] The rows and columns of each row, if that is a matrix.
---@field column_types ("number"|"category"|"date"|"text")[] Indicators are numbers.
---@field classes string[] By first appearance; empty without labels.
---@field class_sizes integer[]
---@field group_names string[]
---@field has_missing boolean
---@field has_targets boolean
---@field runs_forward boolean Whether it has different times, so that its splits run forward.
---@field document_count integer So many first rows are documents, and the rest queries; or 0.
---@field schema? table What each of the file's columns became.
---@field report? table How the file was read.
---@operator len: integer
local Data = {}

---Each row's class; nil without labels.
---@return string[]
function Data:labels() end

---The pairs and triplets of rows that `fit` was given; a list without any is empty.
---@return integer[][] similar
---@return integer[][] dissimilar
---@return integer[][] triplets
function Data:relations() end

---Each row's number to predict; nil without targets.
---@return number[]
function Data:targets() end

---How many rows each row counts as; nil without weights.
---@return number[]
function Data:weights() end

---Each row's time, in seconds since 1970 for a date; nil without times.
---@return number[]
function Data:times() end

---Each row's id; nil without ids.
---@return string[]
function Data:ids() end

---Each row's number in the file or the matrix that it came from.
---@return integer[]
function Data:source_rows() end

---Each row's position in `classes`.
---@return integer[]
function Data:label_numbers() end

---A row for each row, with a 1 in its class's column.
---@return toise.Matrix
function Data:indicators() end

---Each row's group; nil without groups.
---@return string[]
function Data:groups() end

---These rows, in this order.
---@param positions integer[]
---@return toise.Data
function Data:rows(positions) end

---A stratified split that keeps groups whole; or by "class", one with other classes on each side.
---@param options? { train?: number, seed?: integer, by?: "row"|"class" }
---@return toise.Data train
---@return toise.Data test
function Data:split(options) end

---One of `folds` stratified folds as the test side.
---@param options { folds: integer, fold: integer, seed?: integer, by?: "row"|"class" }
---@return toise.Data train
---@return toise.Data test
function Data:fold(options) end

---A copy in which a share of the labels moved to another class: any, or the most similar one.
---@param options { rate: number, to?: "random"|"similar", seed?: integer }
---@return toise.Data noisy
---@return integer[] rows
function Data:mislabel(options) end

---The learners that `toise compare` takes for data of this shape, as expressions.
---@param options? table Those of `auto`, such as `dims`.
---@return string[]
function Data:menu(options) end

---Writes a file in the format of its extension.
---@param path string
function Data:save(path) end
