#include "support/harness.h"

#include <toise/kit/pairs.h>

enum { ROWS = 7, DRAWS = 100000 };

/* The classes have 3, 2 and 2 rows: 10 ordered pairs are similar, and 32 dissimilar. */
static void check_draws(bool similar, double kinds)
{
    const toise_data *data = random_data(ROWS, 2, 3);
    const toise_matrix counts = zeros(ROWS, ROWS);
    toise_pairs pairs = {0};
    assert_ok(
        (similar ? toise_similar_pairs : toise_dissimilar_pairs)(context, data, DRAWS, &pairs));
    assert_int_equal(pairs.count, DRAWS);
    for (int64_t i = 0; i < pairs.count; i++) {
        toise_row(counts, pairs.rows[2 * i])[pairs.rows[2 * i + 1]] += kinds / DRAWS;
    }
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < ROWS; j++) {
            const bool wanted = i != j && (i % 3 == j % 3) == similar;
            assert_near(toise_row(counts, i)[j], wanted, wanted ? 0.1 : 0);
        }
    }
}

static void every_pair_of_a_kind_is_equally_likely(void **state)
{
    check_draws(true, 10);
    check_draws(false, 32);
}

static void the_users_pairs_are_kept_as_they_are(void **state)
{
    const toise_data data = {.similar = {1, (const int64_t[]){4, 2}}};
    toise_pairs pairs = {0};
    assert_ok(toise_similar_pairs(context, &data, 50, &pairs));
    assert_int_equal(pairs.count, 1);
    assert_int_equal(pairs.rows[0], 4);
    assert_fails(toise_dissimilar_pairs(context, &data, 50, &pairs), TOISE_INVALID, "`dissimilar`");
}

static void a_kind_with_no_pair_is_an_error(void **state)
{
    toise_pairs pairs;
    assert_fails(toise_similar_pairs(context, random_data(3, 2, 3), 5, &pairs), TOISE_INVALID,
                 "two rows");
    assert_fails(toise_dissimilar_pairs(context, random_data(3, 2, 1), 5, &pairs), TOISE_INVALID,
                 "one class");
}

RUN_TESTS(TEST(every_pair_of_a_kind_is_equally_likely), TEST(the_users_pairs_are_kept_as_they_are),
          TEST(a_kind_with_no_pair_is_an_error));
