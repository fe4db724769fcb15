/* Fitting a learner, and then a classifier on what it embeds. */
#include "base/context.h"
#include "model/model.h"

#include <toise/answers.h>

static const toise_list *warnings_of(const toise_model *model)
{
    return toise_map_get(model->report, "warnings").list;
}

static toise_status add_warnings(toise_context *context, toise_list *to, const toise_list *from)
{
    for (int64_t i = 0; i < toise_list_count(from); i++) {
        TOISE_TRY(warnings_add(context, to, toise_list_get(from, i).string));
    }
    return TOISE_OK;
}

/* What the outermost fit of a model that predicts does for it. The classifier's fit could not, as
 * it saw the embedded rows. */
static toise_status finish_predictor(toise_context *context, const toise_part *learner,
                                     const toise_data *data, toise_model *model,
                                     toise_list *warnings)
{
    TOISE_TRY(model_keep_background(context, model, data->array, data->column_types));
    TOISE_TRY(model_keep_fingerprints(context, model, data));
    toise_status status = TOISE_OK;
    if (!embedding_seeks_leaks(learner, data)) { /* Else the first fit has checked. */
        context->scope.warnings = warnings;
        status = toise_warn_of_leaks(context, data);
        context->scope.warnings = NULL;
    }
    TOISE_TRY(status);
    return context->scope.in_loop ? TOISE_OK : toise_warn_all(context, warnings);
}

/* The first model's report, with some more warnings. */
static toise_status join_reports(toise_context *context, const toise_model *first,
                                 const toise_list *more, toise_map **report)
{
    toise_list *warnings = NULL;
    TOISE_HOLD(context, warnings, toise_list_new(context, &warnings));
    TOISE_TRY(add_warnings(context, warnings, warnings_of(first)));
    TOISE_TRY(add_warnings(context, warnings, more));
    TOISE_TRY(toise_map_copy(context, first->report, report));
    return toise_map_set(context, *report, "warnings", toise_list_value(warnings));
}

static toise_status fit_both(toise_context *context, const toise_part *learner,
                             const toise_part *classifier, const toise_data *data, uint64_t seed,
                             toise_model **model)
{
    toise_model *first = NULL;
    TOISE_HOLD(context, first,
               fit_keeping_codes(context, learner, data, seed, (toise_matrix){0}, &first));
    if (!classifier || toise_model_predicts(first)) {
        *model = toise_retain(first);
        return TOISE_OK;
    }
    toise_data *embedded = NULL;
    toise_model *second = NULL;
    toise_model *joined = NULL;
    TOISE_HOLD(context, embedded, toise_transform_data(context, first, data, &embedded));
    TOISE_HOLD(context, second, fit_inside(context, classifier, embedded, seed, &second));
    if (!toise_model_predicts(second)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s cannot be the classifier, because it does not predict: use knn",
                          toise_part_plugin(classifier)->name);
    }
    TOISE_TRY(model_start(context, &first->origin, &joined));
    model_share_data(joined, first);
    TOISE_TRY(model_append(context, joined, first));
    TOISE_TRY(model_append(context, joined, second));
    toise_list *warnings = NULL;
    TOISE_HOLD(context, warnings, toise_list_new(context, &warnings));
    TOISE_TRY(add_warnings(context, warnings, warnings_of(second)));
    if (!context->scope.warnings) { /* No other fit has started this one. */
        TOISE_TRY(finish_predictor(context, learner, data, joined, warnings));
    }
    TOISE_TRY(join_reports(context, first, warnings, &joined->report));
    *model = toise_retain(joined);
    return TOISE_OK;
}

toise_status toise_fit_classifier(toise_context *context, const toise_part *learner,
                                  const toise_part *classifier, const toise_data *data,
                                  uint64_t seed, toise_model **model)
{
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(
        toise_rewind(context, mark, fit_both(context, learner, classifier, data, seed, model)));
    model_hand_over(context, *model);
    return TOISE_OK;
}

static toise_status fit_after(toise_context *context, const toise_model *embedding,
                              const toise_part *classifier, const toise_data *embedded,
                              uint64_t seed, toise_model **model)
{
    const stage *measurer = waiting_measurer(embedding);
    if (!measurer) {
        return toise_fit(context, classifier, embedded, seed, model);
    }
    toise_model *second = NULL;
    toise_model *joined = NULL;
    TOISE_HOLD(context, second, toise_fit(context, classifier, embedded, seed, &second));
    model_origin origin = second->origin;
    origin.inputs = measurer->inputs;
    TOISE_TRY(model_start(context, &origin, &joined));
    model_share_data(joined, second);
    joined->report = toise_retain(second->report);
    TOISE_TRY(model_append(context, joined, &(toise_model){.stage_count = 1, .stages = &measurer}));
    TOISE_TRY(model_append(context, joined, second));
    *model = toise_retain(joined);
    return TOISE_OK;
}

toise_status toise_fit_after(toise_context *context, const toise_model *embedding,
                             const toise_part *classifier, const toise_data *embedded,
                             uint64_t seed, toise_model **model)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        fit_after(context, embedding, classifier, embedded, seed, model));
}

bool toise_model_has_measurer(const toise_model *model)
{
    const stage *last = last_stage(model);
    return last->measurer || (waiting_measurer(model) && !last->slots->neighbors);
}
