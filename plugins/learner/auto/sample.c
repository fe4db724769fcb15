#include "sample.h"

#include <string.h>
#include <toise/splits.h>

enum {
    MOST_ROWS = 10000,
    MOST_CELLS = 10 * 1000 * 1000, /* Wide data get fewer rows, down to the next. */
    FEWEST_ROWS = 1000,
    CLASS_ROWS = 20, /* With fewer of each class, a sample would be another problem. */
};

/* Every row has the chance `share` of being drawn, so the sample stands for the rows. A class that
 * this would leave with few rows gives more of them, less often. */
static toise_status draw_by_class(toise_context *context, const toise_data *data, double share,
                                  toise_data **subset)
{
    toise_random *random = toise_stream(context);
    int64_t *rows = NULL;
    int64_t *classes = NULL;
    TOISE_SCRATCH(context, rows, data->x.rows);
    TOISE_TRY(toise_scratch_range(context, data->class_count, &classes));
    toise_shuffle(random, data->class_count, classes);
    int64_t total = 0;
    /* Accumulator for systematic sampling: a small class is taken each time it reaches 1. */
    double accumulator = 0.5;
    for (int64_t i = 0; i < data->class_count; i++) {
        const int64_t size = data->class_sizes[classes[i]];
        const double taken = fmax(floor(share * (double)size), fmin((double)size, CLASS_ROWS));
        bool drawn = share * (double)size >= taken;
        if (!drawn) {
            accumulator += share * (double)size / taken;
            drawn = accumulator >= 1;
            accumulator = fmod(accumulator, 1);
        }
        if (drawn) {
            memcpy(rows + total, data->class_rows + data->class_start[classes[i]],
                   (size_t)size * sizeof *rows);
            toise_shuffle(random, size, rows + total);
            total += (int64_t)taken;
        }
    }
    return toise_data_rows(context, data, total, rows, subset);
}

static toise_status draw_rows(toise_context *context, const toise_data *data, int64_t count,
                              toise_data **subset)
{
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, count);
    toise_sample(toise_stream(context), data->x.rows, count, rows);
    return toise_data_rows(context, data, count, rows, subset);
}

toise_status draw_sample(toise_context *context, const toise_data *data, uint64_t seed,
                         const toise_data **sample)
{
    const double wanted = toise_clamp(MOST_CELLS / (double)data->x.columns, FEWEST_ROWS, MOST_ROWS);
    const double share = wanted / (double)data->x.rows;
    toise_data *subset = NULL;
    toise_data *rest = NULL;
    *sample = data;
    /* Few groups are worth more than the time saved. */
    if (share >= 1 || (data->groups && share * (double)data->group_count < CLASS_ROWS)) {
        return TOISE_OK;
    }
    const bool by_class =
        data->labels && (!data->groups || (double)data->class_count * CLASS_ROWS > wanted);
    if (by_class) {
        TOISE_TRY(draw_by_class(context, data, share, &subset));
    } else if (toise_runs_forward(data)) { /* A split would give the earliest rows. */
        TOISE_TRY(draw_rows(context, data, (int64_t)wanted, &subset));
    } else {
        TOISE_TRY(toise_data_split(context, data, share, seed, &subset, &rest));
    }
    toise_release(rest);
    *sample = subset;
    return toise_hold(context, subset);
}
