/* A kernel written in Lua. */
#include "define.h"

static void tile(lua_State *L, slot_call *call)
{
    const toise_kernel_tile *block = call->arguments;
    push_copy(L, block->a);
    push_copy(L, block->b);
    invoke(L, call, 1);
    take_matrix(L, 1, "the similarities", block->values);
}

static void resolve(lua_State *L, slot_call *call)
{
    const toise_kernel_resolution *resolution = call->arguments;
    push_copy(L, resolution->x);
    invoke(L, call, 1);
    if (lua_isnil(L, 1)) {
        return;
    }
    if (!lua_istable(L, 1)) {
        fail(L, "resolve must return a table of options or nil, not %s", describe(L, 1));
    }
    const toise_map *decided = to_map(L, 1);
    for (int64_t i = 0; i < toise_map_count(decided); i++) {
        check(L, toise_map_set(call->context, resolution->options, toise_map_key(decided, i),
                               toise_map_at(decided, i)));
    }
}

LUA_SLOT(tile, toise_kernel_tile)
LUA_SLOT(resolve, toise_kernel_resolution)

const toise_kernel lua_kernel = {TOISE_DESCRIBE(toise_kernel, "kernel", NULL), .tile = tile_slot,
                                 .resolve = resolve_slot};
