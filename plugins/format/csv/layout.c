/* Finds what stands above the data: title lines, a header, and rows of units. The rule is that no
 * line with the look of data is ever skipped: if it is faulty, reading it gives the error. */
#include "evidence.h"

static bool looks_like_data(const layout *table, int64_t row)
{
    const tally cells = count_cells(table, row);
    const csv_row *own = row_at(table, row);
    if (!fits(table, row)) {
        /* A line such as "Rows,150" has a number too, but starts with a word. */
        const bool starts_well = table->numeric[0] && own->count > 0 && csv_is_value(own->cells[0]);
        return (starts_well && cells.words <= cells.numbers) ||
               (cells.numbers > 0 && cells.words == 0 && 2 * cells.numbers >= table->numeric_count);
    }
    const bool is_title = table->columns > 1 && own->filled == 1 && csv_is_word(own->cells[0]);
    return !is_title && (cells.words == 0 || 2 * cells.numbers > table->numeric_count ||
                         (cells.numbers > 0 && has_recurring_word(table, row)));
}

static toise_status count_distinct(toise_context *context, const csv_row *row, int64_t *count)
{
    toise_map *seen;
    TOISE_HOLD(context, seen, toise_map_new(context, &seen));
    for (int64_t j = 0; j < row->filled; j++) {
        const char *name;
        TOISE_TRY(
            toise_sprintf(context, &name, "%.*s", (int)row->cells[j].length, row->cells[j].text));
        if (*name) {
            TOISE_TRY(toise_map_set(context, seen, name, toise_boolean(true)));
        }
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
                               ((distinct || csv_is_word(cell)) && recurs_below(table, i, 0)))) {
            return false;
        }
    }
    return true;
}

/* In any column. The nan of a saved gap counts too, but not in the last, as labels have no unit. */
static bool has_number(const csv_row *row)
{
    bool found = false;
    for (int64_t j = 0; j < row->count && !found; j++) {
        found = csv_is_number(row->cells[j]) ||
                (j < row->count - 1 && toise_cell_is(row->cells[j], "nan"));
    }
    return found;
}

static bool is_all_quoted(const layout *table, int64_t row)
{
    return count_cells(table, row).quoted == table->columns;
}

/* Of several rows, the header has the most distinct cells: units and group names repeat. But
 * numbers below a row that alone is in quotes are data. */
static toise_status choose_header(toise_context *context, const layout *table, int64_t first,
                                  int64_t *header)
{
    int64_t most = table->columns / 2;
    for (int64_t i = 0; i < first; i++) {
        const csv_row *row = row_at(table, i);
        if (*header >= 0 && is_all_quoted(table, *header) && !is_all_quoted(table, i) &&
            has_number(row)) {
            break;
        }
        const bool one_short = i == first - 1 && row->count == table->columns - 1 &&
                               row->count > 1 && has_row_names(table, first, true);
        int64_t distinct = 0;
        if (fits(table, i) || one_short) {
            TOISE_TRY(count_distinct(context, row, &distinct));
        }
        const bool is_last_candidate = *header < 0 && i == first - 1 && distinct > 0 &&
                                       (row->filled > 1 || table->columns == 1);
        if (distinct > most || is_last_candidate) {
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
    const int64_t absent = row->count < table->columns ? 1 : 0; /* R does not name row names. */
    toise_list *names;
    TOISE_HOLD(context, names, toise_list_new(context, &names));
    for (int64_t j = 0; j < table->columns; j++) {
        const toise_cell cell = j < absent ? (toise_cell){.text = ""} : row->cells[j - absent];
        const char *name;
        TOISE_TRY(toise_sprintf(context, &name, "%.*s", (int)cell.length, cell.text));
        TOISE_TRY(toise_list_add(context, names, toise_string(name)));
    }
    table->reading->names = names;
    table->reading->row_names = table->columns > 1 && has_row_names(table, first, false) &&
                                csv_names_rows(toise_list_get(names, 0));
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

/* Such as nan,nan,"odd": the features are all missing, and the last cell is the label. */
static bool has_only_gaps(const layout *table, int64_t row)
{
    bool only_gaps = fits(table, row) && table->columns > 1;
    for (int64_t j = 0; j < table->columns - 1 && only_gaps; j++) {
        const toise_cell cell = row_at(table, row)->cells[j];
        only_gaps = !table->numeric[j] || (cell.length > 0 && toise_is_missing(cell));
    }
    return only_gaps && table->numeric_count > table->numeric[table->columns - 1];
}

/* Skips the rows of units below the header. A row is data if it has a number, or a word that comes
 * again in its column, as a label does. */
static int64_t skip_units(const layout *table, int64_t row, int64_t end)
{
    while (row < end && count_cells(table, row).numbers == 0 && !has_number(row_at(table, row)) &&
           !has_only_gaps(table, row) && !(fits(table, row) && has_recurring_word(table, row))) {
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
    /* If no row looks like data, take the second for the first, so that reading it gives an error
     * that says what is wrong. */
    if (*first == table->sample->count) {
        *first = table->sample->count > 1 ? 1 : 0;
    }
    TOISE_TRY(choose_header(context, table, *first, header));
    guess found = HEADER;
    if (*header >= 0) {
        found = count_cells(table, *header).numbers > 0 ? MAYBE_HEADER : HEADER;
        *first = skip_units(table, *header + 1, *first);
    } else if (fits(table, *first)) {
        if (!is_certain) {
            TOISE_TRY(guess_header(context, table, *first, &found));
        }
        if (found != NOT_HEADER) {
            *header = (*first)++;
        }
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
