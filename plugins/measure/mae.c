/* The mean absolute error. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    double *residuals = NULL;
    TOISE_TRY(toise_residuals(context, scoring, &residuals));
    const double total = toise_total_weight(scoring->data);
    for (int64_t i = 0; i < scoring->x.rows; i++) {
        scoring->value += fabs(residuals[i]) * (toise_row_weight(scoring->data, i) / total);
    }
    return TOISE_OK;
}

TOISE_MEASURE(mae, .help = "The mean absolute error",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PREDICTIONS | TOISE_OF_TARGETS |
                       TOISE_LOWER_IS_BETTER,
              .score = score);
