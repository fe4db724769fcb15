/* The conversions of numbers, against the C library's. */
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>
#include <toise/format.h>

static uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static void check_reading(const char *text)
{
    double number = NAN;
    const toise_cell cell = {.text = text, .length = (int64_t)strlen(text)};
    if (!toise_read_number(cell, '.', &number) || bits_of(number) != bits_of(strtod(text, NULL))) {
        harness_fail(__FILE__, __LINE__, "%s is read as %.17g", text, number);
    }
}

static uint64_t next_bits(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

static void the_edges_are_read_as_strtod_reads_them(void **state)
{
    /* clang-format off */
    static const char *const texts[] = {
        "0", "-0", "+0.0", "0e999", ".5", "5.", "-.5e-1", "1E5", "007", "1e22", "1e23", "1e27",
        "9007199254740993", "9007199254740992.5", "9007199254740993.000000000000000000001",
        "9999999999999999999", "18446744073709551616", "9999999999999999999e27", "1e-27",
        "0.000000000000000000000000000000001", "1.7976931348623158e308", "1.8e308", "4.9e-324",
        "2.4703282292062327e-324", "2.2250738585072011e-308", "1e-999",
    };
    /* clang-format on */
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        check_reading(texts[i]);
    }
}

static void random_digits_are_read_as_strtod_reads_them(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 300000; i++) {
        char text[64];
        const int count = 1 + (int)(next_bits(&seed) % 22);
        for (int k = 0; k <= count; k++) {
            text[k] = (char)('0' + next_bits(&seed) % 10);
        }
        text[next_bits(&seed) % (uint64_t)(count + 1)] = '.';
        text[count + 1] = '\0';
        if (i % 2) {
            snprintf(text + count + 1, 8, "e%d", i % 71 - 35);
        }
        check_reading(text);
    }
}

static void what_is_written_reads_back(void **state)
{
    uint64_t seed = 2;
    for (int i = 0; i < 100000; i++) {
        const double number = ldexp((double)(int64_t)next_bits(&seed) / (i % 7 + 1),
                                    i % 10 ? i % 160 - 150 : i % 2090 - 1140);
        char text[TOISE_NUMBER_ROOM];
        const int length = toise_write_number(number, text);
        assert_int_equal(length, strlen(text));
        assert_int_equal(bits_of(strtod(text, NULL)), bits_of(number));
    }
}

RUN_TESTS(TEST(the_edges_are_read_as_strtod_reads_them),
          TEST(random_digits_are_read_as_strtod_reads_them), TEST(what_is_written_reads_back));
