/* Kernel ridge regression, on the classes' unit vectors or on the targets, under a distance that is
 * learned by its own leave-one-out error. It is kernel RML joined to metric learning on a manifold.
 *
 * The distance is learned on batches, so that its cost does not grow with the rows. The regression
 * is then solved once, on all of them. */
#include "blocks.h"
#include "codes.h"
#include "regression.h"
#include "stage.h"
#include "wild.h"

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

/* The map is (x - center) factors, and then `components` unless its data is NULL. */
typedef struct {
    double *factors;
    toise_matrix components;
} linear_map;

/* One regression. It is learned and solved on the originals: one row of each set of copies. */
typedef struct {
    const kernel_ridge *options;
    const toise_data *data;
    toise_copies copies;
    const toise_data *originals;
    outcomes wanted;
    toise_model *coder;
    metric_problem problem;
    metric learned;
    linear_map map;
    toise_matrix left_out;  /* A point for each original... */
    toise_matrix predicted; /* ...and at the end an outcome for each row. */
    regression solution;
    toise_matrix splits;
    toise_map *state;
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
    const int64_t rows = self->copies.count;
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
    if (total >= FEW_ROWS || self->problem.form == SCALAR) {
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

/* Saves some originals as their positions among all the rows. */
static toise_status save_originals(toise_context *context, const fitter *self, const char *key,
                                   int64_t count, const int64_t *originals)
{
    toise_array *array = NULL;
    TOISE_HOLD(context, array, toise_array_new(context, 1, count, &array));
    for (int64_t i = 0; i < count; i++) {
        array->matrix.data[i] = (double)self->copies.first[originals[i]];
    }
    return toise_map_set(context, self->state, key, toise_array_value(array));
}

/* Solves on all the originals, and saves the rows and their blocks. */
static toise_status solve_all(toise_context *context, fitter *self)
{
    const int64_t count = self->copies.count;
    const regression *plan = &self->solution;
    toise_array *rows = NULL;
    TOISE_HOLD(context, rows,
               toise_array_new(context, self->data->x.rows, self->problem.axis_count, &rows));
    TOISE_TRY(embed_all(context, self, &self->map, rows->matrix));
    TOISE_TRY(toise_map_set(context, self->state, "rows", toise_array_value(rows)));

    toise_floats z;
    int64_t *order;
    TOISE_TRY(toise_scratch_floats(context, count, self->problem.axis_count, &z));
    TOISE_SCRATCH(context, order, count + plan->landmark_count);
    for (int64_t i = 0; i < count; i++) {
        toise_to_floats(context, toise_rows(rows->matrix, self->copies.first[i], 1),
                        toise_floats_rows(z, i, 1));
    }
    TOISE_TRY(solve(context, self, z, ridge_of(&self->learned), order, order + count));
    if (plan->blocks > 1) {
        TOISE_TRY(toise_map_set_matrix(context, self->state, "splits", self->splits));
        TOISE_TRY(
            save_originals(context, self, "landmarks", plan->landmark_count, plan->landmarks));
    }
    return save_originals(context, self, "order", count, order);
}

static toise_status write_report(toise_context *context, const fitter *self, toise_map *report)
{
    const regression *plan = &self->solution;
    TOISE_TRY(toise_map_set(context, report, "ridge", toise_number(plan->ridge)));
    TOISE_TRY(toise_map_set(context, report, "blocks", toise_number((double)plan->blocks)));
    TOISE_TRY(
        toise_map_set(context, report, "landmarks", toise_number((double)plan->landmark_count)));
    return self->options->left_out
               ? toise_map_set_matrix(context, report, "left_out", self->predicted)
               : TOISE_OK;
}

static toise_status prepare(toise_context *context, fitter *self, const double *targets,
                            uint64_t seed)
{
    const kernel_ridge *chosen = self->options;
    metric_problem *problem = &self->problem;
    problem->form = strcmp(chosen->map, "scalar") == 0 ? SCALAR
                    : strcmp(chosen->map, "full") == 0 ? FULL
                                                       : DIAGONAL;
    const double usual = fmax(384, fmin(768, 6 * sqrt((double)self->copies.count)));
    problem->batch =
        chosen->batch > 0 ? chosen->batch : (int64_t)usual / TILE_PADDING * TILE_PADDING;
    problem->prior = chosen->prior;
    problem->steps = count_steps(chosen, problem->form, self->copies.count);
    TOISE_TRY(find_shape(context, chosen->kernel, &problem->shape));
    TOISE_TRY(plan_solution(context, self));
    TOISE_TRY(find_outcomes(context, self->data, targets, &self->copies, &self->wanted));
    TOISE_TRY(code_sample(context, chosen->codes, self->originals, seed, &self->wanted, problem,
                          &self->coder));
    if (problem->form == FULL && problem->axis_count > MOST_MIXED_AXES) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a full map takes at most %d columns, not %lld: use codes = pca{ dims = "
                          "100 }, or map = \"diagonal\"",
                          MOST_MIXED_AXES, (long long)problem->axis_count);
    }
    regression *plan = &self->solution;
    plan->shape = problem->shape;
    plan->points = self->wanted.points;
    plan->weights = self->wanted.weights;
    TOISE_TRY(toise_scratch_copy(context, plan->points, &plan->left_out));
    return toise_scratch_matrix(context, plan->blocks - 1, problem->axis_count + 1, &self->splits);
}

/* `targets` stands in for the data's, and is NULL for classes. */
static toise_status regress(toise_context *context, fitter *self, const double *targets,
                            uint64_t seed)
{
    regression *plan = &self->solution;
    toise_array *coefficients = NULL;
    TOISE_TRY(prepare(context, self, targets, seed));
    TOISE_HOLD(context, self->state, toise_map_new(context, &self->state));
    TOISE_HOLD(context, coefficients,
               toise_array_new(context, plan->points.rows + plan->blocks * plan->landmark_count,
                               plan->points.columns, &coefficients));
    TOISE_TRY(toise_map_set(context, self->state, "coefficients", toise_array_value(coefficients)));
    plan->coefficients = coefficients->matrix;
    TOISE_TRY(learn_distance(context, self));
    TOISE_TRY(write_map(context, self, &self->map));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, solve_all(context, self)));
    return restore_outcomes(context, &self->wanted, self->data, &self->copies, self->left_out,
                            &self->predicted);
}

/* Replaces a regression by one on tamed targets, if that predicts the true ones better. */
static toise_status try_taming(toise_context *context, fitter *self, uint64_t seed)
{
    tamed_targets tamed;
    TOISE_TRY(tame_targets(context, self->data, &tamed));
    if (tamed.count == 0) {
        return TOISE_OK;
    }
    fitter other = *self;
    TOISE_TRY(regress(context, &other, tamed.targets, seed));
    if (predicts_better(self->data, self->predicted.data, other.predicted.data)) {
        return TOISE_OK;
    }
    *self = other;
    return toise_warn(context,
                      "%lld of the targets lie far outside the others, which run from %g to %g, "
                      "and no column explains them: check them for errors",
                      (long long)tamed.count, tamed.low, tamed.high);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const double *targets = fitting->data->targets;
    fitter work = {.options = self, .data = fitting->data};
    TOISE_TRY(toise_find_copies(context, work.data, &work.copies));
    TOISE_TRY(toise_without_copies(context, work.data, &work.copies, &work.originals));
    TOISE_TRY(regress(context, &work, targets, fitting->seed));
    if (targets) {
        TOISE_TRY(try_taming(context, &work, fitting->seed));
    }
    TOISE_TRY(toise_add_model(context, fitting, work.coder));
    TOISE_TRY(toise_add_linear_stage(context, fitting, work.problem.center, work.map.factors,
                                     work.map.components.data ? &work.map.components : NULL));
    TOISE_TRY(save_outcomes(context, &work.wanted, work.data, work.predicted, work.state));
    TOISE_TRY(toise_map_set(context, work.state, "kernel", toise_string(work.options->kernel)));
    TOISE_TRY(toise_add_stage(context, fitting, work.state));
    fitting->fixed_distance = work.problem.form == SCALAR;
    if (fitting->left_out.data) {
        toise_copy(work.predicted, fitting->left_out);
    }
    return write_report(context, &work, fitting->report);
}

TOISE_LEARNER(kernel_ridge,
              .help = "Kernel ridge regression under a distance learned by its leave-one-out error",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS | TOISE_TAKES_MISSING |
                       TOISE_LEAVES_OUT,
              .options = options, .fit = fit, .stage_size = sizeof(ridge_stage), .open = open_stage,
              .predict = predict_classes, .predict_numbers = predict_numbers,
              .probabilities = predict_probabilities, .neighbors = find_neighbors);
