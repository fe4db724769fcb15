---@meta _

---@alias toise.Constructor fun(options?: table): toise.Part
---@alias toise.Constructors table<string, toise.Constructor>
---@alias toise.Measure string|toise.Part

---@class toise.FitOptions
---@field seed? integer
---@field similar? integer[][] Pairs of rows.
---@field dissimilar? integer[][]
---@field triplets? integer[][] Each is an anchor, a nearer row and a farther one.
---@field queries? toise.Data|toise.Rows They search the rows of the fit, which are documents.
---@field qrels? string|number[][] A file of judgements, or a list of { query, document, grade }.
---@field classifier? toise.Part|string Appended unless the learner predicts.

---@alias toise.Ability "takes_gaps"|"takes_weights"|"predicts"|"keeps_rows"|"leaves_out"

---A plugin with its options fixed. `tostring` gives the expression that makes it.
---@class toise.Part: userdata
---@field kind string
---@field name string
---@field options table<string, any>
---@field flags table<string, boolean>
---@field abilities table<toise.Ability, boolean>
local Part = {}

---The part as plain tables.
---@return { kind: string, name: string, options: table }
function Part:describe() end

---The learner, behind any stage that it needs to read these data, such as `impute`.
---@param data toise.Data|toise.Rows
---@return toise.Part
function Part:prepared_for(data) end

---For a learner.
---@param data toise.Data|toise.Rows
---@param options? toise.FitOptions
---@return toise.Model
function Part:fit(data, options) end

---For a learner. The codes of categories and text in `embedded` hide each row's own outcome.
---@param data toise.Data|toise.Rows
---@param options? toise.FitOptions Without `classifier`.
---@return toise.Data embedded
---@return toise.Model
function Part:fit_transform(data, options) end

---For a learner that can learn from batches.
---@param options? { seed?: integer }
---@return toise.Online
function Part:online(options) end

---For a learner: the online fit that `export` wrote.
---@param bytes string
---@return toise.Online
function Part:import(bytes) end

---For a loss. An objective takes the data and the embedded rows, and gives its value and gradient.
---@param t toise.Rows
---@param dimension integer
---@return toise.Matrix rho
---@return toise.Matrix slope
---@overload fun(self: toise.Part, data: toise.Data, z: toise.Rows, options?: table): number, any
function Part:evaluate(t, dimension) end

---For a generator: each row's virtual point.
---@param data toise.Data
---@param options? { seed?: integer }
---@return toise.Matrix
function Part:points(data, options) end

---For a kernel: the kernel with the options that these rows decide.
---@param x toise.Data|toise.Rows
---@param options? { seed?: integer }
---@return toise.Part
function Part:resolve(x, options) end

---For a resolved kernel: the similarity of each row of a to each row of b.
---@param a toise.Rows
---@param b toise.Rows
---@return toise.Matrix
function Part:tile(a, b) end

---@class toise.Online: userdata
local Online = {}

---Learns from more rows.
---@param batch toise.Data
---@return toise.Online
function Online:update(batch) end

---Adds all that another fit of the same learner has seen.
---@param other toise.Online
---@return toise.Online
function Online:merge(other) end

---The model of the rows so far.
---@return toise.Model
function Online:model() end

---A fit that has seen no row, and can be merged with this one.
---@return toise.Online
function Online:fork() end

---The fit as a string, for another process of the same job.
---@return string
function Online:export() end

---@class toise.Report
---@field warnings string[]
---@field iterations integer
---@field stop "converged"|"max_iterations"|"stalled"
---@field history { cost: number, gradient: number }[]
---@field [string] any

---@class toise.Model: userdata
---@field report toise.Report
---@field inputs integer
---@field outputs integer
---@field predicts boolean
---@field holds_rows boolean Whether it holds training rows, as they came or embedded.
---@field validation? table What its fit predicted for left-out rows: see docs/answers.md.
---@field is_serial boolean Whether it serves only one thread, as with a kernel written in Lua.
---@field features? string[]
---@field row_shape? integer[] That of its training data.
---@field classes string[]
---@field documents? toise.Model The map for documents, if they have one of their own.
local Model = {}

---@class toise.SideOptions
---@field documents? boolean The map for documents, and not the one for queries.

---The embedded rows, in the form that they came in.
---@generic T: toise.Data|toise.Rows
---@param rows T
---@param options? toise.SideOptions
---@return T
function Model:transform(rows, options) end

---The learned distance between two rows, not squared; for two sets of rows, a list.
---@param a toise.Data|toise.Matrix|number[]|number[][]
---@param b toise.Data|toise.Matrix|number[]|number[][]
---@return any
function Model:distance(a, b) end

---Each row's class, or its number for a model that was fitted on targets.
---@param rows toise.Data|toise.Rows
---@return string[]|number[]
function Model:predict(rows) end

---Each class's probability for each row, in the order of `classes`.
---@param rows toise.Data|toise.Rows
---@return toise.Matrix
function Model:probabilities(rows) end

---Each column's share of the effect on the predictions, or else of the distance, by name.
---@return table<string, number>
function Model:importances() end

---For each row, the share of left-out training rows that are less unusual, and what is most
---unusual about it.
---@param rows toise.Data|toise.Rows
---@return number[]
---@return { column: string, cause: "range"|"gap"|"category"|"text"|"combination" }[]
function Model:novelty(rows) end

---For each row, a lower and an upper bound, between which its target lies with the chance `level`.
---@param rows toise.Data|toise.Rows
---@param options? { level?: number } By default 0.9.
---@return toise.Matrix
function Model:interval(rows, options) end

---For each row, how far each of the file's columns moved its prediction, and last the baseline.
---They add up to the prediction, or to the predicted class's probability.
---@param rows toise.Data|toise.Rows
---@return toise.Matrix contributions
---@return string[] columns Their names.
function Model:contributions(rows) end

---Each class's share of each row's vote.
---@param rows toise.Data|toise.Rows
---@return toise.Matrix
function Model:votes(rows) end

---Each row's nearest training rows.
---@param rows toise.Data|toise.Rows
---@param k integer
---@return toise.Matrix rows
---@return toise.Matrix distances
---@return string[][] ids
---@return (string|number)[][] labels Or targets.
function Model:neighbors(rows, k) end

---@class toise.Pairs
---@field similar? integer[][]
---@field dissimilar? integer[][]

---@class toise.ScoreOptions: toise.Pairs
---@field measure? toise.Measure
---@field triplets? integer[][]
---@field qrels? string|number[][] As in `fit`. The rows are then queries for the model's documents.

---The measure's value: by default accuracy, r2 for targets, or ndcg for `qrels`. Those, or pairs
---or triplets, are scored in place of the data's labels.
---@param data toise.Data|toise.Rows
---@param options? toise.ScoreOptions
---@return number
function Model:score(data, options) end

---For a linear model, L and b with transform(x) = x L + b, scaled to length 1 if `normalize`.
---@param options? toise.SideOptions
---@return toise.Matrix L
---@return toise.Matrix b
---@return boolean normalize
function Model:components(options) end

---Saves those three as the arrays of a .npz.
---@param path string
---@param options? toise.SideOptions
function Model:export(path, options) end

---For a model fitted on pairs, the probability that two rows match; for two sets of rows, a list.
---@param a toise.Data|toise.Matrix|number[]|number[][]
---@param b toise.Data|toise.Matrix|number[]|number[][]
---@return any
function Model:same(a, b) end

---A copy whose `same` is fitted to these pairs of the data's rows.
---@param data toise.Data|toise.Matrix
---@param pairs toise.Pairs
---@return toise.Model
function Model:calibrate(data, pairs) end

---A model that also searches these rows, without learning again.
---@param data toise.Data|toise.Matrix|number[][]
---@return toise.Model
function Model:with_rows(data) end

---For a linear model, L L^T.
---@return toise.Matrix
function Model:metric() end

---The same distance without the final classifier, and so without the training rows that it keeps.
---@return toise.Model
function Model:without_classifier() end

---All that the model's file holds.
---@return table
function Model:tree() end

---Writes a .npz file.
---@param path string
function Model:save(path) end

---The same file, as a string.
---@return string
function Model:bytes() end
