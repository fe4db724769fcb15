/* Turning the parts in a tree into plain maps, which a file can hold, and back. */
#include "data/deferred.h"
#include "plugins/registry.h"
#include "values/value.h"

#include <toise/part.h>

typedef toise_status (*conversion)(toise_context *context, toise_value from, toise_value *to);

/* Converts each item of a list or map. Other values stay as they are. */
static toise_status convert_items(toise_context *context, conversion convert, toise_value from,
                                  toise_value *to)
{
    toise_value item;
    *to = from;
    if (from.type == TOISE_LIST) {
        toise_list *list = NULL;
        TOISE_HOLD(context, list, toise_list_new(context, &list));
        for (int64_t i = 0; i < toise_list_count(from.list); i++) {
            TOISE_TRY(convert(context, toise_list_get(from.list, i), &item));
            TOISE_TRY(toise_list_add(context, list, item));
        }
        *to = toise_list_value(list);
    } else if (from.type == TOISE_MAP) {
        toise_map *map = NULL;
        TOISE_HOLD(context, map, toise_map_new(context, &map));
        for (int64_t i = 0; i < toise_map_count(from.map); i++) {
            TOISE_TRY(convert(context, toise_map_at(from.map, i), &item));
            TOISE_TRY(toise_map_set(context, map, toise_map_key(from.map, i), item));
        }
        *to = toise_map_value(map);
    }
    return TOISE_OK;
}

toise_status toise_value_describe(toise_context *context, toise_value value,
                                  toise_value *description)
{
    if (value.type != TOISE_PART) {
        return convert_items(context, toise_value_describe, value, description);
    }
    const toise_plugin *plugin = toise_part_plugin(value.part);
    toise_value options;
    toise_map *map = NULL;
    TOISE_TRY(
        toise_value_describe(context, toise_map_value(toise_part_options(value.part)), &options));
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "kind", toise_string(plugin->kind)));
    TOISE_TRY(toise_map_set(context, map, "name", toise_string(plugin->name)));
    TOISE_TRY(toise_map_set(context, map, "options", options));
    if (plugin_definition(plugin) > 0) {
        const toise_value count = toise_number((double)plugin_definition(plugin));
        TOISE_TRY(toise_map_set(context, map, "definition", count));
    }
    *description = toise_map_value(map);
    return TOISE_OK;
}

toise_status value_revive(toise_context *context, toise_value description, toise_value *value)
{
    const toise_map *map = description.type == TOISE_MAP ? description.map : NULL;
    const toise_value kind = toise_map_get(map, "kind");
    const int64_t keys = toise_map_find(map, "definition") < 0 ? 3 : 4;
    if (toise_map_count(map) != keys || kind.type != TOISE_STRING ||
        toise_map_find(map, "name") < 0 || toise_map_find(map, "options") < 0) {
        return convert_items(context, value_revive, description, value);
    }
    toise_part *part = NULL;
    TOISE_TRY(value_dense(context, description, &description));
    /* An option that takes any type would not know a description for a part. */
    TOISE_TRY(convert_items(context, value_revive, description, &description));
    TOISE_HOLD(context, part, toise_part_from(context, kind.string, description, &part));
    *value = toise_part_value(part);
    return TOISE_OK;
}

static bool is_dense(toise_value value)
{
    bool dense = value.type != TOISE_ARRAY || !deferred(value.array);
    for (int64_t i = 0; dense && value.type == TOISE_LIST && i < toise_list_count(value.list);
         i++) {
        dense = is_dense(toise_list_get(value.list, i));
    }
    for (int64_t i = 0; dense && value.type == TOISE_MAP && i < toise_map_count(value.map); i++) {
        dense = is_dense(toise_map_at(value.map, i));
    }
    return dense;
}

toise_status value_dense(toise_context *context, toise_value value, toise_value *dense)
{
    *dense = value;
    if (is_dense(value)) {
        return TOISE_OK;
    }
    if (value.type != TOISE_ARRAY) {
        return convert_items(context, value_dense, value, dense);
    }
    toise_array *copy = NULL;
    TOISE_HOLD(context, copy, toise_array_dense(context, value.array, &copy));
    *dense = toise_array_value(copy);
    return TOISE_OK;
}
