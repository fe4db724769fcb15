/* What every call of BLAS or LAPACK needs.
 *
 * LAPACK is column-major, so it sees each matrix transposed: our lower triangle is its upper one,
 * and its columns are our rows. */
#ifndef LINALG_BLAS_H
#define LINALG_BLAS_H

#include <cblas.h>
#include <lapack.h>
#include <math.h>
#include <omp.h>
#include <toise/linalg.h>

static inline int blas_threads(const toise_context *context, double work)
{
    return work < 4e6 ? 1 : toise_threads(context);
}

/* OpenBLAS follows the calling thread's OpenMP setting, which belongs to the host: each call sets
 * it, and puts it back with blas_end. Its own setter is not safe beside a running call. */
static inline int blas_begin(const toise_context *context, double work)
{
    const int before = omp_get_max_threads();
    const int wanted = blas_threads(context, work);
    if (wanted != before) {
        omp_set_num_threads(wanted);
    }
    return before;
}

static inline void blas_end(int before)
{
    if (omp_get_max_threads() != before) {
        omp_set_num_threads(before);
    }
}

/* BLAS prints a complaint about a stride of 0, even for an empty matrix. */
static inline int blas_stride(toise_matrix a)
{
    return a.stride > 0 ? (int)a.stride : 1;
}

static inline double cube(int64_t size)
{
    return (double)size * (double)size * (double)size;
}

static inline double largest_in_column(toise_matrix a, int64_t column)
{
    double largest = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        largest = fmax(largest, fabs(toise_row(a, i)[column]));
    }
    return largest;
}

/* Given a matrix that is not finite, LAPACK may report success, or never return. */
static inline toise_status require_finite_lower(toise_context *context, toise_matrix a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        if (!toise_is_finite(toise_view(toise_row(a, i), 1, i + 1))) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not finite");
        }
    }
    return TOISE_OK;
}

#endif
