/* An optimizer written in Lua. Its tangents are columns. */
#include "define.h"

static void start(lua_State *L, slot_call *call)
{
    toise_search *search = call->arguments;
    if (lua_isnil(L, 1)) {
        lua_newtable(L);
    } else {
        lua_pushinteger(L, search->dimension);
        invoke(L, call, 1);
    }
    search->state = hold_reference(L);
}

/* A script may keep `inner` and `transport` after the step has ended. So they store no pointer, and
 * look up the running search at each call. */
static const toise_search *current_search(lua_State *L)
{
    const frame *caller = session_of(L)->frame->outer;
    if (!caller || !caller->search) {
        fail(L, "%s works only inside an optimizer's step", function_name(L));
    }
    return caller->search;
}

static toise_matrix check_tangent(lua_State *L, int index, const toise_search *search)
{
    const toise_matrix tangent = check_matrix(L, index);
    if (tangent.rows != search->dimension || tangent.columns != 1) {
        refuse_shapes(L, "a tangent in the gradient's shape", tangent,
                      toise_view(NULL, search->dimension, 1));
    }
    return tangent;
}

static int inner(lua_State *L, toise_context *context)
{
    const toise_search *search = current_search(L);
    const toise_matrix a = check_tangent(L, 1, search);
    const toise_matrix b = check_tangent(L, 2, search);
    double product = 0;
    check(L, toise_search_inner(context, search, a.data, b.data, &product));
    lua_pushnumber(L, product);
    return 1;
}

static int transport(lua_State *L, toise_context *context)
{
    const toise_search *search = current_search(L);
    const toise_matrix tangent = push_copy(L, check_tangent(L, 1, search));
    check(L, toise_search_transport(context, search, tangent.data));
    return 1;
}

static void push_search(lua_State *L, const toise_search *search)
{
    static const lua_function functions[] = {{"inner", inner}, {"transport", transport}, {0}};
    lua_newtable(L);
    set_functions(L, functions, false);
    set_field(L, "iteration", toise_number((double)search->iteration));
    set_field(L, "cost", toise_number(search->cost));
    if (search->iteration > 0) {
        set_field(L, "last_length", toise_number(search->last_length));
        set_field(L, "last_cost", toise_number(search->last_cost));
        push_copy(L, toise_view(search->last_direction, search->dimension, 1));
        lua_setfield(L, -2, "last_direction");
        push_copy(L, toise_view(search->last_gradient, search->dimension, 1));
        lua_setfield(L, -2, "last_gradient");
    }
}

static void step(lua_State *L, slot_call *call)
{
    toise_search *search = call->arguments;
    session_of(L)->frame->search = search;
    push_reference(L, search->state);
    push_copy(L, toise_view(search->gradient, search->dimension, 1));
    push_search(L, search);
    invoke(L, call, 3);
    take_matrix(L, 1, "the direction", toise_view(search->direction, search->dimension, 1));
    if (!lua_isnil(L, 2)) {
        search->length = take_number(L, 2, "the length");
    }
    if (!lua_isnil(L, 3)) {
        search->curvature = take_number(L, 3, "the curvature");
    }
}

LUA_SLOT(start, toise_search)
LUA_SLOT(step, toise_search)

static const toise_option options[] = {TOISE_STOPPING_OPTIONS, {0}};

const toise_optimizer lua_optimizer = {TOISE_DESCRIBE(toise_optimizer, "optimizer", NULL),
                                       .options = options, .start = start_slot, .step = step_slot};
