/* Weka's attribute-relation files, with dense or sparse rows. */
#include "reader.h"

#include <string.h>

static toise_status probe(const void *self, toise_context *context, toise_probing *probing)
{
    const toise_line line = toise_first_line(probing->head, "%");
    const toise_cell word = {.text = line.text, .length = (int64_t)strcspn(line.text, " \t\r\n")};
    const bool only_comments = line.length == 0 && *toise_first_line(probing->head, "").text == '%';
    if (toise_cell_is(word, "@relation") || toise_cell_is(word, "@attribute") || only_comments) {
        probing->confidence = 90;
    } else {
        probing->confidence = 0;
    }
    return TOISE_OK;
}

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
    if (is_at(&scan, "{")) {
        TOISE_TRY(parse_sparse(context, reader, job, &scan));
    } else {
        TOISE_TRY(parse_dense(context, reader, job, &scan));
    }
    bool is_closed = true;
    if (is_at(&scan, "{")) {
        reader->has_weights = true;
        TOISE_TRY(advance(context, &scan));
        TOISE_TRY(advance(context, &scan));
        is_closed = is_at(&scan, "}");
        TOISE_TRY(advance(context, &scan));
    }
    if (!is_closed || scan.token.text) {
        return refuse(context, &scan, "only a {weight} may follow a row");
    }
    return TOISE_OK;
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
             .open = arff_open, .read = read_rows);
