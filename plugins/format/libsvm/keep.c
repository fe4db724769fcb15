/* Keeps the rows sparse, where that is smaller and no slower. */
#include "reader.h"

#include <toise/rows.h>

enum { ROWS_BETWEEN_POLLS = 1024 };

/* Three arrays in one object, which is filled row by row. */
typedef struct {
    double *values;
    int64_t *starts;
    int32_t *indices;
} compressed_rows;

static toise_status keep_line(toise_context *context, const libsvm_reader *reader, toise_line line,
                              int64_t row, const compressed_rows *rows)
{
    cursor words = start_line(line);
    int64_t column = -1;
    int64_t end = rows->starts[row];
    take_label(&words);
    for (toise_cell word = next_word(&words); word.length > 0; word = next_word(&words)) {
        toise_cell value;
        TOISE_TRY(read_entry(context, reader, words.line, word, &column, &value));
        if (!value.text) {
            continue;
        }
        if (end == reader->entries || !toise_read_number(value, '.', &rows->values[end])) {
            refuse(context, words.line, word, "has no finite number");
            return TOISE_DOMAIN;
        }
        rows->indices[end++] = (int32_t)column;
    }
    rows->starts[row + 1] = end;
    return TOISE_OK;
}

toise_status libsvm_keep(const void *self, toise_context *context, toise_keeping *keeping)
{
    libsvm_reader *reader = keeping->reading->reader;
    const int64_t count = keeping->reading->rows;
    /* Rows that are over a quarter full are quicker to use dense. */
    const bool is_full = 4 * (double)reader->entries > (double)count * (double)reader->width;
    if (keeping->columns != reader->width ||
        (is_full &&
         !toise_is_word(toise_map_get(keeping->reading->options, "storage"), "original"))) {
        return TOISE_OK;
    }
    /* In units of 8 bytes: the values, the starts, and the indices at half the size. */
    const int64_t units = reader->entries + (count + 1) + (reader->entries + 1) / 2;
    compressed_rows rows = {.values = toise_object_new(context, units, sizeof(double), NULL)};
    if (!rows.values) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, rows.values));
    rows.starts = (int64_t *)(rows.values + reader->entries);
    rows.indices = (int32_t *)(rows.starts + count + 1);
    for (int64_t row = 0; row < count; row++) {
        toise_line line;
        int64_t taken = 0;
        TOISE_TRY(toise_lines_take(context, reader->lines, 1, &line, &taken));
        if (!taken) {
            return TOISE_FAIL(context, TOISE_FILE, "the file changed while it was read");
        }
        TOISE_TRY(keep_line(context, reader, line, row, &rows));
        if (row % ROWS_BETWEEN_POLLS == 0) {
            TOISE_TRY(toise_poll(context));
        }
    }
    TOISE_TRY(toise_lines_rewind(context, reader->lines));
    const toise_lent_rows lent = {.size = sizeof lent,
                                  .type = TOISE_FLOAT64,
                                  .values = rows.values,
                                  .rows = count,
                                  .columns = reader->width,
                                  .row_starts = rows.starts,
                                  .indices = rows.indices};
    reader->kept = true;
    return toise_array_lend(context, &lent, rows.values, &keeping->rows);
}
