/* A loss written in Lua. */
#include "define.h"

/* A number stands for a constant, as in `return t, 1`. */
static void take_column(lua_State *L, int index, const char *what, toise_matrix column)
{
    if (lua_type(L, index) == LUA_TNUMBER) {
        toise_fill(column, lua_tonumber(L, index));
    } else {
        take_matrix(L, index, what, column);
    }
}

static void evaluate(lua_State *L, slot_call *call)
{
    const toise_loss_block *block = call->arguments;
    if (block->count == 0) {
        return;
    }
    push_copy(L, toise_view(block->distance2, block->count, 1));
    lua_pushinteger(L, block->dimension);
    invoke(L, call, 2);
    take_matrix(L, 1, "rho", toise_view(block->value, block->count, 1));
    take_column(L, 2, "the slope rho'", toise_view(block->slope, block->count, 1));
}

LUA_SLOT(evaluate, toise_loss_block)

const toise_loss lua_loss = {TOISE_DESCRIBE(toise_loss, "loss", NULL), .evaluate = evaluate_slot};
