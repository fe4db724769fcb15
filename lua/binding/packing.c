/* A tree of values as a string, to send to another process of the same job. It is no file format:
 * numbers are in the machine's own byte order.
 *
 * A value is its type and then its content. Types, counts and sizes are 64-bit integers, and a
 * string is its size and then its bytes, the final zero included. */
#include "binding.h"

#include <string.h>

static void pack_integer(luaL_Buffer *buffer, int64_t integer)
{
    luaL_addlstring(buffer, (const char *)&integer, sizeof integer);
}

static void pack_string(luaL_Buffer *buffer, const char *string)
{
    pack_integer(buffer, (int64_t)strlen(string) + 1);
    luaL_addlstring(buffer, string, strlen(string) + 1);
}

static void pack_matrix(luaL_Buffer *buffer, toise_matrix a)
{
    pack_integer(buffer, a.rows);
    pack_integer(buffer, a.columns);
    for (int64_t i = 0; i < a.rows; i++) {
        luaL_addlstring(buffer, (const char *)toise_row(a, i), a.columns * sizeof(double));
    }
}

static void pack(luaL_Buffer *buffer, toise_value value)
{
    pack_integer(buffer, value.type);
    if (value.type == TOISE_BOOLEAN) {
        pack_integer(buffer, value.boolean);
    } else if (value.type == TOISE_NUMBER) {
        luaL_addlstring(buffer, (const char *)&value.number, sizeof(double));
    } else if (value.type == TOISE_STRING) {
        pack_string(buffer, value.string);
    } else if (value.type == TOISE_ARRAY) {
        pack_matrix(buffer, value.array->matrix);
    } else if (value.type == TOISE_LIST) {
        pack_integer(buffer, toise_list_count(value.list));
        for (int64_t i = 0; i < toise_list_count(value.list); i++) {
            pack(buffer, toise_list_get(value.list, i));
        }
    } else if (value.type == TOISE_MAP) {
        pack_integer(buffer, toise_map_count(value.map));
        for (int64_t i = 0; i < toise_map_count(value.map); i++) {
            pack_string(buffer, toise_map_key(value.map, i));
            pack(buffer, toise_map_at(value.map, i));
        }
    }
}

void push_packed(lua_State *L, const toise_map *tree)
{
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    pack(&buffer, toise_map_value(tree));
    luaL_pushresult(&buffer);
}

typedef struct {
    lua_State *L;
    toise_context *context;
    const char *next;
    int64_t left;
} reader;

static void require(const reader *from, bool holds)
{
    if (!holds) {
        fail(from->L, "%s: the string is damaged, or does not come from :export()",
             function_name(from->L));
    }
}

static const char *take(reader *from, int64_t size)
{
    require(from, size <= from->left);
    from->next += size;
    from->left -= size;
    return from->next - size;
}

static int64_t take_count(reader *from)
{
    int64_t count = 0;
    memcpy(&count, take(from, sizeof count), sizeof count);
    require(from, count >= 0 && count <= INT32_MAX);
    return count;
}

static const char *take_string(reader *from)
{
    const int64_t size = take_count(from);
    const char *string = take(from, size);
    require(from, size > 0 && string[size - 1] == '\0');
    return string;
}

static toise_value take_array(reader *from)
{
    const int64_t rows = take_count(from);
    const int64_t columns = take_count(from);
    require(from, rows * columns <= from->left / (int64_t)sizeof(double));
    const int64_t size = rows * columns * (int64_t)sizeof(double);
    toise_array *array = NULL;
    HOLD(from->L, from->context, array, toise_array_new(from->context, rows, columns, &array));
    memcpy(array->matrix.data, take(from, size), size);
    return toise_array_value(array);
}

static toise_value take_value(reader *from, int depth)
{
    lua_State *L = from->L;
    toise_context *context = from->context;
    double number = 0;
    toise_list *list = NULL;
    toise_map *map = NULL;
    require(from, depth <= TOISE_MAX_DEPTH);
    const int64_t type = take_count(from);
    switch (type) {
    case TOISE_BOOLEAN:
        return toise_boolean(take_count(from));
    case TOISE_NUMBER:
        memcpy(&number, take(from, sizeof number), sizeof number);
        return toise_number(number);
    case TOISE_STRING:
        return toise_string(take_string(from));
    case TOISE_ARRAY:
        return take_array(from);
    case TOISE_LIST:
        HOLD(L, context, list, toise_list_new(context, &list));
        for (int64_t count = take_count(from); count > 0; count--) {
            check(L, toise_list_add(context, list, take_value(from, depth + 1)));
        }
        return toise_list_value(list);
    case TOISE_MAP:
        HOLD(L, context, map, toise_map_new(context, &map));
        for (int64_t count = take_count(from); count > 0; count--) {
            const char *key = take_string(from);
            check(L, toise_map_set(context, map, key, take_value(from, depth + 1)));
        }
        return toise_map_value(map);
    default:
        require(from, type == TOISE_NIL);
        return toise_nil();
    }
}

const toise_map *check_packed(lua_State *L, int index)
{
    if (lua_type(L, index) != LUA_TSTRING) {
        refuse(L, index, "a string from :export()");
    }
    reader from = {L, current_context(L), lua_tostring(L, index), (int64_t)lua_rawlen(L, index)};
    const toise_value tree = take_value(&from, 0);
    require(&from, tree.type == TOISE_MAP && from.left == 0);
    return tree.map;
}
