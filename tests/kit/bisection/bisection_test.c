#include "support/harness.h"
#include <math.h>
#include <stdlib.h>
#include <toise/kit/bisection.h>
#include <toise/kit/statistics.h>
#include <toise/random.h>

enum { MOST = 200, ROWS = 20000, LEAVES = 37 };

static int rising(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Few levels give many ties. */
static void selection_and_median_agree_with_sorting(void **state)
{
    toise_random *random = toise_stream(context);
    for (int round = 0; round < 2000; round++) {
        const int64_t count = 1 + toise_random_below(random, MOST);
        const int64_t levels = 1 + toise_random_below(random, round % 2 ? 4 : 1000);
        const int64_t rank = toise_random_below(random, count);
        toise_keyed_row rows[MOST];
        double keys[MOST];
        double sorted[MOST];
        for (int64_t i = 0; i < count; i++) {
            keys[i] = sorted[i] = (double)toise_random_below(random, levels);
            rows[i] = (toise_keyed_row){keys[i], i};
        }
        qsort(sorted, (size_t)count, sizeof *sorted, rising);
        assert_near(toise_select(count, rows, rank), sorted[rank], 0);
        bool seen[MOST] = {false};
        for (int64_t i = 0; i < count; i++) {
            assert_true(i > rank || rows[i].key <= sorted[rank]);
            assert_true(i < rank || rows[i].key >= sorted[rank]);
            assert_true(rows[i].key == keys[rows[i].row] && !seen[rows[i].row]);
            seen[rows[i].row] = true;
        }
        assert_near(toise_median(count, keys), (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                    0);
    }
}

static void selection_ends_on_keys_that_are_nan(void **state)
{
    toise_keyed_row rows[] = {{NAN, 0}, {NAN, 1}, {NAN, 2}};
    assert_true(isnan(toise_select(3, rows, 1)));
}

/* The key is the row's number; `state` has a threshold for each leaf but the first. */
static toise_status key_by_number(const void *state, toise_context *worker,
                                  toise_bisection_cut *cut)
{
    for (int64_t i = 0; i < cut->count; i++) {
        cut->rows[i].key = (double)cut->rows[i].row;
    }
    cut->threshold = (double *)state + toise_branch_child(cut->at, true).first;
    return TOISE_OK;
}

static void each_leaf_gets_the_rows_of_its_ranks(void **state)
{
    static int64_t order[ROWS];
    int64_t starts[LEAVES + 1];
    double thresholds[LEAVES] = {0};
    assert_ok(toise_configure(context, "threads", "2"));
    toise_sample(toise_stream(context), ROWS, LEAVES + 1, starts);
    for (int64_t i = 0; i < ROWS; i++) {
        order[i] = i;
    }
    toise_shuffle(toise_stream(context), starts[LEAVES] - starts[0], order + starts[0]);
    const toise_bisection bisection = {sizeof bisection, LEAVES,     starts,
                                       key_by_number,    thresholds, 1e6};
    assert_ok(toise_bisect(context, &bisection, order));
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        assert_near(thresholds[leaf], leaf > 0 ? (double)starts[leaf] : 0, 0);
        for (int64_t i = starts[leaf]; i < starts[leaf + 1]; i++) {
            assert_true(order[i] >= starts[leaf] && order[i] < starts[leaf + 1]);
        }
    }
}

static void an_empty_leaf_is_refused(void **state)
{
    int64_t order[] = {0, 1};
    const toise_bisection bisection = {.size = sizeof bisection,
                                       .leaf_count = 2,
                                       .starts = (int64_t[]){0, 2, 2},
                                       .set_keys = key_by_number};
    assert_fails(toise_bisect(context, &bisection, order), TOISE_INVALID, "leaf 2");
}

RUN_TESTS(TEST(selection_and_median_agree_with_sorting), TEST(selection_ends_on_keys_that_are_nan),
          TEST(each_leaf_gets_the_rows_of_its_ranks), TEST(an_empty_leaf_is_refused));
