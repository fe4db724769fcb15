/* The forest's tuned loops, against their reference versions. */
#include "support/harness.h"

enum { ROWS = 300 };

static toise_matrix probabilities_of(const toise_data *data, const char *learner)
{
    toise_model *model = NULL;
    toise_matrix result;
    assert_ok(toise_fit(context, part(learner), data, 1, &model));
    assert_ok(toise_hold(context, model));
    assert_ok(toise_scratch_matrix(context, data->x.rows, data->class_count, &result));
    assert_ok(toise_probabilities(context, model, data->x, result));
    return result;
}

/* Rounding may choose another of two cuts whose gains are nearly equal, so the trees are small. */
static void every_instruction_set_grows_the_same_trees(void **state)
{
    const char *learner = "forest{ trees = 6, leaf_rows = 30 }";
    const int64_t widths[] = {1, 7, 17, 131};
    for (int i = 0; i < 8; i++) {
        const toise_data *data = random_data(ROWS, widths[i / 2], i % 2 ? 5 : 2);
        assert_true(use_isa(TOISE_ISA_REFERENCE));
        const toise_matrix expected = probabilities_of(data, learner);
        for (toise_isa isa = TOISE_ISA_BASELINE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
            assert_matrix_near(probabilities_of(data, learner), expected, 1e-9);
        }
    }
}

static void one_thread_and_several_give_the_same_bits(void **state)
{
    const toise_data *data = random_data(2500, 12, 3);
    assert_ok(toise_configure(context, "threads", "1"));
    const toise_matrix expected = probabilities_of(data, "forest{ trees = 30 }");
    assert_ok(toise_configure(context, "threads", "3"));
    assert_matrix_near(probabilities_of(data, "forest{ trees = 30 }"), expected, 0);
}

RUN_TESTS(TEST(every_instruction_set_grows_the_same_trees),
          TEST(one_thread_and_several_give_the_same_bits));
