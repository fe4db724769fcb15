/* A radix sort, from the lowest byte of the keys to the highest. */
#include <toise/sort.h>

#include <string.h>

/* The bits of a number, changed so that they rise with it. Adding 0 turns -0 into 0. */
static uint64_t rising_bits(double number)
{
    const uint64_t sign_bit = UINT64_C(1) << 63;
    uint64_t bits;
    number += 0.0;
    memcpy(&bits, &number, sizeof bits);
    return bits & sign_bit ? ~bits : bits ^ sign_bit;
}

static void sort_by_byte(int64_t count, const toise_keyed *from, int shift, toise_keyed *to)
{
    int64_t starts[UINT8_MAX + 2] = {0};
    for (int64_t i = 0; i < count; i++) {
        starts[(uint8_t)(rising_bits(from[i].key) >> shift) + 1]++;
    }
    for (int byte = 0; byte < UINT8_MAX; byte++) {
        starts[byte + 1] += starts[byte];
    }
    for (int64_t i = 0; i < count; i++) {
        to[starts[(uint8_t)(rising_bits(from[i].key) >> shift)]++] = from[i];
    }
}

void toise_sort_keyed(int64_t count, toise_keyed *items, toise_keyed *spare)
{
    uint64_t varying = 0;
    for (int64_t i = 0; i < count; i++) {
        varying |= rising_bits(items[i].key) ^ rising_bits(items[0].key);
    }
    toise_keyed *sorted = items;
    for (int shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) != 0) {
            toise_keyed *other = sorted == items ? spare : items;
            sort_by_byte(count, sorted, shift, other);
            sorted = other;
        }
    }
    if (sorted != items) {
        memcpy(items, sorted, (size_t)count * sizeof *items);
    }
}
