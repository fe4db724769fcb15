/* The share of rows whose class is predicted rightly. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    double *right = NULL;
    TOISE_TRY(toise_count_right(context, scoring, &right));
    scoring->value =
        toise_sum(context, scoring->data->class_count, right) / toise_total_weight(scoring->data);
    return TOISE_OK;
}

static toise_status score_pairs(const void *self, toise_context *context, toise_scoring *scoring)
{
    return toise_score_tuples(context, scoring, TOISE_TUPLE_THRESHOLD);
}

TOISE_MEASURE(accuracy, .help = "The share of rows that are predicted rightly",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PREDICTIONS, .score = score,
              .score_pairs = score_pairs);
