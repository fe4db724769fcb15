/* An objective written in Lua. */
#include "define.h"

static void bind(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    push_handle(L, &data_type, binding->data);
    if (!lua_isnil(L, 1)) {
        invoke(L, call, 1);
    }
    binding->state = hold_reference(L);
}

static void push_state_and_rows(lua_State *L, const toise_binding *binding)
{
    push_reference(L, binding->state);
    push_copy(L, binding->z);
}

static void evaluate(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    push_state_and_rows(L, binding);
    invoke(L, call, 2);
    binding->value = take_number(L, 1, "the value");
    take_matrix(L, 2, "the gradient", binding->gradient);
}

static void start_scale(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    push_state_and_rows(L, binding);
    invoke(L, call, 1);
    binding->scale = take_number(L, 1, "the scale");
}

static void refresh(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    push_state_and_rows(L, binding);
    lua_pushboolean(L, binding->last);
    invoke(L, call, 1);
    binding->changed = lua_toboolean(L, 1);
}

LUA_SLOT(bind, toise_binding)
LUA_SLOT(evaluate, toise_binding)
LUA_SLOT(start_scale, toise_binding)
LUA_SLOT(refresh, toise_binding)

const toise_objective lua_objective = {
    TOISE_DESCRIBE(toise_objective, "objective", NULL),
    .bind = bind_slot,
    .evaluate = evaluate_slot,
    .start_scale = start_scale_slot,
    .refresh = refresh_slot,
};
