/* An eigenvalue is only known to within the rounding of the largest, so one decomposition loses
 * every axis beside a column of timestamps. Here each round keeps the axes that it can trust,
 * removes them from the factor, and decomposes what is left. Rotating the factor's rows never mixes
 * its columns, so a narrow column keeps its digits throughout. */
#include "statistics/graded.h"

#include <math.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* A round trusts the eigenvalues above this share of its largest. */
static const double trusted_share = 1e-4;

/* A projection leaves at most this share of what it removes. */
static const double left_by_projection = 1e-14;

/* Makes the rows of `rest` orthogonal to the axes, the first of which has the value `largest`. If
 * that axis is f times as long as they are, they start with rounding errors of its size, and their
 * entries in its wide columns must end up right beside 1 / f. So it may take many projections. */
static toise_status remove_axes(toise_context *context, toise_matrix axes, double largest,
                                toise_matrix rest)
{
    toise_matrix along;
    TOISE_TRY(toise_scratch_matrix(context, rest.rows, axes.rows, &along));
    for (double error = largest;
         error >= left_by_projection *
                      toise_dot(context, rest.rows * rest.columns, rest.data, rest.data) &&
         error > 0;
         error *= left_by_projection) {
        toise_multiply(context, TOISE_ABT, rest, axes, along);
        toise_multiply_add(context, TOISE_AB, -1, along, axes, rest);
    }
    return TOISE_OK;
}

/* The first `*count` rows of the factor are axes. Turns at least one more into an axis, or leaves
 * the count as it is if the other rows are all zero. */
static toise_status add_axes(toise_context *context, toise_matrix factor, double *values,
                             int64_t *count)
{
    const toise_matrix rest = toise_rows(factor, *count, factor.rows);
    toise_matrix gram;
    toise_matrix rotation;
    toise_matrix before;
    TOISE_TRY(toise_scratch_matrix(context, rest.rows, rest.rows, &gram));
    TOISE_TRY(toise_scratch_matrix(context, rest.rows, rest.rows, &rotation));
    TOISE_TRY(toise_scratch_copy(context, rest, &before));
    toise_gram(context, TOISE_ABT, rest, gram);
    TOISE_TRY(toise_leading_eigen(context, gram, values + *count, rotation));
    toise_multiply(context, TOISE_AB, rotation, before, rest);

    const double least = trusted_share * values[*count];
    for (; *count < factor.rows && values[*count] > least; ++*count) {
        toise_scale(context, factor.columns, 1 / sqrt(values[*count]), toise_row(factor, *count));
    }
    return *count == factor.rows ? TOISE_OK
                                 : remove_axes(context, toise_rows(factor, 0, *count), values[0],
                                               toise_rows(factor, *count, factor.rows));
}

toise_status graded_axes(toise_context *context, toise_matrix factor, int64_t most,
                         toise_axes *found)
{
    TOISE_SCRATCH(context, found->values, factor.rows);
    int64_t count = 0;
    for (int64_t before = -1; before < count && count < most && count < factor.rows;) {
        before = count;
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, add_axes(context, factor, found->values, &count)));
        TOISE_TRY(toise_poll(context));
    }
    found->vectors = toise_rows(factor, 0, count < most ? count : most);
    return TOISE_OK;
}
