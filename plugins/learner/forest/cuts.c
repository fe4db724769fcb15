#include "cuts.h"

static float gain_of(const cut_node *node, const uint8_t *bins, int32_t last_bin)
{
    float weight = 0;
    float first_squares = 0;
    float second_squares = 0;
    for (int64_t run = 0, i = 0; run < node->run_count; run++) {
        float sum = 0;
        for (; i < node->runs[run].end; i++) {
            if (bins[node->rows[i] * node->stride] <= last_bin) {
                weight += node->weights[i];
                sum += node->amounts[i];
            }
        }
        const float rest = node->runs[run].total - sum;
        first_squares += sum * sum;
        second_squares += rest * rest;
    }
    const float other_weight = fmaxf(node->weight - weight, CUT_LEAST_SHARE * node->weight);
    return fmaxf(first_squares / weight + second_squares / other_weight - node->baseline, 0);
}

static void find_best(const cut_node *node, const uint8_t *bins, uint32_t seed, best_cut *result)
{
    *result = (best_cut){0};
    for (uint32_t lane = 0; lane < CUT_LANES; lane++) {
        int32_t low = UINT8_MAX;
        int32_t high = 0;
        for (int64_t i = 0; i < node->count; i++) {
            const int32_t bin = bins[node->rows[i] * node->stride + lane];
            low = bin < low ? bin : low;
            high = bin > high ? bin : high;
        }
        uint32_t bits = seed + lane;
        CUT_SCRAMBLE(bits);
        const int32_t place = (int32_t)(bits & CUT_DRAW_MASK);
        const int32_t ticket = (int32_t)(bits >> CUT_DRAW_BITS);
        const int32_t last_bin = low + (place * (high - low) >> CUT_DRAW_BITS);
        const float factor =
            ticket < node->chance ? 1 + (float)ticket * (CUT_JITTER / CUT_DRAW_MASK) : CUT_HANDICAP;
        const float score =
            low < high ? factor * (gain_of(node, bins + lane, last_bin) + CUT_LEAST_GAIN) : 0;
        if (score > result->score) {
            *result = (best_cut){score, (int32_t)lane, last_bin};
        }
    }
}

const cut_loops cut_loops_reference = {.best = find_best};
