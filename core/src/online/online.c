/* Online fits: matching the columns and classes of batches, and calling a learner's online slots.
 *
 * All that changes is in one map, the record: { inputs =, features =, schema =, classes =,
 * state = }. A step works on a copy, which replaces the record only if the step succeeds. */
#include "online/online.h"
#include "data/finite.h"
#include "data/row_names.h"
#include "model/classes.h"

static void destroy(void *object)
{
    const toise_online *online = object;
    toise_release(online->learner);
    toise_release(online->record);
}

static const toise_learner *slots_of(const toise_online *online)
{
    return (const toise_learner *)toise_part_plugin(online->learner);
}

static const toise_map *state_of(const toise_online *online)
{
    return toise_map_get(online->record, "state").map;
}

model_origin online_origin(const toise_online *online)
{
    const toise_value inputs = toise_map_get(online->record, "inputs");
    const toise_value features = toise_map_get(online->record, "features");
    const toise_value classes = toise_map_get(online->record, "classes");
    const toise_value schema = toise_map_get(online->record, "schema");
    return (model_origin){.inputs = inputs.type == TOISE_NUMBER ? (int64_t)inputs.number : 0,
                          .features = features.type == TOISE_LIST ? features.list : NULL,
                          .classes = classes.type == TOISE_LIST ? classes.list : NULL,
                          .schema = schema.type == TOISE_MAP ? schema.map : NULL,
                          .withheld = online->withheld};
}

toise_status online_set_record(toise_context *context, toise_online *online,
                               const model_origin *origin, const toise_map *state)
{
    const char *const keys[] = {"inputs", "features", "classes", "schema", "state"};
    const toise_value values[] = {
        toise_number((double)origin->inputs), toise_list_value(origin->features),
        toise_list_value(origin->classes), toise_map_value(origin->schema), toise_map_value(state)};
    toise_map *record = NULL;
    TOISE_HOLD(context, record, toise_map_new(context, &record));
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (values[i].type != TOISE_NIL) {
            TOISE_TRY(toise_map_set(context, record, keys[i], values[i]));
        }
    }
    toise_release(online->record);
    online->record = toise_retain(record);
    online->withheld |= origin->withheld;
    return TOISE_OK;
}

/* Calls a slot on a copy of the state, which is left in the call, held in scratch. */
static toise_status call_slot(toise_context *context, const toise_online *online,
                              toise_online_slot slot, const model_origin *origin,
                              toise_online_call *call)
{
    call->size = sizeof *call;
    call->seed = online->seed;
    call->inputs = origin->inputs;
    call->classes = origin->classes;
    call->class_count = toise_list_count(origin->classes);
    TOISE_HOLD(context, call->state, toise_map_copy(context, state_of(online), &call->state));
    const toise_random outer = *toise_stream(context);
    *toise_stream(context) = toise_random_from(online->seed);
    const toise_status status = slot(toise_part_self(online->learner), context, call);
    *toise_stream(context) = outer;
    return status;
}

toise_status online_start(toise_context *context, const toise_part *learner, uint64_t seed,
                          model_origin origin, const toise_map *parent, toise_online **started)
{
    TOISE_TRY(toise_part_expect(context, learner, "learner"));
    toise_online *online = toise_object_new(context, 1, sizeof *online, destroy);
    if (!online) {
        return TOISE_NO_MEMORY;
    }
    *online = (toise_online){.learner = toise_retain(learner), .seed = seed};
    TOISE_TRY(toise_hold(context, online));
    const toise_learner *slots = slots_of(online);
    if (!slots->start || !slots->update || !slots->merge || !slots->finish) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s cannot learn online; rml can", slots->name);
    }
    toise_map *empty = NULL;
    TOISE_HOLD(context, empty, toise_map_new(context, &empty));
    origin.classes = NULL;
    TOISE_TRY(online_set_record(context, online, &origin, empty));
    toise_online_call call = {.other = parent};
    TOISE_TRY(call_slot(context, online, slots->start, &origin, &call));
    *started = online;
    return online_set_record(context, online, &origin, call.state);
}

toise_status online_deliver(toise_context *context, toise_mark mark, toise_status status,
                            const toise_online *made, toise_online **online)
{
    if (status == TOISE_OK) {
        *online = toise_retain(made);
    }
    return toise_rewind(context, mark, status);
}

toise_status toise_online_new(toise_context *context, const toise_part *learner, uint64_t seed,
                              toise_online **online)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_online *made = NULL;
    const toise_status status =
        online_start(context, learner, seed, (model_origin){0}, NULL, &made);
    return online_deliver(context, mark, status, made, online);
}

toise_status toise_online_fork(toise_context *context, const toise_online *online,
                               toise_online **fork)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_online *made = NULL;
    const toise_status status = online_start(context, online->learner, online->seed,
                                             online_origin(online), state_of(online), &made);
    return online_deliver(context, mark, status, made, fork);
}

static toise_status update(toise_context *context, toise_online *online, const toise_data *batch)
{
    if (batch->x.rows == 0) {
        return TOISE_OK;
    }
    const bool supervised = batch->class_count > 0 ||
                            (batch->targets && toise_part_is(online->learner, TOISE_TAKES_TARGETS));
    if (batch->x.columns == 0 ||
        (!supervised && toise_part_is(online->learner, TOISE_NEEDS_LABELS))) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s needs %s, and this batch has none",
                          slots_of(online)->name, batch->x.columns == 0 ? "columns" : "labels");
    }
    if (batch->has_missing && !toise_part_is(online->learner, TOISE_TAKES_MISSING)) {
        TOISE_TRY(hold_row_names(context, batch, batch->x));
        return require_finite(context, batch->x, false);
    }
    TOISE_TRY(check_weights_and_types(context, online->learner, batch));
    model_origin origin = online_origin(online);
    if (origin.inputs == 0) {
        origin = (model_origin){
            .inputs = batch->x.columns, .features = batch->features, .schema = batch->schema};
    }
    origin.withheld |= batch->withheld;
    toise_online_call call = {.batch = batch};
    toise_array *aligned = NULL;
    TOISE_HOLD(context, aligned, origin_align(context, &origin, batch, &aligned));
    if (aligned != batch->array) {
        toise_data *reordered = NULL;
        TOISE_HOLD(context, reordered, toise_data_embed(context, batch, aligned, &reordered));
        call.batch = reordered;
    }
    call.other_classes = toise_list_count(batch->classes);
    TOISE_TRY(join_classes(context, &origin.classes, batch->classes, &call.class_map));
    TOISE_TRY(call_slot(context, online, slots_of(online)->update, &origin, &call));
    return online_set_record(context, online, &origin, call.state);
}

toise_status toise_online_update(toise_context *context, toise_online *online,
                                 const toise_data *batch)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, update(context, online, batch));
}

toise_status online_require_learner(toise_context *context, const toise_part *learner,
                                    const char *other)
{
    const char *text = NULL;
    TOISE_TRY(toise_value_text(context, toise_part_value(learner), &text));
    if (!toise_is_word(toise_string(text), other)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "online fits must have the same learner, but one is %s and the other %s",
                          text, other);
    }
    return TOISE_OK;
}

static toise_status require_same_columns(toise_context *context, const model_origin *one,
                                         const model_origin *other)
{
    if (one->inputs != other->inputs) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "online fits of %lld and %lld columns cannot merge",
                          (long long)one->inputs, (long long)other->inputs);
    }
    if (one->features && other->features &&
        toise_value_hash(toise_list_value(one->features), 0) !=
            toise_value_hash(toise_list_value(other->features), 0)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "these online fits cannot merge: their columns differ in name or order. "
                          "Read their files with the same `like`");
    }
    return TOISE_OK;
}

static toise_status merge(toise_context *context, toise_online *online, const toise_online *other)
{
    const char *text = NULL;
    TOISE_TRY(toise_value_text(context, toise_part_value(other->learner), &text));
    TOISE_TRY(online_require_learner(context, online->learner, text));
    const model_origin theirs = online_origin(other);
    model_origin origin = online_origin(online);
    if (theirs.inputs == 0) {
        return TOISE_OK;
    }
    if (origin.inputs == 0) {
        origin = theirs;
        origin.classes = NULL;
    }
    TOISE_TRY(require_same_columns(context, &origin, &theirs));
    origin.withheld |= theirs.withheld;
    toise_online_call call = {.other = state_of(other)};
    call.other_classes = toise_list_count(theirs.classes);
    TOISE_TRY(join_classes(context, &origin.classes, theirs.classes, &call.class_map));
    TOISE_TRY(call_slot(context, online, slots_of(online)->merge, &origin, &call));
    return online_set_record(context, online, &origin, call.state);
}

toise_status toise_online_merge(toise_context *context, toise_online *online,
                                const toise_online *other)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, merge(context, online, other));
}

static toise_status finish(void *state, toise_context *context, toise_fitting *fitting)
{
    const toise_online *online = state;
    const model_origin origin = online_origin(online);
    toise_online_call call = {.fitting = fitting};
    return call_slot(context, online, slots_of(online)->finish, &origin, &call);
}

toise_status toise_online_model(toise_context *context, const toise_online *online,
                                toise_model **model)
{
    const model_origin origin = online_origin(online);
    const int64_t classes = toise_list_count(origin.classes);
    const bool needs_labels = toise_part_is(online->learner, TOISE_NEEDS_LABELS);
    const bool takes_targets = toise_part_is(online->learner, TOISE_TAKES_TARGETS);
    if (origin.inputs == 0 || (needs_labels && !takes_targets && classes == 0)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "this online fit has seen no rows: update it with a batch first");
    }
    if (needs_labels && classes == 1) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "%s needs at least two classes, but its batches had only one class, \"%s\"",
            slots_of(online)->name, toise_list_get(origin.classes, 0).string);
    }
    return model_fit(context, online->learner, &origin, NULL, online->seed, finish, (void *)online,
                     model);
}
