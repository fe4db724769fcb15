/* Tables of text with a delimiter, as spreadsheets, pandas and R save them. */
#include "dialect.h"

#include <string.h>

typedef struct {
    csv_dialect dialect;
    toise_line_reader *lines;
    bool warned_of_comment;
} csv_reader;

/* Whatever no other format claims is read as a table, so that its errors name a line. */
static toise_status probe(const void *self, toise_context *context, toise_probing *probing)
{
    probing->confidence = 1;
    return TOISE_OK;
}

static void destroy(void *object)
{
    toise_release(((csv_reader *)object)->lines);
}

static toise_status report_mark(toise_context *context, toise_map *report, const char *key,
                                char mark)
{
    const char text[] = {mark, '\0'};
    return toise_map_set(context, report, key, toise_string(text));
}

static toise_status open_table(const void *self, toise_context *context, toise_reading *reading)
{
    csv_reader *reader = reading->reader = toise_object_new(context, 1, sizeof *reader, destroy);
    if (!reader) {
        return TOISE_NO_MEMORY;
    }
    csv_dialect *dialect = &reader->dialect;
    TOISE_TRY(toise_lines_new(context, reading->source, csv_judge, dialect, &reader->lines));
    toise_line_reader *lines = reader->lines;
    csv_sample sample;
    int64_t first;
    dialect->is_loose = reading->loose_columns > 0;
    TOISE_TRY(csv_survey(context, reading, lines, dialect, &sample));
    if (dialect->is_loose) {
        reading->columns = dialect->columns = reading->loose_columns;
        return toise_lines_rewind(context, lines);
    }
    TOISE_TRY(csv_find_layout(context, &sample, dialect, reading, &first));
    TOISE_TRY(csv_find_decimal(context, reading, &sample, first, dialect));

    TOISE_TRY(toise_lines_rewind(context, lines));
    toise_line line = {0};
    for (int64_t count = first; count > 0 && line.number < sample.lines[first - 1];) {
        TOISE_TRY(toise_lines_take(context, lines, 1, &line, &count));
    }
    dialect->doubtful_comment = 0;
    reading->columns = sample.columns;
    dialect->can_scan_numbers =
        strchr("\t;,| ", dialect->delimiter) && dialect->delimiter != dialect->decimal;
    reading->label = sample.columns - 1;
    reading->label_is_guess = true;
    TOISE_TRY(report_mark(context, reading->report, "delimiter", dialect->delimiter));
    return report_mark(context, reading->report, "decimal", dialect->decimal);
}

/* Most rows start with plain numbers, which are stored without cutting them into cells first.
 * Leaves `rest` at the first other cell, or at the last, and returns its column. */
static int64_t take_numbers(const csv_dialect *dialect, const toise_line_job *job, toise_line *rest)
{
    const char delimiter = dialect->delimiter;
    const int64_t *number_at = job->block->number_at;
    double *numbers = toise_row(job->block->numbers, job->row);
    const char *at = rest->text;
    const char *end = at + rest->length;
    int64_t j = 0;
    for (; j + 1 < dialect->columns && number_at[j] >= 0; j++) {
        const char *stop = toise_scan_number(at, end, dialect->decimal, &numbers[number_at[j]]);
        if (!stop || *stop != delimiter) {
            break;
        }
        at = stop + 1;
    }
    *rest = (toise_line){at, end - at, rest->number};
    return j;
}

/* Adds to the message of a cell with text, so that one more run is enough to mend them all. */
static void name_other_texts(toise_context *context, const toise_line_job *job, int64_t column)
{
    enum { SHOWN = 20 };
    const toise_reading *reading = job->block->reading;
    for (int64_t j = column + 1, shown = 0; j < reading->columns && shown < SHOWN; j++) {
        if (job->block->number_at[j] < 0 || !csv_is_word(job->cells[j])) {
            continue;
        }
        char number[TOISE_NUMBER_ROOM];
        toise_write_number((double)j + 1, number);
        const toise_value name = toise_list_get(reading->names, j);
        toise_set_error(context, "%s%s %.40s", toise_error(context),
                        shown++ == 0 ? "; other columns with text:" : ",",
                        name.type ? name.string : number);
    }
}

static toise_status parse_line(const void *format, toise_context *context,
                               const toise_line_job *job)
{
    const csv_dialect *dialect = format;
    toise_line rest = job->line;
    const int64_t first = dialect->can_scan_numbers ? take_numbers(dialect, job, &rest) : 0;
    csv_row row = {.cells = job->cells, .capacity = dialect->columns, .count = first};
    if (!csv_split(dialect->delimiter, rest, job->room, &row)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "line %lld, column %lld has an unclosed quote: close it, and double any "
                          "quote inside the cell",
                          (long long)job->line.number, (long long)row.count + 1);
    }
    if (!dialect->is_loose && !csv_fits(&row, dialect->columns)) {
        return csv_refuse_width(context, job->line.number, &row, dialect->columns);
    }
    for (int64_t j = row.count; j < dialect->columns; j++) {
        row.cells[j] = (toise_cell){0};
    }
    for (int64_t j = first; j < dialect->columns && dialect->quotes_numbers; j++) {
        row.cells[j].verbatim = false;
    }
    for (int64_t j = first; j < dialect->columns; j++) {
        if (toise_put_cell(context, job->block, job->row, j, row.cells[j]) != TOISE_OK) {
            name_other_texts(context, job, j);
            return TOISE_INVALID;
        }
    }
    return TOISE_OK;
}

static toise_status read_rows(const void *self, toise_context *context, toise_block *block)
{
    csv_reader *reader = block->reading->reader;
    block->decimal = reader->dialect.decimal;
    TOISE_TRY(toise_lines_read(context, reader->lines, parse_line, block));
    if (!reader->dialect.doubtful_comment || reader->warned_of_comment) {
        return TOISE_OK;
    }
    reader->warned_of_comment = true;
    const char *text;
    TOISE_TRY(toise_sprintf(
        context, &text,
        "line %lld is as wide as a row, but starts with # and is skipped as a "
        "comment, as are any others like it: if it is a row, put its first cell in quotes",
        (long long)reader->dialect.doubtful_comment));
    return toise_list_add(context, block->reading->warnings, toise_string(text));
}

TOISE_FORMAT(csv, .help = "Text with commas, semicolons, tabs or blanks between its cells",
             .flags = TOISE_WRITES_BLOCKS, .extensions = "csv tsv txt", .probe = probe,
             .open = open_table, .read = read_rows, .write = csv_write_table);
