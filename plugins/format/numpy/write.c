/* Writes matrices and data sets as NumPy's files. */
#include "npy.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <toise/rows.h>

enum {
    BLOCK_ENTRIES = 1 << 19,
    FEWEST_COMPACTED = 1024, /* A matrix of fewer entries would save next to nothing. */
};

/* `type` is without its byte order, and `shape` without its parentheses. */
static toise_status make_shaped_header(toise_context *context, const char *type, const char *shape,
                                       piece *header)
{
    enum { START = 10, SIZE = 128 };
    char *bytes;
    TOISE_SCRATCH(context, bytes, SIZE + 1);
    const int end = START + snprintf(bytes + START, SIZE - START,
                                     "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }",
                                     *type == 'S' ? '|' : NPY_NATIVE_ORDER, type, shape);
    static const char start[START] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, SIZE - START, 0};
    memcpy(bytes, start, START);
    memset(bytes + end, ' ', (size_t)(SIZE - end));
    bytes[SIZE - 1] = '\n';
    *header = (piece){bytes, SIZE};
    return TOISE_OK;
}

/* `columns` is -1 for one dimension, and `rows` too for none. */
static toise_status make_header(toise_context *context, const char *type, int64_t rows,
                                int64_t columns, piece *header)
{
    char shape[48] = "";
    if (rows >= 0) {
        snprintf(shape, sizeof shape, columns < 0 ? "%lld," : "%lld, %lld", (long long)rows,
                 (long long)columns);
    }
    return make_shaped_header(context, type, shape, header);
}

static toise_status add_array(toise_context *context, archive *to, const char *name, piece header,
                              piece items)
{
    const char *path;
    TOISE_TRY(toise_sprintf(context, &path, "%s.npy", name));
    return archive_add(context, to, path, header, items);
}

static toise_status add_doubles(toise_context *context, archive *to, const char *name, piece header,
                                toise_matrix matrix)
{
    if (matrix.stride != matrix.columns) {
        TOISE_TRY(toise_scratch_copy(context, matrix, &matrix));
    }
    return add_array(context, to, name, header,
                     (piece){matrix.data, matrix.rows * matrix.columns * (int64_t)sizeof(double)});
}

toise_status npy_add_matrix(toise_context *context, archive *to, const char *name,
                            toise_matrix matrix)
{
    piece header;
    TOISE_TRY(make_header(context, "f8", matrix.rows, matrix.columns, &header));
    return add_doubles(context, to, name, header, matrix);
}

static bool holds_only_floats(toise_matrix matrix)
{
    for (int64_t i = 0; i < matrix.rows; i++) {
        for (int64_t j = 0; j < matrix.columns; j++) {
            const double entry = toise_row(matrix, i)[j];
            if (!(fabs(entry) <= FLT_MAX) || (double)(float)entry != entry) {
                return false;
            }
        }
    }
    return true;
}

static toise_status add_compact_matrix(toise_context *context, archive *to, const char *name,
                                       toise_matrix matrix)
{
    const int64_t count = matrix.rows * matrix.columns;
    if (count < FEWEST_COMPACTED || !holds_only_floats(matrix)) {
        return npy_add_matrix(context, to, name, matrix);
    }
    piece header;
    float *items;
    TOISE_TRY(make_header(context, "f4", matrix.rows, matrix.columns, &header));
    TOISE_SCRATCH(context, items, count);
    for (int64_t i = 0; i < matrix.rows; i++) {
        for (int64_t j = 0; j < matrix.columns; j++) {
            items[i * matrix.columns + j] = (float)toise_row(matrix, i)[j];
        }
    }
    return add_array(context, to, name, header, (piece){items, count * (int64_t)sizeof *items});
}

toise_status npy_add_compactly(toise_context *context, archive *to, const char *name,
                               const toise_array *array)
{
    const toise_lent_rows *lent = toise_array_lent(array);
    if (!lent || lent->type == TOISE_FLOAT16 || lent->stride != lent->columns) {
        toise_array *dense = NULL;
        TOISE_HOLD(context, dense, toise_array_dense(context, array, &dense));
        return add_compact_matrix(context, to, name, dense->matrix);
    }
    piece header;
    TOISE_TRY(make_header(context, lent->type == TOISE_FLOAT32 ? "f4" : "f8", lent->rows,
                          lent->columns, &header));
    return add_array(context, to, name, header,
                     (piece){lent->values, lent->rows * lent->columns * lent->type});
}

/* ---- Names: integers if they all are, else Unicode, else bytes ---- */

/* An item for each name. */
typedef struct {
    char kind;
    int64_t item_size;
    char *items;
} name_table;

static bool fill_integers(const toise_list *names, name_table *table)
{
    for (int64_t k = 0; k < toise_list_count(names); k++) {
        const char *name = toise_list_get(names, k).string;
        const int64_t integer = strtoll(name, NULL, 10);
        char text[TOISE_NUMBER_ROOM];
        snprintf(text, sizeof text, "%lld", (long long)integer);
        if (strcmp(text, name) != 0) {
            return false;
        }
        memcpy(table->items + k * table->item_size, &integer, sizeof integer);
    }
    return true;
}

static bool fill_unicode(const toise_list *names, name_table *table)
{
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)converter == -1) {
        return false;
    }
    bool converted = true;
    for (int64_t k = 0; k < toise_list_count(names) && converted; k++) {
        char *in = (char *)toise_list_get(names, k).string;
        char *out = table->items + k * table->item_size;
        size_t in_left = strlen(in);
        size_t out_left = (size_t)table->item_size;
        converted = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    }
    iconv_close(converter);
    return converted;
}

static toise_status tabulate(toise_context *context, const toise_list *names, bool may_be_integers,
                             name_table *table)
{
    const int64_t count = toise_list_count(names);
    int64_t longest = 1;
    for (int64_t k = 0; k < count; k++) {
        const int64_t length = (int64_t)strlen(toise_list_get(names, k).string);
        longest = length > longest ? length : longest;
    }
    *table = (name_table){.kind = 'i', .item_size = sizeof(int64_t)};
    TOISE_SCRATCH(context, table->items, count * table->item_size);
    if (may_be_integers && fill_integers(names, table)) {
        return TOISE_OK;
    }
    *table = (name_table){.kind = 'U', .item_size = 4 * longest};
    TOISE_SCRATCH(context, table->items, count * table->item_size);
    if (fill_unicode(names, table)) {
        return TOISE_OK;
    }
    *table = (name_table){.kind = 'S', .item_size = longest};
    TOISE_SCRATCH(context, table->items, count * table->item_size);
    for (int64_t k = 0; k < count; k++) {
        strncpy(table->items + k * longest, toise_list_get(names, k).string, (size_t)longest);
    }
    return TOISE_OK;
}

/* Adds the name at each of `count` positions, or all the names if `positions` is NULL. */
static toise_status add_names(toise_context *context, archive *to, const char *name,
                              const toise_list *names, const int32_t *positions, int64_t count)
{
    for (int64_t k = 0; strcmp(name, "y") == 0 && k < toise_list_count(names); k++) {
        if (toise_is_word(toise_list_get(names, k), "")) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "an empty label would read back as missing: give it a name");
        }
    }
    name_table table;
    TOISE_TRY(tabulate(context, names, strcmp(name, "features") != 0, &table));
    const int64_t size = table.item_size;
    char *items;
    TOISE_SCRATCH(context, items, count * size);
    for (int64_t i = 0; i < count; i++) {
        memcpy(items + i * size, table.items + (positions ? positions[i] : i) * size, (size_t)size);
    }
    char type[24];
    snprintf(type, sizeof type, "%c%lld", table.kind,
             (long long)size / (table.kind == 'U' ? 4 : 1));
    piece header;
    TOISE_TRY(make_header(context, type, count, -1, &header));
    return add_array(context, to, name, header, (piece){items, count * size});
}

/* ---- Files ---- */

/* Rows that are matrices make an array of three dimensions. An embedding is always a table. */
static toise_status make_rows_header(toise_context *context, const toise_writing *writing,
                                     piece *header)
{
    const toise_data *data = writing->data;
    if (!data || data->row_shape.rows == 0 || data->is_embedded) {
        return make_header(context, "f8", writing->x.rows, writing->x.columns, header);
    }
    const char *shape;
    TOISE_TRY(toise_sprintf(context, &shape, "%lld, %d, %d", (long long)writing->x.rows,
                            (int)data->row_shape.rows, (int)data->row_shape.columns));
    return make_shaped_header(context, "f8", shape, header);
}

/* Writes x as a .npy, a block at a time. */
static toise_status write_rows(toise_context *context, const toise_writing *writing, FILE *stream)
{
    const toise_matrix x = writing->x;
    const bool by_blocks = writing->data && toise_array_source(writing->data->array, NULL);
    const int64_t step = 1 + BLOCK_ENTRIES / (x.columns + 1);
    piece header;
    toise_matrix room;
    TOISE_TRY(make_rows_header(context, writing, &header));
    TOISE_TRY(toise_scratch_matrix(context, by_blocks ? step : 0, x.columns, &room));
    fwrite(header.bytes, 1, (size_t)header.count, stream);
    for (int64_t first = 0; first < x.rows && !ferror(stream); first += step) {
        const toise_matrix block =
            by_blocks ? toise_rows(room, 0, x.rows - first) : toise_rows(x, first, step);
        if (by_blocks) {
            TOISE_TRY(toise_array_read(context, writing->data->array, first, block));
        }
        for (int64_t i = 0; i < block.rows; i++) {
            fwrite(toise_row(block, i), sizeof(double), (size_t)x.columns, stream);
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

/* Rows that are read by blocks go through a temporary file. */
static toise_status add_rows(toise_context *context, archive *to, const toise_writing *writing)
{
    if (!writing->data || !toise_array_source(writing->data->array, NULL)) {
        piece header;
        TOISE_TRY(make_rows_header(context, writing, &header));
        return add_doubles(context, to, "x", header, writing->x);
    }
    FILE *file;
    TOISE_TRY(toise_temporary_file(context, &file));
    toise_status status = write_rows(context, writing, file);
    if (status == TOISE_OK && (fflush(file) != 0 || ferror(file))) {
        status = TOISE_FAIL(context, TOISE_FILE, "TMPDIR has no room for the rows: save a .npy");
    }
    if (status != TOISE_OK) {
        fclose(file);
        return status;
    }
    return archive_add_file(context, to, "x.npy", file);
}

static toise_status add_value(toise_context *context, archive *to, const char *name,
                              toise_value value)
{
    piece header;
    if (value.type == TOISE_ARRAY) {
        return npy_add_matrix(context, to, name, value.array->matrix);
    }
    if (value.type == TOISE_BOOLEAN) {
        TOISE_TRY(make_header(context, "b1", -1, -1, &header));
        return add_array(context, to, name, header, (piece){value.boolean ? "\1" : "", 1});
    }
    const int64_t count = toise_list_count(value.list);
    double *numbers;
    TOISE_SCRATCH(context, numbers, count);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = toise_list_get(value.list, i).number;
    }
    TOISE_TRY(make_header(context, "f8", count, -1, &header));
    return add_array(context, to, name, header, (piece){numbers, count * (int64_t)sizeof(double)});
}

static toise_status write_array(toise_context *context, const toise_writing *writing)
{
    TOISE_TRY(write_rows(context, writing, writing->stream));
    if (!writing->data || (!writing->data->labels && !writing->data->targets)) {
        return TOISE_OK;
    }
    return toise_list_add(
        context, writing->warnings,
        toise_string("a .npy file holds no labels or targets: save a .npz to keep them"));
}

static toise_status add_ids_and_targets(toise_context *context, archive *to, const toise_data *data)
{
    const int64_t rows = data->x.rows;
    if (data->targets) {
        piece header;
        TOISE_TRY(make_header(context, "f8", rows, -1, &header));
        const piece items = {data->targets, rows * (int64_t)sizeof(double)};
        TOISE_TRY(add_array(context, to, "targets", header, items));
    }
    if (!toise_data_id(data, 0)) {
        return TOISE_OK;
    }
    toise_list *ids;
    TOISE_HOLD(context, ids, toise_list_new(context, &ids));
    for (int64_t i = 0; i < rows; i++) {
        TOISE_TRY(toise_list_add(context, ids, toise_string(toise_data_id(data, i))));
    }
    return add_names(context, to, "ids", ids, NULL, rows);
}

/* An array of doubles would keep only the hashes of texts and large categories. */
static toise_status check_types(toise_context *context, const toise_writing *writing)
{
    const toise_data *data = writing->data;
    for (int64_t j = 0; data->column_types && j < data->x.columns; j++) {
        if (data->column_types[j] == TOISE_COLUMN_TEXT ||
            data->column_types[j] == TOISE_COLUMN_CATEGORY) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "feature %lld is text or a large category, which an array cannot "
                              "hold: save a .csv, or what a model makes of the rows",
                              (long long)j + 1);
        }
    }
    if (data->column_types) {
        TOISE_TRY(toise_list_add(context, writing->warnings,
                                 toise_string("dates are saved as their seconds since 1970")));
    }
    if (data->weights) {
        TOISE_TRY(toise_list_add(context, writing->warnings,
                                 toise_string("the weights are not saved: a .csv keeps them")));
    }
    return TOISE_OK;
}

toise_status numpy_write_table(const void *self, toise_context *context, toise_writing *writing)
{
    if (writing->data) {
        TOISE_TRY(check_types(context, writing));
    }
    if (strcmp(writing->extension, "npy") == 0) {
        return write_array(context, writing);
    }
    const toise_matrix x = writing->x;
    const toise_data *data = writing->data;
    archive *to;
    TOISE_TRY(archive_create(context, writing->stream, &to));
    for (int64_t i = 0; i < toise_map_count(writing->tree); i++) {
        TOISE_TRY(add_value(context, to, toise_map_key(writing->tree, i),
                            toise_map_at(writing->tree, i)));
    }
    if (!writing->tree) {
        TOISE_TRY(add_rows(context, to, writing));
    }
    if (data && data->labels) {
        TOISE_TRY(add_names(context, to, "y", data->classes, data->labels, x.rows));
    }
    if (data && data->groups) {
        TOISE_TRY(add_names(context, to, "groups", data->group_names, data->groups, x.rows));
    }
    if (data && data->features) {
        TOISE_TRY(add_names(context, to, "features", data->features, NULL, x.columns));
    }
    if (data) {
        TOISE_TRY(add_ids_and_targets(context, to, data));
    }
    return archive_finish(context, to);
}
