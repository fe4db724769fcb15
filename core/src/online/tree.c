/* An online fit as a tree of plain values, for another process, and back. */
#include "online/online.h"
#include "values/value.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TREE_VERSION = 1 };

static toise_status to_tree(toise_context *context, const toise_online *online, toise_map **tree)
{
    const char *learner = NULL;
    const char *seed = NULL;
    toise_value record;
    toise_map *made = NULL;
    TOISE_TRY(toise_value_text(context, toise_part_value(online->learner), &learner));
    TOISE_TRY(toise_sprintf(context, &seed, "%" PRIu64, online->seed));
    TOISE_TRY(toise_value_describe(context, toise_map_value(online->record), &record));
    TOISE_HOLD(context, made, toise_map_copy(context, record.map, &made));
    TOISE_TRY(toise_map_set(context, made, "version", toise_number(TREE_VERSION)));
    TOISE_TRY(toise_map_set(context, made, "learner", toise_string(learner)));
    TOISE_TRY(toise_map_set(context, made, "seed", toise_string(seed)));
    *tree = toise_retain(made);
    return TOISE_OK;
}

toise_status toise_online_to_tree(toise_context *context, const toise_online *online,
                                  toise_map **tree)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, to_tree(context, online, tree));
}

/* A list of names that may be absent. Unless negative, `count` is how many it must have. */
static toise_status check_names(toise_context *context, const toise_map *tree, const char *key,
                                int64_t count)
{
    const toise_value names = toise_map_get(tree, key);
    const bool valid = names.type == TOISE_LIST && toise_list_is_strings(names.list) &&
                       (count < 0 || toise_list_count(names.list) == count);
    return valid || names.type == TOISE_NIL
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_INVALID, "the online fit's %s are damaged", key);
}

static toise_status from_tree(toise_context *context, const toise_part *learner,
                              const toise_map *tree, toise_online **online)
{
    int64_t version = 0;
    int64_t inputs = 0;
    toise_value text;
    toise_value seed;
    toise_value state;
    TOISE_TRY(toise_expect_integer(context, tree, "version", 1, TREE_VERSION, &version));
    TOISE_TRY(toise_expect_integer(context, tree, "inputs", 0, INT32_MAX, &inputs));
    TOISE_TRY(toise_expect(context, tree, "learner", TOISE_STRING, &text));
    TOISE_TRY(toise_expect(context, tree, "seed", TOISE_STRING, &seed));
    TOISE_TRY(toise_expect(context, tree, "state", TOISE_MAP, &state));
    TOISE_TRY(check_names(context, tree, "features", inputs));
    TOISE_TRY(check_names(context, tree, "classes", -1));
    TOISE_TRY(online_start(context, learner, strtoull(seed.string, NULL, 10), (model_origin){0},
                           NULL, online));
    TOISE_TRY(online_require_learner(context, learner, text.string));
    const model_origin origin = online_origin(&(toise_online){.record = tree});
    return online_set_record(context, *online, &origin, state.map);
}

toise_status toise_online_from_tree(toise_context *context, const toise_part *learner,
                                    const toise_map *tree, toise_online **online)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_online *made = NULL;
    const toise_status status = from_tree(context, learner, tree, &made);
    return online_deliver(context, mark, status, made, online);
}
