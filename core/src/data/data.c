/* Making data sets, from a description or from each other. */
#include "data/deferred.h"
#include "data/finite.h"
#include "values/value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <toise/learner.h>
#include <toise/rows.h>
#include <toise/texts.h>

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
                                  toise_row_number(context, x, i), j + 1,
                                  isinf(value) ? "it is infinite"
                                               : "it is missing (NaN); drop such rows, or keep "
                                                 "them and start the pipeline with impute");
            }
        }
    }
    return TOISE_OK;
}

/* A data set and its `class_start` are one block. */
typedef struct {
    toise_data data;
    int64_t class_start[];
} data_block;

static void destroy(void *object)
{
    const toise_data *data = object;
    const void *const owned[] = {
        data->array,         data->features,    data->column_types, data->labels,
        data->classes,       data->targets,     data->similar.rows, data->dissimilar.rows,
        data->triplets.rows, data->weights,     data->times,        data->groups,
        data->group_names,   data->source_rows, data->ids,          data->schema,
        data->report,        data->class_sizes, data->class_rows,   data->code_columns,
        data->code_axes,     data->texts,       data->grades};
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
            if (kept) {
                TOISE_TRY(toise_list_add(context, kept, toise_list_get(coded->names, code)));
            }
            renumbered[code] = next++;
        }
    }
    int32_t *codes = toise_object_new(context, rows, sizeof *codes, NULL);
    if (!codes) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, codes));
    for (int64_t i = 0; i < rows; i++) {
        codes[i] = renumbered[coded->codes[i]];
    }
    *coded = (coding){codes, kept ? kept : coded->names};
    return TOISE_OK;
}

static toise_status sort_by_class(toise_context *context, toise_data *data)
{
    int64_t *sizes = toise_object_new(context, data->class_count, sizeof *sizes, NULL);
    int64_t *start = ((data_block *)data)->class_start;
    int64_t *rows = toise_object_new(context, data->x.rows, sizeof *rows, NULL);
    data->class_sizes = sizes;
    data->class_rows = rows;
    if (!sizes || !rows) {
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

/* A copy that is an object, or NULL with the error set. */
static void *copy_items(toise_context *context, const void *items, int64_t count, size_t size)
{
    void *copy = toise_object_new(context, count, size, NULL);
    return copy ? memcpy(copy, items, (size_t)count * size) : NULL;
}

/* Checks `count` pairs or triplets, of `width` rows each, and copies them. */
static toise_status copy_tuples(toise_context *context, const char *what, int64_t width,
                                int64_t count, const int64_t *from, int64_t row_count,
                                const int64_t **rows)
{
    for (int64_t i = 0; i < width * count; i++) {
        if (from[i] < 0 || from[i] >= row_count) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "%s %" PRId64 " names row %" PRId64 ", but there are %" PRId64
                              " rows",
                              what, i / width + 1, from[i] + 1, row_count);
        }
    }
    *rows = count > 0 ? copy_items(context, from, width * count, sizeof *from) : NULL;
    return *rows || count <= 0 ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status copy_pairs(toise_context *context, const char *what, toise_pairs from,
                               int64_t row_count, toise_pairs *to)
{
    to->count = from.count > 0 ? from.count : 0;
    return copy_tuples(context, what, 2, from.count, from.rows, row_count, &to->rows);
}

/* Copies a finite number for each row, if there are any. */
static toise_status copy_numbers(toise_context *context, const char *what, const double *from,
                                 int64_t rows, const double **to)
{
    if (!from) {
        return TOISE_OK;
    }
    for (int64_t i = 0; i < rows; i++) {
        if (!isfinite(from[i])) {
            return TOISE_FAIL(context, TOISE_INVALID, "row %" PRId64 " has no finite %s", i + 1,
                              what);
        }
    }
    *to = copy_items(context, from, rows, sizeof *from);
    return *to ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status copy_weights(toise_context *context, const double *weights, toise_data *data)
{
    const int64_t rows = data->x.rows;
    TOISE_TRY(copy_numbers(context, "weight", weights, rows, &data->weights));
    if (!weights || rows == 0) {
        return TOISE_OK;
    }
    double total = 0;
    for (int64_t i = 0; i < rows; i++) {
        if (weights[i] < 0) {
            return TOISE_FAIL(context, TOISE_INVALID, "row %" PRId64 " has a negative weight, %g",
                              i + 1, weights[i]);
        }
        total += weights[i];
    }
    /* Within these limits, a product of two sums of weights neither overflows nor vanishes. */
    if ((total > 0 && total < 1e-100) || total > 1e100) {
        return TOISE_FAIL(context, TOISE_INVALID, "the weights add up to %g: change their unit",
                          total);
    }
    return TOISE_OK;
}

/* Types that are all numbers are left out, so that NULL is the one way to say so. */
static toise_status copy_column_types(toise_context *context, const toise_column_type *types,
                                      toise_data *data)
{
    bool all_numbers = true;
    for (int64_t j = 0; types && j < data->x.columns; j++) {
        if ((unsigned)types[j] > TOISE_COLUMN_TEXT) {
            return TOISE_FAIL(context, TOISE_INVALID, "column %" PRId64 " has an unknown type, %d",
                              j + 1, (int)types[j]);
        }
        all_numbers = all_numbers && types[j] == TOISE_COLUMN_NUMBER;
    }
    if (all_numbers) {
        return TOISE_OK;
    }
    data->column_types = copy_items(context, types, data->x.columns, sizeof *types);
    return data->column_types ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status copy_code_numbers(toise_context *context, const int64_t *from, int64_t count,
                                      const int64_t **to)
{
    bool rises = from && (count == 0 || from[0] == 0);
    for (int64_t j = 1; rises && j < count; j++) {
        rises = from[j] == from[j - 1] || from[j] == from[j - 1] + 1;
    }
    if (!rises) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "code_columns and code_axes must both start at 0, and rise by 0 or 1");
    }
    *to = copy_items(context, from, count, sizeof *from);
    return *to ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status fill_source(toise_context *context, const toise_data *from, toise_data *data)
{
    data->ids = toise_retain(from->ids);
    data->first_id_row = from->first_id_row;
    data->schema = toise_retain(from->schema);
    data->report = toise_retain(from->report);
    data->withheld = from->withheld;
    data->ids_are_inferred = from->ids_are_inferred;
    data->is_embedded = from->is_embedded;
    data->from_floats = from->from_floats;
    for (int64_t i = 0; (from->source_rows || from->ids) && i < data->x.rows; i++) {
        const int64_t source = toise_source_row(from, i);
        const toise_value id = toise_list_get(from->ids, source - from->first_id_row);
        if (source < 0 || (from->ids && id.type != TOISE_STRING)) {
            return TOISE_FAIL(context, TOISE_INVALID, "row %" PRId64 " has no %s", i + 1,
                              source < 0 ? "position in its source" : "id");
        }
    }
    if (!from->source_rows) {
        return TOISE_OK;
    }
    data->source_rows = copy_items(context, from->source_rows, data->x.rows, sizeof(int64_t));
    return data->source_rows ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status fill_columns(toise_context *context, const toise_data *from, toise_data *data)
{
    data->size = sizeof *data;
    data->array = toise_retain(from->array);
    data->features = toise_retain(from->features);
    data->x = from->array->matrix;
    data->texts = toise_retain(from->texts);
    toise_texts_share(from->texts);
    if (from->features && (toise_list_count(from->features) != data->x.columns ||
                           !toise_list_is_strings(from->features))) {
        return TOISE_FAIL(context, TOISE_INVALID, "the %" PRId64 " columns need a name each",
                          data->x.columns);
    }
    TOISE_TRY(copy_column_types(context, from->column_types, data));
    const toise_row_shape shape = from->row_shape;
    if (shape.rows > 0 && (int64_t)shape.rows * shape.columns == data->x.columns) {
        data->row_shape = shape;
    }
    if (from->code_columns || from->code_axes) {
        const int64_t count = data->x.columns;
        TOISE_TRY(copy_code_numbers(context, from->code_columns, count, &data->code_columns));
        TOISE_TRY(copy_code_numbers(context, from->code_axes, count, &data->code_axes));
    }
    data->has_missing = !deferred(data->array) && !toise_is_finite(data->x);
    return data->has_missing ? require_finite(context, data->x, true) : TOISE_OK;
}

static toise_status fill_supervision(toise_context *context, const toise_data *from,
                                     toise_data *data)
{
    const int64_t rows = data->x.rows;
    if (from->labels && from->targets) {
        return TOISE_FAIL(context, TOISE_INVALID, "a data set has labels or targets, not both");
    }
    if (from->labels) {
        coding classes = {from->labels, from->classes};
        TOISE_TRY(compact(context, "label", rows, &classes));
        data->labels = toise_retain(classes.codes);
        data->classes = toise_retain(classes.names);
        data->class_count = toise_list_count(classes.names);
        TOISE_TRY(sort_by_class(context, data));
    }
    TOISE_TRY(copy_numbers(context, "target", from->targets, rows, &data->targets));
    TOISE_TRY(copy_pairs(context, "similar pair", from->similar, rows, &data->similar));
    TOISE_TRY(copy_pairs(context, "dissimilar pair", from->dissimilar, rows, &data->dissimilar));
    data->triplets.count = from->triplets.count > 0 ? from->triplets.count : 0;
    return copy_tuples(context, "triplet", 3, from->triplets.count, from->triplets.rows, rows,
                       &data->triplets.rows);
}

static toise_status fill_sides(toise_context *context, const toise_data *from, toise_data *data)
{
    const toise_pairs pairs = data->similar;
    const int64_t count = from->document_count;
    bool valid = count == 0 || (count > 0 && count < data->x.rows);
    for (int64_t i = 0; count > 0 && i < pairs.count; i++) {
        valid &= pairs.rows[2 * i] >= count && pairs.rows[2 * i + 1] < count;
    }
    if (!valid) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the documents must be followed by queries, and each similar pair must "
                          "be a query and then a document");
    }
    data->document_count = count;
    if (count == 0 || pairs.count == 0) {
        return TOISE_OK;
    }
    return copy_numbers(context, "grade", from->grades, pairs.count, &data->grades);
}

static toise_status fill(toise_context *context, const toise_data *from, toise_data *data)
{
    TOISE_TRY(fill_columns(context, from, data));
    TOISE_TRY(fill_supervision(context, from, data));
    TOISE_TRY(fill_sides(context, from, data));
    TOISE_TRY(copy_weights(context, from->weights, data));
    TOISE_TRY(copy_numbers(context, "time", from->times, data->x.rows, &data->times));
    if (from->groups) {
        coding groups = {from->groups, from->group_names};
        TOISE_TRY(compact(context, "group", data->x.rows, &groups));
        data->groups = toise_retain(groups.codes);
        data->group_names = toise_retain(groups.names);
        data->group_count = toise_list_count(groups.names);
    }
    return fill_source(context, from, data);
}

toise_status toise_data_new(toise_context *context, const toise_data *description,
                            toise_data **data)
{
    toise_data given;
    toise_copy_sized(&given, sizeof given, description);
    if (!given.array) {
        return TOISE_FAIL(context, TOISE_INVALID, "a data set needs its `size` and its `array`");
    }
    const int64_t classes = given.labels ? toise_list_count(given.classes) : 0;
    data_block *made = toise_object_new(
        context, 1, sizeof *made + (size_t)(classes + 1) * sizeof(int64_t), destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->data.class_start = made->class_start;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = toise_rewind(context, mark, fill(context, &given, &made->data));
    if (status != TOISE_OK) {
        toise_release(made);
        return status;
    }
    *data = &made->data;
    return TOISE_OK;
}

const char *toise_data_id(const toise_data *data, int64_t row)
{
    return toise_list_get(data->ids, toise_source_row(data, row) - data->first_id_row).string;
}

/* Whether the columns are still in their own units, as they are once gaps have been filled or
 * more columns appended. The first row shows it. */
static bool keeps_units(toise_matrix before, toise_matrix after)
{
    bool same = before.data && after.data && before.columns <= after.columns;
    for (int64_t j = 0; same && before.rows > 0 && j < before.columns; j++) {
        same = before.data[j] == after.data[j] || isnan(before.data[j]);
    }
    return same;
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
    description.column_types = NULL;
    description.texts = NULL;
    description.code_columns = NULL;
    description.code_axes = NULL;
    description.row_shape = (toise_row_shape){0};
    description.schema = NULL;
    description.report = NULL;
    TOISE_TRY(toise_detect_floats(context, data, &description.from_floats));
    description.is_embedded |= !keeps_units(data->x, rows->matrix);
    return toise_data_new(context, &description, embedded);
}
