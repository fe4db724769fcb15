/* Decimal text to doubles and back, exactly and in any locale. Numbers of up to 19 digits with a
 * small exponent take a few integer operations; the C library converts the rest. */
#include "cells/cells.h"

#include <stdlib.h>
#include <string.h>
#include <toise/format.h>

__extension__ typedef unsigned __int128 wide;

enum { MOST_DIGITS = 19, MOST_FIVES = 27, LONGEST_NUMBER = 1100 };

/* clang-format off */
static const uint64_t fives[MOST_FIVES + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
    1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125,
    95367431640625, 476837158203125, 2384185791015625, 11920928955078125, 59604644775390625,
    298023223876953125, 1490116119384765625, 7450580596923828125,
};
/* clang-format on */

static double power_of_two(int exponent)
{
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* The double nearest to digits * 10^exponent, for |exponent| <= MOST_FIVES. Each way rounds once,
 * since a power of two scales exactly. */
static inline double scale_decimal(uint64_t digits, int exponent)
{
    const uint64_t five = fives[abs(exponent)];
    if ((digits | five) >> 53 == 0) {
        const double a = (double)(int64_t)digits;
        const double b = (double)(int64_t)five;
        return (exponent < 0 ? a / b : a * b) * power_of_two(exponent);
    }
    if (exponent >= 0 || digits == 0) {
        return (double)((wide)digits * five) * power_of_two(exponent);
    }
    /* A quotient of 62 or 63 bits, whose last bit records any remainder. */
    const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(five);
    const wide dividend = (wide)digits << shift;
    const uint64_t quotient = (uint64_t)(dividend / five);
    const bool inexact = (wide)quotient * five != dividend;
    return (double)(int64_t)(quotient | inexact) * power_of_two(exponent - shift);
}

/* strtod sees no decimal mark, so the locale cannot matter. */
static double convert_slowly(const char *first, const char *end, int exponent)
{
    char text[LONGEST_NUMBER + 16];
    size_t length = 0;
    for (; first < end; first++) {
        text[length] = *first;
        length += is_digit(*first);
    }
    snprintf(text + length, sizeof text - length, "e%d", exponent);
    return strtod(text, NULL);
}

static const char *read_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t value = *digits;
    for (; at < end && is_digit(*at); at++) {
        value = value * 10 + (uint64_t)(*at - '0');
    }
    *digits = value;
    return at;
}

/* Adds the exponent that follows an "e", and returns its end or NULL. */
static const char *read_exponent(const char *at, const char *end, int *exponent)
{
    enum { LONGEST = 6 };
    const bool negative = at < end && *at == '-';
    const char *first = at + (negative || (at < end && *at == '+'));
    uint64_t size = 0;
    at = read_digits(first, end, &size);
    if (at == first || at - first > LONGEST) {
        return NULL;
    }
    *exponent += negative ? -(int)size : (int)size;
    return at;
}

static int64_t count_leading_zeros(const char *at, const char *end)
{
    int64_t count = 0;
    for (; at < end && (*at == '0' || !is_digit(*at)); at++) {
        count += *at == '0';
    }
    return count;
}

const char *toise_scan_number(const char *text, const char *end, char decimal, double *number)
{
    if (text == end) {
        return NULL;
    }
    const bool negative = *text == '-';
    const char *first = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *last = read_digits(first, end, &digits);
    int64_t count = last - first;
    int64_t places = 0;
    if (last < end && *last == decimal) {
        const char *fraction = last + 1;
        last = read_digits(fraction, end, &digits);
        places = last - fraction;
        count += places;
    }
    if (count == 0 || count > LONGEST_NUMBER) {
        return NULL;
    }
    int exponent = (int)-places;
    const bool has_exponent = last < end && (*last == 'e' || *last == 'E');
    const char *stop = has_exponent ? read_exponent(last + 1, end, &exponent) : last;
    const bool fits =
        count <= MOST_DIGITS || count - count_leading_zeros(first, last) <= MOST_DIGITS;
    const double size = fits && abs(exponent) <= MOST_FIVES ? scale_decimal(digits, exponent)
                                                            : convert_slowly(first, last, exponent);
    /* Signs come at random, so this must not be a branch. */
    *number = copysign(size, 0.5 - negative);
    return stop;
}

bool toise_read_number(toise_cell cell, char decimal, double *number)
{
    return cell.length > 0 && toise_scan_number(cell.text, cell.text + cell.length, decimal,
                                                number) == cell.text + cell.length;
}

/* ---- Writing ---- */

typedef struct {
    uint64_t digits;
    int exponent;
} decimal_number;

/* Rounds a positive number to `count` digits, or one more, and says whether they read back. */
static bool round_quickly(double number, int count, decimal_number *rounded)
{
    int binary;
    const uint64_t mantissa = (uint64_t)(frexp(number, &binary) * 0x1p53);
    const int places = count - 1 - (int)floor((binary - 1) * (M_LN2 / M_LN10));
    const int shift = 53 - binary - places;
    if (places < 0 || places > MOST_FIVES || shift < 1) {
        return false;
    }
    const wide scaled = (wide)mantissa * fives[places];
    *rounded = (decimal_number){(uint64_t)((scaled >> (shift - 1)) + 1) / 2, -places};
    return scale_decimal(rounded->digits, -places) == number;
}

static bool round_slowly(double number, int count, decimal_number *rounded)
{
    char text[64];
    snprintf(text, sizeof text, "%.*e", count - 1, number);
    const char *mark = strrchr(text, 'e');
    *rounded = (decimal_number){(uint64_t)(text[0] - '0'), 0};
    read_digits(mark - (count - 1), mark, &rounded->digits);
    rounded->exponent = (int)strtol(mark + 1, NULL, 10) - (count - 1);
    return convert_slowly(text, mark, rounded->exponent) == number;
}

static decimal_number to_decimal(double number)
{
    decimal_number found = {0, 0};
    if (number < 1e15 && number == floor(number)) {
        found.digits = (uint64_t)number;
        return found;
    }
    for (int count = 14; count <= 17; count++) {
        if (round_quickly(number, count, &found)) {
            return found;
        }
    }
    for (int count = 15; !round_slowly(number, count, &found) && count < 17;) {
        count++;
    }
    return found;
}

/* Writes the digits with a point before the last `places` of them. */
static int write_digits(uint64_t digits, int places, char *text)
{
    char room[2 * TOISE_NUMBER_ROOM];
    char *at = room + sizeof room;
    for (int written = 0; digits > 0 || written <= places; written++, digits /= 10) {
        if (written == places && places > 0) {
            *--at = '.';
        }
        *--at = (char)('0' + digits % 10);
    }
    const int length = (int)(room + sizeof room - at);
    memcpy(text, at, (size_t)length);
    text[length] = '\0';
    return length;
}

int toise_write_number(double number, char text[TOISE_NUMBER_ROOM])
{
    if (!isfinite(number)) {
        return snprintf(text, TOISE_NUMBER_ROOM, "%s",
                        isnan(number) ? "nan" : (number < 0 ? "-inf" : "inf"));
    }
    int length = 0;
    if (signbit(number)) {
        text[length++] = '-';
    }
    const double size = fabs(number);
    decimal_number found = to_decimal(size);
    const bool plain = size == 0 || (size >= 1e-5 && size < 1e15);
    for (; found.digits % 10 == 0 && (found.exponent < 0 || !plain); found.digits /= 10) {
        found.exponent++;
    }
    if (plain) {
        return length + write_digits(found.digits, -found.exponent, text + length);
    }
    int places = 0;
    for (uint64_t rest = found.digits; rest >= 10; rest /= 10) {
        places++;
    }
    length += write_digits(found.digits, places, text + length);
    return length + snprintf(text + length, (size_t)(TOISE_NUMBER_ROOM - length), "e%+03d",
                             found.exponent + places);
}
