/* Solves the regression under the learned map, and finds each original's left-out prediction. */
#include "blocks.h"
#include "fitter.h"
#include "robust.h"
#include "stage.h"
#include "work.h"

#include <toise/loss.h>

enum { STRIP = 2048 };

toise_status plan_solution(toise_context *context, fitter *self)
{
    const int64_t rows = self->copies.count;
    const partition chosen = plan_partition(rows, self->data->class_count, toise_effort(context),
                                            self->options->block, self->options->landmarks);
    regression *plan = &self->solution;
    plan->blocks = chosen.blocks;
    plan->landmark_count = chosen.landmarks;
    const double side = (double)rows / (double)plan->blocks + (double)plan->landmark_count;
    const double outputs = (double)(self->data->class_count + 1);
    const double coefficients = (double)plan->blocks * side * outputs;
    return toise_require_memory(
        context, 8 * (side * side + coefficients + 2 * (double)rows * outputs), "kernel_ridge",
        "lower `block` and `landmarks`, or for very many classes use knn");
}

/* The kernel sees only floats, and a model file stores those in half the room. */
static void round_to_floats(toise_matrix z)
{
    for (int64_t i = 0; i < z.rows * z.columns; i++) {
        z.data[i] = narrow(z.data[i]);
    }
}

/* Strip by strip, so that the codes of many rows never exist at once. */
static toise_status embed_all(toise_context *context, const fitter *self, toise_matrix z)
{
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, z.rows < STRIP ? z.rows : STRIP,
                                   self->sample->x.columns, &room));
    for (int64_t first = 0; first < z.rows; first += STRIP) {
        const toise_matrix strip = toise_rows(z, first, STRIP);
        const toise_matrix codes = toise_rows(room, 0, strip.rows);
        TOISE_TRY(
            toise_transform(context, self->coder, toise_rows(self->data->x, first, STRIP), codes));
        TOISE_TRY(toise_trained_embed(context, self->map, codes, strip));
        round_to_floats(strip);
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status measure_map(toise_context *context, const fitter *self, const toise_trained *map,
                         int64_t count, double *explained)
{
    const toise_matrix x = self->sample->x;
    const int64_t width = self->wanted.points.columns;
    count = count < x.rows ? count : x.rows;
    int64_t *rows;
    TOISE_SCRATCH(context, rows, count);
    toise_sample(toise_stream(context), x.rows, count, rows);
    TOISE_TRY(thin_rows(context, self->sample, &count, rows));

    regression plan = {.ridge = ridge_of(map), .blocks = 1, .order = rows};
    toise_matrix codes;
    toise_matrix z;
    TOISE_TRY(toise_scratch_matrix(context, count, x.columns, &codes));
    TOISE_TRY(toise_scratch_matrix(context, count, map->pass.outputs, &z));
    TOISE_TRY(toise_scratch_floats(context, count, z.columns, &plan.z));
    TOISE_TRY(toise_scratch_matrix(context, count, width, &plan.points));
    TOISE_TRY(toise_scratch_matrix(context, count, width, &plan.coefficients));
    TOISE_TRY(toise_scratch_matrix(context, count, width, &plan.left_out));
    toise_gather(x, rows, codes);
    TOISE_TRY(toise_trained_embed(context, map, codes, z));
    toise_to_floats(context, z, plan.z);
    for (int64_t i = 0; i < count; i++) {
        const int64_t original = self->sampled ? self->sampled[rows[i]] : rows[i];
        toise_copy(toise_rows(self->wanted.points, original, 1), toise_rows(plan.points, i, 1));
        rows[i] = i;
    }
    TOISE_TRY(toise_resolve_for_map(context, self->options->kernel, z.columns, &plan.kernel));
    TOISE_TRY(solve_regression(context, &plan));
    const double total = toise_dot(context, count * width, plan.points.data, plan.points.data);
    const double rest =
        toise_distance2(context, count * width, plan.points.data, plan.left_out.data);
    *explained = total > 0 ? 1 - rest / total : 0;
    return TOISE_OK;
}

/* Solves on the embedded originals. `ignored` is NULL, or marks the rows on whose outcomes no other
 * row's weight may depend. The plan's order and landmarks, and `splits`, are then in scratch. */
static toise_status solve(toise_context *context, fitter *self, toise_floats z, double ridge,
                          const bool *ignored, toise_matrix *splits)
{
    regression *plan = &self->solution;
    int64_t *order;
    int64_t *landmarks;
    TOISE_SCRATCH(context, order, z.rows);
    TOISE_SCRATCH(context, landmarks, plan->landmark_count);
    TOISE_TRY(toise_scratch_matrix(context, plan->blocks - 1, z.columns + 1, splits));
    TOISE_TRY(cut_blocks(context, z, *splits, order));
    toise_sample(toise_stream(context), z.rows, plan->landmark_count, landmarks);
    plan->z = z;
    plan->ridge = ridge;
    plan->order = order;
    plan->landmarks = landmarks;
    plan->weights = self->weights;
    if (!toise_part_is(self->options->loss, TOISE_LINEAR)) {
        TOISE_TRY(reweigh(context, self->options->loss, ignored, plan));
    }
    return solve_regression(context, plan);
}

/* Finds the left-out predictions of one fold. `z` is the originals under the model's map. */
static toise_status judge_fold(toise_context *context, fitter *self, toise_floats z, int fold)
{
    const toise_trained *map = self->map;
    if (self->fold_maps[fold]) {
        map = self->fold_maps[fold];
        toise_matrix embedded;
        TOISE_TRY(toise_scratch_matrix(context, z.rows, z.columns, &embedded));
        TOISE_TRY(toise_scratch_floats(context, z.rows, z.columns, &z));
        TOISE_TRY(toise_trained_embed(context, map, self->sample->x, embedded));
        toise_to_floats(context, embedded, z);
    }
    bool *in_fold;
    TOISE_SCRATCH(context, in_fold, z.rows);
    for (int64_t i = 0; i < z.rows; i++) {
        in_fold[i] = self->folds[i] == fold;
    }
    toise_matrix splits;
    TOISE_TRY(solve(context, self, z, ridge_of(map), in_fold, &splits));
    for (int64_t i = 0; i < z.rows; i++) {
        if (in_fold[i]) {
            toise_copy(toise_rows(self->solution.left_out, i, 1), toise_rows(self->left_out, i, 1));
        }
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

static toise_status solve_and_save(toise_context *context, fitter *self, bool by_folds)
{
    const int64_t count = self->copies.count;
    const int64_t width = self->map->pass.outputs;
    toise_array *rows = NULL;
    TOISE_HOLD(context, rows, toise_array_new(context, self->data->x.rows, width, &rows));
    TOISE_TRY(embed_all(context, self, rows->matrix));
    TOISE_TRY(toise_map_set(context, self->state, "rows", toise_array_value(rows)));

    toise_floats z;
    TOISE_TRY(toise_scratch_floats(context, count, width, &z));
    for (int64_t i = 0; i < count; i++) {
        toise_to_floats(context, toise_rows(rows->matrix, self->copies.first[i], 1),
                        toise_floats_rows(z, i, 1));
    }
    for (int fold = 0; by_folds && fold < FOLDS; fold++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, judge_fold(context, self, z, fold)));
    }
    toise_matrix splits;
    TOISE_TRY(solve(context, self, z, ridge_of(self->map), NULL, &splits));
    const regression *plan = &self->solution;
    if (plan->blocks > 1) {
        TOISE_TRY(toise_map_set_matrix(context, self->state, "splits", splits));
        TOISE_TRY(
            save_originals(context, self, "landmarks", plan->landmark_count, plan->landmarks));
    }
    return save_originals(context, self, "order", count, plan->order);
}

toise_status solve_all(toise_context *context, fitter *self)
{
    regression *plan = &self->solution;
    plan->points = self->wanted.points;
    plan->of_classes = !self->data->targets;
    TOISE_TRY(toise_resolve_for_map(context, self->options->kernel, self->map->pass.outputs,
                                    &plan->kernel));
    toise_array *coefficients = NULL;
    TOISE_HOLD(context, coefficients,
               toise_array_new(context, plan->points.rows + plan->blocks * plan->landmark_count,
                               plan->points.columns, &coefficients));
    plan->coefficients = coefficients->matrix;
    TOISE_SCRATCH(context, plan->intercept, plan->points.columns);
    TOISE_HOLD(context, self->state, toise_map_new(context, &self->state));
    TOISE_TRY(toise_map_set(context, self->state, "kernel", toise_part_value(plan->kernel)));
    TOISE_TRY(toise_map_set(context, self->state, "coefficients", toise_array_value(coefficients)));

    TOISE_TRY(toise_scratch_copy(context, plan->points, &plan->left_out));
    self->left_out = plan->left_out;
    const bool by_folds = self->fold_maps[0] || !toise_part_is(self->options->loss, TOISE_LINEAR);
    if (by_folds) {
        TOISE_TRY(toise_scratch_copy(context, plan->points, &self->left_out));
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, solve_and_save(context, self, by_folds));
}
