/* Cholesky's factorisation, and what follows from it. */
#include "numeric/blas.h"
#include "numeric/small.h"

static toise_status positive_definite(toise_context *context, bool success)
{
    return success ? TOISE_OK
                   : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not positive definite");
}

toise_status toise_cholesky(toise_context *context, toise_matrix a)
{
    TOISE_TRY(require_finite_lower(context, a));
    if (is_small(context, a.rows)) {
        return positive_definite(context, TOISE_SIMD_SELECT(context, small)->cholesky(a));
    }
    const int size = (int)a.rows;
    const int stride = blas_stride(a);
    int info = 0;
    const int before = blas_begin(context, cube(size) / 3);
    LAPACK_dpotrf("U", &size, a.data, &stride, &info);
    blas_end(before);
    return positive_definite(context, info == 0);
}

void toise_solve_cholesky(toise_context *context, toise_matrix lower, toise_matrix b)
{
    if (is_small(context, b.rows) && is_small(context, b.columns)) {
        TOISE_SIMD_SELECT(context, small)->solve_cholesky(lower, b);
        return;
    }
    toise_solve_lower(context, TOISE_LB, lower, b);
    toise_solve_lower(context, TOISE_LTB, lower, b);
}

toise_status toise_invert_lower(toise_context *context, toise_matrix lower)
{
    TOISE_TRY(require_finite_lower(context, lower));
    const int size = (int)lower.rows;
    const int stride = blas_stride(lower);
    int info = 0;
    const int before = blas_begin(context, cube(size) / 3);
    LAPACK_dtrtri("U", "N", &size, lower.data, &stride, &info);
    blas_end(before);
    return info == 0 ? TOISE_OK : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is singular");
}
