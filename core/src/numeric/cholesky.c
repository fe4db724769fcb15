/* Cholesky's factorisation, and what follows from it. */
#include "numeric/blas.h"

toise_status toise_cholesky(toise_context *context, toise_matrix a)
{
    TOISE_TRY(require_finite_lower(context, a));
    const int size = (int)a.rows;
    const int stride = blas_stride(a);
    int info = 0;
    const int before = blas_begin(context, cube(size) / 3);
    LAPACK_dpotrf("U", &size, a.data, &stride, &info);
    blas_end(before);
    return info == 0 ? TOISE_OK
                     : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not positive definite");
}

void toise_solve_cholesky(toise_context *context, toise_matrix lower, toise_matrix b)
{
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
