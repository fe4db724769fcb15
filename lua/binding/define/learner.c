/* The fit of a learner written in Lua. It gives a linear map or a model, whose stages need no Lua,
 * or a state for the stage in stage.c. */
#include "stage.h"

#include <string.h>

/* The results of `fit`, as places on the stack. */
enum { LEARNED = 1, CENTER, REPORT, LEFT_OUT };

static toise_matrix check_finite(lua_State *L, int index, const char *what)
{
    if (!lua_istable(L, index) && !to_handle(L, index, &matrix_type)) {
        fail(L, "fit must return %s as a matrix, not %s", what, describe(L, index));
    }
    const toise_matrix matrix = check_matrix(L, index);
    if (!toise_is_finite(matrix)) {
        fail(L, "fit returned %s with a value that is not finite", what);
    }
    return matrix;
}

static void add_linear_map(lua_State *L, toise_context *context, toise_fitting *fitting)
{
    const long long inputs = fitting->data->x.columns;
    const toise_matrix components = check_finite(L, LEARNED, "L");
    if (components.rows != inputs) {
        fail(L, "fit must return L with a row for each of the %lld features, not %lld x %lld",
             inputs, (long long)components.rows, (long long)components.columns);
    }
    toise_matrix center = {0};
    if (!lua_isnil(L, CENTER)) {
        center = check_finite(L, CENTER, "the centre");
        if (item_count(center) != inputs || (center.rows != 1 && center.columns != 1)) {
            fail(L, "fit must return the centre as a row of %lld numbers, not %lld x %lld", inputs,
                 (long long)center.rows, (long long)center.columns);
        }
    }
    check(L, toise_add_linear_stage(context, fitting, center.data, NULL, &components));
}

/* The report may not set `warnings`, which toise.warn fills. */
static void add_report(lua_State *L, toise_context *context, toise_map *report)
{
    if (!lua_istable(L, REPORT) || lua_rawlen(L, REPORT) > 0) {
        fail(L, "fit must return its report as a table of names, not %s", describe(L, REPORT));
    }
    const toise_map *given = to_map(L, REPORT);
    if (toise_map_find(given, "warnings") >= 0) {
        fail(L, "fit's report cannot set warnings: call toise.warn");
    }
    for (int64_t i = 0; i < toise_map_count(given); i++) {
        toise_value plain;
        check(L, toise_value_describe(context, toise_map_at(given, i), &plain));
        check(L, toise_map_set(context, report, toise_map_key(given, i), plain));
    }
}

static bool has_names(lua_State *L, int index)
{
    return lua_istable(L, index) && lua_rawlen(L, index) == 0;
}

/* Checks the table that the fit of a learner with a stage returns, and puts its report and left-out
 * predictions where the other forms have them. */
static void unpack_table(lua_State *L)
{
    if (!has_names(L, LEARNED)) {
        fail(L,
             "the learner has transform, predict or distance, so fit must return "
             "{ state = ... }, not %s",
             describe(L, LEARNED));
    }
    if (!lua_isnil(L, CENTER) || !lua_isnil(L, REPORT) || !lua_isnil(L, LEFT_OUT)) {
        fail(L, "fit must return one table: { state = ..., report = ..., left_out = ... }");
    }
    for (lua_pushnil(L); lua_next(L, LEARNED); lua_pop(L, 1)) {
        const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : describe(L, -2);
        if (strcmp(key, "state") != 0 && strcmp(key, "holds_rows") != 0 &&
            strcmp(key, "classes") != 0 && strcmp(key, "report") != 0 &&
            strcmp(key, "left_out") != 0) {
            fail(L,
                 "fit returned the key %s, and may return only state, holds_rows, classes, "
                 "report and left_out: put what it has learned in { state = ... }",
                 key);
        }
    }
    lua_settop(L, CENTER);
    lua_getfield(L, LEARNED, "report");
    lua_getfield(L, LEARNED, "left_out");
}

/* With classes of the learner's own, nothing tells which order its left-out columns are in. */
static void take_left_out(lua_State *L, const toise_fitting *fitting)
{
    toise_value own = toise_nil();
    if (to_handle(L, LEARNED, &model_type)) {
        const toise_model *model = check_handle(L, LEARNED, &model_type);
        if (toise_model_predicts(model) && toise_list_count(toise_model_classes(model)) > 0) {
            own = toise_list_value(toise_model_classes(model));
        }
    } else if (has_names(L, LEARNED)) {
        lua_getfield(L, LEARNED, "classes");
        own = to_value(L, -1);
    }
    if (own.type != TOISE_NIL &&
        toise_value_hash(own, 0) != toise_value_hash(toise_list_value(fitting->data->classes), 0)) {
        fail(L, "a learner with leaves_out must have the classes of data.classes, in that order");
    }
    take_matrix(L, LEFT_OUT, "the left-out predictions", fitting->left_out);
}

static void fit(lua_State *L, slot_call *call)
{
    toise_fitting *fitting = call->arguments;
    push_handle(L, &data_type, fitting->data);
    invoke(L, call, LEFT_OUT);
    if (has_lua_stage(call->part)) {
        unpack_table(L);
        add_lua_stage(L, call, LEARNED);
    } else if (has_names(L, LEARNED)) {
        fail(L, "fit returned a table, not L or a model: to use a state, define transform, predict "
                "or distance");
    } else if (to_handle(L, LEARNED, &model_type)) {
        check(L, toise_add_model(call->context, fitting, check_handle(L, LEARNED, &model_type)));
    } else {
        add_linear_map(L, call->context, fitting);
    }
    if (fitting->left_out.data) {
        take_left_out(L, fitting);
    }
    if (!lua_isnil(L, REPORT)) {
        add_report(L, call->context, fitting->report);
    }
}

LUA_SLOT(fit, toise_fitting)

const toise_learner lua_learner = {
    TOISE_DESCRIBE(toise_learner, "learner", NULL),
    .fit = fit_slot,
    .transform = stage_transform,
    .predict = stage_predict,
    .distance = stage_distance,
};
