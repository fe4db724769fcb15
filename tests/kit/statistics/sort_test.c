/* The radix sort, against the C library's sort. */
#include "support/harness.h"

#include <float.h>
#include <math.h>
#include <toise/kit/sort.h>

static int by_key_and_item(const void *left, const void *right)
{
    const toise_keyed *a = left;
    const toise_keyed *b = right;
    return toise_compare_doubles(a->key != b->key ? &a->key : &a->item,
                                 a->key != b->key ? &b->key : &b->item);
}

static void keys_rise_and_equal_ones_keep_their_order(void **state)
{
    enum { MOST = 200 };
    /* Each longer start of this list varies in more bytes. */
    const double keys[] = {1, 1.5, 2, 0, -0.0, -1, 0.1, -0.1, DBL_TRUE_MIN, -DBL_MAX, INFINITY};
    for (size_t kinds = 1; kinds <= sizeof keys / sizeof *keys; kinds++) {
        for (size_t count = 0; count < MOST; count += count + 1) {
            toise_keyed items[MOST];
            toise_keyed expected[MOST];
            toise_keyed spare[MOST];
            for (size_t i = 0; i < count; i++) {
                items[i] = expected[i] = (toise_keyed){keys[i * i * i % 101 % kinds], (double)i};
            }
            qsort(expected, count, sizeof *expected, by_key_and_item);
            toise_sort_keyed((int64_t)count, items, spare);
            assert_memory_equal(items, expected, count * sizeof *items);
        }
    }
}

RUN_TESTS(TEST(keys_rise_and_equal_ones_keep_their_order));
