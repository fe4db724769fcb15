/* A stage that calls Lua. What it saves is the learner's part, which is a name and options, and the
 * state that `fit` returned. Each call gets its own copy of that state, so a model never changes,
 * and answers after a load as it did after the fit. */
#include "stage.h"

#include <toise/kit/calibration.h>

/* A fit tries `transform` on a few rows to learn its width. With more than one, a result that is
 * turned over or summed shows. */
enum { PROBE_ROWS = 3 };

/* The probability that is shared evenly if `predict` only names a class, as for any other vote. */
static const double label_spread = 0.01;

typedef struct {
    const toise_part *learner;
    toise_value state;
    const toise_list *classes;
} lua_stage;

typedef struct {
    const lua_stage *stage;
    toise_query *query;
} stage_task;

/* Calls the slot's function on the state and the query's rows, and leaves its result at index 1. */
static toise_query *ask(lua_State *L, const slot_call *call)
{
    const stage_task *task = call->arguments;
    push_value(L, task->stage->state);
    push_copy(L, task->query->x);
    if (task->query->other.data) {
        push_copy(L, task->query->other);
    }
    invoke(L, call, 1);
    return task->query;
}

static toise_status run_stage(const void *stage, toise_context *context, const char *name,
                              slot_body body, toise_query *query)
{
    stage_task task = {stage, query};
    if (query->x.rows == 0) {
        return TOISE_OK;
    }
    return run_slot(toise_part_self(task.stage->learner), context, name, body, &task);
}

static void transform(lua_State *L, slot_call *call)
{
    const toise_query *query = ask(L, call);
    take_matrix(L, 1, "the embedded rows", query->result);
    if (!toise_is_finite(query->result) && !toise_part_is(call->part, TOISE_KEEPS_GAPS)) {
        fail(L, "transform returned a value that is not finite");
    }
}

static void distance(lua_State *L, slot_call *call)
{
    const toise_query *query = ask(L, call);
    take_matrix(L, 1, "the distance of each row of a to the same row of b",
                toise_view(query->distances, query->x.rows, 1));
    for (int64_t i = 0; i < query->x.rows; i++) {
        if (query->distances[i] < 0 || !isfinite(query->distances[i])) {
            fail(L, "distance returned %g, but a distance is finite and not negative",
                 query->distances[i]);
        }
    }
}

static void predict_numbers(lua_State *L, slot_call *call)
{
    const toise_query *query = ask(L, call);
    take_matrix(L, 1, "numbers (the data had no classes)", query->result);
}

/* Serves `predict`, whose query has labels, and `probabilities`, whose query has none. */
static void predict_classes(lua_State *L, slot_call *call)
{
    const toise_list *classes = ((const stage_task *)call->arguments)->stage->classes;
    const toise_query *query = ask(L, call);
    toise_matrix shares = query->result;
    if (!shares.data) {
        check(L, toise_scratch_matrix(call->context, query->x.rows, toise_list_count(classes),
                                      &shares));
    }
    const bool are_probabilities = take_classes(L, classes, shares);
    if (query->labels) {
        toise_most_probable(shares, query->labels);
        return;
    }
    for (int64_t i = 0; !are_probabilities && i < shares.rows; i++) {
        double *row = toise_row(shares, i);
        for (int64_t k = 0; k < shares.columns; k++) {
            row[k] = (1 - label_spread) * row[k] + label_spread / (double)shares.columns;
        }
    }
}

toise_status stage_transform(const void *stage, toise_context *context, toise_query *query)
{
    return run_stage(stage, context, "transform", transform, query);
}

toise_status stage_distance(const void *stage, toise_context *context, toise_query *query)
{
    return run_stage(stage, context, "distance", distance, query);
}

toise_status stage_predict(const void *stage, toise_context *context, toise_query *query)
{
    if (!((const lua_stage *)stage)->classes) {
        return TOISE_FAIL(context, TOISE_INVALID, "its stage predicts numbers, and has no classes");
    }
    return run_stage(stage, context, "predict", predict_classes, query);
}

static toise_status stage_predict_numbers(const void *stage, toise_context *context,
                                          toise_query *query)
{
    return run_stage(stage, context, "predict", predict_numbers, query);
}

static toise_status open_classes(toise_context *context, const toise_opening *opening,
                                 lua_stage *self)
{
    toise_value classes;
    TOISE_TRY(toise_expect(context, opening->state, "classes", TOISE_LIST, &classes));
    bool valid = opening->class_count > 0 && toise_list_count(classes.list) == opening->class_count;
    for (int64_t k = 0; valid && k < opening->class_count; k++) {
        valid = toise_list_get(classes.list, k).type == TOISE_STRING;
    }
    if (!valid) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"classes\" must name the model's classes");
    }
    self->classes = classes.list;
    return TOISE_OK;
}

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    lua_stage *self = stage;
    toise_value learner;
    toise_value fitted;
    toise_value holds_rows;
    TOISE_TRY(toise_expect(context, opening->state, "lua", TOISE_PART, &learner));
    TOISE_TRY(toise_part_expect(context, learner.part, "learner"));
    if (!has_lua_stage(learner.part)) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"lua\" must be a learner with a stage in Lua");
    }
    TOISE_TRY(toise_expect(context, opening->state, "fitted", TOISE_MAP, &fitted));
    TOISE_TRY(toise_expect(context, opening->state, "holds_rows", TOISE_BOOLEAN, &holds_rows));
    TOISE_TRY(
        toise_expect_integer(context, opening->state, "outputs", 1, INT32_MAX, &opening->outputs));
    *self = (lua_stage){learner.part, toise_map_get(fitted.map, "state")};
    opening->holds_rows = holds_rows.boolean;
    if (toise_map_find(opening->state, "classes") < 0) {
        return TOISE_OK;
    }
    return open_classes(context, opening, self);
}

void complete_stage_slots(toise_learner *descriptor)
{
    if (descriptor->predict) {
        descriptor->probabilities = stage_predict;
        descriptor->predict_numbers = stage_predict_numbers;
    }
    if (descriptor->transform || descriptor->predict || descriptor->distance) {
        descriptor->stage_size = sizeof(lua_stage);
        descriptor->open = open_stage;
    }
}

bool has_lua_stage(const toise_part *learner)
{
    return ((const toise_learner *)toise_part_plugin(learner))->open == open_stage;
}

/* ---- Making the stage ---- */

/* A copy in scratch whose matrices are its own, since those of the data may be a file's memory. */
static toise_value own_copy(lua_State *L, toise_value value)
{
    toise_context *context = current_context(L);
    if (value.type == TOISE_ARRAY) {
        toise_array *array = NULL;
        HOLD(L, context, array, toise_array_copy(context, value.array->matrix, &array));
        return toise_array_value(array);
    }
    if (value.type == TOISE_LIST) {
        toise_list *list = NULL;
        HOLD(L, context, list, toise_list_new(context, &list));
        for (int64_t i = 0; i < toise_list_count(value.list); i++) {
            const toise_value item = own_copy(L, toise_list_get(value.list, i));
            check(L, toise_list_add(context, list, item));
        }
        return toise_list_value(list);
    }
    if (value.type == TOISE_MAP) {
        toise_map *map = NULL;
        HOLD(L, context, map, toise_map_new(context, &map));
        for (int64_t i = 0; i < toise_map_count(value.map); i++) {
            const toise_value item = own_copy(L, toise_map_at(value.map, i));
            check(L, toise_map_set(context, map, toise_map_key(value.map, i), item));
        }
        return toise_map_value(map);
    }
    return value;
}

/* Sets the query's `k` to the width of what `transform` returns. */
static void measure_width(lua_State *L, slot_call *call)
{
    toise_query *query = ask(L, call);
    if (!lua_istable(L, 1) && !to_handle(L, 1, &matrix_type)) {
        fail(L, "transform must return a matrix, not %s", describe(L, 1));
    }
    const toise_matrix z = check_matrix(L, 1);
    if (z.rows != query->x.rows) {
        fail(L, "transform must return a row for each row of x, not %lld x %lld for %lld rows",
             (long long)z.rows, (long long)z.columns, (long long)query->x.rows);
    }
    query->k = z.columns;
}

static int64_t find_width(lua_State *L, const lua_stage *stage, toise_matrix x)
{
    if (!((const toise_learner *)toise_part_plugin(stage->learner))->transform) {
        return x.columns;
    }
    toise_query probe = {.x = toise_rows(x, 0, PROBE_ROWS)};
    check(L, run_stage(stage, current_context(L), "transform", measure_width, &probe));
    return probe.k;
}

/* The classes that `fit` has named, as one that finds clusters does; or else the data's. */
static const toise_list *choose_classes(lua_State *L, toise_fitting *fitting, toise_value given)
{
    toise_context *context = current_context(L);
    if (given.type == TOISE_NIL) {
        return fitting->data->class_count > 0 ? fitting->data->classes : NULL;
    }
    const int64_t count = given.type == TOISE_LIST ? toise_list_count(given.list) : 0;
    toise_map *distinct = NULL;
    HOLD(L, context, distinct, toise_map_new(context, &distinct));
    for (int64_t k = 0; k < count; k++) {
        const toise_value name = toise_list_get(given.list, k);
        if (name.type == TOISE_STRING) {
            check(L, toise_map_set(context, distinct, name.string, name));
        }
    }
    if (count == 0 || toise_map_count(distinct) != count) {
        fail(L, "fit must return its classes as a list of different strings");
    }
    toise_set_classes(fitting, given.list);
    return given.list;
}

/* Nothing in a state shows whether it has training rows in some form, so only `fit` can deny it. */
static bool may_hold_rows(lua_State *L, int fitted, toise_value state)
{
    if (!push_option(L, fitted, "holds_rows")) {
        return state.type != TOISE_NIL;
    }
    if (!lua_isboolean(L, -1)) {
        fail(L, "fit must return holds_rows as true or false, not %s", describe(L, -1));
    }
    return lua_toboolean(L, -1);
}

void add_lua_stage(lua_State *L, const slot_call *call, int fitted)
{
    toise_context *context = call->context;
    toise_fitting *fitting = call->arguments;
    const toise_matrix x = fitting->data->x;
    const toise_plugin *plugin = toise_part_plugin(call->part);

    lua_createtable(L, 0, 1);
    lua_getfield(L, fitted, "state");
    lua_setfield(L, -2, "state");
    const toise_value kept = own_copy(L, toise_map_value(to_map(L, -1)));
    const lua_stage stage = {call->part, toise_map_get(kept.map, "state")};
    const bool holds_rows = may_hold_rows(L, fitted, stage.state);
    const int64_t outputs = find_width(L, &stage, x);

    toise_map *state = NULL;
    HOLD(L, context, state, toise_map_new(context, &state));
    check(L, toise_map_set(context, state, "lua", toise_part_value(call->part)));
    check(L, toise_map_set(context, state, "fitted", kept));
    check(L, toise_map_set(context, state, "holds_rows", toise_boolean(holds_rows)));
    check(L, toise_map_set(context, state, "outputs", toise_number((double)outputs)));
    lua_getfield(L, fitted, "classes");
    if (((const toise_learner *)plugin)->predict) {
        const toise_list *classes = choose_classes(L, fitting, to_value(L, -1));
        if (classes) {
            check(L, toise_map_set(context, state, "classes", toise_list_value(classes)));
        }
    } else if (!lua_isnil(L, -1)) {
        fail(L, "fit returned classes, but the learner has no predict");
    }
    check(L, toise_add_stage(context, fitting, state));
}
