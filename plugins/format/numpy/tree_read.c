#include "tree.h"

#include <stdio.h>
#include <string.h>
#include <toise/rows.h>

/* toise does not compress a model, so a member that unpacks to much more than its size is refused:
 * it could exhaust memory. */
enum { ALWAYS_ALLOWED = 1 << 24, HIGHEST_RATIO = 100, LONGEST_TEXT_MB = 256 };

/* An array of this many floats stays in floats. The model widens it if its stage needs doubles. */
enum { FEWEST_KEPT_FLOATS = 1 << 16 };

typedef struct {
    archive *from;
    toise_map *arrays; /* Those read so far, so that naming one again costs nothing. */
} tree_reader;

toise_status refuse_tree(toise_context *context, const char *problem)
{
    return TOISE_FAIL(context, TOISE_INVALID, TREE_MEMBER " is damaged: %s", problem);
}

static toise_status check_ratio(toise_context *context, const member *part)
{
    if (part->size > ALWAYS_ALLOWED && part->size / HIGHEST_RATIO > part->packed_size) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a member unpacks to over %d times its size, which is past the limit "
                          "for a model",
                          HIGHEST_RATIO);
    }
    return TOISE_OK;
}

static toise_status keep_floats(toise_context *context, npy_array *stored, toise_array **array)
{
    float *items = toise_object_new(context, stored->rows * stored->columns, sizeof *items, NULL);
    if (!items) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, items));
    bool done = false;
    if (!stored->swapped && !stored->by_columns) {
        TOISE_TRY(member_read_floats(context, stored->owner, &stored->part, stored->header_size,
                                     items, &done));
    }
    if (!done) {
        TOISE_TRY(npy_read(context, stored, stored->rows, items));
    }
    const toise_lent_rows rows = {.size = sizeof rows,
                                  .type = TOISE_FLOAT32,
                                  .values = items,
                                  .rows = stored->rows,
                                  .columns = stored->columns,
                                  .is_finite = done};
    const toise_status status = toise_array_lend(context, &rows, items, array);
    return status == TOISE_DOMAIN
               ? TOISE_FAIL(context, TOISE_INVALID, "array \"%s\" is damaged: %s", stored->name,
                            toise_error(context))
               : status;
}

static toise_status read_array(toise_context *context, tree_reader *reader, const char *name)
{
    npy_array *stored;
    TOISE_TRY(npy_open_member(context, reader->from, name, &stored));
    TOISE_TRY(npy_check(context, stored));
    TOISE_TRY(check_ratio(context, &stored->part));
    const bool is_single = stored->kind == 'f' && stored->item_size == sizeof(float);
    if (!(is_single || npy_is_double(stored)) || stored->dimensions != 2 ||
        stored->rows > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "array \"%s\" has the wrong shape or type: a model holds matrices of "
                          "float64 or float32",
                          stored->name);
    }
    toise_array *array = NULL;
    if (is_single && stored->rows * stored->columns >= FEWEST_KEPT_FLOATS) {
        TOISE_HOLD(context, array, keep_floats(context, stored, &array));
        return toise_map_set(context, reader->arrays, name, toise_array_value(array));
    }
    TOISE_HOLD(context, array, toise_array_new(context, stored->rows, stored->columns, &array));
    if (is_single) {
        float *items;
        TOISE_SCRATCH(context, items, stored->rows * stored->columns);
        TOISE_TRY(npy_read(context, stored, stored->rows, items));
        npy_to_doubles(stored, items, stored->rows * stored->columns, array->matrix.data);
    } else {
        TOISE_TRY(npy_read(context, stored, stored->rows, array->matrix.data));
    }
    return toise_map_set(context, reader->arrays, name, toise_array_value(array));
}

static toise_status decode_bytes(toise_context *context, const char *digits, toise_value *value)
{
    const size_t length = strlen(digits);
    if (length % 2 != 0 || strspn(digits, TREE_HEXADECIMAL) != length) {
        return refuse_tree(context, TREE_BYTES " is not hexadecimal");
    }
    unsigned char *text;
    TOISE_SCRATCH(context, text, (int64_t)length / 2 + 1);
    for (size_t i = 0; i < length; i++) {
        const int digit = digits[i] <= '9' ? digits[i] - '0' : digits[i] - 'a' + 10;
        text[i / 2] = (unsigned char)(text[i / 2] << 4 | digit);
    }
    *value = toise_string((const char *)text);
    return TOISE_OK;
}

static toise_status decode_tagged(toise_context *context, tree_reader *reader, const char *tag,
                                  const char *text, toise_value *value)
{
    if (text && strcmp(tag, TREE_BYTES) == 0) {
        return decode_bytes(context, text, value);
    }
    if (text && strcmp(tag, TREE_NUMBER) == 0) {
        *value = toise_number(*text == 'n' ? NAN : (*text == '-' ? -INFINITY : INFINITY));
        return TOISE_OK;
    }
    if (!text || strcmp(tag, TREE_ARRAY) != 0) {
        return refuse_tree(context, "a key that starts with $ is unknown: the file may be newer");
    }
    if (toise_map_find(reader->arrays, text) < 0) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, read_array(context, reader, text)));
    }
    *value = toise_map_get(reader->arrays, text);
    return TOISE_OK;
}

/* The value is held in scratch, or borrowed from `json`. */
static toise_status decode(toise_context *context, tree_reader *reader, json_t *json, int depth,
                           toise_value *value);

static toise_status decode_list(toise_context *context, tree_reader *reader, json_t *json,
                                int depth, toise_value *value)
{
    toise_list *list;
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (size_t i = 0; i < json_array_size(json); i++) {
        toise_value item;
        TOISE_TRY(decode(context, reader, json_array_get(json, i), depth + 1, &item));
        TOISE_TRY(toise_list_add(context, list, item));
    }
    *value = toise_list_value(list);
    return TOISE_OK;
}

static toise_status decode_pairs(toise_context *context, tree_reader *reader, json_t *pairs,
                                 int depth, toise_map *map)
{
    toise_value all;
    TOISE_TRY(decode_list(context, reader, pairs, depth, &all));
    for (int64_t i = 0; i < toise_list_count(all.list); i += 2) {
        const toise_value key = toise_list_get(all.list, i);
        if (key.type != TOISE_STRING) {
            return refuse_tree(context, "a key of " TREE_MAP " is not a string");
        }
        TOISE_TRY(toise_map_set(context, map, key.string, toise_list_get(all.list, i + 1)));
    }
    return TOISE_OK;
}

static toise_status decode_object(toise_context *context, tree_reader *reader, json_t *json,
                                  int depth, toise_value *value)
{
    void *at = json_object_iter(json);
    json_t *pairs = json_object_get(json, TREE_MAP);
    if (at && *json_object_iter_key(at) == '$' && !pairs) {
        return decode_tagged(context, reader, json_object_iter_key(at),
                             json_string_value(json_object_iter_value(at)), value);
    }
    toise_map *map;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    *value = toise_map_value(map);
    if (pairs) {
        return decode_pairs(context, reader, pairs, depth, map);
    }
    for (; at; at = json_object_iter_next(json, at)) {
        toise_value item;
        TOISE_TRY(decode(context, reader, json_object_iter_value(at), depth + 1, &item));
        TOISE_TRY(toise_map_set(context, map, json_object_iter_key(at), item));
    }
    return TOISE_OK;
}

static toise_status decode(toise_context *context, tree_reader *reader, json_t *json, int depth,
                           toise_value *value)
{
    if (depth > TOISE_MAX_DEPTH) {
        return TOISE_FAIL(context, TOISE_INVALID, TREE_MEMBER " is nested more than %d deep",
                          TOISE_MAX_DEPTH);
    }
    if (json_is_array(json)) {
        return decode_list(context, reader, json, depth, value);
    }
    if (json_is_object(json)) {
        return decode_object(context, reader, json, depth, value);
    }
    if (json_is_integer(json)) {
        const json_int_t bits = json_integer_value(json);
        double number;
        memcpy(&number, &bits, sizeof number);
        *value = toise_number(number);
    } else if (json_is_boolean(json)) {
        *value = toise_boolean(json_is_true(json));
    } else {
        *value = toise_string(json_string_value(json));
    }
    return TOISE_OK;
}

/* ---- The text ---- */

static toise_status read_text(toise_context *context, const member *part, piece *text)
{
    TOISE_TRY(check_ratio(context, part));
    if (part->size > (int64_t)LONGEST_TEXT_MB << 20) {
        return TOISE_FAIL(context, TOISE_INVALID, TREE_MEMBER " is past the limit of %d MB",
                          LONGEST_TEXT_MB);
    }
    char *bytes;
    TOISE_SCRATCH(context, bytes, part->size + 1);
    text->bytes = bytes;
    TOISE_TRY(member_read(context, part, bytes, part->size + 1, &text->count));
    return text->count == part->size ? TOISE_OK : refuse_tree(context, "its size is wrong");
}

static toise_status parse(toise_context *context, tree_reader *reader, piece text,
                          const toise_map **tree)
{
    json_t *json = NULL;
    TOISE_TRY(load_json(context, text, &json));
    toise_value value = toise_nil();
    toise_status status = TOISE_OK;
    if (json_array_size(json) == 2) {
        status = decode(context, reader, json_array_get(json, 1), 0, &value);
    }
    json_decref(json);
    TOISE_TRY(status);
    *tree = value.map;
    return value.type == TOISE_MAP ? TOISE_OK : refuse_tree(context, "it is not an object");
}

toise_status numpy_read_tree(const void *self, toise_context *context, toise_tree_reading *reading)
{
    char start[sizeof ZIP_SIGNATURE] = {0};
    int64_t got;
    TOISE_TRY(toise_source_read(context, reading->source, start, sizeof start - 1, &got));
    tree_reader reader = {0};
    if (strcmp(start, ZIP_SIGNATURE) == 0) {
        TOISE_TRY(archive_open(context, reading->source, &reader.from));
    }
    if (!reader.from || !archive_has(reader.from, TREE_MEMBER)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "it is not a model file, which is a .npz that holds " TREE_MEMBER);
    }
    TOISE_HOLD(context, reader.arrays, toise_map_new(context, &reader.arrays));
    member part;
    piece text;
    TOISE_TRY(member_open(context, reader.from, TREE_MEMBER, &part));
    const toise_status status = read_text(context, &part, &text);
    zip_fclose(part.file);
    TOISE_TRY(status);
    return parse(context, &reader, text, &reading->tree);
}
