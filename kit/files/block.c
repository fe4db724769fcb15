/* Adds a table's block to the rows. The format writes its numbers straight into the data's matrix;
 * this file adds the indicators, labels and groups, and marks the rows that `missing` drops. */
#include "files/builder.h"
#include "files/formats.h"
#include "files/labels.h"

#include <string.h>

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

toise_status read_block(toise_context *context, builder *rows, bool *ended)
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
