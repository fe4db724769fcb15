#include "scml.h"

#include <inttypes.h>
#include <toise/neighbors.h>

/* The k nearest of each row among `rows` whose tag is not its own; -1 where there are fewer. */
static toise_status find_nearest(toise_context *context, const toise_array *rows,
                                 const int32_t *tags, int64_t k, int64_t *found)
{
    toise_index *index = NULL;
    TOISE_HOLD(context, index, toise_index_new(context, rows, &index));
    toise_lookup lookup = {.size = sizeof lookup,
                           .queries = rows->matrix,
                           .k = k,
                           .query_tags = tags,
                           .row_tags = tags,
                           .rows = found};
    TOISE_SCRATCH(context, lookup.distances2, rows->matrix.rows * k);
    return toise_index_search(context, index, &lookup);
}

/* Appends the triplets of one class to `rows`. `others` has `impostors` rows for each row. */
static toise_status add_class(toise_context *context, const toise_data *data, int64_t label,
                              int64_t classmates, int64_t impostors, const int64_t *others,
                              int64_t **rows)
{
    const int64_t size = data->class_sizes[label];
    const int64_t *members = data->class_rows + data->class_start[label];
    toise_array *own = NULL;
    int32_t *positions = NULL;
    int64_t *near = NULL;
    TOISE_HOLD(context, own, toise_array_new(context, size, data->x.columns, &own));
    toise_gather(data->x, members, own->matrix);
    TOISE_SCRATCH(context, positions, size);
    TOISE_SCRATCH(context, near, size * classmates);
    for (int64_t i = 0; i < size; i++) {
        positions[i] = (int32_t)i;
    }
    TOISE_TRY(find_nearest(context, own, positions, classmates, near));
    for (int64_t i = 0; i < size * classmates; i++) {
        const int64_t anchor = members[i / classmates];
        const int64_t *far = others + anchor * impostors;
        for (int64_t j = 0; near[i] >= 0 && j < impostors && far[j] >= 0; j++) {
            *(*rows)++ = anchor;
            *(*rows)++ = members[near[i]];
            *(*rows)++ = far[j];
        }
    }
    return TOISE_OK;
}

toise_status neighbor_triplets(toise_context *context, const toise_data *data, int64_t classmates,
                               int64_t impostors, toise_triplets *triplets)
{
    const int64_t count = data->x.rows;
    if (classmates > count) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "k is %" PRId64 ", but there are only %" PRId64 " rows: lower k",
                          classmates, count);
    }
    impostors = impostors < count ? impostors : count;
    TOISE_TRY(toise_require_memory(context,
                                   40 * (double)count * (double)classmates * (double)impostors,
                                   "listing scml's triplets", "lower k or impostors"));
    int64_t *others = NULL;
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, others, count * impostors);
    TOISE_SCRATCH(context, rows, 3 * count * classmates * impostors);
    TOISE_TRY(find_nearest(context, data->array, data->labels, impostors, others));
    int64_t *end = rows;
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t label = 0; label < data->class_count; label++) {
        TOISE_TRY(toise_rewind(
            context, mark, add_class(context, data, label, classmates, impostors, others, &end)));
    }
    if (end == rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "scml needs triplets, or a class of two rows");
    }
    *triplets = (toise_triplets){(end - rows) / 3, rows};
    return TOISE_OK;
}
