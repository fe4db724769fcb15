/* Left-out predictions of any learner: its own if it has them, and else from cross-validation. */
#include "splits/folds.h"

#include <toise/kit/cross_validation.h>
#include <toise/kit/weights.h>
#include <toise/policy.h>

typedef struct {
    const toise_left_out *request;
    const toise_part *classifier;
} job;

toise_status toise_match_classes(toise_context *context, const toise_list *known,
                                 const toise_list *classes, int32_t **positions)
{
    const int64_t count = toise_list_count(known);
    bool in_order = count <= toise_list_count(classes);
    for (int64_t k = 0; in_order && k < count; k++) {
        in_order = toise_is_word(toise_list_get(known, k), toise_list_get(classes, k).string);
    }
    *positions = NULL;
    if (in_order) {
        return TOISE_OK;
    }
    toise_map *names = NULL;
    TOISE_HOLD(context, names, toise_map_new(context, &names));
    for (int64_t k = 0; k < toise_list_count(classes); k++) {
        TOISE_TRY(toise_map_set(context, names, toise_list_get(classes, k).string, toise_nil()));
    }
    TOISE_SCRATCH(context, *positions, count);
    for (int64_t k = 0; k < count; k++) {
        const char *name = toise_list_get(known, k).string;
        (*positions)[k] = (int32_t)toise_map_find(names, name);
        if ((*positions)[k] < 0) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "a learner predicts the class \"%s\", which is not one of the data's",
                              name);
        }
    }
    return TOISE_OK;
}

/* The model is held in scratch. */
static toise_status fit_rows(toise_context *context, const job *self, const toise_part *learner,
                             const toise_data *data, toise_model **model)
{
    int64_t *originals = NULL;
    if (self->request->as_copies && data->weights) {
        TOISE_TRY(toise_weights_to_copies(context, &data, &originals));
    }
    TOISE_HOLD(
        context, *model,
        toise_fit_classifier(context, learner, self->classifier, data, self->request->seed, model));
    return originals ? toise_restore_origins(context, data->x.rows, originals, model) : TOISE_OK;
}

static toise_status predict_fold(void *state, toise_context *context, toise_fold sides)
{
    const job *self = state;
    const toise_left_out *request = self->request;
    const toise_matrix x = sides.test->x;
    const toise_list *known = sides.training->classes;
    toise_matrix predicted;
    if (sides.training->class_count == 1) {
        TOISE_TRY(toise_scratch_matrix(context, x.rows, 1, &predicted));
        toise_fill(predicted, 1);
    } else {
        toise_model *model = NULL;
        TOISE_TRY(fit_rows(context, self, request->learner, sides.training, &model));
        known = toise_model_classes(model);
        const int64_t classes = toise_list_count(known);
        TOISE_TRY(toise_scratch_matrix(context, x.rows, classes > 0 ? classes : 1, &predicted));
        if (classes > 0) {
            TOISE_TRY(toise_probabilities(context, model, x, predicted));
        } else {
            TOISE_TRY(toise_predict_numbers(context, model, x, predicted.data));
        }
    }
    const int64_t *rows = sides.test->source_rows;
    int32_t *columns = NULL;
    TOISE_TRY(toise_match_classes(context, known, request->data->classes, &columns));
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = toise_row(request->predictions, rows ? rows[i] : i);
        for (int64_t k = 0; k < predicted.columns; k++) {
            row[columns ? columns[k] : k] = toise_row(predicted, i)[k];
        }
    }
    return TOISE_OK;
}

static toise_status cross_validate(toise_context *context, const toise_part *classifier,
                                   toise_left_out *request)
{
    const toise_data *data = request->data;
    TOISE_TRY(toise_without_times(context, &data));
    const int64_t most = toise_most_folds(data);
    if (most < 2 || request->folds < 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "cannot make folds: %s",
                          most >= 2      ? "`folds` must be at least 2"
                          : data->groups ? "all the rows are in one group"
                                         : "there is one row");
    }
    /* Each row becomes its own source, so that a fold says where its predictions belong. */
    toise_data description = *data;
    description.source_rows = NULL;
    description.ids = NULL;
    toise_data *traced = NULL;
    TOISE_HOLD(context, traced, toise_data_new(context, &description, &traced));
    const fold_plan plan = {.data = traced,
                            .folds = request->folds < most ? request->folds : most,
                            .seed = request->seed};
    toise_fill(request->predictions, 0);
    TOISE_TRY(for_each_fold(context, &plan, predict_fold, &(job){request, classifier}));
    if (data->labels) {
        TOISE_TRY(
            toise_fit_calibration(context, request->predictions, data, &request->calibration));
        toise_calibrate(context, request->calibration, request->predictions);
    }
    return TOISE_OK;
}

/* The folds share the effort of one fit. Few rows need more folds than many do, and would otherwise
 * take longer. */
static toise_status predict_given(toise_context *context, job *self)
{
    const toise_left_out *request = self->request;
    const double effort = toise_effort(context);
    toise_status status = TOISE_OK;
    toise_fill(request->predictions, 0);
    toise_set_effort(context, effort / (double)request->given_count);
    for (int64_t i = 0; status == TOISE_OK && i < request->given_count; i++) {
        const toise_mark mark = toise_scratch_mark(context);
        status = toise_rewind(context, mark, predict_fold(self, context, request->given[i]));
    }
    toise_set_effort(context, effort);
    return status;
}

static toise_status fit(toise_context *context, toise_left_out *request, toise_model **model)
{
    const toise_data *data = request->data;
    const toise_part *learner = request->learner;
    TOISE_TRY(toise_part_expect(context, learner, "learner"));
    if (data->column_types) { /* Behind its codes, a learner may need folds after all. */
        TOISE_TRY(toise_prepare_learner(context, learner, data, &learner));
    }
    if (!(data->labels || data->targets) || request->predictions.rows != data->x.rows ||
        request->predictions.columns != (data->labels ? data->class_count : 1)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "left-out predictions need labels or targets, and a matrix with a column "
                          "for each class or one for the target");
    }
    request->calibration = (toise_calibration){0};
    /* With groups, leave-one-out leaks through the rows of the same group, so use grouped folds. */
    if (toise_learner_can(learner, TOISE_CAN_LEAVE_OUT) && !data->groups && !request->given &&
        !request->as_copies) {
        return toise_fit_leaving_out(context, learner, data, request->seed, request->predictions,
                                     model);
    }
    const toise_part *classifier = NULL;
    toise_model *whole = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_CLASSIFIER, NULL, &classifier));
    TOISE_TRY(fit_rows(context, &(job){request, classifier}, learner, data, &whole));
    if (toise_list_count(toise_model_classes(whole)) != data->class_count) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s does not predict the data's classes",
                          toise_part_plugin(learner)->name);
    }
    if (request->given) {
        TOISE_TRY(predict_given(context, &(job){request, classifier}));
    } else {
        TOISE_TRY(cross_validate(context, classifier, request));
    }
    *model = toise_retain(whole);
    return TOISE_OK;
}

toise_status toise_fit_with_left_out(toise_context *context, toise_left_out *request,
                                     toise_model **model)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, fit(context, request, model));
}
