#include "differences.h"

/* Second rows come in no order, so they are fetched this many pairs ahead. */
enum { AHEAD = 4, CACHE_LINE = 64 / sizeof(double) };

static inline void fetch_row(toise_matrix a, int64_t row)
{
    for (int64_t j = 0; j < a.columns && j < 8 * CACHE_LINE; j += CACHE_LINE) {
        __builtin_prefetch(toise_row(a, row) + j);
    }
}

static inline simd_double difference(toise_matrix z, row_pair pair, int64_t column)
{
    return simd_load(toise_row(z, pair.first) + column) -
           simd_load(toise_row(z, pair.second) + column);
}

/* Four pairs at a time hide the latency of each one's sum. */
static void measure(toise_matrix z, int64_t count, const row_pair *pairs, double *lengths)
{
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
        simd_double sums[4] = {{0}};
        for (int64_t j = 0; j < z.columns; j += SIMD_DOUBLES) {
            for (int k = 0; k < 4; k++) {
                const simd_double s = difference(z, pairs[i + k], j);
                sums[k] += s * s;
            }
        }
        for (int k = 0; k < 4; k++) {
            lengths[i + k] = simd_sum(sums[k]);
        }
    }
    for (; i < count; i++) {
        simd_double sum = {0};
        for (int64_t j = 0; j < z.columns; j += SIMD_DOUBLES) {
            const simd_double s = difference(z, pairs[i], j);
            sum += s * s;
        }
        lengths[i] = simd_sum(sum);
    }
}

static void spread(toise_matrix z, int64_t count, const row_pair *pairs, const double *weights,
                   toise_matrix y)
{
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            fetch_row(y, pairs[i + AHEAD].second);
        }
        const row_pair pair = pairs[i];
        const simd_double weight = simd_broadcast(weights[i]);
        double *first = toise_row(y, pair.first);
        double *second = toise_row(y, pair.second);
        for (int64_t j = 0; j < z.columns; j += SIMD_DOUBLES) {
            const simd_double pull = weight * difference(z, pair, j);
            simd_store(first + j, simd_load(first + j) + pull);
            simd_store(second + j, simd_load(second + j) - pull);
        }
    }
}

const difference_loops TOISE_SIMD_TABLE(differences) = {SIMD_DOUBLES, measure, spread};
