/* Columns in memory, as a format of the table builder. */
#include "cells/cells.h"
#include "table/table.h"

static toise_status open_columns(const void *self, toise_context *context, toise_reading *reading)
{
    const memory_table *given = self;
    toise_list *names;
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    for (int64_t j = 0; j < given->count; j++) {
        const toise_column *column = &given->columns[j];
        if ((!column->numbers && !column->texts) || !column->name != !given->columns->name) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "column %lld needs numbers or texts, and a name if others have one",
                              (long long)j + 1);
        }
        if (column->name) {
            TOISE_TRY(toise_list_add(context, names, toise_string(column->name)));
        }
    }
    reading->names = toise_list_count(names) > 0 ? names : NULL;
    reading->rows = given->rows;
    reading->columns = given->count;
    reading->label = given->count - 1;
    reading->label_is_guess = true;
    /* The reader is the position of the next row. */
    reading->reader = toise_object_new(context, 1, sizeof(int64_t), NULL);
    return reading->reader ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status read_column(toise_context *context, const toise_column *column, int64_t first,
                                const toise_block *block, int64_t j)
{
    char *room;
    const bool writes_numbers = column->numbers && block->text_at[j] >= 0;
    TOISE_SCRATCH(context, room, writes_numbers ? block->count * TOISE_NUMBER_ROOM : 0);
    for (int64_t i = 0; i < block->count; i++) {
        toise_cell cell = {.text = ""};
        if (column->numbers && !writes_numbers) {
            toise_row(block->numbers, i)[block->number_at[j]] = column->numbers[first + i];
            continue;
        }
        if (column->numbers && isfinite(column->numbers[first + i])) {
            cell.text = room + i * TOISE_NUMBER_ROOM;
            cell.length =
                toise_write_number(column->numbers[first + i], room + i * TOISE_NUMBER_ROOM);
        } else if (!column->numbers && column->texts[first + i]) {
            cell = cell_of(column->texts[first + i]);
            cell.verbatim = true;
        }
        TOISE_TRY(toise_put_cell(context, block, i, j, cell));
    }
    return TOISE_OK;
}

static toise_status read_columns(const void *self, toise_context *context, toise_block *block)
{
    const memory_table *given = self;
    int64_t *position = block->reading->reader;
    const int64_t left = given->rows - *position;
    block->count = left < block->numbers.rows ? left : block->numbers.rows;
    for (int64_t j = 0; j < given->count; j++) {
        if (block->number_at[j] >= 0 || block->text_at[j] >= 0) {
            TOISE_TRY(read_column(context, &given->columns[j], *position, block, j));
        }
    }
    *position += block->count;
    return TOISE_OK;
}

const toise_format memory_format = {.name = "columns", .open = open_columns, .read = read_columns};
