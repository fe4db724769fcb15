/* RGML's tuned loops, against their reference versions. */
#include "support/harness.h"

#include <float.h>

static toise_matrix metric_of(const toise_data *data, const char *learner)
{
    toise_model *model = NULL;
    toise_array *metric = NULL;
    assert_ok(toise_fit(context, part(learner), data, 1, &model));
    assert_ok(toise_hold(context, model));
    assert_ok(toise_model_metric(context, model, &metric));
    assert_ok(toise_hold(context, metric));
    return metric->matrix;
}

static void every_instruction_set_gives_the_same_metric(void **state)
{
    const char *learner = "rgml{ optimizer = optimizer.lbfgs{ max_iterations = 3 } }";
    const int64_t widths[] = {2, 7, 16, 99, 131};
    for (int i = 0; i < 5; i++) {
        /* With over 100 columns, the first steps are taken in single precision, and the sets add
         * in different orders: they agree to a few roundings of a float. */
        const double tolerance = widths[i] > 100 ? 4 * FLT_EPSILON : 1e-10;
        const toise_data *data = random_data(97, widths[i], 3);
        assert_true(use_isa(TOISE_ISA_REFERENCE));
        const toise_matrix expected = metric_of(data, learner);
        for (toise_isa isa = TOISE_ISA_BASELINE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
            assert_matrix_near(metric_of(data, learner), expected, tolerance);
        }
    }
}

static void one_thread_and_several_give_the_same_bits(void **state)
{
    const toise_data *data = random_data(600, 12, 5);
    assert_ok(toise_configure(context, "threads", "1"));
    const toise_matrix expected = metric_of(data, "rgml{}");
    assert_ok(toise_configure(context, "threads", "3"));
    assert_matrix_near(metric_of(data, "rgml{}"), expected, 0);
}

RUN_TESTS(TEST(every_instruction_set_gives_the_same_metric),
          TEST(one_thread_and_several_give_the_same_bits));
