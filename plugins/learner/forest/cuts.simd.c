#include "cuts.h"

typedef simd_float_mask simd_int;
typedef uint32_t simd_bits __attribute__((vector_size(SIMD_BYTES)));

/* Compilers make one instruction of this list, but not of a loop or a conversion. */
static inline simd_int load_bins(const uint8_t *b)
{
#if SIMD_BYTES == 64
    return (simd_int){b[0], b[1], b[2],  b[3],  b[4],  b[5],  b[6],  b[7],
                      b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15]};
#elif SIMD_BYTES == 32
    return (simd_int){b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]};
#else
    return (simd_int){b[0], b[1], b[2], b[3]};
#endif
}

static inline simd_float spread(float value)
{
    return value - (simd_float){0};
}

static inline simd_float only_where(simd_int mask, simd_float v)
{
    return (simd_float)(mask & (simd_int)v);
}

static inline simd_float choose(simd_int mask, simd_float yes, simd_float no)
{
    return (simd_float)((mask & (simd_int)yes) | (~mask & (simd_int)no));
}

static inline void find_ranges(const cut_node *node, const uint8_t *bins, uint8_t *restrict low,
                               uint8_t *restrict high)
{
    memset(low, UINT8_MAX, CUT_LANES);
    memset(high, 0, CUT_LANES);
    for (int64_t i = 0; i < node->count; i++) {
        const uint8_t *row = bins + node->rows[i] * node->stride;
#pragma omp simd
        for (int lane = 0; lane < CUT_LANES; lane++) {
            low[lane] = row[lane] < low[lane] ? row[lane] : low[lane];
            high[lane] = row[lane] > high[lane] ? row[lane] : high[lane];
        }
    }
}

static inline simd_float gains_of(const cut_node *node, const uint8_t *bins, simd_int last_bins)
{
    simd_float weight = {0};
    simd_float first_squares = {0};
    simd_float second_squares = {0};
    for (int64_t run = 0, i = 0; run < node->run_count; run++) {
        simd_float sum = {0};
        for (; i < node->runs[run].end; i++) {
            const simd_int first = load_bins(bins + node->rows[i] * node->stride) <= last_bins;
            weight += only_where(first, spread(node->weights[i]));
            sum += only_where(first, spread(node->amounts[i]));
        }
        const simd_float rest = node->runs[run].total - sum;
        first_squares += sum * sum;
        second_squares += rest * rest;
    }
    const simd_float least = spread(CUT_LEAST_SHARE * node->weight);
    const simd_float rest = node->weight - weight;
    const simd_float gains = first_squares / weight +
                             second_squares / choose(rest > least, rest, least) - node->baseline;
    return only_where(gains > 0, gains);
}

static void find_best(const cut_node *node, const uint8_t *bins, uint32_t seed, best_cut *result)
{
    static const uint8_t lanes[CUT_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t lows[CUT_LANES];
    uint8_t highs[CUT_LANES];
    int32_t keys[CUT_LANES];
    int32_t all_bins[CUT_LANES];
    find_ranges(node, bins, lows, highs);
    for (int64_t at = 0; at < CUT_LANES; at += SIMD_FLOATS) {
        const simd_int low = load_bins(lows + at);
        const simd_int high = load_bins(highs + at);
        simd_bits bits = seed + (simd_bits)load_bins(lanes + at);
        CUT_SCRAMBLE(bits);
        const simd_int places = (simd_int)(bits & CUT_DRAW_MASK);
        const simd_int tickets = (simd_int)(bits >> CUT_DRAW_BITS);
        const simd_int last_bins = low + (places * (high - low) >> CUT_DRAW_BITS);
        const simd_float jitter =
            1 + __builtin_convertvector(tickets, simd_float) * (CUT_JITTER / CUT_DRAW_MASK);
        const simd_float factors = choose(tickets < node->chance, jitter, spread(CUT_HANDICAP));
        const simd_float gains = gains_of(node, bins + at, last_bins) + CUT_LEAST_GAIN;
        const simd_float scores = only_where(low < high, factors * gains);
        memcpy(keys + at, &scores, sizeof scores);
        memcpy(all_bins + at, &last_bins, sizeof last_bins);
    }
    /* Positive floats sort as their bits do. The lowest bits make room for the lane. */
    int32_t best = 0;
#pragma omp simd reduction(max : best)
    for (int32_t lane = 0; lane < CUT_LANES; lane++) {
        const int32_t key = (keys[lane] & -CUT_LANES) | lane;
        best = key > best ? key : best;
    }
    result->lane = best % CUT_LANES;
    result->last_bin = all_bins[result->lane];
    memcpy(&result->score, &keys[result->lane], sizeof result->score);
}

const cut_loops TOISE_SIMD_TABLE(cut_loops) = {.best = find_best};
