/* Counts the numbers and words in a file's first rows. */
#include "evidence.h"

#include <string.h>

bool is_integer(toise_cell cell)
{
    double number;
    return toise_read_number(cell, '.', &number) && !memchr(cell.text, '.', (size_t)cell.length);
}

static bool are_equal(toise_cell a, toise_cell b)
{
    return a.length == b.length && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

toise_status find_numeric_columns(toise_context *context, layout *table)
{
    TOISE_SCRATCH(context, table->numeric, table->columns);
    TOISE_SCRATCH(context, table->formatted, table->columns);
    int64_t last = table->sample->count - 1;
    while (last > 0 && !fits(table, last)) {
        last--;
    }
    for (int64_t j = 0; j < table->columns; j++) {
        int64_t values = 0;
        int64_t words = 0;
        for (int64_t i = (last + 1) / 2; i <= last; i++) {
            if (fits(table, i)) {
                const toise_cell cell = row_at(table, i)->cells[j];
                const bool is_formatted = csv_is_word(cell) && toise_is_date_or_quantity(cell);
                table->formatted[j] |= is_formatted;
                values += csv_is_value(cell) || is_formatted;
                words += csv_is_word(cell) && !is_formatted;
            }
        }
        table->numeric[j] = 3 * values > 2 * words; /* Over 40 % of the filled cells. */
        table->numeric_count += table->numeric[j];
    }
    return TOISE_OK;
}

tally count_cells(const layout *table, int64_t row)
{
    tally found = {0};
    for (int64_t j = 0; j < row_at(table, row)->count; j++) {
        const toise_cell cell = row_at(table, row)->cells[j];
        const bool numeric = j < table->columns && table->numeric[j];
        const bool is_formatted = numeric && table->formatted[j] && toise_is_date_or_quantity(cell);
        found.numbers += numeric && (csv_is_value(cell) || is_formatted);
        found.words += numeric && csv_is_word(cell) && !is_formatted;
        found.filled += cell.length > 0 || cell.verbatim;
        found.quoted += cell.verbatim;
    }
    return found;
}

bool recurs_below(const layout *table, int64_t row, int64_t column)
{
    for (int64_t i = row + 1; i < table->sample->count; i++) {
        if (fits(table, i) &&
            are_equal(row_at(table, i)->cells[column], row_at(table, row)->cells[column])) {
            return true;
        }
    }
    return false;
}

bool has_recurring_word(const layout *table, int64_t row)
{
    for (int64_t j = 0; j < table->columns; j++) {
        if (!table->numeric[j] && csv_is_word(row_at(table, row)->cells[j]) &&
            recurs_below(table, row, j)) {
            return true;
        }
    }
    return false;
}
