/* Reading what `predict` returns for data with classes. */
#include "stage.h"

/* How far from 1 a row of probabilities may sum. It allows for a softmax in floats. */
static const double sum_tolerance = 1e-6;

static void take_probabilities(lua_State *L, toise_matrix shares)
{
    toise_context *context = current_context(L);
    take_matrix(L, 1, "the probabilities (a column for each class)", shares);
    for (int64_t i = 0; i < shares.rows; i++) {
        double *row = toise_row(shares, i);
        const double total = toise_sum(context, shares.columns, row);
        bool valid = fabs(total - 1) <= sum_tolerance;
        for (int64_t k = 0; k < shares.columns; k++) {
            valid &= row[k] >= 0;
        }
        if (!valid) {
            fail(L,
                 "predict must return probabilities, none negative and with a sum of 1, and those "
                 "of row %lld are not: for scores, return scores:argmax(2) or their softmax",
                 (long long)i + 1);
        }
        toise_scale(context, shares.columns, 1 / total, row);
    }
}

/* The class on top of the stack, from 0; or -1 if that is neither a name nor a position. */
static int64_t find_class(lua_State *L, const toise_map *names)
{
    if (lua_type(L, -1) == LUA_TSTRING) {
        return toise_map_find(names, lua_tostring(L, -1));
    }
    const lua_Integer position = lua_tointeger(L, -1);
    return position >= 1 && position <= toise_map_count(names) ? position - 1 : -1;
}

static void take_labels(lua_State *L, const toise_list *classes, toise_matrix shares)
{
    toise_context *context = current_context(L);
    if ((int64_t)lua_rawlen(L, 1) != shares.rows) {
        fail(L, "predict returned %lld classes for %lld rows", (long long)lua_rawlen(L, 1),
             (long long)shares.rows);
    }
    toise_map *names = NULL;
    HOLD(L, context, names, toise_map_new(context, &names));
    for (int64_t k = 0; k < shares.columns; k++) {
        check(L, toise_map_set(context, names, toise_list_get(classes, k).string,
                               toise_boolean(true)));
    }
    toise_fill(shares, 0);
    for (int64_t i = 0; i < shares.rows; i++) {
        lua_rawgeti(L, 1, i + 1);
        const int64_t label = find_class(L, names);
        if (label < 0) {
            fail(L,
                 "predict returned %s for row %lld, which is no class: return a string of "
                 "data.classes, or its position there from 1 to %lld",
                 lua_isstring(L, -1) ? lua_tostring(L, -1) : describe(L, -1), (long long)i + 1,
                 (long long)shares.columns);
        }
        toise_row(shares, i)[label] = 1;
        lua_pop(L, 1);
    }
}

bool take_classes(lua_State *L, const toise_list *classes, toise_matrix shares)
{
    const bool is_table = lua_istable(L, 1);
    if (!is_table && !to_handle(L, 1, &matrix_type)) {
        fail(L, "predict must return a list of classes or a matrix of probabilities, not %s",
             describe(L, 1));
    }
    const bool has_rows = !is_table || lua_rawgeti(L, 1, 1) == LUA_TTABLE;
    lua_settop(L, 1);
    if (has_rows) {
        take_probabilities(L, shares);
    } else {
        take_labels(L, classes, shares);
    }
    return has_rows;
}
