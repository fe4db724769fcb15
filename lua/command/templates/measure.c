/* PLUGIN_NAME: a measure for toise. Its contract is in <toise/measure.h>.
 *
 * A measure scores predictions for test rows. This one is the recall of the class that is
 * predicted worst: put your own formula in `score`. <toise/kit/scoring.h> also gives the residuals
 * of a regression, the hits of a search, and rankings by probability. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    double *right = NULL;
    TOISE_TRY(toise_count_right(context, scoring, &right));
    scoring->value = 1;
    for (int64_t k = 0; k < scoring->data->class_count; k++) {
        scoring->value = fmin(scoring->value, right[k] / (double)scoring->data->class_sizes[k]);
    }
    return TOISE_OK;
}

/* TOISE_OF_PREDICTIONS fills scoring->predicted, and TOISE_OF_PROBABILITIES scoring->probabilities.
 * With neither, you get scoring->model. Add TOISE_LOWER_IS_BETTER for a loss, and TOISE_OF_TARGETS
 * for a measure of regression. */
TOISE_MEASURE(PLUGIN_NAME, .help = "The recall of the worst class", .flags = TOISE_OF_PREDICTIONS,
              .score = score);
