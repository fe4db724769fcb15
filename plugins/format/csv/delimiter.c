/* Finds a file's delimiter, by trying each candidate on its first rows. */
#include "dialect.h"

#include <string.h>

typedef struct {
    int64_t rows;          /* Of the common width. */
    int64_t numbers;       /* In those rows. */
    bool wordy;            /* Under a quarter of the cells in those rows are numbers. */
    bool splits;           /* Most of the last rows have several cells. */
    bool even;             /* The last rows all have the common width. */
    bool uniform;          /* So do all the rows, of which there are several. */
    bool has_stray_quotes; /* Some quote stands inside a cell that it did not open. */
} delimiter_score;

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

/* With dates and quantities. */
static int64_t count_numbers(const csv_row *row)
{
    int64_t count = 0;
    for (int64_t j = 0; j < row->count; j++) {
        count += csv_is_number(row->cells[j]) || toise_is_date_or_quantity(row->cells[j]);
    }
    return count;
}

static toise_status try_delimiter(toise_context *context, toise_line_reader *lines, char delimiter,
                                  delimiter_score *found)
{
    csv_sample sample;
    const toise_status status = csv_take_sample(context, lines, delimiter, &sample);
    if (status != TOISE_OK) {
        return toise_lines_unclosed(lines) ? TOISE_OK : status;
    }
    int64_t split = 0;
    found->even = true;
    for (int64_t i = 0; i < sample.count; i++) {
        const bool fits = csv_fits(&sample.rows[i], sample.columns);
        found->rows += fits;
        found->numbers += fits ? count_numbers(&sample.rows[i]) : 0;
        found->has_stray_quotes |= has_stray_quote(&sample.rows[i]);
        found->even &= fits || i < sample.count / 4;
        split += sample.rows[i].count > 1 && i >= sample.count / 2;
    }
    found->wordy = 4 * found->numbers < found->rows * sample.columns;
    found->uniform = found->rows == sample.count && sample.count > 1;
    found->splits = 2 * split >= sample.count - sample.count / 2 && sample.columns > 1;
    return TOISE_OK;
}

/* The best delimiter gives the most cells that are numbers. But one that cuts through quoted text
 * loses to one that does not, if the latter gives even rows with numbers, or rows that are all
 * alike. */
static bool is_better(delimiter_score own, delimiter_score best, bool blanks)
{
    const delimiter_score clean = own.has_stray_quotes ? best : own;
    if (own.has_stray_quotes != best.has_stray_quotes && clean.even &&
        (clean.numbers > 0 || clean.uniform)) {
        return best.has_stray_quotes;
    }
    /* Sentences have numbers between their blanks and commas too, but their header has none. */
    if (best.uniform && !own.uniform) {
        return false;
    }
    if (blanks) {
        return own.numbers > best.numbers && own.even;
    }
    return own.numbers > best.numbers || (own.numbers == best.numbers && own.rows > best.rows);
}

/* Blanks also occur inside cells, so they are tried last. */
static toise_status guess_delimiter(toise_context *context, const toise_reading *reading,
                                    toise_line_reader *lines, csv_dialect *dialect)
{
    char chosen = ',';
    delimiter_score best = {0};
    for (const char *candidate = "\t;,| "; *candidate; candidate++) {
        const bool is_decimal = *candidate == dialect->decimal && best.splits;
        const bool blanks = *candidate == ' ';
        const bool aligned = chosen == '\t' && !best.even;
        const bool are_names = reading->only_labels || (dialect->is_loose && best.splits);
        if (is_decimal || (blanks && (are_names || (best.numbers > 0 && !aligned)))) {
            continue;
        }
        delimiter_score own = {0};
        dialect->delimiter = *candidate;
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, try_delimiter(context, lines, *candidate, &own)));
        const bool are_sentences = blanks && own.wordy && !own.uniform;
        if (own.splits && !are_sentences && (!best.splits || is_better(own, best, blanks))) {
            best = own;
            chosen = *candidate;
        }
    }
    dialect->delimiter = chosen;
    return TOISE_OK;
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

toise_status csv_find_delimiter(toise_context *context, const toise_reading *reading,
                                toise_line_reader *lines, csv_dialect *dialect)
{
    const toise_value given = toise_map_get(reading->options, "delimiter");
    if (given.type) {
        return read_delimiter(context, given.string, &dialect->delimiter);
    }
    return guess_delimiter(context, reading, lines, dialect);
}
