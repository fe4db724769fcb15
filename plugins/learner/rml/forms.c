/* The four forms of the closed solution (Theorem 1 and equation 5 of the paper). */
#include "ridge.h"
#include "rml.h"
#include "stored_sums.h"

#include "triangle.h"

#include <toise/kernel.h>

enum { BLOCK_ROWS = 256 };

/* Whether something of this size would be kept under this key. Asking first saves its copy. */
static bool worth_keeping(const toise_context *context, uint64_t key, toise_matrix square)
{
    const int64_t bytes = square.rows * square.columns * (int64_t)sizeof(double);
    return key != 0 && toise_memory_used(context) + bytes < toise_memory_limit(context) / 4;
}

static toise_value recall(const toise_context *context, uint64_t key)
{
    return key != 0 ? toise_memo_get(context, key) : toise_nil();
}

static toise_status keep_triangle(toise_context *context, uint64_t key, toise_matrix square)
{
    if (!worth_keeping(context, key, square)) {
        return TOISE_OK;
    }
    toise_array *copy = NULL;
    TOISE_HOLD(context, copy, new_triangle(context, square.rows, &copy));
    copy_triangle(square, copy->matrix);
    return toise_memo_put(context, key, toise_array_value(copy));
}

/* Multiplies each row by the root of its weight. */
static void weigh_rows(toise_context *context, const double *weights, toise_matrix a)
{
    for (int64_t i = 0; weights && i < a.rows; i++) {
        toise_scale(context, a.columns, sqrt(weights[i]), toise_row(a, i));
    }
}

/* ---- The primal and Nystroem forms: a system with a row for each feature ---- */

toise_status solve_sums(toise_context *context, const problem *task, toise_sums *total,
                        solution *found)
{
    if (task->form == NYSTROEM) {
        toise_uncenter_sums(context, total);
    }
    /* A row is one observation, whatever weight the user gave it. */
    const double rows = task->data && task->data->weights ? (double)task->x.rows : total->weight;
    const ridge system = {.kind = RIDGE_FEATURES,
                          .gram = total->scatter,
                          .right = total->cross,
                          .freedom = rows - (task->form == PRIMAL),
                          .total = total->target_scatter};
    *found = (solution){
        .center = total->origin, .intercept = total->target_mean, .lambda = task->lambda};
    toise_add_scaled(context, total->cross.rows, 1, total->shift, found->center);
    TOISE_TRY(solve_ridge(context, &system, &found->lambda, &found->coefficients));
    TOISE_TRY(limit_rank(context, &system, found->lambda, task->dims, &found->coefficients));
    if (task->form == NYSTROEM) {
        toise_solve_lower(context, TOISE_LTB, task->basis.factor, found->coefficients);
    }
    return TOISE_OK;
}

static toise_regression_rows rows_of(const problem *task, const double *weights)
{
    return (toise_regression_rows){.size = sizeof(toise_regression_rows),
                                   .x = task->x,
                                   .targets = task->points,
                                   .weights = weights,
                                   .single_precision = task->form == NYSTROEM && !task->precise};
}

static toise_status find_sums(toise_context *context, const problem *task, const double *weights,
                              toise_sums *total)
{
    const uint64_t key = weights ? 0 : task->sums_key;
    const toise_value kept = recall(context, key);
    if (kept.type == TOISE_MAP) {
        const int64_t width = task->form == PRIMAL ? task->x.columns : task->basis.landmarks.rows;
        toise_sums stored;
        TOISE_TRY(view_sums(context, kept.map, width, task->points.columns, &stored));
        TOISE_TRY(toise_empty_sums(context, width, task->points.columns, total));
        return toise_merge_sums(context, &stored, NULL, total);
    }
    const toise_regression_rows rows = rows_of(task, weights);
    if (task->form == PRIMAL) {
        TOISE_TRY(toise_gather_sums(context, &rows, total));
    } else {
        TOISE_TRY(toise_gather_nystroem_sums(context, &task->basis, &rows, total));
    }
    if (!worth_keeping(context, key, total->scatter)) {
        return TOISE_OK;
    }
    toise_map *stored = NULL;
    TOISE_HOLD(context, stored, toise_map_new(context, &stored));
    TOISE_TRY(store_sums(context, total, stored));
    return toise_memo_put(context, key, toise_map_value(stored));
}

/* ---- The dual and exact kernel forms: a system with a row for each example ---- */

/* A weighted copy about the weighted mean. Differences from the first row come first, so that a
 * large shift costs no accuracy. */
static toise_status center_rows(toise_context *context, toise_matrix a, const double *weights,
                                toise_matrix *centered, double **mean)
{
    TOISE_SCRATCH(context, *mean, a.columns);
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.columns, centered));
    toise_subtract_row(a, a.data, *centered);
    const double total = weights ? toise_sum(context, a.rows, weights) : (double)a.rows;
    for (int64_t i = 0; i < a.rows; i++) {
        toise_add_scaled(context, a.columns, (weights ? weights[i] : 1) / total,
                         toise_row(*centered, i), *mean);
    }
    toise_subtract_row(*centered, *mean, *centered);
    toise_add_scaled(context, a.columns, 1, a.data, *mean);
    weigh_rows(context, weights, *centered);
    return TOISE_OK;
}

static toise_status solve_dual(toise_context *context, const problem *task, const double *weights,
                               solution *found)
{
    const int64_t rows = task->x.rows;
    const int64_t width = task->points.columns;
    ridge system = {.kind = RIDGE_ROWS, .freedom = (double)rows - 1};
    toise_matrix x;
    TOISE_TRY(center_rows(context, task->x, weights, &x, &found->center));
    TOISE_TRY(center_rows(context, task->points, weights, &system.right, &found->intercept));
    system.total = toise_dot(context, rows * width, system.right.data, system.right.data);

    const uint64_t key = weights ? 0 : task->gram_key;
    const toise_value kept = recall(context, key);
    TOISE_TRY(scratch_triangle(context, rows, &system.gram));
    if (kept.type == TOISE_ARRAY) {
        copy_triangle(kept.array->matrix, system.gram);
    } else {
        for (int64_t first = 0; first < x.columns; first += BLOCK_ROWS) {
            toise_gram_add(context, TOISE_ABT, 1, toise_columns(x, first, BLOCK_ROWS), system.gram);
            TOISE_TRY(toise_poll(context));
        }
        TOISE_TRY(keep_triangle(context, key, system.gram));
    }
    toise_matrix dual;
    TOISE_TRY(solve_ridge(context, &system, &found->lambda, &dual));
    TOISE_TRY(limit_rank(context, &system, found->lambda, task->dims, &dual));
    TOISE_TRY(toise_scratch_matrix(context, x.columns, dual.columns, &found->coefficients));
    toise_multiply(context, TOISE_ATB, x, dual, found->coefficients);
    return TOISE_OK;
}

/* The lower triangle of D K D, where D holds the roots of the weights. */
static toise_status kernel_matrix(toise_context *context, const problem *task,
                                  const double *weights, toise_matrix *gram)
{
    const int64_t rows = task->x.rows;
    TOISE_TRY(scratch_triangle(context, rows, gram));
    const toise_value kept = recall(context, task->gram_key);
    if (kept.type == TOISE_ARRAY) {
        copy_triangle(kept.array->matrix, *gram);
    } else {
        TOISE_TRY(toise_kernel_gram(context, task->basis.kernel, task->x, *gram));
        TOISE_TRY(keep_triangle(context, task->gram_key, *gram));
    }
    for (int64_t i = 0; weights && i < rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            toise_row(*gram, i)[j] *= sqrt(weights[i] * weights[j]);
        }
    }
    return TOISE_OK;
}

/* Centred rows under the dot product sum to zero. A left-out row is then minus the sum of the
 * others, which on wide data give its point away at the least lambda. So for such a kernel matrix,
 * lambda is chosen with a small constant added to the kernel, which stands for an intercept. */
static toise_status choose_if_centred(toise_context *context, ridge system, const double *weights,
                                      double *lambda)
{
    /* The entries of uncentred rows sum to about the trace, or to far more. */
    static const double centred_share = 0.01;
    const toise_matrix gram = system.gram;
    double *roots = NULL;
    double trace = 0;
    double sum = 0;
    double total_weight = 0;
    TOISE_SCRATCH(context, roots, gram.rows);
    for (int64_t i = 0; i < gram.rows; i++) {
        const double *row = toise_row(gram, i);
        roots[i] = weights ? sqrt(weights[i]) : 1;
        total_weight += roots[i] * roots[i];
        trace += row[i];
        sum += roots[i] * (2 * toise_dot(context, i, roots, row) + roots[i] * row[i]);
    }
    const double rows = (double)gram.rows;
    if (!(sum / total_weight < centred_share * trace / rows)) {
        return TOISE_OK;
    }
    toise_matrix unused;
    TOISE_TRY(scratch_triangle(context, gram.rows, &system.gram));
    copy_triangle(gram, system.gram);
    for (int64_t i = 0; i < gram.rows; i++) {
        toise_add_scaled(context, i + 1, roots[i] * trace / (rows * total_weight), roots,
                         toise_row(system.gram, i));
    }
    system.wants_factor = false;
    return solve_ridge(context, &system, lambda, &unused);
}

static toise_status solve_kernel(toise_context *context, const problem *task, const double *weights,
                                 solution *found)
{
    ridge system = {.kind = RIDGE_KERNEL};
    TOISE_TRY(toise_scratch_copy(context, task->points, &system.right));
    weigh_rows(context, weights, system.right);
    const uint64_t key = weights ? 0 : task->factor_key;
    const toise_value factor = recall(context, key);
    if (factor.type == TOISE_ARRAY) {
        TOISE_TRY(toise_scratch_copy(context, system.right, &found->coefficients));
        toise_solve_cholesky(context, factor.array->matrix, found->coefficients);
    } else {
        system.wants_factor = key != 0;
        TOISE_TRY(kernel_matrix(context, task, weights, &system.gram));
        if (found->lambda < 0) {
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(toise_rewind(context, mark,
                                   choose_if_centred(context, system, weights, &found->lambda)));
        }
        TOISE_TRY(solve_ridge(context, &system, &found->lambda, &found->coefficients));
        TOISE_TRY(keep_triangle(context, key, system.gram));
    }
    TOISE_TRY(limit_rank(context, &system, found->lambda, task->dims, &found->coefficients));
    weigh_rows(context, weights, found->coefficients);
    return TOISE_OK;
}

/* ---- Any form ---- */

/* Whether toise_check_units could find anything. It would add a tenth to the primal form's time. */
static bool looks_uneven(toise_matrix scatter)
{
    double largest = 0;
    double least = INFINITY;
    for (int64_t j = 0; j < scatter.rows; j++) {
        const double squares = toise_row(scatter, j)[j];
        largest = fmax(largest, squares);
        least = squares > 0 ? fmin(least, squares) : least;
    }
    return largest > 1e8 * least || largest < 1e-290;
}

toise_status solve_problem(toise_context *context, const problem *task, const double *weights,
                           solution *found)
{
    *found = (solution){.lambda = task->lambda};
    if (task->form == DUAL) {
        return solve_dual(context, task, weights, found);
    }
    if (task->form == EXACT_KERNEL) {
        return solve_kernel(context, task, weights, found);
    }
    /* Where the sums serve nothing else, they need not be whitened. */
    if (task->form == NYSTROEM && task->lambda > 0 && task->dims == 0 && task->sums_key == 0) {
        TOISE_TRY(toise_scratch_matrix(context, task->basis.landmarks.rows, task->points.columns,
                                       &found->coefficients));
        const toise_regression_rows rows = rows_of(task, weights);
        const toise_status status =
            toise_nystroem_ridge(context, &task->basis, &rows, task->lambda, found->coefficients);
        if (status != TOISE_DOMAIN) {
            return status;
        }
    }
    toise_sums total;
    TOISE_TRY(find_sums(context, task, weights, &total));
    if (task->form == PRIMAL && looks_uneven(total.scatter)) {
        TOISE_TRY(toise_check_units(context, task->data));
    }
    return solve_sums(context, task, &total, found);
}

toise_status fit_points(toise_context *context, const problem *task, const solution *found,
                        toise_matrix fitted)
{
    if (task->basis.kernel) {
        const toise_expansion map = expansion_of(task, found);
        return toise_expansion_apply(context, &map, task->x, fitted);
    }
    toise_matrix room;
    TOISE_TRY(toise_scratch_copy(context, toise_rows(task->x, 0, BLOCK_ROWS), &room));
    for (int64_t first = 0; first < task->x.rows; first += BLOCK_ROWS) {
        const toise_matrix block = toise_rows(fitted, first, BLOCK_ROWS);
        const toise_matrix centered = toise_rows(room, 0, block.rows);
        toise_subtract_row(toise_rows(task->x, first, BLOCK_ROWS), found->center, centered);
        toise_multiply(context, TOISE_AB, centered, found->coefficients, block);
        for (int64_t i = 0; i < block.rows; i++) {
            toise_add_scaled(context, block.columns, 1, found->intercept, toise_row(block, i));
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}
