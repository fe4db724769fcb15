/* One row of the contrastive objective, in single precision. */
#ifndef CONTRASTIVE_LOOPS_H
#define CONTRASTIVE_LOOPS_H

#include <toise/kit/supervision.h>
#include <toise/simd.h>

/* A row's length is padded to a multiple of this, with the kind TOISE_ROWS_UNKNOWN. */
enum { ROW_MULTIPLE = 2 * SIMD_WIDEST };

typedef struct {
    float different; /* The sum of a row's values of this kind. */
    float matching;
    float matches; /* How many of them match. */
} row_sums;

/* With E_j the exponential of logit j, a row's cost has the slope E_j all in that logit, less
 * E_j matching + each if j matches. The three have an entry for every row. */
typedef struct {
    float *all;
    float *matching;
    float *each;
} row_factors;

typedef struct {
    row_sums (*sum)(int64_t count, const int8_t *kinds, const float *values);
    /* Replaces E_j by the slope of `row` in logit j, plus that of j in logit `row`. */
    void (*weigh)(int64_t count, const int8_t *kinds, row_factors factors, int64_t row,
                  float *values);
} contrastive_loops;

TOISE_SIMD_DECLARE(contrastive_loops, contrastive_loops);

#endif
