/* Wrong labels of the kind that people give: each goes to the class most like the right one. */
#include "observations/steps.h"

#include <toise/audit.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>
#include <toise/row_source.h>
#include <toise/splits.h>

/* For each class, the other one whose mean is nearest, under a distance that uses no label. */
static toise_status nearest_classes(toise_context *context, const toise_data *data,
                                    toise_lookup *nearest)
{
    toise_data *dense = NULL;
    toise_plain_space space;
    toise_matrix means;
    TOISE_HOLD(context, dense, toise_data_dense(context, data, &dense));
    TOISE_TRY(make_plain_space(context, dense, 0, &space));
    TOISE_TRY(toise_class_means(context, space.reduced, &means));

    toise_array *array = NULL;
    toise_index *index = NULL;
    int32_t *numbers = NULL;
    TOISE_HOLD(context, array, toise_array_copy(context, means, &array));
    TOISE_HOLD(context, index, toise_index_new(context, array, &index));
    TOISE_SCRATCH(context, numbers, means.rows);
    for (int32_t k = 0; k < means.rows; k++) {
        numbers[k] = k;
    }
    TOISE_TRY(toise_lookup_new(context, means, 1, nearest));
    nearest->query_tags = nearest->row_tags = numbers;
    return toise_index_search(context, index, nearest);
}

static toise_status confuse(toise_context *context, const toise_data *data, double rate,
                            uint64_t seed, bool *moved, toise_data **noisy)
{
    toise_data *at_random = NULL;
    if (!moved) {
        TOISE_SCRATCH(context, moved, data->x.rows);
    }
    /* It checks the arguments, and picks the rows. */
    TOISE_HOLD(context, at_random,
               toise_data_mislabel(context, data, rate, seed, moved, &at_random));
    if (rate == 0 || data->class_count == 2) {
        *noisy = toise_retain(at_random);
        return TOISE_OK;
    }
    toise_lookup nearest;
    int32_t *labels = NULL;
    TOISE_TRY(nearest_classes(context, data, &nearest));
    TOISE_SCRATCH(context, labels, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        labels[i] = moved[i] ? (int32_t)nearest.rows[data->labels[i]] : data->labels[i];
    }
    toise_data description = *data;
    description.labels = labels;
    return toise_data_new(context, &description, noisy);
}

toise_status toise_data_confuse(toise_context *context, const toise_data *data, double rate,
                                uint64_t seed, bool *moved, toise_data **noisy)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, confuse(context, data, rate, seed, moved, noisy));
}
