/* The coefficient of determination: 1 less the squared error, as a share of the targets' variance.
 * As in scikit-learn, constant targets score 1 if they are predicted exactly, and 0 otherwise. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    double *residuals = NULL;
    TOISE_TRY(toise_residuals(context, scoring, &residuals));
    const int64_t count = scoring->x.rows;
    const double *targets = scoring->data->targets;
    const double total = toise_total_weight(scoring->data);
    double shift = 0; /* The mean less the first target: exactly 0 for constant targets. */
    for (int64_t i = 0; i < count; i++) {
        shift += (targets[i] - targets[0]) * (toise_row_weight(scoring->data, i) / total);
    }
    double spread = 0;
    for (int64_t i = 0; i < count; i++) {
        spread +=
            toise_row_weight(scoring->data, i) * pow(targets[i] - targets[0] - shift, 2) / total;
    }
    const double error = toise_mean_square(scoring->data, residuals);
    scoring->value = spread > 0 ? 1 - error / spread : error == 0;
    return TOISE_OK;
}

TOISE_MEASURE(r2, .help = "The share of the targets' variance that the predictions explain",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PREDICTIONS | TOISE_OF_TARGETS |
                       TOISE_WANTS_MEAN,
              .score = score);
