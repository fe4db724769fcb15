/* Sorting and ranking numbers. None of them may be NaN. */
#ifndef TOISE_SORT_H
#define TOISE_SORT_H

#include <stdlib.h>
#include <toise/runtime.h>

/* These two are for qsort and bsearch. */
static inline int toise_compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static inline int toise_compare_integers(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static inline void toise_sort_rising(int64_t count, double *values)
{
    qsort(values, (size_t)count, sizeof *values, toise_compare_doubles);
}

/* ---- Rows by a key ---- */

typedef struct {
    double key;
    int64_t row;
} toise_keyed_row;

/* Sorts by rising key, and then by row. No row may be listed twice. */
TOISE_API void toise_sort_rows(int64_t count, toise_keyed_row *rows);

/* The end of the run of equal keys that starts at `first`. */
static inline int64_t toise_end_of_ties(int64_t count, const toise_keyed_row *sorted, int64_t first)
{
    int64_t end = first + 1;
    while (end < count && sorted[end].key == sorted[first].key) {
        end++;
    }
    return end;
}

/* Sets ranks[row] for each of the sorted rows, from 0. Equal keys share the mean of their ranks. */
TOISE_API void toise_rank_rows(int64_t count, const toise_keyed_row *sorted, double *ranks);

/* ---- Numbers by a key ---- */

typedef struct {
    double key;
    double item;
} toise_keyed;

/* Sorts by rising key, in linear time. Equal keys keep their order. `spare` is as long. */
TOISE_API void toise_sort_keyed(int64_t count, toise_keyed *items, toise_keyed *spare);

#endif
