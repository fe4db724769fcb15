/* Three small matrix products, each with its sums in a dozen registers. The rows of a group lie
 * across the lanes, so partners are read where they are, without packing. */
#include "pairs/tile_loops.h"

enum {
    STRIP = 12 / GROUP_VECTORS, /* Partners, or columns, taken at once against a whole group. */
    WIDE_VECTORS = SIMD_WIDEST / SIMD_DOUBLES,
    WIDE_STRIP = WIDE_VECTORS > 2 ? 3 : 6, /* Partners taken at once for SIMD_WIDEST columns. */
    BATCH = 96,                            /* Partners whose weights stay in the first cache. */
};

/* A strip that runs past the end repeats the last item. */
static inline int64_t clamp(int64_t index, int64_t count)
{
    return index < count ? index : count - 1;
}

/* Judges a candidate that may be in reach. */
static inline void consider(const toise_pair_sum *self, partner_search *search,
                            toise_pair_tile *tile, int32_t j, const simd_double *distances2)
{
    double *values = tile->values + tile->count * TOISE_PAIR_GROUP;
    const simd_double far = simd_broadcast(INFINITY);
    bool listed = false;
    bool partner = false;
    UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
    {
        const int64_t i = tile->first + v * SIMD_DOUBLES;
        const simd_mask counts = (simd_mask)(simd_load(self->tags + i) != self->tags[j]);
        const simd_double d = simd_select(counts, distances2[v], far);
        const simd_double reach2 = simd_load(self->reach2 + i);
        listed |= any_below(d, simd_load(search->wide2 + v * SIMD_DOUBLES));
        partner |= any_below(d, reach2);
        simd_store(values + v * SIMD_DOUBLES, simd_select((simd_mask)(d < reach2), d, far));
    }
    search->listed[search->listed_count] = j;
    search->listed_count += listed;
    tile->partners[tile->count] = j;
    tile->count += partner;
}

static void search(const toise_pair_sum *self, partner_search *search, toise_pair_tile *tile,
                   double *work)
{
    const toise_matrix z = self->z;
    for (int64_t g = 0; g < TOISE_PAIR_GROUP; g++) {
        for (int64_t c = 0; c < z.columns; c++) {
            work[c * TOISE_PAIR_GROUP + g] = -2 * toise_row(z, tile->first + g)[c];
        }
    }
    search->listed_count = 0;
    tile->count = 0;
    const double *own_norms2 = self->norms2 + tile->first;
    for (int64_t first = 0; first < search->count; first += STRIP) {
        const double *rows[STRIP];
        simd_double sums[STRIP][GROUP_VECTORS];
        UNROLLED for (int s = 0; s < STRIP; s++)
        {
            const int32_t j = search->candidates[clamp(first + s, search->count)];
            rows[s] = toise_row(z, j);
            UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
            {
                sums[s][v] = simd_load(own_norms2 + v * SIMD_DOUBLES) + self->norms2[j];
            }
        }
        for (int64_t c = 0; c < z.columns; c++) {
            UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
            {
                const simd_double group = simd_load(work + c * TOISE_PAIR_GROUP + v * SIMD_DOUBLES);
                UNROLLED for (int s = 0; s < STRIP; s++)
                {
                    sums[s][v] += group * rows[s][c];
                }
            }
        }
        UNROLLED for (int s = 0; s < STRIP; s++)
        {
            bool near = false;
            UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
            {
                near |= any_below(sums[s][v], simd_load(search->wide2 + v * SIMD_DOUBLES));
            }
            if (near && first + s < search->count) {
                consider(self, search, tile, search->candidates[first + s], sums[s]);
            }
        }
    }
}

/* Adds to `work`, which has a row for each column of z, the weighted sums of the partners. */
static void sum_partners(toise_matrix z, const int32_t *partners, const double *weights,
                         int64_t count, double *work)
{
    for (int64_t first = 0; first < z.columns; first += STRIP) {
        simd_double sums[STRIP][GROUP_VECTORS] = {0};
        for (int64_t j = 0; j < count; j++) {
            const double *row = toise_row(z, partners[j]);
            UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
            {
                const simd_double weight =
                    simd_load(weights + j * TOISE_PAIR_GROUP + v * SIMD_DOUBLES);
                UNROLLED for (int s = 0; s < STRIP; s++)
                {
                    sums[s][v] += weight * row[clamp(first + s, z.columns)];
                }
            }
        }
        UNROLLED for (int s = 0; s < STRIP; s++)
        {
            UNROLLED for (int v = 0; v < GROUP_VECTORS; v++)
            {
                if (first + s < z.columns) {
                    double *to = work + (first + s) * TOISE_PAIR_GROUP + v * SIMD_DOUBLES;
                    simd_store(to, simd_load(to) + sums[s][v]);
                }
            }
        }
    }
}

/* Adds the gradient of the partners from `first`, and their weights to the group's `totals`. */
static void spread_strip(toise_matrix z, const toise_pair_tile *tile, int64_t first, double *totals)
{
    const int64_t count = tile->count - first < WIDE_STRIP ? tile->count - first : WIDE_STRIP;
    const double *weights[WIDE_STRIP];
    double own_totals[WIDE_STRIP];
    UNROLLED for (int s = 0; s < WIDE_STRIP; s++)
    {
        weights[s] = tile->values + (first + clamp(s, count)) * TOISE_PAIR_GROUP;
    }
    for (int64_t s = 0; s < count; s++) {
        simd_double sum = {0};
        UNROLLED for (int g = 0; g < TOISE_PAIR_GROUP; g += SIMD_DOUBLES)
        {
            sum += simd_load(weights[s] + g);
            simd_store(totals + g, simd_load(totals + g) + simd_load(weights[s] + g));
        }
        own_totals[s] = simd_sum(sum);
    }
    for (int64_t c = 0; c < z.columns; c += SIMD_WIDEST) {
        simd_double sums[WIDE_STRIP][WIDE_VECTORS] = {0};
        for (int64_t g = 0; g < TOISE_PAIR_GROUP; g++) {
            const double *row = toise_row(z, tile->first + g) + c;
            UNROLLED for (int s = 0; s < WIDE_STRIP; s++)
            {
                UNROLLED for (int v = 0; v < WIDE_VECTORS; v++)
                {
                    sums[s][v] += simd_load(row + v * SIMD_DOUBLES) * weights[s][g];
                }
            }
        }
        UNROLLED for (int s = 0; s < WIDE_STRIP; s++)
        {
            UNROLLED for (int v = 0; v < WIDE_VECTORS; v++)
            {
                if (s < count) {
                    const int64_t at = tile->partners[first + s] * z.stride + c + v * SIMD_DOUBLES;
                    const simd_double half = own_totals[s] * simd_load(z.data + at) - sums[s][v];
                    double *to = tile->gradient.data + at;
                    simd_store(to, simd_load(to) + 2.0 * half);
                }
            }
        }
    }
}

static void spread(const toise_pair_sum *self, const toise_pair_tile *tile, double *work)
{
    const toise_matrix z = self->z;
    double totals[TOISE_PAIR_GROUP] = {0};
    memset(work, 0, (size_t)z.columns * TOISE_PAIR_GROUP * sizeof *work);
    for (int64_t first = 0; first < tile->count; first += BATCH) {
        const int64_t count = tile->count - first < BATCH ? tile->count - first : BATCH;
        sum_partners(z, tile->partners + first, tile->values + first * TOISE_PAIR_GROUP, count,
                     work);
        for (int64_t j = first; j < first + count; j += WIDE_STRIP) {
            spread_strip(z, tile, j, totals);
        }
    }
    for (int64_t g = 0; g < TOISE_PAIR_GROUP; g++) {
        const double *row = toise_row(z, tile->first + g);
        double *gradient = toise_row(tile->gradient, tile->first + g);
        for (int64_t c = 0; c < z.columns; c++) {
            gradient[c] += 2 * (totals[g] * row[c] - work[c * TOISE_PAIR_GROUP + g]);
        }
    }
}

const tile_loops TOISE_SIMD_TABLE(tile_loops) = {.search = search, .spread = spread};
