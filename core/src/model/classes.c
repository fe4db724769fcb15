#include "model/classes.h"

toise_status join_classes(toise_context *context, const toise_list **classes,
                          const toise_list *others, const int32_t **positions)
{
    const int64_t known = toise_list_count(*classes);
    toise_map *seen = NULL;
    toise_list *joined = NULL;
    int32_t *found = NULL;
    TOISE_HOLD(context, seen, toise_map_new(context, &seen));
    TOISE_HOLD(context, joined, toise_list_new(context, &joined));
    TOISE_SCRATCH(context, found, toise_list_count(others));
    for (int64_t i = 0; i < known + toise_list_count(others); i++) {
        const toise_value name =
            i < known ? toise_list_get(*classes, i) : toise_list_get(others, i - known);
        if (toise_map_find(seen, name.string) < 0) {
            TOISE_TRY(toise_map_set(context, seen, name.string, toise_nil()));
            TOISE_TRY(toise_list_add(context, joined, name));
        }
        if (i >= known) {
            found[i - known] = (int32_t)toise_map_find(seen, name.string);
        }
    }
    *classes = joined;
    *positions = found;
    return TOISE_OK;
}
