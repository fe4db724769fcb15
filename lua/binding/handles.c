/* The userdata that own objects, and their metatables. */
#include "binding.h"

#include <string.h>

static const handle_type *const types[] = {&matrix_type, &data_type,   &batches_type, &part_type,
                                           &model_type,  &online_type, NULL};

const handle_type *type_named(const char *name)
{
    const handle_type *const *type = types;
    while (*type && strcmp((*type)->name, name) != 0) {
        type++;
    }
    return *type;
}

const handle_type *type_at(lua_State *L, int index)
{
    const handle_type *const *type = types;
    while (*type && !to_handle(L, index, *type)) {
        type++;
    }
    return *type;
}

handle *to_handle(lua_State *L, int index, const handle_type *type)
{
    /* luaL_testudata, without the hashing of a name in every operation on a matrix. */
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) {
        return NULL;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, type);
    const bool matches = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return matches ? lua_touserdata(L, index) : NULL;
}

void push_handle(lua_State *L, const handle_type *type, const void *object)
{
    if (!object) {
        lua_pushnil(L);
        return;
    }
    handle *owner = lua_newuserdatauv(L, sizeof(handle), 0);
    *owner = (handle){.shared = true};
    lua_rawgetp(L, LUA_REGISTRYINDEX, type);
    lua_setmetatable(L, -2);
    owner->object = toise_retain(object);
}

void *check_handle(lua_State *L, int index, const handle_type *type)
{
    const handle *owner = to_handle(L, index, type);
    if (!owner || !owner->object) {
        refuse(L, index, type->words);
    }
    void *object = toise_retain(owner->object);
    check(L, toise_hold(current_context(L), object));
    return object;
}

/* Both __gc and __close. */
static int close_handle(lua_State *L)
{
    handle *owner = to_handle(L, 1, lua_touserdata(L, lua_upvalueindex(1)));
    if (owner) {
        const void *object = owner->object;
        owner->object = NULL;
        toise_release(object);
    }
    return 0;
}

/* The upvalues are the methods and the properties. The property "[]" takes numeric keys. */
static int index_handle(lua_State *L)
{
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) {
        return 1;
    }
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lua_pushliteral(L, "[]");
    } else {
        lua_pushvalue(L, 2);
    }
    if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNIL) {
        lua_pushvalue(L, 1);
        lua_pushvalue(L, 2);
        lua_call(L, 2, 1);
    }
    return 1;
}

static int refuse_field(lua_State *L)
{
    fail(L, "%s has no fields to set%s", describe(L, 1),
         to_handle(L, 1, &matrix_type) ? ": use :set(i, j, value)" : ": make another");
}

static void register_type(lua_State *L, const handle_type *type)
{
    luaL_newmetatable(L, type->key);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, type);
    lua_pushlightuserdata(L, (void *)type);
    lua_pushcclosure(L, close_handle, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__gc");
    lua_setfield(L, -2, "__close");
    lua_pushstring(L, type->key);
    lua_setfield(L, -2, "__metatable");
    lua_pushcfunction(L, refuse_field);
    lua_setfield(L, -2, "__newindex");
    for (int i = 0; i < METHOD_LISTS; i++) {
        set_functions(L, type->metamethods[i], false);
    }

    lua_newtable(L);
    for (int i = 0; i < METHOD_LISTS; i++) {
        set_functions(L, type->methods[i], true);
    }
    lua_newtable(L);
    set_functions(L, type->properties, false);
    lua_pushcclosure(L, index_handle, 2);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}

void register_handles(lua_State *L)
{
    for (const handle_type *const *type = types; *type; type++) {
        register_type(L, *type);
    }
}
