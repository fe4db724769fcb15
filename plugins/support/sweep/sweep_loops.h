/* The inner loops of a sweep. */
#ifndef SUPPORT_SWEEP_LOOPS_H
#define SUPPORT_SWEEP_LOOPS_H

#include "support/sweep/sweep.h"

#include <toise/simd.h>

/* One group's search for its partners. */
typedef struct {
    int64_t count;
    const int32_t *candidates;
    const double *wide2; /* For each row of the group: at least its reach. */
    int64_t listed_count;
    int32_t *listed; /* Out: the candidates that are within that. */
} sweep_search;

/* `work` has room for SWEEP_GROUP rows of the sweep's z. */
typedef struct {
    /* Fills the tile, whose `first` is set. */
    void (*search)(const sweep *self, sweep_search *search, sweep_tile *tile, double *work);
    /* Adds the gradient of the weighted sum of the tile's squared distances. */
    void (*spread)(const sweep *self, const sweep_tile *tile, double *work);
} sweep_loops;

TOISE_SIMD_DECLARE(sweep_loops, sweep_loops);

/* The vectors that hold a number for each row of a group. */
enum { GROUP_VECTORS = SWEEP_GROUP / SIMD_DOUBLES };

/* Loops over so few vectors must be unrolled for these to stay in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

static inline bool any_lane(simd_mask mask)
{
    int64_t any = 0;
    UNROLLED for (int lane = 0; lane < SIMD_DOUBLES; lane++)
    {
        any |= mask[lane];
    }
    return any != 0;
}

#endif
