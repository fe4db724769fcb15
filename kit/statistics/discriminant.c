/* With within = F F^T, the v are F^-T times the eigenvectors of F^-1 total F^-T. Both scatters are
 * first scaled to the diagonal of `total`, so that the columns' units decide nothing. */
#include <toise/kit/discriminant.h>

#include <math.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* A column that those before it explain to within this share of its scatter depends on them. */
static const double least_pivot = 1e-11;

static toise_status rescale(toise_context *context, toise_matrix a, const double *scales,
                            toise_matrix *scaled)
{
    TOISE_TRY(toise_scratch_copy(context, a, scaled));
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < a.rows; j++) {
            toise_row(*scaled, i)[j] = toise_row(a, i)[j] * scales[i] * scales[j];
        }
    }
    return TOISE_OK;
}

/* TOISE_DOMAIN if the matrix is singular. A constant column does not make it so. */
static toise_status factor(toise_context *context, toise_matrix within, const double *scales,
                           double ridge, toise_matrix *lower)
{
    TOISE_TRY(rescale(context, within, scales, lower));
    for (int64_t i = 0; i < within.rows; i++) {
        toise_row(*lower, i)[i] += scales[i] > 0 ? ridge : 1;
    }
    TOISE_TRY(toise_cholesky(context, *lower));
    for (int64_t i = 0; ridge == 0 && i < within.rows; i++) {
        if (toise_row(*lower, i)[i] < sqrt(least_pivot)) {
            return TOISE_DOMAIN;
        }
    }
    return TOISE_OK;
}

toise_status toise_discriminant_axes(toise_context *context, const toise_column_moments *columns,
                                     toise_matrix total, toise_matrix within, int64_t count,
                                     int64_t most, toise_matrix *components, double **ratios)
{
    const int64_t order = total.rows;
    if (!toise_is_finite(total) || !toise_is_finite(within)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the data are too large to square: divide them by a constant first");
    }
    double *scales = NULL;
    TOISE_SCRATCH(context, scales, order);
    for (int64_t i = 0; i < order; i++) {
        const double scatter = toise_row(total, i)[i];
        scales[i] = columns->variance[i] > 0 && scatter > 0 ? 1 / sqrt(scatter) : 0;
    }
    toise_matrix lower;
    toise_status status = factor(context, within, scales, 0, &lower);
    if (status == TOISE_DOMAIN) {
        status = factor(context, within, scales, (double)order / (double)(order + count), &lower);
    }
    TOISE_TRY(status);

    toise_matrix whitened;
    toise_axes found;
    TOISE_TRY(rescale(context, total, scales, &whitened));
    toise_solve_lower(context, TOISE_LB, lower, whitened);
    toise_solve_lower(context, TOISE_BLT, lower, whitened);
    TOISE_TRY(toise_leading_axes(context, whitened, most, &found));
    TOISE_TRY(toise_axes_components(context, &found, false, components));
    toise_solve_lower(context, TOISE_LTB, lower, *components);
    for (int64_t i = 0; i < order; i++) {
        toise_scale(context, components->columns, scales[i], toise_row(*components, i));
    }
    *ratios = found.values;
    if (found.vectors.rows == 0) {
        TOISE_SCRATCH(context, *ratios, 1);
    }
    return TOISE_OK;
}

toise_status toise_require_square_memory(toise_context *context, toise_matrix x, double matrices,
                                         const char *learner)
{
    const double bytes = matrices * sizeof(double) * (double)x.columns * (double)x.columns;
    return toise_require_memory(context, bytes, learner, "put pca{ dims = ... } first");
}
