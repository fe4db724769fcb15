/* Writes a table that reads back the same: any text that could pass for something else is quoted,
 * and numbers never are. */
#include "dialect.h"

#include <string.h>
#include <toise/row_source.h>
#include <toise/texts.h>

#define DIGITS "0123456789"

/* Rows are read, and the host is polled, about so many entries at a time. */
enum { BLOCK_ENTRIES = 100000 };

static bool is_plain_integer(const char *text)
{
    const char *digits = text + (*text == '-');
    return !digits[strspn(digits, DIGITS)] && (*digits > '0' || strcmp(text, "0") == 0);
}

static bool is_plain_word(const char *text)
{
    const toise_cell cell = {.text = text, .length = (int64_t)strlen(text)};
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at <= ' ' || strchr("\",;|", *at)) {
            return false;
        }
    }
    /* At the start of a file, these could pass for the signature of an encoding or an archive. */
    const bool like_signature = (unsigned char)*text >= 0x80 || strncmp(text, "BZh", 3) == 0;
    return !like_signature && !strchr(DIGITS "+-.#@%(", *text) && !toise_is_missing(cell);
}

static void write_text(FILE *stream, const char *text, bool quoted)
{
    const char *quote = quoted ? "\"" : "";
    fputs(quote, stream);
    if (toise_is_formula((toise_cell){.text = text, .length = (int64_t)strlen(text)})) {
        fputc('\'', stream);
    }
    for (const char *at = text; *at; at++) {
        if (*at == '"') {
            fputc('"', stream);
        }
        fputc(*at, stream);
    }
    fputs(quote, stream);
}

static toise_status write_header(toise_context *context, const toise_writing *writing,
                                 char delimiter)
{
    const toise_data *data = writing->data;
    const bool has_ids = toise_data_id(data, 0);
    const bool renames_first = !has_ids && csv_names_rows(toise_list_get(data->features, 0));
    /* The reader knows a header by its words. If some name is no plain word, all are quoted, which
     * marks a header too. */
    const bool has_answers = data->labels || data->targets;
    bool quoted = (has_ids && !is_plain_word(writing->id_name)) ||
                  (data->groups && !is_plain_word(writing->group_name)) ||
                  (has_answers && !is_plain_word(writing->label_name));
    for (int64_t j = 0; j < toise_list_count(data->features); j++) {
        quoted |= !is_plain_word(toise_list_get(data->features, j).string);
    }
    if (has_ids) {
        write_text(writing->stream, writing->id_name, quoted);
    }
    for (int64_t j = 0; j < writing->x.columns; j++) {
        if (j > 0 || has_ids) {
            fputc(delimiter, writing->stream);
        }
        if (j == 0 && renames_first) {
            write_text(writing->stream, "x1", quoted);
        } else if (data->features) {
            write_text(writing->stream, toise_list_get(data->features, j).string, quoted);
        } else {
            fprintf(writing->stream, "x%lld", (long long)j + 1);
        }
    }
    const char *names[] = {data->weights ? "weight" : NULL,
                           data->groups ? writing->group_name : NULL,
                           has_answers ? writing->label_name : NULL};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        if (names[k]) {
            fputc(delimiter, writing->stream);
            write_text(writing->stream, names[k], quoted);
        }
    }
    fputc('\n', writing->stream);
    if (!renames_first) {
        return TOISE_OK;
    }
    return toise_list_add(
        context, writing->warnings,
        toise_string("the first column is named x1, so that it is not read back as row names"));
}

static void write_label(FILE *stream, char delimiter, const char *text)
{
    fputc(delimiter, stream);
    write_text(stream, text, *text && !is_plain_integer(text) && !is_plain_word(text));
}

/* A date, a text or the name of a category. */
static toise_status write_typed_cell(toise_context *context, FILE *stream, toise_column_type type,
                                     double cell)
{
    if (type == TOISE_COLUMN_DATE) {
        char date[TOISE_DATE_ROOM];
        toise_write_date(cell, date);
        fputs(date, stream);
        return TOISE_OK;
    }
    toise_text text;
    const char *string;
    TOISE_TRY(toise_texts_find(context, toise_view(&cell, 1, 1), &text));
    TOISE_TRY(toise_sprintf(context, &string, "%.*s", (int)text.length, text.bytes));
    /* Numbers in quotes would hide a header that is known only by its own quotes. */
    const toise_cell written = {.text = string, .length = text.length};
    const bool is_number = csv_is_number(written) && !strpbrk(string, ", \t");
    write_text(stream, string, !is_number && !is_plain_word(string));
    return TOISE_OK;
}

static toise_status write_typed_row(toise_context *context, const toise_writing *writing,
                                    char delimiter, const double *cells)
{
    for (int64_t j = 0; j < writing->x.columns; j++) {
        const toise_column_type type = writing->data->column_types[j];
        const double cell = cells[j];
        if (j > 0) {
            fputc(delimiter, writing->stream);
        }
        if (type == TOISE_COLUMN_NUMBER) {
            char number[TOISE_NUMBER_ROOM];
            toise_write_number(cell, number);
            fputs(number, writing->stream);
        } else if (isnan(cell) || (type == TOISE_COLUMN_TEXT && cell == toise_cell_hash("", 0))) {
            /* A row of nothing but empty cells would be skipped when it is read. */
            fputs(writing->data->labels || writing->data->targets ? "" : "?", writing->stream);
        } else {
            TOISE_TRY(write_typed_cell(context, writing->stream, type, cell));
        }
    }
    return TOISE_OK;
}

/* `line` has room for the row. */
static void write_numbers(const toise_writing *writing, char delimiter, const double *cells,
                          char *line)
{
    char *at = line;
    for (int64_t j = 0; j < writing->x.columns; j++) {
        at += toise_write_number(cells[j], at);
        *at = delimiter;
        at += j + 1 < writing->x.columns;
    }
    fwrite(line, 1, (size_t)(at - line), writing->stream);
}

/* Row `i`, whose features are `cells`, without its line end. */
static toise_status write_row(toise_context *context, const toise_writing *writing, char delimiter,
                              int64_t i, const double *cells, char *line)
{
    const toise_data *data = writing->data;
    FILE *stream = writing->stream;
    if (data && toise_data_id(data, 0)) {
        const char *id = toise_data_id(data, i);
        write_text(stream, id, !is_plain_integer(id) && !is_plain_word(id));
        fputc(delimiter, stream);
    }
    if (data && data->column_types) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, write_typed_row(context, writing, delimiter, cells)));
    } else {
        write_numbers(writing, delimiter, cells, line);
    }
    if (data && data->weights) {
        toise_write_number(data->weights[i], line);
        fprintf(stream, "%c%s", delimiter, line);
    }
    if (data && data->groups) {
        write_label(stream, delimiter, toise_list_get(data->group_names, data->groups[i]).string);
    }
    if (data && data->labels) {
        const char *label = toise_list_get(data->classes, data->labels[i]).string;
        if (!*label) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "an empty label would read back as missing: give it a name");
        }
        write_label(stream, delimiter, label);
    }
    if (data && !data->labels && data->targets) {
        toise_write_number(data->targets[i], line);
        fprintf(stream, "%c%s", delimiter, line);
    }
    return TOISE_OK;
}

toise_status csv_write_table(const void *self, toise_context *context, toise_writing *writing)
{
    const char delimiter = strcmp(writing->extension, "tsv") == 0 ? '\t' : ',';
    const toise_matrix x = writing->x;
    const toise_data *data = writing->data;
    const bool is_source = data && toise_array_source(data->array, NULL);
    const int64_t step = 1 + BLOCK_ENTRIES / (x.columns + 1);
    toise_matrix room;
    char *line;
    TOISE_TRY(toise_scratch_matrix(context, is_source ? step : 0, x.columns, &room));
    TOISE_SCRATCH(context, line, (x.columns + 1) * TOISE_NUMBER_ROOM);
    if (data) {
        TOISE_TRY(write_header(context, writing, delimiter));
    }
    for (int64_t first = 0; first < x.rows && !ferror(writing->stream); first += step) {
        TOISE_TRY(toise_poll(context));
        const toise_matrix block =
            is_source ? toise_rows(room, 0, x.rows - first) : toise_rows(x, first, step);
        if (is_source) {
            TOISE_TRY(toise_array_read(context, data->array, first, block));
        }
        for (int64_t i = 0; i < block.rows; i++) {
            TOISE_TRY(write_row(context, writing, delimiter, first + i, toise_row(block, i), line));
            fputc('\n', writing->stream);
        }
    }
    return TOISE_OK;
}
