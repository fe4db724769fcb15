/* Finds a file's delimiter and width from its first rows. */
#include "dialect.h"

#include <string.h>

enum { SAMPLE_ROWS = 200, FEWEST_ROWS = 8, SAMPLE_BYTES = 1 << 19 };

bool csv_read_number(toise_cell cell, double *number)
{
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
    return csv_is_number(cell) || toise_cell_is(cell, "true") || toise_cell_is(cell, "false");
}

bool csv_is_word(toise_cell cell)
{
    return !csv_is_value(cell) && !toise_is_missing(cell);
}

static int64_t count_numbers(const csv_row *row)
{
    int64_t count = 0;
    for (int64_t j = 0; j < row->count; j++) {
        count += csv_is_number(row->cells[j]);
    }
    return count;
}

static toise_status add_row(toise_context *context, char delimiter, toise_line line,
                            csv_sample *sample)
{
    char *copy = toise_scratch_raw(context, line.length + 1 + toise_line_room(line.length), 1);
    if (!copy) {
        return TOISE_NO_MEMORY;
    }
    line.text = memcpy(copy, line.text, (size_t)line.length + 1);
    char *room = copy + line.length + 1;
    csv_row *row = &sample->rows[sample->count];
    /* A misplaced quote gets its message when the row is read. */
    csv_split(delimiter, line, room, row);
    if (row->count > TOISE_MAX_COLUMNS) {
        return TOISE_FAIL(context, TOISE_INVALID, "line %lld has %lld columns; the limit is %d",
                          (long long)line.number, (long long)row->count, TOISE_MAX_COLUMNS);
    }
    *row = (csv_row){.capacity = row->count};
    TOISE_SCRATCH(context, row->cells, row->capacity);
    csv_split(delimiter, line, room, row);
    sample->lines[sample->count++] = line.number;
    return TOISE_OK;
}

/* Rows with numbers outvote titles, and a line of one cell counts only if all are so. */
static int64_t common_width(const csv_sample *sample)
{
    int64_t votes[SAMPLE_ROWS] = {0};
    int64_t best = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        int64_t first = 0;
        while (sample->rows[first].count != sample->rows[i].count) {
            first++;
        }
        const int64_t numbers = count_numbers(&sample->rows[i]);
        votes[first] += sample->rows[i].count < 2 ? 0 : 1 + (numbers < 2 ? numbers : 2);
        best = votes[first] > votes[best] ? first : best;
    }
    /* Delimiters at the end of every row make no column. */
    int64_t width = 1;
    for (int64_t i = 0; i < sample->count; i++) {
        const csv_row *row = &sample->rows[i];
        width = row->count == sample->rows[best].count && row->filled > width ? row->filled : width;
    }
    return width;
}

static toise_status take_sample(toise_context *context, toise_line_reader *lines, char delimiter,
                                csv_sample *sample)
{
    *sample = (csv_sample){0};
    TOISE_SCRATCH(context, sample->rows, SAMPLE_ROWS);
    TOISE_SCRATCH(context, sample->lines, SAMPLE_ROWS);
    TOISE_TRY(toise_lines_rewind(context, lines));
    int64_t bytes = 0;
    while (sample->count < (bytes < SAMPLE_BYTES ? SAMPLE_ROWS : FEWEST_ROWS)) {
        toise_line line;
        int64_t count;
        const toise_status status = toise_lines_take(context, lines, 1, &line, &count);
        /* Under another delimiter, the quote may be closed. */
        if (status != TOISE_OK && !(toise_lines_unclosed(lines) && sample->count > 0)) {
            return status;
        }
        if (count == 0) {
            break;
        }
        TOISE_TRY(add_row(context, delimiter, line, sample));
        bytes += line.length;
    }
    sample->columns = common_width(sample);
    return TOISE_OK;
}

typedef struct {
    int64_t rows;    /* Of the common width. */
    int64_t numbers; /* In those rows. */
    bool splits;     /* Most of the last rows have several cells. */
    bool even;       /* The last rows all have the common width. */
    bool strays;     /* Some quote stands inside a cell that it did not open. */
} merit;

static bool has_stray_quote(const csv_row *row)
{
    for (int64_t j = 0; j < row->count; j++) {
        const toise_cell cell = row->cells[j];
        if (!cell.verbatim && cell.length > 0 && memchr(cell.text, '"', (size_t)cell.length)) {
            return true;
        }
    }
    return false;
}

static toise_status try_delimiter(toise_context *context, toise_line_reader *lines, char delimiter,
                                  merit *found)
{
    csv_sample sample;
    const toise_status status = take_sample(context, lines, delimiter, &sample);
    if (status != TOISE_OK) {
        return toise_lines_unclosed(lines) ? TOISE_OK : status;
    }
    int64_t split = 0;
    found->even = true;
    for (int64_t i = 0; i < sample.count; i++) {
        const bool fits = csv_fits(&sample.rows[i], sample.columns);
        found->rows += fits;
        found->numbers += fits ? count_numbers(&sample.rows[i]) : 0;
        found->strays |= has_stray_quote(&sample.rows[i]);
        found->even &= fits || i < sample.count / 4;
        split += sample.rows[i].count > 1 && i >= sample.count / 2;
    }
    found->splits = 2 * split >= sample.count - sample.count / 2 && sample.columns > 1;
    return TOISE_OK;
}

/* The best delimiter frees the most numbers, unless it takes them from inside another's quotes. */
static bool is_better(merit own, merit best, bool blanks)
{
    const merit clean = own.strays ? best : own;
    if (own.strays != best.strays && clean.even && clean.numbers > 0) {
        return best.strays;
    }
    if (blanks) {
        return own.numbers > best.numbers && own.even;
    }
    return own.numbers > best.numbers || (own.numbers == best.numbers && own.rows > best.rows);
}

/* Blanks also occur inside cells, so they come last. */
static toise_status find_delimiter(toise_context *context, const toise_reading *reading,
                                   toise_line_reader *lines, csv_dialect *dialect)
{
    char chosen = ',';
    merit best = {0};
    for (const char *candidate = "\t;,| "; *candidate; candidate++) {
        const bool is_decimal = *candidate == dialect->decimal && best.splits;
        const bool blanks = *candidate == ' ';
        const bool aligned = chosen == '\t' && !best.even;
        const bool are_names = reading->only_labels || (dialect->is_loose && best.splits);
        if (is_decimal || (blanks && (are_names || (best.numbers > 0 && !aligned)))) {
            continue;
        }
        merit own = {0};
        dialect->delimiter = *candidate;
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, try_delimiter(context, lines, *candidate, &own)));
        if (own.splits && (!best.splits || is_better(own, best, blanks))) {
            best = own;
            chosen = *candidate;
        }
    }
    dialect->delimiter = chosen;
    return TOISE_OK;
}

static bool quotes_numbers(const csv_sample *sample)
{
    bool quoted = false;
    for (int64_t i = sample->count / 2; i < sample->count; i++) {
        for (int64_t j = 0; j < sample->rows[i].count; j++) {
            const toise_cell cell = sample->rows[i].cells[j];
            if (csv_is_number(cell) && !cell.verbatim) {
                return false;
            }
            quoted |= csv_is_number(cell);
        }
    }
    return quoted;
}

static toise_status read_delimiter(toise_context *context, const char *text, char *delimiter)
{
    *delimiter = (char)(strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0 ? '\t' : *text);
    if (*delimiter != '\t' && (strlen(text) != 1 || strchr("\"\r\n", *text))) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "`delimiter` must be one character other than a quote, \"tab\", or \" \" "
                          "for any blanks");
    }
    return TOISE_OK;
}

/* Takes the sample again, now that its rows show which lines with a "#" are rows too. */
static toise_status judge_comments(toise_context *context, toise_line_reader *lines,
                                   csv_dialect *dialect, csv_sample *sample)
{
    int64_t balance = 0;
    dialect->has_numbers = false;
    for (int64_t i = sample->count / 2; i < sample->count; i++) {
        const csv_row *row = &sample->rows[i];
        const bool starts_with_number = row->count > 0 && csv_is_number(row->cells[0]);
        balance += starts_with_number -
                   (row->count > 0 && csv_is_word(row->cells[0]) && *row->cells[0].text != '#');
        dialect->has_numbers |= count_numbers(row) > starts_with_number;
    }
    dialect->starts_with_number = balance > 0;
    dialect->columns = sample->columns;
    return dialect->has_hash_lines ? take_sample(context, lines, dialect->delimiter, sample)
                                   : TOISE_OK;
}

toise_status csv_survey(toise_context *context, const toise_reading *reading,
                        toise_line_reader *lines, csv_dialect *dialect, csv_sample *sample)
{
    const toise_value delimiter = toise_map_get(reading->options, "delimiter");
    const toise_value decimal = toise_map_get(reading->options, "decimal");
    dialect->decimal = (char)(decimal.type ? *decimal.string : 0);
    dialect->has_numbers = true;
    if (delimiter.type) {
        TOISE_TRY(read_delimiter(context, delimiter.string, &dialect->delimiter));
    } else {
        TOISE_TRY(find_delimiter(context, reading, lines, dialect));
    }
    TOISE_TRY(take_sample(context, lines, dialect->delimiter, sample));
    TOISE_TRY(judge_comments(context, lines, dialect, sample));
    if (sample->count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has no rows of data");
    }
    dialect->columns = sample->columns;
    dialect->quotes_numbers = quotes_numbers(sample);
    return TOISE_OK;
}
