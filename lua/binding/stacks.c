#include "stacks.h"

/* Whether the first item of a list is a matrix, or a table of rows. */
static bool is_stack(lua_State *L, int index)
{
    if (!lua_istable(L, index)) {
        return false;
    }
    const int top = lua_gettop(L);
    const bool found = lua_rawgeti(L, index, 1) == LUA_TTABLE
                           ? lua_rawgeti(L, -1, 1) == LUA_TTABLE && !is_tracked(L, -1)
                           : to_handle(L, -1, &matrix_type) != NULL;
    lua_settop(L, top);
    return found;
}

/* It is left on the stack. */
static toise_matrix check_item(lua_State *L, int index, int64_t position)
{
    if (lua_rawgeti(L, index, position + 1) != LUA_TTABLE && !to_handle(L, -1, &matrix_type)) {
        fail(L, "%s: row %lld is %s, not a matrix", function_name(L), (long long)position + 1,
             describe(L, -1));
    }
    return check_matrix(L, lua_gettop(L));
}

static const toise_array *read_stack(lua_State *L, int index, toise_row_shape *shape)
{
    toise_context *context = current_context(L);
    const int64_t count = (int64_t)lua_rawlen(L, index);
    const toise_matrix first = check_item(L, index, 0);
    lua_pop(L, 1);
    toise_array *array = NULL;
    HOLD(L, context, array, toise_array_new(context, count, item_count(first), &array));
    for (int64_t i = 0; i < count; i++) {
        const toise_matrix item = check_item(L, index, i);
        if (item.rows != first.rows || item.columns != first.columns) {
            fail(L, "%s: row %lld is a matrix of %lld x %lld, but row 1 is one of %lld x %lld",
                 function_name(L), (long long)i + 1, (long long)item.rows, (long long)item.columns,
                 (long long)first.rows, (long long)first.columns);
        }
        toise_copy(item, toise_view(toise_row(array->matrix, i), item.rows, item.columns));
        lua_pop(L, 1);
    }
    *shape = (toise_row_shape){(int32_t)first.rows, (int32_t)first.columns};
    return array;
}

const toise_array *check_stack(lua_State *L, int index, toise_row_shape *shape)
{
    if (is_stack(L, index)) {
        return read_stack(L, index, shape);
    }
    const toise_array *sourced = to_sourced_array(L, index);
    return sourced ? sourced : check_array(L, index);
}

toise_matrix check_model_rows(lua_State *L, int index, const toise_model *model)
{
    toise_row_shape shape = toise_model_row_shape(model);
    if (is_stack(L, index)) {
        return read_stack(L, index, &shape)->matrix;
    }
    const toise_matrix given = check_matrix(L, index);
    const bool is_one_row =
        shape.rows > 0 && given.rows == shape.rows && given.columns == shape.columns;
    return is_one_row ? toise_view(given.data, 1, item_count(given)) : given;
}

void push_row_shape(lua_State *L, toise_row_shape shape)
{
    if (shape.rows == 0) {
        lua_pushnil(L);
        return;
    }
    lua_createtable(L, 2, 0);
    lua_pushinteger(L, shape.rows);
    lua_rawseti(L, -2, 1);
    lua_pushinteger(L, shape.columns);
    lua_rawseti(L, -2, 2);
}
