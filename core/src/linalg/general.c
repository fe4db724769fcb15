/* Factorisations of matrices that are not symmetric: LU, QR, and singular values. */
#include "linalg/routines.h"
#include "linalg/tiles.h"

static toise_status require_finite(toise_context *context, toise_matrix a)
{
    return toise_is_finite(a) ? TOISE_OK
                              : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not finite");
}

static void swap_rows(toise_matrix a, int64_t first, int64_t second)
{
    for (int64_t j = 0; j < a.columns; j++) {
        const double entry = toise_row(a, first)[j];
        toise_row(a, first)[j] = toise_row(a, second)[j];
        toise_row(a, second)[j] = entry;
    }
}

/* P a = L U, in scratch. L and U share one matrix, which is stored by columns. */
typedef struct {
    toise_matrix factors;
    int *pivots; /* The row, from 1, with which each row was swapped. */
    bool singular;
} lu_factors;

static toise_status factor_lu(toise_context *context, toise_matrix a, lu_factors *lu)
{
    TOISE_TRY(require_finite(context, a));
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.rows, &lu->factors));
    TOISE_SCRATCH(context, lu->pivots, a.rows);
    toise_transpose(a, lu->factors);
    const int size = (int)a.rows;
    const int stride = lapack_stride(lu->factors);
    int info = 0;
    /* The recursive factorisation works through the tiled products, which dgetrf does not. */
    TOISE_TRY(lapack_use(context, 0));
    LAPACK_dgetrf2(&size, &size, lu->factors.data, &stride, lu->pivots, &info);
    lu->singular = info != 0;
    return TOISE_OK;
}

static toise_status solve(toise_context *context, toise_matrix a, toise_matrix b)
{
    lu_factors lu;
    TOISE_TRY(factor_lu(context, a, &lu));
    if (lu.singular) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is singular");
    }
    const operand solution = of_doubles(b);
    for (int64_t i = 0; i < b.rows; i++) {
        swap_rows(b, i, lu.pivots[i] - 1);
    }
    const operand both = transposed(of_doubles(lu.factors));
    tiled_triangular(context, SOLVE, 1, (triangle){both, .unit = true}, solution);
    tiled_triangular(context, SOLVE, 1, (triangle){both, .upper = true}, solution);
    return TOISE_OK;
}

toise_status toise_solve(toise_context *context, toise_matrix a, toise_matrix b)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, solve(context, a, b));
}

toise_status toise_determinant(toise_context *context, toise_matrix a, double *determinant)
{
    const toise_mark mark = toise_scratch_mark(context);
    lu_factors lu;
    const toise_status status = factor_lu(context, a, &lu);
    if (status == TOISE_OK) {
        *determinant = lu.singular ? 0 : 1;
        for (int64_t i = 0; i < a.rows && !lu.singular; i++) {
            const double sign = lu.pivots[i] == i + 1 ? 1 : -1;
            *determinant *= sign * toise_row(lu.factors, i)[i];
        }
    }
    return toise_rewind(context, mark, status);
}

/* LAPACK sees the transpose, whose LQ decomposition is the QR decomposition of a. */
static toise_status qr(toise_context *context, toise_matrix a, toise_matrix r)
{
    enum { BLOCK = 64 }; /* LAPACK takes the reflectors in blocks of at most this many. */
    TOISE_TRY(require_finite(context, a));
    const int width = (int)a.columns;
    const int height = (int)a.rows;
    const int stride = lapack_stride(a);
    const int work_size = BLOCK * width;
    double *scales = NULL;
    double *work = NULL;
    int info = 0;
    TOISE_SCRATCH(context, scales, width);
    TOISE_SCRATCH(context, work, work_size);
    TOISE_TRY(lapack_use(context, 0));
    LAPACK_dgelqf(&width, &height, a.data, &stride, scales, work, &work_size, &info);
    toise_copy(toise_rows(a, 0, width), r);
    LAPACK_dorglq(&width, &height, &width, a.data, &stride, scales, work, &work_size, &info);
    for (int64_t k = 0; k < width; k++) {
        const double sign = toise_row(r, k)[k] < 0 ? -1 : 1;
        for (int64_t j = 0; j < width; j++) {
            toise_row(r, k)[j] = j < k ? 0 : sign * toise_row(r, k)[j];
        }
        for (int64_t i = 0; i < height; i++) {
            toise_row(a, i)[k] *= sign;
        }
    }
    return TOISE_OK;
}

toise_status toise_qr(toise_context *context, toise_matrix a, toise_matrix r)
{
    const toise_mark mark = toise_scratch_mark(context);
    return a.columns == 0 ? TOISE_OK : toise_rewind(context, mark, qr(context, a, r));
}

/* LAPACK decomposes the transpose, so its left vectors are our right ones. */
static toise_status svd(toise_context *context, toise_matrix a, toise_matrix u, double *values,
                        toise_matrix vt)
{
    TOISE_TRY(require_finite(context, a));
    toise_matrix copy;
    int *indices = NULL;
    TOISE_TRY(toise_scratch_copy(context, a, &copy));
    TOISE_SCRATCH(context, indices, 8 * vt.rows);
    const int rows = (int)a.columns;
    const int columns = (int)a.rows;
    const int strides[] = {lapack_stride(copy), lapack_stride(vt), lapack_stride(u)};
    TOISE_TRY(lapack_use(context, 0));
    double wanted = 0;
    int work_size = -1;
    int info = 0;
    LAPACK_dgesdd("S", &rows, &columns, copy.data, &strides[0], values, vt.data, &strides[1],
                  u.data, &strides[2], &wanted, &work_size, indices, &info);
    double *work = NULL;
    work_size = (int)wanted;
    TOISE_SCRATCH(context, work, work_size);
    LAPACK_dgesdd("S", &rows, &columns, copy.data, &strides[0], values, vt.data, &strides[1],
                  u.data, &strides[2], work, &work_size, indices, &info);
    return info == 0 ? TOISE_OK
                     : TOISE_FAIL(context, TOISE_DOMAIN, "the singular values did not converge");
}

toise_status toise_svd(toise_context *context, toise_matrix a, toise_matrix u, double *values,
                       toise_matrix vt)
{
    /* LAPACK counts its workspace, four times the square of this, in 32 bits. */
    if (vt.rows > 23000) {
        return TOISE_FAIL(context, TOISE_INVALID, "a matrix has over 23,000 singular values");
    }
    const toise_mark mark = toise_scratch_mark(context);
    return vt.rows == 0 ? TOISE_OK : toise_rewind(context, mark, svd(context, a, u, values, vt));
}
