/* Data sets whose labels and groups are given as strings. */
#include "data/finite.h"

#include <toise/data.h>

/* Each row's position in a list of names: the labels, or the groups. */
typedef struct {
    const int32_t *codes;
    const toise_list *names;
} coding;

/* Numbers strings in order of first appearance, in scratch. */
static toise_status encode(toise_context *context, int64_t rows, const char *const *strings,
                           coding *coded)
{
    if (!strings) {
        return TOISE_OK;
    }
    int32_t *codes = NULL;
    toise_map *seen = NULL;
    toise_list *names = NULL;
    TOISE_SCRATCH(context, codes, rows);
    TOISE_HOLD(context, seen, toise_map_new(context, &seen));
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    for (int64_t i = 0; i < rows; i++) {
        codes[i] = strings[i] ? (int32_t)toise_map_find(seen, strings[i]) : -1;
        if (strings[i] && codes[i] < 0) {
            codes[i] = (int32_t)toise_list_count(names);
            TOISE_TRY(toise_map_set(context, seen, strings[i], toise_nil()));
            TOISE_TRY(toise_list_add(context, names, toise_string(strings[i])));
        }
    }
    *coded = (coding){codes, names};
    return TOISE_OK;
}

static toise_status from_strings(toise_context *context, toise_matrix x, const char *const *labels,
                                 const char *const *groups, toise_data **data)
{
    toise_array *array = NULL;
    coding classes = {0};
    coding grouping = {0};
    TOISE_TRY(require_finite(context, x, false));
    TOISE_HOLD(context, array, toise_array_copy(context, x, &array));
    TOISE_TRY(encode(context, x.rows, labels, &classes));
    TOISE_TRY(encode(context, x.rows, groups, &grouping));
    const toise_data description = {.size = sizeof description,
                                    .array = array,
                                    .labels = classes.codes,
                                    .classes = classes.names,
                                    .groups = grouping.codes,
                                    .group_names = grouping.names};
    return toise_data_new(context, &description, data);
}

toise_status toise_data_from(toise_context *context, toise_matrix x, const char *const *labels,
                             const char *const *groups, toise_data **data)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, from_strings(context, x, labels, groups, data));
}
