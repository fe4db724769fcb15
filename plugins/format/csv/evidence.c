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
    int64_t last = table->sample->count - 1;
    while (last > 0 && !fits(table, last)) {
        last--;
    }
    for (int64_t j = 0; j < table->columns; j++) {
        int64_t balance = 0;
        for (int64_t i = (last + 1) / 2; i <= last; i++) {
            if (fits(table, i)) {
                const toise_cell cell = row_at(table, i)->cells[j];
                balance += csv_is_value(cell) ? 3 : -2 * csv_is_word(cell);
            }
        }
        table->numeric[j] = balance > 0;
        table->numeric_count += balance > 0;
    }
    return TOISE_OK;
}

tally count_cells(const layout *table, int64_t row)
{
    tally found = {0};
    for (int64_t j = 0; j < row_at(table, row)->count; j++) {
        const toise_cell cell = row_at(table, row)->cells[j];
        const bool numeric = j < table->columns && table->numeric[j];
        found.numbers += numeric && csv_is_value(cell);
        found.words += numeric && csv_is_word(cell);
        found.filled += cell.length > 0;
        found.quoted += cell.length > 0 && cell.verbatim;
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

/* ---- A header that looks like data ---- */

static toise_status is_known_name(toise_context *context, const layout *table, toise_cell cell,
                                  bool *known)
{
    const char *name;
    TOISE_TRY(toise_sprintf(context, &name, "%.*s", (int)cell.length, cell.text));
    *known = toise_map_find(table->reading->known_names, name) >= 0 ||
             toise_cell_is(cell, "label") || toise_cell_is(cell, "class") ||
             toise_cell_is(cell, "target") || toise_cell_is(cell, "id") ||
             toise_cell_is(cell, "rownames");
    return TOISE_OK;
}

/* How many cells count 0, 1, 2, as pandas names its columns; an empty one may come first. */
static int64_t count_counting(const csv_row *row)
{
    const int64_t skipped = row->cells[0].length == 0;
    int64_t j = skipped;
    for (; j < row->count; j++) {
        double number;
        if (!is_integer(row->cells[j]) || !toise_read_number(row->cells[j], '.', &number) ||
            number != (double)(j - skipped)) {
            break;
        }
    }
    return j;
}

static bool has_only_integers_below(const layout *table, int64_t row)
{
    for (int64_t i = row + 1; i < table->sample->count; i++) {
        for (int64_t j = 0; j < table->columns && fits(table, i); j++) {
            const toise_cell cell = row_at(table, i)->cells[j];
            if (csv_is_number(cell) && !is_integer(cell)) {
                return false;
            }
        }
    }
    return true;
}

static guess guess_counting_row(const layout *table, int64_t row)
{
    const int64_t counting = count_counting(row_at(table, row));
    const int64_t last = table->columns - 1;
    if (counting < 2 || counting < last || row + 1 == table->sample->count) {
        return NOT_HEADER;
    }
    /* 0,1,"a" and 0,1 are likely rows, if their last cell could be a label. */
    const bool may_be_label = counting == last || table->columns == 2;
    if (may_be_label && (counting < 3 || recurs_below(table, row, last) ||
                         !csv_is_word(row_at(table, row)->cells[last]))) {
        return counting > last && !has_only_integers_below(table, row) ? MAYBE_HEADER : NOT_HEADER;
    }
    if (!table->numeric[last] || !has_only_integers_below(table, row)) {
        const bool may_be_row = counting == last || (last == 2 && recurs_below(table, row, last));
        return may_be_row ? MAYBE_HEADER : HEADER;
    }
    const bool like_has_no_header =
        table->reading->like && !toise_map_get(table->reading->like, "names").type;
    return like_has_no_header ? NOT_HEADER : MAYBE_HEADER;
}

/* Whether the number is far outside the range of those below it, or whole while none of them is. */
static bool stands_out(const layout *table, int64_t row, int64_t column, double number)
{
    double low = INFINITY;
    double high = -INFINITY;
    bool has_integers = false;
    for (int64_t i = row + 1; i < table->sample->count; i++) {
        double below;
        if (fits(table, i) && csv_read_number(row_at(table, i)->cells[column], &below)) {
            low = fmin(low, below);
            high = fmax(high, below);
            has_integers |= below == floor(below);
        }
    }
    const double margin = 2 * (high - low) + fmax(fabs(low), fabs(high));
    return number > high + margin || number < low - margin ||
           (number >= 100 && number == floor(number) && !has_integers);
}

/* Wavelengths, years or masses as names: numbers that ascend or descend along the row, and that
 * stand out from their columns or are evenly spaced. The row's words come nowhere below. */
static bool is_scale(const layout *table, int64_t row)
{
    int64_t count = 0;
    double previous = 0;
    double first_step = 0;
    bool all_stand_out = true;
    bool is_even = true;
    for (int64_t j = 0; j < table->columns; j++) {
        double number;
        if (!csv_read_number(row_at(table, row)->cells[j], &number)) {
            continue;
        }
        first_step = count == 1 ? number - previous : first_step;
        if (count > 0 && (number - previous) * first_step <= 0) {
            return false;
        }
        is_even &= number >= 100 && (count == 0 || number - previous == first_step);
        all_stand_out = all_stand_out && stands_out(table, row, j, number);
        previous = number;
        count++;
    }
    const bool has_words = count < row_at(table, row)->filled;
    return table->sample->count > row + 2 && count >= 3 - has_words &&
           (all_stand_out || (is_even && has_words && count >= 3));
}

/* In a table of words, a name comes nowhere in its column, while the values there repeat. One name
 * may be a value too, as in a column "smoker" of smoker and non-smoker. */
static guess guess_among_words(const layout *table, int64_t row)
{
    enum { FEWEST_ROWS = 10 };
    if (table->numeric_count > 0 || table->sample->count < row + FEWEST_ROWS ||
        !fits(table, row + 1)) {
        return NOT_HEADER;
    }
    int64_t names = 0;
    int64_t values = 0;
    for (int64_t j = 0; j < table->columns; j++) {
        const bool recurs = recurs_below(table, row, j);
        values += recurs;
        names +=
            !recurs && csv_is_word(row_at(table, row)->cells[j]) && recurs_below(table, row + 1, j);
    }
    if (values == 0 && names >= 2) {
        return HEADER;
    }
    return names >= values && names > 0 ? MAYBE_HEADER : NOT_HEADER;
}

toise_status guess_header(toise_context *context, const layout *table, int64_t row, guess *found)
{
    *found = guess_among_words(table, row);
    const tally cells = count_cells(table, row);
    const bool above_numbers = cells.numbers + cells.words > 0 ||
                               (cells.filled == table->columns && table->numeric_count > 0);
    const bool alone_in_quotes =
        cells.quoted == cells.filled && above_numbers && !table->dialect->quotes_numbers;
    if (*found == HEADER || (has_recurring_word(table, row) && !alone_in_quotes)) {
        return TOISE_OK;
    }
    int64_t known_count = 0;
    bool known_word = false;
    for (int64_t j = 0; j < table->columns; j++) {
        bool known;
        TOISE_TRY(is_known_name(context, table, row_at(table, row)->cells[j], &known));
        known_count += known;
        known_word |= known && csv_is_word(row_at(table, row)->cells[j]);
    }
    const bool all_words = table->numeric_count == 0 && cells.filled + 1 >= table->columns;
    if (known_word || (known_count == table->columns && known_count > 1)) {
        *found = HEADER;
    } else if (all_words) {
        *found = table->sample->count > 1 ? MAYBE_HEADER : HEADER;
    } else if (alone_in_quotes) {
        *found = MAYBE_HEADER;
    } else if (cells.words > 0) {
        /* Such as 400,402,404,"kind". A word in another column is more likely a slip. */
        const bool ends_with_word = csv_is_word(row_at(table, row)->cells[table->columns - 1]);
        const bool is_slip = cells.words > (ends_with_word && table->numeric[table->columns - 1]);
        *found = is_slip && !is_scale(table, row) ? NOT_HEADER : MAYBE_HEADER;
    } else {
        *found = guess_counting_row(table, row);
        *found = *found == NOT_HEADER && is_scale(table, row) ? MAYBE_HEADER : *found;
    }
    return TOISE_OK;
}
