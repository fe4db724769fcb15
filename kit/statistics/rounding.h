/* When a column counts as constant. */
#ifndef STATISTICS_ROUNDING_H
#define STATISTICS_ROUNDING_H

#include <float.h>
#include <math.h>
#include <stdbool.h>

/* Whether values of about this size, which deviate by about this much, differ only in their last
 * few bits, as sums of shares that should all be 1 do. */
static inline bool is_only_rounding(double deviation, double size)
{
    return deviation <= 8 * DBL_EPSILON * fabs(size);
}

#endif
