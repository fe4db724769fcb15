/* The mean of -log p, where p is the probability given to a row's own class. */
#include <toise/kit/scoring.h>

/* The probability of a class that the model has never seen. */
static const double of_unknown_class = 1e-15;

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    const toise_matrix probabilities = scoring->probabilities;
    for (int64_t i = 0; i < scoring->x.rows; i++) {
        const int32_t label = scoring->labels[i];
        scoring->value -= toise_row_weight(scoring->data, i) *
                          log(label >= 0 ? toise_row(probabilities, i)[label] : of_unknown_class);
    }
    scoring->value /= toise_total_weight(scoring->data);
    return TOISE_OK;
}

TOISE_MEASURE(log_loss, .help = "The mean negative logarithm of the true class's probability",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PROBABILITIES | TOISE_LOWER_IS_BETTER,
              .score = score);
