/* Reading a file of judgements, and finding the rows that it names. */
#include "cells/cells.h"
#include "files/formats.h"

#include <inttypes.h>
#include <toise/file.h>
#include <toise/judgements.h>

enum {
    TREC_CELLS = 4,              /* A query, an unused cell, a document and a grade. */
    MOST_CELLS = TREC_CELLS + 2, /* Row names before those, and one that shows a line too long. */
    AMBIGUOUS = -1,              /* The row of a name that several rows have. */
};

/* The queries or the documents. */
typedef struct {
    const char *noun;
    int64_t count;
    toise_map *ids;     /* The row of each id... */
    toise_map *numbers; /* ...and of each number in the rows' file. */
    bool by_id;
    int64_t column; /* Of the judgements. */
} side;

/* Where the judgements are, among the lines that toise_load_cells gave. */
typedef struct {
    const toise_list *lines;
    int64_t first;
    int64_t skipped; /* Cells at the start of each line. */
    int64_t width;   /* Cells after those. */
    side queries;
    side documents;
} layout;

/* ---- The names of rows ---- */

static toise_status add_name(toise_context *context, toise_map *rows, const char *name, int64_t row)
{
    const double found = toise_map_find(rows, name) < 0 ? (double)row : AMBIGUOUS;
    return toise_map_set(context, rows, name, toise_number(found));
}

/* A model has one name for each row, which is its id or else its number. */
static toise_status name_rows(toise_context *context, const toise_data *data,
                              const toise_model *model, side *rows)
{
    rows->count = data ? data->x.rows : toise_model_row_count(model);
    TOISE_HOLD(context, rows->ids, toise_map_new(context, &rows->ids));
    TOISE_HOLD(context, rows->numbers, toise_map_new(context, &rows->numbers));
    for (int64_t i = 0; i < rows->count; i++) {
        const char *id = data ? toise_data_id(data, i) : NULL;
        if (!data) {
            TOISE_TRY(toise_neighbor_id(context, model, i, &id));
        }
        if (id) {
            TOISE_TRY(add_name(context, rows->ids, id, i));
        }
        char number[TOISE_NUMBER_ROOM];
        const int64_t source = data ? toise_source_row(data, i) : i;
        snprintf(number, sizeof number, "%" PRId64, source + 1);
        TOISE_TRY(add_name(context, rows->numbers, number, i));
    }
    return TOISE_OK;
}

static bool read_number(const char *cell, double *number)
{
    return (read_value(cell_of(cell), '.', number) || read_value(cell_of(cell), ',', number)) &&
           isfinite(*number);
}

/* The row under a name, or nil. 1.0 and +1 name row 1 too. */
static toise_value look_up(const toise_map *rows, const char *name)
{
    double number = 0;
    if (toise_map_find(rows, name) >= 0 || !read_number(name, &number) || number != floor(number) ||
        fabs(number) >= 0x1p53) {
        return toise_map_get(rows, name);
    }
    char plain[TOISE_NUMBER_ROOM];
    snprintf(plain, sizeof plain, "%" PRId64, (int64_t)number);
    return toise_map_get(rows, plain);
}

/* ---- The lines ---- */

static int64_t line_number(const layout *file, int64_t line)
{
    return (int64_t)toise_list_get(toise_list_get(file->lines, line).list, 0).number;
}

static const char *cell_at(const layout *file, int64_t line, int64_t column)
{
    const toise_list *cells = toise_list_get(file->lines, line).list;
    const toise_value cell = toise_list_get(cells, 1 + file->skipped + column);
    return cell.type == TOISE_STRING ? cell.string : "";
}

/* Without the empty ones at the end. */
static int64_t count_cells(const layout *file, int64_t line)
{
    int64_t count = MOST_CELLS;
    while (count > 0 && !*cell_at(file, line, count - 1)) {
        count--;
    }
    return count;
}

/* A blank line or a comment. A spreadsheet's #N/A is neither. */
static bool says_nothing(const layout *file, int64_t line)
{
    const char *first = cell_at(file, line, 0);
    return count_cells(file, line) == 0 ||
           (first[0] == '#' && strcmp(first, "#N/A") != 0 && !strchr(first, '!') &&
            toise_map_find(file->queries.ids, first) < 0);
}

/* A title or a header: it has one cell, or else no number and no id. */
static bool is_heading(const layout *file, int64_t line)
{
    const int64_t count = count_cells(file, line);
    for (int64_t j = 0; count > 1 && j < count; j++) {
        const char *cell = cell_at(file, line, j);
        double number = 0;
        if (read_number(cell, &number) || toise_map_find(file->queries.ids, cell) >= 0 ||
            toise_map_find(file->documents.ids, cell) >= 0) {
            return false;
        }
    }
    return true;
}

/* Whether a header's cell starts with one of these words, in any case. NULL ends them. */
static bool starts_with(const char *name, const char *const *words)
{
    for (; *words; words++) {
        const toise_cell start = {.text = name, .length = (int64_t)strnlen(name, strlen(*words))};
        if (toise_cell_is(start, *words)) {
            return true;
        }
    }
    return false;
}

/* The header's first column that has such a name, or -1. */
static int64_t find_column(const layout *file, int64_t header, const char *const *words)
{
    for (int64_t j = 0; j < file->width; j++) {
        if (starts_with(cell_at(file, header, j), words)) {
            return j;
        }
    }
    return -1;
}

/* A header may put the columns in another order. Returns the grades' column, or -1. */
static int64_t place_columns(layout *file, int64_t header)
{
    static const char *const for_queries[] = {"quer", "question", "qid", "topic", NULL};
    static const char *const for_documents[] = {"doc", "corpus", "passage", NULL};
    static const char *const for_grades[] = {"rel", "score", "grade", "label", NULL};
    file->documents.column = file->width == TREC_CELLS ? 2 : 1;
    const int64_t last = file->width > 2 ? file->width - 1 : -1;
    if (header < 0) {
        return last;
    }
    const int64_t query = find_column(file, header, for_queries);
    const int64_t document = find_column(file, header, for_documents);
    const int64_t grade = find_column(file, header, for_grades);
    if (query < 0 || document < 0 || (grade < 0 && (query == last || document == last))) {
        return last;
    }
    file->queries.column = query;
    file->documents.column = document;
    return grade >= 0 ? grade : last;
}

/* Finds the first judgement, and returns the header's line, or -1. */
static int64_t skip_heading(layout *file)
{
    int64_t header = -1;
    for (; file->first < toise_list_count(file->lines); file->first++) {
        if (says_nothing(file, file->first)) {
            continue;
        }
        if (!is_heading(file, file->first)) {
            break;
        }
        header = count_cells(file, file->first) > 1 ? file->first : header;
    }
    /* pandas and R write the rows' own names first, under no name. */
    file->skipped = header >= 0 && !*cell_at(file, header, 0);
    file->width = count_cells(file, file->first);
    if (header >= 0 && count_cells(file, header) > file->width) {
        file->width = count_cells(file, header);
    }
    return header;
}

/* Rows are named by their ids if the file uses any of those. */
static bool uses_ids(const layout *file, const side *rows)
{
    for (int64_t line = file->first; line < toise_list_count(file->lines); line++) {
        if (look_up(rows->ids, cell_at(file, line, rows->column)).type != TOISE_NIL) {
            return true;
        }
    }
    return false;
}

static toise_status find_row(toise_context *context, const layout *file, int64_t line,
                             const side *rows, int64_t *row)
{
    const char *name = cell_at(file, line, rows->column);
    const toise_value found = look_up(rows->by_id ? rows->ids : rows->numbers, name);
    if (found.type == TOISE_NUMBER && found.number != AMBIGUOUS) {
        *row = (int64_t)found.number;
        return TOISE_OK;
    }
    const char *advice = "";
    if (!rows->by_id) {
        TOISE_TRY(toise_sprintf(context, &advice,
                                ": there are %" PRId64 ", which are named by an `id` column or "
                                "else counted from 1",
                                rows->count));
    }
    return TOISE_FAIL(context, TOISE_INVALID, "line %" PRId64 ": %s %s is named %s%s",
                      line_number(file, line), found.type ? "more than one" : "no", rows->noun,
                      quote_text(name).text, advice);
}

static toise_status check_width(toise_context *context, const layout *file, int64_t line)
{
    const int64_t count = count_cells(file, line);
    if (count < 2 || count > TREC_CELLS) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "line %" PRId64 ": it has too %s cells: a judgement is a query, a "
                          "document and a grade, or TREC's four columns",
                          line_number(file, line), count < 2 ? "few" : "many");
    }
    if (count != file->width) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "line %" PRId64 ": it has %" PRId64
                          " cells that are not empty, and needs "
                          "%" PRId64,
                          line_number(file, line), count, file->width);
    }
    return TOISE_OK;
}

static toise_status read_lines(toise_context *context, layout *file, toise_judgements *judgements)
{
    const int64_t grade_column = place_columns(file, skip_heading(file));
    file->queries.by_id = uses_ids(file, &file->queries);
    file->documents.by_id = uses_ids(file, &file->documents);
    const int64_t lines = toise_list_count(file->lines);
    int64_t *rows = NULL;
    double *grades = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, rows, 2 * lines);
    TOISE_SCRATCH(context, grades, lines);
    for (int64_t line = file->first; line < lines; line++) {
        if (says_nothing(file, line)) {
            continue;
        }
        TOISE_TRY(check_width(context, file, line));
        TOISE_TRY(find_row(context, file, line, &file->queries, &rows[2 * count]));
        TOISE_TRY(find_row(context, file, line, &file->documents, &rows[2 * count + 1]));
        const char *grade = grade_column < 0 ? "1" : cell_at(file, line, grade_column);
        if (!read_number(grade, &grades[count++])) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "line %" PRId64 ": the grade is %s, and must be a number",
                              line_number(file, line), quote_text(grade).text);
        }
    }
    if (count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "it has no line that names a query and a document");
    }
    *judgements = (toise_judgements){count, rows, grades};
    return TOISE_OK;
}

/* Whether the first judgement has TREC's four words, but was cut into fewer cells, as happens where
 * spaces and tabs are mixed. */
static bool mixes_blanks(const layout *file)
{
    int64_t words = 0;
    for (int64_t j = 0; j < file->width; j++) {
        for (const char *at = cell_at(file, file->first, j); *at; at++) {
            words += !strchr(" \t", at[0]) && strchr(" \t", at[1]);
        }
    }
    return file->width < TREC_CELLS && words == TREC_CELLS;
}

static toise_status read_file(toise_context *context, const char *path, const toise_map *options,
                              layout *file, toise_judgements *judgements)
{
    toise_list *lines = NULL;
    TOISE_HOLD(context, lines, toise_load_cells(context, path, options, MOST_CELLS, &lines));
    *file = (layout){.lines = lines, .queries = file->queries, .documents = file->documents};
    file->queries.column = 0;
    return blame_file(context, path, read_lines(context, file, judgements));
}

toise_status toise_load_judgements(toise_context *context, const char *path,
                                   const toise_data *queries, const toise_data *documents,
                                   const toise_model *model, toise_judgements *judgements)
{
    if (!documents && !model) {
        return TOISE_FAIL(context, TOISE_INVALID, "judgements need documents, or a model of them");
    }
    layout file = {.queries.noun = "query", .documents.noun = "document"};
    TOISE_TRY(name_rows(context, queries, NULL, &file.queries));
    TOISE_TRY(name_rows(context, documents, model, &file.documents));
    toise_map *options = NULL;
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(
        toise_map_set(context, options, "encoding", toise_map_get(queries->report, "encoding")));
    const toise_status status = read_file(context, path, options, &file, judgements);
    if (status != TOISE_INVALID || !mixes_blanks(&file) || strcmp(path, "-") == 0) {
        return status;
    }
    TOISE_TRY(toise_map_set(context, options, "delimiter", toise_string(" ")));
    return read_file(context, path, options, &file, judgements);
}
