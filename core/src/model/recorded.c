/* The stage owns what it answers with, since a measure may keep its model. */
#include "model/recorded.h"

#include "model/model.h"

#include <string.h>
#include <toise/rows.h>

typedef struct {
    toise_matrix x;
    toise_matrix values;
    toise_matrix labels;
} recording;

static toise_status refuse(const void *self, toise_context *context, toise_query *query)
{
    return TOISE_FAIL(context, TOISE_INVALID,
                      "left-out predictions have no distances or neighbors, and none for new rows: "
                      "use tune for a measure that needs those");
}

/* The recorded row that equals `row`, or -1. Rows are mostly asked for in order, so the search
 * starts at `first`. */
static int64_t find_row(toise_matrix x, const double *row, int64_t first)
{
    for (int64_t step = 0; step < x.rows; step++) {
        const int64_t i = (first + step) % x.rows;
        if (memcmp(toise_row(x, i), row, (size_t)x.columns * sizeof *row) == 0) {
            return i;
        }
    }
    return -1;
}

static toise_status answer(const void *stage_self, toise_context *context, toise_query *query)
{
    const recording *self = stage_self;
    int64_t found = -1;
    for (int64_t i = 0; i < query->x.rows; i++) {
        found = find_row(self->x, toise_row(query->x, i), found + 1);
        if (found < 0) {
            return refuse(self, context, query);
        }
        if (query->result.data) {
            toise_copy(toise_rows(self->values, found, 1), toise_rows(query->result, i, 1));
        }
        if (query->labels) {
            query->labels[i] = (int32_t)*toise_row(self->labels, found);
        }
    }
    return TOISE_OK;
}

static toise_status open_stage(void *stage_self, toise_context *context, toise_opening *opening)
{
    recording *self = stage_self;
    self->x = toise_map_get(opening->state, "rows").array->matrix;
    self->values = toise_map_get(opening->state, "values").array->matrix;
    self->labels = toise_map_get(opening->state, "labels").array->matrix;
    return TOISE_OK;
}

static toise_status record(toise_context *context, const toise_data *data,
                           const toise_predictions *predictions, toise_map *state)
{
    toise_array *rows = NULL;
    toise_matrix labels;
    TOISE_HOLD(context, rows, toise_array_dense(context, data->array, &rows));
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, 1, &labels));
    for (int64_t i = 0; data->labels && i < labels.rows; i++) {
        labels.data[i] = predictions->labels[i];
    }
    TOISE_TRY(toise_map_set(context, state, "rows", toise_array_value(rows)));
    TOISE_TRY(toise_map_set_matrix(context, state, "values", predictions->values));
    return toise_map_set_matrix(context, state, "labels", labels);
}

#define RECORDED_SLOTS                                                                             \
    TOISE_DESCRIBE(toise_learner, "learner", "left-out predictions"),                              \
        .flags = TOISE_TAKES_MISSING, .stage_size = sizeof(recording), .open = open_stage,         \
        .transform = refuse, .distance = refuse, .neighbors = refuse

static const toise_learner of_classes = {RECORDED_SLOTS, .predict = answer,
                                         .probabilities = answer};
static const toise_learner of_numbers = {RECORDED_SLOTS, .predict_numbers = answer};

toise_status model_of_predictions(toise_context *context, const toise_data *data,
                                  const toise_predictions *predictions, toise_model **model)
{
    const model_origin origin = {
        .inputs = data->x.columns, .features = data->features, .classes = data->classes};
    const toise_learner *slots = data->labels ? &of_classes : &of_numbers;
    toise_map *state = NULL;
    toise_map *options = NULL;
    toise_list *warnings = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_HOLD(context, warnings, toise_list_new(context, &warnings));
    TOISE_TRY(record(context, data, predictions, state));
    TOISE_TRY(model_start(context, &origin, model));
    TOISE_TRY(toise_map_new(context, &(*model)->report));
    TOISE_TRY(toise_map_set(context, (*model)->report, "warnings", toise_list_value(warnings)));
    return model_open_stage(context, *model, (const toise_plugin *)slots, slots, options, state);
}
