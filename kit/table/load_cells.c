/* Files whose lines name things, such as pairs of rows: their cells as text, with no roles. */
#include "files/formats.h"
#include "table/table.h"

#include <stdlib.h>
#include <toise/file.h>

static toise_status add_line(toise_context *context, const toise_block *block, int64_t row,
                             toise_list *lines)
{
    toise_list *line;
    TOISE_HOLD(context, line, toise_list_new(context, &line));
    TOISE_TRY(toise_list_add(context, line, toise_number((double)llabs(block->lines[row]))));
    for (int64_t j = 0; j < block->text_count && table_text(block, row, j).text; j++) {
        const toise_cell cell = table_text(block, row, j);
        const char *text;
        TOISE_TRY(toise_sprintf(context, &text, "%.*s", (int)cell.length, cell.text));
        TOISE_TRY(toise_list_add(context, line, toise_string(text)));
    }
    return toise_list_add(context, lines, toise_list_value(line));
}

static toise_status add_block(void *lines, toise_context *context, table *file,
                              const toise_block *block, bool *enough)
{
    for (int64_t i = 0; i < block->count; i++) {
        TOISE_TRY(add_line(context, block, i, lines));
    }
    return TOISE_OK;
}

static toise_status load_cells(toise_context *context, const char *path, const toise_map *given,
                               int64_t most, toise_list **lines)
{
    if (most < 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "at least one cell of each line must be wanted");
    }
    toise_map *options;
    table *file;
    toise_list *found;
    TOISE_HOLD(context, options,
               toise_resolve_options(context, "load", toise_load_options(), given, NULL, &options));
    const toise_reading wanted = {.options = options, .loose_columns = most};
    TOISE_TRY(table_open(context, &(table_origin){.path = path}, &wanted, &file));
    TOISE_TRY(toise_hold(context, file));
    TOISE_HOLD(context, found, toise_list_new(context, &found));
    file->text_count = file->reading.columns < most ? file->reading.columns : most;
    for (int64_t j = 0; j < file->reading.columns; j++) {
        file->number_at[j] = -1;
        file->text_at[j] = j < most ? j : -1;
    }
    TOISE_TRY(table_survey(context, file, add_block, found));
    *lines = toise_retain(found);
    return TOISE_OK;
}

toise_status toise_load_cells(toise_context *context, const char *path, const toise_map *options,
                              int64_t most, toise_list **lines)
{
    *lines = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    return blame_file(context, path,
                      toise_rewind(context, mark, load_cells(context, path, options, most, lines)));
}
