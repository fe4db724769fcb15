/* Making values, and reading them with checks. */
#include "values/value.h"
#include "data/deferred.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool toise_is_word(toise_value value, const char *word)
{
    return value.type == TOISE_STRING && strcmp(value.string, word) == 0;
}

bool toise_has_word(const char *words, const char *word)
{
    while (words && *words) {
        const size_t length = strcspn(words, " ");
        if (length == strlen(word) && memcmp(words, word, length) == 0) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

const char *value_type_name(toise_type type)
{
    static const char *const names[] = {"true or false", "a number", "a string", "a list",
                                        "a map",         "a matrix", "a part"};
    return type == TOISE_NIL ? "nil" : names[__builtin_ctz(type)];
}

bool toise_list_is_strings(const toise_list *list)
{
    for (int64_t i = 0; i < toise_list_count(list); i++) {
        if (toise_list_get(list, i).type != TOISE_STRING) {
            return false;
        }
    }
    return true;
}

toise_status toise_expect(toise_context *context, const toise_map *map, const char *key,
                          toise_type type, toise_value *value)
{
    const toise_value found = toise_map_get(map, key);
    if (found.type != type) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"%s\" must be %s, but is %s", key,
                          value_type_name(type),
                          found.type == TOISE_NIL ? "missing" : value_type_name(found.type));
    }
    *value = found;
    return TOISE_OK;
}

toise_status toise_expect_integer(toise_context *context, const toise_map *map, const char *key,
                                  int64_t minimum, int64_t maximum, int64_t *integer)
{
    toise_value value;
    TOISE_TRY(toise_expect(context, map, key, TOISE_NUMBER, &value));
    const double number = value.number;
    if (!(number >= (double)minimum && number <= (double)maximum && number < 0x1p63) ||
        number != floor(number)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ", not %g",
                          key, minimum, maximum, number);
    }
    *integer = (int64_t)number;
    return TOISE_OK;
}

static toise_status expect_size(toise_context *context, const char *key, const char *what,
                                int64_t actual, int64_t expected)
{
    if (expected < 0 ? actual < 1 : actual != expected) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "the array \"%s\" has the wrong shape: %" PRId64 " %s where it needs %s%" PRId64, key,
            actual, what, expected < 0 ? "at least " : "", expected < 0 ? 1 : expected);
    }
    return TOISE_OK;
}

toise_status toise_expect_matrix(toise_context *context, const toise_map *map, const char *key,
                                 int64_t rows, int64_t columns, toise_matrix *matrix)
{
    toise_value value;
    TOISE_TRY(toise_expect(context, map, key, TOISE_ARRAY, &value));
    const toise_matrix found = value.array->matrix;
    TOISE_TRY(expect_size(context, key, "rows", found.rows, rows));
    TOISE_TRY(expect_size(context, key, "columns", found.columns, columns));
    if (deferred(value.array) || !toise_is_finite(found)) {
        return TOISE_FAIL(context, TOISE_INVALID, "the array \"%s\" is not %s", key,
                          deferred(value.array) ? "dense" : "finite");
    }
    *matrix = found;
    return TOISE_OK;
}
