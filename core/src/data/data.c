/* Making data sets, from a description or from each other. */
#include "data/finite.h"
#include "values/value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <toise/data.h>
#include <toise/random.h>

toise_status require_finite(toise_context *context, toise_matrix x, bool may_miss)
{
    if (toise_is_finite(x)) {
        return TOISE_OK;
    }
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            const double value = toise_row(x, i)[j];
            if (isinf(value) || (isnan(value) && !may_miss)) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "row %" PRId64 ", column %" PRId64 " is not a finite number: %s",
                                  i + 1, j + 1,
                                  isinf(value) ? "it is infinite"
                                               : "it is missing (NaN); drop such rows, or keep "
                                                 "them and start the pipeline with impute");
            }
        }
    }
    return TOISE_OK;
}

static void destroy(void *object)
{
    const toise_data *data = object;
    const void *const owned[] = {
        data->array,       data->features,     data->labels,          data->classes, data->groups,
        data->group_names, data->similar.rows, data->dissimilar.rows, data->schema,  data->report,
        data->class_sizes, data->class_rows,   data->class_start};
    for (size_t i = 0; i < sizeof owned / sizeof owned[0]; i++) {
        toise_release(owned[i]);
    }
}

/* Each row's position in a list of names: the labels, or the groups. */
typedef struct {
    const int32_t *codes;
    const toise_list *names;
} coding;

/* A copy, in scratch, without the names that no row has. */
static toise_status compact(toise_context *context, const char *what, int64_t rows, coding *coded)
{
    const int64_t count = toise_list_count(coded->names);
    int32_t *renumbered = NULL;
    TOISE_SCRATCH(context, renumbered, count);
    int64_t used = 0;
    for (int64_t i = 0; i < rows; i++) {
        const int32_t code = coded->codes[i];
        if (toise_list_get(coded->names, code).type != TOISE_STRING) {
            return TOISE_FAIL(context, TOISE_INVALID, "the %s of row %" PRId64 " has no name", what,
                              i + 1);
        }
        used += renumbered[code] == 0;
        renumbered[code] = 1;
    }
    toise_list *kept = NULL;
    if (used < count) {
        TOISE_HOLD(context, kept, toise_list_new(context, &kept));
    }
    for (int32_t code = 0, next = 0; code < count; code++) {
        if (renumbered[code]) {
            TOISE_TRY(kept ? toise_list_add(context, kept, toise_list_get(coded->names, code))
                           : TOISE_OK);
            renumbered[code] = next++;
        }
    }
    int32_t *codes = toise_object_new(context, rows, sizeof *codes, NULL);
    TOISE_TRY(codes ? toise_hold(context, codes) : TOISE_NO_MEMORY);
    for (int64_t i = 0; i < rows; i++) {
        codes[i] = renumbered[coded->codes[i]];
    }
    *coded = (coding){codes, kept ? kept : coded->names};
    return TOISE_OK;
}

static toise_status sort_by_class(toise_context *context, toise_data *data)
{
    int64_t *sizes = toise_object_new(context, data->class_count, sizeof *sizes, NULL);
    int64_t *start = toise_object_new(context, data->class_count + 1, sizeof *start, NULL);
    int64_t *rows = toise_object_new(context, data->x.rows, sizeof *rows, NULL);
    data->class_sizes = sizes;
    data->class_start = start;
    data->class_rows = rows;
    if (!sizes || !start || !rows) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        start[data->labels[i] + 1]++;
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        start[k + 1] += start[k];
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        rows[start[data->labels[i]] + sizes[data->labels[i]]++] = i;
    }
    return TOISE_OK;
}

static toise_status copy_pairs(toise_context *context, const char *what, toise_pairs from,
                               int64_t row_count, toise_pairs *to)
{
    if (from.count <= 0) {
        return TOISE_OK;
    }
    int64_t *rows = toise_object_new(context, from.count, 2 * sizeof *rows, NULL);
    if (!rows) {
        return TOISE_NO_MEMORY;
    }
    *to = (toise_pairs){from.count, rows};
    for (int64_t i = 0; i < 2 * from.count; i++) {
        rows[i] = from.rows[i];
        if (rows[i] < 0 || rows[i] >= row_count) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "%s pair %" PRId64 " names row %" PRId64 ", but there are %" PRId64
                              " rows",
                              what, i / 2 + 1, rows[i] + 1, row_count);
        }
    }
    return TOISE_OK;
}

static toise_status fill_columns(toise_context *context, const toise_data *from, toise_data *data)
{
    data->size = sizeof *data;
    data->array = toise_retain(from->array);
    data->features = toise_retain(from->features);
    data->schema = toise_retain(from->schema);
    data->report = toise_retain(from->report);
    data->x = from->array->matrix;
    if (from->features &&
        (toise_list_count(from->features) != data->x.columns || !list_is_strings(from->features))) {
        return TOISE_FAIL(context, TOISE_INVALID, "the %" PRId64 " columns need a name each",
                          data->x.columns);
    }
    data->has_missing = !toise_is_finite(data->x);
    return data->has_missing ? require_finite(context, data->x, true) : TOISE_OK;
}

static toise_status fill(toise_context *context, const toise_data *from, toise_data *data)
{
    TOISE_TRY(fill_columns(context, from, data));
    const int64_t rows = data->x.rows;
    if (from->labels) {
        coding classes = {from->labels, from->classes};
        TOISE_TRY(compact(context, "label", rows, &classes));
        data->labels = toise_retain(classes.codes);
        data->classes = toise_retain(classes.names);
        data->class_count = toise_list_count(classes.names);
        TOISE_TRY(sort_by_class(context, data));
    }
    if (from->groups) {
        coding groups = {from->groups, from->group_names};
        TOISE_TRY(compact(context, "group", rows, &groups));
        data->groups = toise_retain(groups.codes);
        data->group_names = toise_retain(groups.names);
        data->group_count = toise_list_count(groups.names);
    }
    TOISE_TRY(copy_pairs(context, "similar", from->similar, rows, &data->similar));
    return copy_pairs(context, "dissimilar", from->dissimilar, rows, &data->dissimilar);
}

toise_status toise_data_new(toise_context *context, const toise_data *description,
                            toise_data **data)
{
    if (description->size < offsetof(toise_data, x) || !description->array) {
        return TOISE_FAIL(context, TOISE_INVALID, "a data set needs its `size` and its `array`");
    }
    toise_data *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = toise_rewind(context, mark, fill(context, description, made));
    if (status != TOISE_OK) {
        toise_release(made);
        return status;
    }
    *data = made;
    return TOISE_OK;
}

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

toise_status toise_data_embed(toise_context *context, const toise_data *data,
                              const toise_array *rows, toise_data **embedded)
{
    if (rows == data->array) {
        *embedded = toise_retain(data);
        return TOISE_OK;
    }
    if (rows->matrix.rows != data->x.rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "%" PRId64 " rows cannot embed %" PRId64,
                          rows->matrix.rows, data->x.rows);
    }
    toise_data description = *data;
    description.array = rows;
    description.features = NULL;
    description.schema = NULL;
    description.report = NULL;
    return toise_data_new(context, &description, embedded);
}

static uint64_t hash_pairs(toise_pairs pairs, uint64_t seed)
{
    return hash_bytes(pairs.rows, (size_t)pairs.count * 2 * sizeof(int64_t), seed);
}

uint64_t toise_data_hash(const toise_data *data, uint64_t seed)
{
    const size_t code_bytes = (size_t)data->x.rows * sizeof(int32_t);
    uint64_t hash = toise_value_hash(toise_array_value(data->array), seed);
    hash = hash_bytes(data->labels, data->labels ? code_bytes : 0, hash);
    hash = toise_value_hash(toise_list_value(data->classes), hash);
    hash = hash_bytes(data->groups, data->groups ? code_bytes : 0, hash);
    return hash_pairs(data->dissimilar, hash_pairs(data->similar, hash));
}
