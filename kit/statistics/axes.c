#include <toise/kit/statistics.h>

#include <float.h>
#include <math.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* Gives each row length 1, and makes its largest entry positive. */
static void orient(const toise_context *context, toise_matrix vectors)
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
    orient(context, found->vectors);
    return TOISE_OK;
}

/* With more columns than rows, the axes come from the rows' own small Gram matrix. */
static toise_status wide_axes(toise_context *context, toise_matrix x, const double *mean,
                              int64_t most, toise_axes *found)
{
    toise_matrix centred;
    toise_matrix gram;
    toise_axes dual;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &centred));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.rows, &gram));
    toise_subtract_row(x, mean, centred);
    toise_gram(context, TOISE_ABT, centred, gram);
    TOISE_TRY(toise_leading_axes(context, gram, most, &dual));
    TOISE_TRY(toise_scratch_matrix(context, dual.vectors.rows, x.columns, &found->vectors));
    toise_multiply(context, TOISE_AB, dual.vectors, centred, found->vectors);
    orient(context, found->vectors);
    found->values = dual.values;
    return TOISE_OK;
}

toise_status toise_principal_axes(toise_context *context, toise_matrix x, const double *mean,
                                  int64_t most, toise_axes *found)
{
    const double order = fmin((double)x.rows, (double)x.columns);
    TOISE_TRY(toise_require_memory(context, 3 * sizeof(double) * order * order,
                                   "finding the principal axes", "use fewer rows or columns"));
    if (x.columns > x.rows) {
        TOISE_TRY(wide_axes(context, x, mean, most, found));
    } else {
        toise_matrix scatter;
        TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &scatter));
        TOISE_TRY(toise_add_scatter(context, x, x.rows, NULL, mean, scatter));
        TOISE_TRY(toise_leading_axes(context, scatter, most, found));
    }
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
