/* What a cell holds: a number, a truth, a word or a gap. */
#include "dialect.h"

bool csv_read_number(toise_cell cell, double *number)
{
    cell = toise_without_blanks(cell);
    return toise_read_number(cell, '.', number) ||
           (toise_read_number(cell, ',', number) && cell.text[0] != ',' &&
            cell.text[cell.length - 1] != ',');
}

bool csv_is_number(toise_cell cell)
{
    double number;
    return csv_read_number(cell, &number);
}

bool csv_is_value(toise_cell cell)
{
    cell = toise_without_blanks(cell);
    return csv_is_number(cell) || toise_cell_is(cell, "true") || toise_cell_is(cell, "false");
}

bool csv_is_word(toise_cell cell)
{
    return !csv_is_value(cell) && !toise_is_missing(cell);
}

int64_t csv_count_numbers(const csv_row *row)
{
    int64_t count = 0;
    for (int64_t j = 0; j < row->count; j++) {
        count += csv_is_number(row->cells[j]);
    }
    return count;
}
