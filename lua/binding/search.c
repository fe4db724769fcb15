/* Models for search: matching rows, adding rows, and exporting the map. */
#include "models.h"

static toise_matrix check_side(lua_State *L, toise_context *context, int index)
{
    if (!to_handle(L, index, &data_type)) {
        return check_matrix(L, index);
    }
    toise_array *x = NULL;
    HOLD(L, context, x, toise_model_align(context, check_model(L), check_rows(L, index), &x));
    return x->matrix;
}

/* Two lists of numbers give a number, and two sets of rows a list. */
static int same(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_side(L, context, 2);
    const toise_matrix b = check_side(L, context, 3);
    double *probabilities = new_scratch(L, a.rows, sizeof(double));
    check(L, toise_same(context, check_model(L), a, b, probabilities));
    if (a.rows == 1 && !(lua_istable(L, 2) && lua_rawgeti(L, 2, 1) == LUA_TTABLE)) {
        lua_pushnumber(L, probabilities[0]);
    } else {
        push_numbers(L, a.rows, probabilities);
    }
    return 1;
}

static int calibrate(lua_State *L, toise_context *context)
{
    check_options(L, 3, "similar dissimilar");
    const toise_data *data = with_tuples(L, context, check_rows(L, 2));
    toise_model *model = NULL;
    HOLD(L, context, model, toise_model_calibrate(context, check_model(L), data, &model));
    push_handle(L, &model_type, model);
    return 1;
}

static int with_rows(lua_State *L, toise_context *context)
{
    toise_model *model = NULL;
    HOLD(L, context, model,
         toise_model_with_rows(context, check_model(L), check_rows(L, 2), &model));
    push_handle(L, &model_type, model);
    return 1;
}

static int export(lua_State *L, toise_context *context)
{
    check(L, toise_model_export(context, check_model(L), check_text(L, 2, "the path")));
    return 0;
}

const lua_function search_methods[] = {
    {"same", same}, {"calibrate", calibrate}, {"with_rows", with_rows}, {"export", export}, {0},
};
