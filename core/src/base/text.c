#include "base/text.h"

#include "base/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int text_format(const toise_context *context, char *buffer, size_t size, const char *format,
                va_list arguments)
{
    locale_t before = uselocale(context->runtime->c_locale);
    const int length = vsnprintf(buffer, size, format, arguments);
    uselocale(before);
    return length;
}

TOISE_PRINTF(2, 3)
static short_text format_short(const toise_context *context, const char *format, ...)
{
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    text_format(context, result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static bool make_room(text_builder *text, size_t more)
{
    if (text->bytes && text->length + more <= text->capacity) {
        return true;
    }
    const size_t capacity = 2 * text->length + more + 64;
    char *bytes = toise_scratch_raw(text->context, (int64_t)capacity, 1);
    if (!bytes) {
        return false;
    }
    if (text->bytes) {
        memcpy(bytes, text->bytes, text->length);
    }
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void text_add_list(text_builder *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = text_format(text->context, NULL, 0, format, arguments);
    text->failed = text->failed || length < 0 || !make_room(text, (size_t)length + 1);
    if (!text->failed) {
        text_format(text->context, text->bytes + text->length, (size_t)length + 1, format, again);
        text->length += (size_t)length;
    }
    va_end(again);
}

void text_add(text_builder *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

void text_add_number(text_builder *text, double number)
{
    short_text digits;
    for (int precision = 15; precision <= 17; precision++) {
        digits = format_short(text->context, "%.*g", precision, number);
        if (strtod_l(digits.text, NULL, text->context->runtime->c_locale) == number) {
            break;
        }
    }
    text_add(text, "%s", digits.text);
}

toise_status text_end(text_builder *text, const char **result)
{
    if (text->failed) {
        return TOISE_NO_MEMORY;
    }
    *result = text->bytes ? text->bytes : "";
    return TOISE_OK;
}

toise_status toise_sprintf(toise_context *context, const char **text, const char *format, ...)
{
    text_builder builder = {.context = context};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&builder, format, arguments);
    va_end(arguments);
    return text_end(&builder, text);
}

short_text text_of_bytes(const toise_context *context, double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 5; unit++) {
        bytes /= 1024;
    }
    return format_short(context, "%.3g %s", bytes, units[unit]);
}

size_t text_name_length(const char *text)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return text[0] > '9' ? strspn(text, allowed) : 0;
}

bool text_is_name(const char *name)
{
    return name[0] != '\0' && name[text_name_length(name)] == '\0';
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return (a | 32) == (b | 32);
}

/* The edits that turn one name into another, whatever their case; a swap of neighbours is one. */
static int count_edits(const char *a, const char *b)
{
    enum { LONGEST = 32 };
    const int m = (int)strnlen(a, LONGEST);
    const int n = (int)strnlen(b, LONGEST);
    int edits[LONGEST + 1][LONGEST + 1] = {{0}};
    for (int i = 0; i <= m; i++) {
        for (int j = 0; j <= n; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = least(1 + least(edits[i - 1][j], edits[i][j - 1]),
                             edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1])) {
                best = least(best, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = best;
        }
    }
    return edits[m][n];
}

/* A typo changes at most about a third of a name, or shortens or extends it, as "tol" does. */
static bool is_plausible(const char *typed, const char *candidate, int edits)
{
    const char *shorter = strlen(typed) < strlen(candidate) ? typed : candidate;
    const char *longer = shorter == typed ? candidate : typed;
    return 3 * (size_t)edits <= strnlen(longer, 32) + 1 ||
           (strlen(shorter) >= 3 && strcasestr(longer, shorter));
}

void suggestion_offer(suggestion *nearest, const char *candidate)
{
    const int edits = count_edits(nearest->name, candidate);
    if ((!nearest->best || edits < nearest->edits) &&
        is_plausible(nearest->name, candidate, edits)) {
        nearest->best = candidate;
        nearest->edits = edits;
    }
}
