/* Sorting numbers. */
#ifndef TOISE_KIT_SORT_H
#define TOISE_KIT_SORT_H

#include <stdint.h>
#include <stdlib.h>

static inline int toise_compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* None of the values may be NaN. */
static inline void toise_sort_rising(int64_t count, double *values)
{
    qsort(values, (size_t)count, sizeof *values, toise_compare_doubles);
}

#endif
