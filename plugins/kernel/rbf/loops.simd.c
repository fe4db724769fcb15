#include "../distance_loop.h"

INLINED simd_float rbf(simd_float distance, simd_float *slope)
{
    *slope = decay_of(at_most(distance * distance / 2, FARTHEST));
    return *slope;
}

static void fill(const toise_float_tile *tile, float scale)
{
    fill_by_distance(*tile, EUCLIDEAN, rbf, scale);
}

const kernel_loops TOISE_SIMD_TABLE(loops) = {.fill = fill};
