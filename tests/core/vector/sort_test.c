/* The sorts, against the C library's sort. */
#include "support/harness.h"

#include <float.h>
#include <math.h>
#include <toise/sort.h>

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

static void rows_rise_by_key_and_then_by_row_and_ties_share_a_rank(void **state)
{
    enum { KEYS = 5, TIED = 21, COUNT = KEYS * TIED };
    toise_keyed_row rows[COUNT];
    double ranks[COUNT];
    for (int64_t i = 0; i < COUNT; i++) {
        const int64_t row = i * 11 % COUNT;
        rows[i] = (toise_keyed_row){(double)(row % KEYS), row};
    }
    toise_sort_rows(COUNT, rows);
    toise_rank_rows(COUNT, rows, ranks);
    for (int64_t i = 0; i < COUNT; i++) {
        assert_int_equal(rows[i].row, i % TIED * KEYS + i / TIED);
        assert_near(ranks[i], (double)(i % KEYS * TIED) + (TIED - 1) / 2.0, 0);
    }
}

RUN_TESTS(TEST(keys_rise_and_equal_ones_keep_their_order),
          TEST(rows_rise_by_key_and_then_by_row_and_ties_share_a_rank));
