/* Models for search: comparing rows, adding rows, and exporting the map. */
#include "models.h"
#include "stacks.h"

/* A column of as many numbers as the model has inputs is one row. */
static toise_matrix check_side(lua_State *L, toise_context *context, const toise_model *model,
                               int index)
{
    if (!to_handle(L, index, &data_type)) {
        const toise_matrix given = check_model_rows(L, index, model);
        const bool is_one_row = given.columns == 1 && given.rows == toise_model_inputs(model);
        return is_one_row ? toise_view(given.data, 1, given.rows) : given;
    }
    toise_matrix x = {0};
    check(L, toise_query_rows(context, model, check_rows(L, index), &x));
    return x;
}

typedef toise_status (*pair_query)(toise_context *context, const toise_model *model, toise_matrix a,
                                   toise_matrix b, double *answers);

/* Two rows give a number, and two sets of rows a list. */
static int answer_pairs(lua_State *L, toise_context *context, pair_query query)
{
    const toise_model *model = check_model(L);
    toise_model *documents = NULL;
    HOLD(L, context, documents, toise_model_documents(context, model, &documents));
    const toise_matrix a = check_side(L, context, model, 2);
    const toise_matrix b = check_side(L, context, documents, 3);
    double *answers = new_scratch(L, a.rows, sizeof(double));
    check(L, query(context, model, a, b, answers));
    const bool is_list_of_rows =
        lua_istable(L, 2) && lua_rawlen(L, 2) == 1 && lua_rawgeti(L, 2, 1) == LUA_TTABLE;
    if (a.rows == 1 && !is_list_of_rows) {
        lua_pushnumber(L, answers[0]);
    } else {
        push_numbers(L, a.rows, answers);
    }
    return 1;
}

static int distance(lua_State *L, toise_context *context)
{
    return answer_pairs(L, context, toise_distance);
}

static int same(lua_State *L, toise_context *context)
{
    return answer_pairs(L, context, toise_same);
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
    const toise_model *model = check_model_side(L, context, 3);
    check(L, toise_model_export(context, model, check_text(L, 2, "the path")));
    return 0;
}

const lua_function search_methods[] = {
    {"distance", distance},   {"same", same},     {"calibrate", calibrate},
    {"with_rows", with_rows}, {"export", export}, {0},
};
