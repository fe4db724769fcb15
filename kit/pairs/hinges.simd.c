#include "pairs/hinges.h"

static void weigh(toise_pair_tile *tile, double push, int64_t k, const double *bounds,
                  double *violations)
{
    const simd_double zero = {0};
    const simd_double one = simd_broadcast(1);
    simd_double sums[GROUP_VECTORS] = {0};
    for (int64_t j = 0; j < tile->count; j++) {
        double *values = tile->values + j * TOISE_PAIR_GROUP;
        simd_double counts[GROUP_VECTORS] = {0};
        for (int64_t t = 0; t < k; t++) {
            UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
            {
                const int64_t slot = t * TOISE_PAIR_GROUP + v * SIMD_DOUBLES;
                const simd_double excess =
                    simd_load(bounds + slot) - simd_load(values + v * SIMD_DOUBLES);
                const simd_mask inside = (simd_mask)(excess > 0.0);
                const simd_double count = simd_select(inside, one, zero);
                sums[v] += simd_select(inside, excess, zero);
                counts[v] += count;
                simd_store(violations + slot, simd_load(violations + slot) + count);
            }
        }
        UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
        {
            simd_store(values + v * SIMD_DOUBLES, -push * counts[v]);
        }
    }
    UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
    {
        tile->value += push * simd_sum(sums[v]);
    }
}

const hinges TOISE_SIMD_TABLE(hinges) = {.weigh = weigh};
