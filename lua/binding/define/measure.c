/* A measure written in Lua. */
#include "define.h"

static void push_predictions(lua_State *L, const toise_scoring *scoring)
{
    const toise_matrix probabilities = scoring->probabilities;
    lua_newtable(L);
    if (scoring->numbers) {
        push_numbers(L, scoring->x.rows, scoring->numbers);
        lua_setfield(L, -2, "predicted");
        return;
    }
    set_field(L, "classes", toise_list_value(scoring->classes));
    if (scoring->predicted) {
        push_names(L, scoring->x.rows, scoring->predicted, scoring->classes);
        lua_setfield(L, -2, "predicted");
    }
    if (probabilities.data) {
        toise_copy(probabilities, push_zeros(L, probabilities.rows, probabilities.columns));
        lua_setfield(L, -2, "probabilities");
    }
}

static void score(lua_State *L, slot_call *call)
{
    toise_scoring *scoring = call->arguments;
    if (scoring->model) {
        push_handle(L, &model_type, scoring->model);
    } else {
        push_predictions(L, scoring);
    }
    push_handle(L, &data_type, scoring->data);
    invoke(L, call, 1);
    scoring->value = take_number(L, 1, "the score");
}

LUA_SLOT(score, toise_scoring)

const toise_measure lua_measure = {TOISE_DESCRIBE(toise_measure, "measure", NULL),
                                   .score = score_slot};
