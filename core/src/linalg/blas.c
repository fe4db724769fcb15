#include "linalg/blas.h"

#include "linalg/small.h"
#include "linalg/subnormals.h"

#include <cblas.h>
#include <lapack.h>

/* Calls cblas_sNAME or cblas_dNAME with the same arguments. */
#define CALL_BLAS(single, name, ...)                                                               \
    do {                                                                                           \
        if (single) {                                                                              \
            const unsigned mode = flush_subnormals(true);                                          \
            cblas_s##name(CblasRowMajor, __VA_ARGS__);                                             \
            restore_mode(mode);                                                                    \
        } else {                                                                                   \
            cblas_d##name(CblasRowMajor, __VA_ARGS__);                                             \
        }                                                                                          \
    } while (0)

/* A matrix as BLAS takes it: two arguments. */
#define MATRIX(a) (void *)(a).data, (int)(a).stride

static CBLAS_TRANSPOSE way(operand a)
{
    return a.transposed ? CblasTrans : CblasNoTrans;
}

/* At most one side is long, and there are enough rows to pay for transposing b. */
static bool is_small_product(const toise_context *context, operand a, operand b)
{
    return !a.single && is_small(context, b.columns) && a.columns > 0 &&
           (a.rows <= SMALL_ORDER || a.columns <= SMALL_ORDER) &&
           (!b.transposed || (!a.transposed && a.rows >= a.columns));
}

void blas_product(const toise_context *context, double factor, operand a, operand b, double keep,
                  operand c)
{
    if (c.transposed) {
        blas_product(context, factor, transposed(b), transposed(a), keep, transposed(c));
    } else if (is_small_product(context, a, b) && (keep == 0 || keep == 1)) {
        const toise_product product = a.transposed   ? TOISE_ATB
                                      : b.transposed ? TOISE_ABT
                                                     : TOISE_AB;
        TOISE_SIMD_SELECT(context, small)
            ->multiply(product, factor, as_stored(a), as_stored(b), keep == 1, as_stored(c));
    } else {
        CALL_BLAS(c.single, gemm, way(a), way(b), (int)c.rows, (int)c.columns, (int)a.columns,
                  factor, MATRIX(a), MATRIX(b), keep, MATRIX(c));
    }
}

void blas_symmetric(double factor, operand a, const operand *b, double keep, operand c)
{
    const CBLAS_UPLO stored = c.transposed ? CblasUpper : CblasLower;
    if (b) {
        cblas_dsyr2k(CblasRowMajor, stored, way(a), (int)c.rows, (int)a.columns, factor, MATRIX(a),
                     MATRIX(*b), keep, MATRIX(c));
    } else {
        CALL_BLAS(c.single, syrk, stored, way(a), (int)c.rows, (int)a.columns, factor, MATRIX(a),
                  keep, MATRIX(c));
    }
}

/* For a transposed b, memory holds b^T, which becomes b^T t^T. */
void blas_triangular(triangular_operation operation, double factor, triangle t, operand b)
{
    const CBLAS_SIDE side = b.transposed ? CblasRight : CblasLeft;
    const CBLAS_UPLO stored = t.upper != t.matrix.transposed ? CblasUpper : CblasLower;
    const CBLAS_DIAG diagonal = t.unit ? CblasUnit : CblasNonUnit;
    const operand a = transposed_if(b.transposed, t.matrix);
    b = transposed_if(b.transposed, b);
    if (operation == SOLVE) {
        CALL_BLAS(b.single, trsm, side, stored, way(a), diagonal, (int)b.rows, (int)b.columns,
                  factor, MATRIX(a), MATRIX(b));
    } else {
        CALL_BLAS(b.single, trmm, side, stored, way(a), diagonal, (int)b.rows, (int)b.columns,
                  factor, MATRIX(a), MATRIX(b));
    }
}

/* LAPACK is column-major, so our lower triangle is its upper one. */
bool blas_lower(lower_operation operation, operand a)
{
    const int order = (int)a.rows;
    const int stride = (int)a.stride;
    float *floats = (float *)a.data;
    double *doubles = (double *)a.data;
    int info = 0;
    switch (operation) {
    case CHOLESKY:
        a.single ? (void)LAPACK_spotrf("U", &order, floats, &stride, &info)
                 : (void)LAPACK_dpotrf("U", &order, doubles, &stride, &info);
        break;
    case INVERSE:
        a.single ? (void)LAPACK_strtri("U", "N", &order, floats, &stride, &info)
                 : (void)LAPACK_dtrtri("U", "N", &order, doubles, &stride, &info);
        break;
    case GRAM:
        a.single ? (void)LAPACK_slauum("U", &order, floats, &stride, &info)
                 : (void)LAPACK_dlauum("U", &order, doubles, &stride, &info);
    }
    return info == 0;
}
