---@meta _

---@class toise.Definition
---@field name string
---@field help? string
---@field options? table<string, any> The defaults.
---@field validate? fun(options: table) Raises if the options do not fit together.

---@class toise.LossDefinition: toise.Definition
---@field value? fun(t: toise.Matrix, dimension: integer, options: table): any In place of evaluate.
---@field evaluate? fun(t: toise.Matrix, dimension: integer, options: table): any, any
---@field scale_invariant? boolean
---@field linear? boolean

---@class toise.GeneratorDefinition: toise.Definition
---@field points fun(data: toise.Data, options: table): toise.Rows
---@field by_label? boolean

---@alias toise.Point toise.Matrix
---@alias toise.Tangent toise.Matrix

---@class toise.ManifoldDefinition: toise.Definition
---@field project fun(matrix: toise.Matrix, options: table): toise.Point?
---@field retract fun(point: toise.Point, tangent: toise.Tangent, options: table): toise.Point?
---@field gradient fun(point: toise.Point, euclidean: toise.Matrix, options: table): toise.Tangent
---@field matrix? fun(point: toise.Point, options: table): toise.Matrix
---@field factor? fun(point: toise.Point, options: table): toise.Matrix
---@field inner? fun(point: toise.Point, a: toise.Tangent, b: toise.Tangent, options: table): number
---@field transport? fun(from: toise.Point, to: toise.Point, v: toise.Tangent, options: table): any
---@field distance2? fun(a: toise.Point, b: toise.Point, options: table): number, any, any
---@field distance2_value? fun(a: toise.Matrix, b: toise.Matrix, options: table): any
---@field log? fun(a: toise.Point, b: toise.Point, options: table): toise.Tangent
---@field exp? fun(point: toise.Point, tangent: toise.Tangent, options: table): toise.Point?
---@field mean? fun(points: toise.Point[], weights: number[], options: table): toise.Point
---@field distances2? fun(point: toise.Point, points: toise.Point[], options: table): toise.Rows
---@field nonpositive_curvature? boolean
---@field positive_definite? boolean
---@field unit_determinant? boolean
---@field axis_aligned? boolean
---@field bounded_cone? boolean
---@field unconstrained? boolean

---The fields `last_...` are nil at iteration 0.
---@class toise.Search
---@field iteration integer
---@field cost number
---@field last_cost number
---@field last_length number
---@field last_direction toise.Tangent
---@field last_gradient toise.Tangent
---@field inner fun(a: toise.Tangent, b: toise.Tangent): number
---@field transport fun(tangent: toise.Tangent): toise.Tangent

---@class toise.OptimizerDefinition: toise.Definition
---@field start? fun(dimension: integer, options: table): any
---@field step fun(state: any, gradient: toise.Tangent, search: toise.Search, options: table): ...

---@class toise.ObjectiveDefinition: toise.Definition
---@field kinked? boolean
---@field binds_once? boolean
---@field bind? fun(data: toise.Data, options: table): any
---With `parameters`, the slots after it get their table and the batch's rows before the options.
---@field parameters? fun(state: any, z: toise.Matrix, rows: integer[], options: table): table
---@field value? fun(state: any, z: toise.Matrix, ...: any): any In place of evaluate.
---@field evaluate? fun(state: any, z: toise.Matrix, ...: any): number, toise.Rows, table?
---@field start_scale? fun(state: any, z: toise.Matrix, ...: any): number
---@field refresh? fun(state: any, z: toise.Matrix, last: boolean, ...: any): boolean?

---@alias toise.Parameters table<string, toise.Matrix>
---@alias toise.Learning table<string, { manifold?: toise.Part|string, rate?: number }>

---@class toise.MapDefinition: toise.Definition
---@field start fun(inputs: integer, dims: integer, options: table): table, toise.Learning?
---@field value? fun(parameters: toise.Parameters, x: toise.Matrix, options: table): any
---@field forward_doubles? fun(parameters: toise.Parameters, x: toise.Matrix, options: table): any
---@field backward_doubles? fun(parameters: table, x: any, by_z: any, options: table): any
---@field isotropic? boolean
---@field averages? boolean

---@class toise.KernelDefinition: toise.Definition
---@field tile fun(a: toise.Matrix, b: toise.Matrix, options: table): toise.Rows
---@field resolve? fun(x: toise.Matrix, options: table): table?

---What `fit` returns if the learner has `transform`, `predict` or `distance`.
---@class toise.Fitted
---@field state? any Numbers, strings, booleans, matrices, parts, and tables of those.
---@field holds_rows? boolean False says that the state holds no training row.
---@field classes? string[] What `predict` chooses among, if not the data's classes.
---@field report? table
---@field left_out? toise.Rows

---@alias toise.Learned toise.Rows|toise.Model|toise.Fitted
---@alias toise.Fit fun(data: toise.Data, options: table): toise.Learned, toise.Rows?, table?, any

---`fit` returns L or a model; then optionally a centre, a table for the report, and with
---`leaves_out` the left-out predictions. Or it returns a toise.Fitted alone.
---@class toise.LearnerDefinition: toise.Definition
---@field fit toise.Fit
---@field transform? fun(state: any, x: toise.Matrix, options: table): toise.Rows
---@field predict? fun(state: any, x: toise.Matrix, options: table): toise.Rows|string[]
---@field distance? fun(state: any, a: toise.Matrix, b: toise.Matrix, options: table): toise.Rows
---@field needs_labels? boolean
---@field takes_pairs? boolean
---@field takes_triplets? boolean
---@field takes_targets? boolean
---@field takes_missing? boolean
---@field takes_weights? boolean
---@field leaves_out? boolean
---@field unsupervised? boolean

---What `score` gets in place of a model, with `of_predictions` or `of_probabilities`.
---@class toise.Predictions
---@field classes string[]
---@field predicted? string[]|number[]
---@field probabilities? toise.Matrix

---@class toise.MeasureDefinition: toise.Definition
---@field score fun(model: toise.Model|toise.Predictions, data: toise.Data, options: table): number
---@field lower_is_better? boolean
---@field of_targets? boolean
---@field wants_mean? boolean
---@field of_predictions? boolean
---@field of_probabilities? boolean
---@field of_neighbors? boolean
---@field equal_classes? boolean
---@field takes_weights? boolean

---@class toise.Define
---@field learner fun(definition: toise.LearnerDefinition): toise.Constructor
---@field measure fun(definition: toise.MeasureDefinition): toise.Constructor
---@field loss fun(definition: toise.LossDefinition): toise.Constructor
---@field generator fun(definition: toise.GeneratorDefinition): toise.Constructor
---@field manifold fun(definition: toise.ManifoldDefinition): toise.Constructor
---@field optimizer fun(definition: toise.OptimizerDefinition): toise.Constructor
---@field objective fun(definition: toise.ObjectiveDefinition): toise.Constructor
---@field map fun(definition: toise.MapDefinition): toise.Constructor
---@field kernel fun(definition: toise.KernelDefinition): toise.Constructor
