/* The conformance checks, called from C. */
#include "support/harness.h"

#include <toise/check.h>
#include <toise/measure.h>

static toise_status score(const void *self, toise_context *own, toise_scoring *scoring)
{
    return toise_score(own, scoring->model, scoring->data, "accuracy", &scoring->value);
}

static void a_sound_part_passes_and_a_wrong_flag_is_named(void **state)
{
    toise_measure measure = {TOISE_DESCRIBE(toise_measure, "measure", "mine"), .score = score};
    assert_ok(toise_plugin_register(context, &measure, NULL));
    assert_ok(toise_check_part(context, part("measure.mine")));
    measure.flags = TOISE_LOWER_IS_BETTER;
    assert_ok(toise_plugin_register(context, &measure, NULL));
    assert_fails(toise_check_part(context, part("measure.mine")), TOISE_BAD_PLUGIN,
                 "drop the flag lower_is_better");
}

static void there_is_no_law_past_the_last(void **state)
{
    assert_non_null(toise_law_name(part("loss.tyler"), 0));
    assert_null(toise_law_name(part("loss.tyler"), 99));
    assert_fails(toise_check_law(context, part("loss.tyler"), 99), TOISE_INVALID, "no law");
}

RUN_TESTS(TEST(a_sound_part_passes_and_a_wrong_flag_is_named), TEST(there_is_no_law_past_the_last));
