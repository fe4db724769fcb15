/* Lua values to the core's tree of values, and back. */
#include "binding.h"

#include <stdlib.h>
#include <string.h>

/* The limit on the tables in one value. Lua can share a table between many places, and the copy
 * cannot: sixty levels that each hold the next twice would never finish. */
enum { MOST_TABLES = 100000 };

typedef struct {
    lua_State *L;
    toise_context *context;
    int depth;
    int tables;
} conversion;

typedef struct {
    const char *key;
    toise_value value;
} entry;

static toise_value convert(conversion *work, int index, const char *key);

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const entry *)a)->key, ((const entry *)b)->key);
}

/* Counts the keys that are names, and refuses any that is neither that nor a position in a list. */
static int64_t count_names(lua_State *L, int index)
{
    const int64_t length = (int64_t)lua_rawlen(L, index);
    int64_t names = 0;
    int64_t others = 0;
    int64_t positions = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const int64_t position = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        names += lua_type(L, -2) == LUA_TSTRING;
        others += lua_type(L, -2) != LUA_TSTRING;
        positions += position >= 1 && position <= length;
    }
    if (others != length || positions != length) {
        fail(L, "a table of options needs names as its keys, or to be a list without a nil in it");
    }
    return names;
}

static toise_list *convert_list(conversion *work, int index, const char *key)
{
    lua_State *L = work->L;
    toise_list *list = NULL;
    HOLD(L, work->context, list, toise_list_new(work->context, &list));
    const int64_t length = (int64_t)lua_rawlen(L, index);
    for (int64_t i = 1; i <= length; i++) {
        lua_rawgeti(L, index, i);
        check(L, toise_list_add(work->context, list, convert(work, lua_gettop(L), key)));
        lua_pop(L, 1);
    }
    return list;
}

/* Lua's order of keys changes from run to run; a map's hash and text must not. */
static toise_map *convert_map(conversion *work, int index, int64_t count)
{
    lua_State *L = work->L;
    entry *entries = new_scratch(L, count, sizeof(entry));
    int64_t filled = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (lua_type(L, -2) == LUA_TSTRING && filled < count) {
            const char *key = check_text(L, -2, "a name");
            entries[filled++] = (entry){key, convert(work, lua_gettop(L), key)};
        }
    }
    qsort(entries, filled, sizeof(entry), compare_entries);
    toise_map *map = NULL;
    HOLD(L, work->context, map, toise_map_new(work->context, &map));
    for (int64_t i = 0; i < filled; i++) {
        check(L, toise_map_set(work->context, map, entries[i].key, entries[i].value));
    }
    return map;
}

static toise_value convert_table(conversion *work, int index, const char *key)
{
    lua_State *L = work->L;
    if (++work->depth > TOISE_MAX_DEPTH) {
        fail(L, "options nest at most %d deep: does a table hold itself?", TOISE_MAX_DEPTH);
    }
    if (++work->tables > MOST_TABLES) {
        fail(L, "options hold at most %d tables: use a matrix for many numbers", MOST_TABLES);
    }
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const int64_t names = count_names(L, index);
    if (names > 0 && lua_rawlen(L, index) > 0) {
        fail(L, "%s must be a list or a table of names, not both", key);
    }
    const toise_value value = names > 0 ? toise_map_value(convert_map(work, index, names))
                                        : toise_list_value(convert_list(work, index, key));
    work->depth--;
    return value;
}

static toise_value convert(conversion *work, int index, const char *key)
{
    lua_State *L = work->L;
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL:
        return toise_nil();
    case LUA_TBOOLEAN:
        return toise_boolean(lua_toboolean(L, index));
    case LUA_TNUMBER:
        return toise_number(lua_tonumber(L, index));
    case LUA_TSTRING:
        return toise_string(check_text(L, index, key));
    case LUA_TTABLE:
        return convert_table(work, index, key);
    case LUA_TFUNCTION:
        fail(L, "%s cannot be a function: if it makes a part, call it, as in knn() or knn{}", key);
    default:
        break;
    }
    if (to_handle(L, index, &matrix_type)) {
        return toise_array_value(check_array(L, index));
    }
    if (to_handle(L, index, &part_type)) {
        return toise_part_value(check_handle(L, index, &part_type));
    }
    fail(L, "%s cannot be %s", key, describe(L, index));
}

toise_value to_value(lua_State *L, int index)
{
    conversion work = {.L = L, .context = current_context(L)};
    return convert(&work, lua_absindex(L, index), "a value");
}

toise_map *to_map(lua_State *L, int index)
{
    conversion work = {.L = L, .context = current_context(L), .depth = 1};
    index = lua_absindex(L, index);
    return convert_map(&work, index, count_names(L, index));
}

toise_list *to_list(lua_State *L, int index)
{
    conversion work = {.L = L, .context = current_context(L), .depth = 1};
    return convert_list(&work, lua_absindex(L, index), "an item");
}

/* Counts and positions must print as 3, not 3.0. */
static void push_number(lua_State *L, double number)
{
    if (fabs(number) <= 0x1p53 && number == floor(number)) {
        lua_pushinteger(L, (lua_Integer)number);
    } else {
        lua_pushnumber(L, number);
    }
}

void push_list(lua_State *L, const toise_list *list)
{
    lua_createtable(L, (int)toise_list_count(list), 0);
    for (int64_t i = 0; i < toise_list_count(list); i++) {
        push_value(L, toise_list_get(list, i));
        lua_rawseti(L, -2, i + 1);
    }
}

void set_field(lua_State *L, const char *key, toise_value value)
{
    push_value(L, value);
    lua_setfield(L, -2, key);
}

void push_value(lua_State *L, toise_value value)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    switch (value.type) {
    case TOISE_BOOLEAN:
        lua_pushboolean(L, value.boolean);
        break;
    case TOISE_NUMBER:
        push_number(L, value.number);
        break;
    case TOISE_STRING:
        lua_pushstring(L, value.string);
        break;
    case TOISE_LIST:
        push_list(L, value.list);
        break;
    case TOISE_MAP:
        lua_createtable(L, 0, (int)toise_map_count(value.map));
        for (int64_t i = 0; i < toise_map_count(value.map); i++) {
            set_field(L, toise_map_key(value.map, i), toise_map_at(value.map, i));
        }
        break;
    case TOISE_ARRAY:
        push_array(L, value.array);
        break;
    case TOISE_PART:
        push_handle(L, &part_type, value.part);
        break;
    default:
        lua_pushnil(L);
    }
}
