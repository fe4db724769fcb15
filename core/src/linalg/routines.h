/* What every call of LAPACK needs.
 *
 * LAPACK is column-major, so it sees each matrix transposed: our lower triangle is its upper one,
 * and its columns are our rows. */
#ifndef LINALG_ROUTINES_H
#define LINALG_ROUTINES_H

#include "linalg/operand.h"

#include <lapack.h>
#include <math.h>

/* Until the next call on this thread, LAPACK's products use this context's threads. `order` is that
 * of the symmetric matrix to be reduced, or 0. It takes scratch, which must outlast LAPACK's work.
 */
toise_status lapack_use(toise_context *context, int64_t order);

/* toise_poll between calls of LAPACK. The host may use toise on this thread when it is asked. */
toise_status lapack_poll(toise_context *context);

static inline int lapack_stride(toise_matrix a)
{
    return (int)of_doubles(a).stride;
}

/* Given a matrix that is not finite, LAPACK may report success, or never return. */
static inline toise_status require_finite_lower(toise_context *context, toise_matrix a)
{
    double zeros = 0; /* Times 0, an infinity or a NaN gives NaN. */
    for (int64_t i = 0; i < a.rows; i++) {
        const double *row = toise_row(a, i);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j <= i; j++) {
            sum += 0 * row[j];
        }
        zeros += sum;
    }
    return zeros == 0 ? TOISE_OK : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not finite");
}

#endif
