/* Reads the declarations above @data. */
#include "reader.h"

#include <string.h>

static toise_status judge(void *format, toise_context *context, toise_line line,
                          toise_line_verdict *verdict)
{
    const char *at = line.text + strspn(line.text, " \t,");
    *verdict = at == line.text + line.length || *at == '%' ? TOISE_LINE_SKIP : TOISE_LINE_KEEP;
    return TOISE_OK;
}

/* A value that is declared as a number is read as one, so that +1 is the label 1; but not if that
 * would merge two values, such as 1 and 01. */
static toise_status keep_apart(toise_context *context, toise_map *values)
{
    toise_map *numbers;
    TOISE_HOLD(context, numbers, toise_map_new(context, &numbers));
    bool merges = false;
    for (int64_t k = 0; k < toise_map_count(values) && !merges; k++) {
        const char *value = toise_map_key(values, k);
        double number;
        if (toise_read_number((toise_cell){value, (int64_t)strlen(value), false}, '.', &number)) {
            char text[TOISE_NUMBER_ROOM];
            toise_write_number(number + 0.0, text);
            merges = toise_map_find(numbers, text) >= 0;
            TOISE_TRY(toise_map_set(context, numbers, text, toise_boolean(true)));
        }
    }
    for (int64_t k = 0; k < toise_map_count(values) && merges; k++) {
        TOISE_TRY(toise_map_set(context, values, toise_map_key(values, k), toise_boolean(true)));
    }
    return TOISE_OK;
}

static toise_status read_values(toise_context *context, scanner *scan, toise_list **levels,
                                toise_map **values)
{
    TOISE_HOLD(context, *levels, toise_list_new(context, levels));
    TOISE_HOLD(context, *values, toise_map_new(context, values));
    for (;;) {
        TOISE_TRY(advance(context, scan));
        if (is_at(scan, "}")) {
            return keep_apart(context, *values);
        }
        if (!scan->token.text) {
            return refuse(context, scan, "the list of values lacks its }");
        }
        TOISE_TRY(toise_list_add(context, *levels, toise_string(scan->token.text)));
        double number;
        const bool is_text = scan->token.verbatim || !toise_read_number(scan->token, '.', &number);
        TOISE_TRY(toise_map_set(context, *values, scan->token.text, toise_boolean(is_text)));
    }
}

typedef struct {
    toise_list *names;
    toise_list *levels;
    bool ended;
} arff_header;

static toise_status read_attribute(toise_context *context, scanner *scan, arff_reader *reader,
                                   arff_header *header)
{
    TOISE_TRY(advance(context, scan));
    const char *name = scan->token.text;
    TOISE_TRY(advance(context, scan));
    toise_list *levels = NULL;
    toise_map *values = NULL;
    const bool has_words = is_at(scan, "string") || is_at(scan, "date");
    if (is_at(scan, "{")) {
        TOISE_TRY(read_values(context, scan, &levels, &values));
    } else if (!has_words && !is_at(scan, "numeric") && !is_at(scan, "real") &&
               !is_at(scan, "integer")) {
        return refuse(context, scan,
                      "an attribute needs a name, in quotes if it has blanks, and then numeric, "
                      "real, integer, string, date or {values}; relational ones are not read");
    }
    if (toise_list_count(header->names) == TOISE_MAX_COLUMNS) {
        return refuse(context, scan, "the attributes are past the limit on columns");
    }
    TOISE_TRY(toise_list_add(context, header->names, toise_string(name)));
    TOISE_TRY(toise_list_add(context, header->levels, toise_list_value(levels)));
    TOISE_TRY(toise_list_add(context, reader->words, toise_boolean(has_words)));
    return toise_list_add(context, reader->nominal, toise_map_value(values));
}

static toise_status read_declaration(toise_context *context, arff_reader *reader,
                                     arff_header *header)
{
    toise_line line;
    int64_t count;
    TOISE_TRY(toise_lines_take(context, reader->lines, 1, &line, &count));
    if (count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "it has no @data line: check `format`");
    }
    char *room;
    TOISE_SCRATCH(context, room, toise_line_room(line.length));
    scanner scan = scan_line(line, room);
    TOISE_TRY(advance(context, &scan));
    if (is_at(&scan, "@attribute")) {
        return read_attribute(context, &scan, reader, header);
    }
    header->ended = is_at(&scan, "@data");
    if (header->ended) {
        TOISE_TRY(advance(context, &scan));
        if (scan.token.text) {
            return refuse(context, &scan, "rows start on the line after @data");
        }
    } else if (!is_at(&scan, "@relation") || toise_list_count(header->names) > 0) {
        return refuse(context, &scan, "expected @attribute or @data: check `format`");
    }
    return TOISE_OK;
}

static void destroy(void *object)
{
    const arff_reader *reader = object;
    toise_release(reader->lines);
    toise_release(reader->nominal);
    toise_release(reader->words);
}

toise_status arff_open(const void *self, toise_context *context, toise_reading *reading)
{
    arff_reader *reader = reading->reader = toise_object_new(context, 1, sizeof *reader, destroy);
    if (!reader) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_lines_new(context, reading->source, judge, reader, &reader->lines));
    TOISE_TRY(toise_list_new(context, &reader->nominal));
    TOISE_TRY(toise_list_new(context, &reader->words));
    arff_header header = {0};
    TOISE_HOLD(context, header.names, toise_list_new(context, &header.names));
    TOISE_HOLD(context, header.levels, toise_list_new(context, &header.levels));
    while (!header.ended) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, read_declaration(context, reader, &header)));
    }
    reading->names = header.names;
    reading->levels = header.levels;
    reading->columns = toise_list_count(header.names);
    reading->label = reading->columns - 1;
    reading->label_is_guess = true;
    return TOISE_OK;
}
