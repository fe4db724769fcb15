/* Lua values as JSON, through Jansson. */
#include "binding.h"

#include <jansson.h>
#include <toise/format.h>

static void release_json(void *object)
{
    json_decref(*(json_t **)object);
}

static void require_memory(lua_State *L, bool succeeded)
{
    if (!succeeded) {
        fail_with(L, TOISE_FAIL(current_context(L), TOISE_NO_MEMORY, "no memory for the JSON"));
    }
}

/* Jansson writes a real with 17 digits, and depends on the locale to do so. So it is given toise's
 * own text, in a string that starts with a NUL, as no other can. The quotes come off at the end. */
static json_t *new_real(double number)
{
    char marked[1 + TOISE_NUMBER_ROOM] = "";
    return json_stringn(marked, 1 + (size_t)toise_write_number(number, marked + 1));
}

static void push_with_reals_unquoted(lua_State *L, const char *text, size_t size)
{
    lua_pushlstring(L, text, size);
    lua_getfield(L, -1, "gsub");
    lua_insert(L, -2);
    lua_pushliteral(L, "\"\\u0000([^\"]*)\"");
    lua_pushliteral(L, "%1");
    lua_call(L, 3, 1);
}

static json_t *new_string(lua_State *L, int index)
{
    push_module(L, "toise.text");
    lua_getfield(L, -1, "unicode");
    lua_pushvalue(L, index);
    lua_call(L, 1, 1);
    return json_string(lua_tostring(L, -1));
}

/* A table gives an empty object or array, for `fill`. NULL if memory runs out. */
static json_t *new_json(lua_State *L, int index)
{
    switch (lua_type(L, index)) {
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(L, index));
    case LUA_TNUMBER:
        if (lua_isinteger(L, index)) {
            return json_integer(lua_tointeger(L, index));
        }
        return isfinite(lua_tonumber(L, index)) ? new_real(lua_tonumber(L, index)) : json_null();
    case LUA_TSTRING:
        return new_string(L, index);
    case LUA_TTABLE:
        return lua_getfield(L, index, "keys") == LUA_TTABLE ? json_object() : json_array();
    default:
        return json_null();
    }
}

/* Each item joins its parent before it is filled, so that the root owns all if Lua raises. */
static void fill(lua_State *L, int table, json_t *parent, int depth)
{
    if (depth > TOISE_MAX_DEPTH) {
        fail(L, "json: the tables nest more than %d deep", TOISE_MAX_DEPTH);
    }
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const bool is_object = json_is_object(parent);
    lua_getfield(L, table, "keys");
    lua_getfield(L, table, "values");
    const int values = lua_gettop(L);
    const int keys = values - 1;
    for (lua_Integer i = 1; lua_geti(L, is_object ? keys : table, i) != LUA_TNIL; i++) {
        const char *key = is_object ? check_text(L, -1, "a key") : NULL;
        if (key) {
            lua_getfield(L, values, key);
        }
        const int item = lua_gettop(L);
        json_t *child = new_json(L, item);
        const int failed =
            key ? json_object_set_new(parent, key, child) : json_array_append_new(parent, child);
        require_memory(L, !failed);
        if (lua_istable(L, item)) {
            fill(L, item, child, depth + 1);
        }
        lua_settop(L, values);
    }
}

static int to_json(lua_State *L, toise_context *context)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    json_t **root = toise_object_new(context, 1, sizeof(json_t *), release_json);
    require_memory(L, root);
    check(L, toise_hold(context, root));
    *root = new_json(L, 1);
    require_memory(L, *root);
    fill(L, 1, *root, 1);
    const size_t flags = JSON_INDENT(2);
    const size_t size = json_dumpb(*root, NULL, 0, flags);
    char *text = new_scratch(L, (int64_t)size, 1);
    require_memory(L, size > 0 && json_dumpb(*root, text, size, flags) == size);
    push_with_reals_unquoted(L, text, size);
    return 1;
}

const lua_function json_functions[] = {{"json", to_json}, {0}};
