#include "pairs/softmax_loops.h"

static bool are_classmates(const toise_pair_sum *rows, const toise_pair_tile *tile, int64_t g,
                           int64_t j)
{
    return rows->labels[tile->first + g] == rows->labels[tile->partners[j]];
}

static void exponentiate(const toise_pair_sum *rows, toise_pair_tile *tile, softmax_sums *sums)
{
    *sums = (softmax_sums){0};
    for (int64_t g = 0; g < TOISE_PAIR_GROUP; g++) {
        sums->nearest2[g] = INFINITY;
        for (int64_t j = 0; j < tile->count; j++) {
            if (tile->values[j * TOISE_PAIR_GROUP + g] < sums->nearest2[g]) {
                sums->nearest2[g] = tile->values[j * TOISE_PAIR_GROUP + g];
                sums->nearest[g] = tile->partners[j];
            }
        }
        for (int64_t j = 0; j < tile->count; j++) {
            double *value = &tile->values[j * TOISE_PAIR_GROUP + g];
            const double exponent = sums->nearest2[g] - *value;
            *value = exponent > -SOFTMAX_RANGE ? exp(exponent) : 0;
            sums->total[g] += *value;
            sums->classmates[g] += are_classmates(rows, tile, g, j) ? *value : 0;
        }
    }
}

static void scale(const toise_pair_sum *rows, toise_pair_tile *tile,
                  const double *classmate_factors, const double *other_factors)
{
    for (int64_t j = 0; j < tile->count; j++) {
        for (int64_t g = 0; g < TOISE_PAIR_GROUP; g++) {
            tile->values[j * TOISE_PAIR_GROUP + g] *=
                are_classmates(rows, tile, g, j) ? classmate_factors[g] : other_factors[g];
        }
    }
}

const softmax_loops softmax_loops_reference = {.exponentiate = exponentiate, .scale = scale};
