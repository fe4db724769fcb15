/* Loops over the differences of pairs of rows, which are never stored. */
#ifndef RGML_DIFFERENCES_H
#define RGML_DIFFERENCES_H

#include <toise/matrix.h>
#include <toise/simd.h>

typedef struct {
    int32_t first;
    int32_t second;
} row_pair;

/* Matrices have no gaps, and a multiple of `width` columns. */
typedef struct {
    int64_t width;
    /* The squared length of each difference. */
    void (*measure)(toise_matrix z, int64_t count, const row_pair *pairs, double *lengths);
    /* y += L z, where L is the Laplacian of the weighted pairs. Then z^T y is the sum of
     * weight s s^T over the differences s. */
    void (*spread)(toise_matrix z, int64_t count, const row_pair *pairs, const double *weights,
                   toise_matrix y);
} difference_loops;

TOISE_SIMD_DECLARE(difference_loops, differences);

#endif
