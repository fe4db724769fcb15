/* The options `similar`, `dissimilar` and `triplets`. */
#include "binding.h"

/* The option `name`: a list of pairs or triplets, of `width` rows each. NULL if it is not given. */
static const int64_t *tuples_option(lua_State *L, const char *name, int width, int64_t rows,
                                    int64_t *count)
{
    *count = 0;
    if (!push_option(L, 3, name)) {
        return NULL;
    }
    const char *tuple = width == 2 ? "pair" : "triplet";
    const int list = lua_gettop(L);
    if (!lua_istable(L, list)) {
        fail(L, "%s: %s must be a list of %ss of rows, not %s", function_name(L), name, tuple,
             describe(L, list));
    }
    *count = (int64_t)lua_rawlen(L, list);
    int64_t *members = new_scratch(L, *count * width, sizeof(int64_t));
    const char *what = lua_pushfstring(L, "each row in %s", name);
    for (int64_t i = 0; i < *count; i++) {
        if (lua_rawgeti(L, list, i + 1) != LUA_TTABLE || lua_rawlen(L, -1) != (size_t)width) {
            fail(L, "%s: item %lld of %s must be a %s of rows, as in { 1, 2%s }", function_name(L),
                 (long long)i + 1, name, tuple, width == 2 ? "" : ", 3");
        }
        for (int j = 0; j < width; j++) {
            lua_rawgeti(L, -1, j + 1);
            members[width * i + j] = check_integer(L, -1, what, 1, rows) - 1;
            lua_pop(L, 1);
        }
        lua_pop(L, 1);
    }
    return members;
}

const toise_data *with_tuples(lua_State *L, toise_context *context, const toise_data *data)
{
    const int64_t rows = data->x.rows;
    toise_data wanted = *data;
    wanted.document_count = 0; /* Other pairs take the place of any judgements. */
    wanted.similar.rows = tuples_option(L, "similar", 2, rows, &wanted.similar.count);
    wanted.dissimilar.rows = tuples_option(L, "dissimilar", 2, rows, &wanted.dissimilar.count);
    wanted.triplets.rows = tuples_option(L, "triplets", 3, rows, &wanted.triplets.count);
    const bool has_pairs = wanted.similar.rows || wanted.dissimilar.rows;
    if (!has_pairs && !wanted.triplets.rows) {
        return data;
    }
    if (has_pairs && wanted.similar.count == 0) {
        fail(L, "%s: similar must hold at least one pair of rows", function_name(L));
    }
    toise_data *paired = NULL;
    HOLD(L, context, paired, toise_data_new(context, &wanted, &paired));
    return paired;
}
