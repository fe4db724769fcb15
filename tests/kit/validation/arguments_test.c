/* What the kit does with arguments that are incomplete or damaged. */
#include "support/harness.h"

#include <toise/kit/cross_validation.h>
#include <toise/kit/least_squares.h>
#include <toise/search.h>

static const toise_data *four_rows(void)
{
    return data_from(random_matrix(4, 2), (const char *[]){"a", "b", "a", "b"});
}

static void a_cross_validation_needs_folds_rounds_and_a_classifier(void **state)
{
    toise_list *learners = new_list();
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

static void adding_rows_to_a_model_that_names_an_absurd_row_is_refused_at_once(void **state)
{
    toise_model *model = NULL;
    toise_map *tree = NULL;
    assert_ok(toise_model_to_tree(context, fit_model("knn{ k = 1 }", four_rows()), &tree));
    assert_ok(toise_hold(context, tree));
    const toise_matrix kept = toise_view((const double[]){0, 1, 2, 1e15}, 1, 4);
    assert_ok(toise_map_set_matrix(context, tree, "kept_rows", kept));
    assert_ok(toise_model_from_tree(context, tree, &model));
    assert_ok(toise_hold(context, model));
    assert_fails(toise_model_with_rows(context, model, four_rows(), &model), TOISE_NO_MEMORY,
                 "naming the model's rows");
}

RUN_TESTS(TEST(adding_rows_to_a_model_that_names_an_absurd_row_is_refused_at_once),
          TEST(a_cross_validation_needs_folds_rounds_and_a_classifier), TEST(sums_need_a_row));
