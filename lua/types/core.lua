---@meta toise.core

---@class toise.Listing
---@field kind string
---@field name string
---@field path? string
---@field help? string
---@field error? string

---@class toise.Option
---@field name string
---@field help string
---@field takes string What it allows, in words.
---@field kind? string
---@field required boolean
---@field default? any
---@field default_text? string

---@class toise.Plugin: toise.Listing
---@field help string
---@field flags table<string, boolean>
---@field slots table<string, boolean>
---@field options toise.Option[]

---@class toise.Limits
---@field threads integer
---@field memory integer
---@field used integer
---@field isa string

---@class toise.Trial
---@field learner toise.Part|string
---@field classifier? toise.Part|string
---@field data toise.Data
---@field test? toise.Data
---@field folds? integer
---@field fold? integer
---@field train? number
---@field noise? number
---@field noise_to? "random"|"similar"
---@field measure? toise.Measure
---@field unseen? boolean
---@field seed? integer

---@class toise.Outcome
---@field ok boolean
---@field score? number
---@field seconds number
---@field message? string
---@field code? string In a journal, the fingerprint of the code that is not bundled.

---The C module. Scripts use it through `toise`; the rest serves toise's own modules.
---@class toise.core
---@field version string
---@field prefix string The folder that holds lib/ and share/.
---@field kinds string[]
local core = {}

---A matrix from a table of rows.
---@param rows toise.Rows
---@return toise.Matrix
function core.matrix(rows) end

---A matrix of zeros; square without `columns`.
---@param rows integer
---@param columns? integer
---@return toise.Matrix
function core.zeros(rows, columns) end

---A matrix of ones.
---@param rows integer
---@param columns? integer
---@return toise.Matrix
function core.ones(rows, columns) end

---The identity matrix.
---@param rows integer
---@param columns? integer
---@return toise.Matrix
function core.eye(rows, columns) end

---Standard normal numbers. Inside a slot, leave out the seed to follow the fit's.
---@param rows integer
---@param columns? integer
---@param seed? integer
---@return toise.Matrix
function core.randn(rows, columns, seed) end

---A column of numbers in steps, by default of 1.
---@param first number
---@param last number
---@param step? number
---@return toise.Matrix
function core.range(first, last, step) end

---A matrix in the shape of another, with one value in every item.
---@param like toise.Rows
---@param value number
---@return toise.Matrix
function core.filled(like, value) end

---a^T b or a b^T.
---@param form "ATB"|"ABT"
---@param a toise.Rows
---@param b toise.Rows
---@return toise.Matrix
function core.product(form, a, b) end

---The positions that `rows` would take among this many.
---@param count integer
---@param choice toise.Choice
---@param last? integer
---@return integer[]
function core.selection(count, choice, last) end

---Adds each row to a row of a matrix of zeros.
---@param rows toise.Rows
---@param positions integer[]
---@param height integer
---@return toise.Matrix
function core.scatter_rows(rows, positions, height) end

---A function of a symmetric matrix, and what its derivative needs.
---@param a toise.Rows
---@param power? number
---@param method "expm"|"logm"|"sqrtm"|"powm"
---@return toise.Matrix result
---@return toise.Matrix saved
function core.spectral(a, power, method) end

---The gradient in that matrix, from the gradient in the result.
---@param gradient toise.Rows
---@param saved toise.Matrix
---@return toise.Matrix
function core.spectral_gradient(gradient, saved) end

---A manifold's squared distance, and its Euclidean gradient in the first point.
---@param manifold toise.Part
---@param a toise.Rows
---@param b toise.Rows
---@return number
---@return toise.Matrix
function core.distance2_slope(manifold, a, b) end

---The learner that an expression names. No code is run.
---@param expression string
---@return toise.Part
function core.parse_learner(expression) end

---Makes a table, and each table in it, print as a report does.
---@generic T
---@param tree T
---@return T
function core.printable(tree) end

---A data set from rows in memory. In a list of matrices, each is one row.
---@param x toise.Rows|toise.Rows[]
---@param labels? any[]|toise.Matrix
---@param groups? any[]|toise.Matrix
---@param options? toise.DataOptions
---@return toise.Data
function core.data(x, labels, groups, options) end

---A data set from a file.
---@param path string
---@param options? toise.LoadOptions
---@return toise.Data
function core.load(path, options) end

---An iterator over a file's rows, for a `for` loop.
---@param path string
---@param options? toise.LoadOptions
---@return fun(): toise.Data
function core.batches(path, options) end

---A bundled set or one on TOISE_DATA, and its test rows if it has its own.
---@param name string
---@return toise.Data data
---@return toise.Data? test
function core.dataset(name) end

---A model from its file.
---@param path string
---@return toise.Model
function core.load_model(path) end

---A model from the bytes of its file.
---@param bytes string
---@return toise.Model
function core.model_from_bytes(bytes) end

---The path of the file that `dataset` would read.
---@param name string
---@return string
function core.dataset_path(name) end

---Writes beside the path and renames, so a failure leaves the old file whole. "-" is stdout.
---@param path string
---@param content string
---@param model? toise.Model A new file is no more readable than this, or than the data.
---@param data? toise.Data
function core.save_bytes(path, content, model, data) end

---As save_bytes, for the strings that a function returns until it returns nil.
---@param path string
---@param next_piece fun(): string?
function core.save_stream(path, next_piece) end

---A file's lines, which may differ in width, read as `load` reads a table's. Titles and a header
---are among them.
---@param path string
---@param options? table Those of `load` that say how to read a file.
---@param most integer How many cells of each line to give, at most.
---@return (number|string)[][] lines Each has its number in the file, and then its cells.
function core.load_cells(path, options, most) end

---One data set of documents and queries, from `queries` and `qrels` or from pairs. It is nil for
---pairs that match rows of one kind.
---@param rows toise.Data|toise.Rows
---@param options toise.FitOptions
---@return toise.Data?
function core.retrieval(rows, options) end

---Whether a spreadsheet could run the text, so that in CSV it needs an apostrophe in front.
---@param text string
---@return boolean
function core.is_formula(text) end

---The schema of `load`'s options.
---@return toise.Option[]
function core.load_options() end

---A part from its name, or from another part.
---@param kind string
---@param name string|toise.Part
---@param options? table
---@return toise.Part
function core.part(kind, name, options) end

---Makes a plugin of Lua functions.
---@param kind string
---@param definition toise.Definition
---@param more_keys? string Keys of the definition that the caller has read.
---@return toise.Constructor
function core.define(kind, definition, more_keys) end

---What a plugin written in Lua is made of; nothing for any other.
---@param of toise.Part|function|string a part, a constructor, or a kind
---@param name? string with a kind
---@return table<string, any>? slots Its functions, and the defaults under `options`.
---@return integer? flags
function core.definition(of, name) end

---Minimises a cost on a manifold; with lists, on their product.
---@param problem toise.Problem
---@return toise.Matrix point
---@return toise.Report report
function core.minimize(problem) end

---Opens and describes a plugin, given its kind and name or a part.
---@param kind string|toise.Part
---@param name? string
---@return toise.Plugin
function core.plugin(kind, name) end

---Raises unless the plugin opens.
---@param kind string
---@param name string
function core.find_plugin(kind, name) end

---Lists plugins without opening any.
---@param kind? string
---@return toise.Listing[]
function core.plugins(kind) end

---Loads a shared object; its name then finds it.
---@param path string
---@return toise.Plugin
function core.load_plugin(path) end

---The names of the laws that a part of this kind, with these flags, must keep.
---@param part toise.Part
---@return string[]
function core.laws(part) end

---Tests one of them, and says what to fix if the part breaks it.
---@param part toise.Part
---@param number integer
---@param data? toise.Data|toise.Rows In place of the built-in rows.
---@return string? fault
---@return string? skipped Why the law could not use the data.
function core.try_law(part, number, data) end

---The fewest digits that read back as exactly this number, with a point in every locale.
---@param number number
---@return string
function core.number_text(number) end

---Lines of CSV, in which a number is exact and a string stays text.
---@param cells (string|number)[] One line's after another's.
---@param width integer How many a line has.
---@return string
function core.csv_lines(cells, width) end

---The columns that a line without control characters takes on a terminal.
---@param line string
---@return integer
function core.text_width(line) end

---The text or the category's name behind a cell of a data set that is still in use.
---@param cell number
---@return string
function core.cell_text(cell) end

---A list, or { keys =, values = } for an object with those keys in that order, as JSON. A key
---without a value, and a number that is not finite, are null.
---@param value table
---@return string
function core.json(value) end

---The findings of toise.audit, without its methods.
---@param data toise.Data
---@param options? toise.AuditOptions
---@return table
function core.audit(data, options) end

---Runs trials in parallel. An error in `finished` stops them, and is raised again.
---@param trials toise.Trial[]
---@param finished fun(index: integer, outcome: toise.Outcome)
function core.run_trials(trials, finished) end

---An unrelated seed for each list of coordinates.
---@param seed integer
---@param ... number|string
---@return integer
function core.mix(seed, ...) end

---The rows with these pairs or triplets in place of any labels or targets, for trials. Pairs of a
---query and its document make it a data set of documents and queries.
---@param data toise.Data
---@param tuples { similar?: integer[][], dissimilar?: integer[][], triplets?: integer[][] }
---@return toise.Data
function core.judged_by_pairs(data, tuples) end

---Warns of each column that alone gives the labels or targets away.
---@param data toise.Data
function core.warn_of_leaks(data) end

---A hash of the content of a data set, matrix, part or plain value.
---@param value any
---@return integer
function core.hash(value) end

---Sets limits, and returns them all.
---@param limits? { threads?: integer, memory?: string|number, processes?: integer, isa?: string }
---@return toise.Limits
function core.configure(limits) end

---The limits, and the memory in use.
---@return toise.Limits
function core.limits() end

---Wall time in seconds, from an arbitrary origin.
---@return number
function core.clock() end

---"matrix", "data", "part", "model", "online" or "batches"; nil for anything else.
---@param value any
---@return string?
function core.type(value) end

---Gives a warning. Inside a slot it goes to the model's report.
---@param message string
function core.warn(message) end

---Sets the function that hears warnings, and returns the one before.
---@param hook? fun(message: string)
---@return function?
function core.on_warning(hook) end

---Sets the function that hears progress, and returns the one before.
---@param hook? fun(task: string, done: integer, total: integer)
---@return function?
function core.on_progress(hook) end

---Whether the host has asked to stop, as the program does after Ctrl-C.
---@return boolean
function core.interrupted() end

---Whether a file is a terminal.
---@param file file*
---@return boolean
function core.is_terminal(file) end

---What a path names, without opening it; nil and the reason if that is nothing. Two paths with one
---`identity` name one file.
---@param path string
---@return { type: "file"|"folder"|"stream", identity: string, writable: boolean }?
---@return string? reason
function core.stat(path) end

---Makes every file that the process creates from now on no more readable than this one.
---@param path string
function core.tighten_umask(path) end

---Raises a message, after the position of the user's call.
---@param message string
function core.fail(message) end

---Raises for a key that is not among the names, and suggests the nearest.
---@param options table
---@param names string Separated by blanks.
---@param owner string What takes the options.
function core.check_options(options, names, owner) end

---Locks an open file until it is closed; false if another holds its lock.
---@param file file*
---@return boolean
function core.lock_file(file) end

---Cuts an open file to this size.
---@param file file*
---@param size integer
---@return boolean? done
---@return string? problem
function core.truncate_file(file, size) end

---Waits until what was written is on the disk.
---@param file file*
---@return boolean? done
---@return string? problem
function core.sync_file(file) end

return core
