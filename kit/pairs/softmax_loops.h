/* The soft-max of a tile. */
#ifndef SOFTMAX_LOOPS_H
#define SOFTMAX_LOOPS_H

#include "pairs/tile_loops.h"

/* A term this much farther than the nearest, in squared distance, is 2e-16 of it. */
#define SOFTMAX_RANGE 36.0

/* For each row of a group. */
typedef struct {
    int64_t nearest[TOISE_PAIR_GROUP];
    double nearest2[TOISE_PAIR_GROUP];
    double total[TOISE_PAIR_GROUP];
    double classmates[TOISE_PAIR_GROUP];
} softmax_sums;

typedef struct {
    /* Turns each d into exp(nearest2 - d), or 0 past the range, and sums those. May drop the
     * partners that have only zeros. */
    void (*exponentiate)(const toise_pair_sum *rows, toise_pair_tile *tile, softmax_sums *sums);
    /* Multiplies each value by its row's factor for classmates, or for others. */
    void (*scale)(const toise_pair_sum *rows, toise_pair_tile *tile,
                  const double *classmate_factors, const double *other_factors);
} softmax_loops;

TOISE_SIMD_DECLARE(softmax_loops, softmax_loops);

#endif
