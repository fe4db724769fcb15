#include "support/sweep/sweep_loops.h"

static double distance2(toise_matrix z, int64_t i, int64_t j)
{
    double sum = 0;
    for (int64_t c = 0; c < z.columns; c++) {
        const double difference = toise_row(z, i)[c] - toise_row(z, j)[c];
        sum += difference * difference;
    }
    return sum;
}

static void search(const sweep *self, sweep_search *search, sweep_tile *tile, double *work)
{
    search->listed_count = 0;
    tile->count = 0;
    for (int64_t candidate = 0; candidate < search->count; candidate++) {
        const int32_t j = search->candidates[candidate];
        bool listed = false;
        bool partner = false;
        for (int64_t g = 0; g < SWEEP_GROUP; g++) {
            const int64_t i = tile->first + g;
            const double d = self->tags[i] != self->tags[j] ? distance2(self->z, i, j) : INFINITY;
            listed = listed || d < search->wide2[g];
            partner = partner || d < self->reach2[i];
            tile->values[tile->count * SWEEP_GROUP + g] = d < self->reach2[i] ? d : INFINITY;
        }
        if (listed) {
            search->listed[search->listed_count++] = j;
        }
        if (partner) {
            tile->partners[tile->count++] = j;
        }
    }
}

static void spread(const sweep *self, const sweep_tile *tile, double *work)
{
    for (int64_t pair = 0; pair < tile->count * SWEEP_GROUP; pair++) {
        const int64_t i = tile->first + pair % SWEEP_GROUP;
        const int64_t j = tile->partners[pair / SWEEP_GROUP];
        for (int64_t c = 0; c < self->z.columns; c++) {
            const double difference = toise_row(self->z, i)[c] - toise_row(self->z, j)[c];
            toise_row(tile->gradient, i)[c] += 2 * tile->values[pair] * difference;
            toise_row(tile->gradient, j)[c] -= 2 * tile->values[pair] * difference;
        }
    }
}

const sweep_loops sweep_loops_reference = {.search = search, .spread = spread};
