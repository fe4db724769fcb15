/* A learner written in Lua. It gives a linear map, or a model, so that its stages need no Lua. */
#include "define.h"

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
    const toise_matrix components = check_finite(L, 1, "L");
    if (components.rows != inputs) {
        fail(L, "fit must return L with a row for each of the %lld features, not %lld x %lld",
             inputs, (long long)components.rows, (long long)components.columns);
    }
    toise_matrix center = {0};
    if (!lua_isnil(L, 2)) {
        center = check_finite(L, 2, "the centre");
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
    if (!lua_istable(L, 3) || lua_rawlen(L, 3) > 0) {
        fail(L, "fit must return its report as a table of names, not %s", describe(L, 3));
    }
    const toise_map *given = to_map(L, 3);
    if (toise_map_find(given, "warnings") >= 0) {
        fail(L, "fit's report cannot set warnings: call toise.warn");
    }
    for (int64_t i = 0; i < toise_map_count(given); i++) {
        toise_value plain;
        check(L, toise_value_describe(context, toise_map_at(given, i), &plain));
        check(L, toise_map_set(context, report, toise_map_key(given, i), plain));
    }
}

static void fit(lua_State *L, slot_call *call)
{
    toise_fitting *fitting = call->arguments;
    push_handle(L, &data_type, fitting->data);
    invoke(L, call, 4);
    if (fitting->left_out.data) {
        take_matrix(L, 4, "the left-out predictions", fitting->left_out);
    }
    if (to_handle(L, 1, &model_type)) {
        check(L, toise_add_model(call->context, fitting, check_handle(L, 1, &model_type)));
    } else {
        add_linear_map(L, call->context, fitting);
    }
    if (!lua_isnil(L, 3)) {
        add_report(L, call->context, fitting->report);
    }
}

LUA_SLOT(fit, toise_fitting)

const toise_learner lua_learner = {TOISE_DESCRIBE(toise_learner, "learner", NULL), .fit = fit_slot};
