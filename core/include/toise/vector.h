/* Loops over arrays of doubles, tuned for the runtime's instruction set. They use one thread. */
#ifndef TOISE_VECTOR_H
#define TOISE_VECTOR_H

#include <math.h>
#include <toise/base.h>

/* In place. An element's result does not depend on its position. toise_exp gives 0 below -708,
 * where the result would be subnormal. */
TOISE_API void toise_exp(const toise_context *context, int64_t count, double *x);
TOISE_API void toise_log(const toise_context *context, int64_t count, double *x);
TOISE_API void toise_log1p(const toise_context *context, int64_t count, double *x);
TOISE_API void toise_sqrt(const toise_context *context, int64_t count, double *x);

/* x = factor x */
TOISE_API void toise_scale(const toise_context *context, int64_t count, double factor, double *x);

/* y += factor x */
TOISE_API void toise_add_scaled(const toise_context *context, int64_t count, double factor,
                                const double *x, double *y);

TOISE_API double toise_sum(const toise_context *context, int64_t count, const double *x);

TOISE_API double toise_dot(const toise_context *context, int64_t count, const double *x,
                           const double *y);

/* The largest absolute value, or 0 if there is none. NaN is skipped. */
static inline double toise_largest_size(int64_t count, const double *x)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(x[i]);
        largest = size > largest ? size : largest;
    }
    return largest;
}

/* |x - y|^2, from the differences. */
TOISE_API double toise_distance2(const toise_context *context, int64_t count, const double *x,
                                 const double *y);

#endif
