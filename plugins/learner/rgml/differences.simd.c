#include "differences.h"

/* Second rows come in no order, so they are fetched this many pairs ahead. */
enum { AHEAD = 8, CACHE_LINE = 64 / sizeof(double), MOST_FETCHED = 8 * CACHE_LINE };

/* For a function whose loops unroll once `columns` is a constant. */
#define UNROLLED static inline __attribute__((always_inline))

UNROLLED void fetch_row(int64_t columns, const double *row)
{
    for (int64_t j = 0; j < columns && j < MOST_FETCHED; j += CACHE_LINE) {
        __builtin_prefetch(row + j);
    }
}

UNROLLED void measure_rows(int64_t columns, const double *z, int64_t count, const row_pair *pairs,
                           double *lengths)
{
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            fetch_row(columns, z + columns * pairs[i + AHEAD].second);
        }
        const double *first = z + columns * pairs[i].first;
        const double *second = z + columns * pairs[i].second;
        simd_double sum = {0};
        for (int64_t j = 0; j < columns; j += SIMD_DOUBLES) {
            const simd_double s = simd_load(first + j) - simd_load(second + j);
            sum += s * s;
        }
        lengths[i] = simd_sum(sum);
    }
}

UNROLLED void spread_rows(int64_t columns, const double *z, int64_t count, const row_pair *pairs,
                          const double *weights, double *y)
{
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            fetch_row(columns, y + columns * pairs[i + AHEAD].second);
        }
        const int64_t first = columns * pairs[i].first;
        const int64_t second = columns * pairs[i].second;
        const simd_double weight = simd_broadcast(weights[i]);
        for (int64_t j = 0; j < columns; j += SIMD_DOUBLES) {
            const simd_double s = simd_load(z + first + j) - simd_load(z + second + j);
            simd_store(y + first + j, simd_load(y + first + j) + weight * s);
            simd_store(y + second + j, simd_load(y + second + j) - weight * s);
        }
    }
}

#define CASE(vectors, function, ...)                                                               \
    case vectors:                                                                                  \
        function((vectors)*SIMD_DOUBLES, __VA_ARGS__);                                             \
        break

/* Short rows get loops of their own, which have no counting to do. */
#define FOR_COLUMNS(columns, ...)                                                                  \
    switch ((columns) / SIMD_DOUBLES) {                                                            \
        CASE(1, __VA_ARGS__);                                                                      \
        CASE(2, __VA_ARGS__);                                                                      \
        CASE(3, __VA_ARGS__);                                                                      \
        CASE(4, __VA_ARGS__);                                                                      \
    default:                                                                                       \
        CALL(columns, __VA_ARGS__);                                                                \
    }
#define CALL(columns, function, ...) function(columns, __VA_ARGS__)

static void measure(toise_matrix z, int64_t count, const row_pair *pairs, double *lengths)
{
    FOR_COLUMNS(z.columns, measure_rows, z.data, count, pairs, lengths)
}

static void spread(toise_matrix z, int64_t count, const row_pair *pairs, const double *weights,
                   toise_matrix y)
{
    FOR_COLUMNS(z.columns, spread_rows, z.data, count, pairs, weights, y.data)
}

const difference_loops TOISE_SIMD_TABLE(differences) = {SIMD_DOUBLES, measure, spread};
