/* What the kit does with a struct whose fields a plugin's author has left out. */
#include "support/harness.h"

#include <toise/kit/cross_validation.h>
#include <toise/kit/least_squares.h>

static const toise_data *four_rows(void)
{
    toise_data *data = NULL;
    assert_ok(toise_data_from(context, random_matrix(4, 2),
                              (const char *const[]){"a", "b", "a", "b"}, NULL, &data));
    assert_ok(toise_hold(context, data));
    return data;
}

static void a_cross_validation_needs_folds_rounds_and_a_classifier(void **state)
{
    toise_list *learners = NULL;
    assert_ok(toise_list_new(context, &learners));
    assert_ok(toise_hold(context, learners));
    assert_ok(toise_list_add(context, learners, toise_part_value(part("knn{ k = 1 }"))));
    const toise_cross_validation whole = {.size = sizeof whole,
                                          .name = "mine",
                                          .data = four_rows(),
                                          .candidates = learners,
                                          .classifiers = learners,
                                          .folds = 2,
                                          .rounds = 2};
    toise_cross_validation lacking[] = {whole, whole, whole};
    lacking[0].folds = 0;
    lacking[1].rounds = 0;
    lacking[2].classifiers = NULL;
    toise_candidate_score score;
    for (int i = 0; i < 3; i++) {
        assert_fails(toise_cross_validate(context, &lacking[i], &score), TOISE_INVALID,
                     "mine needs at least");
    }
    assert_ok(toise_cross_validate(context, &whole, &score));
    assert_int_equal(score.status, TOISE_OK);
}

static void sums_need_a_row(void **state)
{
    const toise_regression_rows rows = {.size = sizeof rows, .x = zeros(0, 2)};
    toise_sums sums;
    assert_fails(toise_gather_sums(context, &rows, &sums), TOISE_INVALID, "at least a row");
}

static void a_data_set_needs_no_extras(void **state)
{
    toise_data *data = NULL;
    assert_ok(toise_data_new_with(context, four_rows(), NULL, &data));
    assert_ok(toise_hold(context, data));
    assert_null(toise_data_targets(data));
}

RUN_TESTS(TEST(a_cross_validation_needs_folds_rounds_and_a_classifier), TEST(sums_need_a_row),
          TEST(a_data_set_needs_no_extras));
