/* For a host with its own lua_State: opens the module, and passes objects both ways.
 *
 * Link libtoise and Lua 5.4. Each state has a runtime of its own, but an object from any runtime
 * may be pushed, and one that you retain outlives the state. A part written in Lua must be used on
 * the thread that runs its state, and fails once the state is closed. */
#ifndef TOISE_LUA_H
#define TOISE_LUA_H

#ifdef __cplusplus
#include <lua.hpp>
#else
#include <lauxlib.h>
#include <lualib.h>
#endif

#include <toise/toise.h>

/* How these functions reach the module, which leaves it in the registry. Use the functions. */
#define TOISE_LUA_BRIDGE "toise.bridge"

typedef struct {
    size_t size;
    toise_context *(*context)(lua_State *L);
    void (*set_callbacks)(lua_State *L, const toise_callbacks *callbacks);
    void (*push)(lua_State *L, const char *type, const void *object);
    const void *(*to)(lua_State *L, int index, const char *type);
} toise_lua_bridge;

static inline const toise_lua_bridge *toise_lua_find_bridge(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, TOISE_LUA_BRIDGE);
    const toise_lua_bridge *bridge = (const toise_lua_bridge *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    return bridge;
}

static inline int toise_lua_require(lua_State *L)
{
    const char *prefix = (const char *)lua_touserdata(L, 1);
    luaL_requiref(L, LUA_LOADLIBNAME, luaopen_package, 1);
    if (prefix) {
        lua_pushfstring(L, "%s/share/lua/5.4/?.lua;%s/share/lua/5.4/?/init.lua;", prefix, prefix);
        lua_getfield(L, 2, "path");
        lua_concat(L, 2);
        lua_setfield(L, 2, "path");
        lua_pushfstring(L, "%s/lib/lua/5.4/?.so;", prefix);
        lua_getfield(L, 2, "cpath");
        lua_concat(L, 2);
        lua_setfield(L, 2, "cpath");
    }
    lua_getglobal(L, "require");
    lua_pushliteral(L, "toise");
    lua_call(L, 1, 1);
    return 1;
}

/* Requires "toise" in a state that has the standard libraries, after adding the folders under
 * `prefix` (see toise_prefix; NULL adds none) to Lua's paths. Returns LUA_OK and pushes the module,
 * or returns an error code and pushes the message. The other calls need it to have succeeded. */
static inline int toise_lua_open(lua_State *L, const char *prefix)
{
    lua_pushcfunction(L, toise_lua_require);
    lua_pushlightuserdata(L, (void *)prefix);
    return lua_pcall(L, 1, 1, 0);
}

/* The context that scripts use, to register plugins or set limits. The state owns it. */
static inline toise_context *toise_lua_context(lua_State *L)
{
    return toise_lua_find_bridge(L)->context(L);
}

/* As toise_set_callbacks, and beside the scripts' toise.on_warning and toise.on_progress. */
static inline void toise_lua_set_callbacks(lua_State *L, const toise_callbacks *callbacks)
{
    toise_lua_find_bridge(L)->set_callbacks(L, callbacks);
}

/* These push an object, which they retain, or nil for NULL. An array becomes a matrix. Like
 * lua_pushstring, they raise an error if memory runs out. */

static inline void toise_lua_push_array(lua_State *L, const toise_array *array)
{
    toise_lua_find_bridge(L)->push(L, "matrix", array);
}

static inline void toise_lua_push_data(lua_State *L, const toise_data *data)
{
    toise_lua_find_bridge(L)->push(L, "data", data);
}

static inline void toise_lua_push_part(lua_State *L, const toise_part *part)
{
    toise_lua_find_bridge(L)->push(L, "part", part);
}

static inline void toise_lua_push_model(lua_State *L, const toise_model *model)
{
    toise_lua_find_bridge(L)->push(L, "model", model);
}

/* These give the object at an index, or NULL if it is closed or of another type. Retain it to use
 * it after more Lua code has run. */

static inline const toise_array *toise_lua_to_array(lua_State *L, int index)
{
    return (const toise_array *)toise_lua_find_bridge(L)->to(L, index, "matrix");
}

static inline const toise_data *toise_lua_to_data(lua_State *L, int index)
{
    return (const toise_data *)toise_lua_find_bridge(L)->to(L, index, "data");
}

static inline const toise_part *toise_lua_to_part(lua_State *L, int index)
{
    return (const toise_part *)toise_lua_find_bridge(L)->to(L, index, "part");
}

static inline const toise_model *toise_lua_to_model(lua_State *L, int index)
{
    return (const toise_model *)toise_lua_find_bridge(L)->to(L, index, "model");
}

#endif
