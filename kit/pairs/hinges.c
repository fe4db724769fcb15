#include "pairs/hinges.h"

static void weigh(toise_pair_tile *tile, double push, int64_t k, const double *bounds,
                  double *violations)
{
    for (int64_t pair = 0; pair < tile->count * TOISE_PAIR_GROUP; pair++) {
        const double distance2 = tile->values[pair];
        tile->values[pair] = 0;
        for (int64_t t = 0; t < k; t++) {
            const int64_t slot = t * TOISE_PAIR_GROUP + pair % TOISE_PAIR_GROUP;
            if (distance2 < bounds[slot]) {
                tile->value += push * (bounds[slot] - distance2);
                tile->values[pair] -= push;
                violations[slot]++;
            }
        }
    }
}

const hinges hinges_reference = {.weigh = weigh};
