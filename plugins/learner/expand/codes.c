#include "codes.h"

#include <math.h>

static double score_of(double standard)
{
    const double bounded = fabs(standard) < 1e100 ? standard : copysign(1e100, standard);
    return bounded / sqrt(1 + bounded * bounded / 9);
}

/* A value that several quantiles share lies in the middle of them. */
static double rank_of(const double *quantiles, double value)
{
    int below = 0;
    int not_above = 0;
    for (int i = 0; i < QUANTILES; i++) {
        below += quantiles[i] < value;
        not_above += quantiles[i] <= value;
    }
    double position = (below + not_above - 1) / 2.0;
    if (below == not_above && below > 0 && below < QUANTILES) {
        const double low = quantiles[below - 1];
        position += (value / 2 - low / 2) / (quantiles[below] / 2 - low / 2) - 0.5;
    }
    return position / (QUANTILES - 1);
}

double code_value(const code *self, toise_matrix quantiles, double value)
{
    switch ((code_kind)self->kind) {
    case SCORE:
        return score_of((value - self->low) / self->high);
    case RAMP:
        return value <= self->low    ? 0
               : value >= self->high ? 1
                                     : (value - self->low) / (self->high - self->low);
    case RANK:
        return rank_of(toise_row(quantiles, (int64_t)self->low), value);
    default:
        return 0;
    }
}
