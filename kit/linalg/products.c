/* Products of matrices, and triangular systems. */
#include "linalg/blas.h"
#include "linalg/small.h"

/* At most one side is long, and there are enough rows to pay for transposing b. */
static bool is_small_product(const toise_context *context, toise_product product, toise_matrix c,
                             int64_t inner)
{
    return is_small(context, c.columns) && inner > 0 &&
           (c.rows <= SMALL_ORDER || inner <= SMALL_ORDER) &&
           (product != TOISE_ABT || c.rows >= inner);
}

static void general_product(toise_context *context, toise_product product, double factor,
                            toise_matrix a, toise_matrix b, double keep, toise_matrix c)
{
    const int64_t inner = product == TOISE_ATB ? a.rows : a.columns;
    const double work = 2.0 * (double)(c.rows * c.columns) * (double)inner;
    if (is_small_product(context, product, c, inner) && blas_threads(context, work) == 1) {
        TOISE_SIMD_SELECT(context, small)->multiply(product, factor, a, b, keep != 0, c);
        return;
    }
    const int before = blas_begin(context, work);
    cblas_dgemm(CblasRowMajor, product == TOISE_ATB ? CblasTrans : CblasNoTrans,
                product == TOISE_ABT ? CblasTrans : CblasNoTrans, (int)c.rows, (int)c.columns,
                (int)inner, factor, a.data, blas_stride(a), b.data, blas_stride(b), keep, c.data,
                blas_stride(c));
    blas_end(before);
}

void toise_multiply(toise_context *context, toise_product product, toise_matrix a, toise_matrix b,
                    toise_matrix c)
{
    general_product(context, product, 1, a, b, 0, c);
}

void toise_multiply_add(toise_context *context, toise_product product, double factor,
                        toise_matrix a, toise_matrix b, toise_matrix c)
{
    general_product(context, product, factor, a, b, 1, c);
}

static void lower_gram(toise_context *context, toise_product product, double factor, toise_matrix a,
                       double keep, toise_matrix c)
{
    const int64_t inner = product == TOISE_ATB ? a.rows : a.columns;
    const int before = blas_begin(context, (double)(c.rows * c.rows) * (double)inner);
    cblas_dsyrk(CblasRowMajor, CblasLower, product == TOISE_ATB ? CblasTrans : CblasNoTrans,
                (int)c.rows, (int)inner, factor, a.data, blas_stride(a), keep, c.data,
                blas_stride(c));
    blas_end(before);
}

void toise_gram(toise_context *context, toise_product product, toise_matrix a, toise_matrix c)
{
    if (is_small(context, a.rows) && is_small(context, a.columns)) {
        toise_multiply(context, product, a, a, c);
    } else {
        lower_gram(context, product, 1, a, 0, c);
    }
    toise_mirror(c);
}

void toise_gram_add(toise_context *context, toise_product product, double factor, toise_matrix a,
                    toise_matrix c)
{
    lower_gram(context, product, factor, a, 1, c);
}

static void triangular(toise_context *context, __typeof__(cblas_dtrmm) *routine, toise_side side,
                       toise_matrix lower, toise_matrix b)
{
    const int before = blas_begin(context, (double)(b.rows * b.columns) * (double)lower.rows);
    routine(CblasRowMajor, side == TOISE_LB || side == TOISE_LTB ? CblasLeft : CblasRight,
            CblasLower, side == TOISE_LTB || side == TOISE_BLT ? CblasTrans : CblasNoTrans,
            CblasNonUnit, (int)b.rows, (int)b.columns, 1, lower.data, blas_stride(lower), b.data,
            blas_stride(b));
    blas_end(before);
}

void toise_multiply_lower(toise_context *context, toise_side side, toise_matrix lower,
                          toise_matrix b)
{
    triangular(context, cblas_dtrmm, side, lower, b);
}

void toise_solve_lower(toise_context *context, toise_side side, toise_matrix lower, toise_matrix b)
{
    triangular(context, cblas_dtrsm, side, lower, b);
}
