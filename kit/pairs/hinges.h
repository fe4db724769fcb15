/* The hinge losses of a tile. */
#ifndef HINGES_H
#define HINGES_H

#include "pairs/tile_loops.h"

typedef struct {
    /* Weighs a tile for push max(0, bound - d), summed over k bounds for each row of the group, and
     * adds to `violations` how many partners are inside each bound. */
    void (*weigh)(toise_pair_tile *tile, double push, int64_t k, const double *bounds,
                  double *violations);
} hinges;

TOISE_SIMD_DECLARE(hinges, hinges);

#endif
