/* Finds what stands above the data: title lines, a header, and rows of units. The rule is that no
 * line with the look of data is ever skipped: if it is faulty, reading it gives the error. */
#include "dialect.h"

#include <string.h>

typedef struct {
    const csv_sample *sample;
    const csv_dialect *dialect;
    toise_reading *reading;
    int64_t columns;
    bool *numeric; /* The columns in which the last rows have mostly numbers. */
    int64_t numeric_count;
} layout;

/* A row's cells, counted against the columns below. */
typedef struct {
    int64_t numbers; /* In numeric columns. */
    int64_t words;   /* In numeric columns. */
    int64_t filled;
    int64_t quoted;
} tally;

static bool is_value(toise_cell cell)
{
    return csv_is_number(cell) || cell_is(cell, "true") || cell_is(cell, "false");
}

static bool is_word(toise_cell cell)
{
    return !is_value(cell) && !toise_is_missing(cell);
}

static bool is_integer(toise_cell cell)
{
    double number;
    return toise_read_number(cell, '.', &number) && !memchr(cell.text, '.', (size_t)cell.length);
}

static bool are_equal(toise_cell a, toise_cell b)
{
    return a.length == b.length && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

static const csv_row *row_at(const layout *table, int64_t row)
{
    return &table->sample->rows[row];
}

static bool fits(const layout *table, int64_t row)
{
    return csv_fits(row_at(table, row), table->columns);
}

static toise_status find_numeric_columns(toise_context *context, layout *table)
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
                balance += is_value(cell) ? 3 : -2 * is_word(cell);
            }
        }
        table->numeric[j] = balance > 0;
        table->numeric_count += balance > 0;
    }
    return TOISE_OK;
}

static tally count_cells(const layout *table, int64_t row)
{
    tally found = {0};
    for (int64_t j = 0; j < row_at(table, row)->count; j++) {
        const toise_cell cell = row_at(table, row)->cells[j];
        const bool numeric = j < table->columns && table->numeric[j];
        found.numbers += numeric && is_value(cell);
        found.words += numeric && is_word(cell);
        found.filled += cell.length > 0;
        found.quoted += cell.length > 0 && cell.verbatim;
    }
    return found;
}

static bool recurs_below(const layout *table, int64_t row, int64_t column)
{
    for (int64_t i = row + 1; i < table->sample->count; i++) {
        if (fits(table, i) &&
            are_equal(row_at(table, i)->cells[column], row_at(table, row)->cells[column])) {
            return true;
        }
    }
    return false;
}

/* Whether a word of a full row comes again in its column, as a label does and a name does not. */
static bool has_recurring_word(const layout *table, int64_t row)
{
    for (int64_t j = 0; j < table->columns; j++) {
        if (!table->numeric[j] && is_word(row_at(table, row)->cells[j]) &&
            recurs_below(table, row, j)) {
            return true;
        }
    }
    return false;
}

static bool looks_like_data(const layout *table, int64_t row)
{
    const tally cells = count_cells(table, row);
    const csv_row *own = row_at(table, row);
    if (!fits(table, row)) {
        /* A line such as "Rows,150" has a number too, but starts with a word. */
        const bool starts_well = table->numeric[0] && own->count > 0 && is_value(own->cells[0]);
        return (starts_well && cells.words <= cells.numbers) ||
               (cells.numbers > 0 && cells.words == 0 && 2 * cells.numbers >= table->numeric_count);
    }
    const bool is_title = table->columns > 1 && own->filled == 1 && is_word(own->cells[0]);
    return !is_title && (cells.words == 0 || 2 * cells.numbers > table->numeric_count ||
                         (cells.numbers > 0 && has_recurring_word(table, row)));
}

/* ---- A header that looks like data ---- */

static toise_status is_known_name(toise_context *context, const layout *table, toise_cell cell,
                                  bool *known)
{
    const char *name;
    TOISE_TRY(toise_sprintf(context, &name, "%.*s", (int)cell.length, cell.text));
    *known = toise_map_find(table->reading->known_names, name) >= 0 || cell_is(cell, "label") ||
             cell_is(cell, "class") || cell_is(cell, "target");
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

typedef enum { NOT_HEADER, MAYBE_HEADER, HEADER } guess;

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
                         !is_word(row_at(table, row)->cells[last]))) {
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

static toise_status guess_header(toise_context *context, const layout *table, int64_t row,
                                 guess *found)
{
    *found = NOT_HEADER;
    if (has_recurring_word(table, row)) {
        return TOISE_OK;
    }
    int64_t known_count = 0;
    bool known_word = false;
    for (int64_t j = 0; j < table->columns; j++) {
        bool known;
        TOISE_TRY(is_known_name(context, table, row_at(table, row)->cells[j], &known));
        known_count += known;
        known_word |= known && is_word(row_at(table, row)->cells[j]);
    }
    const tally cells = count_cells(table, row);
    const bool all_words = table->numeric_count == 0 && cells.filled + 1 >= table->columns;
    const bool alone_in_quotes = cells.quoted == cells.filled && !table->dialect->quotes_numbers;
    if (known_word || (known_count == table->columns && known_count > 1)) {
        *found = HEADER;
    } else if (all_words) {
        *found = table->sample->count > 1 ? MAYBE_HEADER : HEADER;
    } else if (cells.words > 0 || (alone_in_quotes && cells.numbers > 0)) {
        /* Such as 400,402,404,"kind". A word in another column is more likely a slip. */
        const bool ends_with_word = is_word(row_at(table, row)->cells[table->columns - 1]);
        const bool is_slip = cells.words > (ends_with_word && table->numeric[table->columns - 1]);
        *found = is_slip ? NOT_HEADER : MAYBE_HEADER;
    } else {
        *found = guess_counting_row(table, row);
    }
    return TOISE_OK;
}

/* ---- The lines above the data ---- */

static toise_status count_distinct(toise_context *context, const csv_row *row, int64_t *count)
{
    toise_map *seen;
    TOISE_HOLD(context, seen, toise_map_new(context, &seen));
    for (int64_t j = 0; j < row->filled; j++) {
        const char *name;
        TOISE_TRY(
            toise_sprintf(context, &name, "%.*s", (int)row->cells[j].length, row->cells[j].text));
        TOISE_TRY(*name ? toise_map_set(context, seen, name, toise_boolean(true)) : TOISE_OK);
    }
    *count = toise_map_count(seen);
    return TOISE_OK;
}

/* Row names are words or integers. With `distinct`, none may come twice. */
static bool has_row_names(const layout *table, int64_t first, bool distinct)
{
    for (int64_t i = first; i < table->sample->count; i++) {
        const toise_cell cell = fits(table, i) ? row_at(table, i)->cells[0] : (toise_cell){0};
        if (fits(table, i) && ((csv_is_number(cell) && !is_integer(cell)) ||
                               ((distinct || is_word(cell)) && recurs_below(table, i, 0)))) {
            return false;
        }
    }
    return true;
}

/* Of several rows, the header has the most distinct cells: units and group names repeat. */
static toise_status choose_header(toise_context *context, const layout *table, int64_t first,
                                  int64_t *header)
{
    int64_t most = table->columns / 2;
    for (int64_t i = 0; i < first; i++) {
        const csv_row *row = row_at(table, i);
        const bool one_short = i == first - 1 && row->count == table->columns - 1 &&
                               row->count > 1 && has_row_names(table, first, true);
        int64_t distinct = 0;
        if (fits(table, i) || one_short) {
            TOISE_TRY(count_distinct(context, row, &distinct));
        }
        const bool is_only_hope = *header < 0 && i == first - 1 && distinct > 0 &&
                                  (row->filled > 1 || table->columns == 1);
        if (distinct > most || is_only_hope) {
            most = distinct;
            *header = i;
        }
    }
    /* A header of another width would leave its names to the wrong columns. */
    if (*header < 0 && first > 0 && row_at(table, first - 1)->filled > 1 &&
        !fits(table, first - 1) && 2 * row_at(table, first - 1)->filled > table->columns) {
        return csv_refuse_width(context, table->sample->lines[first - 1], row_at(table, first - 1),
                                table->columns);
    }
    return TOISE_OK;
}

static toise_status take_names(toise_context *context, const layout *table, int64_t header,
                               int64_t first)
{
    const csv_row *row = row_at(table, header);
    const int64_t absent = row->count < table->columns;
    toise_list *names;
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    for (int64_t j = 0; j < table->columns; j++) {
        const toise_cell cell = j < absent ? (toise_cell){.text = ""} : row->cells[j - absent];
        const char *name;
        TOISE_TRY(toise_sprintf(context, &name, "%.*s", (int)cell.length, cell.text));
        TOISE_TRY(toise_list_add(context, names, toise_string(name)));
    }
    const toise_value name = toise_list_get(names, 0);
    table->reading->names = names;
    table->reading->row_names = table->columns > 1 && has_row_names(table, first, false) &&
                                (!*name.string || toise_is_word(name, "Unnamed: 0"));
    return TOISE_OK;
}

static toise_status warn_of_line(toise_context *context, const layout *table, int64_t row,
                                 const char *doubt)
{
    const char *text;
    TOISE_TRY(
        toise_sprintf(context, &text, "line %lld %s", (long long)table->sample->lines[row], doubt));
    return toise_list_add(context, table->reading->warnings, toise_string(text));
}

/* Below the header, one number or a label that comes again makes a row data. */
static int64_t skip_units(const layout *table, int64_t row, int64_t end)
{
    while (row < end && count_cells(table, row).numbers == 0 &&
           !(fits(table, row) && has_recurring_word(table, row))) {
        row++;
    }
    return row;
}

static toise_status find_header(toise_context *context, const layout *table, bool is_certain,
                                int64_t *header, int64_t *first)
{
    while (*first < table->sample->count && !looks_like_data(table, *first)) {
        ++*first;
    }
    /* If nothing looks like data, the last rows do not parse, and their errors say why. */
    *first = *first < table->sample->count ? *first : table->sample->count > 1;
    TOISE_TRY(choose_header(context, table, *first, header));
    guess found = HEADER;
    if (*header >= 0) {
        found = count_cells(table, *header).numbers > 0 ? MAYBE_HEADER : HEADER;
        *first = skip_units(table, *header + 1, *first);
    } else if (fits(table, *first)) {
        TOISE_TRY(is_certain ? TOISE_OK : guess_header(context, table, *first, &found));
        *header = found == NOT_HEADER ? -1 : (*first)++;
    }
    if (found == MAYBE_HEADER && !is_certain) {
        TOISE_TRY(warn_of_line(context, table, *header,
                               "is taken for a header: set `header` to true or false"));
    }
    if (*first - 1 > *header) {
        TOISE_TRY(warn_of_line(context, table, *first - 1, "is not data, and is skipped"));
    }
    return TOISE_OK;
}

toise_status csv_find_layout(toise_context *context, const csv_sample *sample,
                             const csv_dialect *dialect, toise_reading *reading, int64_t *first)
{
    layout table = {
        .sample = sample, .dialect = dialect, .reading = reading, .columns = sample->columns};
    const toise_value wanted = toise_map_get(reading->options, "header");
    int64_t header = -1;
    *first = 0;
    if (!wanted.type || wanted.boolean) {
        TOISE_TRY(find_numeric_columns(context, &table));
        TOISE_TRY(find_header(context, &table, wanted.type, &header, first));
    }
    if (header >= 0) {
        TOISE_TRY(take_names(context, &table, header, *first));
    }
    TOISE_TRY(toise_map_set(context, reading->report, "header", toise_boolean(header >= 0)));
    return toise_map_set(context, reading->report, "skipped",
                         toise_number((double)(*first - (header >= 0))));
}
