#include "tree.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* toise does not compress a model, so a member that unpacks to much more than its size is a bomb.
 */
enum { ALWAYS_ALLOWED = 1 << 24, HIGHEST_RATIO = 100, LONGEST_TEXT_MB = 256 };

typedef struct {
    archive *from;
    toise_map *arrays; /* Those read so far, so that naming one again costs nothing. */
} tree_reader;

static toise_status refuse(toise_context *context, const char *problem)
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

static toise_status read_array(toise_context *context, tree_reader *reader, const char *name)
{
    npy_array *stored;
    TOISE_TRY(npy_open_member(context, reader->from, name, &stored));
    TOISE_TRY(npy_check(context, stored));
    TOISE_TRY(check_ratio(context, &stored->part));
    if (!npy_is_double(stored) || stored->dimensions != 2 || stored->rows > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "array \"%s\" has the wrong shape or type: a model holds matrices of "
                          "float64",
                          stored->name);
    }
    toise_array *array;
    TOISE_HOLD(context, array, toise_array_new(context, stored->rows, stored->columns, &array));
    TOISE_TRY(npy_read(context, stored, stored->rows, array->matrix.data));
    return toise_map_set(context, reader->arrays, name, toise_array_value(array));
}

static toise_status decode_bytes(toise_context *context, const char *digits, toise_value *value)
{
    const size_t length = strlen(digits);
    if (length % 2 != 0 || strspn(digits, TREE_HEXADECIMAL) != length) {
        return refuse(context, TREE_BYTES " is not hexadecimal");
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
        return refuse(context, "a key that starts with $ is unknown: the file may be newer");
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
            return refuse(context, "a key of " TREE_MAP " is not a string");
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
    return text->count == part->size ? TOISE_OK : refuse(context, "its size is wrong");
}

/* Jansson allocates outside the runtime's limit, and recurses, so both are bounded first. No token
 * is longer than `longest`. */
static toise_status check_text(toise_context *context, piece text, int64_t *longest)
{
    enum { BYTES_A_VALUE = 100, BYTES_A_CONTAINER = 250 };
    const char *bytes = text.bytes;
    double needed = 2 * (double)text.count;
    int64_t depth = 0;
    int64_t last_comma = 0;
    bool in_string = false;
    for (int64_t i = 0; i < text.count; i++) {
        const char c = bytes[i];
        i += in_string && c == '\\';
        in_string ^= c == '"';
        *longest = i - last_comma < *longest ? *longest : i - last_comma + 1;
        if (!in_string) {
            last_comma = c == ',' ? i : last_comma;
            const bool opens = c == '[' || c == '{';
            depth += opens - (c == ']' || c == '}');
            needed += opens * BYTES_A_CONTAINER + (c == ',' || c == ':') * BYTES_A_VALUE;
        }
        if (depth > 2 * TOISE_MAX_DEPTH + 1) {
            return TOISE_FAIL(context, TOISE_INVALID, TREE_MEMBER " is nested more than %d deep",
                              TOISE_MAX_DEPTH);
        }
    }
    return toise_require_memory(context, needed + 3 * (double)*longest, "reading " TREE_MEMBER,
                                "raise TOISE_MEMORY");
}

/* Copies the text to `to`, unless that is NULL, with each number as the integer that has the bits
 * of its double. Returns the copy's length, or -1 if a number is damaged. The text ends with a NUL.
 */
static int64_t rewrite_numbers(piece text, char *to)
{
    const char *from = text.bytes;
    int64_t size = 0;
    bool in_string = false;
    for (int64_t i = 0, taken = 0; i < text.count; i += taken) {
        char digits[TOISE_NUMBER_ROOM];
        piece next = {from + i, in_string && from[i] == '\\' ? 2 : 1};
        taken = next.count;
        in_string ^= from[i] == '"';
        if (!in_string && (from[i] == '-' || (from[i] >= '0' && from[i] <= '9'))) {
            double number;
            long long bits;
            taken = (int64_t)strspn(from + i, "+-.0123456789Ee");
            if (!toise_read_number((toise_cell){.text = from + i, .length = taken}, '.', &number) ||
                !isfinite(number)) {
                return -1;
            }
            memcpy(&bits, &number, sizeof bits);
            next = (piece){digits, snprintf(digits, sizeof digits, "%lld", bits)};
        }
        if (to) {
            memcpy(to + size, next.bytes, (size_t)next.count);
        }
        size += next.count;
    }
    return size;
}

static toise_status numbers_as_bits(toise_context *context, piece *text)
{
    const int64_t size = rewrite_numbers(*text, NULL);
    if (size < 0) {
        return refuse(context, "a number cannot be read");
    }
    char *bytes;
    TOISE_SCRATCH(context, bytes, size);
    *text = (piece){bytes, rewrite_numbers(*text, bytes)};
    return TOISE_OK;
}

/* If Jansson 2.14 cannot grow its buffer for a token, it drops bytes, and then aborts or overruns
 * the heap. So it reads [0e00...0,TEXT]: the buffer grows on the number, and a failure ends the
 * input before the comma. It grows at odd lengths, so the number has an even one. */
typedef struct {
    piece pieces[4];
    int at;
    bool exhausted;
} primed_text;

static size_t feed(void *buffer, size_t room, void *state)
{
    primed_text *input = state;
    input->exhausted |= errno == ENOMEM;
    while (input->pieces[input->at].count == 0 && input->at < 3) {
        input->at++;
    }
    piece *next = &input->pieces[input->at];
    const size_t count = input->exhausted ? 0 : (size_t)fmin((double)room, (double)next->count);
    memcpy(buffer, next->bytes, count);
    *next = (piece){(const char *)next->bytes + count, next->count - (int64_t)count};
    return count;
}

/* Gives a JSON array, whose second item is the text's value. */
static toise_status load_json(toise_context *context, piece text, json_t **json)
{
    int64_t longest = 0;
    char *primer;
    TOISE_TRY(numbers_as_bits(context, &text));
    TOISE_TRY(check_text(context, text, &longest));
    const int64_t length = 1 + (longest / 2 + 4) * 2;
    TOISE_SCRATCH(context, primer, length);
    memset(primer, '0', (size_t)length);
    primer[0] = '[';
    primer[2] = 'e';
    primed_text input = {.pieces = {{primer, length}, {",", 1}, text, {"]", 1}}};

    json_error_t error;
    errno = 0;
    *json = json_load_callback(feed, &input, JSON_REJECT_DUPLICATES, &error);
    const bool exhausted = input.exhausted || errno == ENOMEM;
    if (*json) {
        return TOISE_OK;
    }
    return exhausted ? TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory for " TREE_MEMBER)
                     : TOISE_FAIL(context, TOISE_INVALID, TREE_MEMBER " is damaged at line %d: %s",
                                  error.line, error.text);
}

static toise_status parse(toise_context *context, tree_reader *reader, piece text,
                          const toise_map **tree)
{
    json_t *json = NULL;
    TOISE_TRY(load_json(context, text, &json));
    toise_value value = toise_nil();
    const toise_status status = json_array_size(json) == 2
                                    ? decode(context, reader, json_array_get(json, 1), 0, &value)
                                    : TOISE_OK;
    json_decref(json);
    TOISE_TRY(status);
    *tree = value.map;
    return value.type == TOISE_MAP ? TOISE_OK : refuse(context, "it is not an object");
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
