/* The share of rows whose class is predicted rightly. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    double *right = NULL;
    TOISE_TRY(toise_count_right(context, scoring, &right));
    scoring->value =
        toise_sum(context, scoring->data->class_count, right) / (double)scoring->x.rows;
    return TOISE_OK;
}

TOISE_MEASURE(accuracy, .help = "The share of rows that are predicted rightly", .score = score);
