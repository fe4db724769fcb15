/* An objective's own parameters, and what it may learn from. */
#include "support/harness.h"

#include <toise/check.h>
#include <toise/objective.h>

static const char *const names[] = {"first", "second"};

static toise_status bind(const void *self, toise_context *own, toise_binding *binding)
{
    binding->parameter_count = 2;
    binding->parameter_names = names;
    TOISE_SCRATCH(own, binding->parameters, 2);
    binding->parameters[0] = 1;
    return TOISE_OK;
}

/* For each row, the squared distance of the parameters from (3, -2). */
static toise_status evaluate(const void *self, toise_context *own, toise_binding *binding)
{
    const double goal[] = {3, -2};
    for (int i = 0; i < 2; i++) {
        const double miss = binding->parameters[i] - goal[i];
        binding->value += (double)binding->z.rows * miss * miss;
        binding->parameter_gradient[i] += (double)binding->z.rows * 2 * miss;
    }
    return TOISE_OK;
}

static const toise_objective aim = {TOISE_DESCRIBE(toise_objective, "objective", "aim"),
                                    .help = "A test", .flags = TOISE_USES_PAIRS, .bind = bind,
                                    .evaluate = evaluate};

static void expect_learned(const char *learner, const toise_data *data)
{
    const toise_map *report = toise_model_report(fit_model(learner, data));
    const toise_map *learned = toise_map_get(report, "parameters").map;
    const toise_map *first = toise_list_get(toise_map_get(report, "history").list, 0).map;
    assert_near(toise_map_get(first, "cost").number, 8, 1e-12);
    assert_near(toise_map_get(learned, "first").number, 3, 1e-3);
    assert_near(toise_map_get(learned, "second").number, -2, 1e-3);
}

static const char on_batches[] = "minimize{ objective = objective.aim{}, manifold = 'spd', "
                                 "optimizer = optimizer.adam{ batch = 8, max_iterations = 400 } }";

static void parameters_are_learned_with_the_map_and_outlast_each_batch(void **state)
{
    assert_ok(toise_plugin_register(context, &aim, NULL));
    expect_learned("minimize{ objective = objective.aim{} }", random_data(40, 3, 2));
    expect_learned(on_batches, random_data(40, 3, 2));
}

static void pairs_stand_in_for_labels_only_where_the_objective_says_so(void **state)
{
    const toise_data *pairs = new_data((toise_data){
        .array = random_data(40, 3, 2)->array, .similar = {2, (const int64_t[]){0, 2, 31, 39}}});
    toise_model *model = NULL;
    assert_ok(toise_plugin_register(context, &aim, NULL));
    expect_learned(on_batches, pairs);
    assert_fails(toise_fit(context, part("minimize{ objective = 'nca' }"), pairs, 1, &model),
                 TOISE_INVALID, "needs labels");
}

static toise_status halve_a_gradient(const void *self, toise_context *own, toise_binding *binding)
{
    TOISE_TRY(evaluate(self, own, binding));
    binding->parameter_gradient[1] /= 2;
    return TOISE_OK;
}

static void the_checks_name_a_parameter_whose_gradient_is_wrong(void **state)
{
    toise_objective wrong = aim;
    wrong.name = "wrong";
    wrong.evaluate = halve_a_gradient;
    assert_ok(toise_plugin_register(context, &aim, NULL));
    assert_ok(toise_plugin_register(context, &wrong, NULL));
    assert_ok(toise_check_part(context, part("objective.aim{}")));
    assert_fails(toise_check_part(context, part("objective.wrong{}")), TOISE_BAD_PLUGIN,
                 "parameter `second`");
}

RUN_TESTS(TEST(the_checks_name_a_parameter_whose_gradient_is_wrong),
          TEST(parameters_are_learned_with_the_map_and_outlast_each_batch),
          TEST(pairs_stand_in_for_labels_only_where_the_objective_says_so));
