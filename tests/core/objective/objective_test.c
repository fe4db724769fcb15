#include "support/harness.h"

#include <toise/objective.h>

/* The sum of the first column. It counts on a gradient of zeros. */
static toise_status sum_first_column(const void *self, toise_context *own, toise_binding *binding)
{
    for (int64_t i = 0; i < binding->z.rows; i++) {
        binding->value += toise_row(binding->z, i)[0];
        toise_row(binding->gradient, i)[0] += 1;
    }
    return toise_scratch(own, 1000, 1) ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status keep_nothing(const void *self, toise_context *own, toise_binding *binding)
{
    return TOISE_OK;
}

static toise_status ask_for_zero(const void *self, toise_context *own, toise_binding *binding)
{
    binding->scale = 0;
    return TOISE_OK;
}

static const toise_objective plain = {TOISE_DESCRIBE(toise_objective, "objective", "plain"),
                                      .help = "A test", .bind = keep_nothing,
                                      .evaluate = sum_first_column};

static const toise_objective flat = {TOISE_DESCRIBE(toise_objective, "objective", "flat"),
                                     .help = "A test", .bind = keep_nothing,
                                     .evaluate = sum_first_column, .start_scale = ask_for_zero};

static toise_binding *bind(const toise_objective *descriptor, const char *text)
{
    const toise_data *data = random_data(3, 2, 2);
    toise_binding *binding = NULL;
    assert_ok(toise_plugin_register(context, descriptor, NULL));
    assert_ok(toise_objective_bind(context, part(text), data, data->x, &binding));
    return binding;
}

static void each_evaluation_starts_from_zero_and_keeps_no_scratch(void **state)
{
    toise_binding *binding = bind(&plain, "objective.plain{}");
    const toise_matrix z = toise_view((double[]){1, 2, 3, 4, 5, 6}, 3, 2);
    const toise_matrix gradient = random_matrix(3, 2);
    const toise_mark mark = toise_scratch_mark(context);
    for (int i = 0; i < 2; i++) {
        double value = NAN;
        assert_ok(toise_objective_evaluate(context, binding, z, &value, gradient));
        assert_near(value, 9, 0);
        assert_matrix_near(gradient, toise_view((double[]){1, 0, 1, 0, 1, 0}, 3, 2), 0);
    }
    assert_int_equal(toise_scratch_mark(context).position, mark.position);
}

static void without_the_optional_slots_the_scale_is_1_and_nothing_changes(void **state)
{
    toise_binding *binding = bind(&plain, "objective.plain{}");
    double scale = 0;
    bool changed = true;
    assert_ok(toise_objective_start_scale(context, binding, zeros(3, 2), &scale));
    assert_ok(toise_objective_refresh(context, binding, zeros(3, 2), true, &changed));
    assert_near(scale, 1, 0);
    assert_false(changed);
}

static void a_scale_of_zero_is_the_fault_of_the_plugin(void **state)
{
    double scale;
    assert_fails(
        toise_objective_start_scale(context, bind(&flat, "objective.flat{}"), zeros(3, 2), &scale),
        TOISE_BAD_PLUGIN, "start_scale");
}

static void other_shapes_kinds_and_one_class_are_refused(void **state)
{
    toise_binding *binding = bind(&plain, "objective.plain{}");
    const toise_part *objective = binding->objective;
    const toise_data *data = binding->data;
    double value;
    assert_fails(toise_objective_evaluate(context, binding, zeros(3, 1), &value, zeros(3, 2)),
                 TOISE_INVALID, "3 x 1");
    assert_fails(toise_objective_evaluate(context, binding, zeros(3, 2), &value, zeros(4, 2)),
                 TOISE_INVALID, "4 x 2");
    assert_fails(toise_objective_bind(context, objective, data, zeros(2, 2), &binding),
                 TOISE_INVALID, "each of the 3 rows");
    assert_fails(toise_objective_bind(context, part("loss.tyler{}"), data, data->x, &binding),
                 TOISE_INVALID, "objective");
    assert_fails(toise_objective_bind(context, objective, random_data(3, 2, 1), data->x, &binding),
                 TOISE_INVALID, "two classes");
}

RUN_TESTS(TEST(each_evaluation_starts_from_zero_and_keeps_no_scratch),
          TEST(without_the_optional_slots_the_scale_is_1_and_nothing_changes),
          TEST(a_scale_of_zero_is_the_fault_of_the_plugin),
          TEST(other_shapes_kinds_and_one_class_are_refused));
