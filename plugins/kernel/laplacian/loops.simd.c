#include "../distance_loop.h"

/* The kernel has a kink at 0. Its slope is taken as 0 below this distance. */
static const float kink = 1e-3F;

INLINED simd_float laplacian(simd_float distance, simd_float *slope)
{
    const simd_float value = decay_of(distance);
    *slope = where(distance > kink, value / distance);
    return value;
}

static void fill(const toise_float_tile *tile, float scale)
{
    fill_by_distance(*tile, EUCLIDEAN, laplacian, scale);
}

const kernel_loops TOISE_SIMD_TABLE(loops) = {.fill = fill};
