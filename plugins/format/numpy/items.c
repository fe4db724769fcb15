/* An array's items as doubles, or as the text of a label. */
#include "npy.h"

#include <string.h>

/* IEEE 754 half precision: a sign, 5 bits of exponent and 10 of fraction. */
static double from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = ldexp(exponent > 0 ? 1024 + fraction : 2 * fraction, exponent - 25);
    if (exponent == 31) {
        size = fraction ? NAN : INFINITY;
    }
    return bits >> 15 ? -size : size;
}

#define CONVERT(type, convert)                                                                     \
    for (int64_t i = 0; i < count; i++) {                                                          \
        numbers[i] = convert(((const type *)items)[i]);                                            \
    }                                                                                              \
    break

#define TYPE(kind, size) ((kind) << 8 | (size))

void npy_to_doubles(const npy_array *array, const void *items, int64_t count, double *numbers)
{
    switch (TYPE(array->kind, array->item_size)) {
    case TYPE('f', 2):
        CONVERT(uint16_t, from_half);
    case TYPE('f', 4):
        CONVERT(float, (double));
    case TYPE('f', 8):
        CONVERT(double, (double));
    case TYPE('i', 1):
        CONVERT(int8_t, (double));
    case TYPE('i', 2):
        CONVERT(int16_t, (double));
    case TYPE('i', 4):
        CONVERT(int32_t, (double));
    case TYPE('i', 8):
        CONVERT(int64_t, (double));
    case TYPE('b', 1):
    case TYPE('u', 1):
        CONVERT(uint8_t, (double));
    case TYPE('u', 2):
        CONVERT(uint16_t, (double));
    case TYPE('u', 4):
        CONVERT(uint32_t, (double));
    case TYPE('u', 8):
        CONVERT(uint64_t, (double));
    default:
        CONVERT(long double, (double));
    }
}

/* Integers of 64 bits keep every digit. A number that is not finite is a missing label. */
static int number_text(const npy_array *array, const void *item, char *room)
{
    double number;
    npy_to_doubles(array, item, 1, &number);
    if (fabs(number) >= 1e15 && array->kind == 'i') {
        return snprintf(room, TOISE_NUMBER_ROOM, "%lld", (long long)*(const int64_t *)item);
    }
    if (fabs(number) >= 1e15 && array->kind == 'u') {
        return snprintf(room, TOISE_NUMBER_ROOM, "%llu",
                        (unsigned long long)*(const uint64_t *)item);
    }
    return isfinite(number) ? toise_write_number(number, room) : 0;
}

static toise_status unicode_text(toise_context *context, npy_array *array, const void *item,
                                 char *room)
{
    if (!array->has_converter) {
        array->to_utf8 = iconv_open("UTF-8", "WCHAR_T");
        array->has_converter = (intptr_t)array->to_utf8 != -1;
    }
    if (!array->has_converter) {
        return TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory to convert text");
    }
    char *in = (char *)item;
    size_t in_left = (size_t)array->item_size;
    size_t out_left = in_left;
    if (iconv(array->to_utf8, &in, &in_left, &room, &out_left) == (size_t)-1) {
        return TOISE_FAIL(context, TOISE_INVALID, "an array of text holds what is not Unicode");
    }
    *room = '\0';
    return TOISE_OK;
}

toise_status npy_to_cell(toise_context *context, npy_array *array, const void *item, char *room,
                         toise_cell *cell)
{
    if (!npy_is_text(array)) {
        *cell = (toise_cell){.text = room, .length = number_text(array, item, room)};
        return TOISE_OK;
    }
    if (array->kind == 'U') {
        TOISE_TRY(unicode_text(context, array, item, room));
    } else {
        memcpy(room, item, (size_t)array->item_size);
        room[array->item_size] = '\0';
    }
    *cell = (toise_cell){room, (int64_t)strlen(room), true};
    return TOISE_OK;
}
