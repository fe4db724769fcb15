/* A map written in Lua. It computes in doubles, and its blocks are a table of named matrices. */
#include "define.h"

static void push_parameters(lua_State *L, const toise_pass *pass)
{
    lua_newtable(L);
    for (int64_t b = 0; b < pass->block_count; b++) {
        push_copy(L, pass->blocks[b]->matrix);
        lua_setfield(L, -2, pass->blocks[b]->name);
    }
}

/* The table on top of the stack says how a block is learned. */
static void read_settings(lua_State *L, toise_parameter_block *block)
{
    const int settings = lua_gettop(L);
    check_options(L, settings, "manifold rate");
    block->rate = number_option(L, settings, "rate", 1);
    if (push_option(L, settings, "manifold")) {
        block->manifold = check_part(L, -1, "manifold");
    }
    lua_settop(L, settings);
}

/* toise.define has made sure of the results: the parameters, their settings, and the width. */
static void start(lua_State *L, slot_call *call)
{
    enum { PARAMETERS = 1, SETTINGS, WIDTH };
    toise_pass *pass = call->arguments;
    if (toise_part_is(call->part, TOISE_TAKES_SPARSE) ||
        toise_part_is(call->part, TOISE_TAKES_MANIFOLD)) {
        fail(L, "only a map in C can have the flags takes_sparse and takes_manifold");
    }
    lua_pushinteger(L, pass->inputs);
    lua_pushinteger(L, pass->outputs);
    invoke(L, call, 3);
    const toise_map *parameters = to_map(L, PARAMETERS);
    for (int64_t b = 0; b < toise_map_count(parameters); b++) {
        const char *name = toise_map_key(parameters, b);
        toise_parameter_block *block = NULL;
        lua_getfield(L, PARAMETERS, name);
        const toise_matrix first = check_matrix(L, -1);
        check(L, toise_add_block(call->context, pass, name, first.rows, first.columns, &block));
        toise_copy(first, block->matrix);
        lua_getfield(L, SETTINGS, name);
        read_settings(L, block);
        lua_settop(L, WIDTH);
    }
    pass->outputs = (int64_t)take_number(L, WIDTH, "the width");
}

static void forward_doubles(lua_State *L, slot_call *call)
{
    const toise_pass *pass = call->arguments;
    push_parameters(L, pass);
    push_copy(L, pass->double_x);
    invoke(L, call, 1);
    take_matrix(L, 1, "the embedded rows", pass->double_z);
}

static void backward_doubles(lua_State *L, slot_call *call)
{
    const toise_pass *pass = call->arguments;
    push_parameters(L, pass);
    push_copy(L, pass->double_x);
    push_copy(L, pass->double_z_gradient);
    invoke(L, call, 1);
    if (!lua_istable(L, 1)) {
        fail(L, "backward_doubles must return a table of gradients, not %s", describe(L, 1));
    }
    for (int64_t b = 0; b < pass->block_count; b++) {
        if (pass->blocks[b]->rate > 0) {
            lua_getfield(L, 1, pass->blocks[b]->name);
            take_matrix(L, 2, "each parameter's gradient", pass->blocks[b]->matrix_gradient);
            lua_settop(L, 1);
        }
    }
}

LUA_SLOT(start, toise_pass)
LUA_SLOT(forward_doubles, toise_pass)
LUA_SLOT(backward_doubles, toise_pass)

const toise_mapping lua_mapping = {
    TOISE_DESCRIBE(toise_mapping, "map", NULL),
    .start = start_slot,
    .forward_doubles = forward_doubles_slot,
    .backward_doubles = backward_doubles_slot,
};
