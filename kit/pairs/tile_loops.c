#include "pairs/tile_loops.h"

static double distance2(toise_matrix z, int64_t i, int64_t j)
{
    double sum = 0;
    for (int64_t c = 0; c < z.columns; c++) {
        const double difference = toise_row(z, i)[c] - toise_row(z, j)[c];
        sum += difference * difference;
    }
    return sum;
}

static void search(const toise_pair_sum *self, partner_search *search, toise_pair_tile *tile,
                   double *work)
{
    search->listed_count = 0;
    tile->count = 0;
    for (int64_t candidate = 0; candidate < search->count; candidate++) {
        const int32_t j = search->candidates[candidate];
        bool listed = false;
        bool partner = false;
        for (int64_t g = 0; g < TOISE_PAIR_GROUP; g++) {
            const int64_t i = tile->first + g;
            const double d = self->tags[i] != self->tags[j] ? distance2(self->z, i, j) : INFINITY;
            listed = listed || d < search->wide2[g];
            partner = partner || d < self->reach2[i];
            tile->values[tile->count * TOISE_PAIR_GROUP + g] = d < self->reach2[i] ? d : INFINITY;
        }
        if (listed) {
            search->listed[search->listed_count++] = j;
        }
        if (partner) {
            tile->partners[tile->count++] = j;
        }
    }
}

static void spread(const toise_pair_sum *self, const toise_pair_tile *tile, double *work)
{
    for (int64_t pair = 0; pair < tile->count * TOISE_PAIR_GROUP; pair++) {
        const int64_t i = tile->first + pair % TOISE_PAIR_GROUP;
        const int64_t j = tile->partners[pair / TOISE_PAIR_GROUP];
        for (int64_t c = 0; c < self->z.columns; c++) {
            const double difference = toise_row(self->z, i)[c] - toise_row(self->z, j)[c];
            toise_row(tile->gradient, i)[c] += 2 * tile->values[pair] * difference;
            toise_row(tile->gradient, j)[c] -= 2 * tile->values[pair] * difference;
        }
    }
}

const tile_loops tile_loops_reference = {.search = search, .spread = spread};
