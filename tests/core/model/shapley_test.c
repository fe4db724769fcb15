/* Contributions of models that are formulas, whose Shapley values are known. */
#include "support/harness.h"

#include <toise/learner.h>

static double (*formula)(const double *row);
static int64_t asked; /* How many rows the model has predicted. */

static toise_status fit(const void *self, toise_context *own, toise_fitting *fitting)
{
    toise_map *state = NULL;
    TOISE_HOLD(own, state, toise_map_new(own, &state));
    return toise_add_stage(own, fitting, state);
}

static toise_status open_stage(void *stage, toise_context *own, toise_opening *opening)
{
    return TOISE_OK;
}

static toise_status predict(const void *stage, toise_context *own, toise_query *query)
{
    for (int64_t i = 0; i < query->x.rows; i++) {
        toise_row(query->result, i)[0] = formula(toise_row(query->x, i));
    }
    asked += query->x.rows;
    return TOISE_OK;
}

static const toise_learner exact = {TOISE_DESCRIBE(toise_learner, "learner", "exact"),
                                    .flags = TOISE_TAKES_TARGETS, .fit = fit, .open = open_stage,
                                    .predict_numbers = predict};

static const toise_model *model_of(int64_t rows, int64_t columns)
{
    const toise_array *array = random_data(rows, columns, 1)->array;
    const double *targets = random_matrix(1, rows).data;
    return fit_model("exact", new_data((toise_data){.array = array, .targets = targets}));
}

static toise_matrix background_of(const toise_model *model)
{
    toise_map *tree = NULL;
    assert_ok(toise_model_to_tree(context, model, &tree));
    assert_ok(toise_hold(context, tree));
    return toise_map_get(tree, "background").array->matrix;
}

static double sum_of_terms(const double *row)
{
    return sin(row[0]) + exp(row[1]) + 3 * row[2] * row[2];
}

static void a_term_of_a_sum_gets_its_value_less_its_mean_and_an_unused_column_0(void **state)
{
    assert_ok(toise_plugin_register(context, &exact, NULL));
    formula = sum_of_terms;
    for (int64_t columns = 4; columns <= 40; columns += 12) {
        const toise_model *model = model_of(200, columns);
        const toise_matrix background = background_of(model);
        const toise_matrix x = random_matrix(1, columns);
        const toise_matrix expected = zeros(1, columns + 1);
        const double weight = 1 / (double)background.rows;
        for (int64_t i = 0; i < background.rows; i++) {
            const double *start = toise_row(background, i);
            expected.data[0] += weight * (sin(x.data[0]) - sin(start[0]));
            expected.data[1] += weight * (exp(x.data[1]) - exp(start[1]));
            expected.data[2] += weight * 3 * (x.data[2] * x.data[2] - start[2] * start[2]);
            expected.data[columns] += weight * sum_of_terms(start);
        }
        const toise_matrix found = zeros(1, columns + 1);
        assert_ok(toise_contributions(context, model, x, found));
        assert_matrix_near(found, expected, 1e-12);
        assert_true(found.data[3] == 0);
        assert_fails(toise_contributions(context, model, x, x), TOISE_INVALID, "needs a matrix");
    }
}

static double product(const double *row)
{
    return row[0] * row[1];
}

static void two_factors_share_their_product_by_shapleys_formula(void **state)
{
    assert_ok(toise_plugin_register(context, &exact, NULL));
    formula = product;
    const toise_model *model = model_of(200, 3);
    const toise_matrix background = background_of(model);
    const toise_matrix x = random_matrix(1, 3);
    const toise_matrix expected = zeros(1, 4);
    const double weight = 1 / (double)background.rows;
    for (int64_t i = 0; i < background.rows; i++) {
        const double *start = toise_row(background, i);
        expected.data[0] += weight * (x.data[0] - start[0]) * (x.data[1] + start[1]) / 2;
        expected.data[1] += weight * (x.data[1] - start[1]) * (x.data[0] + start[0]) / 2;
        expected.data[3] += weight * product(start);
    }
    const toise_matrix found = zeros(1, 4);
    assert_ok(toise_contributions(context, model, x, found));
    assert_matrix_near(found, expected, 1e-12);
}

static double two_of_many(const double *row)
{
    return 2 * row[77] - row[700];
}

static void wide_rows_take_a_bounded_count_of_predictions_which_find_what_counts(void **state)
{
    assert_ok(toise_plugin_register(context, &exact, NULL));
    formula = two_of_many;
    const int64_t widths[] = {784, 1500, 20000};
    for (int i = 0; i < 3; i++) {
        const toise_model *model = model_of(40, widths[i]);
        const toise_matrix x = zeros(1, widths[i]);
        const toise_matrix found = zeros(1, widths[i] + 1);
        toise_fill(x, 1000); /* So far from the training rows that their mean hardly counts. */
        asked = 0;
        assert_ok(toise_contributions(context, model, x, found));
        assert_true(asked < 10000);
        assert_near(found.data[77], 2000, 0.02);
        assert_near(found.data[700], -1000, 0.02);
        assert_near(found.data[77] + found.data[700] + found.data[widths[i]], 1000, 1e-12);
    }
}

RUN_TESTS(TEST(a_term_of_a_sum_gets_its_value_less_its_mean_and_an_unused_column_0),
          TEST(two_factors_share_their_product_by_shapleys_formula),
          TEST(wide_rows_take_a_bounded_count_of_predictions_which_find_what_counts));
