/* The checked caller of measures. */
#include "model/arranged.h"
#include "model/model.h"
#include "model/recorded.h"

#include <toise/policy.h>

/* Matches the data's classes to the model's by name. */
static toise_status match_labels(toise_context *context, toise_scoring *scoring)
{
    const toise_data *data = scoring->data;
    const toise_list *known = scoring->classes;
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
    TOISE_TRY(toise_part_expect(context, measure, "measure"));
    const bool of_targets = toise_part_is(measure, TOISE_OF_TARGETS);
    if (data->x.rows == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no rows to score");
    }
    if (of_targets ? !data->targets : !data->labels) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no %s to score by %s%s",
                          of_targets ? "targets" : "labels", toise_part_plugin(measure)->name,
                          data->targets ? ": for targets use r2, rmse or mae" : "");
    }
    return check_weights(context, measure, data);
}

static bool needs_no_model(const toise_part *measure)
{
    return toise_part_is(measure, TOISE_OF_PREDICTIONS) ||
           toise_part_is(measure, TOISE_OF_PROBABILITIES);
}

static toise_status call_slot(toise_context *context, const toise_part *measure,
                              toise_scoring *scoring, double *value)
{
    const toise_measure *slots = (const toise_measure *)toise_part_plugin(measure);
    scoring->size = sizeof *scoring;
    TOISE_TRY(slots->score(toise_part_self(measure), context, scoring));
    if (!isfinite(scoring->value)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the measure %s is not finite", slots->name);
    }
    *value = scoring->value;
    return TOISE_OK;
}

/* Gets from the model the predictions that the measure's flags ask for. */
static toise_status predict(toise_context *context, const toise_part *measure,
                            const toise_model *model, toise_scoring *scoring)
{
    const toise_matrix x = scoring->x;
    if (toise_part_is(measure, TOISE_OF_TARGETS)) {
        double *numbers = NULL;
        TOISE_SCRATCH(context, numbers, x.rows);
        scoring->numbers = numbers;
        return toise_predict_numbers(context, model, x, numbers);
    }
    if (toise_part_is(measure, TOISE_OF_PREDICTIONS)) {
        int32_t *predicted = NULL;
        TOISE_SCRATCH(context, predicted, x.rows);
        scoring->predicted = predicted;
        TOISE_TRY(toise_predict(context, model, x, predicted));
    }
    if (toise_part_is(measure, TOISE_OF_PROBABILITIES)) {
        TOISE_TRY(toise_scratch_matrix(context, x.rows, toise_list_count(scoring->classes),
                                       &scoring->probabilities));
        TOISE_TRY(toise_probabilities(context, model, x, scoring->probabilities));
    }
    return TOISE_OK;
}

static toise_status score_model(toise_context *context, const toise_part *measure,
                                const toise_model *model, const toise_data *data, double *value)
{
    TOISE_TRY(check_data(context, measure, data));
    TOISE_TRY(toise_drop_weightless(context, &data));
    toise_scoring scoring = {.data = data, .classes = toise_model_classes(model)};
    TOISE_TRY(toise_query_rows(context, model, data, &scoring.x));
    if (data->labels) {
        TOISE_TRY(match_labels(context, &scoring));
    }
    if (needs_no_model(measure)) {
        TOISE_TRY(predict(context, measure, model, &scoring));
    } else {
        scoring.model = model;
    }
    return call_slot(context, measure, &scoring, value);
}

toise_status toise_measure_score(toise_context *context, const toise_part *measure,
                                 const toise_model *model, const toise_data *data, double *value)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, score_model(context, measure, model, data, value));
}

static toise_status score_predictions(toise_context *context, const toise_part *measure,
                                      const toise_predictions *predictions, const toise_data *data,
                                      double *value)
{
    const toise_matrix given = predictions->values;
    TOISE_TRY(check_data(context, measure, data));
    if (given.rows != data->x.rows || given.columns != (data->labels ? data->class_count : 1) ||
        (data->labels && !predictions->labels)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the predictions need a row for each of the data's, with a number, or "
                          "with a label and each class's probability");
    }
    if (!needs_no_model(measure)) {
        toise_model *model = NULL;
        TOISE_TRY(model_of_predictions(context, data, predictions, &model));
        return score_model(context, measure, model, data, value);
    }
    toise_scoring scoring = {
        .data = data, .x = data->x, .labels = data->labels, .classes = data->classes};
    if (!data->labels) {
        toise_matrix numbers;
        TOISE_TRY(toise_scratch_copy(context, given, &numbers));
        scoring.numbers = numbers.data;
    } else if (toise_part_is(measure, TOISE_OF_PROBABILITIES)) {
        TOISE_TRY(toise_scratch_copy(context, given, &scoring.probabilities));
        spread_evenly(LEAST_SPREAD, scoring.probabilities);
    }
    scoring.predicted = toise_part_is(measure, TOISE_OF_PREDICTIONS) ? predictions->labels : NULL;
    return call_slot(context, measure, &scoring, value);
}

toise_status toise_measure_predictions(toise_context *context, const toise_part *measure,
                                       const toise_predictions *predictions, const toise_data *data,
                                       double *value)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        score_predictions(context, measure, predictions, data, value));
}

static toise_status score_right_answers(toise_context *context, const toise_part *measure,
                                        const toise_data *data)
{
    toise_predictions right = {.labels = data->labels};
    double value = 0;
    TOISE_TRY(check_data(context, measure, data));
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, data->labels ? data->class_count : 1,
                                   &right.values));
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (data->labels) {
            toise_row(right.values, i)[data->labels[i]] = 1;
        } else {
            right.values.data[i] = data->targets[i];
        }
    }
    return score_predictions(context, measure, &right, data, &value);
}

toise_status toise_measure_takes_predictions(toise_context *context, const toise_part *measure,
                                             const toise_data *data, bool *takes)
{
    TOISE_TRY(check_data(context, measure, data));
    *takes = needs_no_model(measure);
    if (*takes || toise_part_is(measure, TOISE_OF_NEIGHBORS)) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status =
        toise_rewind(context, mark, score_right_answers(context, measure, data));
    /* A measure may well have no finite value for perfect predictions. */
    *takes = status == TOISE_OK || status == TOISE_DOMAIN;
    return status == TOISE_CANCELLED || status == TOISE_NO_MEMORY ? status : TOISE_OK;
}

toise_status toise_measure_for(toise_context *context, toise_value measure, const toise_data *data,
                               const toise_part **part)
{
    if (measure.type == TOISE_NIL) {
        return toise_default_part(context, TOISE_DEFAULT_MEASURE, data, part);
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
