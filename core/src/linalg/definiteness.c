/* The tests are made on the matrix of correlations, which has no units. */
#include <math.h>
#include <toise/definiteness.h>
#include <toise/linalg.h>

/* A covariance that was summed in float32 has errors of up to this much in its correlations. */
static const double rounding = 1e-5;
/* A smaller eigenvalue may be the rounding error of doubles, and its logarithm would be noise. */
static const double least_eigenvalue = 1e-10;

static bool is_symmetric(toise_matrix a, const double *deviations)
{
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double entry = toise_row(a, i)[j];
            const double size = fmax(fabs(entry), deviations[i] * deviations[j]);
            if (fabs(entry - toise_row(a, j)[i]) > rounding * size) {
                return false;
            }
        }
    }
    return true;
}

/* Whether the eigenvalues of the correlations are all above `bound`. A variable without variance
 * has an eigenvalue of 0, unless it has a covariance, which makes the matrix indefinite. */
static toise_status exceeds(toise_context *context, toise_matrix a, const double *deviations,
                            double bound, bool *above)
{
    toise_matrix shifted;
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.rows, &shifted));
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double entry = toise_row(a, i)[j];
            toise_row(shifted, i)[j] = entry == 0 ? 0 : entry / deviations[i] / deviations[j];
        }
        toise_row(shifted, i)[i] -= bound;
    }
    const toise_status status = toise_cholesky(context, shifted);
    *above = status == TOISE_OK;
    return status == TOISE_DOMAIN ? TOISE_OK : status;
}

static toise_status classify(toise_context *context, toise_matrix a, toise_definiteness *found)
{
    double *deviations = NULL;
    TOISE_SCRATCH(context, deviations, a.rows);
    for (int64_t i = 0; i < a.rows; i++) {
        deviations[i] = sqrt(fabs(toise_row(a, i)[i]));
    }
    if (!is_symmetric(a, deviations)) {
        return TOISE_OK;
    }
    bool above = false;
    TOISE_TRY(exceeds(context, a, deviations, least_eigenvalue, &above));
    if (above) {
        *found = TOISE_DEFINITE;
        return TOISE_OK;
    }
    TOISE_TRY(exceeds(context, a, deviations, -rounding, &above));
    *found = above ? TOISE_SEMIDEFINITE : TOISE_INDEFINITE;
    return TOISE_OK;
}

toise_status toise_find_definiteness(toise_context *context, toise_matrix a,
                                     toise_definiteness *found)
{
    *found = TOISE_ASYMMETRIC;
    if (a.rows != a.columns || a.rows == 0 || !toise_is_finite(a)) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, classify(context, a, found));
}
