/* Builds a data set from a table's blocks. */
#include "files/builder.h"
#include "files/formats.h"
#include "files/labels.h"

#include <string.h>

static void destroy(void *object)
{
    const builder *rows = object;
    toise_release(rows->x);
    toise_release(rows->labels);
    toise_release(rows->groups);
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

static toise_status resize(toise_context *context, builder *rows, int64_t capacity)
{
    double *x = toise_object_resize(context, rows->x, capacity * rows->width, sizeof *x);
    rows->x = x ? x : rows->x;
    int32_t *labels =
        x ? toise_object_resize(context, rows->labels, capacity, sizeof *labels) : NULL;
    rows->labels = labels ? labels : rows->labels;
    int32_t *groups =
        labels ? toise_object_resize(context, rows->groups, capacity, sizeof *groups) : NULL;
    rows->groups = groups ? groups : rows->groups;
    rows->capacity = capacity;
    return groups ? TOISE_OK : TOISE_NO_MEMORY;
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
        const int64_t half_of_room = room / 2 / ((rows->width + 1) * (int64_t)sizeof(double));
        more = table_block_rows(file) + (rows->count < half_of_room ? rows->count : half_of_room);
    }
    more = more < most - rows->count ? more : most - rows->count;
    if (left > 0 || rows->count + more > INT32_MAX) {
        TOISE_TRY(toise_require_rows(context, rows->count + more - (more == left), rows->width));
    }
    TOISE_TRY(toise_require_memory(context, (double)more * (double)(rows->width + 1) * 8,
                                   "the rest of the file",
                                   "read it in batches, or raise TOISE_MEMORY"));
    return resize(context, rows, rows->count + more);
}

/* Closes the gaps that dropped rows leave. `first` is the file's row that the first one is. */
static toise_status drop_rows(toise_context *context, builder *rows, int64_t first)
{
    /* A file to predict may have a label column with nothing in it. */
    const bool is_query = rows->batches->file->reading.like && toise_map_count(rows->classes) == 0;
    if (rows->first_unlabelled.text[0] && !is_query && rows->batches->missing != MISSING_DROP) {
        toise_set_error(context,
                        "%s: the label is missing: set `missing` to \"drop\", or choose another "
                        "column with `label`",
                        rows->first_unlabelled.text);
        const table *other = rows->batches->label_file;
        return other ? blame_file(context, other->path, TOISE_INVALID) : TOISE_INVALID;
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        if (rows->labels[i] == DROPPED || (rows->labels[i] == UNLABELLED && !is_query)) {
            TOISE_TRY(
                toise_list_add(context, rows->dropped, toise_number((double)(first + i + 1))));
            continue;
        }
        if (kept < i) {
            memcpy(rows->x + kept * rows->width, rows->x + i * rows->width,
                   (size_t)rows->width * sizeof *rows->x);
            rows->labels[kept] = rows->labels[i];
            rows->groups[kept] = rows->groups[i];
        }
        kept++;
    }
    rows->count = kept;
    return TOISE_OK;
}

static toise_status finish(toise_context *context, builder *rows, int64_t first, toise_data **data)
{
    toise_batches *batches = rows->batches;
    TOISE_TRY(resize(context, rows, rows->count));
    toise_array *array;
    TOISE_HOLD(
        context, array,
        toise_array_wrap(context, toise_view(rows->x, rows->count, rows->width), rows->x, &array));
    toise_data description = {.size = sizeof description,
                              .array = array,
                              .features = batches->features,
                              .schema = batches->schema};
    if (toise_map_count(rows->classes) > 0) {
        description.labels = rows->labels;
        TOISE_TRY(list_keys(context, rows->classes, &description.classes));
        TOISE_TRY(
            check_classes(context, batches, description.classes, rows->count, rows->warnings));
    }
    if (batches->file->group >= 0) {
        description.groups = rows->groups;
        TOISE_TRY(list_keys(context, rows->group_names, &description.group_names));
    }
    TOISE_TRY(
        write_report(context, batches, first, rows->dropped, rows->warnings, &description.report));
    return toise_data_new(context, &description, data);
}

toise_status build_rows(toise_context *context, toise_batches *batches, int64_t most,
                        toise_data **data)
{
    builder *rows = toise_object_new(context, 1, sizeof *rows, destroy);
    TOISE_TRY(rows ? toise_hold(context, rows) : TOISE_NO_MEMORY);
    rows->batches = batches;
    rows->width = batches->file->feature_count;
    TOISE_HOLD(context, rows->classes, toise_map_new(context, &rows->classes));
    TOISE_HOLD(context, rows->group_names, toise_map_new(context, &rows->group_names));
    TOISE_HOLD(context, rows->group_spellings, toise_map_new(context, &rows->group_spellings));
    TOISE_HOLD(context, rows->dropped, toise_list_new(context, &rows->dropped));
    TOISE_HOLD(context, rows->warnings, toise_list_new(context, &rows->warnings));

    const int64_t first = batches->file->position;
    bool ended = false;
    while (!ended && rows->count == 0) {
        const int64_t start = batches->file->position;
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
        TOISE_TRY(drop_rows(context, rows, start));
    }
    return rows->count > 0 ? finish(context, rows, first, data) : TOISE_OK;
}
