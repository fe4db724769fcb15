/* Learning from batches. The state holds the sums of the rows against their classes' indicators,
 * which any generator that goes by label turns into sums against its points; or the sums against
 * their targets, with 0 classes. With a kernel, it also holds the basis that the first batch
 * decided. */
#include "rml.h"
#include "stored_sums.h"

#include "triangle.h"
#include <toise/kit/kernels.h>

#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/loss.h>

/* Sets `key` in the state to its value in another, if that has one. */
static toise_status take(toise_context *context, const toise_map *from, const char *key,
                         toise_map *state)
{
    const toise_value value = toise_map_get(from, key);
    return value.type == TOISE_NIL ? TOISE_OK : toise_map_set(context, state, key, value);
}

static toise_status take_basis(toise_context *context, const toise_map *from, toise_map *state)
{
    TOISE_TRY(take(context, from, "kernel", state));
    TOISE_TRY(take(context, from, "landmarks", state));
    return take(context, from, "factor", state);
}

static bool has(const toise_map *state, const char *key)
{
    return toise_map_find(state, key) >= 0;
}

toise_status start_online(const void *self, toise_context *context, toise_online_call *call)
{
    const rml *learner = self;
    if (!toise_part_is(learner->generator, TOISE_BY_LABEL)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rml cannot learn online with generator %s, whose points depend on all "
                          "the rows: use one that is by_label, such as classes",
                          toise_part_plugin(learner->generator)->name);
    }
    if (!toise_part_is(learner->loss, TOISE_LINEAR)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rml cannot learn online with loss %s, which goes over the rows again "
                          "and again: use gaussian",
                          toise_part_plugin(learner->loss)->name);
    }
    if (learner->kernel && learner->landmarks.type == TOISE_NIL) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rml cannot learn online with an exact kernel, which keeps every row: "
                          "give landmarks, as in landmarks = 1000");
    }
    return take_basis(context, call->other, call->state);
}

/* Draws what one fit on these rows would. */
static toise_status decide_basis(toise_context *context, const rml *learner,
                                 toise_online_call *call)
{
    const toise_matrix x = call->batch->x;
    const int64_t count = toise_count_landmarks(learner->landmarks, x.rows);
    TOISE_TRY(toise_require_nystroem_memory(context, count, 5));
    toise_part *kernel = NULL;
    const toise_array *landmarks = NULL;
    toise_array *factor = NULL;
    TOISE_HOLD(context, kernel,
               toise_kernel_resolve(context, learner->kernel, x, call->seed, &kernel));
    TOISE_TRY(toise_choose_landmarks(context, learner->landmarks, x, &landmarks));
    TOISE_HOLD(context, factor, new_triangle(context, count, &factor));
    TOISE_TRY(toise_factor_landmarks(context,
                                     &(toise_nystroem){kernel, landmarks->matrix, factor->matrix}));
    /* The options alone, since another process may know the kernel by no name. */
    TOISE_TRY(
        toise_map_set(context, call->state, "kernel", toise_map_value(toise_part_options(kernel))));
    TOISE_TRY(toise_map_set(context, call->state, "landmarks", toise_array_value(landmarks)));
    return toise_map_set(context, call->state, "factor", toise_array_value(factor));
}

static toise_status view_basis(toise_context *context, const rml *learner, const toise_map *state,
                               int64_t inputs, toise_nystroem *basis)
{
    toise_value options;
    toise_part *kernel = NULL;
    TOISE_TRY(toise_expect(context, state, "kernel", TOISE_MAP, &options));
    TOISE_HOLD(context, kernel,
               toise_part_of(context, toise_part_plugin(learner->kernel), options, &kernel));
    basis->kernel = kernel;
    TOISE_TRY(toise_expect_matrix(context, state, "landmarks", -1, inputs, &basis->landmarks));
    const int64_t count = basis->landmarks.rows;
    return toise_expect_matrix(context, state, "factor", count, count, &basis->factor);
}

/* The columns of the sums: one for each class, or one for the targets. */
static int64_t outputs_of(int64_t class_count)
{
    return class_count > 0 ? class_count : 1;
}

/* Refuses rows of this many classes if they have targets and the others have labels. */
static toise_status require_one_kind(toise_context *context, const toise_online_call *call,
                                     int64_t classes)
{
    return classes > 0 || call->class_count == 0
               ? TOISE_OK
               : TOISE_FAIL(
                     context, TOISE_INVALID,
                     "an online fit cannot mix rows that have labels with rows that have targets");
}

/* The problem that the state poses, and the sums so far in scratch, widened to all the classes. */
static toise_status read_state(toise_context *context, const rml *learner,
                               const toise_online_call *call, problem *task, toise_sums *total)
{
    *task = (problem){.form = learner->kernel ? NYSTROEM : PRIMAL,
                      .lambda = given_lambda(learner),
                      .dims = learner->dims,
                      .has_targets = call->class_count == 0};
    int64_t width = call->inputs;
    if (learner->kernel) {
        TOISE_TRY(view_basis(context, learner, call->state, call->inputs, &task->basis));
        width = task->basis.landmarks.rows;
    } else {
        TOISE_TRY(toise_require_memory(
            context, 3.0 * (double)width * (double)width * sizeof(double),
            "online rml on so many columns", "use fewer (pca), or a kernel with landmarks"));
    }
    TOISE_TRY(toise_empty_sums(context, width, outputs_of(call->class_count), total));
    if (!has(call->state, "weight")) {
        return TOISE_OK;
    }
    int64_t classes = 0;
    toise_sums stored;
    TOISE_TRY(
        toise_expect_integer(context, call->state, "classes", 0, call->class_count, &classes));
    TOISE_TRY(require_one_kind(context, call, classes));
    TOISE_TRY(view_sums(context, call->state, width, outputs_of(classes), &stored));
    return toise_merge_sums(context, &stored, NULL, total);
}

static toise_status add_sums(toise_context *context, toise_online_call *call,
                             const toise_sums *part, toise_sums *total)
{
    TOISE_TRY(require_one_kind(context, call, call->other_classes));
    TOISE_TRY(
        toise_merge_sums(context, part, call->class_count > 0 ? call->class_map : NULL, total));
    TOISE_TRY(
        toise_map_set(context, call->state, "classes", toise_number((double)call->class_count)));
    return store_sums(context, total, call->state);
}

toise_status update_online(const void *self, toise_context *context, toise_online_call *call)
{
    const rml *learner = self;
    if (call->batch->weights) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the rows have weights, which rml cannot honour online");
    }
    if (!has(call->state, "weight")) {
        TOISE_TRY(toise_check_units(context, call->batch));
    }
    if (learner->kernel && !has(call->state, "landmarks")) {
        TOISE_TRY(decide_basis(context, learner, call));
    }
    problem task;
    toise_sums total;
    TOISE_TRY(read_state(context, learner, call, &task, &total));

    const toise_data *batch = call->batch;
    toise_regression_rows rows = {.size = sizeof rows, .x = batch->x};
    TOISE_TRY(toise_scratch_matrix(context, batch->x.rows, outputs_of(batch->class_count),
                                   &rows.targets));
    const double *targets = batch->targets;
    for (int64_t i = 0; i < batch->x.rows; i++) {
        if (batch->class_count > 0) {
            toise_row(rows.targets, i)[batch->labels[i]] = 1;
        } else {
            toise_row(rows.targets, i)[0] = targets[i];
        }
    }
    toise_sums part;
    if (learner->kernel) {
        TOISE_TRY(toise_gather_nystroem_sums(context, &task.basis, &rows, &part));
    } else {
        TOISE_TRY(toise_gather_sums(context, &rows, &part));
    }
    return add_sums(context, call, &part, &total);
}

static uint64_t hash_basis(const toise_map *state)
{
    return toise_value_hash(toise_map_get(state, "landmarks"),
                            toise_value_hash(toise_map_get(state, "kernel"), 0));
}

toise_status merge_online(const void *self, toise_context *context, toise_online_call *call)
{
    const rml *learner = self;
    if (!has(call->state, "landmarks")) {
        TOISE_TRY(take_basis(context, call->other, call->state));
    }
    if (!has(call->other, "weight")) {
        return TOISE_OK;
    }
    if (hash_basis(call->state) != hash_basis(call->other)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "these online fits cannot merge: their first batches gave them different "
                          "landmarks or kernels. Start one, and fork it after its first batch");
    }
    problem task;
    toise_sums total;
    toise_sums part;
    TOISE_TRY(read_state(context, learner, call, &task, &total));
    TOISE_TRY(
        view_sums(context, call->other, total.cross.rows, outputs_of(call->other_classes), &part));
    return add_sums(context, call, &part, &total);
}

/* Each class's point: what the generator gives for a data set with one row of each. */
toise_status class_points(toise_context *context, const rml *learner, const toise_list *classes,
                          int64_t inputs, uint64_t seed, toise_matrix *points)
{
    const int64_t count = toise_list_count(classes);
    toise_array *rows = NULL;
    int32_t *labels;
    TOISE_HOLD(context, rows, toise_array_new(context, count, inputs, &rows));
    TOISE_SCRATCH(context, labels, count);
    for (int32_t label = 0; label < count; label++) {
        labels[label] = label;
    }
    const toise_data description = {
        .size = sizeof description, .array = rows, .labels = labels, .classes = classes};
    toise_data *data = NULL;
    toise_array *made = NULL;
    TOISE_HOLD(context, data, toise_data_new(context, &description, &data));
    TOISE_HOLD(context, made,
               toise_generator_points(context, learner->generator, data, seed, &made));
    *points = made->matrix;
    return TOISE_OK;
}

/* Turns sums against the classes' indicators into sums against their points. */
static toise_status aim_at(toise_context *context, toise_matrix points, toise_sums *total)
{
    const double *shares = total->target_mean;
    toise_matrix mean;
    toise_matrix cross;
    TOISE_TRY(toise_scratch_matrix(context, 1, points.columns, &mean));
    TOISE_TRY(toise_scratch_matrix(context, total->cross.rows, points.columns, &cross));
    toise_multiply(context, TOISE_AB, toise_view(shares, 1, points.rows), points, mean);
    toise_multiply(context, TOISE_AB, total->cross, points, cross);
    total->target_scatter = 0;
    for (int64_t k = 0; k < points.rows; k++) {
        total->target_scatter +=
            total->weight * shares[k] *
            toise_distance2(context, points.columns, toise_row(points, k), mean.data);
    }
    total->target_mean = mean.data;
    total->cross = cross;
    return TOISE_OK;
}

toise_status finish_online(const void *self, toise_context *context, toise_online_call *call)
{
    problem task;
    toise_sums total;
    toise_matrix points;
    solution found;
    TOISE_TRY(read_state(context, self, call, &task, &total));
    if (total.weight == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "this online fit has seen no rows: update it with a batch first");
    }
    if (task.has_targets) {
        task.offset = total.target_mean[0];
        total.target_mean[0] = 0;
    } else {
        TOISE_TRY(class_points(context, self, call->classes, call->inputs, call->seed, &points));
        TOISE_TRY(aim_at(context, points, &total));
    }
    TOISE_TRY(solve_sums(context, &task, &total, &found));
    return add_solution(context, call->fitting, &task, &found);
}
