#include "pairs/shortlists.h"
#include "support/harness.h"

#include <toise/linalg.h>

enum { ROWS = 640, COLUMNS = 2 };

static void count_pairs(void *state, const toise_context *own, toise_pair_tile *tile)
{
    for (int64_t pair = 0; pair < tile->count * TOISE_PAIR_GROUP; pair++) {
        tile->value += tile->values[pair] < INFINITY;
    }
    tile->count = 0;
}

/* Runs a sum with one reach, checks its pairs, and returns the share of all that it looked at. */
static double share_searched(toise_pair_sum *rows, toise_matrix z, double reach)
{
    double expected = 0;
    assert_ok(toise_pair_sum_load(context, rows, z));
    for (int64_t i = 0; i < ROWS; i++) {
        rows->reach2[i] = reach * reach;
        for (int64_t j = 0; j < ROWS; j++) {
            const double *a = toise_row(z, i);
            const double *b = toise_row(z, j);
            expected += i != j && hypot(a[0] - b[0], a[1] - b[1]) < reach;
        }
    }
    double found = 0;
    assert_ok(toise_pair_sum_run(context, rows, count_pairs, NULL, &found, zeros(ROWS, COLUMNS)));
    assert_near(found, expected, 0);
    double share = 0;
    for (int64_t first = 0; first < ROWS; first += TOISE_PAIR_GROUP) {
        partner_search search = {.count = ROWS};
        shortlists_plan(rows->search->shortlists, first, &search);
        share += (double)search.count * TOISE_PAIR_GROUP / (ROWS * ROWS);
    }
    return share;
}

static toise_matrix stretched(toise_matrix x, double across, double up)
{
    const toise_matrix z = zeros(ROWS, COLUMNS);
    toise_multiply(context, TOISE_AB, x, toise_view((double[]){across, 0, 0, up}, 2, 2), z);
    return z;
}

static void a_full_search_is_skipped_only_while_no_new_pair_can_be_in_reach(void **state)
{
    const toise_data *data = random_data(ROWS, COLUMNS, 1);
    const toise_matrix x = data->x;
    toise_pair_sum *rows = NULL;
    assert_ok(toise_pair_sum_new(context, data, x, TOISE_OTHER_ROWS, &rows));
    assert_near(share_searched(rows, x, 0.2), 1, 1e-12);
    /* These move rows by several reaches, but bring none much nearer to another. */
    assert_true(share_searched(rows, stretched(x, 1.5, 0.9), 0.2) < 0.25);
    assert_true(share_searched(rows, stretched(x, 2, 2), 0.4) < 0.25);
    assert_near(share_searched(rows, stretched(x, 1, 0.7), 0.2), 1, 1e-12);

    const toise_matrix z = stretched(x, 1, 0.7);
    assert_true(share_searched(rows, z, 0.2) < 0.25);
    assert_near(share_searched(rows, z, 0.3), 1, 1e-12);
    toise_row(z, 5)[0] += 1;
    assert_near(share_searched(rows, z, 0.3), 1, 1e-12);
    toise_pair_sum_forget(rows);
    assert_near(share_searched(rows, z, 0.3), 1, 1e-12);
}

RUN_TESTS(TEST(a_full_search_is_skipped_only_while_no_new_pair_can_be_in_reach));
