/* The arithmetic of Adam (Kingma and Ba, 2015), in both precisions, for loops to inline. An entry
 * moves against its mean gradient, divided by the root of its mean square. C only. */
#ifndef TOISE_KIT_ADAM_H
#define TOISE_KIT_ADAM_H

#include <math.h>
#include <stdint.h>

/* It is added to the root, so that an entry without a gradient stays where it is. */
#define TOISE_ADAM_EPSILON 1e-8

/* The newest term's share in a running mean that keeps the share `kept` from step to step. It is
 * corrected for the mean's start at 0, so it is 1 at the first of the `steps`. */
static inline double toise_adam_share(double kept, int64_t steps)
{
    return (1 - kept) / (1 - pow(kept, (double)steps));
}

/* Defines a function that adds an entry's slope to its two running means, with those shares, and
 * returns its move: at most about `step`. Means below `negligible` become 0, since without a
 * gradient they would decay to subnormal numbers, which are slow. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type. */
#define TOISE_DEFINE_ADAM_MOVE(name, real, absolute, root, negligible)                             \
    static inline real name(real slope, real step, real mean_share, real *mean, real square_share, \
                            real *square)                                                          \
    {                                                                                              \
        const real new_mean = *mean + mean_share * (slope - *mean);                                \
        const real new_square = *square + square_share * (slope * slope - *square);                \
        *mean = absolute(new_mean) < (negligible) ? 0 : new_mean;                                  \
        *square = new_square < (negligible) ? 0 : new_square;                                      \
        return -step * new_mean / (root(new_square) + (real)TOISE_ADAM_EPSILON);                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TOISE_DEFINE_ADAM_MOVE(toise_adam_move, double, fabs, sqrt, 1e-200)
TOISE_DEFINE_ADAM_MOVE(toise_adam_float_move, float, fabsf, sqrtf, 1e-25F)

#endif
