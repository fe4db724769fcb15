/* The tuned loops of linear algebra that BLAS lacks. */
#ifndef LINALG_LOOPS_H
#define LINALG_LOOPS_H

#include <float.h>
#include <toise/matrix.h>
#include <toise/simd.h>

typedef struct {
    void (*narrow)(int64_t count, const double *from, float *to);
    void (*widen)(int64_t count, const float *from, double *to);
    void (*exp)(int64_t count, float *x);
    /* y += s x, where s is the symmetric matrix that has `count` rows from `first` of a's upper or
     * lower triangle, their mirror image, and zeros elsewhere. */
    void (*add_symmetric_rows)(toise_matrix a, bool upper, int64_t first, int64_t count,
                               const double *x, double *y);
} linalg_loop_table;

TOISE_SIMD_DECLARE(linalg_loop_table, linalg_loops);

static inline void narrow_each(int64_t count, const double *from, float *to)
{
    for (int64_t i = 0; i < count; i++) {
        const float rounded = (float)from[i];
        to[i] = fabsf(rounded) < FLT_MIN ? 0 : rounded;
    }
}

static inline void widen_each(int64_t count, const float *from, double *to)
{
    for (int64_t i = 0; i < count; i++) {
        to[i] = from[i];
    }
}

/* add_symmetric_rows for one row's entries from column `first` up to `end`. */
static inline void add_symmetric_entries(toise_matrix a, int64_t row, int64_t first, int64_t end,
                                         const double *x, double *y)
{
    for (int64_t j = first; j < end; j++) {
        y[row] += toise_row(a, row)[j] * x[j];
        y[j] += j == row ? 0 : toise_row(a, row)[j] * x[row];
    }
}

#endif
