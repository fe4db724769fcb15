/* Kernel ridge regression, on the classes' unit vectors or on the targets, under a distance that is
 * learned by its own leave-one-out error. It is kernel RML joined to metric learning on a manifold.
 *
 * The distance is learned on batches, so that its cost does not grow with the rows. The regression
 * is then solved once, on all of them. */
#include "blocks.h"
#include "codes.h"
#include "regression.h"
#include "stage.h"

typedef struct {
    const char *kernel;
    const char *map;
    const toise_part *codes;
    int64_t batch;
    int64_t max_iterations;
    double prior;
    int64_t block;
    int64_t landmarks;
    bool left_out;
} kernel_ridge;

static const toise_option options[] = {
    TOISE_CHOICE(kernel_ridge, kernel, "matern", "matern laplacian product",
                 "(1 + d) exp(-d); exp(-d); or exp(-d) with d the sum of absolute differences"),
    TOISE_CHOICE(kernel_ridge, map, "diagonal", "scalar diagonal full",
                 "What is learned: one weight, a weight for each code, or those and a matrix"),
    TOISE_SUBPART(kernel_ridge, codes, "learner", "expand", "What codes the columns first"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, batch,
                         "The rows of each step of Adam; by default 384, and up to 768 on many"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, max_iterations,
                         "The steps of Adam; by default from 20 to 200, by the map and the rows"),
    TOISE_RANGE(kernel_ridge, prior, 3, 0, 1e9, "How strongly the weights are held together"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, block,
                         "The most rows that are solved exactly together; by default all up to "
                         "4000, and then from 1500 down to 256"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, landmarks,
                         "The rows through which blocks are joined; by default as many as a block"),
    TOISE_SWITCH(kernel_ridge, left_out, false,
                 "Whether the report keeps each training row's left-out prediction"),
    {0},
};

enum {
    EXACT_ROWS = 4000,
    /* A distance overfits fewer rows than this, so they are judged in ROUNDS: each round under a
     * distance that was learned without it. */
    FEW_ROWS = 1000,
    ROUNDS = 3,
    FEWEST_ROWS = 12, /* With fewer, no distance is learned. */
    MOST_MIXED_AXES = 2048,
    STRIP = 8192,
};

/* The operations that one solution may take, if blocks of 256 rows allow it. */
static const double most_work = 6e11;

typedef struct {
    const kernel_ridge *options;
    const toise_data *data;
    outcomes wanted;
    toise_model *coder;
    metric_problem problem;
    metric learned;
    toise_matrix left_out;
    bool judged; /* Whether the rounds have filled left_out. */
    regression solution;
    toise_matrix splits;
} fitter;

static int64_t count_steps(const kernel_ridge *chosen, map_form form, int64_t rows)
{
    if (rows < FEWEST_ROWS || chosen->max_iterations > 0) {
        return rows < FEWEST_ROWS ? 0 : chosen->max_iterations;
    }
    return form == SCALAR ? 20 : (int64_t)fmax(60, fmin(200, sqrt((double)rows)));
}

/* A row costs about 8 s^2 operations, if s is the size of a block and the count of landmarks.
 * Many classes gain from a larger s; a number or two classes hardly do. */
static toise_status plan_solution(toise_context *context, fitter *self)
{
    const int64_t rows = self->data->x.rows;
    const double largest = self->data->class_count > 2 ? 1500 : 1024;
    const double affordable = fmax(256, fmin(largest, sqrt(most_work / (8 * (double)rows))));
    const int64_t usual = rows <= EXACT_ROWS ? rows : (int64_t)affordable / 32 * 32;
    const int64_t size = self->options->block > 0 ? self->options->block : usual;
    const int64_t landmarks = self->options->landmarks > 0 ? self->options->landmarks : size;
    regression *plan = &self->solution;
    plan->blocks = (rows + size - 1) / size;
    plan->landmark_count = plan->blocks == 1 ? 0 : landmarks < rows ? landmarks : rows;
    const double side = (double)rows / (double)plan->blocks + (double)plan->landmark_count;
    const double outputs = (double)(self->data->class_count + 1);
    const double coefficients = (double)plan->blocks * side * outputs;
    return toise_require_memory(
        context, 8 * (side * side + coefficients + 2 * (double)rows * outputs), "kernel_ridge",
        "lower `block` and `landmarks`, or for very many classes use knn");
}

/* Solves on embedded rows, into the arrays that the solution already has. */
static toise_status solve(toise_context *context, fitter *self, toise_floats z, double ridge,
                          int64_t *order, int64_t *landmarks)
{
    regression *plan = &self->solution;
    TOISE_TRY(cut_blocks(context, z, self->splits, order));
    toise_sample(toise_stream(context), z.rows, plan->landmark_count, landmarks);
    plan->z = z;
    plan->ridge = ridge;
    plan->order = order;
    plan->landmarks = landmarks;
    return solve_regression(context, plan);
}

/* Learns a distance without one round of the rows, or from all for -1, and adds `share` of it to
 * the result. The rows of that round are judged under it. */
static toise_status learn_round(toise_context *context, fitter *self, const int64_t *order,
                                int64_t round, double share)
{
    const int64_t total = self->problem.data->x.rows;
    int64_t *rows;
    int64_t count = 0;
    metric own;
    TOISE_SCRATCH(context, rows, 2 * total);
    for (int64_t i = 0; i < total; i++) {
        rows[count] = order[i];
        count += i % ROUNDS != round;
    }
    TOISE_TRY(make_metric(context, &self->problem, &own));
    TOISE_TRY(learn_metric(context, &self->problem, count, rows, &own));
    toise_add_scaled(context, self->problem.data->x.columns, share, own.log_weights,
                     self->learned.log_weights);
    toise_add_scaled(context, own.mixing.rows * own.mixing.rows, share, own.mixing.data,
                     self->learned.mixing.data);
    self->learned.log_ridge += share * own.log_ridge;
    if (round < 0) {
        return TOISE_OK;
    }
    toise_floats z;
    TOISE_TRY(toise_scratch_floats(context, total, self->problem.axis_count, &z));
    TOISE_TRY(embed_rows(context, &self->problem, &own, NULL, z));
    TOISE_TRY(solve(context, self, z, ridge_of(&own), rows, rows + total));
    for (int64_t i = round; i < total; i += ROUNDS) {
        toise_copy(toise_rows(self->solution.left_out, order[i], 1),
                   toise_rows(self->left_out, order[i], 1));
    }
    return TOISE_OK;
}

/* On few rows the distance is the mean of those of the rounds. */
static toise_status learn_distance(toise_context *context, fitter *self)
{
    const toise_data *sample = self->problem.data;
    const int64_t total = sample->x.rows;
    int64_t *order;
    TOISE_SCRATCH(context, order, total);
    for (int64_t i = 0; i < total; i++) {
        order[i] = sample->labels ? sample->class_rows[i] : i;
    }
    for (int64_t k = 0; k < sample->class_count; k++) {
        toise_shuffle(toise_stream(context), sample->class_sizes[k],
                      order + sample->class_start[k]);
    }
    TOISE_TRY(make_metric(context, &self->problem, &self->learned));
    self->judged = total < FEW_ROWS && self->problem.form != SCALAR;
    if (!self->judged) {
        self->left_out = self->solution.left_out;
        return learn_round(context, self, order, -1, 1);
    }
    TOISE_TRY(toise_scratch_copy(context, self->solution.left_out, &self->left_out));
    for (int64_t round = 0; round < ROUNDS; round++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(
            toise_rewind(context, mark, learn_round(context, self, order, round, 1.0 / ROUNDS)));
    }
    return TOISE_OK;
}

/* The map is (x - center) factors, and then `components` unless its data is NULL. */
typedef struct {
    double *factors;
    toise_matrix components;
} linear_map;

static toise_status write_map(toise_context *context, const fitter *self, linear_map *map)
{
    const metric_problem *problem = &self->problem;
    const int64_t inputs = problem->data->x.columns;
    map->components = (toise_matrix){0};
    TOISE_TRY(find_factors(context, problem, &self->learned, &map->factors));
    if (problem->form != FULL && problem->axis_count == inputs) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_scratch_matrix(context, inputs, problem->axis_count, &map->components));
    for (int64_t j = 0; j < inputs; j++) {
        if (problem->form == FULL) {
            toise_copy(toise_rows(self->learned.mixing, problem->axes[j], 1),
                       toise_rows(map->components, j, 1));
        }
        toise_row(map->components, j)[problem->axes[j]] += 1;
    }
    return TOISE_OK;
}

/* Strip by strip, so that the codes of many rows never exist at once. */
static toise_status embed_all(toise_context *context, const fitter *self, const linear_map *map,
                              toise_matrix z)
{
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, z.rows < STRIP ? z.rows : STRIP,
                                   self->problem.data->x.columns, &room));
    for (int64_t first = 0; first < z.rows; first += STRIP) {
        const toise_matrix strip = toise_rows(z, first, STRIP);
        const toise_matrix codes = map->components.data ? toise_rows(room, 0, strip.rows) : strip;
        TOISE_TRY(
            toise_transform(context, self->coder, toise_rows(self->data->x, first, STRIP), codes));
        for (int64_t i = 0; i < codes.rows; i++) {
            double *row = toise_row(codes, i);
            for (int64_t j = 0; j < codes.columns; j++) {
                row[j] = (row[j] - self->problem.center[j]) * map->factors[j];
            }
        }
        if (map->components.data) {
            toise_multiply(context, TOISE_AB, codes, map->components, strip);
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status save_indices(toise_context *context, toise_map *state, const char *key,
                                 int64_t count, const int64_t *indices)
{
    toise_array *array = NULL;
    TOISE_HOLD(context, array, toise_array_new(context, 1, count, &array));
    for (int64_t i = 0; i < count; i++) {
        array->matrix.data[i] = (double)indices[i];
    }
    return toise_map_set(context, state, key, toise_array_value(array));
}

/* Adds the map's stage, solves on all the rows, and saves them and their blocks. */
static toise_status solve_all(toise_context *context, fitter *self, toise_fitting *fitting,
                              toise_map *state)
{
    const int64_t count = self->data->x.rows;
    const regression *plan = &self->solution;
    linear_map map;
    toise_array *rows = NULL;
    TOISE_TRY(write_map(context, self, &map));
    TOISE_TRY(toise_add_linear_stage(context, fitting, self->problem.center, map.factors,
                                     map.components.data ? &map.components : NULL));
    TOISE_HOLD(context, rows, toise_array_new(context, count, self->problem.axis_count, &rows));
    TOISE_TRY(embed_all(context, self, &map, rows->matrix));
    TOISE_TRY(toise_map_set(context, state, "rows", toise_array_value(rows)));

    toise_floats z;
    int64_t *order;
    TOISE_TRY(toise_scratch_floats(context, count, self->problem.axis_count, &z));
    TOISE_SCRATCH(context, order, count + plan->landmark_count);
    toise_to_floats(context, rows->matrix, z);
    TOISE_TRY(solve(context, self, z, ridge_of(&self->learned), order, order + count));
    if (plan->blocks > 1) {
        TOISE_TRY(toise_map_set_matrix(context, state, "splits", self->splits));
        TOISE_TRY(save_indices(context, state, "landmarks", plan->landmark_count, plan->landmarks));
    }
    return save_indices(context, state, "order", count, order);
}

/* Brings the left-out predictions to the outcomes' units, and calibrates those of classes. */
static toise_status save_outcomes(toise_context *context, const fitter *self, toise_map *state)
{
    const toise_matrix left_out = self->left_out;
    const toise_matrix center = self->wanted.center;
    toise_scale(context, left_out.rows * left_out.columns, self->wanted.unit, left_out.data);
    for (int64_t i = 0; i < left_out.rows; i++) {
        toise_add_scaled(context, center.columns, 1, center.data, toise_row(left_out, i));
    }
    TOISE_TRY(toise_map_set_matrix(context, state, "center", center));
    if (toise_data_targets(self->data)) {
        return toise_map_set_matrix(context, state, "unit", toise_view(&self->wanted.unit, 1, 1));
    }
    toise_calibration fitted;
    toise_array *labels = NULL;
    TOISE_TRY(toise_fit_calibration(context, left_out, self->data->labels, &fitted));
    toise_calibrate(context, fitted, left_out);
    TOISE_HOLD(context, labels, toise_array_new(context, 1, left_out.rows, &labels));
    for (int64_t i = 0; i < left_out.rows; i++) {
        labels->matrix.data[i] = self->data->labels[i];
    }
    TOISE_TRY(toise_map_set(context, state, "labels", toise_array_value(labels)));
    return toise_map_set_matrix(context, state, "calibration",
                                toise_view((double[]){fitted.sharpness, fitted.power}, 1, 2));
}

static toise_status write_report(toise_context *context, const fitter *self, toise_map *report)
{
    const regression *plan = &self->solution;
    TOISE_TRY(toise_map_set(context, report, "ridge", toise_number(plan->ridge)));
    TOISE_TRY(toise_map_set(context, report, "blocks", toise_number((double)plan->blocks)));
    TOISE_TRY(
        toise_map_set(context, report, "landmarks", toise_number((double)plan->landmark_count)));
    TOISE_TRY(toise_map_set(context, report, "learned_distance",
                            toise_boolean(self->problem.form != SCALAR)));
    return self->options->left_out
               ? toise_map_set_matrix(context, report, "left_out", self->left_out)
               : TOISE_OK;
}

static toise_status prepare(toise_context *context, toise_fitting *fitting, fitter *self)
{
    const kernel_ridge *chosen = self->options;
    metric_problem *problem = &self->problem;
    problem->form = strcmp(chosen->map, "scalar") == 0 ? SCALAR
                    : strcmp(chosen->map, "full") == 0 ? FULL
                                                       : DIAGONAL;
    const double usual = fmax(384, fmin(768, 6 * sqrt((double)self->data->x.rows)));
    problem->batch =
        chosen->batch > 0 ? chosen->batch : (int64_t)usual / TILE_PADDING * TILE_PADDING;
    problem->prior = chosen->prior;
    problem->steps = count_steps(chosen, problem->form, self->data->x.rows);
    TOISE_TRY(find_shape(context, chosen->kernel, &problem->shape));
    TOISE_TRY(plan_solution(context, self));
    TOISE_TRY(find_outcomes(context, self->data, &self->wanted));
    TOISE_TRY(code_sample(context, chosen->codes, fitting, &self->wanted, problem, &self->coder));
    if (problem->form == FULL && problem->axis_count > MOST_MIXED_AXES) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a full map takes at most %d columns, not %lld: use codes = pca{ dims = "
                          "100 }, or map = \"diagonal\"",
                          MOST_MIXED_AXES, (long long)problem->axis_count);
    }
    regression *plan = &self->solution;
    plan->shape = problem->shape;
    plan->points = self->wanted.points;
    TOISE_TRY(toise_scratch_copy(context, plan->points, &plan->left_out));
    return toise_scratch_matrix(context, plan->blocks - 1, problem->axis_count + 1, &self->splits);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    fitter work = {.options = self, .data = fitting->data};
    regression *plan = &work.solution;
    toise_map *state = NULL;
    toise_array *coefficients = NULL;
    TOISE_TRY(prepare(context, fitting, &work));
    TOISE_TRY(toise_add_model(context, fitting, work.coder));
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_HOLD(context, coefficients,
               toise_array_new(context, plan->points.rows + plan->blocks * plan->landmark_count,
                               plan->points.columns, &coefficients));
    plan->coefficients = coefficients->matrix;
    TOISE_TRY(learn_distance(context, &work));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, solve_all(context, &work, fitting, state)));
    TOISE_TRY(save_outcomes(context, &work, state));
    TOISE_TRY(toise_map_set(context, state, "kernel", toise_string(work.options->kernel)));
    TOISE_TRY(toise_map_set(context, state, "coefficients", toise_array_value(coefficients)));
    TOISE_TRY(toise_add_stage(context, fitting, state));
    return write_report(context, &work, fitting->report);
}

TOISE_LEARNER(kernel_ridge,
              .help = "Kernel ridge regression under a distance learned by its leave-one-out error",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS | TOISE_TAKES_MISSING,
              .options = options, .fit = fit, .stage_size = sizeof(ridge_stage), .open = open_stage,
              .predict = predict_classes, .predict_numbers = predict_numbers,
              .probabilities = predict_probabilities, .neighbors = find_neighbors);
