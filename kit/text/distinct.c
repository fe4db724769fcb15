#include "text/distinct.h"

#include <math.h>
#include <toise/random.h>

/* Numbers the cells, through a hash table of their numbers plus one. */
static toise_status number_cells(toise_context *context, toise_matrix cells, double *found,
                                 distinct_texts *distinct)
{
    const double empty = toise_cell_hash("", 0);
    const uint64_t slot_count = 2 * (uint64_t)cells.rows;
    int64_t *slots = NULL;
    TOISE_SCRATCH(context, slots, (int64_t)slot_count);
    for (int64_t i = 0; i < cells.rows; i++) {
        const double cell = isnan(*toise_row(cells, i)) ? empty : *toise_row(cells, i);
        uint64_t at = toise_hash_bytes(&cell, sizeof cell, 0) % slot_count;
        while (slots[at] > 0 && found[slots[at] - 1] != cell) {
            at = at + 1 < slot_count ? at + 1 : 0;
        }
        if (slots[at] == 0) {
            found[distinct->count] = cell;
            distinct->first_rows[distinct->count++] = i;
            slots[at] = distinct->count;
        }
        distinct->text_of_row[i] = slots[at] - 1;
    }
    return TOISE_OK;
}

toise_status distinct_find(toise_context *context, toise_matrix cells, distinct_texts *distinct)
{
    *distinct = (distinct_texts){0};
    double *found = NULL;
    TOISE_SCRATCH(context, found, cells.rows);
    TOISE_SCRATCH(context, distinct->first_rows, cells.rows);
    TOISE_SCRATCH(context, distinct->text_of_row, cells.rows);
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, number_cells(context, cells, found, distinct)));
    TOISE_SCRATCH(context, distinct->texts, distinct->count);
    return toise_texts_find(context, toise_view(found, distinct->count, 1), distinct->texts);
}
