/* Builds a data set from a table's blocks. */
#include "cells/labels.h"
#include "files/formats.h"
#include "load/builder.h"

#include <string.h>
#include <toise/row_source.h>
#include <toise/texts.h>

static void destroy(void *object)
{
    const builder *rows = object;
    toise_release(rows->x);
    toise_release(rows->labels);
    toise_release(rows->groups);
    toise_release(rows->targets);
    toise_release(rows->numbers);
    toise_release(rows->weights);
    toise_release(rows->times);
}

toise_status toise_require_rows(toise_context *context, int64_t rows, int64_t columns)
{
    if (rows > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a data set has at most %d rows, not %lld: read it in batches", INT32_MAX,
                          (long long)rows);
    }
    char job[96];
    snprintf(job, sizeof job, "a table of %lld rows by %lld columns", (long long)rows,
             (long long)columns);
    return toise_require_memory(context, (double)rows * (double)columns * sizeof(double), job,
                                "read it in batches, or raise TOISE_MEMORY");
}

/* A failure leaves the old array. */
#define RESIZE(array, count)                                                                       \
    do {                                                                                           \
        void *resized = toise_object_resize(context, array, count, sizeof *(array));               \
        if (!resized) {                                                                            \
            return TOISE_NO_MEMORY;                                                                \
        }                                                                                          \
        (array) = resized;                                                                         \
    } while (0)

static toise_status resize(toise_context *context, builder *rows, int64_t capacity)
{
    RESIZE(rows->x, capacity * rows->width);
    RESIZE(rows->labels, capacity);
    RESIZE(rows->groups, capacity);
    RESIZE(rows->targets, capacity);
    RESIZE(rows->numbers, capacity);
    if (rows->batches->file->weight >= 0) {
        RESIZE(rows->weights, capacity);
    }
    if (rows->batches->file->time >= 0) {
        RESIZE(rows->times, capacity);
    }
    rows->capacity = capacity;
    return TOISE_OK;
}

/* Makes room for at least one more row, and for at most `most` in all. */
static toise_status grow(toise_context *context, builder *rows, int64_t most)
{
    const table *file = rows->batches->file;
    /* One row to spare lets the last read find the end of the file. */
    const int64_t left = file->reading.rows - file->position + 1;
    const int64_t room = toise_memory_limit(context) - toise_memory_used(context);
    int64_t more = left;
    if (left <= 0) {
        const int64_t half_of_room = room / 2 / ((rows->width + 3) * (int64_t)sizeof(double));
        more = table_block_rows(file) + (rows->count < half_of_room ? rows->count : half_of_room);
    }
    more = more < most - rows->count ? more : most - rows->count;
    if (left > 0 || rows->count + more > INT32_MAX) {
        TOISE_TRY(toise_require_rows(context, rows->count + more - (more == left), rows->width));
    }
    TOISE_TRY(toise_require_memory(context, (double)more * (double)(rows->width + 3) * 8,
                                   "the rest of the file",
                                   "read it in batches, or raise TOISE_MEMORY"));
    return resize(context, rows, rows->count + more);
}

/* Among numbers, a label such as nan or NA is a missing one. */
static void unlabel_nans(builder *rows)
{
    const toise_batches *batches = rows->batches;
    if (!rows->first_nan_label.text[0] || !batches->has_number_labels || batches->has_word_labels) {
        return;
    }
    for (int64_t i = 0; i < rows->count; i++) {
        if (rows->labels[i] >= 0 && !toise_map_at(rows->classes, rows->labels[i]).boolean) {
            rows->labels[i] = UNLABELLED;
        }
    }
    if (!rows->first_unlabelled.text[0]) {
        rows->first_unlabelled = rows->first_nan_label;
    }
}

/* Sets `has_labels`. A file to predict may have a label column with nothing in it. */
static toise_status check_unlabelled(toise_context *context, builder *rows)
{
    const toise_batches *batches = rows->batches;
    const table *file = label_table(batches);
    bool has_some = false;
    for (int64_t i = 0; i < rows->count && !has_some; i++) {
        has_some = rows->labels[i] >= 0;
    }
    rows->has_labels = file->label >= 0 && (has_some || !batches->file->reading.like);
    if (!rows->has_labels || !rows->first_unlabelled.text[0] ||
        batches->missing_label == MISSING_DROP) {
        return TOISE_OK;
    }
    const char *what = file->has_targets ? "target" : "label";
    if (batches->missing_label == MISSING_KEEP) {
        rows->has_labels = false;
        return add_warning(context, rows->warnings,
                           "%s: the %s is missing, so none is read: set `missing` to \"drop\" for "
                           "the rows that have one",
                           rows->first_unlabelled.text, what);
    }
    toise_set_error(context,
                    "%s: the %s is missing: set `missing` to \"drop\", or choose another column "
                    "with `%s`",
                    rows->first_unlabelled.text, what, what);
    return batches->label_file ? blame_file(context, file->path, TOISE_INVALID) : TOISE_INVALID;
}

/* Closes the gaps that dropped rows leave. */
static toise_status drop_rows(toise_context *context, builder *rows)
{
    unlabel_nans(rows);
    TOISE_TRY(check_unlabelled(context, rows));
    int64_t kept = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        /* The numbers that no row has are those of empty rows. */
        for (int64_t number = rows->first + toise_list_count(rows->dropped) + kept + 1;
             number < rows->numbers[i]; number++) {
            TOISE_TRY(toise_list_add(context, rows->dropped, toise_number((double)number)));
        }
        if (rows->labels[i] == DROPPED || (rows->labels[i] == UNLABELLED && rows->has_labels)) {
            TOISE_TRY(
                toise_list_add(context, rows->dropped, toise_number((double)rows->numbers[i])));
            continue;
        }
        if (kept < i) {
            memcpy(rows->x + kept * rows->width, rows->x + i * rows->width,
                   (size_t)rows->width * sizeof *rows->x);
            rows->labels[kept] = rows->labels[i];
            rows->groups[kept] = rows->groups[i];
            rows->targets[kept] = rows->targets[i];
            rows->numbers[kept] = rows->numbers[i];
        }
        if (rows->weights) {
            rows->weights[kept] = rows->weights[i];
        }
        if (rows->times) {
            rows->times[kept] = rows->times[i];
        }
        kept++;
    }
    rows->count = kept;
    return TOISE_OK;
}

static toise_status set_means(toise_context *context, toise_matrix x,
                              const toise_column_type *types, toise_map *schema)
{
    double *means;
    TOISE_SCRATCH(context, means, x.columns);
    const double share = 1 / (double)x.rows;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            means[j] += share * toise_row(x, i)[j] - share * x.data[j];
        }
    }
    /* Summing the differences from the first row leaves a constant column exactly constant. */
    for (int64_t j = 0; j < x.columns; j++) {
        means[j] += x.data[j];
        /* Hashes have no mean, so a gap becomes the empty name, which no training row has. */
        if (types && (types[j] == TOISE_COLUMN_CATEGORY || types[j] == TOISE_COLUMN_TEXT)) {
            means[j] = toise_cell_hash("", 0);
        }
    }
    const toise_matrix row = toise_view(means, 1, x.columns);
    return toise_is_finite(row) ? toise_map_set_matrix(context, schema, "means", row) : TOISE_OK;
}

/* With `infer`, a model takes gaps in a query whether or not its training rows had any: it either
 * imputes, or its schema has the means to fill them with. */
static toise_status prepare_for_gaps(toise_context *context, const builder *rows,
                                     toise_data *description)
{
    const toise_reading *reading = &rows->batches->file->reading;
    if (!rows->batches->infers_missing || reading->like) {
        return TOISE_OK;
    }
    toise_map *copy;
    TOISE_HOLD(context, copy, toise_map_copy(context, description->schema, &copy));
    description->schema = copy;
    const toise_matrix x = toise_view(rows->x, rows->count, rows->width);
    if (!reading->whole || !toise_is_finite(x)) {
        return toise_map_set(context, copy, "missing", toise_string("keep"));
    }
    return reading->only_numbers || rows->batches->kept
               ? TOISE_OK
               : set_means(context, x, description->column_types, copy);
}

static toise_status describe_source(toise_context *context, const builder *rows,
                                    toise_data *description)
{
    int64_t *positions;
    TOISE_SCRATCH(context, positions, rows->count);
    description->ids = rows->batches->file->id >= 0 ? rows->ids : NULL;
    description->first_id_row = description->ids ? rows->first : 0;
    for (int64_t i = 0; i < rows->count; i++) {
        positions[i] = rows->numbers[i] - 1;
    }
    description->source_rows = positions[rows->count - 1] < rows->count ? NULL : positions;
    const table *file = rows->batches->file;
    const bool id_is_named = names_column(file, "id") || file->id == file->reading.id ||
                             toise_map_get(file->reading.like, "id_is_named").type;
    description->ids_are_inferred = !id_is_named;
    if (file->reading.source) {
        description->withheld =
            toise_file_withheld(file->path) | toise_file_withheld(label_table(rows->batches)->path);
    }
    return TOISE_OK;
}

/* The array is held in scratch. */
static toise_status make_array(toise_context *context, const builder *rows, toise_array **array)
{
    toise_array *kept = rows->batches->kept;
    if (!kept) {
        const toise_matrix x = toise_view(rows->x, rows->count, rows->width);
        TOISE_HOLD(context, *array, toise_array_wrap(context, x, rows->x, array));
        return TOISE_OK;
    }
    *array = kept;
    if (rows->count < kept->matrix.rows) {
        int64_t *positions;
        TOISE_SCRATCH(context, positions, rows->count);
        for (int64_t i = 0; i < rows->count; i++) {
            positions[i] = rows->numbers[i] - 1;
        }
        TOISE_HOLD(context, *array, toise_array_pick(context, kept, rows->count, positions, array));
    }
    return TOISE_OK;
}

static toise_status finish(toise_context *context, builder *rows, toise_data **data)
{
    toise_batches *batches = rows->batches;
    TOISE_TRY(skip_totals(context, rows));
    TOISE_TRY(resize(context, rows, rows->count));
    toise_array *array;
    TOISE_TRY(make_array(context, rows, &array));
    TOISE_TRY(settle_outcome(context, rows, array));
    TOISE_TRY(infer_time(context, rows));
    toise_column_type *types;
    TOISE_TRY(type_features(context, batches->file, &types));
    toise_data description = {.size = sizeof description,
                              .array = array,
                              .features = batches->features,
                              .column_types = types,
                              .texts = rows->texts,
                              .schema = batches->schema};
    const table *file = batches->file;
    if (strspn(file->roles, (const char[]){ROLE_NUMBER, 0}) >= (size_t)array->matrix.columns) {
        description.row_shape = file->reading.row_shape; /* No option has taken a column out. */
    }
    TOISE_TRY(describe_weights_and_times(context, rows, &description));
    if (rows->has_labels && label_table(batches)->has_targets) {
        description.targets = rows->targets;
    } else if (rows->has_labels) {
        description.labels = rows->labels;
        TOISE_TRY(list_keys(context, rows->classes, &description.classes));
        TOISE_TRY(check_classes(context, rows, description.classes));
    }
    if (batches->file->group >= 0) {
        description.groups = rows->groups;
        TOISE_TRY(list_keys(context, rows->group_names, &description.group_names));
    }
    TOISE_TRY(describe_source(context, rows, &description));
    if (!batches->kept) {
        TOISE_TRY(check_features(context, rows));
    }
    TOISE_TRY(prepare_for_gaps(context, rows, &description));
    TOISE_TRY(write_report(context, rows, &description.report));
    return toise_data_new(context, &description, data);
}

toise_status build_rows(toise_context *context, toise_batches *batches, int64_t most,
                        toise_data **data)
{
    builder *rows = toise_object_new(context, 1, sizeof *rows, destroy);
    if (!rows) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, rows));
    rows->batches = batches;
    rows->width = batches->kept ? 0 : batches->file->feature_count;
    TOISE_HOLD(context, rows->classes, toise_map_new(context, &rows->classes));
    TOISE_HOLD(context, rows->group_names, toise_map_new(context, &rows->group_names));
    TOISE_HOLD(context, rows->group_spellings, toise_map_new(context, &rows->group_spellings));
    TOISE_HOLD(context, rows->dropped, toise_list_new(context, &rows->dropped));
    TOISE_HOLD(context, rows->warnings, toise_list_new(context, &rows->warnings));
    if (strchr(batches->file->roles, ROLE_TEXT) || strchr(batches->file->roles, ROLE_HASHED)) {
        TOISE_HOLD(context, rows->texts, toise_texts_new(context, &rows->texts));
    }
    TOISE_HOLD(context, rows->ids, toise_list_new(context, &rows->ids));
    TOISE_SCRATCH(context, rows->has_gaps, batches->file->input_count);
    rows->first = batches->last_number;
    bool ended = false;
    while (!ended && rows->count == 0) {
        while (!ended && rows->count < most) {
            if (rows->count == rows->capacity) {
                TOISE_TRY(grow(context, rows, most));
            }
            const toise_mark mark = toise_scratch_mark(context);
            const toise_status status = read_block(context, rows, &ended);
            if (status == TOISE_NO_MEMORY && rows->count > 0) {
                toise_set_error(context, "after %lld rows, %s, or read it in small batches",
                                (long long)rows->count, toise_error(context));
            }
            TOISE_TRY(toise_rewind(context, mark, status));
        }
        TOISE_TRY(drop_rows(context, rows));
    }
    return rows->count > 0 ? finish(context, rows, data) : TOISE_OK;
}
