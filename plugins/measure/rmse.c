/* The root of the mean squared error. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    double *residuals = NULL;
    TOISE_TRY(toise_residuals(context, scoring, &residuals));
    scoring->value = sqrt(toise_mean_square(scoring->data, residuals));
    return TOISE_OK;
}

TOISE_MEASURE(rmse, .help = "The root mean squared error",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PREDICTIONS | TOISE_OF_TARGETS |
                       TOISE_WANTS_MEAN | TOISE_LOWER_IS_BETTER,
              .score = score);
