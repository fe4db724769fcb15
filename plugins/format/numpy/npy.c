/* The .npy layout: a signature, a version, a Python dictionary such as
 * {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }, and the items. */
#include "npy.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_HEADER = 1 << 16, LONGEST_ROW = 1 << 27, CHUNK = 1 << 20 };
enum { COLUMNS_BETWEEN_POLLS = 256 };

static void destroy(void *object)
{
    const npy_array *array = object;
    if (array->part.file) {
        zip_fclose(array->part.file);
    }
    if (array->copy) {
        fclose(array->copy);
    }
    if (array->has_converter) {
        iconv_close(array->to_utf8);
    }
    toise_release(array->owner);
}

static toise_status blame(toise_context *context, const npy_array *array, toise_status status)
{
    if (status == TOISE_INVALID && array->owner) {
        toise_set_error(context, "array \"%s\": %s", array->name, toise_error(context));
    }
    return status;
}

static toise_status refuse(toise_context *context, const npy_array *array, const char *problem)
{
    return blame(context, array, TOISE_FAIL(context, TOISE_INVALID, "%s", problem));
}

static toise_status read_some(toise_context *context, const npy_array *array, void *bytes,
                              int64_t count, int64_t *got)
{
    return blame(context, array,
                 array->owner ? member_read(context, &array->part, bytes, count, got)
                              : toise_source_read(context, array->source, bytes, count, got));
}

static toise_status read_all(toise_context *context, const npy_array *array, void *bytes,
                             int64_t count)
{
    int64_t got;
    TOISE_TRY(read_some(context, array, bytes, count, &got));
    return got == count ? TOISE_OK
                        : refuse(context, array, "it is cut short: save or copy it again");
}

static toise_status expect_end(toise_context *context, const npy_array *array)
{
    char byte;
    int64_t got;
    TOISE_TRY(read_some(context, array, &byte, 1, &got));
    return got == 0 ? TOISE_OK
                    : refuse(context, array, "it goes on past its shape: save one array a file");
}

/* ---- The header ---- */

/* What follows `'key':`, or an empty text. */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *text, npy_array *array)
{
    if (*text == '[') {
        array->kind = 'V';
        return true;
    }
    if ((*text != '\'' && *text != '"') || !text[1]) {
        return false;
    }
    const char order = *++text;
    text += strchr("<>|=", order) != NULL;
    if (!*text) {
        return false;
    }
    array->kind = *text;
    array->swapped = (order == '<' || order == '>') && order != NPY_NATIVE_ORDER;
    const long long size = strtoll(text + 1, NULL, 10);
    array->item_size = size < 0 || size > LONGEST_ROW ? -1 : size * (array->kind == 'U' ? 4 : 1);
    return array->item_size >= 0;
}

static bool parse_shape(const char *text, npy_array *array)
{
    const double most = 0x1p60;
    if (*text++ != '(') {
        return false;
    }
    array->rows = array->columns = 1;
    for (text += strspn(text, " "); *text >= '0' && *text <= '9'; text += strspn(text, "L, ")) {
        char *end;
        const long long size = strtoll(text, &end, 10);
        if (array->dimensions == NPY_MOST_DIMENSIONS) {
            return false;
        }
        array->shape[array->dimensions] = size;
        int64_t *product = array->dimensions++ == 0 ? &array->rows : &array->columns;
        *product = (double)*product * (double)size < most ? *product * size : (int64_t)most;
        text = end;
    }
    return *text == ')';
}

static toise_status read_header(toise_context *context, npy_array *array)
{
    unsigned char start[12] = {0};
    TOISE_TRY(read_all(context, array, start, 10));
    const int version = start[6];
    if (memcmp(start, NPY_SIGNATURE, 6) != 0 || version < 1 || version > 3) {
        return refuse(context, array, "it is not a NumPy array of version 1, 2 or 3");
    }
    if (version > 1) { /* The header's length then takes four bytes, not two. */
        TOISE_TRY(read_all(context, array, start + 10, 2));
    }
    const int64_t length = start[8] | start[9] << 8 | start[10] << 16 | (int64_t)start[11] << 24;
    if (length > LONGEST_HEADER) {
        return refuse(context, array, "its header is past the limit of 64 kB");
    }
    char *header;
    TOISE_SCRATCH(context, header, length + 1);
    TOISE_TRY(read_all(context, array, header, length));
    array->header_size = (version > 1 ? 12 : 10) + length;
    const char *order = find_value(header, "fortran_order");
    if (!parse_type(find_value(header, "descr"), array) ||
        (array->kind != 'V' && !parse_shape(find_value(header, "shape"), array)) ||
        (strncmp(order, "True", 4) != 0 && strncmp(order, "False", 5) != 0)) {
        return refuse(context, array, "its header is damaged: save or copy it again");
    }
    array->by_columns = *order == 'T' && array->columns > 1;
    return TOISE_OK;
}

static toise_status array_new(toise_context *context, npy_array **array)
{
    *array = toise_object_new(context, 1, sizeof **array, destroy);
    return *array ? toise_hold(context, *array) : TOISE_NO_MEMORY;
}

toise_status npy_open(toise_context *context, toise_source *source, npy_array **array)
{
    TOISE_TRY(array_new(context, array));
    (*array)->source = source;
    return read_header(context, *array);
}

toise_status npy_open_member(toise_context *context, archive *owner, const char *name,
                             npy_array **array)
{
    const char *path;
    TOISE_TRY(toise_sprintf(context, &path, "%s.npy", name));
    TOISE_TRY(array_new(context, array));
    (*array)->owner = toise_retain(owner);
    snprintf((*array)->name, sizeof(*array)->name, "%s", name);
    TOISE_TRY(blame(context, *array, member_open(context, owner, path, &(*array)->part)));
    return read_header(context, *array);
}

static bool is_readable(const npy_array *array)
{
    const int64_t size = array->item_size;
    const bool is_word_size = size == 2 || size == 4 || size == 8;
    if (array->kind == 'f') {
        return is_word_size || size == sizeof(long double);
    }
    if (array->kind == 'i' || array->kind == 'u') {
        return is_word_size || size == 1;
    }
    return array->kind == 'b' ? size == 1 : npy_is_text(array) && size > 0;
}

toise_status npy_check(toise_context *context, const npy_array *array)
{
    if (array->kind == 'O') {
        return refuse(context, array,
                      "it holds pickled objects, which can run code, and is refused: save it with "
                      ".astype(float) or .astype(str)");
    }
    if (!is_readable(array)) {
        return refuse(context, array,
                      "it holds records, complex numbers or dates: save floats, integers or text");
    }
    const double row_size = (double)array->columns * (double)array->item_size;
    const double size = (double)array->rows * row_size;
    if (row_size > LONGEST_ROW || size > 0x1p53 ||
        (array->owner && size != (double)(array->part.size - array->header_size))) {
        toise_set_error(context, "its header claims %lld rows of %lld columns, which %s",
                        (long long)array->rows, (long long)array->columns,
                        row_size > LONGEST_ROW ? "is past the limit of 128 MB a row"
                                               : "is not what it holds: it is damaged");
        return blame(context, array, TOISE_INVALID);
    }
    return TOISE_OK;
}

/* ---- The items ---- */

/* Copies the array to a temporary file. In Fortran order a row is scattered, so reading it needs to
 * seek, which a pipe or an archive cannot. */
static toise_status copy_to_disk(toise_context *context, npy_array *array)
{
    char *bytes;
    TOISE_SCRATCH(context, bytes, CHUNK);
    TOISE_TRY(toise_temporary_file(context, &array->copy));
    for (int64_t left = array->rows * array->columns * array->item_size; left > 0; left -= CHUNK) {
        const size_t count = left < CHUNK ? (size_t)left : CHUNK;
        TOISE_TRY(read_all(context, array, bytes, (int64_t)count));
        if (fwrite(bytes, 1, count, array->copy) != count || fflush(array->copy) != 0) {
            return TOISE_FAIL(context, TOISE_FILE,
                              "an array in Fortran order does not fit in TMPDIR: make room, or "
                              "save it with numpy.ascontiguousarray");
        }
    }
    return TOISE_OK;
}

/* In Fortran order the first index runs fastest, and in a flattened row the last. */
static int64_t stored_column(const npy_array *array, int64_t column)
{
    int64_t stored = 0;
    for (int k = array->dimensions - 1; k > 0; k--) {
        stored = stored * array->shape[k] + column % array->shape[k];
        column /= array->shape[k];
    }
    return stored;
}

static toise_status read_by_columns(toise_context *context, npy_array *array, int64_t rows,
                                    char *items)
{
    const int64_t size = array->item_size;
    char *column;
    TOISE_SCRATCH(context, column, rows * size);
    if (!array->copy) {
        TOISE_TRY(copy_to_disk(context, array));
    }
    for (int64_t j = 0; j < array->columns; j++) {
        if (j % COLUMNS_BETWEEN_POLLS == 0) {
            TOISE_TRY(toise_poll(context));
        }
        if (pread(fileno(array->copy), column, (size_t)(rows * size),
                  (stored_column(array, j) * array->rows + array->position) * size) !=
            rows * size) {
            return TOISE_FAIL(context, TOISE_FILE, "cannot read a temporary file in TMPDIR");
        }
        for (int64_t i = 0; i < rows; i++) {
            memcpy(items + (i * array->columns + j) * size, column + i * size, (size_t)size);
        }
    }
    return TOISE_OK;
}

static void swap_bytes(char *bytes, int64_t count, int64_t unit)
{
    for (char *first = bytes; first < bytes + count; first += unit) {
        for (char *a = first, *b = first + unit - 1; a < b; a++, b--) {
            const char byte = *a;
            *a = *b;
            *b = byte;
        }
    }
}

toise_status npy_read(toise_context *context, npy_array *array, int64_t rows, void *items)
{
    const int64_t count = rows * array->columns * array->item_size;
    if (array->by_columns && rows > 0) {
        TOISE_TRY(read_by_columns(context, array, rows, items));
    } else {
        TOISE_TRY(read_all(context, array, items, count));
    }
    if (array->swapped && array->kind != 'S') {
        swap_bytes(items, count, array->kind == 'U' ? 4 : array->item_size);
    }
    array->position += rows;
    if (array->position < array->rows) {
        return TOISE_OK;
    }
    return expect_end(context, array);
}
