/* Moments and principal axes of rows that are read by blocks. */
#include "statistics/axes.h"

#include <float.h>
#include <math.h>
#include <toise/kit/blocks.h>
#include <toise/parallel.h>
#include <toise/random.h>
#include <toise/vector.h>

enum {
    MOST_EXACT_COLUMNS = 2048,
    EXTRA_AXES = 16, /* Subspace iteration finds an axis sooner if it also follows the next few. */
    ROUNDS = 8,
};

/* Each lane sums into its own rows of `sums`. */
typedef struct {
    const double *center;
    toise_matrix sums;
} summing;

static toise_status add_powers(void *state, toise_context *context, int64_t lane, int64_t first,
                               toise_matrix block)
{
    const summing *job = state;
    double *restrict sums = toise_row(job->sums, 2 * lane);
    double *restrict squares = toise_row(job->sums, 2 * lane + 1);
    for (int64_t i = 0; i < block.rows; i++) {
        for (int64_t j = 0; j < block.columns; j++) {
            const double offset = toise_row(block, i)[j] - job->center[j];
            sums[j] += offset;
            squares[j] += offset * offset;
        }
    }
    return TOISE_OK;
}

/* Visits the rows, and gives in scratch the total of the lanes' sums, each `height` rows high. */
static toise_status sum_blocks(toise_context *context, const toise_array *array,
                               const double *center, toise_block_visitor add, int64_t height,
                               toise_matrix *total)
{
    const toise_matrix shape = array->matrix;
    const int64_t lanes =
        toise_lanes(context, (double)shape.rows * (double)shape.columns * (double)height);
    summing job = {.center = center};
    TOISE_TRY(toise_scratch_matrix(context, lanes * height, shape.columns, &job.sums));
    TOISE_TRY(toise_array_visit(context, array, lanes, add, &job));
    *total = toise_rows(job.sums, 0, height);
    for (int64_t lane = 1; lane < lanes; lane++) {
        toise_add_scaled(context, height * shape.columns, 1, toise_row(job.sums, lane * height),
                         total->data);
    }
    return TOISE_OK;
}

/* Sums are taken about the first row, so that a far origin costs no digits. */
static toise_status dense_moments(toise_context *context, const toise_array *array, double *mean,
                                  double *variance)
{
    const toise_matrix shape = array->matrix;
    toise_matrix sums;
    TOISE_TRY(toise_array_read(context, array, 0, toise_view(mean, 1, shape.columns)));
    TOISE_TRY(sum_blocks(context, array, mean, add_powers, 2, &sums));
    for (int64_t j = 0; j < shape.columns; j++) {
        const double offset = toise_row(sums, 0)[j] / (double)shape.rows;
        mean[j] += offset;
        variance[j] = toise_row(sums, 1)[j] / (double)shape.rows - offset * offset;
    }
    return TOISE_OK;
}

/* The means and population variances of a sparse array's columns. Both start as zeros. */
static toise_status sparse_moments(toise_context *context, const toise_array *array, double *mean,
                                   double *variance)
{
    const double rows = (double)array->matrix.rows;
    double *entries = NULL; /* How many each column has. */
    TOISE_SCRATCH(context, entries, array->matrix.columns);
    for (int64_t i = 0; i < array->matrix.rows; i++) {
        const toise_sparse_row row = toise_array_sparse_row(array, i);
        for (int64_t k = 0; k < row.count; k++) {
            /* Welford's update, which leaves a constant column's variance at exactly 0. */
            const int32_t j = row.indices[k];
            const double offset = toise_sparse_value(row, k) - mean[j];
            mean[j] += offset / ++entries[j];
            variance[j] += offset * offset * (entries[j] - 1) / entries[j];
        }
    }
    for (int64_t j = 0; j < array->matrix.columns; j++) {
        const double share = entries[j] / rows;
        variance[j] = variance[j] / rows + mean[j] * mean[j] * share * (1 - share);
        mean[j] *= share;
    }
    return TOISE_OK;
}

toise_status toise_measure_array(toise_context *context, const toise_array *array,
                                 toise_column_moments *moments)
{
    const int64_t columns = array->matrix.columns;
    if (!toise_array_source(array, NULL)) {
        return toise_measure_columns(context, array->matrix, moments);
    }
    *moments = (toise_column_moments){0};
    TOISE_SCRATCH(context, moments->mean, columns);
    TOISE_SCRATCH(context, moments->variance, columns);
    TOISE_SCRATCH(context, moments->varying, columns);
    TOISE_TRY((toise_array_is_sparse(array) ? sparse_moments : dense_moments)(
        context, array, moments->mean, moments->variance));
    for (int64_t j = 0; j < columns; j++) {
        if (!(moments->variance[j] <= DBL_MAX)) {
            return TOISE_FAIL(
                context, TOISE_INVALID,
                "the values in column %lld are too large to square: change their unit",
                (long long)j + 1);
        }
        if (moments->variance[j] > 0) {
            moments->varying[moments->varying_count++] = j;
        }
    }
    return TOISE_OK;
}

static toise_status add_scatter(void *state, toise_context *context, int64_t lane, int64_t first,
                                toise_matrix block)
{
    const summing *job = state;
    toise_subtract_row(block, job->center, block);
    toise_gram_add(context, TOISE_ATB, 1, block,
                   toise_rows(job->sums, lane * block.columns, block.columns));
    return TOISE_OK;
}

static toise_status exact_axes(toise_context *context, const toise_array *array, const double *mean,
                               int64_t most, toise_axes *found)
{
    const int64_t columns = array->matrix.columns;
    toise_matrix scatter;
    TOISE_TRY(toise_require_memory(
        context, (2.0 + toise_threads(context)) * sizeof(double) * (double)(columns * columns),
        "finding all the principal axes", "ask for a few, with dims"));
    TOISE_TRY(sum_blocks(context, array, mean, add_scatter, columns, &scatter));
    toise_mirror(scatter);
    return toise_leading_axes(context, scatter, most, found);
}

/* Writes to `basis` orthonormal columns with the span of those of `a`, and zeros for the rest. */
static toise_status orthonormalize(toise_context *context, toise_matrix a, toise_matrix basis)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix gram;
    toise_matrix whitening;
    toise_axes axes;
    TOISE_TRY(toise_scratch_matrix(context, a.columns, a.columns, &gram));
    toise_gram(context, TOISE_ATB, a, gram);
    TOISE_TRY(toise_leading_axes(context, gram, a.columns, &axes));
    TOISE_TRY(toise_axes_components(context, &axes, true, &whitening));
    toise_fill(basis, 0);
    toise_multiply(context, TOISE_AB, a, whitening, toise_columns(basis, 0, whitening.columns));
    return toise_rewind(context, mark, TOISE_OK);
}

/* Subspace iteration (Halko, Martinsson and Tropp, 2011, algorithm 4.4). It leaves in `axes` the
 * leading axes of the rows' projection on the subspace that it finds. */
static toise_status iterate(toise_context *context, const toise_array *array, const double *mean,
                            toise_matrix axes, double *values, int64_t *count)
{
    const int64_t width = axes.rows + EXTRA_AXES;
    toise_matrix tall;
    toise_matrix basis;
    toise_matrix wide;
    toise_matrix gram;
    toise_axes leading;
    TOISE_TRY(toise_scratch_matrix(context, array->matrix.rows, width, &tall));
    TOISE_TRY(toise_scratch_matrix(context, array->matrix.rows, width, &basis));
    TOISE_TRY(toise_scratch_matrix(context, array->matrix.columns, width, &wide));
    TOISE_TRY(toise_scratch_matrix(context, width, width, &gram));
    for (int64_t i = 0; i < basis.rows * width; i++) {
        basis.data[i] = toise_random_uniform(toise_stream(context)) - 0.5;
    }
    TOISE_TRY(toise_array_multiply(context, TOISE_ATB, array, mean, basis, wide));
    for (int round = 0; round < ROUNDS; round++) {
        TOISE_TRY(toise_array_multiply(context, TOISE_AB, array, mean, wide, tall));
        TOISE_TRY(orthonormalize(context, tall, basis));
        TOISE_TRY(toise_array_multiply(context, TOISE_ATB, array, mean, basis, wide));
    }
    toise_gram(context, TOISE_ATB, wide, gram);
    TOISE_TRY(toise_leading_axes(context, gram, axes.rows, &leading));
    *count = leading.vectors.rows;
    toise_multiply(context, TOISE_ABT, leading.vectors, wide, toise_rows(axes, 0, *count));
    orient_axes(context, toise_rows(axes, 0, *count));
    toise_copy(toise_view(leading.values, 1, *count), toise_view(values, 1, *count));
    return TOISE_OK;
}

static toise_status approximate_axes(toise_context *context, const toise_array *array,
                                     const double *mean, int64_t most, toise_axes *found)
{
    TOISE_TRY(toise_scratch_matrix(context, most, array->matrix.columns, &found->vectors));
    TOISE_SCRATCH(context, found->values, most);
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(
        context, mark,
        iterate(context, array, mean, found->vectors, found->values, &found->vectors.rows));
}

toise_status toise_array_axes(toise_context *context, const toise_array *array, const double *mean,
                              int64_t most, toise_axes *found)
{
    const toise_matrix shape = array->matrix;
    const bool few_wanted = 4 * most < shape.rows && 4 * most < shape.columns;
    if (toise_array_source(array, NULL) && shape.columns > MOST_EXACT_COLUMNS && few_wanted) {
        TOISE_TRY(approximate_axes(context, array, mean, most, found));
    } else if (toise_array_source(array, NULL) && shape.columns <= shape.rows) {
        TOISE_TRY(exact_axes(context, array, mean, most, found));
    } else {
        toise_array *dense = NULL;
        TOISE_HOLD(context, dense, toise_array_dense(context, array, &dense));
        return toise_principal_axes(context, dense->matrix, mean, most, found);
    }
    toise_scale(context, found->vectors.rows, 1 / (double)shape.rows, found->values);
    return TOISE_OK;
}
