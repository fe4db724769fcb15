/* Telling positive definite matrices from singular ones, and decomposing them, in any units. */
#include "geometry/definite.h"

#include "statistics/graded.h"

#include <string.h>
#include <toise/vector.h>

/* Rounding leaves a singular matrix of correlations with a least eigenvalue of about 1e-16 times
 * its order, of either sign. This is safely above that. */
static const double singular_per_row = 1e-14;

/* One decomposition gives an eigenvalue at this share of the largest to only six digits. */
static const double least_trusted_share = 1e-10;

/* The Cholesky factor of a's symmetric part, after its diagonal has lost the share `cut`. */
static toise_status factorize(toise_context *context, toise_matrix a, double cut,
                              toise_matrix lower)
{
    const double kept = 1 - cut;
    for (int64_t i = 0; i < a.rows; i++) {
        double *row = toise_row(lower, i);
        for (int64_t j = 0; j < i; j++) {
            row[j] = toise_row(a, i)[j] / 2 + toise_row(a, j)[i] / 2;
        }
        row[i] = kept * toise_row(a, i)[i];
        memset(row + i + 1, 0, (size_t)(a.rows - i - 1) * sizeof *row);
    }
    return toise_cholesky(context, lower);
}

/* The factor exists just if the correlations' eigenvalues are all above the cut, so the units of
 * the columns do not count. */
static toise_status test_definite(toise_context *context, toise_matrix a, toise_matrix room)
{
    return factorize(context, a, singular_per_row * (double)a.rows, room);
}

toise_status toise_require_definite(toise_context *context, toise_matrix a)
{
    if (!toise_is_finite(a)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not finite");
    }
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.rows, &room));
    const toise_status status = toise_rewind(context, mark, test_definite(context, a, room));
    if (status != TOISE_DOMAIN) {
        return status;
    }
    return TOISE_FAIL(context, TOISE_DOMAIN,
                      "a matrix is not positive definite: it is singular to within rounding, or "
                      "has a negative eigenvalue. If it is a covariance, shrink it: add a small "
                      "share of its mean variance to its diagonal");
}

void toise_make_positive(int64_t count, double *values)
{
    const double largest = toise_largest_size(count, values);
    const double least = least_trusted_share * (largest > 0 ? largest : 1);
    for (int64_t i = 0; i < count; i++) {
        values[i] = fmax(values[i], least);
    }
}

toise_status toise_nearest_positive(toise_context *context, toise_matrix a, toise_matrix nearest,
                                    toise_matrix lower)
{
    toise_symmetrize(a, nearest);
    const toise_status status = test_definite(context, nearest, lower);
    if (status == TOISE_DOMAIN) {
        double *values = NULL;
        TOISE_SCRATCH(context, values, a.rows);
        const toise_matrix vectors = lower;
        TOISE_TRY(toise_eigen(context, nearest, values, vectors));
        toise_make_positive(a.rows, values);
        TOISE_TRY(toise_compose(context, values, vectors, nearest));
    } else {
        TOISE_TRY(status);
    }
    return factorize(context, nearest, 0, lower);
}

bool has_lost_digits(int64_t order, const double *values)
{
    return order > 0 && !(values[0] > least_trusted_share * values[order - 1]);
}

toise_status graded_eigen(toise_context *context, toise_matrix factor, double *values,
                          toise_matrix vectors)
{
    const int64_t order = factor.rows;
    toise_matrix transposed;
    toise_axes axes;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &transposed));
    toise_transpose(factor, transposed);
    TOISE_TRY(graded_axes(context, transposed, order, &axes));
    if (axes.vectors.rows < order) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "an eigenvalue is out of a double's range");
    }
    for (int64_t i = 0; i < order; i++) {
        values[order - 1 - i] = axes.values[i];
        toise_copy(toise_rows(axes.vectors, i, 1), toise_rows(vectors, order - 1 - i, 1));
    }
    return TOISE_OK;
}

toise_status toise_positive_eigen(toise_context *context, toise_matrix a, double *values,
                                  toise_matrix vectors)
{
    toise_matrix lower;
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.rows, &lower));
    TOISE_TRY(toise_nearest_positive(context, a, vectors, lower));
    TOISE_TRY(toise_eigen(context, vectors, values, vectors));
    return has_lost_digits(a.rows, values) ? graded_eigen(context, lower, values, vectors)
                                           : TOISE_OK;
}
