#include "pairs/softmax_loops.h"

static void find_nearest(const toise_pair_tile *tile, softmax_sums *sums)
{
    simd_double least[GROUP_VECTORS];
    simd_mask nearest[GROUP_VECTORS] = {0};
    UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
    {
        least[v] = simd_broadcast(INFINITY);
    }
    for (int64_t j = 0; j < tile->count; j++) {
        UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
        {
            const simd_double d = simd_load(tile->values + j * TOISE_PAIR_GROUP + v * SIMD_DOUBLES);
            const simd_mask nearer = (simd_mask)(d < least[v]);
            least[v] = simd_select(nearer, d, least[v]);
            nearest[v] = (nearer & (int64_t)tile->partners[j]) | (~nearer & nearest[v]);
        }
    }
    memcpy(sums->nearest2, least, sizeof least);
    memcpy(sums->nearest, nearest, sizeof nearest);
}

/* Turns distances into exponents, and keeps the partners that have one in range. */
static void keep_in_range(toise_pair_tile *tile, const double *nearest2)
{
    int64_t kept = 0;
    for (int64_t j = 0; j < tile->count; j++) {
        bool in_range = false;
        UNROLLED for (int g = 0; g < TOISE_PAIR_GROUP; g += SIMD_DOUBLES)
        {
            const simd_double exponent =
                simd_load(nearest2 + g) - simd_load(tile->values + j * TOISE_PAIR_GROUP + g);
            in_range |= any_below(simd_broadcast(-SOFTMAX_RANGE), exponent);
            simd_store(tile->values + kept * TOISE_PAIR_GROUP + g, exponent);
        }
        tile->partners[kept] = tile->partners[j];
        kept += in_range;
    }
    tile->count = kept;
}

static void exponentiate(const toise_pair_sum *rows, toise_pair_tile *tile, softmax_sums *sums)
{
    find_nearest(tile, sums);
    keep_in_range(tile, sums->nearest2);
    const simd_double zero = {0};
    for (int g = 0; g < TOISE_PAIR_GROUP; g += SIMD_DOUBLES) {
        const simd_double labels = simd_load(rows->labels + tile->first + g);
        simd_double total = zero;
        simd_double classmates = zero;
        for (int64_t j = 0; j < tile->count; j++) {
            double *values = tile->values + j * TOISE_PAIR_GROUP + g;
            const simd_mask in_range = (simd_mask)(simd_load(values) > -SOFTMAX_RANGE);
            const simd_double exponent = simd_select(in_range, simd_load(values), zero);
            const simd_double term = simd_select(in_range, simd_libm_exp(exponent), zero);
            simd_store(values, term);
            total += term;
            classmates +=
                simd_select((simd_mask)(labels == rows->labels[tile->partners[j]]), term, zero);
        }
        simd_store(sums->total + g, total);
        simd_store(sums->classmates + g, classmates);
    }
}

static void scale(const toise_pair_sum *rows, toise_pair_tile *tile,
                  const double *classmate_factors, const double *other_factors)
{
    const double *labels = rows->labels + tile->first;
    for (int64_t j = 0; j < tile->count; j++) {
        const double label = rows->labels[tile->partners[j]];
        double *values = tile->values + j * TOISE_PAIR_GROUP;
        UNROLLED for (int g = 0; g < TOISE_PAIR_GROUP; g += SIMD_DOUBLES)
        {
            const simd_double factor =
                simd_select((simd_mask)(simd_load(labels + g) == label),
                            simd_load(classmate_factors + g), simd_load(other_factors + g));
            simd_store(values + g, factor * simd_load(values + g));
        }
    }
}

const softmax_loops TOISE_SIMD_TABLE(softmax_loops) = {.exponentiate = exponentiate,
                                                       .scale = scale};
