/* The options `similar`, `dissimilar` and `triplets`. */
#include "binding.h"

#include <string.h>
#include <toise/learner.h>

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
    toise_extras extras = toise_data_extras(data);
    wanted.similar.rows = tuples_option(L, "similar", 2, rows, &wanted.similar.count);
    wanted.dissimilar.rows = tuples_option(L, "dissimilar", 2, rows, &wanted.dissimilar.count);
    extras.triplets.rows = tuples_option(L, "triplets", 3, rows, &extras.triplets.count);
    const bool has_pairs = wanted.similar.rows || wanted.dissimilar.rows;
    if (!has_pairs && !extras.triplets.rows) {
        return data;
    }
    if (has_pairs && wanted.similar.count == 0) {
        fail(L, "%s: similar must hold at least one pair of rows", function_name(L));
    }
    toise_data *paired = NULL;
    HOLD(L, context, paired, toise_data_new_with(context, &wanted, &extras, &paired));
    return paired;
}

/* Whether a part uses triplets, or else warns of them by itself. An objective does one or the
 * other, and so does a supervised learner that is no classifier. */
static bool part_sees_triplets(const toise_part *part)
{
    const toise_plugin *plugin = toise_part_plugin(part);
    if (strcmp(plugin->kind, "learner") != 0) {
        return strcmp(plugin->kind, "objective") == 0;
    }
    return toise_part_is(part, TOISE_TAKES_TRIPLETS) ||
           (toise_part_is(part, TOISE_NEEDS_LABELS) && !((const toise_learner *)plugin)->predict);
}

/* The same for any part in a value, or in the options of such a part. */
static bool sees_triplets(toise_value value)
{
    bool found = false;
    if (value.type == TOISE_LIST) {
        for (int64_t i = 0; i < toise_list_count(value.list); i++) {
            found |= sees_triplets(toise_list_get(value.list, i));
        }
    } else if (value.type == TOISE_PART) {
        const toise_map *options = toise_part_options(value.part);
        found = part_sees_triplets(value.part);
        for (int64_t i = 0; i < toise_map_count(options); i++) {
            found |= sees_triplets(toise_map_at(options, i));
        }
    }
    return found;
}

void warn_of_unread_triplets(lua_State *L, const toise_part *learner, const toise_data *data)
{
    if (toise_data_extras(data).triplets.count > 0 && !sees_triplets(toise_part_value(learner))) {
        check(L, toise_warn(current_context(L), "%s cannot use the triplets, and ignores them",
                            toise_part_plugin(learner)->name));
    }
}
