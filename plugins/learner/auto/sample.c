#include "sample.h"

enum {
    MOST_ROWS = 10000,
    MOST_CELLS = 10 * 1000 * 1000, /* Wide data get fewer rows, down to the next. */
    FEWEST_ROWS = 1000,
    CLASS_ROWS = 20, /* With fewer of each class, a sample would be another problem. */
};

/* All the rows of about `count` drawn classes. */
static toise_status draw_classes(toise_context *context, const toise_data *data, int64_t count,
                                 toise_data **subset)
{
    int64_t *classes = NULL;
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, classes, count);
    TOISE_SCRATCH(context, rows, data->x.rows);
    toise_sample(toise_stream(context), data->class_count, count, classes);
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = data->class_start[classes[i]]; j < data->class_start[classes[i] + 1];
             j++) {
            rows[total++] = data->class_rows[j];
        }
    }
    return toise_data_rows(context, data, total, rows, subset);
}

toise_status draw_sample(toise_context *context, const toise_data *data, uint64_t seed,
                         const toise_data **sample)
{
    const double wanted = fmax(FEWEST_ROWS, fmin(MOST_ROWS, MOST_CELLS / (double)data->x.columns));
    const double classes =
        fmax(wanted / CLASS_ROWS, wanted * (double)data->class_count / (double)data->x.rows);
    toise_data *subset = NULL;
    *sample = data;
    if ((double)data->class_count > ceil(classes)) {
        TOISE_HOLD(context, subset, draw_classes(context, data, (int64_t)ceil(classes), &subset));
        *sample = subset;
    }
    const double share = wanted / (double)(*sample)->x.rows;
    /* Few groups are worth more than the time saved. */
    if (share >= 1 ||
        (data->group_count > 0 && share * (double)(*sample)->group_count < CLASS_ROWS)) {
        return TOISE_OK;
    }
    toise_data *rest = NULL;
    TOISE_TRY(toise_data_split(context, *sample, share, seed, &subset, &rest));
    toise_release(rest);
    *sample = subset;
    return toise_hold(context, subset);
}
