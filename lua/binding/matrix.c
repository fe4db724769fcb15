/* Matrices: passing them to and from C, and reading and writing their items. */
#include "binding.h"

#include <string.h>

/* Pushes a handle that alone owns the array. */
static toise_matrix push_fresh(lua_State *L, const toise_array *array)
{
    push_handle(L, &matrix_type, array);
    ((handle *)lua_touserdata(L, -1))->shared = false;
    return array->matrix;
}

toise_matrix push_zeros(lua_State *L, int64_t rows, int64_t columns)
{
    toise_context *context = current_context(L);
    toise_array *array = NULL;
    HOLD(L, context, array, toise_array_new(context, rows, columns, &array));
    return push_fresh(L, array);
}

toise_matrix push_unfilled(lua_State *L, int64_t rows, int64_t columns)
{
    toise_context *context = current_context(L);
    double *items = toise_object_resize(context, NULL, rows * columns, sizeof(double));
    HOLD(L, context, items, items ? TOISE_OK : TOISE_NO_MEMORY);
    toise_array *array = NULL;
    HOLD(L, context, array,
         toise_array_wrap(context, toise_view(items, rows, columns), items, &array));
    return push_fresh(L, array);
}

toise_matrix push_copy(lua_State *L, toise_matrix from)
{
    const toise_matrix copy = push_unfilled(L, from.rows, from.columns);
    toise_copy(from, copy);
    return copy;
}

void push_array(lua_State *L, const toise_array *array)
{
    if (array && array->matrix.stride > array->matrix.columns) {
        push_copy(L, array->matrix);
    } else {
        push_handle(L, &matrix_type, array);
    }
}

/* Reads the list on top of the stack into a row, and pops it. */
static void read_row(lua_State *L, toise_matrix a, int64_t row)
{
    if (!lua_istable(L, -1)) {
        fail(L, "%s: row %lld is %s, not a list of numbers", function_name(L), (long long)row + 1,
             describe(L, -1));
    }
    if ((int64_t)lua_rawlen(L, -1) != a.columns) {
        fail(L, "%s: row %lld has %lld numbers, but row 1 has %lld", function_name(L),
             (long long)row + 1, (long long)lua_rawlen(L, -1), (long long)a.columns);
    }
    for (int64_t j = 0; j < a.columns; j++) {
        if (lua_rawgeti(L, -1, j + 1) != LUA_TNUMBER) {
            fail(L, "%s: row %lld, column %lld is %s, not a number", function_name(L),
                 (long long)row + 1, (long long)j + 1, describe(L, -1));
        }
        toise_row(a, row)[j] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static const toise_array *read_table(lua_State *L, int index)
{
    const bool flat = lua_rawgeti(L, index, 1) != LUA_TTABLE || is_tracked(L, -1);
    const int64_t rows = flat ? 1 : (int64_t)lua_rawlen(L, index);
    const int64_t columns = (int64_t)lua_rawlen(L, flat ? index : -1);
    lua_pop(L, 1);
    if (columns == 0) {
        fail(L,
             "%s: the table is empty or has only named keys; it needs rows of numbers, as in { { "
             "1, 2 }, { 3, 4 } }",
             function_name(L));
    }
    toise_context *context = current_context(L);
    toise_array *array = NULL;
    HOLD(L, context, array, toise_array_new(context, rows, columns, &array));
    for (int64_t i = 0; i < rows; i++) {
        if (flat) {
            lua_pushvalue(L, index);
        } else {
            lua_rawgeti(L, index, i + 1);
        }
        read_row(L, array->matrix, i);
    }
    return array;
}

const toise_array *to_sourced_array(lua_State *L, int index)
{
    const handle *owner = to_handle(L, index, &matrix_type);
    return owner && owner->object && toise_array_source(owner->object, NULL) ? owner->object : NULL;
}

static const toise_array *read_array(lua_State *L, int index)
{
    const toise_array *sourced = to_sourced_array(L, index);
    if (sourced) {
        toise_array *dense = NULL;
        check(L, toise_array_dense(current_context(L), sourced, &dense));
        toise_release(sourced);
        *(handle *)lua_touserdata(L, index) = (handle){.object = dense, .shared = true};
    }
    if (lua_istable(L, index)) {
        return read_table(L, lua_absindex(L, index));
    }
    if (!to_handle(L, index, &matrix_type)) {
        refuse(L, index, "a matrix or a table of rows");
    }
    return check_handle(L, index, &matrix_type);
}

const toise_array *check_array(lua_State *L, int index)
{
    handle *owner = to_handle(L, index, &matrix_type);
    if (owner) {
        owner->shared = true;
    }
    return read_array(L, index);
}

toise_matrix check_matrix(lua_State *L, int index)
{
    return read_array(L, index)->matrix;
}

void push_rows(lua_State *L, toise_matrix a)
{
    lua_createtable(L, (int)a.rows, 0);
    for (int64_t i = 0; i < a.rows; i++) {
        lua_createtable(L, (int)a.columns, 0);
        for (int64_t j = 0; j < a.columns; j++) {
            lua_pushnumber(L, toise_row(a, i)[j]);
            lua_rawseti(L, -2, j + 1);
        }
        lua_rawseti(L, -2, i + 1);
    }
}

/* ---- Methods ---- */

/* The matrix may be sparse or mapped, so only its shape may be read. */
static toise_matrix check_shape(lua_State *L)
{
    const toise_array *sourced = to_sourced_array(L, 1);
    return sourced ? sourced->matrix : check_matrix(L, 1);
}

static int shape(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_shape(L);
    lua_pushinteger(L, a.rows);
    lua_pushinteger(L, a.columns);
    return 2;
}

static int64_t check_offset(lua_State *L, toise_matrix a)
{
    const int64_t row = check_integer(L, 2, "the row", 1, a.rows) - 1;
    return row * a.columns + check_integer(L, 3, "the column", 1, a.columns) - 1;
}

static int get(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    lua_pushnumber(L, a.data[check_offset(L, a)]);
    return 1;
}

/* Data sets and models never change, so a matrix that shares their array copies it first. */
static int set(lua_State *L, toise_context *context)
{
    check_handle(L, 1, &matrix_type);
    const toise_array *array = read_array(L, 1);
    const int64_t offset = check_offset(L, array->matrix);
    const double value = check_number(L, 4, "the value");
    handle *owner = lua_touserdata(L, 1);
    if (owner->shared) {
        toise_array *copy = NULL;
        check(L, toise_array_copy(context, array->matrix, &copy));
        toise_release(owner->object);
        *owner = (handle){.object = copy};
        array = copy;
    }
    array->matrix.data[offset] = value;
    lua_settop(L, 1);
    return 1;
}

static int totable(lua_State *L, toise_context *context)
{
    push_rows(L, check_matrix(L, 1));
    return 1;
}

static int tolist(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    push_rows(L, toise_view(a.data, 1, item_count(a)));
    lua_rawgeti(L, -1, 1);
    return 1;
}

static int bytes(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    lua_pushlstring(L, (const char *)a.data, item_count(a) * sizeof(double));
    return 1;
}

static int save(lua_State *L, toise_context *context)
{
    const char *path = check_text(L, 2, "the path");
    const char *extension = strrchr(path, '.');
    if (to_sourced_array(L, 1) && extension && strncmp(extension, ".np", 3) == 0) {
        check(L, toise_data_save(context, check_rows(L, 1), path));
    } else {
        check(L, toise_matrix_save(context, check_matrix(L, 1), path));
    }
    return 0;
}

/* A column reads as a list, so it gives nil past its end. */
static int item(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    if (a.columns != 1) {
        fail(L, "only a column takes [i]; for a %lld x %lld matrix use :get(i, j) or :totable()",
             (long long)a.rows, (long long)a.columns);
    }
    const int64_t position = lua_tointeger(L, 2);
    if (position < 1 || position > a.rows) {
        return 0;
    }
    lua_pushnumber(L, a.data[position - 1]);
    return 1;
}

static int length(lua_State *L, toise_context *context)
{
    lua_pushinteger(L, check_shape(L).rows);
    return 1;
}

static int to_string(lua_State *L, toise_context *context)
{
    enum { SHOWN = 8 };
    const toise_matrix a = check_shape(L);
    toise_matrix top;
    const char *text = NULL;
    check(L, toise_scratch_matrix(context, a.rows < SHOWN ? a.rows : SHOWN, a.columns, &top));
    check(L, toise_array_read(context, check_handle(L, 1, &matrix_type), 0, top));
    check(L, toise_sprintf(context, &text, "matrix %lld x %lld", (long long)a.rows,
                           (long long)a.columns));
    for (int64_t i = 0; i < top.rows; i++) {
        for (int64_t j = 0; j < a.columns && j < SHOWN; j++) {
            check(L, toise_sprintf(context, &text, "%s%s%11.5g%s", text, j == 0 ? "\n" : " ",
                                   toise_row(top, i)[j],
                                   j == SHOWN - 1 && a.columns > SHOWN ? " ..." : ""));
        }
    }
    lua_pushfstring(L, "%s%s", text, a.rows > SHOWN ? "\n        ..." : "");
    return 1;
}

static const lua_function methods[] = {
    {"shape", shape}, {"get", get},   {"set", set},       {"totable", totable},
    {"bytes", bytes}, {"save", save}, {"tolist", tolist}, {0},
};
static const lua_function properties[] = {{"[]", item}, {0}};
static const lua_function metamethods[] = {{"__len", length}, {"__tostring", to_string}, {0}};

const handle_type matrix_type = {
    .name = "matrix",
    .key = "toise.matrix",
    .words = "a matrix",
    .methods = {methods, arithmetic_methods, elementwise_methods, reduction_methods,
                algebra_methods, layout_methods, selection_methods, ordering_methods},
    .properties = properties,
    .metamethods = {metamethods, arithmetic_operators, elementwise_operators},
};
