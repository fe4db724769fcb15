/* Principal axes, from the scatter matrix or from the Gram matrix of wide rows. */
#include <toise/kit/statistics.h>

#include "statistics/axes.h"
#include "statistics/graded.h"
#include "statistics/rounding.h"

#include <toise/linalg.h>
#include <toise/vector.h>

/* An eigenvalue above this share of the largest keeps half of its digits. */
static const double accurate_share = 1e-8;

void orient_axes(const toise_context *context, toise_matrix vectors)
{
    for (int64_t i = 0; i < vectors.rows; i++) {
        double *row = toise_row(vectors, i);
        double largest = 0;
        for (int64_t j = 0; j < vectors.columns; j++) {
            largest = fabs(row[j]) > fabs(largest) ? row[j] : largest;
        }
        const double length = sqrt(toise_dot(context, vectors.columns, row, row));
        toise_scale(context, vectors.columns, copysign(1 / length, largest), row);
    }
}

toise_status toise_leading_axes(toise_context *context, toise_matrix symmetric, int64_t most,
                                toise_axes *found)
{
    const int64_t order = symmetric.rows;
    int64_t count = most < order ? most : order;
    TOISE_TRY(toise_scratch_matrix(context, count, order, &found->vectors));
    TOISE_SCRATCH(context, found->values, order);
    TOISE_TRY(toise_leading_eigen(context, symmetric, found->values, found->vectors));
    const double rounding = 8 * (double)order * DBL_EPSILON * fmax(found->values[0], 0);
    while (count > 0 && found->values[count - 1] <= rounding) {
        count--;
    }
    found->vectors.rows = count;
    orient_axes(context, found->vectors);
    return TOISE_OK;
}

/* What the two ways to the principal axes share. */
typedef struct {
    /* With more columns than rows, the centred rows, whose own Gram matrix is the smaller one.
     * Otherwise their scatter matrix. Constant columns are exactly zero in both. */
    toise_matrix matrix;
    bool wide;
    double *lengths; /* Of the centred columns. */
} centered_rows;

static toise_status center_rows(toise_context *context, toise_matrix x, const double *mean,
                                centered_rows *rows)
{
    rows->wide = x.columns > x.rows;
    TOISE_SCRATCH(context, rows->lengths, x.columns);
    TOISE_TRY(
        toise_scratch_matrix(context, rows->wide ? x.rows : x.columns, x.columns, &rows->matrix));
    const toise_matrix a = rows->matrix;
    if (rows->wide) {
        toise_subtract_row(x, mean, a);
    } else {
        TOISE_TRY(toise_add_scatter(context, x, x.rows, NULL, mean, a));
    }
    for (int64_t i = 0; i < a.rows; i++) {
        const double *row = toise_row(a, i);
        if (rows->wide) {
            for (int64_t j = 0; j < a.columns; j++) {
                rows->lengths[j] += row[j] * row[j];
            }
        } else {
            rows->lengths[i] = row[i];
        }
    }
    toise_sqrt(context, x.columns, rows->lengths);
    for (int64_t j = 0; j < x.columns; j++) {
        if (is_only_rounding(rows->lengths[j] / sqrt((double)x.rows), mean[j])) {
            rows->lengths[j] = 0;
            toise_fill(toise_columns(a, j, 1), 0);
            if (!rows->wide) {
                toise_fill(toise_rows(a, j, 1), 0);
            }
        }
    }
    return TOISE_OK;
}

/* The leading axes of the rows' Gram matrix, and each one's combination of the rows of `mixed`. */
static toise_status dual_axes(toise_context *context, toise_matrix rows, toise_matrix mixed,
                              int64_t most, toise_axes *found)
{
    toise_matrix gram;
    toise_axes dual;
    TOISE_TRY(toise_scratch_matrix(context, rows.rows, rows.rows, &gram));
    toise_gram(context, TOISE_ABT, rows, gram);
    TOISE_TRY(toise_leading_axes(context, gram, most, &dual));
    TOISE_TRY(toise_scratch_matrix(context, dual.vectors.rows, mixed.columns, &found->vectors));
    toise_multiply(context, TOISE_AB, dual.vectors, mixed, found->vectors);
    found->values = dual.values;
    return TOISE_OK;
}

static bool is_graded(const centered_rows *rows)
{
    double longest = 0;
    double shortest = INFINITY;
    for (int64_t j = 0; j < rows->matrix.columns; j++) {
        longest = fmax(longest, rows->lengths[j]);
        shortest = rows->lengths[j] > 0 ? fmin(shortest, rows->lengths[j]) : shortest;
    }
    return shortest < sqrt(accurate_share) * longest;
}

/* Independent rows B for which B^T B is the scatter matrix. Their number is the rank of the
 * correlations, which the columns' units do not change. */
static toise_status factor_scatter(toise_context *context, const centered_rows *rows,
                                   toise_matrix *factor)
{
    toise_matrix standard;
    toise_axes found;
    TOISE_TRY(toise_scratch_copy(context, rows->matrix, &standard));
    for (int64_t i = 0; i < standard.rows; i++) {
        double *row = toise_row(standard, i);
        for (int64_t j = 0; j < standard.columns; j++) {
            const double unit = rows->lengths[j] * (rows->wide ? 1 : rows->lengths[i]);
            row[j] = unit > 0 ? row[j] / unit : 0;
        }
    }
    if (rows->wide) {
        TOISE_TRY(dual_axes(context, standard, rows->matrix, standard.rows, &found));
    } else {
        TOISE_TRY(toise_leading_axes(context, standard, standard.rows, &found));
    }
    *factor = found.vectors;
    for (int64_t i = 0; !rows->wide && i < factor->rows; i++) {
        for (int64_t j = 0; j < factor->columns; j++) {
            toise_row(*factor, i)[j] *= sqrt(found.values[i]) * rows->lengths[j];
        }
    }
    return TOISE_OK;
}

/* The axes of the scatter matrix, in one decomposition unless a wide column hides some of them. */
static toise_status scatter_axes(toise_context *context, const centered_rows *rows, int64_t most,
                                 toise_axes *found)
{
    const bool graded = is_graded(rows);
    toise_matrix a = rows->matrix;
    if (graded && !rows->wide) {
        TOISE_TRY(toise_scratch_copy(context, rows->matrix, &a));
    }
    if (rows->wide) {
        TOISE_TRY(dual_axes(context, a, a, most, found));
    } else {
        TOISE_TRY(toise_leading_axes(context, a, most, found));
    }
    if (!graded || most == 0 ||
        (found->vectors.rows == most &&
         found->values[most - 1] > accurate_share * found->values[0])) {
        return TOISE_OK;
    }
    toise_matrix factor;
    TOISE_TRY(factor_scatter(context, rows, &factor));
    return graded_axes(context, factor, most, found);
}

toise_status toise_principal_axes(toise_context *context, toise_matrix x, const double *mean,
                                  int64_t most, toise_axes *found)
{
    const double order = fmin((double)x.rows, (double)x.columns);
    TOISE_TRY(toise_require_memory(context, 3 * sizeof(double) * order * order,
                                   "finding the principal axes", "use fewer rows or columns"));
    centered_rows rows;
    TOISE_TRY(center_rows(context, x, mean, &rows));
    TOISE_TRY(scatter_axes(context, &rows, most, found));
    orient_axes(context, found->vectors);
    toise_scale(context, found->vectors.rows, 1 / (double)x.rows, found->values);
    return TOISE_OK;
}

toise_status toise_axes_components(toise_context *context, const toise_axes *found, bool whiten,
                                   toise_matrix *components)
{
    const int64_t count = found->vectors.rows;
    TOISE_TRY(
        toise_scratch_matrix(context, found->vectors.columns, count > 0 ? count : 1, components));
    toise_transpose(found->vectors, toise_columns(*components, 0, count));
    for (int64_t i = 0; whiten && i < components->rows; i++) {
        for (int64_t j = 0; j < count; j++) {
            toise_row(*components, i)[j] /= sqrt(found->values[j]);
        }
    }
    return TOISE_OK;
}
