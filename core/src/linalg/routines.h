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
    for (int64_t i = 0; i < a.rows; i++) {
        if (!toise_is_finite(toise_view(toise_row(a, i), 1, i + 1))) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not finite");
        }
    }
    return TOISE_OK;
}

#endif
