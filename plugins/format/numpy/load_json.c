/* Parses model.json with Jansson, within the limits of memory and depth. */
#include "tree.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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
        return refuse_tree(context, "a number cannot be read");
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

toise_status load_json(toise_context *context, piece text, json_t **json)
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
