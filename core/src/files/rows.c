/* Builds a data set from a table's blocks. The format writes its numbers straight into the data's
 * matrix; this file adds the indicators, labels and groups, and applies `missing`. */
#include "files/batches.h"

#include "files/cells.h"
#include "files/formats.h"
#include "files/labels.h"

#include <string.h>

/* In place of a row's class. */
enum { UNLABELLED = -1, DROPPED = -2 };

/* An object, since its arrays grow. */
typedef struct {
    toise_batches *batches;
    int64_t width;
    int64_t count;
    int64_t capacity;
    double *x;
    int32_t *labels;
    int32_t *groups;
    /* These are held in scratch. */
    toise_map *classes;
    toise_map *group_names;
    toise_map *group_spellings;
    toise_list *dropped;
    toise_list *warnings;
    phrase first_unlabelled;
} builder;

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

/* ---- Rows ---- */

static toise_status put_indicators(toise_context *context, builder *rows, const toise_block *block,
                                   table_input *input)
{
    const toise_matrix indicators =
        toise_columns(block->numbers, input->feature, toise_map_count(input->levels));
    for (int64_t i = 0; i < block->count; i++) {
        toise_cell cell = table_text(block, i, input->column);
        toise_fill(toise_rows(indicators, i, 1), is_missing_level(cell) ? NAN : 0);
        int64_t level = -1;
        /* A declared level may be spelled "+1" or "01". */
        for (int plain = 0; plain < 2 && level < 0 && !is_missing_level(cell); plain++) {
            label_room room;
            const char *text;
            TOISE_TRY(label_text(context, (toise_cell){cell.text, cell.length, !plain}, NULL, &room,
                                 &text));
            level = toise_map_find(input->levels, text);
        }
        if (level >= 0) {
            toise_row(indicators, i)[level] = 1;
        } else if (!is_missing_level(cell) && !input->warned) {
            const char *text;
            TOISE_TRY(toise_sprintf(context, &text,
                                    "%s: %s was not in the training data; such values set none of "
                                    "the column's indicators",
                                    name_cell(block->reading, block->lines[i], input->column).text,
                                    quote_cell(cell).text));
            TOISE_TRY(toise_list_add(context, rows->warnings, toise_string(text)));
            input->warned = true;
        }
    }
    return TOISE_OK;
}

static toise_status check_row(toise_context *context, builder *rows, const toise_block *block,
                              int64_t row)
{
    const table *file = rows->batches->file;
    double *x = toise_row(block->numbers, row);
    for (int64_t k = 0; k < file->input_count; k++) {
        const table_input *input = &file->inputs[k];
        if (input->feature == rows->width || isfinite(x[input->feature]) ||
            (input->levels && toise_map_count(input->levels) == 0)) {
            continue;
        }
        if (rows->batches->missing == MISSING_ERROR) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "%s: the value is %s: set `missing` to \"drop\" (its row) or to "
                              "\"keep\" (for impute), or leave the column out with `ignore`",
                              name_cell(block->reading, block->lines[row], input->column).text,
                              isnan(x[input->feature]) ? "missing" : "infinite");
        }
        x[input->feature] = NAN;
        rows->labels[rows->count + row] = rows->batches->missing == MISSING_DROP ? DROPPED : 0;
    }
    return TOISE_OK;
}

static toise_status put_groups(toise_context *context, builder *rows, const toise_block *block)
{
    const int64_t column = rows->batches->file->group;
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, column);
        if (cell.length > 0) {
            TOISE_TRY(number_label(context, cell, rows->group_spellings, rows->group_names,
                                   &rows->groups[rows->count + i]));
        } else if (rows->batches->missing == MISSING_DROP) {
            rows->labels[rows->count + i] = DROPPED;
        } else {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "%s: the group is missing: fill it in, or set `missing` to \"drop\"",
                              name_cell(block->reading, block->lines[i], column).text);
        }
    }
    return TOISE_OK;
}

static toise_status put_labels(toise_context *context, builder *rows, const toise_block *block,
                               int64_t column, int32_t *labels)
{
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, column);
        if (labels[i] == DROPPED) {
            continue;
        }
        if (cell.length > 0) {
            TOISE_TRY(
                number_label(context, cell, rows->batches->spellings, rows->classes, &labels[i]));
            continue;
        }
        labels[i] = UNLABELLED;
        if (!rows->first_unlabelled.text[0]) {
            rows->first_unlabelled = name_cell(block->reading, block->lines[i], column);
        }
    }
    return TOISE_OK;
}

static toise_status read_label_file(toise_context *context, builder *rows, int64_t count)
{
    table *file = rows->batches->label_file;
    for (int64_t done = 0; done < count;) {
        const toise_mark mark = toise_scratch_mark(context);
        const int64_t most = table_block_rows(file);
        toise_block block;
        TOISE_TRY(table_read(context, file,
                             toise_view(rows->x, count - done < most ? count - done : most, 0),
                             &block));
        if (block.count == 0) {
            return TOISE_FAIL(context, TOISE_INVALID, "it has fewer labels than there are rows");
        }
        TOISE_TRY(
            put_labels(context, rows, &block, file->label, rows->labels + rows->count + done));
        done += block.count;
        toise_rewind(context, mark, TOISE_OK);
    }
    return TOISE_OK;
}

static toise_status read_block(toise_context *context, builder *rows, bool *ended)
{
    table *file = rows->batches->file;
    const toise_matrix room = toise_view(rows->x, rows->capacity, rows->width);
    toise_block block;
    TOISE_TRY(
        table_read(context, file, toise_rows(room, rows->count, table_block_rows(file)), &block));
    *ended = block.count == 0;
    int32_t *labels = memset(rows->labels + rows->count, 0, (size_t)block.count * sizeof *labels);
    for (int64_t k = 0; k < file->input_count; k++) {
        if (file->inputs[k].levels) {
            TOISE_TRY(put_indicators(context, rows, &block, &file->inputs[k]));
        }
    }
    const bool complete = toise_is_finite(toise_rows(block.numbers, 0, block.count));
    for (int64_t i = 0; i < block.count && !complete; i++) {
        TOISE_TRY(check_row(context, rows, &block, i));
    }
    if (file->group >= 0) {
        TOISE_TRY(put_groups(context, rows, &block));
    }
    if (file->label >= 0) {
        TOISE_TRY(put_labels(context, rows, &block, file->label, labels));
    } else if (rows->batches->label_file) {
        TOISE_TRY(blame_file(context, rows->batches->label_file->path,
                             read_label_file(context, rows, block.count)));
    }
    rows->count += block.count;
    return TOISE_OK;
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

/* ---- The data set ---- */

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
