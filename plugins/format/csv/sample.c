/* Reads a file's first rows, and finds their width and their kind of comments. */
#include "dialect.h"

#include <string.h>

/* A sample ends after SAMPLE_ROWS, or after SAMPLE_BYTES if it has FEWEST_ROWS by then. */
enum { SAMPLE_ROWS = 200, FEWEST_ROWS = 8, SAMPLE_BYTES = 1 << 19 };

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

/* Each row votes for its width, with an extra vote for each of its first numbers, so that rows of
 * data outvote titles. A line of one cell has no vote. */
static int64_t common_width(const csv_sample *sample)
{
    enum { MOST_EXTRA_VOTES = 2 };
    int64_t votes[SAMPLE_ROWS] = {0};
    int64_t best = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        int64_t first = 0;
        while (sample->rows[first].count != sample->rows[i].count) {
            first++;
        }
        const int64_t numbers = csv_count_numbers(&sample->rows[i]);
        if (sample->rows[i].count > 1) {
            votes[first] += 1 + (numbers < MOST_EXTRA_VOTES ? numbers : MOST_EXTRA_VOTES);
        }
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

toise_status csv_take_sample(toise_context *context, toise_line_reader *lines, char delimiter,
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
        /* An unclosed quote only ends the sample: it may come of trying the wrong delimiter. */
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

/* Takes the sample again, now that its rows show which lines with a "#" are rows too. */
static toise_status judge_comments(toise_context *context, toise_line_reader *lines,
                                   csv_dialect *dialect, csv_sample *sample)
{
    int64_t numbers_over_words = 0;
    dialect->has_numbers = false;
    for (int64_t i = sample->count / 2; i < sample->count; i++) {
        const csv_row *row = &sample->rows[i];
        const bool starts_with_number = row->count > 0 && csv_is_number(row->cells[0]);
        if (starts_with_number) {
            numbers_over_words++;
        } else if (row->count > 0 && csv_is_word(row->cells[0]) && *row->cells[0].text != '#') {
            numbers_over_words--;
        }
        dialect->has_numbers |= csv_count_numbers(row) > starts_with_number;
    }
    dialect->starts_with_number = numbers_over_words > 0;
    dialect->columns = sample->columns;
    if (!dialect->has_hash_lines) {
        return TOISE_OK;
    }
    return csv_take_sample(context, lines, dialect->delimiter, sample);
}

toise_status csv_survey(toise_context *context, const toise_reading *reading,
                        toise_line_reader *lines, csv_dialect *dialect, csv_sample *sample)
{
    const toise_value decimal = toise_map_get(reading->options, "decimal");
    dialect->decimal = (char)(decimal.type ? *decimal.string : 0);
    dialect->has_numbers = true;
    TOISE_TRY(csv_find_delimiter(context, reading, lines, dialect));
    TOISE_TRY(csv_take_sample(context, lines, dialect->delimiter, sample));
    TOISE_TRY(judge_comments(context, lines, dialect, sample));
    if (sample->count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has no rows of data");
    }
    dialect->columns = sample->columns;
    dialect->quotes_numbers = quotes_numbers(sample);
    return TOISE_OK;
}
