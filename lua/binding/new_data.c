/* Data sets: making one from Lua's values. */
#include "judgements.h"
#include "stacks.h"

#include <string.h>

/* The name of the class or group on top of the stack. 1 and 1.0 are the same. */
static const char *check_name(lua_State *L, toise_context *context, const char *what, int64_t row)
{
    int whole = 0;
    const lua_Integer integer = lua_tointegerx(L, -1, &whole);
    const int type = lua_type(L, -1);
    const char *name = "";
    if (type == LUA_TSTRING) {
        name = check_text(L, -1, what);
    } else if (type == LUA_TNUMBER && whole) {
        name = lua_pushfstring(L, "%I", integer);
    } else if (type == LUA_TBOOLEAN || (type == LUA_TNUMBER && isfinite(lua_tonumber(L, -1)))) {
        check(L, toise_value_text(context, to_value(L, -1), &name));
    } else if (type != LUA_TNUMBER && type != LUA_TNIL) {
        fail(L, "data: the %s of row %lld is %s, not a string or a number", what,
             (long long)row + 1, describe(L, -1));
    }
    if (!*name) {
        fail(L, "data: the %s of row %lld is missing", what, (long long)row + 1);
    }
    return name;
}

/* Numbers the names in a list, or in a column or row of numbers, by first appearance. */
static const int32_t *number_names(lua_State *L, int index, const char *what, int64_t rows,
                                   const toise_list **names)
{
    toise_context *context = current_context(L);
    const bool listed = lua_istable(L, index);
    if (!listed && !to_handle(L, index, &matrix_type)) {
        refuse(L, index, lua_pushfstring(L, "a list of %ss", what));
    }
    const toise_matrix column = listed ? (toise_matrix){0} : check_matrix(L, index);
    const int64_t count = listed ? (int64_t)lua_rawlen(L, index) : item_count(column);
    if (count != rows) {
        fail(L, "data: there are %lld rows, but %lld %ss", (long long)rows, (long long)count, what);
    }
    toise_map *seen = NULL;
    toise_list *list = NULL;
    HOLD(L, context, seen, toise_map_new(context, &seen));
    HOLD(L, context, list, toise_list_new(context, &list));
    int32_t *numbers = new_scratch(L, rows, sizeof(int32_t));
    const int top = lua_gettop(L);
    for (int64_t i = 0; i < rows; i++) {
        if (listed) {
            lua_rawgeti(L, index, i + 1);
        } else {
            lua_pushnumber(L, column.data[i]);
        }
        const char *name = check_name(L, context, what, i);
        numbers[i] = (int32_t)toise_map_find(seen, name);
        if (numbers[i] < 0) {
            numbers[i] = (int32_t)toise_list_count(list);
            check(L, toise_map_set(context, seen, name, toise_boolean(true)));
            check(L, toise_list_add(context, list, toise_string(name)));
        }
        lua_settop(L, top);
    }
    *names = list;
    return numbers;
}

static const toise_list *check_features(lua_State *L, int64_t columns)
{
    const toise_list *names = lua_istable(L, -1) ? to_list(L, -1) : NULL;
    bool fits = toise_list_count(names) == columns;
    for (int64_t j = 0; fits && j < columns; j++) {
        fits = toise_list_get(names, j).type == TOISE_STRING;
    }
    if (!fits) {
        fail(L, "data: features must be a list of %lld strings", (long long)columns);
    }
    return names;
}

static void refuse_missing(lua_State *L, toise_matrix x)
{
    for (int64_t i = 0; x.data && i < item_count(x); i++) {
        if (isnan(x.data[i])) {
            fail(L,
                 "data: row %lld, column %lld is NaN, not a finite number; with the option "
                 "missing = \"keep\", learner.impute can fill it",
                 (long long)(i / x.columns) + 1, (long long)(i % x.columns) + 1);
        }
    }
}

/* An option that has a number for each row, as a list or a matrix; or NULL. */
static const double *option_numbers(lua_State *L, const char *name, int64_t rows)
{
    if (!push_option(L, 4, name)) {
        return NULL;
    }
    const toise_matrix given = check_matrix(L, lua_gettop(L));
    if (item_count(given) != rows || (given.rows != 1 && given.columns != 1)) {
        fail(L, "data: %s must be a list of %lld numbers, one for each row", name, (long long)rows);
    }
    return given.data;
}

/* The list of strings or numbers on top of the stack. */
static const toise_list *check_ids(lua_State *L, toise_context *context, int64_t rows)
{
    const toise_list *names = NULL;
    const int32_t *positions = number_names(L, lua_gettop(L), "id", rows, &names);
    toise_list *ids = NULL;
    HOLD(L, context, ids, toise_list_new(context, &ids));
    for (int64_t i = 0; i < rows; i++) {
        check(L, toise_list_add(context, ids, toise_list_get(names, positions[i])));
    }
    return ids;
}

static int new_data(lua_State *L, toise_context *context)
{
    check_options(L, 4, "features missing targets ids weights times");
    toise_data wanted = {.size = sizeof wanted};
    wanted.array = check_stack(L, 1, &wanted.row_shape);
    const toise_matrix x = wanted.array->matrix;
    if (!lua_isnil(L, 2)) {
        wanted.labels = number_names(L, 2, "label", x.rows, &wanted.classes);
    }
    if (!lua_isnil(L, 3)) {
        wanted.groups = number_names(L, 3, "group", x.rows, &wanted.group_names);
    }
    if (push_option(L, 4, "features")) {
        wanted.features = check_features(L, x.columns);
    }
    const char *missing = push_option(L, 4, "missing") ? check_text(L, -1, "missing") : "error";
    if (strcmp(missing, "error") == 0) {
        refuse_missing(L, x);
    } else if (strcmp(missing, "keep") != 0) {
        fail(L, "data: missing must be \"error\" or \"keep\", not \"%s\"", missing);
    }
    wanted.targets = option_numbers(L, "targets", x.rows);
    wanted.weights = option_numbers(L, "weights", x.rows);
    wanted.times = option_numbers(L, "times", x.rows);
    wanted.ids = push_option(L, 4, "ids") ? check_ids(L, context, x.rows) : NULL;
    toise_data *data = NULL;
    HOLD(L, context, data, toise_data_new(context, &wanted, &data));
    push_handle(L, &data_type, data);
    return 1;
}

const toise_data *check_rows(lua_State *L, int index)
{
    if (!lua_istable(L, index) && !to_handle(L, index, &matrix_type)) {
        return check_handle(L, index, &data_type);
    }
    toise_context *context = current_context(L);
    toise_data wanted = {.size = sizeof wanted};
    wanted.array = check_stack(L, index, &wanted.row_shape);
    toise_data *data = NULL;
    HOLD(L, context, data, toise_data_new(context, &wanted, &data));
    return data;
}

const lua_function data_functions[] = {{"data", new_data}, {"retrieval", new_retrieval}, {0}};
