/* Fitting: checking the data, running a learner, and collecting its stages. */
#include "base/context.h"
#include "data/deferred.h"
#include "data/finite.h"
#include "data/retrieval.h"
#include "data/row_names.h"
#include "model/arranged.h"
#include "model/validation.h"
#include "plugins/part.h"

#include <toise/answers.h>
#include <toise/policy.h>

typedef struct {
    toise_fitting fitting;
    const toise_part *learner;
    toise_model *model;
    bool outermost; /* No other fit, trial or audit has started it. */
    bool is_final;  /* See <toise/validation.h>. */
} running_fit;

static const running_fit *fit_of(const toise_fitting *fitting)
{
    return (const running_fit *)fitting;
}

int64_t fitting_width(const toise_fitting *fitting)
{
    return toise_model_outputs(fit_of(fitting)->model);
}

/* Replaces the state by one in which no array is the host's memory or a file's, which may change
 * after the fit. A source that the learner has made itself stays. */
static toise_status own_arrays(toise_context *context, const toise_data *data,
                               const toise_map **state)
{
    const toise_map *given = *state;
    toise_map *owned = NULL;
    for (int64_t i = 0; i < toise_map_count(given); i++) {
        const toise_value item = toise_map_at(given, i);
        if (item.type != TOISE_ARRAY || !array_is_borrowed(item.array) ||
            (deferred(item.array) && !(data && item.array == data->array))) {
            continue;
        }
        if (!owned) {
            TOISE_HOLD(context, owned, toise_map_copy(context, given, &owned));
            *state = owned;
        }
        const char *key = toise_map_key(given, i);
        if (deferred(item.array)) {
            const toise_data *dense = data;
            TOISE_TRY(hold_dense(context, &dense));
            TOISE_TRY(toise_map_set(context, owned, key, toise_array_value(dense->array)));
        } else {
            TOISE_TRY(toise_map_set_matrix(context, owned, key, item.array->matrix));
        }
    }
    return TOISE_OK;
}

toise_status fitting_add_stage(toise_context *context, toise_fitting *fitting,
                               const toise_learner *slots, const toise_map *state)
{
    const running_fit *fit = fit_of(fitting);
    TOISE_TRY(own_arrays(context, fitting->data, &state));
    return model_open_stage(context, fit->model, toise_part_plugin(fit->learner), slots,
                            toise_part_options(fit->learner), state);
}

toise_status toise_add_stage(toise_context *context, toise_fitting *fitting, const toise_map *state)
{
    const toise_plugin *learner = toise_part_plugin(fit_of(fitting)->learner);
    return fitting_add_stage(context, fitting, (const toise_learner *)learner, state);
}

toise_status toise_add_model(toise_context *context, toise_fitting *fitting,
                             const toise_model *model)
{
    TOISE_TRY(model_append(context, fit_of(fitting)->model, model));
    return toise_warn_all(context, toise_map_get(model->report, "warnings").list);
}

void toise_set_training_codes(toise_fitting *fitting, const toise_array *codes,
                              const toise_list *names)
{
    toise_model *model = fit_of(fitting)->model;
    model_set_training_codes(
        model, (training_codes){fitting->data->array, codes, names, model->stage_count});
}

void toise_set_classes(toise_fitting *fitting, const toise_list *classes)
{
    model_set_classes(fit_of(fitting)->model, classes);
}

bool toise_fit_is_final(const toise_fitting *fitting)
{
    return fit_of(fitting)->is_final;
}

static toise_status keep_validation(toise_context *context, const running_fit *fit,
                                    toise_validation seen)
{
    const toise_data *data = fit->fitting.data;
    const int64_t count = seen.predictions.rows;
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, count);
    bool valid = count > 0 && seen.predictions.columns == (data->labels ? data->class_count : 1) &&
                 (data->labels || data->targets);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = seen.rows ? seen.rows[i] : i;
        valid &= rows[i] >= 0 && rows[i] < data->x.rows;
        valid &= !seen.labels || (seen.labels[i] >= 0 && seen.labels[i] < data->class_count);
    }
    seen.x = seen.x.data ? seen.x : data->x;
    if (!valid || seen.x.rows != data->x.rows || seen.x.columns != fitting_width(&fit->fitting)) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "its left-out predictions do not match the data's rows and outcomes");
    }
    seen.rows = rows;
    TOISE_TRY(model_keep_validation(context, fit->model, data, &seen));
    if (data->labels || !seen.x.data) {
        return TOISE_OK;
    }
    return model_keep_errors(context, fit->model, &fit->fitting, &seen);
}

toise_status toise_keep_validation(toise_context *context, toise_fitting *fitting,
                                   const toise_validation *validation)
{
    toise_validation seen;
    toise_copy_sized(&seen, sizeof seen, validation);
    const toise_data *data = fitting->data;
    if (!toise_fit_is_final(fitting) || !data || !toise_is_finite(seen.predictions) ||
        (!seen.is_strict && (data->groups || data->times))) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, keep_validation(context, fit_of(fitting), seen));
}

static toise_status run_fit(toise_context *context, running_fit *fit, const model_origin *origin,
                            fit_body body, void *state)
{
    toise_list *warnings = NULL;
    TOISE_HOLD(context, warnings, toise_list_new(context, &warnings));
    TOISE_TRY(model_start(context, origin, &fit->model));
    TOISE_TRY(toise_map_new(context, &fit->model->report));
    fit->fitting.report = fit->model->report;

    const context_scope outer = context->scope;
    fit->outermost = fit->is_final = !outer.warnings;
    context->scope.stream = toise_random_from(fit->fitting.seed);
    context->scope.serial |= toise_part_is(fit->learner, TOISE_SERIAL);
    context->scope.warnings = warnings;
    context->error[0] = '\0';
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = toise_rewind(context, mark, body(state, context, &fit->fitting));
    context->scope = outer;
    const toise_plugin *plugin = toise_part_plugin(fit->learner);
    TOISE_TRY(blame(context, plugin, status));
    if (fit->model->stage_count == 0) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the fit of %s added no stage", plugin->name);
    }
    TOISE_TRY(toise_map_set(context, fit->model->report, "warnings", toise_list_value(warnings)));
    TOISE_TRY(model_finish_validation(context, fit->model));
    if (fit->fitting.data && fit->outermost) {
        TOISE_TRY(model_remember_data(context, fit->model, fit->fitting.data));
    }
    /* An inner fit may be a candidate or a trial: its warnings count only if its model is kept. */
    return fit->outermost && !outer.in_loop ? toise_warn_all(context, warnings) : TOISE_OK;
}

toise_status model_fit(toise_context *context, const toise_part *learner,
                       const model_origin *origin, const toise_data *data, uint64_t seed,
                       fit_body body, void *state, toise_model **model)
{
    running_fit fit = {.fitting = {.size = sizeof fit.fitting, .data = data, .seed = seed},
                       .learner = learner};
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = run_fit(context, &fit, origin, body, state);
    if (status == TOISE_OK) {
        *model = toise_retain(fit.model);
    }
    return toise_rewind(context, mark, status);
}

static toise_status fit_arranged(toise_context *context, toise_fitting *fitting,
                                 const arranged_rows *rows, toise_matrix left_out)
{
    const running_fit *fit = fit_of(fitting);
    const toise_learner *slots = (const toise_learner *)toise_part_plugin(fit->learner);
    fitting->data = rows->fitted;
    fitting->left_out = left_out;
    model_set_classes(fit->model, rows->fitted->classes);
    if (!toise_part_is(fit->learner, TOISE_READS_BLOCKS)) {
        TOISE_TRY(hold_dense(context, &fitting->data));
    }
    if (left_out.data && rows->positions) {
        TOISE_TRY(toise_scratch_matrix(context, rows->fitted->x.rows,
                                       rows->fitted->labels ? rows->fitted->class_count : 1,
                                       &fitting->left_out));
        toise_fill(fitting->left_out, NAN);
    }
    TOISE_TRY(slots->fit(toise_part_self(fit->learner), context, fitting));
    if (left_out.data && !toise_is_finite(fitting->left_out)) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "%s has the flag leaves_out, but gave no finite left-out predictions",
                          slots->name);
    }
    if (rows->positions && fit->model->stage_count > 0) {
        return restore_rows(context, rows, fit->model, fitting->left_out, left_out);
    }
    return TOISE_OK;
}

/* What the caller of a fit wants beside the model. */
typedef struct {
    toise_matrix left_out;
    bool is_final; /* Even inside another fit. */
} fit_request;

/* Of documents and queries, a stage that keeps rows gets only the documents. The outermost fit of a
 * model that keeps rows also looks for the two among plain pairs: see find_sides for `order`. */
static toise_status take_sides(toise_context *context, const running_fit *fit,
                               const toise_data **data, const int64_t **order)
{
    if (!toise_learner_can(fit->learner, TOISE_CAN_KEEP_ROWS)) {
        return TOISE_OK;
    }
    if (fit->outermost) {
        TOISE_TRY(find_sides(context, data, order));
    }
    const toise_learner *slots = (const toise_learner *)toise_part_plugin(fit->learner);
    if ((*data)->document_count > 0 && slots->neighbors) {
        toise_data *documents = NULL;
        TOISE_TRY(pick_documents(context, *data, &documents));
        *data = documents;
    }
    return TOISE_OK;
}

/* Makes the neighbours of a model that was fitted on sorted rows positions among the given ones. */
static toise_status restore_order(toise_context *context, const toise_data *sorted,
                                  const int64_t *order, toise_model *model)
{
    const int64_t kept = sorted->document_count > 0 ? sorted->document_count : sorted->x.rows;
    toise_model *restored = model;
    TOISE_TRY(toise_restore_origins(context, kept, order, &restored));
    const toise_array *earlier = model->kept_rows;
    model->kept_rows = toise_retain(restored->kept_rows);
    toise_release(earlier);
    model_set_training_codes(model, (training_codes){0});
    return TOISE_OK;
}

static toise_status call_fit(void *state, toise_context *context, toise_fitting *fitting)
{
    const fit_request *request = state;
    ((running_fit *)fitting)->is_final |= request->is_final;
    const toise_part *learner = fit_of(fitting)->learner;
    const toise_data *data = fitting->data;
    if (data->x.rows == 0 || data->x.columns == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no %s",
                          data->x.rows == 0 ? "rows" : "columns");
    }
    if (data->has_missing && !toise_part_is(learner, TOISE_TAKES_MISSING)) {
        TOISE_TRY(hold_row_names(context, data, data->x));
        return require_finite(context, data->x, false);
    }
    TOISE_TRY(check_weights_and_types(context, learner, data));
    const running_fit *fit = fit_of(fitting);
    arranged_rows rows;
    const toise_data *taken = data;
    const int64_t *order = NULL;
    TOISE_TRY(take_sides(context, fit, &taken, &order));
    TOISE_TRY(arrange_rows(context, learner, taken, &rows));
    TOISE_TRY(check_supervision(context, learner, rows.weighty, fit->outermost));
    TOISE_TRY(toise_poll(context));
    const toise_status status = fit_arranged(context, fitting, &rows, request->left_out);
    fitting->data = data; /* Any other is released with the slot's scratch. */
    TOISE_TRY(status);
    if (order && fit->model->stage_count > 0) {
        TOISE_TRY(restore_order(context, taken, order, fit->model));
    }
    fit->model->fixed_distance = fitting->fixed_distance;
    if (!toise_model_predicts(fit->model) && !embedding_seeks_leaks(learner, data)) {
        return TOISE_OK;
    }
    return fit->outermost ? toise_warn_of_leaks(context, rows.weighty) : TOISE_OK;
}

static toise_status check_left_out(toise_context *context, const toise_part *learner,
                                   const toise_data *data, toise_matrix left_out)
{
    if (!toise_learner_can(learner, TOISE_CAN_LEAVE_OUT)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s cannot leave rows out by itself: it lacks the flag leaves_out",
                          toise_part_plugin(learner)->name);
    }
    if (left_out.rows != data->x.rows ||
        left_out.columns != (data->labels ? data->class_count : 1)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "left-out predictions need a row for each of the data's, and a column "
                          "for each class or one for the target");
    }
    return TOISE_OK;
}

static toise_status prepare_and_fit(toise_context *context, const toise_part *learner,
                                    const toise_data *data, uint64_t seed, fit_request request,
                                    toise_model **model)
{
    TOISE_TRY(toise_part_expect(context, learner, "learner"));
    if (data->column_types && !toise_learner_can(learner, TOISE_CAN_TAKE_COLUMNS)) {
        TOISE_TRY(toise_prepare_learner(context, learner, data, &learner));
    }
    if (request.left_out.data) {
        TOISE_TRY(check_left_out(context, learner, data, request.left_out));
        toise_fill(request.left_out, NAN);
    }
    const model_origin origin = {.inputs = data->x.columns,
                                 .features = data->features,
                                 .classes = data->classes,
                                 .schema = data->schema,
                                 .withheld = data->withheld,
                                 .row_shape = data->row_shape};
    return model_fit(context, learner, &origin, data, seed, call_fit, &request, model);
}

toise_status fit_keeping_codes(toise_context *context, const toise_part *learner,
                               const toise_data *data, uint64_t seed, toise_matrix left_out,
                               toise_model **model)
{
    const fit_request request = {.left_out = left_out};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        prepare_and_fit(context, learner, data, seed, request, model));
}

toise_status toise_fit_final(toise_context *context, const toise_fitting *fitting,
                             const toise_part *learner, const toise_data *data, toise_model **model)
{
    const fit_request request = {fitting->left_out, toise_fit_is_final(fitting)};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        prepare_and_fit(context, learner, data, fitting->seed, request, model));
}

void model_hand_over(const toise_context *context, toise_model *model)
{
    if (!context->scope.warnings) {
        model_set_training_codes(model, (training_codes){0});
    }
}

toise_status toise_fit_leaving_out(toise_context *context, const toise_part *learner,
                                   const toise_data *data, uint64_t seed, toise_matrix left_out,
                                   toise_model **model)
{
    TOISE_TRY(fit_keeping_codes(context, learner, data, seed, left_out, model));
    model_hand_over(context, *model);
    return TOISE_OK;
}

toise_status toise_fit(toise_context *context, const toise_part *learner, const toise_data *data,
                       uint64_t seed, toise_model **model)
{
    return toise_fit_leaving_out(context, learner, data, seed, (toise_matrix){0}, model);
}

toise_status toise_fit_transform(toise_context *context, const toise_part *learner,
                                 const toise_data *data, uint64_t seed, toise_model **model,
                                 toise_data **embedded)
{
    toise_model *fitted = NULL;
    TOISE_TRY(fit_keeping_codes(context, learner, data, seed, (toise_matrix){0}, &fitted));
    const toise_status status = toise_transform_data(context, fitted, data, embedded);
    if (status != TOISE_OK) {
        toise_release(fitted);
        return status;
    }
    model_hand_over(context, fitted);
    *model = fitted;
    return TOISE_OK;
}

toise_status fit_inside(toise_context *context, const toise_part *learner, const toise_data *data,
                        uint64_t seed, toise_model **model)
{
    toise_list *outer = context->scope.warnings;
    toise_list *unheard = NULL;
    TOISE_HOLD(context, unheard, toise_list_new(context, &unheard));
    context->scope.warnings = unheard;
    const toise_status status = toise_fit(context, learner, data, seed, model);
    context->scope.warnings = outer;
    return status;
}
