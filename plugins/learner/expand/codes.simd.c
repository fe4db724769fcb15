/* The functions of codes.c, for a vector of values at a time. */
#include "codes.h"

static inline simd_double score_of(simd_double standard)
{
    const simd_double bound = simd_broadcast(LARGEST_SCORE);
    const simd_double raised = simd_select(standard > -bound, standard, -bound);
    const simd_double bounded = simd_select(raised < bound, raised, bound);
    return bounded / simd_sqrt(1 + bounded * bounded / 9);
}

static inline simd_double ramp_of(double low, double high, simd_double value)
{
    const simd_double share = (value - low) / (high - low);
    const simd_double raised = simd_select(share > 0, share, simd_broadcast(0));
    return simd_select(value >= high, simd_broadcast(1), raised);
}

/* It compares with every quantile, which in vectors is quicker than a search. */
static inline simd_double rank_of(const double *quantiles, simd_double value)
{
    simd_mask below = {0};
    simd_mask not_above = {0};
    for (int k = 0; k < QUANTILES; k++) {
        below -= quantiles[k] < value;
        not_above -= quantiles[k] <= value;
    }
    const simd_mask is_between = (below == not_above) & (below > 0) & (below < QUANTILES);
    const simd_mask place = (is_between & below) | (~is_between & 1);
    simd_double low = {0};
    simd_double high = {0};
    for (int i = 0; i < SIMD_DOUBLES; i++) {
        low[i] = quantiles[place[i] - 1];
        high[i] = quantiles[place[i]];
    }
    const simd_double middle = __builtin_convertvector(below + not_above - 1, simd_double) / 2;
    const simd_double shift = (value / 2 - low / 2) / (high / 2 - low / 2) - 0.5;
    return simd_select(is_between, middle + shift, middle) / (QUANTILES - 1);
}

static void code_vectors(const code *self, toise_matrix quantiles, int64_t count,
                         const double *values, double *coded)
{
    const code own = *self;
    for (int64_t i = 0; i < count; i += SIMD_DOUBLES) {
        const simd_double value = simd_load(values + i);
        simd_double result = {0};
        if (own.kind == SCORE) {
            result = score_of((value - own.low) / own.high);
        } else if (own.kind == RAMP) {
            result = ramp_of(own.low, own.high, value);
        } else if (own.kind == RANK) {
            result = rank_of(toise_row(quantiles, (int64_t)own.low), value);
        }
        simd_store(coded + i, result);
    }
}

const code_loops TOISE_SIMD_TABLE(code_loops) = {code_vectors};
