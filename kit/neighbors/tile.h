/* Distance tiles in single precision. */
#ifndef NEIGHBORS_TILE_H
#define NEIGHBORS_TILE_H

#include <toise/neighbors.h>

/* toise_distance_tile, with about five right digits, and twice as fast on wide rows. */
toise_status float_distance_tile(toise_context *context, toise_matrix a, toise_matrix b,
                                 toise_matrix distances2);

#endif
