#include "loops.h"

static row_sums sum(int64_t count, const int8_t *kinds, const float *values)
{
    row_sums sums = {0};
    for (int64_t j = 0; j < count; j++) {
        sums.different += kinds[j] == TOISE_ROWS_DIFFER ? values[j] : 0;
        sums.matching += kinds[j] == TOISE_ROWS_MATCH ? values[j] : 0;
        sums.matches += kinds[j] == TOISE_ROWS_MATCH ? 1.0F : 0;
    }
    return sums;
}

static void weigh(int64_t count, const int8_t *kinds, row_factors factors, int64_t row,
                  float *values)
{
    for (int64_t j = 0; j < count; j++) {
        const float push = values[j] * (factors.all[row] + factors.all[j]);
        const float pull = values[j] * (factors.matching[row] + factors.matching[j]) +
                           factors.each[row] + factors.each[j];
        values[j] = kinds[j] == TOISE_ROWS_UNKNOWN ? 0
                    : kinds[j] == TOISE_ROWS_MATCH ? push - pull
                                                   : push;
    }
}

const contrastive_loops contrastive_loops_reference = {.sum = sum, .weigh = weigh};
