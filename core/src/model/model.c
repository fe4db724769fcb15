/* A model as a list of stages. */
#include "model/model.h"

#include "base/context.h"
#include "plugins/part.h"
#include "values/value.h"

#include <inttypes.h>

enum { MOST_STAGES = 1000 };

static void destroy_stage(void *object)
{
    const stage *done = object;
    toise_release(done->cache);
    toise_release(done->measurer);
    toise_release(done->options);
    toise_release(done->state);
}

void model_set_training_codes(toise_model *model, training_codes coded)
{
    toise_retain(coded.rows);
    toise_retain(coded.codes);
    toise_retain(coded.names);
    toise_release(model->coded.rows);
    toise_release(model->coded.codes);
    toise_release(model->coded.names);
    model->coded = coded;
}

static void destroy_model(void *object)
{
    toise_model *model = object;
    model_set_training_codes(model, (training_codes){0});
    for (int64_t i = 0; i < model->stage_count; i++) {
        toise_release(model->stages[i]);
    }
    toise_release(model->stages);
    toise_release(model->report);
    toise_release(model->source_rows);
    toise_release(model->ids);
    toise_release(model->added_ids);
    toise_release(model->targets);
    toise_release(model->columns);
    toise_release(model->profile);
    toise_release(model->background);
    toise_release(model->fingerprints);
    toise_release(model->kept_rows);
    toise_release(model->validation);
    toise_release(model->errors);
    toise_release(model->origin.features);
    toise_release(model->origin.classes);
    toise_release(model->origin.schema);
}

toise_status model_start(toise_context *context, const model_origin *origin, toise_model **model)
{
    toise_model *made = toise_object_new(context, 1, sizeof *made, destroy_model);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, made));
    made->origin = *origin;
    toise_retain(origin->features);
    toise_retain(origin->classes);
    toise_retain(origin->schema);
    *model = made;
    return TOISE_OK;
}

void model_set_classes(toise_model *model, const toise_list *classes)
{
    toise_retain(classes);
    toise_release(model->origin.classes);
    model->origin.classes = classes;
}

static toise_status add_stage(toise_context *context, toise_model *model, const stage *added)
{
    const stage *last = model->stage_count > 0 ? model->stages[model->stage_count - 1] : NULL;
    if (model->stage_count > 0 && last->predicts && !last->slots->transform) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s predicts, so it must come last, after %s",
                          last->plugin->name, added->plugin->name);
    }
    if (added->inputs != toise_model_outputs(model)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a stage of %s takes %" PRId64 " columns, but is given %" PRId64,
                          added->plugin->name, added->inputs, toise_model_outputs(model));
    }
    if (model->stage_count == MOST_STAGES) {
        return TOISE_FAIL(context, TOISE_INVALID, "a model has at most %d stages", MOST_STAGES);
    }
    const stage **stages =
        toise_object_resize(context, model->stages, model->stage_count + 1, sizeof(const stage *));
    if (!stages) {
        return TOISE_NO_MEMORY;
    }
    model->stages = stages;
    toise_release(model->kept_rows);
    model->kept_rows = NULL;
    if (model->stage_count > 0 && last->predicts) { /* Its predictions become mere columns. */
        model_share_validation(model, &(toise_model){0});
    }
    model->stages[model->stage_count++] = toise_retain(added);
    return TOISE_OK;
}

const stage *waiting_measurer(const toise_model *model)
{
    const stage *last = model->stage_count > 0 ? last_stage(model) : NULL;
    return last && last->distance && !last->predicts ? last : NULL;
}

static toise_status refuse_after_measurer(toise_context *context, const stage *made)
{
    const char *measurer = made->measurer->plugin->name;
    if (made->measurer->slots->transform) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s cannot follow %s, whose `distance` is between the rows before its "
                          "`transform`: make the transform a learner of its own, earlier in a "
                          "pipeline, or give %s the slot `predict`",
                          made->plugin->name, measurer, measurer);
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "%s cannot follow %s, since it would ignore that learner's `distance`: use "
                      "knn or index, without a manifold",
                      made->plugin->name, measurer);
}

static toise_status open_stage(toise_context *context, stage *made, const toise_list *classes,
                               const void *earlier)
{
    const int64_t class_count = toise_list_count(classes);
    if (!made->slots->open) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has no `open` slot, and needs linear stages");
    }
    made->predicts =
        class_count > 0 ? made->slots->predict != NULL : made->slots->predict_numbers != NULL;
    if (made->slots->predict && !made->predicts) {
        return TOISE_FAIL(context, TOISE_INVALID, "it predicts, but the model has no classes");
    }
    toise_opening opening = {.size = sizeof opening,
                             .state = made->state,
                             .inputs = made->inputs,
                             .outputs = made->inputs,
                             .class_count = class_count,
                             .classes = classes,
                             .holds_rows = made->slots->neighbors &&
                                           !(made->slots->flags & TOISE_FINDS_CENTERS),
                             .serial = made->serial,
                             .earlier = earlier};
    if (made->measurer && !made->measurer->slots->transform && made->slots->neighbors &&
        !made->slots->transform) {
        opening.given_stage = made->measurer->self;
        opening.given_distance = made->measurer->distance;
        opening.serial |= made->measurer->serial;
    }
    const toise_status status = made->slots->open(made->self, context, &opening);
    made->cache = opening.cache;
    made->distance = opening.distance ? opening.distance : made->slots->distance;
    made->distance_model = opening.distance_model;
    made->holds_rows = opening.holds_rows;
    made->serial |= opening.serial;
    made->keeps_columns =
        !made->slots->transform || (opening.keeps_columns && opening.outputs == made->inputs);
    made->code_columns = opening.code_columns;
    made->code_axes = opening.code_axes;
    made->outputs = made->slots->transform ? opening.outputs : made->inputs;
    TOISE_TRY(status);
    if (made->measurer && !opening.takes_given_distance) {
        return refuse_after_measurer(context, made);
    }
    return made->outputs >= 1 && made->outputs <= INT32_MAX
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_INVALID, "its stage gives no columns");
}

static toise_status add_new_stage(toise_context *context, toise_model *model,
                                  const toise_plugin *learner, const toise_learner *slots,
                                  const toise_map *options, const toise_map *state,
                                  const void *earlier)
{
    stage *made = toise_object_new(context, 1, sizeof *made + slots->stage_size, destroy_stage);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->plugin = learner;
    made->slots = slots;
    made->options = toise_retain(options);
    made->state = toise_retain(state);
    made->measurer = toise_retain(waiting_measurer(model));
    made->inputs = toise_model_outputs(model);
    made->serial = (slots->flags & TOISE_SERIAL) || value_is_serial(toise_map_value(state));
    const toise_mark mark = toise_scratch_mark(context);
    toise_status status = open_stage(context, made, model->origin.classes, earlier);
    if (toise_rewind(context, mark, blame(context, learner, status)) == TOISE_OK) {
        status = add_stage(context, model, made);
    }
    toise_release(made);
    return status;
}

toise_status model_open_stage(toise_context *context, toise_model *model,
                              const toise_plugin *learner, const toise_learner *slots,
                              const toise_map *options, const toise_map *state)
{
    return add_new_stage(context, model, learner, slots, options, state, NULL);
}

toise_status model_reopen_stage(toise_context *context, toise_model *model, const stage *earlier,
                                const toise_map *state)
{
    return add_new_stage(context, model, earlier->plugin, earlier->slots, earlier->options, state,
                         earlier->self);
}

void model_share_validation(toise_model *to, const toise_model *from)
{
    toise_release(to->validation);
    to->validation = toise_retain(from->validation);
    toise_release(to->errors);
    to->errors = toise_retain(from->errors);
    to->errors_start = from->errors_start + to->stage_count - from->stage_count;
}

toise_status model_append(toise_context *context, toise_model *model, const toise_model *other)
{
    if (other->coded.rows && model->stage_count == 0) {
        model_set_training_codes(model, other->coded);
    }
    if (toise_model_predicts(other)) {
        model_set_classes(model, other->origin.classes);
    }
    for (int64_t i = 0; i < other->stage_count; i++) {
        const stage *next = other->stages[i];
        const stage *measurer = waiting_measurer(model);
        if (measurer && measurer != next->measurer) { /* It was fitted without that distance. */
            TOISE_TRY(model_open_stage(context, model, next->plugin, next->slots, next->options,
                                       next->state));
        } else {
            TOISE_TRY(add_stage(context, model, next));
        }
    }
    if (toise_model_predicts(other)) {
        model_share_validation(model, other);
    }
    model->kept_rows = toise_retain(other->kept_rows);
    return TOISE_OK;
}

toise_status stage_call(toise_context *context, const stage *called, toise_stage_slot slot,
                        toise_query *query)
{
    query->size = sizeof *query;
    const bool was_serial = context->scope.serial;
    context->scope.serial |= called->serial;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = blame(context, called->plugin, slot(called->self, context, query));
    context->scope.serial = was_serial;
    return toise_rewind(context, mark, status);
}

int64_t toise_model_inputs(const toise_model *model)
{
    return model->origin.inputs;
}

int64_t toise_model_outputs(const toise_model *model)
{
    return model->stage_count > 0 ? model->stages[model->stage_count - 1]->outputs
                                  : model->origin.inputs;
}

bool toise_model_predicts(const toise_model *model)
{
    return model->stage_count > 0 && model->stages[model->stage_count - 1]->predicts;
}

bool toise_model_holds_rows(const toise_model *model)
{
    bool holds_rows = false;
    for (int64_t i = 0; i < model->stage_count; i++) {
        holds_rows |= model->stages[i]->holds_rows;
    }
    return holds_rows;
}

bool toise_model_takes_gaps(const toise_model *model)
{
    int64_t i = 0;
    while (i + 1 < model->stage_count && (model->stages[i]->slots->flags & TOISE_KEEPS_GAPS)) {
        i++;
    }
    return model->stages[i]->slots->flags & TOISE_TAKES_MISSING;
}

bool toise_model_has_fixed_distance(const toise_model *model)
{
    return model->fixed_distance;
}

bool toise_model_is_serial(const toise_model *model)
{
    bool serial = false;
    for (int64_t i = 0; i < model->stage_count; i++) {
        serial |= model->stages[i]->serial;
    }
    return serial;
}

const toise_list *toise_model_features(const toise_model *model)
{
    return model->origin.features;
}

const toise_list *toise_model_classes(const toise_model *model)
{
    return model->origin.classes;
}

const toise_map *toise_model_schema(const toise_model *model)
{
    return model->origin.schema;
}

toise_row_shape toise_model_row_shape(const toise_model *model)
{
    return model->origin.row_shape;
}

const toise_map *toise_model_report(const toise_model *model)
{
    return model->report;
}

bool toise_model_has_neighbors(const toise_model *model)
{
    return last_stage(model)->slots->neighbors != NULL;
}

unsigned toise_model_withheld(const toise_model *model)
{
    return model->origin.withheld;
}

void toise_model_withhold(toise_model *model, unsigned permissions)
{
    model->origin.withheld = permissions;
}

static toise_status replace_report(toise_context *context, const toise_model *model,
                                   const toise_map *report, toise_model **copy)
{
    toise_model *made = NULL;
    TOISE_TRY(model_start(context, &model->origin, &made));
    TOISE_TRY(model_append(context, made, model));
    model_share_data(made, model);
    made->report = toise_retain(report);
    *copy = toise_retain(made);
    return TOISE_OK;
}

toise_status toise_model_with_report(toise_context *context, const toise_model *model,
                                     const toise_map *report, toise_model **copy)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, replace_report(context, model, report, copy));
}
