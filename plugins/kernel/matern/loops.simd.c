#include "../distance_loop.h"

INLINED simd_float matern(simd_float distance, simd_float *slope)
{
    *slope = decay_of(distance);
    return (1 + distance) * *slope;
}

static void fill(const toise_float_tile *tile, float scale)
{
    fill_by_distance(*tile, EUCLIDEAN, matern, scale);
}

const kernel_loops TOISE_SIMD_TABLE(loops) = {.fill = fill};
