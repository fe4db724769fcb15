/* The tree of values that carries options, reports and models. */
#ifndef TOISE_VALUE_H
#define TOISE_VALUE_H

#include <toise/matrix.h>

/* Each is a bit, so that an option can allow several. */
typedef enum {
    TOISE_NIL = 0,
    TOISE_BOOLEAN = 1,
    TOISE_NUMBER = 2,
    TOISE_STRING = 4,
    TOISE_LIST = 8,
    TOISE_MAP = 16,
    TOISE_ARRAY = 32,
    TOISE_PART = 64,
} toise_type;

/* A value borrows what it points to. A list or map copies a string and retains an object. */
typedef struct {
    toise_type type;
    union {
        bool boolean;
        double number;
        const char *string;
        const toise_list *list;
        const toise_map *map;
        const toise_array *array;
        const toise_part *part;
    };
} toise_value;

/* Lists, maps and parts nest at most this deep. */
#define TOISE_MAX_DEPTH 100

static inline toise_value toise_nil(void)
{
    toise_value value;
    value.type = TOISE_NIL;
    value.string = NULL;
    return value;
}

static inline toise_value toise_boolean(bool boolean)
{
    toise_value value = toise_nil();
    value.type = TOISE_BOOLEAN;
    value.boolean = boolean;
    return value;
}

static inline toise_value toise_number(double number)
{
    toise_value value = toise_nil();
    value.type = TOISE_NUMBER;
    value.number = number;
    return value;
}

/* This and the next four give nil for NULL. */
static inline toise_value toise_string(const char *string)
{
    toise_value value = toise_nil();
    value.type = string ? TOISE_STRING : TOISE_NIL;
    value.string = string;
    return value;
}

static inline toise_value toise_list_value(const toise_list *list)
{
    toise_value value = toise_nil();
    value.type = list ? TOISE_LIST : TOISE_NIL;
    value.list = list;
    return value;
}

static inline toise_value toise_map_value(const toise_map *map)
{
    toise_value value = toise_nil();
    value.type = map ? TOISE_MAP : TOISE_NIL;
    value.map = map;
    return value;
}

static inline toise_value toise_array_value(const toise_array *array)
{
    toise_value value = toise_nil();
    value.type = array ? TOISE_ARRAY : TOISE_NIL;
    value.array = array;
    return value;
}

static inline toise_value toise_part_value(const toise_part *part)
{
    toise_value value = toise_nil();
    value.type = part ? TOISE_PART : TOISE_NIL;
    value.part = part;
    return value;
}

/* Whether the value is this string. */
TOISE_API bool toise_is_word(toise_value value, const char *word);

/* Whether `word` is one of `words`, which are separated by blanks. NULL has none. */
TOISE_API bool toise_has_word(const char *words, const char *word);

/* Writes a value as a Lua expression, in scratch: `rgml{ loss = loss.student{ dof = 3 }, ... }`.
 * Numbers read back exactly. */
TOISE_API toise_status toise_value_text(toise_context *context, toise_value value,
                                        const char **text);

/* A copy without parts: each becomes the map { kind =, name =, options = }, and one that a script
 * made has the number of its `definition` among those of that name. It lives in scratch. */
TOISE_API toise_status toise_value_describe(toise_context *context, toise_value value,
                                            toise_value *description);

/* Mixes a value's whole content into `seed`. Equal values give equal hashes in every process,
 * unless they hold a part that is TOISE_SERIAL. */
TOISE_API uint64_t toise_value_hash(toise_value value, uint64_t seed);

/* ---- Lists and maps. Finish one before you put it in another, or share it. Getters take NULL as
 * empty, and give nil for what is not there. ---- */

TOISE_API toise_status toise_list_new(toise_context *context, toise_list **list);

TOISE_API toise_status toise_list_add(toise_context *context, toise_list *list, toise_value value);

TOISE_API int64_t toise_list_count(const toise_list *list);

TOISE_API toise_value toise_list_get(const toise_list *list, int64_t index);

/* Whether a list holds nothing but strings. */
TOISE_INTERNAL bool toise_list_is_strings(const toise_list *list);

/* A map keeps its keys in the order in which they were first set. */
TOISE_API toise_status toise_map_new(toise_context *context, toise_map **map);

/* A new map with the same entries. */
TOISE_API toise_status toise_map_copy(toise_context *context, const toise_map *from,
                                      toise_map **map);

TOISE_API toise_status toise_map_set(toise_context *context, toise_map *map, const char *key,
                                     toise_value value);

/* Sets `key` to an array that is a copy of `matrix`. */
TOISE_API toise_status toise_map_set_matrix(toise_context *context, toise_map *map, const char *key,
                                            toise_matrix matrix);

TOISE_API toise_value toise_map_get(const toise_map *map, const char *key);

TOISE_API int64_t toise_map_count(const toise_map *map);

/* The position of a key, or -1. It takes constant time, so a map can number distinct strings. */
TOISE_API int64_t toise_map_find(const toise_map *map, const char *key);

TOISE_API const char *toise_map_key(const toise_map *map, int64_t index);

TOISE_API toise_value toise_map_at(const toise_map *map, int64_t index);

/* ---- Checked getters, for maps that may come from a file. Their errors name the key. ---- */

TOISE_API toise_status toise_expect(toise_context *context, const toise_map *map, const char *key,
                                    toise_type type, toise_value *value);

TOISE_API toise_status toise_expect_integer(toise_context *context, const toise_map *map,
                                            const char *key, int64_t minimum, int64_t maximum,
                                            int64_t *integer);

/* A finite matrix of this shape; -1 allows any size from 1. */
TOISE_API toise_status toise_expect_matrix(toise_context *context, const toise_map *map,
                                           const char *key, int64_t rows, int64_t columns,
                                           toise_matrix *matrix);

#endif
