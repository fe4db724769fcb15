#include "sparse.h"

#include "npy.h"

#include <string.h>
#include <toise/rows.h>

bool sparse_is_in(const archive *file)
{
    return archive_has(file, "format.npy") && archive_has(file, "shape.npy") &&
           archive_has(file, "data.npy");
}

static toise_status refuse(toise_context *context, const char *name)
{
    return TOISE_FAIL(context, TOISE_INVALID,
                      "array \"%s\" does not fit the sparse matrix: save it again", name);
}

typedef struct {
    double *items;
    int64_t count;
} vector;

/* Reads an array of numbers into scratch. `count` is -1 for any. */
static toise_status read_vector(toise_context *context, archive *file, const char *name,
                                int64_t count, vector *numbers)
{
    npy_array *array;
    TOISE_TRY(npy_open_member(context, file, name, &array));
    TOISE_TRY(npy_check(context, array));
    if (npy_is_text(array) || array->columns != 1 || (count >= 0 && array->rows != count)) {
        return refuse(context, name);
    }
    numbers->count = array->rows;
    TOISE_SCRATCH(context, numbers->items, array->rows);
    const toise_mark mark = toise_scratch_mark(context);
    void *items = toise_scratch_raw(context, array->rows, (size_t)array->item_size);
    if (!items) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(npy_read(context, array, array->rows, items));
    npy_to_doubles(array, items, array->rows, numbers->items);
    return toise_rewind(context, mark, TOISE_OK);
}

/* The same, for whole numbers from 0 to `most`. */
static toise_status read_indices(toise_context *context, archive *file, const char *name,
                                 int64_t count, int64_t most, vector *indices)
{
    TOISE_TRY(read_vector(context, file, name, count, indices));
    for (int64_t k = 0; k < count; k++) {
        const double index = indices->items[k];
        if (index != floor(index) || index < 0 || index > (double)most) {
            return refuse(context, name);
        }
    }
    return TOISE_OK;
}

/* Gives each entry the number of the row (csr) or column (csc) that `indptr` puts it in. */
static toise_status expand_pointers(toise_context *context, archive *file, int64_t lines,
                                    int64_t entries, vector *line_of)
{
    vector starts;
    TOISE_TRY(read_indices(context, file, "indptr", lines + 1, entries, &starts));
    TOISE_SCRATCH(context, line_of->items, entries);
    int64_t k = 0;
    for (int64_t line = 0; line < lines && starts.items[line] == (double)k; line++) {
        for (; (double)k < starts.items[line + 1]; k++) {
            line_of->items[k] = (double)line;
        }
    }
    return k == entries && starts.items[lines] == (double)k ? TOISE_OK : refuse(context, "indptr");
}

static toise_status read_format(toise_context *context, archive *file, const char **format)
{
    npy_array *array;
    TOISE_TRY(npy_open_member(context, file, "format", &array));
    TOISE_TRY(npy_check(context, array));
    if (array->rows != 1 || array->columns != 1) {
        return refuse(context, "format");
    }
    char *item;
    char *room;
    toise_cell cell;
    TOISE_SCRATCH(context, item, array->item_size);
    TOISE_SCRATCH(context, room, npy_text_room(array));
    TOISE_TRY(npy_read(context, array, 1, item));
    *format = room;
    return npy_to_cell(context, array, item, room, &cell);
}

/* Finds the row and the column of each entry. */
static toise_status read_places(toise_context *context, archive *file, const sparse_matrix *matrix,
                                const char *format, int64_t entries, vector *rows, vector *columns)
{
    if (strcmp(format, "csr") == 0) {
        TOISE_TRY(expand_pointers(context, file, matrix->rows, entries, rows));
        return read_indices(context, file, "indices", entries, matrix->columns - 1, columns);
    }
    if (strcmp(format, "csc") == 0) {
        TOISE_TRY(expand_pointers(context, file, matrix->columns, entries, columns));
        return read_indices(context, file, "indices", entries, matrix->rows - 1, rows);
    }
    TOISE_TRY(read_indices(context, file, "row", entries, matrix->rows - 1, rows));
    return read_indices(context, file, "col", entries, matrix->columns - 1, columns);
}

static void destroy(void *object)
{
    const sparse_matrix *matrix = object;
    toise_release(matrix->starts);
    toise_release(matrix->indices);
    toise_release(matrix->values);
}

/* A counting sort of the entries by row. */
static toise_status sort_entries(toise_context *context, archive *file, sparse_matrix *matrix)
{
    const char *format;
    TOISE_TRY(read_format(context, file, &format));
    if (strcmp(format, "csr") != 0 && strcmp(format, "csc") != 0 && strcmp(format, "coo") != 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "its sparse format is not csr, csc or coo: save it with .tocsr()");
    }
    vector values;
    vector rows;
    vector columns;
    TOISE_TRY(read_vector(context, file, "data", -1, &values));
    TOISE_TRY(read_places(context, file, matrix, format, values.count, &rows, &columns));
    matrix->starts = toise_object_new(context, matrix->rows + 1, sizeof *matrix->starts, NULL);
    matrix->indices = toise_object_new(context, values.count, sizeof *matrix->indices, NULL);
    matrix->values = toise_object_new(context, values.count, sizeof *matrix->values, NULL);
    if (!matrix->starts || !matrix->indices || !matrix->values) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t k = 0; k < values.count; k++) {
        matrix->starts[(int64_t)rows.items[k]]++;
    }
    for (int64_t i = 0; i < matrix->rows; i++) {
        matrix->starts[i + 1] += matrix->starts[i];
    }
    for (int64_t k = values.count - 1; k >= 0; k--) {
        const int64_t place = --matrix->starts[(int64_t)rows.items[k]];
        matrix->indices[place] = (int32_t)columns.items[k];
        matrix->values[place] = values.items[k];
    }
    return TOISE_OK;
}

toise_status sparse_open(toise_context *context, archive *file, sparse_matrix **matrix)
{
    *matrix = toise_object_new(context, 1, sizeof **matrix, destroy);
    if (!*matrix) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, *matrix));
    const toise_mark mark = toise_scratch_mark(context);
    vector shape;
    TOISE_TRY(read_indices(context, file, "shape", 2, INT32_MAX, &shape));
    (*matrix)->rows = (int64_t)shape.items[0];
    (*matrix)->columns = (int64_t)shape.items[1];
    return toise_rewind(context, mark, sort_entries(context, file, *matrix));
}

toise_status sparse_read(toise_context *context, const sparse_matrix *matrix, int64_t first,
                         const toise_block *block)
{
    double *row;
    TOISE_SCRATCH(context, row, matrix->columns);
    for (int64_t i = 0; i < block->count; i++) {
        memset(row, 0, (size_t)matrix->columns * sizeof *row);
        for (int64_t k = matrix->starts[first + i]; k < matrix->starts[first + i + 1]; k++) {
            row[matrix->indices[k]] += matrix->values[k];
        }
        for (int64_t j = 0; j < matrix->columns; j++) {
            if (block->number_at[j] >= 0) {
                toise_row(block->numbers, i)[block->number_at[j]] = row[j];
            } else if (block->text_at[j] >= 0) {
                char *room;
                TOISE_SCRATCH(context, room, TOISE_NUMBER_ROOM);
                const int length = isfinite(row[j]) ? toise_write_number(row[j], room) : 0;
                TOISE_TRY(toise_put_cell(context, block, i, j, (toise_cell){room, length, false}));
            }
        }
    }
    return TOISE_OK;
}

toise_status sparse_keep(toise_context *context, sparse_matrix *matrix, toise_array **kept)
{
    int64_t *latest; /* One more than the place of each column's latest entry. */
    int64_t end = 0;
    TOISE_SCRATCH(context, latest, matrix->columns);
    for (int64_t i = 0, k = 0; i < matrix->rows; i++) {
        for (; k < matrix->starts[i + 1]; k++) {
            const int32_t column = matrix->indices[k];
            if (latest[column] > matrix->starts[i]) {
                matrix->values[latest[column] - 1] += matrix->values[k];
                continue;
            }
            matrix->indices[end] = column;
            matrix->values[end] = matrix->values[k];
            latest[column] = ++end;
        }
        matrix->starts[i + 1] = end;
    }
    const toise_lent_rows rows = {.size = sizeof rows,
                                  .type = TOISE_FLOAT64,
                                  .values = matrix->values,
                                  .rows = matrix->rows,
                                  .columns = matrix->columns,
                                  .row_starts = matrix->starts,
                                  .indices = matrix->indices};
    return toise_array_lend(context, &rows, matrix, kept);
}
