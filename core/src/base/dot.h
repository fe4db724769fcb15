/* The runtime's one loop of arithmetic. The kit has the tuned ones. */
#ifndef BASE_DOT_H
#define BASE_DOT_H

#include <stdint.h>

/* Separate sums let the compiler use vector instructions, and keep them from waiting on each other.
 */
static inline double plain_dot(int64_t count, const double *a, const double *b)
{
    double sums[8] = {0};
    int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        for (int lane = 0; lane < 8; lane++) {
            sums[lane] += a[i + lane] * b[i + lane];
        }
    }
    for (; i < count; i++) {
        sums[0] += a[i] * b[i];
    }
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) +
           ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

#endif
