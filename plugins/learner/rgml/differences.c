#include "differences.h"

static void measure(toise_matrix z, int64_t count, const row_pair *pairs, double *lengths)
{
    for (int64_t i = 0; i < count; i++) {
        const double *a = toise_row(z, pairs[i].first);
        const double *b = toise_row(z, pairs[i].second);
        lengths[i] = 0;
        for (int64_t j = 0; j < z.columns; j++) {
            lengths[i] += (a[j] - b[j]) * (a[j] - b[j]);
        }
    }
}

static void spread(toise_matrix z, int64_t count, const row_pair *pairs, const double *weights,
                   toise_matrix y)
{
    for (int64_t i = 0; i < count; i++) {
        const double *a = toise_row(z, pairs[i].first);
        const double *b = toise_row(z, pairs[i].second);
        for (int64_t j = 0; j < z.columns; j++) {
            toise_row(y, pairs[i].first)[j] += weights[i] * (a[j] - b[j]);
            toise_row(y, pairs[i].second)[j] -= weights[i] * (a[j] - b[j]);
        }
    }
}

const difference_loops differences_reference = {1, measure, spread};
