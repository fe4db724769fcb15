/* The checked caller of measures. */
#include <toise/measure.h>

/* Matches the data's classes to the model's by name. */
static toise_status match_labels(toise_context *context, toise_scoring *scoring)
{
    const toise_data *data = scoring->data;
    const toise_list *known = toise_model_classes(scoring->model);
    toise_map *positions = NULL;
    int32_t *labels = NULL;
    TOISE_HOLD(context, positions, toise_map_new(context, &positions));
    TOISE_SCRATCH(context, labels, data->x.rows);
    for (int64_t k = 0; k < toise_list_count(known); k++) {
        TOISE_TRY(toise_map_set(context, positions, toise_list_get(known, k).string, toise_nil()));
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        const int64_t position = toise_map_find(positions, toise_list_get(data->classes, k).string);
        for (int64_t i = data->class_start[k]; i < data->class_start[k + 1]; i++) {
            labels[data->class_rows[i]] = (int32_t)position;
        }
    }
    scoring->labels = labels;
    return TOISE_OK;
}

static toise_status check_data(toise_context *context, const toise_part *measure,
                               const toise_data *data)
{
    const bool of_targets = toise_part_is(measure, TOISE_OF_TARGETS);
    if (data->x.rows == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no rows to score");
    }
    if (of_targets ? !data->targets : !data->labels) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no %s to score by %s%s",
                          of_targets ? "targets" : "labels", toise_part_plugin(measure)->name,
                          data->targets ? ": for targets use r2, rmse or mae" : "");
    }
    return TOISE_OK;
}

static toise_status score(toise_context *context, const toise_part *measure, toise_scoring *scoring)
{
    toise_array *x = NULL;
    TOISE_TRY(toise_part_expect(context, measure, "measure"));
    TOISE_TRY(check_data(context, measure, scoring->data));
    TOISE_HOLD(context, x, toise_model_align(context, scoring->model, scoring->data, &x));
    scoring->x = x->matrix;
    TOISE_TRY(scoring->data->labels ? match_labels(context, scoring) : TOISE_OK);
    const toise_measure *slots = (const toise_measure *)toise_part_plugin(measure);
    TOISE_TRY(slots->score(toise_part_self(measure), context, scoring));
    return isfinite(scoring->value)
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_DOMAIN, "the measure %s is not finite", slots->name);
}

toise_status toise_measure_score(toise_context *context, const toise_part *measure,
                                 const toise_model *model, const toise_data *data, double *value)
{
    toise_scoring scoring = {.size = sizeof scoring, .model = model, .data = data};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, score(context, measure, &scoring)));
    *value = scoring.value;
    return TOISE_OK;
}

toise_status toise_measure_for(toise_context *context, toise_value measure, const toise_data *data,
                               const toise_part **part)
{
    if (measure.type == TOISE_NIL) {
        measure = toise_string(data->targets ? "r2" : "accuracy");
    }
    toise_part *made = NULL;
    TOISE_HOLD(context, made, toise_part_from(context, "measure", measure, &made));
    *part = made;
    return TOISE_OK;
}

toise_status toise_score(toise_context *context, const toise_model *model, const toise_data *data,
                         const char *measure, double *value)
{
    const toise_part *part = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    toise_status status = toise_measure_for(context, toise_string(measure), data, &part);
    if (status == TOISE_OK) {
        status = toise_measure_score(context, part, model, data, value);
    }
    return toise_rewind(context, mark, status);
}
