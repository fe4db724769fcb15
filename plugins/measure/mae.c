/* The mean absolute error. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    double *residuals = NULL;
    TOISE_TRY(toise_residuals(context, scoring, &residuals));
    const int64_t count = scoring->x.rows;
    for (int64_t i = 0; i < count; i++) {
        scoring->value += fabs(residuals[i]) / (double)count;
    }
    return TOISE_OK;
}

TOISE_MEASURE(mae, .help = "The mean absolute error",
              .flags = TOISE_OF_PREDICTIONS | TOISE_OF_TARGETS | TOISE_LOWER_IS_BETTER,
              .score = score);
