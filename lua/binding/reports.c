#include "reports.h"

#define REPORT_TYPE "toise.report"

static int to_string(lua_State *L)
{
    lua_settop(L, 1);
    push_module(L, "toise.show");
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    return 1;
}

void make_printable(lua_State *L)
{
    if (!lua_istable(L, -1)) {
        return;
    }
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (lua_getmetatable(L, -1)) {
        lua_pop(L, 1);
        return;
    }
    if (luaL_newmetatable(L, REPORT_TYPE)) {
        lua_pushcfunction(L, to_string);
        lua_setfield(L, -2, "__tostring");
    }
    lua_setmetatable(L, -2);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        make_printable(L);
    }
}

int printable(lua_State *L, toise_context *context)
{
    lua_settop(L, 1);
    make_printable(L);
    return 1;
}
