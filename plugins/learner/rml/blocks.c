/* The linear form on rows that are mapped or sparse. Up to some thousands of columns, the sums are
 * gathered block by block. Past that, conjugate gradients solve the system through products alone.
 */
#include "rml.h"

#include <toise/kit/blocks.h>

enum {
    MOST_SUMMED_COLUMNS = 4096,
    HELD_OUT = 5, /* One row in so many judges each lambda. */
    LAMBDAS = 9,
    MOST_ITERATIONS = 1000,
};

typedef struct {
    const problem *task; /* With labels, its `points` has a row for each class. */
    toise_sums *lanes;
} summing;

static void copy_point(const problem *task, int64_t row, toise_matrix to)
{
    toise_copy(toise_rows(task->points, task->has_targets ? row : task->data->labels[row], 1), to);
}

static toise_status sum_block(void *state, toise_context *context, int64_t lane, int64_t first,
                              toise_matrix block)
{
    const summing *job = state;
    toise_regression_rows rows = {.size = sizeof rows, .x = block};
    toise_sums part;
    TOISE_TRY(toise_scratch_matrix(context, block.rows, job->task->points.columns, &rows.targets));
    for (int64_t i = 0; i < block.rows; i++) {
        copy_point(job->task, first + i, toise_rows(rows.targets, i, 1));
    }
    TOISE_TRY(toise_gather_sums(context, &rows, &part));
    return toise_merge_sums(context, &part, NULL, &job->lanes[lane]);
}

static toise_status solve_by_sums(toise_context *context, const problem *task, solution *found)
{
    const toise_matrix x = task->x;
    const int64_t lanes = toise_lanes(context, (double)x.rows * (double)(x.columns * x.columns));
    summing job = {.task = task};
    TOISE_SCRATCH(context, job.lanes, lanes);
    for (int64_t lane = 0; lane < lanes; lane++) {
        TOISE_TRY(toise_empty_sums(context, x.columns, task->points.columns, &job.lanes[lane]));
    }
    TOISE_TRY(toise_array_visit(context, task->data->array, lanes, sum_block, &job));
    for (int64_t lane = 1; lane < lanes; lane++) {
        if (job.lanes[lane].weight > 0) {
            TOISE_TRY(toise_merge_sums(context, &job.lanes[lane], NULL, job.lanes));
        }
    }
    return solve_sums(context, task, job.lanes, found);
}

/* ---- Conjugate gradients ---- */

/* Some rows, and their points less the mean point. */
typedef struct {
    toise_array *x;
    toise_matrix points;
} sample;

typedef enum { ALL_ROWS, TRAINING_ROWS, JUDGING_ROWS } side;

static toise_status take_sample(toise_context *context, const problem *task, side wanted,
                                const double *mean_point, sample *taken)
{
    toise_random random = toise_random_from(0);
    int64_t *rows = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, rows, task->x.rows);
    for (int64_t i = 0; i < task->x.rows; i++) {
        const bool judges = toise_random_below(&random, HELD_OUT) == 0;
        if (wanted == ALL_ROWS || judges == (wanted == JUDGING_ROWS)) {
            rows[count++] = i;
        }
    }
    TOISE_HOLD(context, taken->x,
               toise_array_pick(context, task->data->array, count, rows, &taken->x));
    TOISE_TRY(toise_scratch_matrix(context, count, task->points.columns, &taken->points));
    for (int64_t i = 0; i < count; i++) {
        copy_point(task, rows[i], toise_rows(taken->points, i, 1));
    }
    toise_subtract_row(taken->points, mean_point, taken->points);
    return TOISE_OK;
}

static double inner(const toise_context *context, toise_matrix a, toise_matrix b)
{
    return toise_dot(context, a.rows * a.columns, a.data, b.data);
}

/* image = (X^T X + lambda I) b. `fitted` is room for X b. */
static toise_status apply(toise_context *context, const sample *rows, const solution *found,
                          toise_matrix b, toise_matrix fitted, toise_matrix image)
{
    TOISE_TRY(toise_array_multiply(context, TOISE_AB, rows->x, found->center, b, fitted));
    TOISE_TRY(toise_array_multiply(context, TOISE_ATB, rows->x, found->center, fitted, image));
    toise_add_scaled(context, b.rows * b.columns, found->lambda, b.data, image.data);
    return TOISE_OK;
}

/* Improves the coefficients until the residual is at most `tolerance` times the right side. */
static toise_status iterate(toise_context *context, const sample *rows, double tolerance,
                            const solution *found, bool *converged)
{
    const toise_matrix b = found->coefficients;
    const int64_t count = b.rows * b.columns;
    toise_matrix fitted;
    toise_matrix image;
    toise_matrix residual;
    toise_matrix direction;
    TOISE_TRY(toise_scratch_copy(context, rows->points, &fitted));
    TOISE_TRY(toise_scratch_copy(context, b, &image));
    TOISE_TRY(toise_scratch_copy(context, b, &residual));
    TOISE_TRY(toise_array_multiply(context, TOISE_ATB, rows->x, found->center, fitted, residual));
    const double enough = tolerance * tolerance * inner(context, residual, residual);
    TOISE_TRY(apply(context, rows, found, b, fitted, image));
    toise_add_scaled(context, count, -1, image.data, residual.data);
    TOISE_TRY(toise_scratch_copy(context, residual, &direction));
    double length2 = inner(context, residual, residual);
    for (int i = 0; i < MOST_ITERATIONS && length2 > enough; i++) {
        TOISE_TRY(apply(context, rows, found, direction, fitted, image));
        const double step = length2 / inner(context, direction, image);
        toise_add_scaled(context, count, step, direction.data, b.data);
        toise_add_scaled(context, count, -step, image.data, residual.data);
        const double next2 = inner(context, residual, residual);
        toise_scale(context, count, next2 / length2, direction.data);
        toise_add_scaled(context, count, 1, residual.data, direction.data);
        length2 = next2;
    }
    *converged = length2 <= enough;
    return TOISE_OK;
}

/* Lowers lambda tenfold from a tenth of the trace, while the held-out error falls by over 0.1 %. */
static toise_status choose_lambda(toise_context *context, const problem *task, double trace,
                                  solution *found)
{
    sample training;
    sample judging;
    toise_matrix fitted;
    solution trial = *found;
    double least = INFINITY;
    TOISE_TRY(take_sample(context, task, TRAINING_ROWS, found->intercept, &training));
    TOISE_TRY(take_sample(context, task, JUDGING_ROWS, found->intercept, &judging));
    TOISE_TRY(toise_scratch_copy(context, judging.points, &fitted));
    const toise_mark mark = toise_scratch_mark(context);
    for (int i = 1; i <= LAMBDAS; i++) {
        bool converged = false;
        trial.lambda = trace * pow(10, -i);
        TOISE_TRY(
            toise_rewind(context, mark, iterate(context, &training, 1e-2, &trial, &converged)));
        TOISE_TRY(toise_array_multiply(context, TOISE_AB, judging.x, trial.center,
                                       trial.coefficients, fitted));
        const double error = toise_distance2(context, fitted.rows * fitted.columns, fitted.data,
                                             judging.points.data);
        if (error > 0.999 * least && i > 3) {
            break;
        }
        found->lambda = error < least ? trial.lambda : found->lambda;
        least = fmin(least, error);
    }
    return TOISE_OK;
}

/* Keeps the combinations of the coefficients' columns that explain most of the points. */
static toise_status narrow(toise_context *context, const sample *rows, int64_t dims,
                           solution *found)
{
    const toise_matrix b = found->coefficients;
    toise_matrix fitted;
    toise_matrix explained;
    toise_matrix kept;
    toise_axes axes;
    TOISE_TRY(toise_scratch_copy(context, rows->points, &fitted));
    TOISE_TRY(toise_scratch_matrix(context, b.columns, b.columns, &explained));
    TOISE_TRY(toise_array_multiply(context, TOISE_AB, rows->x, found->center, b, fitted));
    toise_multiply(context, TOISE_ATB, fitted, rows->points, explained);
    toise_mirror(explained);
    TOISE_TRY(toise_leading_axes(context, explained, dims, &axes));
    TOISE_TRY(toise_axes_components(context, &axes, false, &kept));
    TOISE_TRY(toise_scratch_matrix(context, b.rows, kept.columns, &found->coefficients));
    toise_multiply(context, TOISE_AB, b, kept, found->coefficients);
    return TOISE_OK;
}

static toise_status solve_by_products(toise_context *context, const problem *task, solution *found)
{
    const toise_matrix x = task->x;
    const int64_t width = task->points.columns;
    toise_column_moments columns;
    sample all;
    bool converged = false;
    TOISE_TRY(toise_measure_array(context, task->data->array, &columns));
    *found = (solution){.center = columns.mean, .lambda = task->lambda};
    TOISE_SCRATCH(context, found->intercept, width);
    for (int64_t k = 0; k < task->data->class_count; k++) {
        toise_add_scaled(context, width, (double)task->data->class_sizes[k] / (double)x.rows,
                         toise_row(task->points, k), found->intercept);
    }
    TOISE_TRY(toise_scratch_matrix(context, x.columns, width, &found->coefficients));
    const toise_mark mark = toise_scratch_mark(context);
    if (task->lambda < 0) {
        const double trace = (double)x.rows * toise_sum(context, x.columns, columns.variance);
        TOISE_TRY(toise_rewind(context, mark, choose_lambda(context, task, trace, found)));
    }
    TOISE_TRY(take_sample(context, task, ALL_ROWS, found->intercept, &all));
    TOISE_TRY(iterate(context, &all, 1e-6, found, &converged));
    if (!converged) {
        TOISE_TRY(
            toise_warn(context, "rml did not converge in %d steps: raise lambda", MOST_ITERATIONS));
    }
    return task->dims > 0 && task->dims < width ? narrow(context, &all, task->dims, found)
                                                : TOISE_OK;
}

toise_status solve_by_blocks(toise_context *context, const problem *task, solution *found)
{
    return task->x.columns <= MOST_SUMMED_COLUMNS ? solve_by_sums(context, task, found)
                                                  : solve_by_products(context, task, found);
}
