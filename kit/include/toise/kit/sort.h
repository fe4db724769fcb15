/* Sorting numbers. */
#ifndef TOISE_KIT_SORT_H
#define TOISE_KIT_SORT_H

#include <stdint.h>
#include <stdlib.h>
#include <toise/runtime.h>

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

/* A number to sort by, and one that goes with it. */
typedef struct {
    double key;
    double item;
} toise_keyed;

/* Sorts by rising key, in linear time; equal keys keep their order. No key may be NaN. `spare` has
 * room for as many. */
TOISE_API void toise_sort_keyed(int64_t count, toise_keyed *items, toise_keyed *spare);

#endif
