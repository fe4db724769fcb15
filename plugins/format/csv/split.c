/* Cuts a line into cells. libcsv reads every line that has a quote; the others need only be cut at
 * their delimiters, which is several times faster. */
#include "dialect.h"

#include <csv.h>
#include <string.h>

static void add_cell(csv_row *row, toise_cell cell)
{
    if (cell.length > 1 && cell.text[0] == '\'' && toise_is_formula(cell)) {
        cell.text++;
        cell.length--;
    }
    if (row->count < row->capacity) {
        row->cells[row->count] = cell;
    }
    row->count++;
    row->filled = cell.length > 0 ? row->count : row->filled;
}

static void split_at_blanks(toise_line line, csv_row *row)
{
    const char *end = line.text + line.length;
    for (const char *at = toise_skip_blanks(line.text, end); at < end;
         at = toise_skip_blanks(at, end)) {
        const char *start = at;
        while (at < end && !toise_is_blank(*at)) {
            at++;
        }
        add_cell(row, (toise_cell){.text = start, .length = at - start});
    }
}

static void split_at(char delimiter, toise_line line, csv_row *row)
{
    const char *end = line.text + line.length;
    for (const char *at = line.text; at <= end;) {
        const char *found = memchr(at, delimiter, (size_t)(end - at));
        const char *stop = found ? found : end;
        const char *start = toise_skip_blanks(at, stop);
        at = stop + 1;
        while (stop > start && toise_is_blank(stop[-1])) {
            stop--;
        }
        add_cell(row, (toise_cell){.text = start, .length = stop - start});
    }
}

typedef struct {
    struct csv_parser parser;
    csv_row *row;
    char *room;
} quoted_line;

static void take_field(void *text, size_t length, void *state)
{
    quoted_line *line = state;
    const bool quoted = line->parser.quoted;
    if (length > 0 || quoted || line->parser.delim_char != ' ') {
        memcpy(line->room, text, length);
        add_cell(line->row, (toise_cell){line->room, (int64_t)length, quoted});
        line->room += length;
    }
}

/* libcsv has one delimiter, so the tabs between cells become spaces. */
static const char *copy_without_tabs(toise_line line, char *copy)
{
    bool in_quotes = false;
    for (int64_t i = 0; i < line.length; i++) {
        in_quotes ^= line.text[i] == '"';
        copy[i] = (char)(line.text[i] == '\t' && !in_quotes ? ' ' : line.text[i]);
    }
    return copy;
}

static bool split_quoted(char delimiter, toise_line line, char *room, csv_row *row)
{
    /* A stray quote inside one line is part of its text. Across lines it could hide whole rows. */
    const bool spans_lines = (int64_t)strcspn(line.text, "\r\n") < line.length;
    const int64_t third = toise_line_room(line.length) / 3;
    quoted_line state = {.row = row, .room = room};
    struct csv_parser *parser = &state.parser;
    csv_init(parser, spans_lines ? CSV_STRICT : 0);
    csv_set_delim(parser, (unsigned char)delimiter);
    /* With a buffer longer than the line, libcsv never allocates. */
    parser->entry_buf = (unsigned char *)room + third;
    parser->entry_size = (size_t)third;

    /* The parser shows whether a field is quoted only between calls, so each call stops just
     * before a delimiter. */
    const char *at = delimiter == ' ' ? copy_without_tabs(line, room + 2 * third) : line.text;
    for (const char *end = at + line.length; at < end;) {
        const char *found = memchr(at + 1, delimiter, (size_t)(end - at - 1));
        const size_t length = (size_t)((found ? found : end) - at);
        if (csv_parse(parser, at, length, take_field, NULL, &state) != length) {
            return false;
        }
        at += length;
    }
    /* It takes both flags to refuse a quote that is still open. */
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(parser, take_field, NULL, &state) == 0;
}

bool csv_split(char delimiter, toise_line line, char *room, csv_row *row)
{
    if (memchr(line.text, '"', (size_t)line.length)) {
        return split_quoted(delimiter, line, room, row);
    }
    if (delimiter == ' ') {
        split_at_blanks(line, row);
    } else {
        split_at(delimiter, line, row);
    }
    return true;
}

toise_status csv_refuse_width(toise_context *context, int64_t line, const csv_row *row,
                              int64_t columns)
{
    return TOISE_FAIL(context, TOISE_INVALID,
                      "line %lld is ragged: it has %lld columns where the other rows have %lld: "
                      "correct it, start it with #, or check `delimiter`",
                      (long long)line, (long long)row->count, (long long)columns);
}
