#include "tree.h"

#include <string.h>

typedef struct {
    archive *to;
    int64_t arrays;
} tree_writer;

static toise_status made(toise_context *context, bool succeeded)
{
    return succeeded ? TOISE_OK
                     : TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory for " TREE_MEMBER);
}

/* Takes over `json`. */
static json_t *tagged(const char *tag, json_t *json)
{
    json_t *object = json_object();
    if (json_object_set_new(object, tag, json) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

/* Jansson must not print a real (see tree.h). So a real is stored as its text, after a NUL that no
 * other string can start with, and unquote_reals takes the quotes off. */
static json_t *encode_number(double number)
{
    char marked[1 + TOISE_NUMBER_ROOM + 2] = "";
    char *text = marked + 1;
    const int length = toise_write_number(number, text);
    if (!isfinite(number)) {
        return tagged(TREE_NUMBER, json_string(text));
    }
    const bool is_integer =
        number == floor(number) && fabs(number) < 0x1p53 && !(number == 0 && signbit(number));
    if (is_integer) {
        return json_integer((json_int_t)number);
    }
    if (!strpbrk(text, ".e")) {
        memcpy(text + length, ".0", sizeof ".0");
    }
    return json_stringn(marked, 1 + strlen(text));
}

static toise_status encode_string(toise_context *context, const char *text, json_t **json)
{
    *json = json_string(text);
    if (*json) {
        return TOISE_OK;
    }
    const size_t length = strlen(text);
    char *digits;
    TOISE_SCRATCH(context, digits, 2 * (int64_t)length + 1);
    for (size_t i = 0; i < length; i++) {
        digits[2 * i] = TREE_HEXADECIMAL[(unsigned char)text[i] >> 4];
        digits[2 * i + 1] = TREE_HEXADECIMAL[text[i] & 15];
    }
    *json = tagged(TREE_BYTES, json_string(digits));
    return made(context, *json);
}

/* An array is named by its path in the tree, such as stages.1.state.components. A key with a dot or
 * another odd character could give two arrays one name, so below such a key `below` is NULL, and
 * arrays get numbers instead. */
static toise_status descend(toise_context *context, const char *place, const char *key,
                            const char **below)
{
    enum { LONGEST_NAME = 100 };
    *below = NULL;
    if (!place || !*key || key[strspn(key, "abcdefghijklmnopqrstuvwxyz_0123456789")] ||
        strlen(place) + strlen(key) > LONGEST_NAME) {
        return TOISE_OK;
    }
    return toise_sprintf(context, below, "%s%s%s", place, *place ? "." : "", key);
}

static toise_status encode_array(toise_context *context, tree_writer *writer,
                                 const toise_array *array, const char *place, json_t **json)
{
    if (!place) {
        TOISE_TRY(toise_sprintf(context, &place, "array-%lld", (long long)++writer->arrays));
    }
    TOISE_TRY(npy_add_compactly(context, writer->to, place, array));
    *json = tagged(TREE_ARRAY, json_string(place));
    return made(context, *json);
}

/* The caller releases `json`, even after a failure. */
static toise_status encode(toise_context *context, tree_writer *writer, toise_value value,
                           const char *place, json_t **json);

/* Puts a value in a JSON array, or under `key` in an object. `step` continues its place. */
static toise_status encode_into(toise_context *context, tree_writer *writer, json_t *parent,
                                const char *step, toise_value value, const char *place)
{
    if (value.type & (TOISE_LIST | TOISE_MAP | TOISE_ARRAY)) {
        TOISE_TRY(descend(context, place, step, &place));
    }
    json_t *json = NULL;
    const toise_status status = encode(context, writer, value, place, &json);
    if (status != TOISE_OK) {
        json_decref(json);
        return status;
    }
    return made(context, (json_is_array(parent) ? json_array_append_new(parent, json)
                                                : json_object_set_new(parent, step, json)) == 0);
}

static toise_status encode_list(toise_context *context, tree_writer *writer, const toise_list *list,
                                const char *place, json_t **json)
{
    *json = json_array();
    TOISE_TRY(made(context, *json));
    for (int64_t i = 0; i < toise_list_count(list); i++) {
        char step[TOISE_NUMBER_ROOM];
        toise_write_number((double)i + 1, step);
        TOISE_TRY(encode_into(context, writer, *json, step, toise_list_get(list, i), place));
    }
    return TOISE_OK;
}

static bool has_plain_keys(const toise_map *map)
{
    bool plain = true;
    for (int64_t i = 0; i < toise_map_count(map) && plain; i++) {
        json_t *key = json_string(toise_map_key(map, i));
        plain = key && *toise_map_key(map, i) != '$';
        json_decref(key);
    }
    return plain;
}

static toise_status encode_map(toise_context *context, tree_writer *writer, const toise_map *map,
                               const char *place, json_t **json)
{
    const bool plain = has_plain_keys(map);
    *json = plain ? json_object() : tagged(TREE_MAP, json_array());
    TOISE_TRY(made(context, *json));
    json_t *parent = plain ? *json : json_object_get(*json, TREE_MAP);
    for (int64_t i = 0; i < toise_map_count(map); i++) {
        const char *key = toise_map_key(map, i);
        if (!plain) {
            TOISE_TRY(encode_into(context, writer, parent, key, toise_string(key), place));
        }
        TOISE_TRY(encode_into(context, writer, parent, key, toise_map_at(map, i), place));
    }
    return TOISE_OK;
}

static toise_status encode(toise_context *context, tree_writer *writer, toise_value value,
                           const char *place, json_t **json)
{
    switch (value.type) {
    case TOISE_NIL:
        *json = json_null();
        return TOISE_OK;
    case TOISE_BOOLEAN:
        *json = json_boolean(value.boolean);
        return TOISE_OK;
    case TOISE_NUMBER:
        *json = encode_number(value.number);
        return made(context, *json);
    case TOISE_STRING:
        return encode_string(context, value.string, json);
    case TOISE_LIST:
        return encode_list(context, writer, value.list, place, json);
    case TOISE_MAP:
        return encode_map(context, writer, value.map, place, json);
    case TOISE_ARRAY:
        return encode_array(context, writer, value.array, place, json);
    default:
        return TOISE_FAIL(context, TOISE_INVALID, "a part cannot be saved, only its description");
    }
}

/* In place. Returns the new size. */
static size_t unquote_reals(char *text, size_t size)
{
    static const char mark[] = "\"\\u0000";
    size_t kept = 0;
    bool in_real = false;
    for (size_t i = 0; i < size; i++) {
        if (in_real && text[i] == '"') {
            in_real = false;
        } else if (size - i >= strlen(mark) && memcmp(text + i, mark, strlen(mark)) == 0) {
            in_real = true;
            i += strlen(mark) - 1;
        } else {
            text[kept++] = text[i];
        }
    }
    return kept;
}

static toise_status dump(toise_context *context, const json_t *json, piece *text)
{
    const size_t flags = JSON_INDENT(1);
    const size_t size = json_dumpb(json, NULL, 0, flags);
    char *bytes = toise_scratch_raw(context, (int64_t)size, 1);
    const bool dumped = bytes && size > 0 && json_dumpb(json, bytes, size, flags) == size;
    *text = (piece){bytes, dumped ? (int64_t)unquote_reals(bytes, size) : 0};
    return bytes ? made(context, dumped) : TOISE_NO_MEMORY;
}

toise_status numpy_write_tree(const void *self, toise_context *context, toise_writing *writing)
{
    tree_writer writer = {0};
    TOISE_TRY(archive_create(context, writing->stream, &writer.to));
    json_t *json = NULL;
    piece text = {0};
    toise_status status = encode(context, &writer, toise_map_value(writing->tree), "", &json);
    status = status == TOISE_OK ? dump(context, json, &text) : status;
    json_decref(json);
    TOISE_TRY(status);
    TOISE_TRY(archive_add(context, writer.to, TREE_MEMBER, text, (piece){0}));
    return archive_finish(context, writer.to);
}
