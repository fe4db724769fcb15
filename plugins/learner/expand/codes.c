#include "codes.h"

#include <math.h>
#include <string.h>

static double score_of(double standard)
{
    const double bounded =
        fabs(standard) < LARGEST_SCORE ? standard : copysign(LARGEST_SCORE, standard);
    return bounded / sqrt(1 + bounded * bounded / 9);
}

static double ramp_of(double low, double high, double value)
{
    const double share = (value - low) / (high - low);
    const double raised = share > 0 ? share : 0;
    return value >= high ? 1 : raised;
}

/* A binary search without branches, which the processor could not predict. */
static int count_below(const double *quantiles, double value)
{
    int below = 0;
    for (int step = QUANTILES / 2; step > 0; step /= 2) {
        below += step * (quantiles[below + step] < value);
    }
    return below + (quantiles[below] < value) + (quantiles[QUANTILES - 1] < value);
}

/* The same for the quantiles that are at most the value. */
static int count_not_above(const double *quantiles, double value)
{
    int count = 0;
    for (int step = QUANTILES / 2; step > 0; step /= 2) {
        count += step * (quantiles[count + step] <= value);
    }
    return count + (quantiles[count] <= value) + (quantiles[QUANTILES - 1] <= value);
}

/* A value that several quantiles share lies in the middle of them. */
static double rank_of(const double *quantiles, double value)
{
    const int below = count_below(quantiles, value);
    const int not_above = count_not_above(quantiles, value);
    double position = (below + not_above - 1) / 2.0;
    if (below == not_above && below > 0 && below < QUANTILES) {
        const double low = quantiles[below - 1];
        position += (value / 2 - low / 2) / (quantiles[below] / 2 - low / 2) - 0.5;
    }
    return position / (QUANTILES - 1);
}

void code_values(const code *self, toise_matrix quantiles, int64_t count, const double *values,
                 double *coded)
{
    const double low = self->low;
    const double high = self->high;
    switch ((code_kind)self->kind) {
    case SCORE:
        for (int64_t i = 0; i < count; i++) {
            coded[i] = score_of((values[i] - low) / high);
        }
        break;
    case RAMP:
        for (int64_t i = 0; i < count; i++) {
            coded[i] = ramp_of(low, high, values[i]);
        }
        break;
    case RANK:
        for (int64_t i = 0; i < count; i++) {
            coded[i] = rank_of(toise_row(quantiles, (int64_t)low), values[i]);
        }
        break;
    default:
        memset(coded, 0, (size_t)count * sizeof *coded);
    }
}

const code_loops code_loops_reference = {code_values};
