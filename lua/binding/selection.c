/* Matrices: choosing rows, columns and items by position or by mask. */
#include "binding.h"

#include <toise/vector.h>

typedef struct {
    int64_t count;
    int64_t *positions; /* From 0. */
} selection;

static selection nonzero_items(lua_State *L, toise_matrix mask)
{
    selection chosen = {0, new_scratch(L, item_count(mask), sizeof(int64_t))};
    for (int64_t i = 0; i < item_count(mask); i++) {
        if (mask.data[i] != 0) {
            chosen.positions[chosen.count++] = i;
        }
    }
    return chosen;
}

static selection check_mask(lua_State *L, int64_t bound)
{
    const toise_matrix mask = check_matrix(L, 2);
    for (int64_t i = 0; i < item_count(mask); i++) {
        if (mask.data[i] != 0 && mask.data[i] != 1) {
            fail(L,
                 "%s takes a matrix as a mask of 0 and 1, but it holds %g: for positions, give "
                 "its :tolist()",
                 function_name(L), mask.data[i]);
        }
    }
    if (item_count(mask) != bound) {
        fail(L, "%s needs a mask of %lld items, not of %lld", function_name(L), (long long)bound,
             (long long)item_count(mask));
    }
    return nonzero_items(L, mask);
}

static bool starts_with_boolean(lua_State *L)
{
    const bool boolean = lua_rawgeti(L, 2, 1) == LUA_TBOOLEAN;
    lua_pop(L, 1);
    return boolean;
}

/* Replaces a list of booleans by a matrix of 0 and 1. */
static void booleans_to_mask(lua_State *L)
{
    const toise_matrix mask = push_zeros(L, (int64_t)lua_rawlen(L, 2), 1);
    for (int64_t i = 0; i < mask.rows; i++) {
        if (lua_rawgeti(L, 2, i + 1) != LUA_TBOOLEAN) {
            refuse(L, -1, "a boolean in each place of its mask");
        }
        mask.data[i] = lua_toboolean(L, -1);
        lua_pop(L, 1);
    }
    lua_replace(L, 2);
}

static selection check_range(lua_State *L, int64_t bound)
{
    const int64_t first = check_integer(L, 2, "the first position", 1, bound);
    const int64_t last = check_integer(L, 3, "the last position", first, bound);
    const selection chosen = {last - first + 1, new_scratch(L, last - first + 1, sizeof(int64_t))};
    for (int64_t i = 0; i < chosen.count; i++) {
        chosen.positions[i] = first - 1 + i;
    }
    return chosen;
}

/* From the second argument on: a first and a last position, a list of positions, or a mask. Only a
 * mask may choose nothing. */
static selection check_selection(lua_State *L, const char *what, int64_t bound)
{
    if (lua_type(L, 2) == LUA_TNUMBER) {
        return check_range(L, bound);
    }
    if (lua_istable(L, 2) && starts_with_boolean(L)) {
        booleans_to_mask(L);
    }
    if (to_handle(L, 2, &matrix_type)) {
        return check_mask(L, bound);
    }
    selection chosen = {0};
    chosen.positions = check_positions(L, 2, what, bound, &chosen.count);
    if (chosen.count == 0) {
        fail(L, "%s: the list is empty", function_name(L));
    }
    return chosen;
}

static int push_chosen_rows(lua_State *L, toise_matrix a, const char *what)
{
    const selection chosen = check_selection(L, what, a.rows);
    toise_gather(a, chosen.positions, push_zeros(L, chosen.count, a.columns));
    return 1;
}

static int rows(lua_State *L, toise_context *context)
{
    return push_chosen_rows(L, check_matrix(L, 1), "each row");
}

static int items(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    return push_chosen_rows(L, toise_view(a.data, item_count(a), 1), "each position");
}

static int columns(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const selection chosen = check_selection(L, "each column", a.columns);
    if (chosen.count == 0) {
        fail(L, "columns: the mask keeps no column");
    }
    const toise_matrix result = push_zeros(L, a.rows, chosen.count);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < chosen.count; j++) {
            toise_row(result, i)[j] = toise_row(a, i)[chosen.positions[j]];
        }
    }
    return 1;
}

static int find(lua_State *L, toise_context *context)
{
    const selection chosen = nonzero_items(L, check_matrix(L, 1));
    push_positions(L, chosen.count, chosen.positions);
    return 1;
}

const lua_function selection_methods[] = {
    {"rows", rows}, {"columns", columns}, {"items", items}, {"find", find}, {0},
};

/* ---- For the derivatives of selections ---- */

static int list_selection(lua_State *L, toise_context *context)
{
    const int64_t bound = check_integer(L, 1, "the count", 0, INT64_MAX);
    const selection chosen = check_selection(L, "each position", bound);
    push_positions(L, chosen.count, chosen.positions);
    return 1;
}

/* The transpose of `rows`: adds row i to row positions[i] of a matrix of zeros. */
static int scatter_rows(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const int64_t height = check_integer(L, 3, "the number of rows", 1, INT32_MAX);
    const selection chosen = check_selection(L, "each row", height);
    if (chosen.count != a.rows) {
        fail(L, "scatter_rows needs a position for each row");
    }
    const toise_matrix result = push_zeros(L, height, a.columns);
    for (int64_t i = 0; i < a.rows; i++) {
        toise_add_scaled(context, a.columns, 1, toise_row(a, i),
                         toise_row(result, chosen.positions[i]));
    }
    return 1;
}

const lua_function selection_functions[] = {
    {"selection", list_selection},
    {"scatter_rows", scatter_rows},
    {0},
};
