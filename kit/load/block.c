/* Adds a table's block to the rows. The format writes its numbers straight into the data's matrix;
 * this file adds the indicators, labels, groups and ids, and marks the rows that `missing` drops.
 */
#include "cells/labels.h"
#include "files/formats.h"
#include "load/builder.h"

#include <string.h>

static toise_status fold_levels(toise_context *context, table_input *input)
{
    TOISE_TRY(toise_map_new(context, &input->folded));
    for (int64_t k = 0; k < toise_map_count(input->levels); k++) {
        const char *folded;
        TOISE_TRY(fold_name(context, toise_map_key(input->levels, k), &folded));
        const bool is_taken = toise_map_find(input->folded, folded) >= 0;
        TOISE_TRY(
            toise_map_set(context, input->folded, folded, toise_number(is_taken ? -1 : (double)k)));
    }
    return TOISE_OK;
}

/* The level with the cell's text; or else the only one that differs from it just in spelling, as 1
 * does from +1 and pro from Pro; or else -1. */
static toise_status find_level(toise_context *context, table_input *input, toise_cell cell,
                               int64_t *level)
{
    label_room room;
    const char *text;
    *level = -1;
    for (int plain = 0; plain < 2 && *level < 0; plain++) {
        cell.verbatim = !plain;
        TOISE_TRY(label_text(context, cell, NULL, &room, &text));
        *level = toise_map_find(input->levels, text);
    }
    if (*level >= 0) {
        return TOISE_OK;
    }
    if (!input->folded) {
        TOISE_TRY(fold_levels(context, input));
    }
    TOISE_TRY(fold_name(context, text, &text));
    const toise_value found = toise_map_get(input->folded, text);
    *level = found.type && *text ? (int64_t)found.number : -1;
    return TOISE_OK;
}

/* Quotes make a level of a word for a gap, such as NA or ?, and a data frame's texts all count as
 * quoted. A query may come in the other form, so there the word is what it was in training. */
static toise_status is_gap_in(toise_context *context, const table *file, const table_input *input,
                              toise_cell cell, bool *is_gap)
{
    if (file->reading.like && !file->reading.levels && toise_is_missing(cell) &&
        !table_option(file, "na").type) {
        label_room room;
        const char *text;
        TOISE_TRY(label_text(context, cell, NULL, &room, &text));
        cell.verbatim = toise_map_find(input->levels, text) >= 0;
    }
    *is_gap = is_missing_level(cell, file->keeps_na[input->column]);
    return TOISE_OK;
}

static toise_status put_indicators(toise_context *context, builder *rows, const toise_block *block,
                                   table_input *input)
{
    const toise_matrix indicators =
        toise_columns(block->numbers, input->feature, toise_map_count(input->levels));
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, input->column);
        bool is_gap;
        TOISE_TRY(is_gap_in(context, rows->batches->file, input, cell, &is_gap));
        toise_fill(toise_rows(indicators, i, 1), is_gap ? NAN : 0);
        int64_t level = -1;
        if (!is_gap) {
            TOISE_TRY(find_level(context, input, cell, &level));
        }
        if (level >= 0) {
            toise_row(indicators, i)[level] = 1;
        } else if (!is_gap && !input->warned) {
            TOISE_TRY(add_warning(context, rows->warnings,
                                  "%s: %s was not in the training data; such values set none of "
                                  "the column's indicators",
                                  name_cell(block->reading, block->lines[i], input->column).text,
                                  quote_cell(cell).text));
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
        const bool is_infinite = isinf(x[input->feature]);
        if (rows->batches->missing == MISSING_ERROR ||
            (is_infinite && !rows->batches->infinity_is_missing)) {
            return TOISE_FAIL(
                context, TOISE_INVALID,
                "%s: the value is %s: set `missing` to \"drop\" (its row) or to "
                "\"keep\" (for impute)%s",
                name_cell(block->reading, block->lines[row], input->column).text,
                is_infinite ? "infinite" : "missing",
                unless_query(block->reading, ", or leave the column out with `ignore`"));
        }
        x[input->feature] = NAN;
        rows->has_gaps[k] = true;
        if (rows->batches->missing == MISSING_DROP) {
            rows->labels[rows->count + row] = DROPPED;
        }
    }
    return TOISE_OK;
}

static toise_status put_groups(toise_context *context, builder *rows, const toise_block *block)
{
    const int64_t column = rows->batches->file->group;
    /* A query needs no group, so its rows without one share the group with the empty name. */
    const bool takes_blanks =
        rows->batches->file->reading.like && rows->batches->missing != MISSING_DROP;
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, column);
        if (cell.length > 0 || takes_blanks) {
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

static toise_status put_ids(toise_context *context, builder *rows, const toise_block *block)
{
    for (int64_t i = 0; i < block->count; i++) {
        toise_cell cell = table_text(block, i, rows->batches->file->id);
        cell.verbatim = true;
        label_room room;
        const char *text;
        TOISE_TRY(label_text(context, cell, NULL, &room, &text));
        while (rows->first + toise_list_count(rows->ids) + 1 < rows->numbers[rows->count + i]) {
            TOISE_TRY(toise_list_add(context, rows->ids, toise_string(""))); /* An empty row's. */
        }
        TOISE_TRY(toise_list_add(context, rows->ids, toise_string(text)));
    }
    return TOISE_OK;
}

/* Whether nan or NA is a class depends on the other labels, which are known only at the end. */
static toise_status put_class(toise_context *context, builder *rows, const toise_block *block,
                              int64_t row, int32_t *label)
{
    toise_batches *batches = rows->batches;
    const int64_t column = label_table(batches)->label;
    const toise_cell cell = table_text(block, row, column);
    const int64_t known = toise_map_count(rows->classes);
    TOISE_TRY(number_label(context, cell, batches->spellings, rows->classes, label));
    double number;
    if (*label < known) {
        return TOISE_OK;
    }
    rows->has_text_labels |= cell.verbatim;
    if (cell.verbatim || !toise_is_missing(cell)) {
        const bool is_number = read_value(cell, block->decimal, &number);
        batches->has_number_labels |= is_number;
        batches->has_word_labels |= !is_number;
        return TOISE_OK;
    }
    if (!rows->first_nan_label.text[0]) {
        rows->first_nan_label = name_cell(block->reading, block->lines[row], column);
    }
    return toise_map_set(context, rows->classes, toise_map_key(rows->classes, *label),
                         toise_boolean(false));
}

/* The block's labels or targets belong to the rows from `first`. */
static toise_status put_labels(toise_context *context, builder *rows, const toise_block *block,
                               int64_t first)
{
    const table *file = label_table(rows->batches);
    rows->decimal = block->decimal;
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, file->label);
        int32_t *label = &rows->labels[first + i];
        if (*label == DROPPED) {
            continue;
        }
        if (file->has_targets) {
            double *target = &rows->targets[first + i];
            TOISE_TRY(read_target(context, rows, block, i, target));
            *label = isfinite(*target) ? 0 : UNLABELLED;
        } else {
            *label = UNLABELLED;
            if (cell.length > 0) {
                TOISE_TRY(put_class(context, rows, block, i, label));
            }
        }
        if (*label == UNLABELLED && !rows->first_unlabelled.text[0]) {
            rows->first_unlabelled = name_cell(block->reading, block->lines[i], file->label);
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
        TOISE_TRY(put_labels(context, rows, &block, rows->count + done));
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
    for (int64_t i = 0; i < block.count; i++) {
        rows->labels[rows->count + i] = 0;
        /* An empty row among queries has a number, so that the later answers stay in line. */
        rows->batches->last_number += 1 + (file->reading.like ? block.empty_rows[i] : 0);
        rows->numbers[rows->count + i] = rows->batches->last_number;
    }
    for (int64_t k = 0; k < file->input_count; k++) {
        if (file->inputs[k].levels) {
            TOISE_TRY(put_indicators(context, rows, &block, &file->inputs[k]));
        } else if (file->roles[file->inputs[k].column] != ROLE_NUMBER) {
            TOISE_TRY(put_typed_cells(context, rows, &block, &file->inputs[k]));
        }
    }
    if (file->weight >= 0) {
        TOISE_TRY(put_weights(context, rows, &block));
    }
    if (file->time >= 0) {
        TOISE_TRY(put_times(context, rows, &block));
    }
    const bool complete = toise_is_finite(toise_rows(block.numbers, 0, block.count));
    for (int64_t i = 0; i < block.count && !complete; i++) {
        TOISE_TRY(check_row(context, rows, &block, i));
    }
    if (file->group >= 0) {
        TOISE_TRY(put_groups(context, rows, &block));
    }
    if (file->id >= 0) {
        TOISE_TRY(put_ids(context, rows, &block));
    }
    if (file->label >= 0) {
        TOISE_TRY(put_labels(context, rows, &block, rows->count));
    } else if (rows->batches->label_file) {
        TOISE_TRY(blame_file(context, rows->batches->label_file->path,
                             read_label_file(context, rows, block.count)));
    }
    rows->count += block.count;
    return TOISE_OK;
}
