/* A measure written in Lua. */
#include "define.h"

static void score(lua_State *L, slot_call *call)
{
    toise_scoring *scoring = call->arguments;
    push_handle(L, &model_type, scoring->model);
    push_handle(L, &data_type, scoring->data);
    invoke(L, call, 1);
    scoring->value = take_number(L, 1, "the score");
}

LUA_SLOT(score, toise_scoring)

const toise_measure lua_measure = {TOISE_DESCRIBE(toise_measure, "measure", NULL),
                                   .score = score_slot};
