/* Weka's attribute-relation files, with dense or sparse rows. */
#include "scanner.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
    toise_line_reader *lines;
    toise_list
        *nominal;      /* For each column nil, or a map from its values to whether they are text. */
    toise_list *words; /* For each column, whether it holds strings or dates. */
    atomic_bool has_weights;
    bool warned;
} arff_reader;

/* ---- The header ---- */

static toise_status probe(const void *self, toise_context *context, toise_probing *probing)
{
    const toise_line line = toise_first_line(probing->head, "%");
    const toise_cell word = {.text = line.text, .length = (int64_t)strcspn(line.text, " \t\r\n")};
    const bool only_comments = line.length == 0 && *toise_first_line(probing->head, "").text == '%';
    probing->confidence =
        toise_cell_is(word, "@relation") || toise_cell_is(word, "@attribute") || only_comments ? 90
                                                                                               : 0;
    return TOISE_OK;
}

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
        return scan.token.text ? refuse(context, &scan, "rows start on the line after @data")
                               : TOISE_OK;
    }
    return is_at(&scan, "@relation") && toise_list_count(header->names) == 0
               ? TOISE_OK
               : refuse(context, &scan, "expected @attribute or @data: check `format`");
}

static void destroy(void *object)
{
    const arff_reader *reader = object;
    toise_release(reader->lines);
    toise_release(reader->nominal);
    toise_release(reader->words);
}

static toise_status open_table(const void *self, toise_context *context, toise_reading *reading)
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

/* ---- Rows ---- */

static toise_status put_token(toise_context *context, const arff_reader *reader,
                              const toise_line_job *job, int64_t column, const scanner *scan)
{
    toise_cell cell = scan->token;
    const toise_value values = toise_list_get(reader->nominal, column);
    if (is_at(scan, "?")) {
        cell.length = 0;
    } else if (values.type && toise_map_find(values.map, cell.text) < 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "line %lld, column %lld: \"%.60s\" is not among the values that the "
                          "header declares for \"%.60s\"",
                          (long long)scan->line, (long long)column + 1, cell.text,
                          toise_list_get(job->block->reading->names, column).string);
    } else if (values.type) {
        cell.verbatim = toise_map_get(values.map, cell.text).boolean;
    }
    return toise_put_cell(context, job->block, job->row, column, cell);
}

/* What a sparse row leaves out is 0, or the first nominal value. */
static toise_status put_omitted(toise_context *context, const arff_reader *reader,
                                const toise_line_job *job, int64_t first, int64_t end)
{
    for (int64_t j = first; j < end; j++) {
        const toise_value values = toise_list_get(reader->nominal, j);
        const char *text = values.type || toise_list_get(reader->words, j).boolean ? "" : "0";
        text = values.type && toise_map_count(values.map) > 0 ? toise_map_key(values.map, 0) : text;
        toise_cell cell = {.text = text, .length = (int64_t)strlen(text)};
        cell.verbatim = values.type && toise_map_get(values.map, text).boolean;
        TOISE_TRY(toise_put_cell(context, job->block, job->row, j, cell));
    }
    return TOISE_OK;
}

static toise_status parse_sparse(toise_context *context, const arff_reader *reader,
                                 const toise_line_job *job, scanner *scan)
{
    const int64_t columns = job->block->reading->columns;
    int64_t next = 0;
    TOISE_TRY(advance(context, scan));
    while (!is_at(scan, "}")) {
        double index;
        const bool is_index = toise_read_number(scan->token, '.', &index) &&
                              index == floor(index) && index >= (double)next &&
                              index < (double)columns;
        TOISE_TRY(advance(context, scan));
        if (!is_index || !scan->token.text || is_at(scan, "}")) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "line %lld: a sparse row is {index value, ...}, with indices that "
                              "ascend from 0 to at most %lld",
                              (long long)scan->line, (long long)columns - 1);
        }
        TOISE_TRY(put_omitted(context, reader, job, next, (int64_t)index));
        TOISE_TRY(put_token(context, reader, job, (int64_t)index, scan));
        next = (int64_t)index + 1;
        TOISE_TRY(advance(context, scan));
    }
    TOISE_TRY(put_omitted(context, reader, job, next, columns));
    return advance(context, scan);
}

static toise_status parse_dense(toise_context *context, const arff_reader *reader,
                                const toise_line_job *job, scanner *scan)
{
    const int64_t columns = job->block->reading->columns;
    int64_t count = 0;
    for (; scan->token.text && !is_at(scan, "{"); count++) {
        if (count < columns) {
            job->cells[count] = scan->token;
        }
        TOISE_TRY(advance(context, scan));
    }
    if (count != columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "line %lld is ragged: it has %lld values for %lld attributes: write ? "
                          "for a missing value, and quote any that has a blank",
                          (long long)scan->line, (long long)count, (long long)columns);
    }
    scanner again = *scan;
    for (int64_t j = 0; j < columns; j++) {
        again.token = job->cells[j];
        TOISE_TRY(put_token(context, reader, job, j, &again));
    }
    return TOISE_OK;
}

static toise_status parse_line(const void *format, toise_context *context,
                               const toise_line_job *job)
{
    arff_reader *reader = (arff_reader *)format;
    scanner scan = scan_line(job->line, job->room);
    TOISE_TRY(advance(context, &scan));
    TOISE_TRY((is_at(&scan, "{") ? parse_sparse : parse_dense)(context, reader, job, &scan));
    bool is_closed = true;
    if (is_at(&scan, "{")) {
        reader->has_weights = true;
        TOISE_TRY(advance(context, &scan));
        TOISE_TRY(advance(context, &scan));
        is_closed = is_at(&scan, "}");
        TOISE_TRY(advance(context, &scan));
    }
    return is_closed && !scan.token.text
               ? TOISE_OK
               : refuse(context, &scan, "only a {weight} may follow a row");
}

static toise_status read_rows(const void *self, toise_context *context, toise_block *block)
{
    arff_reader *reader = block->reading->reader;
    TOISE_TRY(toise_lines_read(context, reader->lines, parse_line, block));
    if (!reader->has_weights || reader->warned) {
        return TOISE_OK;
    }
    reader->warned = true;
    return toise_list_add(context, block->reading->warnings,
                          toise_string("the rows' weights are not used"));
}

TOISE_FORMAT(arff, .help = "Weka's attribute-relation files", .extensions = "arff", .probe = probe,
             .open = open_table, .read = read_rows);
