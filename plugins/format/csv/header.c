/* Guesses whether a row that looks like data is a header after all. */
#include "evidence.h"

/* Numbers that name columns, such as years or wavelengths, are seldom smaller. */
enum { LEAST_NUMERIC_NAME = 100 };

static toise_status is_known_name(toise_context *context, const layout *table, toise_cell cell,
                                  bool *known)
{
    const char *name;
    TOISE_TRY(toise_sprintf(context, &name, "%.*s", (int)cell.length, cell.text));
    *known = toise_map_find(table->reading->known_names, name) >= 0 ||
             toise_cell_is(cell, "label") || toise_cell_is(cell, "class") ||
             toise_cell_is(cell, "target") || toise_cell_is(cell, "id") ||
             toise_cell_is(cell, "text") || toise_cell_is(cell, "rownames");
    return TOISE_OK;
}

/* How many leading cells read 0, 1, 2 and so on, which is how pandas names columns. An empty cell
 * may come first. */
static int64_t count_numbered_cells(const csv_row *row)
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

static guess guess_numbered_row(const layout *table, int64_t row)
{
    const int64_t numbered = count_numbered_cells(row_at(table, row));
    const int64_t last = table->columns - 1;
    if (numbered < 2 || numbered < last || row + 1 == table->sample->count) {
        return NOT_HEADER;
    }
    /* 0,1,"a" and 0,1 are likely rows, if their last cell could be a label. */
    const bool may_be_label = numbered == last || table->columns == 2;
    if (may_be_label && (numbered < 3 || recurs_below(table, row, last) ||
                         !csv_is_word(row_at(table, row)->cells[last]))) {
        return numbered > last && !has_only_integers_below(table, row) ? MAYBE_HEADER : NOT_HEADER;
    }
    if (!table->numeric[last] || !has_only_integers_below(table, row)) {
        const bool may_be_row = numbered == last || (last == 2 && recurs_below(table, row, last));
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
           (number >= LEAST_NUMERIC_NAME && number == floor(number) && !has_integers);
}

/* Wavelengths, years or masses as names: numbers that ascend or descend along the row, and that
 * stand out from their columns or are evenly spaced. The row's words come nowhere below. */
static bool is_numeric_header(const layout *table, int64_t row)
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
        is_even &= number >= LEAST_NUMERIC_NAME && (count == 0 || number - previous == first_step);
        all_stand_out = all_stand_out && stands_out(table, row, j, number);
        previous = number;
        count++;
    }
    const bool has_words = count < row_at(table, row)->filled;
    return table->sample->count > row + 2 && count >= (has_words ? 2 : 3) &&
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
        /* A header such as 400,402,404,"kind" ends with its only word. A word in any other numeric
         * column is more likely a typo in a row of data. */
        const bool ends_with_word = csv_is_word(row_at(table, row)->cells[table->columns - 1]);
        const bool is_typo = cells.words > (ends_with_word && table->numeric[table->columns - 1]);
        *found = is_typo && !is_numeric_header(table, row) ? NOT_HEADER : MAYBE_HEADER;
    } else {
        *found = guess_numbered_row(table, row);
        if (*found == NOT_HEADER && is_numeric_header(table, row)) {
            *found = MAYBE_HEADER;
        }
    }
    return TOISE_OK;
}
