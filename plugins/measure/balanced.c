/* Balanced accuracy: each class counts the same, however rare it is. */
#include <toise/kit/scoring.h>

static toise_status score(const void *self, toise_context *context, toise_scoring *scoring)
{
    const toise_data *data = scoring->data;
    double *right = NULL;
    TOISE_TRY(toise_count_right(context, scoring, &right));
    for (int64_t k = 0; k < data->class_count; k++) {
        scoring->value += right[k] / toise_class_weight(data, k);
    }
    scoring->value /= (double)data->class_count;
    return TOISE_OK;
}

TOISE_MEASURE(
    balanced,
    .help = "The mean over the classes of the share of their rows that are predicted rightly",
    .flags = TOISE_TAKES_WEIGHTS | TOISE_OF_PREDICTIONS | TOISE_EQUAL_CLASSES, .score = score);
